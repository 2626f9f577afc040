//! Proposed groups, and the patterns that select their members.

use std::collections::BTreeSet;

use skillc_text::grouping::{GlobBuilder, Item, propose_groups};

fn create_item<'a>(name: &'a str, description: &'a str) -> Item<'a> {
    Item { name, description, origin: None, refers_to: Vec::new() }
}

fn create_sample_items() -> Vec<Item<'static>> {
    vec![
        create_item("sourdough-bread", "Bake bread from a starter: flour, dough and oven."),
        create_item("rye-bread", "Bake dense bread with rye flour in a slow oven."),
        create_item("bagels", "Boil rings of bread dough."),
        create_item("bike-chain", "Oil a chain."),
        create_item("bike-brakes", "Bleed brakes."),
        create_item("bike-tyres", "Patch tyres."),
        create_item("bike-lights", "Charge lamps."),
        create_item("taxes", "File a return."),
    ]
}

/// Returns `count` names for each of `prefixes`.
fn generate_names(prefixes: &[&str], count: usize) -> Vec<String> {
    prefixes
        .iter()
        .flat_map(|prefix| (0..count).map(move |n| format!("{prefix}-part{n}")))
        .collect()
}

fn format_proposals(items: &[Item]) -> Vec<String> {
    let format_names = |members: &[usize]| {
        members.iter().map(|&member| items[member].name).collect::<Vec<_>>().join(" ")
    };
    let groups = propose_groups(items).into_iter();
    groups.map(|group| format!("{}: {}", group.name, format_names(&group.members))).collect()
}

fn format_sizes(items: &[Item]) -> Vec<String> {
    let groups = propose_groups(items).into_iter();
    groups.map(|group| format!("{} {}", group.name, group.members.len())).collect()
}

#[test]
fn a_shared_prefix_forms_a_group_and_a_shared_topic_does_not() {
    assert_eq!(
        format_proposals(&create_sample_items()),
        ["bike: bike-brakes bike-chain bike-lights bike-tyres"]
    );
    assert_eq!(propose_groups(&[]), []);
}

#[test]
fn filler_words_numbers_and_an_authors_prefix_form_no_family() {
    let names =
        [generate_names(&["skill", "use", "01"], 5), generate_names(&["acme"], 151)].concat();
    assert_eq!(propose_groups(&Vec::from_iter(names.iter().map(|name| create_item(name, "")))), []);
}

#[test]
fn a_common_word_forms_a_family_only_if_the_members_refer_to_each_other() {
    let mut names = generate_names(&["plan"], 4);
    names.extend((0..13).map(|n| format!("other{n}")));
    let mut items: Vec<_> = names.iter().map(|name| create_item(name, "Plans a task.")).collect();
    assert_eq!(propose_groups(&items), []);
    items[0].refers_to = vec![1, 2];
    assert_eq!(format_sizes(&items), ["plan 4"]);
}

#[test]
fn an_abbreviated_prefix_is_expanded_in_the_group_name() {
    let names = generate_names(&["ao"], 4);
    let items: Vec<_> = names.iter().map(|name| create_item(name, "For Acme Office.")).collect();
    assert_eq!(format_sizes(&items), ["acme-office 4"]);
}

#[test]
fn an_origin_takes_precedence_and_names_the_group_unless_its_name_is_generic() {
    let mut items = create_sample_items();
    items[..3].iter_mut().for_each(|item| item.origin = Some("someone/cli"));
    items[3..].iter_mut().for_each(|item| item.origin = Some("Bike-Shed-plugin@market"));
    assert_eq!(format_sizes(&items), ["bike-shed 5", "bread 3"]);
    items.iter_mut().for_each(|item| item.origin = None);
    for index in [0, 3, 7] {
        items[index].origin = Some("someone/skills");
    }
    assert_eq!(format_sizes(&items), ["someone 3"]);
}

#[test]
fn a_large_origin_is_split_unless_its_members_refer_to_one_skill() {
    let names = generate_names(&["ant", "bee", "cat", "dog"], 20);
    let mut items: Vec<_> =
        names.iter().map(|name| Item { origin: Some("zoo"), ..create_item(name, "") }).collect();
    assert_eq!(format_sizes(&items), ["ant 20", "bee 20", "cat 20", "dog 20"]);
    items.iter_mut().for_each(|item| item.refers_to = vec![0]);
    assert_eq!(propose_groups(&items)[0].members.len(), 80);
}

#[test]
fn one_skill_that_refers_to_two_suites_does_not_join_them() {
    let names: Vec<_> = (0..25).map(|n| format!("name{n:02}")).collect();
    let mut items: Vec<_> = names.iter().map(|name| create_item(name, "Pottery.")).collect();
    for (index, item) in items.iter_mut().enumerate().take(24) {
        item.refers_to = vec![index / 12 * 12];
        item.description = ["Pottery.", "Hand-weaving."][index / 12];
    }
    items[24].refers_to = vec![0, 12];
    assert_eq!(format_sizes(&items), ["pottery 12", "hand-weaving 12"]);
}

#[test]
fn a_suite_takes_a_family_whole_or_not_at_all() {
    let mut names = generate_names(&["ant", "bee"], 6);
    names.extend((0..6).map(|n| format!("name{n}")));
    let mut items: Vec<_> = names.iter().map(|name| create_item(name, "Insects.")).collect();
    for index in [0, 1, 2, 6, 13, 14, 15, 16, 17] {
        items[index].refers_to = vec![12];
    }
    assert_eq!(format_sizes(&items), ["insects 12", "bee 6"]);
}

fn generate_random_names(rng: &mut fastrand::Rng) -> Vec<String> {
    const PARTS: [&str; 9] = ["oak", "elm", "ash", "fir", "yew", "Box", "9", "松", "skills"];
    let count = rng.usize(..90);
    let generate_name = |_| {
        (0..rng.usize(1..4)).map(|_| PARTS[rng.usize(..PARTS.len())]).collect::<Vec<_>>().join("-")
    };
    Vec::from_iter((0..count).map(generate_name).collect::<BTreeSet<_>>())
}

#[test]
fn random_proposals_are_disjoint_and_independent_of_order() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let names = generate_random_names(&mut rng);
        let origins = [Some("a/oak"), Some("b/oak"), Some("/")];
        let mut items: Vec<_> = (names.iter())
            .map(|name| Item {
                origin: origins.get(rng.usize(..12)).copied().flatten(),
                ..create_item(name, &names[rng.usize(..names.len().min(12))])
            })
            .collect();
        let mut assigned = BTreeSet::new();
        for group in propose_groups(&items) {
            assert!(group.members.iter().all(|&member| assigned.insert(member)));
        }
        let expected = format_proposals(&items);
        rng.shuffle(&mut items);
        assert_eq!(format_proposals(&items), expected);
    }
}

#[test]
fn globs_match_only_members_and_use_the_longest_common_prefix() {
    let members = ["a", "a-x", "a-y", "b-c-x", "b-c-y", "b-d", "e-f-x", "e-f-y", "odd*"];
    let patterns =
        GlobBuilder::from_names([&members[..], &["b-z"]].concat()).build_patterns(&members);
    assert_eq!(patterns.include, ["a", "a-*", "b-c-*", "b-d", "e-f-*", "odd[*]"]);
    assert!(patterns.exclude.is_empty());
}

#[test]
fn a_glob_with_an_exclusion_replaces_a_long_list() {
    let names = ["a-1", "a-2", "a-3", "a-4", "a-5", "a-6"];
    let patterns = GlobBuilder::from_names(names.to_vec()).build_patterns(&names[1..]);
    assert_eq!((patterns.include, patterns.exclude), (vec!["a-*".into()], vec!["a-1".into()]));
}

#[test]
fn random_patterns_select_exactly_the_members() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let names = generate_random_names(&mut rng);
        let (members, others): (Vec<_>, Vec<_>) =
            names.iter().map(String::as_str).partition(|_| rng.u8(..5) > 0);
        let patterns =
            GlobBuilder::from_names([&members[..], &others].concat()).build_patterns(&members);
        let is_selected = |name: &&String| {
            !patterns.exclude.contains(name)
                && patterns.include.iter().any(|glob| {
                    glob.strip_suffix('*').map_or(glob == *name, |prefix| name.starts_with(prefix))
                })
        };
        assert_eq!(names.iter().filter(is_selected).collect::<Vec<_>>(), members);
    }
}
