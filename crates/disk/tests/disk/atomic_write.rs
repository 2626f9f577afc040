//! Fingerprints, and files written outside a transaction.

use std::collections::BTreeSet;

use skillc_disk::{compute_fingerprint, write_cache, write_output};

use crate::home::{TestHome, acquire_test_lock};

#[test]
fn a_fingerprint_detects_every_difference_except_the_root_name() {
    let _guard = acquire_test_lock();
    let changes: [fn(&TestHome) -> &TestHome; 8] = [
        |home| home,
        |home| home.write_file("a/f", "text\r\n"),
        |home| home.set_mode("a/f", 0o755),
        |home| home.create_directory("a/x"),
        |home| home.write_file("a/x", ""),
        |home| home.create_fifo("a/x"),
        |home| home.create_symlink("a/x", "f"),
        |home| home.create_symlink("a/x", "f/"),
    ];
    let fingerprints = changes.map(|change| {
        compute_fingerprint(change(TestHome::new().write_file("a/f", "text\n")).get_path("a"))
            .unwrap()
    });
    assert_eq!(BTreeSet::from_iter(&fingerprints).len(), changes.len());
    assert_eq!(
        compute_fingerprint(TestHome::new().write_file("b/f", "text\n").get_path("b")).unwrap(),
        fingerprints[0]
    );
}

#[test]
fn caches_and_outputs_are_private() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    for text in ["longer", "new"] {
        write_cache(&home.get_path("cache/skillc/index"), text.as_bytes()).unwrap();
    }
    home.write_file("real", "longer").create_symlink("plan", "real");
    write_output(&home.get_path("plan"), b"new").unwrap();
    for path in ["cache/skillc/index", "real"] {
        assert_eq!((home.read_file(path).as_str(), home.get_mode(path)), ("new", 0o600));
    }
    assert_eq!(home.read_subtree("cache/skillc").len(), 2);
}
