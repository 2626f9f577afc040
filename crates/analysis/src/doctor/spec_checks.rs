//! The frontmatter rules of the Agent Skills specification.

use rayon::prelude::*;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_disk::normalization::{is_equal_after_nfc, normalize_name};
use skillc_harness::DocumentFrontmatter;
use skillc_text::format::{format_count, format_number};

use super::ranking::build_ranked_finding;
use super::skills::Skill;

/// The maximum number of characters of each key.
const LENGTH_LIMITS: [(&str, usize); 3] =
    [("name", 64), ("description", 1024), ("compatibility", 500)];
const REQUIRED_KEYS: [&str; 2] = ["name", "description"];

pub(super) fn check_specification(skills: &[Skill]) -> Option<Finding> {
    let build_detail = |skill: &Skill| {
        let violations = list_violations(skill);
        (!violations.is_empty())
            .then(|| (violations.len(), format!("{}: {}", skill.name, violations.join("; "))))
    };
    build_ranked_finding(
        (Level::Note, FindingCode::SpecViolation),
        skills.par_iter().filter_map(build_detail).collect::<Vec<_>>(),
        |count| format!("{} outside the Agent Skills specification", format_count(count, "skill")),
        "correct the frontmatter; a strict client or installer refuses such a skill",
    )
}

fn list_violations(skill: &Skill) -> Vec<String> {
    let frontmatter = DocumentFrontmatter::read_file(&skill.copy.document);
    let missing_keys = REQUIRED_KEYS.iter().filter(|key| frontmatter.get_text(key).is_none());
    let mut violations: Vec<_> = missing_keys.map(|key| format!("no `{key}`")).collect();
    for (key, limit) in LENGTH_LIMITS {
        let length = frontmatter.get_text(key).map_or(0, |text| text.chars().count());
        if length > limit {
            let [length, limit] = [length, limit].map(format_number);
            violations.push(format!("`{key}` has {length} characters, over {limit}"));
        }
    }
    let Some(name) = frontmatter.get_name() else { return violations };
    let is_allowed = |c: char| c == '-' || (c.is_alphanumeric() && !c.is_uppercase());
    if !normalize_name(name).chars().all(is_allowed) {
        violations.push("`name` may have only lower-case letters, digits and hyphens".into());
    }
    if name.split('-').any(str::is_empty) {
        violations.push("`name` has a leading, trailing or repeated hyphen".into());
    }
    if !is_equal_after_nfc(name, skill.name) {
        violations.push("`name` differs from the directory's name".into());
    }
    violations
}
