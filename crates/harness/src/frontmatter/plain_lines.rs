//! Splits the commonest frontmatter, in which every line is `key: plain text`. The YAML parser takes
//! twenty times as long for it.

/// YAML allows an implicit key of up to 1,024 characters.
const MAX_KEY_BYTES: usize = 64;

/// Returns the key and the value of each line of `yaml`. `None` if any line might have other syntax.
pub(super) fn split_plain_lines(yaml: &str) -> Option<Vec<(&str, &str)>> {
    let has_control = yaml.bytes().any(|byte| byte.is_ascii_control() && byte != b'\n');
    let is_letter_or_punctuation =
        |c: char| c.is_ascii() || c.is_alphanumeric() || ('‐'..='…').contains(&c);
    if has_control || !(yaml.is_ascii() || yaml.chars().all(is_letter_or_punctuation)) {
        return None;
    }
    yaml.split('\n').map(split_line).collect()
}

fn split_line(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.strip_prefix(' ')?;
    let is_plain_key = key.len() <= MAX_KEY_BYTES
        && key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let is_plain_value = value.starts_with(char::is_alphanumeric)
        && !value.ends_with([' ', ':'])
        && !value.contains(": ")
        && !value.contains(" #");
    (is_plain_key && is_plain_value).then_some((key, value))
}
