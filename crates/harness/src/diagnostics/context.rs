//! The client behind a harness, and the context in which it is queried.

use skillc_disk::Snapshot;

use crate::client::Client;
use crate::harness::Harness;
use crate::listing::context::ListingContext;
use crate::listing::model::ListingQuery;
use crate::registry::{DIALECTS, list_clients};

pub(super) fn get_client(harness: &Harness) -> &'static dyn Client {
    let client = list_clients().find(|client| client.get_spec().id == harness.id);
    client.expect("every harness is created from a registered client")
}

pub(super) fn create_context<'a>(
    harness: &Harness,
    snapshot: &'a Snapshot,
    query: &ListingQuery<'a>,
) -> ListingContext<'a> {
    ListingContext::new(get_client(harness).get_spec(), &DIALECTS, snapshot, query)
}
