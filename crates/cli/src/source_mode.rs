//! The manifest edit of `skillc add --mode`.

use skillc_analysis::mode_editor::{ModeEditor, list_source_items};
use skillc_core::options::ApplyRequest;
use skillc_manifest::Mode;

use crate::compiler::Compiler;
use crate::exit::CommandResult;
use crate::manifest_file::ManifestFile;
use crate::session::Session;

/// Returns `text`, the edited content of `original`, with `mode` set for the skills of `source`, and
/// a request that holds the fetched sources. If `original` already has the source and `patterns` is
/// not empty, only the skills that match them get the mode.
pub fn set_source_mode(
    session: &Session,
    original: &ManifestFile,
    text: String,
    (source, patterns): (&str, &[String]),
    mode: Mode,
    offline: bool,
) -> CommandResult<(String, ApplyRequest)> {
    let parse_text = |text: &str| {
        let file = ManifestFile::parse_text(session, &original.path, text.to_owned())?;
        CommandResult::Ok(ManifestFile { is_found_upward: original.is_found_upward, ..file })
    };
    let file = parse_text(&text)?;
    let compiler = Compiler::new(session, &file)?;
    let request = compiler.fetch_sources(ApplyRequest::default(), offline, file.is_project())?;
    let resolution = &compiler.resolve_request(&request)?;
    let resolve_text = |text: &str| {
        let candidate = parse_text(text).ok()?;
        Compiler::new(session, &candidate).ok()?.resolve_request(&request).ok()
    };
    let editor =
        ModeEditor { manifest: &file.manifest, resolution, mode, resolve_text: &resolve_text };
    let is_new = original.manifest.sources.iter().all(|other| other.name.value != source);
    let edited = if is_new || patterns.is_empty() {
        editor.set_source_mode(&text, source)
    } else {
        let matches_name = |pattern: &String, name: &str| {
            pattern == name
                || globset::Glob::new(pattern)
                    .is_ok_and(|glob| glob.compile_matcher().is_match(name))
        };
        let mut items = list_source_items(resolution, source);
        items.retain(|&item| {
            let name = &resolution.inventory.items[item].id.name;
            patterns.iter().any(|pattern| matches_name(pattern, name))
        });
        editor.set_modes(&text, &[], &items)
    };
    Ok((edited.map_err(|errors| file.make_error(&errors))?, request))
}
