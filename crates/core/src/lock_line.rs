//! Splits an item's line of `skills.lock`, exactly as skillc writes it. The TOML parser takes four
//! times as long, and 2 KB of memory for each line.

/// The values of `NAME = { mode = "…", source = "…", path = "…", roots = […], hash = "…" }`.
pub(crate) struct ItemLine<'a> {
    pub name: &'a str,
    pub mode: &'a str,
    pub source: Option<&'a str>,
    pub path: Option<&'a str>,
    /// The text between the brackets; empty if the key is absent.
    pub roots: &'a str,
    pub hash: &'a str,
}

impl<'a> ItemLine<'a> {
    /// Returns `None` for any other layout. Escapes are not decoded, so the caller must check that
    /// the values render as `line` again.
    pub fn split_line(line: &'a str) -> Option<Self> {
        let (key, mut rest) = line.split_once(' ')?;
        let mut take_value = |prefix: &str, closing_character: char| {
            let (value, after) = rest.strip_prefix(prefix)?.split_once(closing_character)?;
            rest = after;
            Some(value)
        };
        Some(Self {
            name: key.trim_matches('"'),
            mode: take_value("= { mode = \"", '"')?,
            source: take_value(", source = \"", '"'),
            path: take_value(", path = \"", '"'),
            roots: take_value(", roots = [", ']').unwrap_or_default(),
            hash: take_value(", hash = \"", '"')?,
        })
    }

    pub fn list_roots(&self) -> impl Iterator<Item = &'a str> {
        self.roots.split('"').skip(1).step_by(2)
    }
}
