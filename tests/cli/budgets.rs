//! Budgets are met by truncating descriptions, no more than necessary.

use crate::home::{LIBRARY, MANIFEST, TestHome};

const WORDS: [&str; 8] = ["sorts", "weekly", "stock", "into", "tidy", "labelled", "boxes", "now"];

/// Generates about `chars` characters with no sentence terminator.
fn generate_description(chars: usize) -> String {
    let mut text = "Carefully".to_owned();
    for word in WORDS.iter().cycle() {
        if text.len() + word.len() >= chars {
            break;
        }
        text = format!("{text} {word}");
    }
    text
}

/// Ten skills, `shop-0` to `shop-9`, with descriptions of 150 to 600 characters, and a short one.
fn create_budget_fixture(manifest: &str) -> TestHome {
    let home = TestHome::new();
    for number in 0..10 {
        let name = format!("shop-{number}");
        home.write_skill(
            format!(".agents/skills/{name}"),
            &generate_description(150 + 50 * number),
        );
        home.create_symlink(
            format!(".claude/skills/{name}"),
            format!("../../.agents/skills/{name}"),
        );
    }
    home.write_skill(".claude/skills/sweep", "Sweep the floor.")
        .write_file("work/app/main.txt", "");
    home.write_manifest(format!("harnesses claude pi\n{manifest}\n"));
    home
}

fn get_listed_description(home: &TestHome, directory: &str, name: &str) -> String {
    let listing = home.get_listing("claude", directory);
    let line = listing.lines().find_map(|line| line.strip_prefix(&format!("- {name}: ")));
    line.unwrap_or_else(|| panic!("no {name} in:\n{listing}")).to_owned()
}

#[track_caller]
fn assert_budget_nearly_used(
    home: &TestHome,
    harness: &str,
    directory: &str,
    key: &str,
    budget: usize,
) {
    let listing = home.get_listing(harness, directory).replace("$HOME", home.root.as_str());
    let chars = listing.chars().count();
    let chars_per_token = if harness == "claude" { 2.9 } else { 4.3 };
    let used = if key == "tokens" { chars as f64 / chars_per_token } else { chars as f64 };
    assert!((0.95..=1.0).contains(&(used / budget as f64)), "{used} of {budget}:\n{listing}");
}

#[test]
fn the_longest_descriptions_are_truncated_first_and_the_originals_are_unchanged() {
    let home = create_budget_fixture("budget { catalogue chars=2600 harness=claude }");
    let original = home.read_file(".agents/skills/shop-9/SKILL.md");
    home.apply_manifest();
    assert_budget_nearly_used(&home, "claude", "", "chars", 2600);
    assert_eq!(get_listed_description(&home, "", "shop-1"), generate_description(200));
    assert_eq!(home.read_symlink_target(".agents/skills/shop-1"), None);
    assert!(get_listed_description(&home, "", "shop-9").starts_with(&generate_description(200)));
    assert_eq!(home.read_file(format!("{LIBRARY}/shop-9/SKILL.md")), original);

    home.write_manifest("harnesses claude pi\n").apply_manifest();
    assert_eq!(home.read_file(".agents/skills/shop-9/SKILL.md"), original);
}

#[test]
fn a_budget_that_is_met_changes_nothing() {
    let home = create_budget_fixture("budget { catalogue chars=9000 tokens=9000 entries=11 }");
    let listing = home.get_listing("claude", "");
    home.apply_manifest();
    assert_eq!((home.get_listing("claude", ""), home.list_names(LIBRARY).len()), (listing, 0));
}

#[test]
fn tokens_are_counted_at_each_harnesss_own_rate() {
    for harness in ["claude", "pi"] {
        let home =
            create_budget_fixture(&format!("budget {{ catalogue tokens=900 harness={harness} }}"));
        home.apply_manifest();
        assert_budget_nearly_used(&home, harness, "", "tokens", 900);
    }
}

#[test]
fn a_scopes_budget_counts_what_is_sent_there() {
    let home = create_budget_fixture(
        "group late mode=off { skills \"shop-[5-9]\" }\n\
         scope \"~/work/app\" { use late; budget { catalogue chars=3000 harness=claude } }",
    );
    home.apply_manifest();
    assert_budget_nearly_used(&home, "claude", "work/app", "chars", 3000);
    assert_eq!(get_listed_description(&home, "", "shop-3"), generate_description(300));
}

#[test]
fn a_group_budget_affects_only_its_members() {
    for budget in ["catalogue chars=400 harness=claude", "description chars=190"] {
        let home = create_budget_fixture(&format!(
            "group two {{ skills shop-4 shop-5; budget {{ {budget} }} }}"
        ));
        home.apply_manifest();
        assert_eq!(home.list_names(LIBRARY), ["shop-4", "shop-5"]);
        assert!(
            (175..=195).contains(&get_listed_description(&home, "", "shop-5").len()),
            "{budget}"
        );
    }
}

#[test]
fn an_unmet_budget_stops_at_the_minimum_length_and_keeps_explicit_descriptions() {
    let explicit_description = generate_description(300);
    let home = create_budget_fixture(&format!(
        "budget {{ catalogue chars=100 harness=claude; description chars=200 }}\n\
         exception shop-0 description=\"{explicit_description}\"\n\
         group last mode=lazy {{ skills shop-9; description \"{explicit_description}\" }}"
    ));
    home.run_skillc("apply --yes")
        .assert_exit_code(1)
        .assert_contains("the catalogue budget on line 2 is not met");
    assert!((70..=80).contains(&get_listed_description(&home, "", "shop-8").chars().count()));
    assert_eq!(
        [get_listed_description(&home, "", "shop-0"), get_listed_description(&home, "", "last")],
        [&*explicit_description; 2]
    );
}

#[test]
fn when_to_use_counts_as_part_of_the_description() {
    let home = create_budget_fixture("budget { description chars=100 }");
    let text = format!(
        "---\nname: mop\ndescription: Mop up.\nwhen_to_use: {}\n---\n",
        generate_description(400)
    );
    home.write_file(".claude/skills/mop/SKILL.md", text).apply_manifest();
    let listed_description = get_listed_description(&home, "", "mop");
    assert!(
        listed_description.starts_with("Mop up.") && listed_description.chars().count() <= 100,
        "{listed_description}"
    );
}

#[test]
fn agent_examples_are_removed_before_other_text() {
    let home = create_budget_fixture("budget { agents chars=900 }");
    for (name, description) in [
        ("shown", format!("Counts stock. <example>{}</example>", generate_description(500))),
        ("plain", generate_description(700)),
    ] {
        let text = format!("---\nname: {name}\ndescription: {description}\n---\nWork.\n");
        home.write_file(format!(".claude/agents/{name}.md"), text);
    }
    home.apply_manifest();
    assert!(home.read_file(".claude/agents/shown.md").contains("description: Counts stock.\n"));
    assert_eq!(home.read_symlink_target(".claude/agents/plain.md"), None);
}

/// Returns the backtick-quoted manifest lines in the plan's finding for an unmet budget.
fn list_suggestions(home: &TestHome) -> Vec<String> {
    let plan = home.run_skillc("plan --json").assert_exit_code(1).parse_json();
    let findings = plan["findings"].as_array().unwrap();
    let budget = findings.iter().find(|finding| finding["code"] == "budget").unwrap();
    let texts = budget["details"].as_array().unwrap().iter().chain([&budget["fix"]]);
    texts.filter_map(|text| Some(text.as_str()?.split('`').nth(1)?.to_owned())).collect()
}

#[test]
fn the_first_suggestion_and_the_raised_budget_each_work_when_pasted() {
    for amount in ["chars=850", "tokens=150", "entries=3"] {
        for rules in [
            "",
            "default mode=resident",
            "group some { skills \"shop-*\" }",
            "group some mode=resident { skills \"shop-*\" }",
            "group some mode=resident { skills \"shop-*\" }; group twin mode=resident { skills \"shop-*\" }",
            "group shop-skills { skills sweep }",
            "group kept mode=resident { skills shop-0 }",
            "exception shop-1 reason=Mine; exception shop-2 mode=resident",
        ] {
            let manifest = |amount| {
                format!(
                    "budget {{ catalogue {amount} harness=claude }}\n{}",
                    rules.replace("; ", "\n")
                )
            };
            let home = create_budget_fixture(&manifest(amount));
            let lines = list_suggestions(&home);
            let before = home.read_file(MANIFEST);
            home.write_manifest(before.replace(amount, lines.last().unwrap()))
                .run_skillc("plan")
                .assert_exit_code(0);

            // A suggested line replaces the prefix of an existing line for the same group, skill or
            // default.
            let line = &lines[0];
            let subject = line.split(" mode=").next().unwrap();
            let existing_line = before
                .lines()
                .find(|existing_line| existing_line.starts_with(&format!("{subject} ")));
            let after = match existing_line.filter(|_| !line.contains('{')) {
                Some(existing_line) => {
                    let rest = existing_line[subject.len()..].replace(" mode=resident", "");
                    before.replace(existing_line, &format!("{line}{rest}"))
                }
                None => format!("{before}{line}\n"),
            };
            let output = home.write_manifest(&after).run_skillc("plan");
            let is_met = output.exit_code == Some(0);
            // If no single line meets the budget, the suggestion must still be valid and reduce the
            // overrun.
            let is_closer =
                output.exit_code == Some(1) && list_suggestions(&home).last() != lines.last();
            assert!(
                is_met || (is_closer && !["", "default mode=resident"].contains(&rules)),
                "{after}\n{output}"
            );
        }
    }
}

#[test]
fn a_suggestion_counts_lazy_skills_that_stay_installed() {
    let home = create_budget_fixture("budget { catalogue entries=3 harness=claude }");
    for number in 0..4 {
        home.append_to_file(format!(".agents/skills/shop-{number}/SKILL.md"), "Sell $ARGUMENTS.\n");
    }
    let output = home.run_skillc("plan").assert_exit_code(1);
    let line = output.stdout.lines().find(|line| line.contains("`default mode=lazy`")).unwrap();
    assert!(line.ends_with("and 10 entries"), "{line}");
    home.append_to_file(MANIFEST, "default mode=lazy\n").apply_manifest();
    assert_eq!(home.get_listing("claude", "").lines().count(), 11 - 10);
}

#[test]
fn a_body_budget_only_reports() {
    let home = create_budget_fixture("budget { body tokens=100 lines=20 }");
    home.append_to_file(".agents/skills/shop-1/SKILL.md", &generate_description(600));
    home.append_to_file(".agents/skills/shop-2/SKILL.md", &"x\n".repeat(30));
    home.apply_manifest()
        .assert_contains("exceeded by 2 skills")
        .assert_contains("shop-1: about")
        .assert_contains("shop-2: about");
    assert_eq!(home.list_names(LIBRARY), [""; 0]);
}
