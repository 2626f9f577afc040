//! Limits on the length of descriptions, and the shortened text that meets one.

use std::collections::BTreeMap;
use std::sync::Arc;

use skillc_harness::{ItemKind, frontmatter};
use skillc_text::{strip_examples, truncate_description};

use crate::context::CompileContext;
use crate::item::ItemIndex;
use crate::reason::Reason;
use crate::resolve::{DescriptionLimit, Resolution};
use crate::scan::ItemCopy;

/// Approximate minimum length at which a description still tells an agent when to use the skill.
pub const MIN_DESCRIPTION_CHARS: usize = 80;

/// An item or stub whose description skillc can truncate.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DescriptionOwner {
    Item(ItemIndex),
    Stub(String),
}

/// The description limits required by total budgets.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct DescriptionLimits(BTreeMap<DescriptionOwner, DescriptionLimit>);

impl DescriptionLimits {
    /// Lowers the limit of `owner` to `max_chars`, unless it is already lower.
    pub fn lower_limit(&mut self, owner: DescriptionOwner, max_chars: usize, reason: &Arc<Reason>) {
        let mut limit = self.0.remove(&owner);
        DescriptionLimit::lower_limit(&mut limit, max_chars, || Arc::clone(reason));
        self.0.extend(limit.map(|limit| (owner, limit)));
    }

    /// Returns the lowest limit for `owner` among `self` and the manifest's `description` budgets.
    pub fn get_limit(
        &self,
        context: &CompileContext,
        resolution: &Resolution,
        owner: &DescriptionOwner,
    ) -> Option<DescriptionLimit> {
        let manifest_limits = match owner {
            DescriptionOwner::Item(item) => {
                [resolution.decisions[*item].description_limit.clone(), None]
            }
            DescriptionOwner::Stub(name) => {
                let group = context.manifest.groups.iter().find(|group| group.name.value == *name);
                [
                    DescriptionLimit::from_budget(&context.manifest.budget),
                    group.and_then(|group| DescriptionLimit::from_budget(&group.budget)),
                ]
            }
        };
        manifest_limits
            .into_iter()
            .flatten()
            .chain(self.0.get(owner).cloned())
            .min_by_key(|limit| limit.max_chars)
    }
}

/// Returns the description of item `index` truncated to `max_chars`; `None` if it already fits or
/// must not be truncated.
pub(crate) fn shorten_item_description(
    resolution: &Resolution,
    index: ItemIndex,
    max_chars: usize,
) -> Option<String> {
    let item = &resolution.inventory.items[index];
    let copy = resolution.get_selected_copy(index)?;
    let (frontmatter_summary, full_text) =
        (&copy.content.frontmatter, &copy.content.frontmatter.description);
    // A budget must not force the user to resolve a conflict between two skills with the same name.
    let is_unambiguous =
        item.library_entry.is_some() || resolution.decisions[index].conflict.is_none();
    let may_truncate = is_unambiguous
        && !item.is_in_linked_directory
        && frontmatter_summary.is_declared
        && !copy.content.has_non_utf8_names
        && copy.get_move_blocker().is_none()
        && resolution.get_written_description(index).is_none();
    if !may_truncate || full_text.chars().count() <= max_chars {
        return None;
    }
    let text = if item.id.kind == ItemKind::Agent {
        strip_examples(full_text)
    } else {
        full_text.as_str().into()
    };
    Some(truncate_description(&text, max_chars).into_owned())
        .filter(|_| item.is_from_plugin() || is_description_editable(copy))
}

/// Returns whether the description of `copy` can be replaced in place. Some frontmatter forms, such
/// as a flow mapping, do not allow it.
fn is_description_editable(copy: &ItemCopy) -> bool {
    *copy.is_editable.get_or_init(|| {
        let bytes = copy.document.read_bytes().unwrap_or_default();
        frontmatter::set_description(&frontmatter::decode_text(&bytes), "Shorter.").is_ok()
    })
}
