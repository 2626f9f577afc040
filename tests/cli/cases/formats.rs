//! The persisted file formats. A change to one of these snapshots is a format change: files in the
//! previous format must still load.

use insta::assert_snapshot;

use super::{LAZY_MANIFEST, RICE_PATH, create_applied_fixture, create_lazy_group_fixture};
use crate::home::{BUILD, LOCK, STATE_DIRECTORY};

#[test]
fn version_two_of_the_lock_and_version_one_of_the_state_and_the_marker() {
    let home = create_lazy_group_fixture();
    home.create_symlink(".agents/skills/cook-rice", format!("../../{RICE_PATH}"));
    home.write_manifest(format!("{LAZY_MANIFEST}exception sweep description=Sweeps\n"))
        .apply_manifest();
    let files = [
        LOCK.to_owned(),
        format!("{STATE_DIRECTORY}/state.json"),
        format!("{BUILD}/overlays/sweep/.skillc"),
    ];
    assert_snapshot!(files.map(|file| home.read_file(file)).join("\n"));
}

#[test]
fn the_default_library_migrates_to_a_new_path_without_the_state() {
    let home = create_applied_fixture();
    home.run_shell(&format!("rm -r {STATE_DIRECTORY}"));
    home.write_manifest(format!("{LAZY_MANIFEST}library \"~/dotfiles/library\"\n"))
        .apply_manifest();
    assert_eq!(home.list_names("dotfiles/library"), ["cook-beans", "cook-rice"]);
}
