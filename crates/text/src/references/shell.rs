//! Finds the parts of a shell script in which variables are not expanded.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Parentheses,
    Arithmetic,
    Backticks,
    DoubleQuotes,
}

struct HereDocument {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
}

/// Returns the byte ranges of the single-quoted strings, quoted here-documents and backslash
/// escapes in `script`. Quotes in a comment are ignored.
pub fn find_shell_literals(script: &str) -> Vec<Range<usize>> {
    let bytes = script.as_bytes();
    let (mut literals, mut contexts, mut pending_documents) = (Vec::new(), Vec::new(), Vec::new());
    let mut offset = 0;
    while offset < bytes.len() {
        let (start, context) = (offset, contexts.last().copied());
        let is_word_start = start == 0 || b" \t\n;&|(".contains(&bytes[start - 1]);
        offset += 1;
        match (&bytes[start..], context) {
            ([b'\\', ..], _) => {
                offset += 1;
                literals.push(start..offset);
            }
            ([b'"', ..], Some(Context::DoubleQuotes))
            | ([b'`', ..], Some(Context::Backticks))
            | ([b')', ..], Some(Context::Parentheses | Context::Arithmetic)) => {
                contexts.pop();
            }
            ([b'"', ..], _) => contexts.push(Context::DoubleQuotes),
            ([b'`', ..], _) => contexts.push(Context::Backticks),
            ([b'$', b'(', ..], _) => {
                offset += 1;
                let is_arithmetic = bytes.get(offset) == Some(&b'(');
                contexts.push(if is_arithmetic {
                    Context::Arithmetic
                } else {
                    Context::Parentheses
                });
            }
            (_, Some(Context::DoubleQuotes)) => {}
            ([b'(', b'(', ..], _) | ([b'(', ..], Some(Context::Arithmetic)) => {
                contexts.push(Context::Arithmetic);
            }
            ([b'(', ..], _) => contexts.push(Context::Parentheses),
            ([b'\'', ..], _) => {
                let has_escapes = bytes[..start].ends_with(b"$");
                while offset < bytes.len() && bytes[offset] != b'\'' {
                    offset += if has_escapes && bytes[offset] == b'\\' { 2 } else { 1 };
                }
                offset += 1;
                literals.push(start..offset);
            }
            (_, Some(Context::Arithmetic)) => {}
            ([b'#', ..], _) if is_word_start => {
                offset = script[start..].find('\n').map_or(bytes.len(), |length| start + length);
            }
            ([b'<', b'<', b'<', ..], _) => offset += 2,
            ([b'<', b'<', ..], _) => {
                pending_documents.push(parse_redirection(&script[start + 2..]))
            }
            ([b'\n', ..], _) => {
                for document in pending_documents.drain(..) {
                    offset = scan_document_body(script, offset, &document, &mut literals);
                }
            }
            _ => {}
        }
    }
    literals
}

/// Parses the `text` that follows `<<`.
fn parse_redirection(text: &str) -> HereDocument {
    let mut characters = text.strip_prefix('-').unwrap_or(text).trim_start().chars();
    let (mut delimiter, mut is_quoted) = (String::new(), false);
    while let Some(character) = characters.next() {
        match character {
            '\'' | '"' => delimiter.extend(characters.by_ref().take_while(|&c| c != character)),
            '\\' => delimiter.extend(characters.next()),
            _ if character.is_whitespace() || ";&|<>()".contains(character) => break,
            _ => delimiter.push(character),
        }
        is_quoted |= matches!(character, '\'' | '"' | '\\');
    }
    HereDocument { delimiter, is_quoted, strips_tabs: text.starts_with('-') }
}

/// Adds the `literals` of the body that starts at `offset`. Returns the offset after the delimiter.
fn scan_document_body(
    script: &str,
    mut offset: usize,
    document: &HereDocument,
    literals: &mut Vec<Range<usize>>,
) -> usize {
    for line in script[offset..].split_inclusive('\n') {
        let start = offset;
        offset += line.len();
        let content = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
        if content.trim_end_matches(['\r', '\n']) == document.delimiter {
            break;
        } else if document.is_quoted {
            literals.push(start..offset);
        } else {
            let escapes = line.match_indices("\\$");
            literals.extend(escapes.map(|(index, _)| start + index..start + index + 2));
        }
    }
    offset
}
