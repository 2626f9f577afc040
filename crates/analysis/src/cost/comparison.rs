//! Compares costs of one harness, line by line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use skillc_harness::EntryStatus;

use super::totals::{Cost, CostCategory};

#[derive(Debug, Serialize)]
pub struct ComparisonRow<'a> {
    pub name: &'a str,
    #[serde(rename = "part")]
    pub category: CostCategory,
    pub plugin: Option<&'a str>,
    /// The line's size in each compared cost.
    pub chars: Vec<usize>,
    /// The line's status in the last compared cost.
    #[serde(rename = "fate")]
    pub status: Option<EntryStatus>,
}

/// Returns a row for every line in any of `costs`, sorted by descending size in the first cost.
pub fn compare_costs(costs: &[Cost]) -> Vec<ComparisonRow<'_>> {
    let mut rows = BTreeMap::new();
    for (cost_index, cost) in costs.iter().enumerate() {
        for line in &cost.lines {
            let row = rows.entry((line.category, &line.name)).or_insert_with(|| ComparisonRow {
                name: &line.name,
                category: line.category,
                plugin: line.plugin.as_deref(),
                chars: vec![0; costs.len()],
                status: None,
            });
            row.chars[cost_index] += line.chars;
            row.status = line.status.filter(|_| cost_index + 1 == costs.len());
        }
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by_cached_key(|row| Reverse(row.chars.clone()));
    rows
}
