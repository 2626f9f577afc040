//! Tests the sections of a stub.

use std::collections::BTreeSet;

use skillc_text::{Member, split_into_sections};

fn to_members(skills: &[(String, String)]) -> Vec<Member<'_>> {
    skills.iter().map(|(name, description)| Member { name, description }).collect()
}

fn create_office_skills() -> Vec<(String, String)> {
    let mut skills = Vec::new();
    for product in ["Ledger", "Notes", "Time Sheet", "ZipMail"] {
        let name = format!("aco-{}", product.to_lowercase().replace(' ', ""));
        skills.push((name, format!("Work with Acme {product} records and notes.")));
    }
    for verb in ["send", "forward", "archive"] {
        skills.push((format!("aco-zipmail-{verb}"), format!("ZipMail: {verb} a message.")));
    }
    for verb in ["close", "export", "plan", "print"] {
        for period in ["month", "quarter", "week", "year"] {
            skills.push((
                format!("howto-{verb}-{period}"),
                format!("Steps to {verb} the {period}, as a PDF."),
            ));
        }
    }
    skills
}

fn generate_random_skills(rng: &mut fastrand::Rng, count: usize) -> Vec<(String, String)> {
    let prefix_count = rng.usize(1..=count);
    let generate_skill = |n| {
        (
            format!("f{}-p{}-é{n}", rng.usize(..prefix_count), rng.u8(..9)),
            "Sorts 書類 (and more). ".repeat(rng.usize(..9)),
        )
    };
    (0..count).map(generate_skill).collect()
}

#[test]
fn prefix_groups_get_sections_and_a_small_group_gets_one() {
    let skills = create_office_skills();
    let list_titles = |count| {
        split_into_sections(&to_members(&skills[..count]), 10)
            .into_iter()
            .map(|section| section.title)
            .collect::<Vec<_>>()
    };
    assert_eq!(list_titles(23), ["Aco", "Howto"]);
    assert_eq!(list_titles(10), ["Skills"]);
}

#[test]
fn any_group_is_partitioned_within_the_limits() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..60 {
        let (count, max) = (rng.usize(1..700), rng.usize(1..40));
        let skills = generate_random_skills(&mut rng, count);
        let sections = split_into_sections(&to_members(&skills), max);
        let mut assigned: Vec<_> =
            sections.iter().flat_map(|section| section.members.clone()).collect();
        assigned.sort_unstable();
        assert!(assigned.into_iter().eq(0..count));
        assert!(sections.len() <= max);
        assert!(sections.iter().all(|section| section.members.len() <= 60.max(2 * count / max)));
        assert_eq!(
            sections.iter().map(|section| &section.title).collect::<BTreeSet<_>>().len(),
            sections.len()
        );
    }
}
