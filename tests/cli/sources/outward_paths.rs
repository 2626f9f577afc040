//! What a fetched skill reaches outside its directory.

use super::{
    Upstream, copy_manifest_and_lock, get_library_skill_file, read_subtree, run_and_check_undo,
};
use crate::home::{LIBRARY, TestHome};

/// Reads what each `[...](PATH)` of the installed skill `name` leads to.
fn read_link_targets(home: &TestHome, name: &str) -> Vec<String> {
    let directory = home.get_path(format!(".claude/skills/{name}"));
    let text = std::fs::read_to_string(directory.join("SKILL.md")).unwrap();
    let paths = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
    paths.map(|path| home.read_file(directory.join(path))).collect()
}

#[test]
fn paths_to_renamed_skills_and_to_any_depth_work_after_the_install() {
    let upstream = Upstream::new();
    let body = "[a](../old-name/a.md) [b](../../../../guides/b.md) [c](../../../../skills/pdf/c.md)
        [d](../_lib/d.md) [e](../x-plan/e.md) and as an example ../../absent/file.md";
    upstream
        .write_skill_at("plugins/x/skills/x-plan", "plan", body)
        .write_skill_at("plugins/x/skills/old-name", "report", "")
        .write_skill_at("plugins/y/skills/other", "other", "[d](../_lib/d.md)")
        .write_file("plugins/x/skills/old-name/a.md", "A")
        .write_file("guides/b.md", "B")
        .write_file("skills/pdf/c.md", "C")
        .write_file("plugins/x/skills/_lib/d.md", "D of x")
        .write_file("plugins/y/skills/_lib/d.md", "D of y")
        .write_file("plugins/x/skills/x-plan/e.md", "E");
    let home = upstream.commit_changes().create_applied_home("");
    assert_eq!(read_link_targets(&home, "plan"), ["A", "B", "C", "D of x", "E"]);
    assert_eq!(read_link_targets(&home, "other"), ["D of y"]);
    assert!(home.read_file(get_library_skill_file("plan")).contains(" ../../absent/file.md"));
    home.run_skillc("check").assert_exit_code(0);

    upstream.write_file("guides/b.md", "newer B").commit_changes();
    run_and_check_undo(&home, "update --yes");
    assert_eq!(read_link_targets(&home, "plan")[1], "newer B");
    upstream.write_file("guides/b.md", "unpinned B").commit_changes();
    run_and_check_undo(&home, "remove other report --yes --offline");
    let second_home = TestHome::new();
    copy_manifest_and_lock(&home, &second_home);
    second_home
        .run_skillc("apply --yes --locked")
        .assert_exit_code(0)
        .assert_contains("refer to report");
    assert_eq!(read_subtree(&second_home, LIBRARY), read_subtree(&home, LIBRARY));
}

#[test]
fn commands_through_the_plugin_root_run_after_the_install() {
    let upstream = Upstream::new();
    let body = "sh ${CLAUDE_PLUGIN_ROOT}/scripts/run.sh\nsh \"$CLAUDE_PLUGIN_ROOT/skills/deploy/bin/own.sh\"";
    upstream
        .write_skill_at("plugins/x/skills/deploy", "deploy", body)
        .write_file(
            "plugins/x/skills/deploy/bin/own.sh",
            "cat \"$(dirname \"$0\")/../../../../../VERSION\"",
        )
        .write_file("plugins/x/scripts/run.sh", ". \"${CLAUDE_PLUGIN_ROOT}/lib/greet.sh\"")
        .write_file("plugins/x/lib/greet.sh", "echo greeting")
        .write_file("plugins/x/lib/root.py", "os.environ['CLAUDE_PLUGIN_ROOT']")
        .write_file("plugins/x/unused/file", "")
        .write_file("VERSION", "1.0\n")
        .commit_changes();
    let home = TestHome::new();
    home.write_manifest(upstream.format_source_node())
        .apply_manifest()
        .assert_contains("works only in a plugin\n  plugins/x/lib/root.py\n");
    let script = "export CLAUDE_SKILL_DIR=~/.claude/skills/deploy; grep '^sh ' $CLAUDE_SKILL_DIR/SKILL.md | sh -e";
    assert_eq!(home.run_shell(script).stdout, "greeting\n1.0\n");
    assert_eq!(home.list_names(".claude/skills"), ["deploy", "pdf", "sheets"]);
    assert_eq!(home.list_names(LIBRARY).len(), 6);

    home.run_skillc("remove pdf --yes").assert_exit_code(0);
    assert_eq!(home.run_shell(script).stdout, "greeting\n1.0\n");
    run_and_check_undo(&home, "remove deploy --yes");
    assert_eq!(home.list_names(LIBRARY), ["sheets"]);
}

#[test]
fn rewritten_scripts_run_from_every_installed_path_after_changing_directory() {
    let upstream = Upstream::new();
    let script = "#!/bin/sh\nset -eu\ncd /\ncat \"${CLAUDE_PLUGIN_ROOT}/docs/guide.md\"\n";
    upstream
        .write_skill_at("skills/deploy", "deploy", "See ../../docs/guide.md")
        .write_file("skills/deploy/run.sh", script)
        .write_file("skills/deploy/bin/run.sh", script)
        .write_file("docs/guide.md", "guide\n")
        .commit_changes();
    for link_mode in ["symlink", "copy"] {
        let home = TestHome::new();
        home.write_manifest(format!("links {link_mode}\n{}", upstream.format_source_node()))
            .apply_manifest();
        for parent in [".claude/skills", LIBRARY] {
            let directory = format!("{}/deploy", home.get_path(parent));
            for command in [
                format!("sh '{directory}/run.sh'"),
                format!("sh '{directory}/bin/run.sh'"),
                format!("cd -P '{directory}' && sh run.sh"),
                format!("cd '{directory}' && CDPATH=. sh bin/run.sh"),
            ] {
                assert_eq!(home.run_shell(&command).stdout, "guide\n", "{link_mode}: {command}");
            }
        }
        home.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn plugin_root_is_rewritten_only_where_the_shell_expands_it() {
    let upstream = Upstream::new();
    let script = r#"# The script's header.
echo '$CLAUDE_PLUGIN_ROOT/docs/a' "\$CLAUDE_PLUGIN_ROOT/docs/a" $((1 << 2))
cat <<'END'
it's $CLAUDE_PLUGIN_ROOT/docs/a
END
echo "it's $(cat "$CLAUDE_PLUGIN_ROOT/docs/a") $(echo '$CLAUDE_PLUGIN_ROOT/docs/a')"
cat <<END
it's $(cat "$CLAUDE_PLUGIN_ROOT/docs/a")
END
"#;
    upstream.write_file("skills/pdf/run.sh", script).write_file("docs/a", "A").commit_changes();
    let home = TestHome::new();
    home.write_manifest(upstream.format_source_node())
        .apply_manifest()
        .assert_contains("works only in a plugin\n  skills/pdf/run.sh\n");
    let literal = "$CLAUDE_PLUGIN_ROOT/docs/a";
    assert_eq!(
        home.run_shell("sh ~/.claude/skills/pdf/run.sh").stdout,
        format!("{literal} {literal} 4\nit's {literal}\nit's A {literal}\nit's A\n")
    );
}
