//! Tests truncation and escaping on examples and on seeded random text.

use skillc_text::{
    escape_body, escape_inline, escape_unprintable, references, strip_examples,
    truncate_description,
};
use unicode_segmentation::UnicodeSegmentation;

fn generate_random_text(rng: &mut fastrand::Rng) -> String {
    const FRAGMENTS: &[&str] = &[
        " ",
        " ",
        " ",
        "\n",
        "\r\n",
        "\n\n",
        "word",
        "and",
        "é",
        "日本",
        "。",
        "👩‍👩‍👧",
        ". ",
        ",",
        "(",
        ")",
        "[",
        "](",
        "\"",
        "'",
        "`",
        "```",
        "!",
        "@",
        "\\",
        "$",
        "1",
        "{",
        "ARGUMENTS",
        "<",
        "--",
        ">",
        "<!--",
        "\u{1b}",
        "\u{202e}",
        "../",
        "/",
        "skill",
        "/skills/",
        "# ",
        "Do not use for x",
        "<example>",
        "</example>",
        "Examples:",
        "}",
    ];
    (0..rng.usize(..40)).map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())]).collect()
}

#[test]
fn truncation_leaves_no_incomplete_suffix() {
    let text = "Prunes fruit trees (apple, pear and plum) in winter, e.g. after frost. Use when the user mentions \
                \"water shoots,\" \"canker,\" or \"old wood.\"";
    let truncations = [4, 22, 38, 47, 58, 96, 115, 120, 130]
        .map(|max_chars| format!("{max_chars}: {}", truncate_description(text, max_chars)));
    insta::assert_snapshot!(truncations.join("\n"));
}

#[test]
fn exclusion_clause_is_kept_if_it_fits_after_the_first_sentence() {
    let text = "Tunes pianos. Covers uprights, grands, hammers and very old strings. Do not use for organs.";
    assert_eq!(
        truncate_description(text, 62),
        "Tunes pianos. Covers uprights, grands. Do not use for organs."
    );
    assert_eq!(truncate_description(text, 30), "Tunes pianos. Covers uprights");
}

#[test]
fn text_without_spaces_is_truncated_at_grapheme_boundaries() {
    for text in
        ["請求書を作成して顧客に送信し入金を確認するためのスキルです", "👩‍👩‍👧🇯🇵👍🏽👩‍👩‍👧🇯🇵e\u{301}👍🏽"]
    {
        for max_chars in 0..text.chars().count() {
            let expected = text
                .grapheme_indices(true)
                .map(|(offset, _)| &text[..offset])
                .rfind(|start| start.chars().count() <= max_chars);
            assert_eq!(Some(&*truncate_description(text, max_chars)), expected);
        }
    }
}

#[test]
fn truncation_respects_the_limit_and_preserves_text_that_fits() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let text = generate_random_text(&mut rng);
        let length = text.chars().count();
        assert_eq!(truncate_description(&text, length), text);
        for max_chars in 0..length {
            assert!(
                truncate_description(&text, max_chars).chars().count() <= max_chars,
                "{text:?} at {max_chars}"
            );
        }
    }
}

#[test]
fn examples_are_removed_with_their_introduction() {
    for text in [
        "Reviews SQL. Examples:\n\n<example>a</example>\n<example>b</example>",
        r"Reviews SQL.\n\nExamples:\n- <example>\nuser: a\n</example>\n- <example>b</example>\n",
        "Reviews SQL. Here are some examples: <examples><example>a</example></examples>",
        "Reviews SQL. <example>never closed",
    ] {
        assert_eq!(strip_examples(text), "Reviews SQL.");
    }
    assert_eq!(
        strip_examples("Writes examples. <example>a</example> Not for tests."),
        "Writes examples. Not for tests."
    );
    assert_eq!(strip_examples("<example>a</example>"), "<example>a</example>");
}

#[test]
fn escape_inline_escapes_markup_and_preserves_prose() {
    let prose = "Mail me@example.org: C# & \"pnpm@9\" cost 5 $, use `ls a/@b` -> done!";
    assert_eq!(escape_inline(prose), prose);
    assert_eq!(
        escape_inline(
            "a\n!`date` ```!x @key.txt \\\\@b $1 ${X} $ARGUMENTS <!-- c --> \u{1b}[0m\u{202e}"
        ),
        r"a ! `date` ``!x \@key.txt \\\@b ＄1 ＄{X} ＄ARGUMENTS <\!-- c --\> [0m"
    );
}

#[test]
fn escaped_random_text_contains_no_interpreted_syntax() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let text = generate_random_text(&mut rng);
        let line = escape_inline(&text);
        for forbidden in [
            "!`", "```", "$1", "${", "$ARG", "<!--", "-->", " @w", "`@w", "\n", "\r", "\u{1b}",
            "\u{202e}",
        ] {
            assert!(!line.contains(forbidden), "{text:?} gave {line:?}");
        }
        assert_eq!(escape_inline(&line), line);
        assert!(!escape_unprintable(&text).contains(['\r', '\u{1b}', '\u{202e}']));
        let body = escape_body(&format!("{text}<!-- skillc:end -->"));
        assert!(!body.contains("<!-- skillc"), "{text:?} gave {body:?}");
    }
}

#[test]
fn escape_body_preserves_code_and_closes_an_open_fence() {
    let body = "See @notes.md or `@scope/pkg`.\r\n<!-- aside -->\r\n\r\n````py\r\n@cache\r\na --> b\r\n<!-- skillc:end -->";
    assert_eq!(
        escape_body(body),
        "See \\@notes.md or `@scope/pkg`.\n<\\!-- aside --\\>\n\n````py\n@cache\na --> b\n<\\!-- skillc:end -->\n````\n"
    );
    assert_eq!(escape_body(&body.replace("\r\n", "\r")), escape_body(body));
}

#[test]
fn escape_unprintable_escapes_control_chars() {
    assert_eq!(escape_unprintable("a\u{1b}[2J\r\u{202e}\tb\n"), "a\\u{1b}[2J\\r\\u{202e}\tb\n");
}

#[test]
fn scanner_results_are_consistent_with_random_input() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..5000 {
        let text = generate_random_text(&mut rng);
        for path in references::find_sibling_paths(&text, 0) {
            assert!(text[path.range].ends_with(&format!("../{}", path.name)));
        }
        let names = [
            references::find_invocations(&text),
            references::find_install_paths(&text),
            references::find_relative_links(&text),
        ];
        assert!(names.concat().iter().all(|name| !name.is_empty()), "{text:?}");
        assert!(references::find_native_features(&text).is_empty() || text.contains(['$', '!']));
        assert!(
            references::list_sections_by_size(&text).iter().map(|(_, chars)| chars).sum::<usize>()
                <= text.chars().count()
        );
        assert!(strip_examples(&text).len() <= text.len());
    }
}
