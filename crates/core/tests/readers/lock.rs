use skillc_core::lock::{LockVersion, LockedItem, LockedSource, Lockfile, MAX_BYTES};
use skillc_manifest::Mode;
use skillc_manifest::name::Name;

pub fn create_sample_lockfile() -> Lockfile {
    let create_entry = |name: &str, mode, source: Option<&str>| {
        (
            Name::new(name).unwrap(),
            LockedItem {
                hash: serde_json::from_value("ab".repeat(32).into()).unwrap(),
                mode,
                source: source.map(Into::into),
                path: source.map(|_| "skills/a".into()),
                roots: match source {
                    Some(_) => [].into(),
                    None => ["~/.agents/skills".into(), "~/.codex/skills".into()].into(),
                },
            },
        )
    };
    let locked_source = LockedSource {
        shared: Default::default(),
        git: "https://example.com/r".into(),
        rev: Some("1.10".into()),
        path: None,
        skills: vec!["a-*".into(), "b".into()],
        exclude: Vec::new(),
        commit: "c1".repeat(20),
    };
    Lockfile {
        version: LockVersion::V2,
        plugins: ["garden:*".into(), "garden@yard".into()].into(),
        sources: [("up.stream".into(), locked_source)].into(),
        skills: [
            create_entry("pdf", Mode::NameOnly, None),
            create_entry("a.b \"'\\\n\x1b\x7fé", Mode::Lazy, Some("up.stream")),
        ]
        .into(),
        agents: [create_entry("reviewer", Mode::Off, None)].into(),
        commands: [create_entry("git:commit", Mode::Off, None)].into(),
    }
}

#[test]
fn lockfile_round_trips_with_any_bom_or_line_ending() {
    let text = create_sample_lockfile().render_toml();
    insta::assert_snapshot!(text);
    for saved in
        [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.trim_end().into()]
    {
        assert_eq!(Lockfile::parse_toml(&saved), Ok(create_sample_lockfile()));
    }
    for empty in ["", "\u{feff}", "\n", &Lockfile::default().render_toml()] {
        assert_eq!(Lockfile::parse_toml(empty), Ok(Lockfile::default()));
    }
}

#[test]
fn corrupt_lockfile_error_has_a_line_number_and_a_fix() {
    let text = create_sample_lockfile().render_toml();
    let corrupt_texts = [
        "version = 3\nskills = [1]".to_owned(),
        text.replace("version = 2", ""),
        text.replace("pdf =", "<<<<<<< HEAD\npdf ="),
        text.replace("pdf =", "\"../../x\" ="),
        text.replace("name-only", "\\u001b[2J"),
        text.replace("abab\" }\n\n[agents]", "\" }\n\n[agents]"),
        text.replace("c1c1\"", "--xx\""),
        text.replace("[agents]", "[agent]"),
        text.replace("[agents]\nreviewer", "pdf"),
        text[..text.len() - 9].to_owned(),
        format!("version = 1\nx = {}", "[".repeat(50_000)),
        " ".repeat(MAX_BYTES + 1),
    ];
    insta::assert_snapshot!(
        corrupt_texts.map(|text| Lockfile::parse_toml(&text).unwrap_err().to_string()).join("\n\n")
    );
}
