//! The variables of user templates. An undefined variable fails the apply.

use crate::home::{LIBRARY, TestHome};

const TEMPLATE_DIRECTORY: &str = ".config/skillc/templates";
const FRONTMATTER: &str =
    "---\nname: {{ name | yaml }}\ndescription: {{ description | yaml }}\n---\n";
const PAGE_TEMPLATE: &str = "\
page|{{ name }}|{{ description | inert }}|{{ count }}|{{ library }}|{{ in_library is true }}
indexed|{{ 'yes' if indexed else 'no' }}
{% for section in sections %}
section|{{ section.title is string }}|{{ section.summary is string }}|{{ section.path }}
{% for member in section.members %}
member|{{ member.name }}|{{ member.description }}|{{ member.path }}|{{ member.in_library is true }}
{% endfor %}
{% endfor %}
";
const BLOCK_TEMPLATE: &str = "\
{% for member in pointers %}
pointer|{{ member.name }}|{{ member.description }}|{{ member.path }}|{{ member.in_library is true }}
{% endfor %}
{% for skill in inlined %}
inline|{{ skill.name }}|{{ skill.description }}|{{ skill.folder }}|{{ skill.body }}
{% endfor %}
";

/// Ignores case, since the template engine chooses how to print a boolean.
#[track_caller]
fn assert_contains(text: &str, expected: &str) {
    assert!(text.to_lowercase().contains(&expected.to_lowercase()), "no `{expected}` in\n{text}");
}

/// Applies a lazy group of `member_count` skills, and returns the home and the stub's text.
fn apply_lazy_group(member_count: usize) -> (TestHome, String) {
    let home = TestHome::new();
    for index in 0..member_count {
        home.write_skill(
            format!(".claude/skills/task-{index}"),
            &format!("Runs task {index} of the set."),
        );
    }
    home.write_file(
        format!("{TEMPLATE_DIRECTORY}/stub.md.j2"),
        [FRONTMATTER, PAGE_TEMPLATE].concat(),
    )
    .write_file(format!("{TEMPLATE_DIRECTORY}/index.md.j2"), PAGE_TEMPLATE)
    .write_manifest("group tasks mode=lazy { skills \"task-*\"; description Tasks }\n")
    .apply_manifest();
    let stub = home.read_file(".claude/skills/tasks/SKILL.md");
    (home, stub)
}

#[test]
fn the_stub_template_has_its_variables() {
    let (_home, stub) = apply_lazy_group(1);
    assert_contains(&stub, &format!("page|tasks|Tasks|1|$HOME/{LIBRARY}|true\nindexed|no\n"));
    assert_contains(&stub, "section|true|true|");
    let path = format!("$HOME/{LIBRARY}/task-0/SKILL.md");
    assert_contains(&stub, &format!("member|task-0|Runs task 0 of the set.|{path}|true"));
}

#[test]
fn the_index_template_has_its_variables() {
    let (home, stub) = apply_lazy_group(500);
    assert_contains(&stub, "indexed|yes");
    let index_path =
        stub.lines().find_map(|line| Some(line.strip_prefix("section|")?.split_once("$HOME/")?.1));
    let index = home.read_file(index_path.unwrap_or_else(|| panic!("no section path in\n{stub}")));
    assert_contains(&index, "page|tasks|Tasks|");
    assert_contains(&index, "member|task-");
}

#[test]
fn the_block_template_has_its_variables() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/first", "One.")
        .write_skill(".claude/skills/second", "Two.")
        .write_file(format!("{TEMPLATE_DIRECTORY}/block.md.j2"), BLOCK_TEMPLATE)
        .write_manifest("exception first mode=pointer\nexception second mode=inline\n")
        .apply_manifest();
    let block = home.read_file(".claude/CLAUDE.md");
    assert_contains(&block, &format!("pointer|first|One.|$HOME/{LIBRARY}/first/SKILL.md|true"));
    assert_contains(&block, &format!("inline|second|Two.|$HOME/{LIBRARY}/second|Steps of second."));
}
