//! Aligned columns, which are truncated or omitted only if the terminal is too narrow.

use textwrap::core::display_width;

use crate::terminal::{self, DIM, apply_style, escape_control_chars};
use crate::wrap::truncate_to_width;

const COLUMN_SEPARATOR: &str = "  ";
/// No column is truncated below this width.
const MIN_COLUMN_WIDTH: usize = 10;
/// An optional column is omitted before the others are truncated below this width.
const PREFERRED_MIN_WIDTH: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub struct Table<const N: usize> {
    alignments: [Align; N],
    rows: Vec<[String; N]>,
    has_header: bool,
    optional_columns: &'static [usize],
}

impl<const N: usize> Table<N> {
    pub fn new(alignments: [Align; N]) -> Self {
        Self { alignments, rows: Vec::new(), has_header: false, optional_columns: &[] }
    }

    /// Must be called before `add_row`.
    pub fn set_header(&mut self, titles: [&str; N]) {
        self.has_header = true;
        self.add_row(titles.map(str::to_owned));
    }

    pub fn add_row(&mut self, cells: [String; N]) {
        self.rows.push(cells.map(|cell| escape_control_chars(cell).replace(['\n', '\t'], " ")));
    }

    /// Sets the column indexes to omit, in this order, when the table is too wide.
    pub fn with_optional_columns(self, optional_columns: &'static [usize]) -> Self {
        Self { optional_columns, ..self }
    }

    pub fn render_text(&self, indent: &str) -> String {
        self.render_with_width(terminal::get_stdout_width().unwrap_or(usize::MAX), indent)
    }

    fn render_with_width(&self, width: usize, indent: &str) -> String {
        let widths = self.compute_widths(width.saturating_sub(indent.len()));
        let line = |(index, row): (usize, &[String; N])| {
            let format_cell = |column: usize| {
                let text = truncate_to_width(&row[column], widths[column]);
                let padding = " ".repeat(widths[column].saturating_sub(display_width(&text)));
                match self.alignments[column] {
                    Align::Left => format!("{text}{padding}"),
                    Align::Right => format!("{padding}{text}"),
                }
            };
            let cells: Vec<_> =
                (0..N).filter(|&column| widths[column] > 0).map(format_cell).collect();
            let line = format!("{indent}{}\n", cells.join(COLUMN_SEPARATOR).trim_end());
            if index == 0 && self.has_header {
                apply_style(DIM, line.trim_end()) + "\n"
            } else {
                line
            }
        };
        self.rows.iter().enumerate().map(line).collect()
    }

    fn compute_widths(&self, max_width: usize) -> [usize; N] {
        let mut widths = std::array::from_fn(|column| {
            self.rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0)
        });
        let exceeds_width = |widths: [usize; N]| {
            let visible_widths = widths.into_iter().filter(|&width| width > 0);
            visible_widths
                .map(|width| width + COLUMN_SEPARATOR.len())
                .sum::<usize>()
                .saturating_sub(COLUMN_SEPARATOR.len())
                > max_width
        };
        for &column in self.optional_columns {
            if exceeds_width(widths.map(|width: usize| width.min(PREFERRED_MIN_WIDTH))) {
                widths[column] = 0;
            }
        }
        while exceeds_width(widths) {
            let text_columns = (0..N)
                .filter(|&c| self.alignments[c] == Align::Left && widths[c] > MIN_COLUMN_WIDTH);
            let Some(widest) = text_columns.max_by_key(|&column| widths[column]) else { break };
            widths[widest] -= 1;
        }
        widths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_table_omits_columns_and_truncates_text_but_never_a_number() {
        let mut table =
            Table::new([Align::Left, Align::Left, Align::Right]).with_optional_columns(&[1]);
        table.add_row(["a-skill-with-a-rather-long-name", "skill", "1,234,567"].map(String::from));
        table.add_row(["pdf", "agent", "8"].map(String::from));
        insta::assert_snapshot!([80, 44, 26].map(|width| table.render_with_width(width, "")).concat(), @r"
        a-skill-with-a-rather-long-name  skill  1,234,567
        pdf                              agent          8
        a-skill-with-a-rather-lon…  skill  1,234,567
        pdf                         agent          8
        a-skill-with-a…  1,234,567
        pdf                      8
        ");
    }
}
