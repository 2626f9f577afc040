//! Codex's listing budget, measured in tokens.

pub(super) const BYTES_PER_TOKEN: usize = 4;

pub(super) struct ListingLine {
    pub prefix: String,
    pub description: String,
    pub suffix: String,
}

impl ListingLine {
    /// Formats the line with the first `byte_count` bytes of its description.
    pub fn format_truncated(&self, byte_count: usize) -> String {
        let space = if byte_count == 0 { "" } else { " " };
        [&self.prefix, &self.description[..byte_count], space, &self.suffix].concat()
    }

    fn count_tokens(&self, byte_count: usize) -> usize {
        (self.prefix.len() + byte_count + usize::from(byte_count > 0) + self.suffix.len() + 1)
            .div_ceil(BYTES_PER_TOKEN)
    }
}

/// Returns the number of description bytes that each line keeps within `max_tokens`, or `None` for
/// an omitted line.
pub(super) fn allocate_description_bytes(
    lines: &[ListingLine],
    max_tokens: usize,
) -> Vec<Option<usize>> {
    if lines.iter().map(|line| line.count_tokens(line.description.len())).sum::<usize>()
        <= max_tokens
    {
        return lines.iter().map(|line| Some(line.description.len())).collect();
    }
    let mut remaining_tokens = max_tokens;
    let mut try_reserve = |cost: usize| {
        remaining_tokens.checked_sub(cost).map(|rest| remaining_tokens = rest).is_some()
    };
    let mut allocations: Vec<Option<usize>> =
        lines.iter().map(|line| try_reserve(line.count_tokens(0)).then_some(0)).collect();
    if allocations.contains(&None) {
        return allocations;
    }
    // Round-robin: each line gains one character per round, until its description is complete or
    // the remaining tokens do not cover the next character.
    let mut active_lines: Vec<(&ListingLine, &mut usize)> =
        lines.iter().zip(allocations.iter_mut().flatten()).collect();
    while !active_lines.is_empty() {
        active_lines.retain_mut(|(line, byte_count)| {
            let next_length = line.description[**byte_count..]
                .chars()
                .next()
                .map(|c| **byte_count + c.len_utf8());
            let reserved_length = next_length.filter(|&next_length| {
                try_reserve(line.count_tokens(next_length) - line.count_tokens(**byte_count))
            });
            reserved_length.map(|next_length| **byte_count = next_length).is_some()
        });
    }
    allocations
}
