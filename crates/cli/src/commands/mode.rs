//! `skillc mode`.

use skillc_analysis::mode_editor::{ModeEditor, get_requested_mode};
use skillc_core::item::ItemIndex;
use skillc_core::options::ApplyRequest;
use skillc_core::resolve::{Resolution, find_item_by_name};
use skillc_manifest::{DEFAULT_STUB, Mode};
use skillc_text::format::{format_truncated_list, quote_shell_word};

use crate::apply_flow;
use crate::compiler::Compiler;
use crate::exit::{CommandError, CommandResult};
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::shared_args::{ApplyOptions, ConflictArgs, create_mode_parser};
use crate::terminal::{self, escape_control_chars};

#[derive(clap::Args)]
#[command(after_help = "Modes:
  resident    listed with its description
  name-only   listed by name
  manual      unlisted; you type /name
  lazy        unlisted; the agent finds it through a stub
  pointer     one line in the instruction files
  inline      its body in the instruction files
  off         hidden, except in a scope that uses it

Examples:
  skillc mode pdf resident        list it in full
  skillc mode pdf docx off        hide two skills
  skillc mode python lazy         a whole group
  skillc mode more-skills off     every skill that no group or exception gives a mode")]
pub struct Args {
    /// Groups, skills, agents or commands
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// The new mode
    #[arg(value_parser = create_mode_parser())]
    mode: Mode,
    /// NAME is a skill, agent or command, even if a group has the same name
    #[arg(long)]
    item: bool,
    #[command(flatten)]
    options: ApplyOptions,
    #[command(flatten)]
    conflict_args: ConflictArgs,
}

pub fn run_mode(session: &Session, args: Args) -> CommandResult {
    let uses_home_manifest = names_only_personal_items(session, &args)?;
    let (file, manager) = apply_flow::lock_and_read_manifest(|| match uses_home_manifest {
        true => ManifestFile::find_home_manifest(session),
        false => ManifestFile::find_or_empty(session),
    })?;
    let resolution = Compiler::new(session, &file)?.analyze_temporarily()?.resolution;
    let (groups, items) = resolve_names(&file, &resolution, &args)?;
    let resolve_text = |text: &str| {
        let candidate = ManifestFile::parse_text(session, &file.path, text.to_owned()).ok()?;
        Some(Compiler::new(session, &candidate).ok()?.analyze_temporarily().ok()?.resolution)
    };
    let editor = ModeEditor {
        manifest: &file.manifest,
        resolution: &resolution,
        mode: args.mode,
        resolve_text: &resolve_text,
    };
    let text =
        editor.set_modes(&file.text, &groups, &items).map_err(|errors| file.make_error(&errors))?;
    if !groups.is_empty()
        && let Some(edited) = resolve_text(&text)
    {
        print_unchanged_members(&file, &edited, &groups, args.mode);
    }
    drop(resolution);
    apply_flow::apply_edited_manifest(
        session,
        &manager,
        file,
        text,
        args.conflict_args.into(),
        ApplyRequest::default(),
        args.options,
    )
}

/// Whether the manifest found from the current directory is a project's that has none of the names.
fn names_only_personal_items(session: &Session, args: &Args) -> CommandResult<bool> {
    let file = ManifestFile::find_or_empty(session)?;
    if !file.is_project() || session.manifest_argument.is_some() {
        return Ok(false);
    }
    let knows_any_name = |file: &ManifestFile| -> CommandResult<bool> {
        let inventory = &Compiler::new(session, file)?.analyze_temporarily()?.inventory;
        let is_known = |name: &String| {
            is_group_name(file, args, name) || find_item_by_name(inventory, name).is_some()
        };
        Ok(args.names.iter().any(is_known))
    };
    Ok(!knows_any_name(&file)? && knows_any_name(&ManifestFile::find_home_manifest(session)?)?)
}

fn is_group_name(file: &ManifestFile, args: &Args, name: &str) -> bool {
    let mut groups = file.manifest.groups.iter();
    !args.item && (name == DEFAULT_STUB || groups.any(|group| group.name.value == name))
}

/// Splits `args.names` into group names and item indexes.
fn resolve_names<'a>(
    file: &ManifestFile,
    resolution: &Resolution,
    args: &'a Args,
) -> CommandResult<(Vec<&'a str>, Vec<ItemIndex>)> {
    let (groups, item_names): (Vec<&str>, Vec<&str>) =
        args.names.iter().map(String::as_str).partition(|name| is_group_name(file, args, name));
    let find_item = |name: &str| {
        find_item_by_name(&resolution.inventory, name).ok_or_else(|| {
            let groups = file.manifest.groups.iter().map(|group| group.name.value.as_str());
            let items = resolution.inventory.items.iter().map(|item| item.id.name.as_str());
            let known_names = groups.filter(|_| !args.item).chain(items);
            let noun = if args.item { "" } else { "group, " };
            CommandError::from_unknown_name(
                &format!("{noun}skill, agent or command"),
                name,
                known_names,
            )
        })
    };
    Ok((groups, item_names.into_iter().map(find_item).collect::<CommandResult<_>>()?))
}

/// Names the members of `groups` whose exception overrides `mode`.
fn print_unchanged_members(file: &ManifestFile, edited: &Resolution, groups: &[&str], mode: Mode) {
    let members = edited.list_items().filter(|(_, decision)| {
        let mut names = decision.groups.iter().map(|&group| &file.manifest.groups[group].name);
        get_requested_mode(decision) != mode && names.any(|name| groups.contains(&&*name.value))
    });
    let members: Vec<_> = members.collect();
    let Some((first, _)) = members.first() else { return };
    let labels = members
        .iter()
        .map(|(item, decision)| format!("{} ({})", item.id.name, get_requested_mode(decision)));
    terminal::print_stderr(&escape_control_chars(format!(
        "Members with an exception keep their mode: {}. To change one: `skillc mode {} {mode}`.\n",
        format_truncated_list(labels, 8),
        quote_shell_word(&first.id.name)
    )));
}
