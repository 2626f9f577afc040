use insta::assert_snapshot;

use super::*;
use crate::registry::{DIALECTS, list_clients};

fn parse_in_all_dialects(text: &str) -> ClientFrontmatter {
    ClientFrontmatter::parse_text(text, &DIALECTS)
}

fn get_dialect(harness_id: &str) -> &'static Dialect {
    list_clients().find(|client| client.get_spec().id == harness_id).unwrap().get_dialect().unwrap()
}

fn build_document(yaml: &str) -> String {
    format!("---\nname: a\n{yaml}\n---\n# Title\n")
}

fn get_client_description<'a>(
    frontmatter: &'a ClientFrontmatter,
    harness_id: &str,
) -> Option<&'a str> {
    frontmatter
        .get_client_fields(get_dialect(harness_id))
        .ok()?
        .get_value("description")?
        .as_scalar_text()
}

#[test]
fn malformed_frontmatter_is_parsed_leniently() {
    for (yaml, expected) in [
        ("description: Do x: then y", "Do x: then y"),
        ("description: Do x: then\n  y", "Do x: then y"),
        ("description: ok\nargument-hint: [a] [b]", "ok"),
        ("description: >\n  a\n  b\nargument-hint: [a] [b]", "a b"),
        ("description: \"a\" and b", "\"a\" and b"),
        ("description: one\ndescription: two", "two"),
        ("description: C# and x #tag", "C# and x"),
        ("description: a --- b", "a --- b"),
        ("description:", "Title"),
    ] {
        let text = build_document(&format!("{yaml}\ndisable-model-invocation: yes"));
        for text in
            [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r"), text]
        {
            let frontmatter = parse_in_all_dialects(&text);
            assert_eq!(
                (frontmatter.get_name(), frontmatter.get_description()),
                (Some("a"), expected),
                "{text}"
            );
            assert!(frontmatter.is_user_only(), "{text}");
            assert!(text[frontmatter.get_body_start()..].starts_with("# Title"), "{text}");
        }
    }
}

#[test]
fn requirements_and_native_keys_are_found() {
    let frontmatter = parse_in_all_dialects(&build_document(
        "skills: b, c\nmodel: inherit\ncontext: fork\nhooks:\n  Stop: []\n\
         metadata:\n  x:\n    requires:\n      bins: [git]\n      skills: [d, b]",
    ));
    assert_eq!(frontmatter.list_required_skills(), ["b", "c", "d"]);
    assert_eq!(frontmatter.list_native_keys(), ["hooks", "context: fork"]);
}

#[test]
fn parse_error_names_the_key() {
    let frontmatter = parse_in_all_dialects(&build_document("description: Do x: then y"));
    assert_eq!(
        frontmatter.get_client_fields(get_dialect("pi")),
        Err("unquoted colon in `description`")
    );
    let frontmatter = parse_in_all_dialects(&build_document("description:\u{a0}Pasted\nx: y"));
    assert_eq!(
        frontmatter.get_client_fields(get_dialect("pi")),
        Err("no-break space after `description:`")
    );
}

#[test]
fn clients_differ_on_malformed_files() {
    let (tabbed, colon) =
        (build_document("x:\n\ty: z\ndescription: \"\\x41\""), build_document("description: a: b"));
    for (text, dialect, expected) in [
        (&build_document("description: a").replace('\n', "\r\r\n"), "gemini", None),
        (&build_document("description: a").replace('\n', "\r\r\n"), "codex", Some("a")),
        (&tabbed, "opencode", Some("A")),
        (&tabbed, "gemini", Some("\\x41")),
        (&format!("\u{feff}{colon}"), "opencode", None),
        (&build_document("description: a: b #c").replace('\n', "\r\n"), "claude", None),
        (&build_document("description: \"a\n  b\"").replace('\n', "\r\n"), "claude", Some("a\nb")),
        (&build_document("description: a\u{7f}b"), "pi", Some("a\u{7f}b")),
        (&build_document("description: \"\\ud83d\\ude00\""), "codex", None),
    ] {
        assert_eq!(
            get_client_description(&parse_in_all_dialects(text), dialect),
            expected,
            "{dialect:?}: {text}"
        );
    }
}

#[test]
fn malicious_yaml_is_parsed_with_bounded_resources() {
    let nested_aliases: String =
        (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1)).collect();
    let repeated_aliases = format!("k: &k {}\nl: [{}]", "x".repeat(50_000), "*k,".repeat(50_000));
    for yaml in [
        format!("k0: &k0 x\n{nested_aliases}"),
        format!("k: {}", "[".repeat(50_000)),
        repeated_aliases,
    ] {
        let frontmatter =
            parse_in_all_dialects(&build_document(&format!("description: ok\n{yaml}")));
        assert_eq!(frontmatter.get_description(), "ok");
        assert!(frontmatter.list_required_skills().is_empty());
    }
}

#[test]
fn only_the_description_changes() {
    for (old, preserved_suffix) in [
        (" plain 日本", ""),
        (" plain\n  and more", " # note"),
        (" \"quoted # still\"", "  # note"),
        (" >-\n  folded\n\n  # text", ""),
        (" |\n  literal", "\n\n# note"),
        (" broken: by a\n  colon", ""),
        (" [a, list]", ""),
        ("", ""),
    ] {
        for newline in ["\n", "\r\n"] {
            let build_file = |value| {
                build_document(&format!("# first\ndescription:{value}{preserved_suffix}\nx: [1]"))
                    .replace('\n', newline)
            };
            assert_eq!(set_description(&build_file(old), "New").unwrap(), build_file(" New"));
        }
    }
}

#[test]
fn keys_are_added_and_removed() {
    let text = set_description("Body\n", "Use: this").unwrap();
    let text = set_flag(&text, "disable-model-invocation").unwrap();
    assert_snapshot!(text, @r#"
    ---
    description: "Use: this"
    disable-model-invocation: true
    ---
    Body
    "#);
    let text = build_document("when_to_use: |\n  a\n  b\n# note\nx: 1");
    assert_eq!(remove_key(&text, "when_to_use").unwrap(), build_document("# note\nx: 1"));
    assert_eq!(remove_key(&text, "absent").unwrap(), text);
    let build_cr_document = |yaml| build_document(yaml).replace('\n', "\r");
    let flagged = set_flag("---\rx: 1\r---\rBody\r", "y").unwrap();
    assert_eq!(flagged, "---\nx: 1\ny: true\n---\nBody\r");
    assert_eq!(
        remove_key(&build_cr_document("x: 1\ny: 2"), "x").unwrap(),
        build_cr_document("y: 2")
    );
}

#[test]
fn edit_that_would_change_another_key_is_rejected() {
    assert!(set_description("---\n{name: a, description: b}\n---\n", "c").is_err());
    assert!(set_description(&build_document("description: &d old\ntitle: *d"), "new").is_err());
}

#[test]
fn quoted_text_round_trips_in_every_dialect() {
    let fragments = [
        "a", "true", "12", " ", "---", "-", "\"", "'", "\\", ": ", " #", "\n", "\t", "\u{1b}",
        "日本", "😀", "[", "*", "\u{2028}", "\u{feff}", "\u{85}", "\u{a0}", "{{", "`",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let text: String =
            (0..rng.usize(1..6)).map(|_| fragments[rng.usize(..fragments.len())]).collect();
        let frontmatter = parse_in_all_dialects(
            &set_description(&build_document("description: old"), &text).unwrap(),
        );
        for dialect in crate::testing::MODELLED_HARNESSES {
            assert_eq!(get_client_description(&frontmatter, dialect), Some(&*text), "{dialect:?}");
        }
    }
}
