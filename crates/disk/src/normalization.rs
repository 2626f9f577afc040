//! Spellings of a file name that a disk such as APFS treats as one.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;

/// `name` in Unicode NFC.
pub fn normalize_name(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        name.into()
    } else {
        ComposingNormalizerBorrowed::new_nfc().normalize(name)
    }
}

/// A key that is equal for names that differ only in case or in Unicode normalization form.
pub fn fold_name(name: &str) -> Cow<'_, str> {
    match is_folded_ascii(name) {
        true => name.into(),
        false => normalize_name(name).to_lowercase().into(),
    }
}

pub(crate) fn is_folded_ascii(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
}

/// Whether two names differ at most in Unicode normalization form.
pub fn is_equal_after_nfc(first: &str, second: &str) -> bool {
    first == second || normalize_name(first) == normalize_name(second)
}
