//! Generates random homes, manifests and external edits. All user content contains a unique token.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use fastrand::Rng;

use crate::home::{BUILD, LIBRARY, LOCK, STATE_DIRECTORY, TestHome};

pub const NAMES: [&str; 5] = ["ant", "bee", "cat", "dog", "eel"];
const ROOTS: [&str; 3] = [".agents/skills", ".claude/skills", ".gemini/skills"];
const MODES: [&str; 9] =
    ["resident", "name-only", "manual", "lazy", "lazy", "pointer", "inline", "off", "off"];

pub struct ScenarioGenerator<'a> {
    home: &'a TestHome,
    pub rng: Rng,
    token_count: u32,
    /// The roots that contain `bee`, the only skill that may have conflicting copies.
    conflicting_skill_roots: Vec<&'static str>,
    /// The events so far, for failure messages.
    pub event_log: String,
    /// Symlinks that were broken before some command, and that `undo` may restore as broken.
    pub previously_broken_symlinks: BTreeSet<String>,
}

impl<'a> ScenarioGenerator<'a> {
    pub fn new(home: &'a TestHome, seed: u64) -> Self {
        let mut generator = Self {
            home,
            rng: Rng::with_seed(seed),
            token_count: 0,
            conflicting_skill_roots: Vec::new(),
            previously_broken_symlinks: BTreeSet::new(),
            event_log: format!("seed {seed}\n"),
        };
        fs::create_dir_all(home.get_path(ROOTS[0])).unwrap();
        match generator.rng.u8(..8) {
            0 => _ = home.create_symlink(ROOTS[1], "../.agents/skills"),
            1 => {
                _ = home
                    .write_file("dotfiles/claude/.keep", "")
                    .create_symlink(ROOTS[1], "../dotfiles/claude")
            }
            _ => fs::create_dir_all(home.get_path(ROOTS[1])).unwrap(),
        }
        fs::create_dir_all(home.get_path(ROOTS[2])).unwrap();
        home.write_file(".agents/skills/_shared/notes.md", "Shared notes.\n")
            .write_file("work/app/README.md", "");
        home.write_file(
            ".claude/agents/sub/helper.md",
            format!(
                "---\nname: helper\ndescription: {}\nid: {}\n---\n",
                format_long_description("helper"),
                generator.generate_token()
            ),
        );
        if generator.rng.bool() {
            home.write_file(".claude/settings.json", "{\n\t\"theme\": \"dark\"\n}")
                .write_file(".claude/CLAUDE.md", "Be brief.");
        }
        NAMES.iter().for_each(|name| generator.install_skill(name));
        generator
            .conflicting_skill_roots
            .extend(ROOTS.into_iter().filter(|root| home.get_path(root).join("bee").exists()));
        if generator.sample_one_in(4) {
            let target = home.get_path(ROOTS[0]).join(generator.pick_name());
            home.create_symlink("work/app/.claude/skills/borrowed", target);
        }
        // A chain of symlinks, in roots that are managed only if the manifest names no harnesses.
        if generator.sample_one_in(4) {
            let target =
                format!("../../{}/{}", generator.pick_random(&ROOTS), generator.pick_name());
            let [first, second] =
                generator.pick_random(&[[".cline", ".qwen"], [".qwen", ".cline"]]);
            home.create_symlink(
                format!("{first}/skills/first"),
                format!("../../{second}/skills/second"),
            )
            .create_symlink(format!("{second}/skills/second"), target);
        }
        generator
    }

    pub fn sample_one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }

    pub fn pick_name(&mut self) -> &'static str {
        self.pick_random(&NAMES)
    }

    /// Writes a random manifest. `harnesses` is its first line.
    pub fn write_random_manifest(&mut self, harnesses: &str) {
        let mut text = format!("{harnesses}\nscope \"~/work/app\" {{\n");
        for (verb, group) in [("use", "one"), ("use", "two"), ("hide", "three")] {
            let mode = if verb == "use" {
                self.pick_random(&["", "", " mode=lazy", " mode=pointer", " mode=manual"])
            } else {
                ""
            };
            text += &if self.sample_one_in(3) {
                format!("    {verb} {group}{mode}\n")
            } else {
                String::new()
            };
        }
        text += "}\n";
        let group_indexes = NAMES.map(|_| self.rng.usize(..4));
        for (index, group) in ["one", "two", "three"].into_iter().enumerate() {
            let members =
                NAMES.iter().zip(group_indexes).filter(|(_, group_index)| *group_index == index);
            let members: String = members.map(|(name, _)| format!(" \"{name}\"")).collect();
            let agents =
                if index == 0 && self.sample_one_in(3) { "; agents \"helper\"" } else { "" };
            text += &format!(
                "group {group} mode={} optional=#true {{ skills \"none\"{members}{agents} }}\n",
                self.pick_random(&MODES)
            );
        }
        let extras = [
            "default mode=lazy",
            "adopt all",
            "links copy",
            "library \"~/dotfiles/library\"",
            "budget { description chars=90; catalogue chars=450 harness=claude; agents chars=150 }",
            "exception ant description=\"Mine.\" optional=#true",
        ];
        for extra in extras {
            text += &if self.sample_one_in(5) { format!("{extra}\n") } else { String::new() };
        }
        let is_managed = |root: &&&str| match **root {
            ".agents/skills" => harnesses != "harnesses claude",
            ".gemini/skills" => harnesses.is_empty() || harnesses.contains("gemini"),
            _ => true,
        };
        if let Some(root) = self
            .rng
            .choice(self.conflicting_skill_roots.iter().filter(is_managed).collect::<Vec<_>>())
        {
            text += &format!("exception bee from=\"~/{root}\" optional=#true\n");
        }
        self.event_log += &format!("manifest:\n{text}");
        self.home.write_manifest(text);
    }

    pub fn pick_harnesses(&mut self) -> &'static str {
        self.pick_random(&[
            "",
            "harnesses claude",
            "harnesses claude gemini",
            "harnesses claude codex pi opencode",
        ])
    }

    /// Makes one random change such as a user, an installer or a dotfile manager would.
    pub fn apply_random_edit(&mut self) {
        let (home, name, root) = (self.home, self.pick_name(), self.pick_random(&ROOTS));
        let (entry, token) = (format!("{root}/{name}"), self.generate_token() + "-EDIT");
        let try_append = |path: &str, text: &str| {
            fs::read_to_string(home.get_path(path))
                .is_ok_and(|old| fs::write(home.get_path(path), old + text).is_ok())
        };
        let event = match self.rng.u8(..12) {
            0 | 1 => {
                self.delete_path(&entry);
                self.write_skill(&entry, name);
                "reinstall"
            }
            2 if home
                .get_path(LIBRARY)
                .join(name)
                .symlink_metadata()
                .is_ok_and(|stat| stat.is_dir()) =>
            {
                self.delete_path(&entry);
                let copy = home
                    .create_command("cp")
                    .arg("-RH")
                    .args([format!("{LIBRARY}/{name}"), entry.clone()])
                    .status();
                assert!(copy.unwrap().success());
                "restore a copy"
            }
            3 if try_append(&format!("{entry}/SKILL.md"), &format!("{token}\n")) => {
                "edit through the root"
            }
            4 if try_append(&format!("{LIBRARY}/{name}/SKILL.md"), &format!("{token}\n")) => {
                "edit in the library"
            }
            5 if fs::write(home.get_path(format!("{entry}/mine.txt")), &token).is_ok() => {
                "add a file"
            }
            6 if try_append(&format!("{root}/one/SKILL.md"), &token) => "edit a stub",
            7 if self.delete_path(&entry) => "delete from the root",
            8 if self.delete_path(&format!("{LIBRARY}/{name}")) => "delete from the library",
            9 => self.delete_managed_file(),
            10 if !home.get_path(&entry).is_symlink() && !home.get_path(&entry).exists() => {
                home.create_symlink(
                    &entry,
                    home.get_path(self.pick_random(&[ROOTS[0], LIBRARY])).join(name),
                );
                "link"
            }
            11 if try_append(".claude/CLAUDE.md", &format!("\nNOTE-{}\n", self.token_count)) => {
                "add a note"
            }
            _ => return,
        };
        self.event_log += &format!("{event}: {entry}\n");
    }

    fn delete_managed_file(&mut self) -> &'static str {
        let state = format!("{STATE_DIRECTORY}/state.json");
        let (path, event) = self.pick_random(&[
            (LOCK, "lose the lock"),
            (BUILD, "lose the build folder"),
            (state.as_str(), "lose the state"),
        ]);
        // A library that neither the manifest nor the state names could not be located again.
        if path == state && self.home.get_path("dotfiles/library").exists() {
            return "lose nothing";
        }
        self.delete_path(path);
        event
    }

    fn install_skill(&mut self, name: &str) {
        let home = self.home;
        let first = format!("{}/{name}", self.pick_random(&ROOTS));
        let layout = self.rng.u8(..8);
        if layout < 2 {
            let checkout = format!("dotfiles/skills/{name}");
            self.write_skill(&checkout, name);
            if layout == 0 {
                home.create_symlink(&first, format!("../../{checkout}"));
            } else {
                home.create_symlink(
                    format!("{first}/SKILL.md"),
                    format!("../../../{checkout}/SKILL.md"),
                );
            }
        } else {
            self.write_skill(&first, name);
        }
        self.event_log += &format!("install {first} in form {layout}\n");
        for root in ROOTS {
            let entry = format!("{root}/{name}");
            let layout = self.rng.u8(..8);
            match layout {
                _ if home.get_path(&entry).exists() => continue,
                0..3 => _ = home.create_symlink(&entry, format!("../../{first}")),
                3 => assert!(
                    home.create_command("cp")
                        .arg("-RH")
                        .args([&first, &entry])
                        .status()
                        .unwrap()
                        .success()
                ),
                4 if name == "bee" => self.write_skill(&entry, name),
                5 if self.sample_one_in(3) => {
                    _ = home.create_symlink(
                        format!("{entry}-alias-{}", self.generate_token()),
                        home.get_path(&first),
                    )
                }
                _ => continue,
            }
            self.event_log += &format!("  also {entry} in form {layout}\n");
        }
    }

    fn write_skill(&mut self, directory: &str, name: &str) {
        let home = self.home;
        let description = if self.rng.bool() {
            format_long_description(name)
        } else {
            format!("Look after the {name}.")
        };
        let flag = self.pick_random(&[
            "",
            "",
            "",
            "",
            "",
            "",
            "disable-model-invocation: true\n",
            "context: fork\n",
        ]);
        let sibling = self.pick_random(&[
            "",
            "See ../_shared/notes.md.",
            "See ../ant/SKILL.md and ../cat/SKILL.md.",
            "See ../eel/SKILL.md.",
        ]);
        let text = format!(
            "---\nname: {name}\ndescription: {description}\n{flag}id: {}\n---\n\n{sibling}\n",
            self.generate_token()
        );
        home.write_file(
            format!("{directory}/SKILL.md"),
            if self.sample_one_in(6) { text.replace('\n', "\r\n") } else { text },
        );
        if self.rng.bool() {
            let script = format!("{directory}/scripts/run.sh");
            home.write_file(&script, self.generate_token());
            fs::set_permissions(home.get_path(script), fs::Permissions::from_mode(0o755)).unwrap();
        }
        // skillc never edits a checkout, so it does not retarget a symlink inside one.
        if self.sample_one_in(5) && !directory.starts_with("dotfiles") {
            home.create_symlink(
                format!("{directory}/near.md"),
                self.pick_random(&[
                    "SKILL.md",
                    "../../../.agents/skills/_shared/notes.md",
                    "../../../.agents/skills/dog/SKILL.md",
                ]),
            );
        }
        if self.sample_one_in(8) {
            home.write_file(format!("{directory}/.git/HEAD"), self.generate_token());
        }
    }

    fn delete_path(&self, path: &str) -> bool {
        fs::remove_dir_all(self.home.get_path(path))
            .or_else(|_| fs::remove_file(self.home.get_path(path)))
            .is_ok()
    }

    fn generate_token(&mut self) -> String {
        self.token_count += 1;
        format!("TOKEN-{}", self.token_count)
    }

    fn pick_random<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}

fn format_long_description(name: &str) -> String {
    format!(
        "Feed, house and look after the {name} through every season of the year. Use when someone asks what the {name} eats, where it sleeps or how it is kept well."
    )
}
