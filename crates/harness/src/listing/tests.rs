//! Cases that the recordings of real clients do not cover. Most snapshots here are in memory only.

use camino::Utf8Path;
use insta::assert_snapshot;
use skillc_disk::{GeneratedEntry, Op, Snapshot};

use crate::frontmatter::set_description;
use crate::testing::{MODELLED_HARNESSES, TestHome};
use crate::{Env, Harness, InstructionFile, Listing, ListingEntry, ListingQuery};

const HOME: &str = "/imagined/home";

/// Builds a snapshot from `files`. A content of `-> TARGET` creates a symlink.
fn build_snapshot(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Snapshot {
    let build_entry = |text: &str| {
        text.strip_prefix("-> ").map_or(GeneratedEntry::Text(text.into()), |target| {
            GeneratedEntry::Symlink(target.into())
        })
    };
    let entries = files
        .iter()
        .map(|(path, text)| (path.as_ref().into(), build_entry(text.as_ref())))
        .collect();
    let mut snapshot = Snapshot::new();
    snapshot.apply_op(&Op::Generate { path: HOME.into(), entries });
    snapshot
}

fn format_skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n")
}

fn query_harness<T>(id: &str, callback: impl FnOnce(&'static Harness, &ListingQuery) -> T) -> T {
    let env = Env { home: HOME.into(), vars: Default::default() };
    callback(Harness::find_by_id(id).unwrap(), &ListingQuery::from_env(&env))
}

fn build_listing(id: &str, snapshot: &Snapshot) -> Listing {
    query_harness(id, |harness, query| harness.build_listing(snapshot, query))
}

fn build_home_listing(id: &str, home: &TestHome, cwd: Option<&Utf8Path>) -> Listing {
    Harness::find_by_id(id)
        .unwrap()
        .build_listing(&Snapshot::new(), &ListingQuery { cwd, ..ListingQuery::from_env(&home.env) })
}

fn list_names(entries: &[ListingEntry]) -> Vec<&str> {
    entries.iter().map(|entry| &*entry.name).collect()
}

#[test]
fn claude_hides_a_user_only_skill_whose_frontmatter_follows_a_blank_line() {
    let build_text = |flag| format!("\n---\ndisable-model-invocation: {flag}\n---\n");
    let files =
        [true, false].map(|flag| (format!(".claude/skills/{flag}/SKILL.md"), build_text(flag)));
    assert_eq!(list_names(&build_listing("claude", &build_snapshot(&files)).entries), ["false"]);
}

#[test]
fn symlink_cycles_yield_one_entry() {
    let mut files = vec![
        (".agents/skills/a/SKILL.md".to_owned(), format_skill("a", "A")),
        (".agents/skills/a/a".into(), "-> ..".into()),
        (".agents/skills/loop".into(), "-> loop".into()),
        (".agents/skills/gone".into(), "-> /nowhere".into()),
        (".agents/skills/maze".into(), "-> ../../maze/0".into()),
        (".claude/skills".into(), "-> ../.agents/skills".into()),
    ];
    for (level, symlink_name) in (0..40).flat_map(|level| [(level, "left"), (level, "right")]) {
        files.push((format!("maze/{level}/{symlink_name}"), format!("-> ../{}", level + 1)));
    }
    let snapshot = build_snapshot(&files);
    for harness in Harness::list_all() {
        let listing = build_listing(harness.id, &snapshot);
        assert_eq!(list_names(&listing.entries), ["a"], "{harness:?}");
        assert_eq!(listing.is_exact, harness.is_modelled());
    }
}

#[test]
fn count_chars_with_predicts_the_size_of_a_new_description() {
    let build_home = |text: &str| {
        build_snapshot(&[
            (".agents/skills/a/SKILL.md", text),
            (".claude/skills/a", "-> ../../.agents/skills/a"),
            (".claude/agents/a.md", text),
            (".codex/config.toml", "features.omit_skill_descriptions = false"),
        ])
    };
    let old = format_skill("a", "Old");
    for description in ["New", "<b> & 'c'\n\n日本  😀", &"x".repeat(2000)] {
        let (before, after) =
            (build_home(&old), build_home(&set_description(&old, description).unwrap()));
        for id in MODELLED_HARNESSES {
            let (before, after) = (build_listing(id, &before), build_listing(id, &after));
            assert_eq!(
                before.entries[0].count_chars_with(description),
                after.format_text().chars().count(),
                "{id}"
            );
            assert_eq!(after.count_chars(), after.entries[0].full_chars, "{id}");
            let predicted_chars: usize =
                before.agents.iter().map(|agent| agent.count_chars_with(description)).sum();
            assert_eq!(predicted_chars, after.format_agents_text().chars().count(), "{id}");
        }
    }
}

#[test]
fn dropped_and_rejected_items_produce_warnings() {
    let mut files: Vec<_> = (0..2100)
        .map(|n| {
            (format!(".agents/skills/s{n:04}/SKILL.md"), format_skill(&format!("s{n:04}"), "Short"))
        })
        .collect();
    files.push((".agents/skills/a/SKILL.md".into(), format_skill("a", "Do x: then\n  y")));
    files.push((".claude/skills".into(), "-> ../.agents/skills".into()));
    let snapshot = build_snapshot(&files);
    let warnings = ["claude", "codex", "pi"]
        .map(|id| format!("{id}: {}", build_listing(id, &snapshot).format_warnings().join("\n  ")));
    assert_snapshot!(warnings.join("\n"), @r"
    claude: 1118 skills are listed with no description
      1 file is misread: unquoted colon in `description`
    codex: 1400 skills are not listed at all: over budget
      102 files are ignored: beyond the 2,000 directories that are scanned in a root
      1 file is ignored: unquoted colon in `description`
    pi: 1 file is ignored: unquoted colon in `description`
    ");
}

#[test]
fn rejected_file_is_counted_once_across_roots() {
    let snapshot = build_snapshot(&[
        (".agents/skills/a/SKILL.md", "Text"),
        (".claude/skills", "-> ../.agents/skills"),
    ]);
    assert_eq!(
        build_listing("opencode", &snapshot).format_warnings(),
        ["1 file is ignored: no frontmatter"]
    );
}

#[test]
fn candidate_listing_excludes_installed_items() {
    let mut files = vec![
        (".claude/skills/mine/SKILL.md", format_skill("mine", "Mine")),
        ("kit/skills/b/SKILL.md", format_skill("b", "B")),
        ("kit/skills/b/inner/SKILL.md", format_skill("inner", "Inner")),
        ("kit/agents/c.md", format_skill("c", "C")),
        ("kit/commands/d.md", format_skill("d", "D")),
    ];
    let measure_candidate = |id, files: &[_]| {
        query_harness(id, |harness, query| {
            harness.build_candidate_listing(
                &build_snapshot(files),
                &ListingQuery {
                    candidate_skills: &[("b".into(), query.env.home.join("kit/skills/b"))],
                    ..*query
                },
                &query.env.home.join("kit"),
            )
        })
    };
    let claude = measure_candidate("claude", &files);
    assert_eq!(
        (list_names(&claude.entries), list_names(&claude.agents)),
        (vec!["b", "d"], vec!["c"])
    );
    assert_eq!(measure_candidate("codex", &files).format_text(), "- b: (file: r0/b/SKILL.md)\n");
    assert!(
        measure_candidate("pi", &files)
            .format_text()
            .contains("/imagined/home/.pi/agent/skills/b/SKILL.md")
    );

    files.push(("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#.into()));
    assert_eq!(measure_candidate("claude", &files).format_text(), "- kit:d: D\n- kit:b: B\n");
}

#[test]
fn enabled_and_disabled_plugins_are_listed() {
    let format_installation =
        |name| format!(r#""{name}@m": [{{"installPath": "{HOME}/cache/{name}"}}]"#);
    let snapshot = build_snapshot(&[
        (
            ".claude/plugins/installed_plugins.json",
            format!(
                r#"{{"plugins": {{{}, {}}}}}"#,
                format_installation("p"),
                format_installation("q")
            ),
        ),
        (".claude/settings.json", r#"{"enabledPlugins": {"q@m": true}}"#.into()),
        ("cache/p/skills/a/SKILL.md", format_skill("a", "A")),
        ("cache/q/hooks/hooks.json", "{}".into()),
        ("cache/q/.claude-plugin/plugin.json", r#"{"name": "q", "mcpServers": {}}"#.into()),
    ]);
    let plugins =
        query_harness("claude", |harness, query| harness.list_plugins(&snapshot, query.env));
    let lines: Vec<_> = plugins
        .iter()
        .map(|p| {
            let names: Vec<_> = p.items.iter().map(|item| &item.name).collect();
            format!("{} {} {names:?} {:?}", p.id, p.enabled, p.instruction_files)
        })
        .collect();
    assert_snapshot!(lines.join("\n"), @r#"
    q@m true [] ["/imagined/home/cache/q/hooks/hooks.json"]
    p@m false ["p:a"] []
    "#);
}

#[test]
fn worktree_inherits_skills_and_local_settings_from_main_checkout() {
    let snapshot = build_snapshot(&[
        ("main/.git/worktrees/w/HEAD", String::new()),
        ("main/.claude/skills/a/SKILL.md", format_skill("a", "A")),
        ("main/.claude/settings.local.json", r#"{"skillOverrides": {"a": "name-only"}}"#.into()),
        ("tree/.git", "gitdir: ../main/.git/worktrees/w\n".into()),
    ]);
    let text = query_harness("claude", |harness, query| {
        harness
            .build_listing(
                &snapshot,
                &ListingQuery { cwd: Some(&query.env.home.join("tree")), ..*query },
            )
            .format_text()
    });
    assert_eq!(text, "- a\n");
}

#[test]
fn comparison_tolerates_only_client_nondeterminism() {
    let snapshot = build_snapshot(&[
        (".agents/skills/a/SKILL.md", format_skill("a", "A")),
        (".agents/skills/b/SKILL.md", format_skill("b", "B")),
    ]);
    for (id, may_shuffle) in [("gemini", true), ("pi", false)] {
        let listing = build_listing(id, &snapshot);
        let text = listing.format_text();
        let swapped: String =
            text.split_inclusive("</skill>\n").collect::<Vec<_>>().into_iter().rev().collect();
        assert_eq!(listing.find_mismatch(&text), None);
        assert_eq!(listing.find_mismatch(&swapped).is_none(), may_shuffle);
        assert!(listing.find_mismatch(&text.replace(">B<", ">b<")).is_some());
        assert!(listing.find_mismatch(&text.repeat(2)).is_some());
    }
}

#[test]
fn only_pi_reads_lines_that_end_in_a_bare_cr() {
    let text = format_skill("a", "|\n  Two\n  lines").replace('\n', "\r");
    let snapshot = build_snapshot(&[
        (".agents/skills/a/SKILL.md", &*text),
        (".claude/agents/b.md", &text),
        (".claude/skills", "-> ../.agents/skills"),
    ]);
    let warnings = MODELLED_HARNESSES
        .map(|id| format!("{id}: {:?}", build_listing(id, &snapshot).format_warnings()));
    assert_snapshot!(warnings.join("\n"), @r#"
    claude: ["1 file is ignored: lines end in a bare CR, not LF", "1 file is misread: lines end in a bare CR, not LF"]
    codex: ["1 file is ignored: lines end in a bare CR, not LF"]
    gemini: ["1 file is ignored: lines end in a bare CR, not LF"]
    opencode: ["1 file is ignored: lines end in a bare CR, not LF"]
    pi: []
    "#);
    assert_eq!(
        build_listing("claude", &snapshot).format_text(),
        "- a: --- name: a description: |   Two   lines ---\n"
    );
    assert!(
        build_listing("pi", &snapshot)
            .format_text()
            .contains("<description>Two\nlines\n</description>")
    );
}

#[test]
fn claude_does_not_parse_a_heading_that_contains_a_line_terminator() {
    let snapshot = build_snapshot(&[
        (".claude/skills/a/SKILL.md", "# Title\rBody\r"),
        (".claude/skills/b/SKILL.md", "# Title\u{2028}Body\n"),
    ]);
    assert_eq!(
        build_listing("claude", &snapshot).format_text(),
        "- a: # Title Body\n- b: # Title Body\n"
    );
}

#[test]
fn a_file_in_utf16_is_reported_as_not_utf8() {
    let bytes: Vec<u8> = format!("\u{feff}{}", format_skill("a", "A"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let home = TestHome::new();
    for file in [".agents/skills/a/SKILL.md", ".claude/skills/a/SKILL.md", ".claude/agents/a.md"] {
        home.write_file(file, &bytes);
    }
    let list_warnings = |id| build_home_listing(id, &home, None).format_warnings();
    assert_eq!(list_warnings("pi"), ["1 file is ignored: not UTF-8"]);
    assert_eq!(
        list_warnings("claude"),
        ["1 file is ignored: not UTF-8", "1 file is misread: not UTF-8"]
    );
}

/// Each expected length was measured from the real client, and includes a trailing line break.
#[test]
fn line_breaks_in_claude_builtins_are_sent_but_use_no_budget() {
    let count_builtin_chars = |description_limit: usize, budget: usize| {
        let settings = format!(
            r#"{{"skillListingMaxDescChars": {description_limit}, "env": {{"SLASH_COMMAND_TOOL_CHAR_BUDGET": "{budget}"}}}}"#
        );
        build_listing("claude", &build_snapshot(&[(".claude/settings.json", settings)]))
            .builtin_chars
    };
    for (description_limit, exact_fit, chars) in
        [(1536, 6448, 6451), (1000, 5780, 5783), (300, 3194, 3196)]
    {
        assert_eq!(count_builtin_chars(description_limit, exact_fit), chars);
        assert!(count_builtin_chars(description_limit, exact_fit - 1) < chars);
    }
}

#[test]
fn settings_file_that_claude_rejects_is_reported() {
    let list_warnings = |text| {
        build_listing("claude", &build_snapshot(&[(".claude/settings.json", text)]))
            .format_warnings()
    };
    let files = [
        "{\n  // note\n}",
        r#"{"permissions": {"deny": "Skill"}}"#,
        r#"{"skillListingBudgetFraction": 2}"#,
    ];
    assert_snapshot!(files.map(list_warnings).concat().join("\n"), @r#"
    1 file is ignored: invalid JSON on line 2
    1 file is ignored: invalid type: string "Skill", expected a sequence
    1 file is ignored: `skillListingBudgetFraction` is not above 0 and at most 1
    "#);
    assert_eq!(list_warnings(" \n"), [""; 0]);
}

#[test]
fn last_duplicate_settings_key_takes_precedence() {
    let snapshot = build_snapshot(&[
        (".agents/skills/a/SKILL.md", &*format_skill("a", "A")),
        (".agents/skills/b/SKILL.md", &format_skill("b", "B")),
        (".claude/skills", "-> ../.agents/skills"),
        (
            ".claude/settings.json",
            r#"{"skillOverrides": {"b": "off"}, "skillOverrides": {"a": "off"}}"#,
        ),
        (".pi/agent/settings.json", r#"{"skills": ["!b"], "skills": ["!a"]}"#),
        (
            ".config/opencode/opencode.json",
            r#"{"permission": {}, "permission": {"skill": {"?": "deny", "b": "allow", "*b": "allow"}}}"#,
        ),
    ]);
    for id in ["claude", "opencode", "pi"] {
        assert_eq!(list_names(&build_listing(id, &snapshot).entries), ["b"], "{id}");
    }
}

fn list_instructions(id: &str, home: &TestHome) -> Vec<(String, usize)> {
    let files = build_home_listing(id, home, Some(&home.join_path("p"))).instructions.into_iter();
    let to_relative_pair = |file: InstructionFile| {
        Some((file.path.strip_prefix(&home.env.home).ok()?.to_string(), file.chars))
    };
    files.filter_map(to_relative_pair).collect()
}

#[test]
fn codex_truncates_instructions_by_bytes() {
    let home = TestHome::with_files(&[("p/AGENTS.md", &"語".repeat(20_000))]);
    assert_eq!(list_instructions("codex", &home), [("p/AGENTS.md".into(), 10_922)]);
}

#[test]
fn opencode_config_dir_variable_overrides_the_instruction_directory() {
    let mut home = TestHome::with_files(&[
        (".config/opencode/AGENTS.md", "Own"),
        ("added/AGENTS.md", "Added"),
    ]);
    home.env.vars.insert("OPENCODE_CONFIG_DIR".into(), home.join_path("added").into());
    assert_eq!(list_instructions("opencode", &home), [("added/AGENTS.md".into(), 5)]);
}

#[test]
fn claude_strips_only_recognized_frontmatter_from_rules() {
    let home = TestHome::with_files(&[
        (".claude/rules/a.md", "---\rk: v\r---\rBody"),
        (".claude/rules/b.md", "---\nk: v --- w\n---\nBody"),
    ]);
    let expected = [("a", "---\rk: v\r---\rBody"), ("b", "w\n---\nBody")];
    let expected = expected.map(|(name, text)| (format!(".claude/rules/{name}.md"), text.len()));
    assert_eq!(list_instructions("claude", &home), expected);
}
