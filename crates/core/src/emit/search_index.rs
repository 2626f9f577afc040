//! Builds the search indexes of the global stubs, and describes their directory.

use std::collections::{BTreeMap, HashSet};

use skillc_disk::GeneratedEntry;

use super::desired::DesiredEntry;
use super::stub::Stub;
use crate::context::CompileContext;
use crate::generate::{GeneratedDirectory, SearchIndex, build_search_indexes};
use crate::plan::PlanBuilder;
use crate::reason::Reason;

/// A scope's stub has members that are off elsewhere, so they are in no index.
pub(super) fn index_global_stubs<'a>(
    context: &CompileContext,
    stubs: &'a [Stub],
) -> Vec<SearchIndex<'a>> {
    let global_stubs = stubs.iter().filter(|stub| stub.scope.is_none());
    let mut members: Vec<_> = global_stubs.flat_map(|stub| &stub.members).collect();
    let mut documents = HashSet::with_capacity(members.len());
    members.retain(|&member| {
        documents.insert((
            member.document.as_str(),
            member.plugin_access.as_ref().map(|access| access.harness.id),
        ))
    });
    members.sort_by_key(|&member| (member.kind, &member.name));
    build_search_indexes(context.workspace, &members)
}

/// `None` if there is no index.
pub(super) fn describe_index_directory(
    context: &CompileContext,
    indexes: &[SearchIndex],
    builder: &PlanBuilder,
) -> Option<DesiredEntry> {
    let path = context.workspace.get_index_directory();
    let render_file = |index: &SearchIndex| {
        Some((
            index.get_file().strip_prefix(&path).ok()?.into(),
            GeneratedEntry::Text(index.render_text(context.workspace).into()),
        ))
    };
    let files: BTreeMap<_, _> = indexes.iter().filter_map(render_file).collect();
    (!files.is_empty()).then(|| {
        let directory = GeneratedDirectory::new(context, builder, &path, files, None);
        DesiredEntry::from_generated_directory(
            &path,
            directory,
            &Reason::new("the search index of lazy items", None),
        )
    })
}
