//! Decodes schema-valid nodes into the model. After an error the result is incomplete, and the
//! caller discards it.

use std::collections::HashMap;

use crate::diagnostic::format_choices;
use crate::parser::Node;
use crate::value::{Decoder, escapes_directory};
use crate::{
    BodyLimit, Budget, Diagnostic, Exception, Group, ListingLimit, MAX_ERRORS, ManagementTarget,
    Manifest, Mode, Scope, ScopeUse, Spanned,
};

pub(crate) fn decode_manifest(nodes: &[Node], errors: &mut Vec<Diagnostic>) -> Manifest {
    let mut decoder = Decoder::new(errors);
    let mut manifest = Manifest::default();
    for node in nodes {
        decoder.decode_top_level_node(node, &mut manifest);
    }
    let list_declared_names = |kind: &str| -> Vec<_> {
        nodes
            .iter()
            .filter(|node| node.name.text == kind)
            .map(|node| node.args[0].to_spanned())
            .collect()
    };
    for kind in ["group", "exception", "source"] {
        decoder.check_unique_names(kind, &list_declared_names(kind));
    }
    decoder.check_sources_exist(&manifest.groups.raw, &list_declared_names("source"));
    if manifest.management_target == ManagementTarget::Project {
        decoder.check_project_containment(nodes);
    }
    manifest
}

impl Decoder<'_> {
    fn decode_top_level_node(&mut self, node: &Node, manifest: &mut Manifest) {
        let args = &node.args;
        match node.name.text.as_str() {
            "manage" => {
                let choices =
                    [("user", ManagementTarget::User), ("project", ManagementTarget::Project)];
                manifest.management_target =
                    self.decode_choice(&args[0], "thing to manage", &choices).unwrap_or_default();
            }
            "harnesses" => manifest.harnesses = Some(self.decode_harnesses(node)),
            "library" => manifest.library = self.decode_path(&args[0]),
            "default" => manifest.default_mode = self.decode_default_mode(node),
            "group" => _ = manifest.groups.push(self.decode_group(node)),
            "scope" => _ = manifest.scopes.push(self.decode_scope(node)),
            "budget" => manifest.budget = self.decode_budget(node),
            "exception" => manifest.exceptions.extend(self.decode_exception(node)),
            "source" => manifest.sources.extend(self.decode_source(node)),
            "adopt" => {
                manifest.adopt_all = self
                    .decode_choice(&args[0], "value", &[("all", ())])
                    .map(|()| node.span.clone())
            }
            "links" => {
                manifest.copy_instead_of_symlink =
                    self.decode_choice(&args[0], "value", &[("copy", true), ("symlink", false)])
                        == Some(true);
            }
            "grant-reads" => manifest.grants_disabled = self.decode_bool(&args[0]) == Some(false),
            "listing-filter" => {
                manifest.listing_filter_disabled = self.decode_bool(&args[0]) == Some(false)
            }
            "root" => manifest.roots.extend(args.iter().filter_map(|arg| self.decode_path(arg))),
            "parity" => {
                let value =
                    self.decode_harnesses(node).into_iter().map(|harness| harness.value).collect();
                manifest.parity.push(Spanned { value, span: node.span.clone() });
            }
            "installer-source" => manifest
                .installer_sources
                .extend(args.iter().filter_map(|arg| self.decode_path(arg))),
            other => unreachable!("`{other}` is in the grammar and has no decoder"),
        }
    }

    fn decode_harnesses(&mut self, node: &Node) -> Vec<Spanned<String>> {
        let harnesses: Vec<_> =
            node.args.iter().take(MAX_ERRORS).filter_map(|arg| self.decode_harness(arg)).collect();
        self.check_unique_names("harness", &harnesses);
        harnesses
    }

    fn decode_default_mode(&mut self, node: &Node) -> Option<Spanned<Mode>> {
        match (node.args.first(), node.get_property("mode")) {
            (Some(mode), None) | (None, Some(mode)) => self.decode_mode(mode),
            (Some(extra), Some(_)) => {
                self.report_error(&extra.span, "`default` takes one mode", "remove this value")
            }
            (None, None) => self.report_missing(node, "a mode", "mode=lazy"),
        }
    }

    fn decode_optional_flag(&mut self, node: &Node) -> bool {
        node.get_property("optional").and_then(|scalar| self.decode_bool(scalar)).unwrap_or(false)
    }

    fn decode_group(&mut self, node: &Node) -> Group {
        let mut group = Group {
            name: self
                .decode_group_name(&node.args[0])
                .unwrap_or_else(|| node.args[0].to_spanned()),
            mode: node.get_property("mode").and_then(|scalar| self.decode_mode(scalar)),
            optional: self.decode_optional_flag(node),
            description: None,
            skills: Vec::new(),
            agents: Vec::new(),
            commands: Vec::new(),
            plugins: Vec::new(),
            sources: Vec::new(),
            exclude: Vec::new(),
            budget: Budget::default(),
        };
        for child in &node.children {
            match child.name.text.as_str() {
                "skills" => group.skills.extend(self.decode_patterns(child)),
                "agents" => group.agents.extend(self.decode_patterns(child)),
                "commands" => group.commands.extend(self.decode_patterns(child)),
                "plugins" => group.plugins.extend(self.decode_patterns(child)),
                "exclude" => group.exclude.extend(self.decode_patterns(child)),
                "source" => group.sources.extend(child.args.iter().map(|arg| arg.to_spanned())),
                "description" => group.description = self.decode_description(&child.args[0]),
                "budget" => group.budget = self.decode_budget(child),
                other => unreachable!("`{other}` is in the grammar and has no decoder"),
            }
        }
        group
    }

    fn decode_scope(&mut self, node: &Node) -> Scope {
        let directories =
            node.args.iter().filter_map(|arg| self.decode_path_pattern(arg)).collect();
        let mut scope =
            Scope { directories, uses: Vec::new(), hides: Vec::new(), budget: Budget::default() };
        for child in &node.children {
            let names: Vec<_> = child.args.iter().filter_map(|arg| self.decode_name(arg)).collect();
            match child.name.text.as_str() {
                "use" => {
                    let mode = self.decode_use_mode(child).unwrap_or(Mode::Resident);
                    scope.uses.extend(names.into_iter().map(|name| ScopeUse { name, mode }));
                }
                "hide" => scope.hides.extend(names),
                "budget" => scope.budget = self.decode_budget(child),
                other => unreachable!("`{other}` is in the grammar and has no decoder"),
            }
        }
        let mut referenced_names: Vec<_> =
            scope.uses.iter().map(|used| &used.name).chain(&scope.hides).collect();
        referenced_names.sort_by_key(|name| name.span.bytes.start);
        self.check_unique_names("in this scope,", referenced_names);
        scope
    }

    fn decode_use_mode(&mut self, node: &Node) -> Option<Mode> {
        match self.decode_mode(node.get_property("mode")?)? {
            Spanned { value: Mode::Off, span } => self.report_error(
                &span,
                "`use` cannot turn anything off",
                "write `hide` in place of `use`, with no mode",
            ),
            mode => Some(mode.value),
        }
    }

    fn decode_budget(&mut self, node: &Node) -> Budget {
        let mut budget = Budget::default();
        for child in &node.children {
            if child.props.iter().all(|(key, _)| key.text == "harness") {
                let example =
                    if child.name.text == "description" { "chars=160" } else { "tokens=1500" };
                self.report_missing::<()>(child, "an amount", example);
            }
            let mut get_limit = |key| self.decode_limit(child, key).map(|limit| limit.value);
            let span = child.span.clone();
            match child.name.text.as_str() {
                "description" => budget.description_chars = self.decode_limit(child, "chars"),
                "body" => {
                    budget.body = Some(BodyLimit {
                        tokens: get_limit("tokens"),
                        lines: get_limit("lines"),
                        span,
                    })
                }
                listing => {
                    let (tokens, chars, entries) =
                        (get_limit("tokens"), get_limit("chars"), get_limit("entries"));
                    let harness = child
                        .get_property("harness")
                        .and_then(|scalar| self.decode_harness(scalar));
                    let listing_limits = if listing == "agents" {
                        &mut budget.agents
                    } else {
                        &mut budget.catalogue
                    };
                    listing_limits.push(ListingLimit { tokens, chars, entries, harness, span });
                }
            }
        }
        self.check_unique_limits(node);
        budget
    }

    /// Reports a limit that is set twice. Different units, such as `catalogue tokens=…` and
    /// `catalogue entries=…`, may be on separate lines.
    fn check_unique_limits(&mut self, budget: &Node) {
        let mut seen = HashMap::new();
        for limit_node in budget
            .children
            .iter()
            .filter(|child| matches!(child.name.text.as_str(), "catalogue" | "agents"))
        {
            let harness = limit_node.get_property("harness").map(|scalar| &scalar.text);
            for unit in ["tokens", "chars", "entries"] {
                if let Some(limit) = limit_node.get_property(unit)
                    && let Some(first) =
                        seen.insert((&limit_node.name.text, harness, unit), &limit.span)
                {
                    self.errors.push(Diagnostic::from_duplicate(
                        &format!("`{} {unit}=`", limit_node.name.text),
                        &limit.span,
                        first,
                    ));
                }
            }
        }
    }

    fn decode_exception(&mut self, node: &Node) -> Option<Exception> {
        let name = self.decode_name(&node.args[0]);
        let mode = node
            .get_property("mode")
            .and_then(|scalar| self.decode_mode(scalar))
            .map(|mode| mode.value);
        let description =
            node.get_property("description").and_then(|scalar| self.decode_description(scalar));
        let from = node.get_property("from").and_then(|scalar| self.decode_path(scalar));
        let reason = node.get_property("reason").map(|scalar| scalar.text.clone());
        let optional = self.decode_optional_flag(node);
        let fallback =
            node.get_property("fallback").and_then(|scalar| self.decode_bool(scalar)) == Some(true);
        Some(Exception { name: name?, mode, description, from, reason, optional, fallback })
    }

    fn check_sources_exist(&mut self, groups: &[Group], declared: &[Spanned<String>]) {
        let mut names: Vec<_> = declared.iter().map(|name| name.value.as_str()).collect();
        names.sort_unstable();
        let referenced = groups.iter().flat_map(|group| &group.sources);
        for unknown in referenced
            .filter(|name| names.binary_search(&name.value.as_str()).is_err())
            .take(MAX_ERRORS)
        {
            let fix = match names.as_slice() {
                [] => format!(
                    "declare it outside the group: `source {} git=\"owner/repo\"`",
                    super::quote_if_needed(&unknown.value)
                ),
                names => format_choices(&unknown.value, names),
            };
            self.report_error::<()>(
                &unknown.span,
                format!("no source is named `{}`", unknown.value),
                fix,
            );
        }
    }

    /// Rejects nodes that affect paths outside the project directory: a project's manifest comes
    /// from a clone and is untrusted.
    fn check_project_containment(&mut self, nodes: &[Node]) {
        for node in nodes.iter().flat_map(|node| std::iter::once(node).chain(&node.children)) {
            match node.name.text.as_str() {
                name @ ("scope" | "root" | "plugins") => {
                    let title = format!(
                        "`{name}` affects paths outside the project, which `manage project` does not allow"
                    );
                    self.report_error::<()>(
                        &node.name.span,
                        title,
                        "move it to your own manifest, ~/.config/skillc/skills.kdl",
                    );
                }
                "library" if escapes_directory(&node.args[0].text) => {
                    let fix = "write a path below this file's directory, or omit it to use `.skillc/library`";
                    self.report_error::<()>(
                        &node.args[0].span,
                        "a project's library must be inside the project",
                        fix,
                    );
                }
                _ => {}
            }
        }
    }
}
