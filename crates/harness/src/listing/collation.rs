//! The sort order of JavaScript's `localeCompare`, which Claude Code and OpenCode use.

use icu_collator::Collator;

pub(crate) fn sort_by_collation<T>(items: &mut [T], key: impl Fn(&T) -> &str) {
    let collator = Collator::try_new(Default::default(), Default::default())
        .expect("the root collation is compiled in");
    items.sort_by(|a, b| collator.compare(key(a), key(b)));
}
