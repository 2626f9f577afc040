//! The clients that have only an approximate model.

use crate::home::TestHome;

#[test]
fn cline_lists_names_and_gets_the_search_instruction() {
    let home = TestHome::new();
    home.write_skill(".agents/skills/pdf", "Fills forms");
    assert_eq!(home.get_listing("cline", "."), "pdf,\n");
    home.write_manifest("harnesses cline\ngroup docs mode=lazy { skills \"pdf\" }\n");
    home.apply_manifest();
    assert!(home.read_file(".agents/AGENTS.md").contains("/build/index"));
}

#[test]
fn omp_lists_one_line_for_each_skill() {
    let home = TestHome::new();
    home.write_skill(".agents/skills/pdf", "Fills forms");
    assert_eq!(home.get_listing("omp", "."), "- pdf: Fills forms\n");
}

#[test]
fn each_client_reads_its_own_project_directories_and_depth() {
    let home = TestHome::new();
    home.write_file("app/.git/HEAD", "ref: refs/heads/main\n");
    for path in [
        "app/.agents/skills/at-root",
        "app/sub/.agents/skills/at-cwd",
        "app/.opencode/skills/opencode-root",
        "app/sub/.opencode/skills/opencode-cwd",
        "app/sub/.github/skills/github-cwd",
        ".agents/skills/outer",
        ".agents/skills/outer/inner",
    ] {
        home.write_skill(path, "Works");
    }
    for (harness, expected_names) in [
        ("cline", &["at-root"][..]),
        ("commandcode", &["at-root"]),
        ("goose", &["at-cwd", "inner"]),
        ("amp", &["at-root", "at-cwd", "inner"]),
        ("omp", &["at-root", "at-cwd", "opencode-cwd"]),
    ] {
        let listing = home.get_listing(harness, "app/sub");
        let mut names =
            vec!["at-root", "at-cwd", "opencode-root", "opencode-cwd", "github-cwd", "inner"];
        names.retain(|name| listing.contains(name));
        assert_eq!(names, expected_names, "{harness}");
    }
}
