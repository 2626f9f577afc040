//! Determines which skills a path or a shell command reads.

use camino::{Utf8Path, Utf8PathBuf};

use crate::kind::SKILL_FILE;

/// Programs that print their file arguments.
const FILE_PRINTING_PROGRAMS: [&str; 8] =
    ["cat", "sed", "head", "tail", "nl", "bat", "less", "more"];

/// Returns the skill's name if `path` is a `SKILL.md`.
pub(crate) fn parse_skill_path(path: &str) -> Option<String> {
    let path = Utf8Path::new(path);
    let name = path.parent().filter(|_| path.file_name() == Some(SKILL_FILE))?.file_name()?;
    (!name.contains(['*', '?', '$', '{', '`'])).then(|| name.to_owned())
}

/// Returns the skills whose `SKILL.md` is printed by `command` when run in `directory`.
pub(crate) fn parse_shell_command(command: &str, directory: &str) -> Vec<String> {
    // The text after a here-document operator is data.
    let script = command.split("<<").next().unwrap_or_default().replace("\\\n", " ");
    // `shell_words` handles quotes but not operators, so operators are made separate tokens first.
    let script = script.replace([';', '|', '&', '(', ')'], " ; ").replace('\n', "\n; ");
    let tokens = shell_words::split(&script.replace('>', " > ")).unwrap_or_default();

    let mut directory = Utf8PathBuf::from(directory);
    let mut skills = Vec::new();
    for simple_command in tokens.split(|token| token == ";") {
        let Some((program, arguments)) = simple_command.split_first() else { continue };
        let program = Utf8Path::new(program).file_name().unwrap_or_default();
        let is_in_place_flag =
            |flag: &String| flag.starts_with("-i") || flag.starts_with("--in-place");
        if program == "cd" {
            directory.extend(arguments.last());
        } else if FILE_PRINTING_PROGRAMS.contains(&program)
            && !arguments.iter().any(is_in_place_flag)
        {
            let inputs = arguments.iter().take_while(|token| *token != ">");
            skills.extend(
                inputs.filter_map(|token| parse_skill_path(directory.join(token).as_str())),
            );
        }
    }
    skills.sort();
    skills.dedup();
    skills
}
