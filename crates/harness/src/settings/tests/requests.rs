use camino::Utf8Path;
use insta::assert_snapshot;
use skillc_disk::Snapshot;

use crate::Harness;
use crate::settings::block::{self, MarkerStyle};
use crate::settings::{Layer, SettingRequest, check_unread_instructions};
use crate::testing::{MODELLED_HARNESSES, TestHome};

impl TestHome {
    fn format_settings(&self, id: &str, request: SettingRequest, layer: Layer) -> String {
        let harness = Harness::find_by_id(id).unwrap();
        let Some(settings) = harness.build_settings(request, layer, &Snapshot::new(), &self.env)
        else {
            return "no switch".into();
        };
        let lines: Vec<_> = settings.iter().map(|s| format!("{}: {}", s.file, s.edit)).collect();
        lines.join("; ").replace(self.env.home.as_str(), "HOME")
    }

    /// Formats the instruction file of each modelled harness at `layer`.
    fn format_instruction_files(&self, layer: Layer) -> String {
        let select_file = |id| {
            let select_file = Harness::find_by_id(id)?.select_instruction_file(
                layer,
                &Snapshot::new(),
                &self.env,
            )?;
            Some(select_file.strip_prefix(&self.env.home).unwrap().to_string())
        };
        MODELLED_HARNESSES.map(|id| select_file(id).unwrap_or("-".into())).join(" ")
    }
}

#[test]
fn each_harness_maps_requests_to_its_settings() {
    let home = TestHome::new();
    let (library, root) = (home.join_path("data/lib"), home.join_path(".claude/skills"));
    let installed = home.join_path(".agents/skills/set/b");
    let requests = [
        ("name-only", SettingRequest::NameOnly("a")),
        ("manual", SettingRequest::Manual("a")),
        ("unlisted", SettingRequest::Unlisted { name: "a", directory: &installed }),
        ("shown", SettingRequest::Shown("a")),
        ("hidden", SettingRequest::Hidden("a")),
        ("agent", SettingRequest::AgentHidden("a")),
        ("plugin", SettingRequest::Plugin { id: "p@m", enabled: false }),
        ("read", SettingRequest::Read(&library)),
        ("loaded", SettingRequest::ReadLoaded(&library)),
        ("through", SettingRequest::ReadSymlinkRoot(&root)),
    ];
    let mut lines = Vec::new();
    for id in MODELLED_HARNESSES.into_iter().chain(["amp"]) {
        for (name, request) in requests {
            lines.push(format!("{id} {name} [{}]", home.format_settings(id, request, Layer::User)));
        }
    }
    lines.retain(|line| !line.contains("no switch"));
    assert_snapshot!(lines.join("\n"), @r#"
    claude name-only [HOME/.claude/settings.json: skillOverrides.a = "name-only"]
    claude manual [HOME/.claude/settings.json: skillOverrides.a = "user-invocable-only"]
    claude unlisted [HOME/.claude/settings.json: skillOverrides.a = "name-only"]
    claude shown [HOME/.claude/settings.json: skillOverrides.a = "on"]
    claude hidden [HOME/.claude/settings.json: skillOverrides.a = "off"]
    claude agent [HOME/.claude/settings.json: permissions.deny += "Agent(a)"]
    claude plugin [HOME/.claude/settings.json: enabledPlugins."p@m" = false]
    claude read [HOME/.claude/settings.json: permissions.allow += "Read(~/data/lib/**)"]
    claude loaded [HOME/.claude/settings.json: permissions.allow += "Read(~/data/lib/**)"]
    claude through [HOME/.claude/settings.json: permissions.allow += "Read(~/.claude/skills/**)"]
    codex name-only []
    codex plugin [HOME/.codex/config.toml: plugins."p@m".enabled = false]
    codex read []
    codex loaded []
    codex through []
    gemini hidden [HOME/.gemini/settings.json: skills.disabled += "a"]
    gemini plugin [HOME/.gemini/extensions/extension-enablement.json: "p@m".overrides += "!/*"]
    gemini read [HOME/.gemini/settings.json: context.includeDirectories += "~/data/lib"]
    gemini loaded []
    gemini through []
    opencode hidden [HOME/.config/opencode/opencode.json: permission.skill.a = "deny"]
    opencode read [HOME/.config/opencode/opencode.json: permission.external_directory."~/data/lib/*" = "allow"; HOME/.config/opencode/opencode.json: permission.edit."..*/lib/*" = "ask"; HOME/.config/opencode/opencode.json: permission.edit."*/data/lib/*" = "ask"]
    opencode loaded [HOME/.config/opencode/opencode.json: permission.external_directory."~/data/lib/*" = "allow"; HOME/.config/opencode/opencode.json: permission.edit."..*/lib/*" = "ask"; HOME/.config/opencode/opencode.json: permission.edit."*/data/lib/*" = "ask"]
    opencode through []
    pi unlisted [HOME/.pi/agent/settings.json: skills += "-skills/set/b"]
    pi hidden [HOME/.pi/agent/settings.json: skills += "!a"]
    pi read []
    pi loaded []
    pi through []
    amp read []
    amp loaded []
    amp through []
    "#);
}

#[test]
fn special_characters_are_escaped() {
    let home = TestHome::new();
    let special_path = Utf8Path::new("/absent/a[1] (*) $x {env:y}");
    let lines = [
        home.format_settings("claude", SettingRequest::Read(special_path), Layer::User),
        home.format_settings("gemini", SettingRequest::Read(special_path), Layer::User),
        home.format_settings("opencode", SettingRequest::Read(special_path), Layer::User),
        home.format_settings("opencode", SettingRequest::Hidden("a*"), Layer::User),
        home.format_settings("pi", SettingRequest::Hidden("a*"), Layer::User),
    ];
    assert_snapshot!(lines.join("\n"), @r#"
    HOME/.claude/settings.json: permissions.allow += "Read(//absent/a\\\\[1\\\\] \\(\\\\*\\) $x {env:y}/**)"
    HOME/.gemini/settings.json: context.includeDirectories += "/absent/a[1] (*) ${-:-$}x {env:y}"
    HOME/.config/opencode/opencode.json: permission.external_directory."/absent/a[1] (?) $x ?env:y}/*" = "allow"; HOME/.config/opencode/opencode.json: permission.edit."..*/a[1] (?) $x ?env:y}/*" = "ask"; HOME/.config/opencode/opencode.json: permission.edit."absent/a[1] (?) $x ?env:y}/*" = "ask"
    no switch
    no switch
    "#);
}

#[test]
fn projects_use_their_own_files_and_need_no_grant_for_themselves() {
    let home = TestHome::with_files(&[("dotfiles/skills/x", ""), ("r/.git/HEAD", "")]);
    std::os::unix::fs::symlink("dotfiles/skills", home.join_path("linked")).unwrap();
    let (repo, directory, root) =
        (home.join_path("r"), home.join_path("r/s"), home.join_path("r/s/.claude/skills"));
    let scope = Layer::Scope { directory: &directory, git_root: Some(&repo) };
    let lines = [
        home.format_settings("claude", SettingRequest::Shown("a"), scope),
        home.format_settings("claude", SettingRequest::ReadSymlinkRoot(&root), scope),
        home.format_settings("claude", SettingRequest::Hidden("a"), Layer::Project(&repo)),
        home.format_settings(
            "claude",
            SettingRequest::ReadSymlinkRoot(&home.join_path("linked")),
            Layer::User,
        ),
        home.format_settings("gemini", SettingRequest::Hidden("a"), scope),
        home.format_settings("opencode", SettingRequest::Hidden("a"), scope),
        home.format_settings("pi", SettingRequest::Hidden("a"), scope),
    ];
    assert_snapshot!(lines.join("\n"), @r#"
    HOME/r/s/.claude/settings.local.json: skillOverrides.a = "on"
    HOME/r/.claude/settings.local.json: permissions.allow += "Read(~/r/s/.claude/skills/**)"
    HOME/r/.claude/settings.json: skillOverrides.a = "off"
    HOME/.claude/settings.json: permissions.allow += "Read(~/dotfiles/skills/**)"; HOME/.claude/settings.json: permissions.allow += "Read(~/linked/**)"
    HOME/r/s/.gemini/settings.json: skills.disabled += "a"
    HOME/r/s/opencode.jsonc: permission.skill.a = "deny"
    no switch
    "#);
    for id in MODELLED_HARNESSES {
        for request in [SettingRequest::Read(&directory), SettingRequest::ReadSymlinkRoot(&root)] {
            assert_eq!(home.format_settings(id, request, Layer::Project(&repo)), "");
        }
    }
}

#[test]
fn gemini_tilde_is_relative_to_gemini_cli_home() {
    let mut home = TestHome::new();
    home.env.vars.insert("GEMINI_CLI_HOME".into(), home.join_path("g").into());
    assert_eq!(
        home.format_settings("gemini", SettingRequest::Read(&home.join_path("lib")), Layer::User),
        "HOME/g/.gemini/settings.json: context.includeDirectories += \"HOME/lib\""
    );
}

#[test]
fn gemini_grants_the_parent_of_a_dist_without_siblings() {
    let home =
        TestHome::with_files(&[("lone/dist/a", ""), ("busy/dist/a", ""), ("busy/secret", "")]);
    for (directory, granted) in [("lone/dist", "\"~/lone\""), ("busy/dist", "\"~/busy/dist\"")] {
        let setting = home.format_settings(
            "gemini",
            SettingRequest::Read(&home.join_path(directory)),
            Layer::User,
        );
        assert!(setting.ends_with(granted), "{setting}");
    }
}

#[test]
fn opencode_preserves_user_rules() {
    let format_hide_settings = |global, local| {
        let home = TestHome::with_files(&[
            (".config/opencode/opencode.json", global),
            ("p/opencode.jsonc", local),
        ]);
        home.format_settings(
            "opencode",
            SettingRequest::Hidden("a"),
            Layer::Project(&home.join_path("p")),
        )
        .replace("HOME/p/opencode.jsonc: permission.skill.", "")
    };
    let ask_config = r#"{"permission": {"skill": "ask"}}"#;
    let expected_edits = r#""*" = "ask"; a = "deny""#;
    assert_eq!(format_hide_settings(ask_config, "{}"), expected_edits);
    assert_eq!(
        format_hide_settings(ask_config, r#"{"permission": {"skill": {"*": "ask", "a": "deny"}}}"#),
        expected_edits
    );
    assert_eq!(
        format_hide_settings(ask_config, r#"{"permission": {"skill": "allow"}}"#),
        r#"a = "deny""#
    );
    assert_eq!(
        format_hide_settings("{}", r#"{"permission": {"skill": {}, "*": "allow"}}"#),
        "no switch"
    );
    assert_eq!(
        format_hide_settings("{}", r#"{"permission": {"skill": {"a": "ask", "*": "ask"}}}"#),
        "no switch"
    );
}

#[test]
fn new_instruction_file_never_shadows_an_existing_one() {
    let format_user_files =
        |files| TestHome::with_files(files).format_instruction_files(Layer::User);
    let format_project_files = |files| {
        let home = TestHome::with_files(files);
        home.format_instruction_files(Layer::Project(&home.join_path("p")))
    };
    let format_scope_files = |files| {
        let home = TestHome::with_files(files);
        let (directory, repo) = (home.join_path("p/s"), home.join_path("p"));
        home.format_instruction_files(Layer::Scope { directory: &directory, git_root: Some(&repo) })
    };
    let lines = [
        format_user_files(&[]),
        format_user_files(&[(".claude/CLAUDE.md", "x"), (".codex/AGENTS.override.md", "x")]),
        format_user_files(&[(
            ".gemini/settings.json",
            r#"{"context": {"fileName": ["AGENTS.md"]}}"#,
        )]),
        format_project_files(&[]),
        format_project_files(&[("p/AGENTS.md", "x")]),
        format_project_files(&[("p/AGENTS.md", "x"), ("p/CLAUDE.md", "@AGENTS.md")]),
        format_project_files(&[("p/CLAUDE.md", "x"), (".pi/agent/settings.json", "")]),
        format_project_files(&[
            ("p/T.md", "x"),
            (".codex/config.toml", "project_doc_fallback_filenames=['T.md']"),
        ]),
        format_scope_files(&[("p/AGENTS.md", "x")]),
        format_scope_files(&[("p/CLAUDE.md", "x")]),
    ];
    assert_snapshot!(lines.join("\n"), @r"
    .claude/CLAUDE.md .codex/AGENTS.md .gemini/GEMINI.md .config/opencode/AGENTS.md .pi/agent/AGENTS.md
    .claude/CLAUDE.md .codex/AGENTS.override.md .gemini/GEMINI.md .claude/CLAUDE.md .pi/agent/AGENTS.md
    .claude/CLAUDE.md .codex/AGENTS.md .gemini/AGENTS.md .config/opencode/AGENTS.md .pi/agent/AGENTS.md
    p/CLAUDE.md p/AGENTS.md p/GEMINI.md p/AGENTS.md p/AGENTS.md
    p/AGENTS.md p/AGENTS.md p/GEMINI.md p/AGENTS.md p/AGENTS.md
    p/AGENTS.md p/AGENTS.md p/GEMINI.md p/AGENTS.md p/AGENTS.md
    p/CLAUDE.md - p/GEMINI.md p/CLAUDE.md p/CLAUDE.md
    p/CLAUDE.md p/T.md p/GEMINI.md p/AGENTS.md p/AGENTS.md
    p/s/.claude/rules/skillc.md p/s/AGENTS.md p/s/GEMINI.md p/s/AGENTS.md p/s/AGENTS.md
    p/s/CLAUDE.local.md p/s/AGENTS.md p/s/GEMINI.md p/s/CLAUDE.md p/s/AGENTS.md
    ");
}

#[test]
fn agents_file_that_claude_skips_produces_a_warning() {
    let get_warning = |agents: &str, claude: &str| {
        let files = [("AGENTS.md", agents), ("CLAUDE.md", claude), ("docs/a.md", "@../AGENTS.md")];
        check_unread_instructions(&Snapshot::new(), &TestHome::with_files(&files).env.home)
    };
    assert_snapshot!(get_warning("rules", "mine").unwrap(), @r"Claude Code reads CLAUDE.md here, and so skips AGENTS.md; add the line `@AGENTS.md` to CLAUDE.md");
    assert!(get_warning("rules", "See `@AGENTS.md`.\n```\n@AGENTS.md\n```\n@CLAUDE.md").is_some());
    for claude in [
        "\u{feff}@AGENTS.md\r\n",
        "See @./AGENTS.md too",
        "@docs/a.md",
        "@AGENTS.md#top",
        "rules\n",
    ] {
        assert_eq!(get_warning("rules", claude), None, "{claude}");
    }
    let only_block = block::set_block(None, MarkerStyle::Markdown, Some("x")).unwrap().unwrap();
    assert_eq!(get_warning(&only_block, "mine"), None);
    let agents_only_home = TestHome::with_files(&[("AGENTS.md", "rules")]);
    assert_eq!(check_unread_instructions(&Snapshot::new(), &agents_only_home.env.home), None);
}

#[test]
fn opencode_block_is_not_written_to_a_file_disabled_by_a_variable() {
    let mut home = TestHome::with_files(&[(".claude/CLAUDE.md", "x")]);
    for truthy_value in ["1", "true", "yes", "on", "y"] {
        home.env.vars.insert("OPENCODE_DISABLE_CLAUDE_CODE".into(), truthy_value.into());
        let files = home.format_instruction_files(Layer::User);
        assert!(files.contains(".config/opencode/AGENTS.md"), "{truthy_value}: {files}");
    }
}
