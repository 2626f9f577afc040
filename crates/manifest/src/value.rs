//! Decodes single values. Each method returns `None` only after reporting an error.

use std::collections::HashMap;

use globset::Glob;
use skillc_harness::Harness;
use wildmatch::WildMatch;

use crate::diagnostic::format_choices;
use crate::lexer::Scalar;
use crate::literal::is_invisible;
use crate::model::Matcher;
use crate::name::{MAX_SLUG_BYTES, Name, to_slug};
use crate::parser::Node;
use crate::{DEFAULT_STUB, Diagnostic, Mode, Pattern, Span, Spanned, quote_string};

/// The maximum length of a file name on supported file systems.
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 4096;
/// A stub uses its group's description, and harnesses reject a longer one.
const MAX_DESCRIPTION_CHARS: usize = 1024;
/// Bounds the run time: each glob is compiled and matched against every skill.
const MAX_GLOBS: usize = 2000;

pub(crate) struct Decoder<'a> {
    pub errors: &'a mut Vec<Diagnostic>,
    glob_count: usize,
}

impl Scalar {
    pub fn attach_span<T>(&self, value: T) -> Spanned<T> {
        Spanned { value, span: self.span.clone() }
    }

    pub fn to_spanned(&self) -> Spanned<String> {
        self.attach_span(self.text.clone())
    }
}

impl<'a> Decoder<'a> {
    pub fn new(errors: &'a mut Vec<Diagnostic>) -> Self {
        Self { errors, glob_count: 0 }
    }

    pub fn report_error<T>(
        &mut self,
        span: &Span,
        title: impl Into<String>,
        fix: impl Into<String>,
    ) -> Option<T> {
        self.errors.push(Diagnostic::from_title(title).with_label(span, "").with_fix(fix));
        None
    }

    /// Reports that `node` lacks `missing`, unless a schema error was already reported for `node`.
    pub fn report_missing<T>(&mut self, node: &Node, missing: &str, example: &str) -> Option<T> {
        let name = &node.name.text;
        let (title, fix) =
            (format!("`{name}` needs {missing}"), format!("write it like `{name} {example}`"));
        if node.has_schema_error { None } else { self.report_error(&node.name.span, title, fix) }
    }

    pub fn check_unique_names<'n>(
        &mut self,
        kind: &str,
        names: impl IntoIterator<Item = &'n Spanned<String>>,
    ) {
        let mut seen = HashMap::new();
        for name in names {
            let first = *seen.entry(&name.value).or_insert(&name.span);
            if *first != name.span {
                self.errors.push(Diagnostic::from_duplicate(
                    &format!("{kind} `{}`", name.value),
                    &name.span,
                    first,
                ));
            }
        }
    }

    pub fn decode_choice<T: Copy>(
        &mut self,
        scalar: &Scalar,
        kind: &str,
        choices: &[(&str, T)],
    ) -> Option<T> {
        choices.iter().find(|(name, _)| *name == scalar.text).map(|&(_, value)| value).or_else(
            || {
                let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
                self.report_error(
                    &scalar.span,
                    format!("unknown {kind} `{}`", scalar.text),
                    format_choices(&scalar.text, &names),
                )
            },
        )
    }

    pub fn decode_mode(&mut self, scalar: &Scalar) -> Option<Spanned<Mode>> {
        self.decode_choice(scalar, "mode", &Mode::ALL.map(|mode| (mode.as_str(), mode)))
            .map(|mode| scalar.attach_span(mode))
    }

    /// Accepts KDL 1's `true` as well as KDL 2's `#true`.
    pub fn decode_bool(&mut self, scalar: &Scalar) -> Option<bool> {
        let literal = scalar.text.strip_prefix('#').unwrap_or(&scalar.text).to_ascii_lowercase();
        let format_title = || format!("`{}` is neither true nor false", scalar.text);
        literal.parse().ok().or_else(|| {
            self.report_error(&scalar.span, format_title(), "write `#true` or `#false`")
        })
    }

    pub fn decode_limit(&mut self, node: &Node, key: &str) -> Option<Spanned<usize>> {
        let scalar = node.get_property(key)?;
        let number = scalar
            .parse_number()
            .map_or_else(|| scalar.text.parse().ok(), |number| number.as_integer());
        match number.and_then(|number| u32::try_from(number).ok()) {
            Some(amount) if amount > 0 => Some(scalar.attach_span(amount as usize)),
            _ => self.report_error(
                &scalar.span,
                format!("`{key}` must be a whole number from 1 to {}", u32::MAX),
                format!("write digits only, like `{key}=1500`, or leave it out for no limit"),
            ),
        }
    }

    /// Returns the id of the harness that `scalar` names by its id or an alias.
    pub fn decode_harness(&mut self, scalar: &Scalar) -> Option<Spanned<String>> {
        Harness::find_by_id(&scalar.text)
            .map(|harness| scalar.attach_span(harness.id.to_owned()))
            .or_else(|| {
                let ids: Vec<_> = Harness::list_all().iter().map(|harness| harness.id).collect();
                self.report_error(
                    &scalar.span,
                    format!("unknown harness `{}`", scalar.text),
                    format_choices(&scalar.text, &ids),
                )
            })
    }

    pub fn decode_description(&mut self, scalar: &Scalar) -> Option<String> {
        let text = scalar.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let length = text.chars().count();
        if length == 0 {
            self.report_error(
                &scalar.span,
                "the description is empty",
                "write one, or leave it out",
            )
        } else if length > MAX_DESCRIPTION_CHARS {
            let title = format!(
                "the description has {length} characters, and harnesses accept at most {MAX_DESCRIPTION_CHARS}"
            );
            self.report_error(
                &scalar.span,
                title,
                format!("shorten it by {}", length - MAX_DESCRIPTION_CHARS),
            )
        } else if text.contains(char::is_control) {
            self.report_error(
                &scalar.span,
                "the description contains a control character",
                "remove it",
            )
        } else {
            Some(text)
        }
    }

    /// Checks that `scalar` is one non-empty line of at most `max_bytes`, with no invisible
    /// characters or surrounding whitespace.
    pub fn check_single_line(
        &mut self,
        scalar: &Scalar,
        kind: &str,
        max_bytes: usize,
    ) -> Option<()> {
        let Scalar { text, span, .. } = scalar;
        if text.trim().is_empty() {
            self.report_error(span, format!("the {kind} is empty"), "write one, or leave it out")
        } else if text.len() > max_bytes {
            self.report_error(
                span,
                format!("the {kind} is longer than {max_bytes} bytes"),
                "check for a missing quote",
            )
        } else if text.contains(is_invisible) {
            self.report_error(
                span,
                format!("the {kind} contains an invisible character"),
                format!("retype it; it now reads {}", quote_string(text)),
            )
        } else if text.trim() != text {
            self.report_error(
                span,
                format!("the {kind} starts or ends with a space"),
                format!("write `{}`", quote_string(text.trim())),
            )
        } else {
            Some(())
        }
    }

    pub fn decode_path(&mut self, scalar: &Scalar) -> Option<Spanned<String>> {
        self.check_single_line(scalar, "path", MAX_PATH_BYTES)?;
        let Scalar { text, span, .. } = scalar;
        let first = text.split('/').next().unwrap_or_default();
        if matches!(first, "$HOME" | "${HOME}") {
            let fix = format!("write `{}`", quote_string(&text.replacen(first, "~", 1)));
            self.report_error(span, "variables are not expanded in a path", fix)
        } else if first.starts_with('$') || first.starts_with('~') && first != "~" {
            self.report_error(
                span,
                format!("`{first}` is not expanded in a path"),
                "start with `~/` for your home, or write the path out",
            )
        } else {
            Some(scalar.to_spanned())
        }
    }

    /// Decodes a path that may contain globs.
    pub fn decode_path_pattern(&mut self, scalar: &Scalar) -> Option<Spanned<String>> {
        let path = self.decode_path(scalar)?;
        if is_glob(&scalar.text) {
            self.decode_glob(scalar)?;
        }
        Some(path)
    }

    /// Decodes a literal name, rejecting wildcards.
    pub fn decode_name(&mut self, scalar: &Scalar) -> Option<Spanned<String>> {
        self.check_path_component(scalar)?;
        if scalar.text.contains(['*', '?']) {
            let fix = format!(
                "write the name out, or make a group with `skills {}`",
                quote_string(&scalar.text)
            );
            return self.report_error(&scalar.span, "a glob is not allowed here", fix);
        }
        Some(scalar.to_spanned())
    }

    pub fn decode_group_name(&mut self, scalar: &Scalar) -> Option<Spanned<String>> {
        let valid_name = &*to_slug(&scalar.text);
        if valid_name == DEFAULT_STUB {
            let title = format!(
                "the name `{DEFAULT_STUB}` is reserved for the stub of `default mode=lazy`"
            );
            self.report_error(&scalar.span, title, "name the group for what its skills do")
        } else if valid_name.is_empty() || valid_name != scalar.text {
            let title = format!(
                "a group's name takes up to {MAX_SLUG_BYTES} lower-case letters, digits and single hyphens"
            );
            let valid_name = if valid_name.is_empty() { "my-group" } else { valid_name };
            self.report_error(
                &scalar.span,
                title,
                format!("write `{valid_name}`; a lazy group's name becomes a skill's"),
            )
        } else {
            Some(scalar.to_spanned())
        }
    }

    pub fn decode_patterns(&mut self, node: &Node) -> Vec<Pattern> {
        let decode_pattern = |scalar: &Scalar| {
            self.check_path_component(scalar)?;
            let matcher = match is_glob(&scalar.text).then(|| self.decode_glob(scalar)) {
                None => Matcher::Literal,
                Some(glob) if scalar.text.contains(['[', '{', '\\']) => {
                    Matcher::Glob(glob?.compile_matcher())
                }
                Some(glob) => Matcher::Wildcards(WildMatch::new(glob?.glob())),
            };
            Some(Pattern { text: scalar.to_spanned(), matcher })
        };
        node.args.iter().filter_map(decode_pattern).collect()
    }

    fn check_path_component(&mut self, scalar: &Scalar) -> Option<()> {
        self.check_single_line(scalar, "name", MAX_NAME_BYTES)?;
        let Scalar { text, span, .. } = scalar;
        if Name::new(text).is_none() {
            let fix = "write only the name of the skill's directory; a command in a subdirectory is `directory:name`";
            self.report_error(span, format!("`{text}` is a path, not a name"), fix)
        } else if text.contains(',') && !text.contains(['{', '[']) {
            let names: Vec<_> = text.split(',').map(|name| quote_string(name.trim())).collect();
            self.report_error(
                span,
                "each name needs its own quotes",
                format!("write `{}`", names.join(" ")),
            )
        } else {
            Some(())
        }
    }

    fn decode_glob(&mut self, scalar: &Scalar) -> Option<Glob> {
        self.glob_count += 1;
        if self.glob_count == MAX_GLOBS + 1 {
            return self.report_error(
                &scalar.span,
                format!("the manifest has more than {MAX_GLOBS} globs"),
                "use broader globs, or plain names",
            );
        }
        let fix = "write `*` for any text, `?` for one character, `[abc]` or `{a,b}` for a choice";
        let glob =
            Glob::new(&skillc_disk::normalization::normalize_name(&scalar.text)).map_err(|error| {
                self.report_error::<()>(
                    &scalar.span,
                    format!("invalid glob: {}", error.kind()),
                    fix,
                )
            });
        glob.ok().filter(|_| self.glob_count <= MAX_GLOBS)
    }
}

pub(crate) fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// Returns whether `path` can resolve outside its base directory: it starts with `/` or `~`, or has
/// a `..` component.
pub(crate) fn escapes_directory(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.split('/').any(|part| part == "..")
}
