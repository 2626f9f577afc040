//! Produces the content of stubs, search indexes and overlays. It plans no step.

mod generated_directory;
pub(crate) mod overlay;
mod quoting;
mod search_index;
mod stub_index;
mod stub_members;

pub(crate) use self::generated_directory::GeneratedDirectory;
pub(crate) use self::search_index::{SearchIndex, build_search_indexes};
pub(crate) use self::stub_index::render_stub_files;
pub(crate) use self::stub_members::{
    MemberContext, StubMember, build_description, list_members, list_stub_members,
};
