//! The inputs of storing or restoring one item.

use crate::context::CompileContext;
use crate::plan::PlanBuilder;
use crate::provenance::Provenance;
use crate::resolve::{Decision, Resolution};
use crate::scan::{Item, ItemCopy};

pub(super) struct LibraryPlanner<'s, 'a> {
    pub context: &'s CompileContext<'s>,
    pub resolution: &'s Resolution,
    pub item: &'s Item,
    pub decision: &'s Decision,
    pub selected_copy: &'s ItemCopy,
    pub provenance: &'s mut Provenance,
    pub builder: &'s mut PlanBuilder<'a>,
}
