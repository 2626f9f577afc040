use skillc_manifest::{
    Location, ManagementTarget, Mode, find_closest_match, quote_if_needed, quote_string,
};

use crate::{format_without_spans, parse_valid_manifest};

#[test]
fn values_are_decoded_into_the_model() {
    let manifest = parse_valid_manifest(
        r#"
        harnesses claude codex
        default mode=off
        group web mode=lazy optional=#true {
            skills "css" "html-*" "js-{a,b}"
            commands "git:commit"
            plugins "scanner@acme"
            source up
            description """
                Two
                lines.
                """
        }
        scope "~/a" "~/b-*" { use web pdf; use db mode=lazy; hide x y }
        budget { catalogue tokens=1_500 entries=40 harness=claude; agents chars=9; body lines=500 }
        exception pdf mode=name-only from="~/.claude/skills" reason="why"
        source up git="o/r" rev="1.10" path="./skills/" { skills "a"; exclude "b" }
        "#,
    );
    assert_eq!(manifest.management_target, ManagementTarget::User);
    assert_eq!(manifest.default_mode.unwrap().value, Mode::Off);
    let web = &manifest.groups.raw[0];
    assert_eq!((web.optional, web.description.as_deref()), (true, Some("Two lines.")));
    assert_eq!(
        web.skills.iter().map(|pattern| pattern.is_literal()).collect::<Vec<_>>(),
        [true, false, false]
    );
    assert!(
        web.skills[1].matches_name("html-forms")
            && web.skills[2].matches_name("js-b")
            && !web.skills[0].matches_name("scss")
    );
    let uses: Vec<_> =
        manifest.scopes.raw[0].uses.iter().map(|it| (it.name.value.as_str(), it.mode)).collect();
    assert_eq!(uses, [("web", Mode::Resident), ("pdf", Mode::Resident), ("db", Mode::Lazy)]);
    assert_eq!(manifest.scopes.raw[0].hides.len(), 2);
    let listing_limit = &manifest.budget.catalogue[0];
    assert_eq!(
        (listing_limit.tokens, listing_limit.chars, listing_limit.entries),
        (Some(1500), None, Some(40))
    );
    assert_eq!(manifest.budget.agents[0].chars, Some(9));
    assert_eq!(manifest.exceptions[0].mode, Some(Mode::NameOnly));
    let source = &manifest.sources[0];
    let (url, rev, path) =
        ("https://github.com/o/r".into(), Some("1.10".into()), Some("skills".into()));
    assert_eq!(source.location, Location::Git { url, rev, path });
    assert!(source.skills[0].matches_name("a") && source.exclude[0].matches_name("b"));
}

#[test]
fn spans_index_the_unmodified_text() {
    for newline in ["\n", "\r\n", "\r"] {
        let text =
            "\u{feff}// é\n/* a\nb */ group web {\n  skills \\\n \"css\"\n}".replace('\n', newline);
        let span = parse_valid_manifest(&text).groups.raw[0].skills[0].text.span.clone();
        assert_eq!((&text[span.bytes], span.line), ("\"css\"", 5));
    }
}

#[test]
fn unambiguous_syntax_variants_are_accepted() {
    for (input, canonical) in [
        ("\u{feff}links copy\r\nadopt all\r\n", "links copy\nadopt all"),
        ("grant-reads false; group a optional=true", "grant-reads #false; group a optional=#true"),
        ("library ~/my/skills", r#"library "~/my/skills""#),
        (
            r#"group a { skills "x", "y",z 3d 2048 }"#,
            r#"group a { skills "x" "y" "z" "3d" "2048" }"#,
        ),
        ("# don't {\n#note\nlinks copy # why", "links copy"),
        ("default lazy", "default mode=lazy"),
        ("default mode = lazy// why", "default mode=lazy"),
        ("default mode=lazy//why", "default mode=lazy"),
        ("default mode=lazy/*why*/", "default mode=lazy"),
        ("group a\n{\n skills x\n}", "group a { skills x }"),
        ("budget { catalog tokens=\"5\" }", "budget { catalogue tokens=5 }"),
        (
            "/-group a {\n skills x\n}\ngroup b /-mode=off /-{ skills y } { skills /-x z }",
            "group b { skills z }",
        ),
        ("library\u{a0}#\"a\\b\"#", r#"library "a\\b""#),
        ("source s git=o/r rev=3f2a9c1", r#"source s git="https://github.com/o/r" rev="3f2a9c1""#),
        ("source s git=github.com/o/r path=.", "source s git=o/r"),
        ("  \n// nothing", ""),
    ] {
        assert_eq!(format_without_spans(input), format_without_spans(canonical), "{input}");
    }
    assert_ne!(format_without_spans("default lazy"), format_without_spans("default off"));
}

#[test]
fn non_shorthand_git_urls_are_unchanged() {
    for url in [
        "git@host:o/r.git",
        "ssh://git@[::1]:22/r",
        "file:///srv/r",
        "./r",
        "../r",
        "~/r",
        "/srv/r",
        "a/b/c",
    ] {
        let manifest = parse_valid_manifest(&format!("source s git={}", quote_string(url)));
        assert_eq!(
            manifest.sources[0].location,
            Location::Git { url: url.into(), rev: None, path: None }
        );
    }
}

#[test]
fn any_text_round_trips_through_quoting() {
    for text in [
        "",
        "pdf",
        "true",
        "1a",
        "-1",
        "a b",
        "a,b",
        "'a'",
        "\"\\",
        "\n\r\t\0\x1b\u{85}\u{2028}\u{202e}\u{feff}",
        "/*",
        "é",
    ] {
        for input in [quote_string(text), quote_if_needed(text)] {
            assert_eq!(
                parse_valid_manifest(&format!("exception a reason={input}")).exceptions[0]
                    .reason
                    .as_deref(),
                Some(text)
            );
            assert_eq!(kdl::KdlEntry::parse(&input).unwrap().value().as_string(), Some(text));
        }
    }
    assert_eq!(
        (quote_if_needed("gws-gmail"), quote_string("pdf")),
        ("gws-gmail".into(), "\"pdf\"".into())
    );
}

#[test]
fn only_similar_names_are_suggested() {
    let names = ["group", "scope", "source", "gws-gmail"];
    let suggested =
        ["gruop", "SCOPE", "gws_gmial", "pdf"].map(|word| find_closest_match(word, names));
    assert_eq!(suggested, [Some("group"), Some("scope"), Some("gws-gmail"), None]);
}
