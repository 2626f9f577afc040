use insta::assert_snapshot;
use skillc_manifest::Location;
use skillc_manifest::edit::{self, EditResult};

use crate::render_errors;

fn matches_directory_a(path: &str) -> bool {
    matches!(path, "~/a" | "/home/me/a" | "~/*")
}

pub fn enable_web(text: &str) -> EditResult {
    edit::enable_in_scope(text, "web", "~/a", &matches_directory_a)
}

pub fn disable_web(text: &str, hide: bool) -> EditResult {
    edit::disable_in_scope(text, "web", "~/a", &matches_directory_a, hide)
}

#[test]
fn enabling_preserves_formatting_and_disabling_restores_the_text() {
    for (before, after) in [
        ("", "scope \"~/a\" {\n    use web\n}\n"),
        ("links copy // why", "links copy // why\n\nscope \"~/a\" {\n    use web\n}"),
        (
            "group g {\n\tskills x\n}\n\n",
            "group g {\n\tskills x\n}\n\n\nscope \"~/a\" {\n\tuse web\n}\n",
        ),
        (
            "scope /home/me/a {\n  use x // why\n  // end\n}\n",
            "scope /home/me/a {\n  use x // why\n  // end\n  use web\n}\n",
        ),
        ("scope ~/a { use x }", "scope ~/a { use x; use web }"),
        ("scope ~/a { use x; }", "scope ~/a { use x; use web; }"),
        ("scope ~/a { /* soon */ }", "scope ~/a { use web; /* soon */ }"),
        (
            "scope ~/a ~/b { use x }\n",
            "scope ~/a ~/b { use x }\n\nscope \"~/a\" {\n    use web\n}\n",
        ),
        (
            "scope \"~/*\" { use x }\n",
            "scope \"~/*\" { use x }\n\nscope \"~/a\" {\n    use web\n}\n",
        ),
    ] {
        for (bom, newline) in [("", "\n"), ("\u{feff}", "\n"), ("\u{feff}", "\r\n")] {
            if newline == "\n" || before.contains('\n') {
                let [before, after] =
                    [before, after].map(|text| format!("{bom}{}", text.replace('\n', newline)));
                assert_eq!(enable_web(&before).unwrap(), after);
                assert_eq!(enable_web(&after).unwrap(), after);
                assert_eq!(disable_web(&after, false).unwrap(), before);
                assert_eq!(disable_web(&before, false).unwrap(), before);
            }
        }
    }
}

#[test]
fn mixed_line_endings_are_restored_too() {
    for text in ["links copy\r\nadopt all\n", "links copy\nadopt all\r\n", "links copy\n\r"] {
        assert_eq!(disable_web(&enable_web(text).unwrap(), false).unwrap(), text);
    }
}

#[test]
fn use_and_hide_replace_each_other() {
    let hidden = "scope ~/a {\n  hide web // noisy\n  use x\n}\n";
    let used = enable_web(hidden).unwrap();
    assert_eq!(used, hidden.replace("hide", "use"));
    assert_eq!(disable_web(&used, true).unwrap(), hidden);
    assert_eq!(enable_web("scope ~/a { hide x web }").unwrap(), "scope ~/a { hide x; use web }");
    assert_eq!(
        disable_web("scope ~/a { use web mode=lazy; use x }", true).unwrap(),
        "scope ~/a { use x; hide web }"
    );
}

#[test]
fn disabling_leaves_other_directories_as_they_were() {
    assert_eq!(disable_web("scope ~/a ~/b { use web }", false).unwrap(), "scope ~/b { use web }");
    assert_snapshot!(disable_web("scope ~/b ~/a {\n  use web x\n  hide y // why\n}\n", false).unwrap(), @r"
    scope ~/b {
      use web x
      hide y // why
    }

    scope ~/a {
      use x
      hide y // why
    }
    ");
    let globbed = "scope \"~/*\" {\n  use web\n}";
    assert_snapshot!(render_errors(&disable_web(globbed, false).unwrap_err(), globbed));
}

#[test]
fn sources_are_added_and_skills_are_excluded() {
    let create_git_location =
        |url: &str| Location::Git { url: url.into(), rev: Some("1.10".into()), path: None };
    let text = edit::add_source(
        "// mine\n",
        "up",
        &create_git_location("o/r"),
        &["a".into(), "b c".into()],
    )
    .unwrap();
    let text =
        edit::add_source(&text, "my own", &Location::Directory("~/s \"x\"".into()), &[]).unwrap();
    let excluded = [("up", "a"), ("my own", "x"), ("my own", "y"), ("my own", "x")];
    let text = excluded.iter().fold(text, |text, (source, skill)| {
        edit::exclude_from_source(&text, source, skill).unwrap()
    });
    assert_snapshot!(text, @r#"
    // mine

    source up git="o/r" rev="1.10" {
        skills "a" "b c"
        exclude "a"
    }

    source "my own" path="~/s \"x\"" {
        exclude "x" "y"
    }
    "#);
    let get_error_title = |result: EditResult| result.unwrap_err().remove(0).title;
    assert_eq!(
        get_error_title(edit::add_source(&text, "up", &create_git_location("o/r"), &[])),
        "a source is already named `up`"
    );
    assert_eq!(
        get_error_title(edit::add_source(&text, "new", &create_git_location("-x"), &[])),
        "git would parse this URL as an option"
    );
    assert_eq!(
        get_error_title(edit::exclude_from_source(&text, "down", "a")),
        "no source is named `down`"
    );
}

#[test]
fn removing_references_deletes_literals_and_never_selects_more_source_skills() {
    let text = r#"group a {
    skills "pdf", "pdf-*" \
        "x" \
        "pdf"
    exclude pdf // stays
    agents pdf
}
group b { skills pdf }
exception pdf mode=off

scope ~/a { use pdf }

scope ~/b { hide x pdf }
source one git="o/r" { skills pdf }
source two git="o/r" { skills pdf x }
source three git="o/r" { exclude pdf }
"#;
    assert_snapshot!(edit::remove_skill_references(text, "pdf").unwrap(), @r#"
    group a {
        skills "pdf-*" \
            "x"
        // stays
        agents pdf
    }
    group b { }

    scope ~/b { hide x }
    source one git="o/r" { skills pdf; exclude "pdf" }
    source two git="o/r" { skills x }
    source three git="o/r" { exclude pdf }
    "#);
    let text_with_same_named_group = "group pdf { skills pdf x }\nscope ~/a { use pdf }";
    assert_eq!(
        edit::remove_skill_references(text_with_same_named_group, "pdf").unwrap(),
        "group pdf { skills x }\nscope ~/a { use pdf }"
    );
}
