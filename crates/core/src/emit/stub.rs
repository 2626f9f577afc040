//! Generates the stub skill of a lazy group and lists its members.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use oxc_index::IndexVec;
use rayon::prelude::*;
use skillc_disk::GeneratedEntry;
use skillc_harness::{ItemKind, frontmatter};
use skillc_manifest::{Diagnostic, Mode};

use super::desired::{CollisionPolicy, DesiredEntries, DesiredEntry};
use crate::context::CompileContext;
use crate::finding::{Finding, Level};
use crate::finding_code::FindingCode;
use crate::generate::{
    GeneratedDirectory, SearchIndex, StubMember, build_description, list_stub_members,
    render_stub_files,
};
use crate::item::{ItemIndex, SKILL_FILE};
use crate::layout::{ItemLayout, StubEntries};
use crate::placement::{DescriptionLimits, DescriptionOwner, is_stub_unnamed};
use crate::plan::PlanBuilder;
use crate::resolve::{Resolution, TextGroup};
use crate::scan::Item;
use crate::workspace::{RootIndex, ScopeDirectory};

/// A lazy text group with its listed members.
pub(super) struct Stub<'a> {
    pub text_group: &'a TextGroup,
    pub scope: Option<&'a ScopeDirectory>,
    pub members: Vec<StubMember>,
}

/// Omits, and reports, each stub that would have the name of a skill.
pub(super) fn list_stubs<'a>(
    context: &'a CompileContext,
    resolution: &'a Resolution,
    layout: &IndexVec<ItemIndex, ItemLayout>,
    builder: &mut PlanBuilder,
) -> Vec<Stub<'a>> {
    let mut text_groups: Vec<_> = resolution
        .list_text_groups()
        .filter(|(text_group, _)| text_group.mode == Mode::Lazy)
        .collect();
    text_groups.retain(|(text_group, _)| {
        check_name_conflict(context, resolution, text_group)
            .map(|conflict| builder.findings.push(conflict))
            .is_none()
    });
    let build_stub = |(text_group, scope): (_, Option<usize>)| Stub {
        text_group,
        scope: scope.map(|index| &context.workspace.scopes[index]),
        members: list_stub_members(context, resolution, text_group, layout),
    };
    text_groups.into_par_iter().map(build_stub).collect()
}

pub(super) fn install_stubs(
    context: &CompileContext,
    resolution: &Resolution,
    description_limits: &DescriptionLimits,
    stubs: &[Stub],
    indexes: &[SearchIndex],
    builder: &PlanBuilder,
    desired_entries: &mut DesiredEntries,
) -> Result<StubEntries, Diagnostic> {
    let generate =
        |stub| generate_stub(context, resolution, description_limits, indexes, builder, stub);
    let results: Vec<_> = stubs.par_iter().map(generate).collect();
    let mut entries_by_name = StubEntries::new();
    for (stub, result) in stubs.iter().zip(results) {
        let (stub_entries, root_entries) = result?;
        desired_entries.extend(stub_entries);
        entries_by_name.entry(stub.text_group.name.clone()).or_default().extend(root_entries);
    }
    Ok(entries_by_name)
}

/// Returns the desired entries of a stub, and the paths of its entries in roots.
fn generate_stub(
    context: &CompileContext,
    resolution: &Resolution,
    description_limits: &DescriptionLimits,
    indexes: &[SearchIndex],
    builder: &PlanBuilder,
    Stub { text_group, scope, members }: &Stub,
) -> Result<(DesiredEntries, Vec<Utf8PathBuf>), Diagnostic> {
    let workspace = context.workspace;
    let (roots, collision_policy): (BTreeSet<RootIndex>, _) = match scope {
        Some(scope) => {
            let is_skill_root = |root: &RootIndex| workspace.roots[*root].kind == ItemKind::Skill;
            (
                scope.target_roots.iter().copied().filter(is_skill_root).collect(),
                CollisionPolicy::Warn,
            )
        }
        None => {
            let member_roots: BTreeSet<_> =
                members.iter().flat_map(|member| &member.root_indexes).collect();
            (
                member_roots
                    .into_iter()
                    .flat_map(|&root| workspace.list_stub_roots(root))
                    .collect(),
                CollisionPolicy::Conflict,
            )
        }
    };
    let indexes = indexes
        .iter()
        .filter(|index| roots.iter().any(|&root| index.has_reader_of(workspace, root)));
    let indexes: Vec<_> = indexes.map(|index| index.to_context(workspace)).collect();
    let limit = description_limits.get_limit(
        context,
        resolution,
        &DescriptionOwner::Stub(text_group.name.clone()),
    );
    let description =
        build_description(context, resolution, text_group, limit.map(|limit| limit.max_chars));
    let is_unnamed = is_stub_unnamed(workspace, resolution, text_group, &roots);
    let generate_directory = |stub_directory: &Utf8Path| {
        let mut files = render_stub_files(
            context,
            &text_group.name,
            &description,
            members,
            &indexes,
            stub_directory,
        )?;
        if is_unnamed
            && let Some(GeneratedEntry::Text(text)) = files.get_mut(Utf8Path::new(SKILL_FILE))
            && let Some(unnamed_text) = frontmatter::remove_name(text)
        {
            *text = unnamed_text.into();
        }
        let generated = GeneratedDirectory::new(context, builder, stub_directory, files, None);
        Ok::<_, Diagnostic>(DesiredEntry::from_generated_directory(
            stub_directory,
            generated,
            &text_group.reason,
        ))
    };
    let entries: Vec<_> =
        roots.iter().map(|&root| workspace.roots[root].path.join(&text_group.name)).collect();
    let build_path = workspace.get_stubs_directory().join(&text_group.name);
    let mut desired_entries = Vec::from_iter(
        (!workspace.installs_copies).then(|| generate_directory(&build_path)).transpose()?,
    );
    for path in &entries {
        let desired = if workspace.installs_copies {
            generate_directory(path)?
        } else {
            DesiredEntry::from_symlink_target(
                path.clone(),
                build_path.clone(),
                None,
                &text_group.reason,
            )
        };
        desired_entries.push(desired.with_collision_policy(collision_policy));
    }
    Ok((desired_entries, entries))
}

fn check_name_conflict(
    context: &CompileContext,
    resolution: &Resolution,
    text_group: &TextGroup,
) -> Option<Finding> {
    let has_same_name = |item: &&Item| {
        item.id.kind == ItemKind::Skill && item.id.name.eq_ignore_ascii_case(&text_group.name)
    };
    let skill = resolution
        .inventory
        .items
        .iter()
        .filter(has_same_name)
        .find_map(|item| item.copies.first())?;
    let title = format!("the stub of group `{}` would have the name of a skill", text_group.name);
    let finding = Finding::new(Level::Conflict, FindingCode::StubName, title)
        .with_details([context.workspace.format_path(skill.canonical.get_path())]);
    Some(finding.with_fix(format!(
        "rename the skill or the group, for example `group {}-skills`",
        text_group.name
    )))
}
