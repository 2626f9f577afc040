//! Quotes a path for the shell or Markdown syntax into which it is inserted.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Quoting {
    ShellWord,
    SingleQuoted,
    DoubleQuoted,
    LinkDestination,
    Literal,
}

impl Quoting {
    /// `ShellWord` is first, since its output contains that of `SingleQuoted`.
    pub const ALL: [Self; 5] = [
        Self::ShellWord,
        Self::SingleQuoted,
        Self::DoubleQuoted,
        Self::LinkDestination,
        Self::Literal,
    ];

    /// The quoting for a path that directly follows `preceding_text`.
    pub fn detect_context(preceding_text: &str) -> Self {
        let line = preceding_text.rsplit(['\n', '`']).next().unwrap_or_default();
        if line.ends_with("](") || line.ends_with("](<") || line.ends_with("]: ") {
            return Self::LinkDestination;
        }
        // A command substitution starts a new quoting context.
        let command = line.rsplit_once("$(").map(|(_, rest)| rest);
        let command = command.filter(|rest| !rest.contains(')')).unwrap_or(line);
        let (mut context, mut previous) = (Self::ShellWord, ' ');
        for character in command.chars() {
            context = match (context, character) {
                (Self::SingleQuoted, '\'') => Self::ShellWord,
                _ if previous == '\\' => context,
                // After a letter, `'` is an apostrophe in prose.
                (Self::ShellWord, '\'') if !previous.is_alphanumeric() => Self::SingleQuoted,
                (Self::ShellWord, '"') => Self::DoubleQuoted,
                (Self::DoubleQuoted, '"') => Self::ShellWord,
                _ => context,
            };
            previous = character;
        }
        context
    }

    /// Returns `path` unchanged if it has no special character.
    pub fn quote_path(self, path: &str) -> String {
        let is_plain = |c: char| !c.is_ascii() || c.is_alphanumeric() || "/._-+@:,".contains(c);
        let escape = |character: char| match (self, character) {
            (Self::ShellWord | Self::SingleQuoted, '\'') => r"'\''".to_owned(),
            (Self::DoubleQuoted, '"' | '$' | '`' | '\\') => format!("\\{character}"),
            (Self::LinkDestination, _) if !is_plain(character) => {
                format!("%{:02X}", u32::from(character))
            }
            _ => character.to_string(),
        };
        let escaped: String = path.chars().map(escape).collect();
        let needs_quotes = self == Self::ShellWord && !path.chars().all(is_plain);
        if needs_quotes { format!("'{escaped}'") } else { escaped }
    }
}
