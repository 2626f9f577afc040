//! The shared tokenizer and word lists.

/// Splits `text` into runs of letters and digits. For scripts without spaces, yields each pair of
/// adjacent characters, which matches words without a dictionary.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            offset += text.as_bytes()[offset..]
                .iter()
                .position(|&byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())?;
            let start = offset;
            offset += text.as_bytes()[offset..]
                .iter()
                .take_while(|byte| byte.is_ascii_alphanumeric())
                .count();
            if text.as_bytes().get(offset).is_some_and(|byte| !byte.is_ascii()) {
                offset = text[offset..]
                    .find(|c: char| !c.is_alphanumeric() || is_unspaced(c))
                    .map_or(text.len(), |n| offset + n);
            }
            if offset > start {
                return Some(&text[start..offset]);
            }
            let is_letter = |c: char| is_unspaced(c) && c.is_alphanumeric();
            let first = text[offset..].chars().next()?;
            offset += first.len_utf8();
            if is_letter(first) {
                match text[offset..].chars().next() {
                    Some(second) if is_letter(second) => {
                        return Some(&text[start..offset + second.len_utf8()]);
                    }
                    _ if !text[..start].ends_with(is_letter) => return Some(&text[start..offset]),
                    _ => {}
                }
            }
        }
    })
}

/// Returns the lower-case parts of a skill's `name`. The result is never empty.
pub fn split_name(name: &str) -> Vec<String> {
    let mut parts: Vec<_> = name
        .split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty())
        .map(str::to_lowercase)
        .collect();
    // Join a prefix such as `anti` to the following word.
    parts.dedup_by(|part, previous| {
        let is_prefix =
            matches!(previous.as_str(), "anti" | "co" | "multi" | "non" | "pre" | "self");
        if is_prefix {
            *previous = format!("{previous}-{part}");
        }
        is_prefix
    });
    if parts.is_empty() { vec![name.to_owned()] } else { parts }
}

/// Returns whether `short` is a subsequence of `long` with the same first character.
pub fn is_abbreviation(short: &str, long: &str) -> bool {
    let mut letters = long.chars();
    short.chars().next() == long.chars().next()
        && short.chars().all(|expected| letters.any(|c| c == expected))
}

/// Whether `c` belongs to a script that puts no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0E00}'..='\u{0EFF}' // Thai, Lao
        | '\u{1000}'..='\u{109F}' // Myanmar
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{2E80}'..='\u{9FFF}' // Han, kana and their punctuation
        | '\u{F900}'..='\u{FAFF}'
        | '\u{FF00}'..='\u{FF9F}'
        | '\u{20000}'..='\u{3FFFF}')
}

/// Returns whether a phrase that ends in the lower-case `word` is incomplete.
#[rustfmt::skip]
pub fn is_connective(word: &str) -> bool {
    matches!(word,
        "a" | "about" | "across" | "after" | "against" | "also" | "an" | "and" | "and/or" | "any" | "are" | "as"
        | "at" | "be" | "because" | "before" | "between" | "both" | "but" | "by" | "can" | "could" | "do" | "does"
        | "during" | "e.g" | "each" | "either" | "every" | "for" | "from" | "has" | "have" | "how" | "i.e" | "if"
        | "in" | "including" | "into" | "is" | "its" | "like" | "may" | "must" | "my" | "no" | "nor" | "not" | "of"
        | "on" | "onto" | "or" | "our" | "over" | "per" | "plus" | "rather" | "should" | "so" | "such" | "than"
        | "that" | "the" | "their" | "then" | "through" | "to" | "under" | "unless" | "until" | "using" | "versus"
        | "via" | "vs" | "was" | "were" | "what" | "when" | "whenever" | "where" | "whether" | "which" | "while"
        | "who" | "whose" | "why" | "will" | "with" | "within" | "without" | "would" | "your")
}

/// Returns whether the lower-case `word` is a function word, or boilerplate of descriptions and
/// requests.
#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    is_connective(word) || matches!(word,
        "all" | "am" | "ask" | "asked" | "asks" | "been" | "being" | "d" | "did" | "didn" | "doesn" | "don" | "etc"
        | "had" | "he" | "help" | "her" | "here" | "him" | "his" | "i" | "isn" | "it" | "just" | "ll" | "m" | "me"
        | "mention" | "mentioning" | "mentions" | "more" | "most" | "need" | "needs" | "only" | "other" | "please"
        | "proactively" | "re" | "s" | "says" | "see" | "she" | "some" | "someone" | "t" | "them" | "there"
        | "these" | "they" | "this" | "those" | "too" | "us" | "use" | "used" | "user" | "ve" | "very" | "want"
        | "wants" | "we" | "you")
}

/// Returns whether the lower-case name part `word` is a generic suffix, as in `sql-patterns`.
#[rustfmt::skip]
pub fn is_filler_word(word: &str) -> bool {
    matches!(word,
        "advanced" | "basics" | "best" | "essentials" | "expert" | "foundations" | "fundamentals" | "guide"
        | "guidelines" | "helper" | "implementation" | "pattern" | "patterns" | "practices" | "principles" | "pro"
        | "skill" | "skills" | "strategies" | "techniques")
}

#[cfg(test)]
mod tests {
    use super::split_words;

    #[test]
    fn splits_at_punctuation_and_pairs_unspaced_characters() {
        let found: Vec<_> = split_words("Café—k8s, 🙂 PDFを結合する。本 naïve").collect();
        assert_eq!(found, ["Café", "k8s", "PDF", "を結", "結合", "合す", "する", "本", "naïve"]);
    }
}
