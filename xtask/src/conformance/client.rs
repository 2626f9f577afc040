//! A handle to one registered client.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use skillc_disk::Snapshot;
use skillc_harness::{Harness, Listing, ListingQuery};

use super::driver::Driver;
use super::drivers::DRIVERS;
use super::environment::ClientEnvironment;

#[derive(Clone, Copy)]
pub struct Client {
    pub driver: &'static Driver,
}

impl ValueEnum for Client {
    fn value_variants<'a>() -> &'a [Self] {
        static CLIENTS: LazyLock<Vec<Client>> =
            LazyLock::new(|| DRIVERS.iter().map(|&driver| Client { driver }).collect());
        &CLIENTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.get_id()))
    }
}

impl Client {
    pub fn get_id(self) -> &'static str {
        self.driver.id
    }

    pub fn get_harness(self) -> &'static Harness {
        Harness::find_by_id(self.get_id()).expect("every client is in the table")
    }

    pub fn predict_listing(self, snapshot: &Snapshot, environment: &ClientEnvironment) -> Listing {
        self.get_harness().build_listing(
            snapshot,
            &ListingQuery {
                cwd: Some(&environment.cwd),
                ..ListingQuery::from_env(&environment.to_env())
            },
        )
    }
}
