//! The input of grouping.

#[derive(Clone, Debug)]
pub struct Item<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// The plugin, repository or checkout that it came from.
    pub origin: Option<&'a str>,
    /// Indexes of the items that its body links to, calls or names.
    pub refers_to: Vec<usize>,
}
