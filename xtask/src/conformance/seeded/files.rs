//! Generates the directories, skills, commands, agents and instruction files of a random home.

use camino::Utf8Path;
use skillc_disk::GeneratedEntry;

use super::generator::HomeGenerator;
use super::spec::{Relocation, SeedSpec};
use crate::conformance::environment::PROJECT;
use crate::conformance::extract::MARKER_PREFIX;
use crate::conformance::home_spec::HOME;

impl HomeGenerator {
    pub fn choose_directories(&mut self, specs: &[&SeedSpec]) {
        for spec in specs {
            let Relocation { variable, value, config_directory } = spec.relocation;
            if self.sample_one_in(6) {
                self.home.vars.insert(variable.into(), format!("{HOME}/{value}"));
                self.config_directories.push(config_directory);
            } else {
                self.config_directories.push(spec.config_directory);
            }
        }
        self.home.cwd = self.pick_random(&[PROJECT, PROJECT, "work/app/sub"]).into();
        self.add_file("work/app/sub/main.txt", "");
        if !self.sample_one_in(4) {
            self.add_file("work/app/.git/HEAD", "ref: refs/heads/main\n");
            self.add_file("work/app/.git/objects/info/packs", "");
            self.add_file("work/app/.git/refs/.keep", "");
        }
    }

    pub fn generate_skills(&mut self, specs: &[&SeedSpec]) {
        let mut roots: Vec<String> = self
            .config_directories
            .iter()
            .map(|config_directory| format!("{config_directory}/skills"))
            .collect();
        roots.extend(
            [&roots[0], ".agents/skills", ".agents/skills", ".agents/skills"].map(String::from),
        );
        let mut project_directories: Vec<_> =
            specs.iter().map(|spec| spec.project_directory).collect();
        project_directories.insert(1, ".agents");
        for directory in project_directories {
            roots.push(format!(
                "{}/{directory}/skills",
                self.pick_random(&[PROJECT, PROJECT, "work/app/sub", "work"])
            ));
        }
        if self.sample_one_in(5) {
            let symlinked_root = roots.remove(self.rng.usize(1..specs.len()));
            self.add_symlink(&symlinked_root, ".agents/skills");
        }
        for _ in 0..self.rng.usize(30..110) {
            let (root, name) = (self.pick_random(&roots), self.generate_name());
            let directory = match self.rng.u8(..16) {
                0 => format!("{root}/group/{name}"),
                1 => format!("{root}/{}/inner/{name}", self.generate_name()),
                _ => format!("{root}/{name}"),
            };
            let text = self.generate_skill(&name);
            let external_path =
                format!("{}/{name}", self.pick_random(&["dotfiles", "checkout/skills"]));
            match self.rng.u8(..24) {
                0..4 if !self.generated_skills.is_empty() => {
                    let target = self.pick_random(&self.generated_skills.clone());
                    let same_name_path = format!(
                        "{root}/{}",
                        Utf8Path::new(&target).file_name().unwrap_or_default()
                    );
                    let path =
                        self.pick_random(&[same_name_path.clone(), same_name_path, directory]);
                    self.add_symlink(&path, &target);
                }
                4..7 => {
                    self.add_file(&format!("{external_path}/SKILL.md"), &text);
                    self.add_symlink(&directory, &external_path);
                }
                7 => {
                    self.add_file(&format!("{external_path}.md"), &text);
                    self.add_symlink(
                        &format!("{directory}/SKILL.md"),
                        &format!("{external_path}.md"),
                    );
                }
                8 => self.add_file(&format!("{directory}.md"), &text),
                9 => {
                    let target = self.pick_random(&["nowhere", &directory]);
                    self.add_symlink(&directory, target);
                }
                11 if text.len().is_multiple_of(2) => {
                    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
                    let bytes = GeneratedEntry::Bytes(units.flat_map(u16::to_le_bytes).collect());
                    self.add_entry(&Utf8Path::new(&directory).join("SKILL.md"), bytes);
                }
                kind => {
                    self.add_file(&format!("{directory}/SKILL.md"), &text);
                    if kind == 10 {
                        self.add_file(
                            &format!("{directory}/agents/openai.yaml"),
                            "policy:\n  allow_implicit_invocation: false\n",
                        );
                    }
                    self.generated_skills.push(directory);
                }
            }
        }
        self.add_file("checkout/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
        let ignore_patterns =
            format!("{}\n/{}/\na*\n!a2\n", self.generate_name(), self.generate_name());
        let file = format!("{}/.gitignore", self.pick_random(&roots));
        self.add_file(&file, &ignore_patterns);
    }

    pub fn generate_commands_and_agents(&mut self, claude: &str) {
        for _ in 0..self.rng.usize(..24) {
            let base = self.pick_random(&[claude, claude, "work/app/.claude"]);
            let (subdirectory, name) =
                (self.pick_random(&["", "", "", "sub/", "sub/deep/"]), self.generate_name());
            let (path, text) = match self.rng.u8(..7) {
                0 => {
                    (format!("commands/{subdirectory}{name}/SKILL.md"), self.generate_skill(&name))
                }
                1..4 => (format!("commands/{subdirectory}{name}.md"), self.generate_skill(&name)),
                _ => (format!("agents/{subdirectory}{name}.md"), self.generate_agent(&name)),
            };
            self.add_file(&format!("{base}/{path}"), &text);
        }
    }

    pub fn generate_instructions(&mut self, specs: &[&SeedSpec]) {
        let mut files = Vec::new();
        for (spec, config_directory) in specs.iter().zip(&self.config_directories) {
            files.extend(
                spec.instruction_files.iter().map(|name| format!("{config_directory}/{name}")),
            );
        }
        // The recorded seeds depend on this order: client-specific file names come first.
        files.sort_by_key(|file| file.ends_with("/AGENTS.md"));
        for directory in ["work", PROJECT, "work/app/sub"] {
            let names = "AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md .claude/rules/a/b.md GEMINI.md";
            files.extend(names.split(' ').map(|name| format!("{directory}/{name}")));
        }
        for file in files {
            if !self.sample_one_in(3) {
                continue;
            }
            let frontmatter = if file.contains("rules") && self.sample_one_in(3) {
                "---\npaths: src/**\n---\n"
            } else {
                ""
            };
            let import = self.pick_random(&["", "See @./more.md too.", "Not `@./more.md` though."]);
            self.add_file(&file, &format!("{frontmatter}{MARKER_PREFIX}{file}}}\n\n{import}\n"));
            let imported_file = Utf8Path::new(&file).with_file_name("more.md");
            self.add_file(imported_file.as_str(), &format!("{MARKER_PREFIX}{imported_file}}}\n"));
        }
    }
}
