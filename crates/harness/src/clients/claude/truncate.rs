//! Claude Code's truncation of descriptions to one common display width.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Below this width, the client drops whole descriptions instead.
const MIN_WIDTH: usize = 5;

/// The largest common limit under which descriptions of these `widths` total at most `available`.
pub(super) fn find_width_limit(widths: &[usize], available: usize) -> Option<usize> {
    let limits: Vec<usize> = (MIN_WIDTH..=*widths.iter().max()?).collect();
    let fitting_count = limits.partition_point(|&limit| {
        widths.iter().map(|&width| width.min(limit)).sum::<usize>() <= available
    });
    limits[..fitting_count].last().copied()
}

/// `description` within `limit` columns, with an ellipsis in place of the last character that fits.
/// It ends at a word boundary in the second half of the UTF-16 code units that fit, if there is one.
pub(super) fn truncate_description(description: &str, limit: usize) -> String {
    let mut width = 0;
    let graphemes = description.graphemes(true).take_while(|grapheme| {
        width += grapheme.width();
        width <= limit
    });
    let mut prefix: String = graphemes.collect();
    let fitting_length = prefix.encode_utf16().count();
    prefix.pop();
    let words = prefix.rsplit_once(char::is_whitespace).map(|(words, _)| words);
    let words = words.filter(|words| 2 * words.encode_utf16().count() > fitting_length);
    format!("{}…", words.unwrap_or(&prefix).trim_end())
}

#[cfg(test)]
mod tests {
    use super::truncate_description;

    #[test]
    fn wide_characters_are_truncated_as_the_client_does() {
        for (description, expected) in [
            ("abcdef a bbbb", "abcdef a…"),
            ("abcdef a 表表", "abcdef…"),
            ("a表表表表表表", "a表表表…"),
            ("表表表 abcdef", "表表表 ab…"),
            ("Makes 表表表", "Makes…"),
        ] {
            assert_eq!(truncate_description(description, 10), expected);
        }
    }
}
