//! Random ops on a few colliding paths: one transaction has the same result as running them
//! sequentially.

use skillc_disk::{HistoryAction, Op, fault};

use crate::crash::with_faults;
use crate::home::{TestHome, acquire_test_lock, create_text_entry};

#[test]
fn a_transaction_equals_its_ops_in_order_or_nothing() {
    let _guard = acquire_test_lock();
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let device_fault = if rng.bool() { "cross-device" } else { "" };
        let sequential_home = create_initial_home();
        let mut seeds = Vec::new();
        while seeds.len() < 12 {
            let seed = rng.u64(..);
            if sequential_home
                .commit_ops(&[generate_op(&sequential_home, seed)], HistoryAction::Clear)
                .is_ok()
            {
                seeds.push(seed);
            }
        }
        let run_batch = |home: &TestHome, faults: String| {
            let ops: Vec<Op> = seeds.iter().map(|seed| generate_op(home, *seed)).collect();
            with_faults(&faults, || {
                home.commit_ops(&ops, HistoryAction::Clear).map(|()| fault::get_write_count())
            })
        };

        let batched_home = create_initial_home();
        let write_count = run_batch(&batched_home, device_fault.into()).unwrap();
        assert_eq!(
            batched_home.read_tree_excluding_data_directory(),
            sequential_home.read_tree(),
            "seed {seed}"
        );

        for _ in 0..5 {
            let crashed_home = create_initial_home();
            let _ = run_batch(
                &crashed_home,
                format!("{device_fault},errors:{}", rng.u64(1..=write_count)),
            );
            let committed = crashed_home
                .recover_transaction()
                .unwrap()
                .is_some_and(|recovery| recovery.is_committed);
            assert_eq!(
                crashed_home.read_tree(),
                if committed {
                    batched_home.read_tree()
                } else {
                    create_initial_home().read_tree()
                },
                "seed {seed}"
            );
        }
    }
}

fn create_initial_home() -> TestHome {
    let home = TestHome::new();
    home.write_file("a/a", "0").write_file("a/b/a", "1").write_file("b/a", "0");
    home
}

fn generate_op(home: &TestHome, seed: u64) -> Op {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut path =
        || Vec::from_iter((0..rng.usize(1..=3)).map(|_| ["a", "b", "c"][rng.usize(..3)])).join("/");
    let (path, other) = (&path(), &path());
    let mut pick_content = || [None, Some("0"), Some("1")][rng.usize(..3)];
    let (before, after) = (pick_content(), pick_content());
    match rng.u8(..9) {
        0 => home.build_make_dir_op(path),
        1 => home.build_remove_dir_op(path),
        2 => home.build_link_op(path, "nowhere"),
        3 => home.build_unlink_op(path, "nowhere"),
        4 => home.build_move_op(path, other),
        5 => home.build_copy_op(path, other),
        6 => home.build_remove_duplicate_op(path, other),
        7 => home.build_generate_op(path, [("a", create_text_entry("0"))]),
        _ => home.build_write_op(path, before, after),
    }
}
