//! Generates well-formed and malformed skills and agents.

use super::generator::HomeGenerator;

const WORDS: &str = "fills sorts reads the a of for when reports tables C# <tag> R&D it's \"so\" (x) 100% \
    a:b naïve e\u{301} 表を整える 데이터 😀 👩\u{200d}💻 ❤\u{fe0f} 🇯🇵 zero\u{200b}width no\u{a0}break … —";

/// `TEXT` is a placeholder for random text that starts with a letter.
const DESCRIPTIONS: [&str; 40] = [
    "description: TEXT: then TEXT",
    "description: TEXT: then\n  TEXT",
    "description: TEXT: then TEXT #tag",
    "description: TEXT #tag",
    "description: TEXT:",
    "description: TEXT\n  TEXT",
    "description:\n  TEXT",
    "description:\tTEXT",
    "description: [beta] TEXT",
    "description: *bold* TEXT",
    "description: `code` TEXT",
    "description: @you TEXT",
    "description: \"a\" and TEXT",
    "description: \"left open",
    "description: 'It''s: quoted'",
    "description: 'It's badly quoted'",
    "description: \"  tab\\there\\n\\nand \\u00e9 \\\\n \\e[1m \"",
    "description: \"over\n  two lines\"",
    "description: \"not\nindented\"",
    "description: >\n  TEXT\n  TEXT\n\n  TEXT",
    "description: >-\n  TEXT: TEXT",
    "description: |\n  TEXT\n    TEXT",
    "description: |+\n  TEXT\n",
    "description: TEXT --- TEXT",
    "description: \"a \\x2d-- b\"",
    "description: |\n  TEXT\n  ---\n  TEXT",
    "description: 42",
    "description: 1.50",
    "description: true",
    "description:",
    "description: \"\"",
    "description: ~",
    "description: [a, b]",
    "description:\n  a: b",
    "Description: TEXT",
    "description: TEXT\ndescription: TEXT",
    "first: &a TEXT\ndescription: *a",
    "description : TEXT",
    "description: TEXT\nTEXT",
    "license: none",
];

const OPTIONAL_FIELDS: [&str; 18] = [
    "when_to_use: TEXT",
    "when_to_use: [a, b]",
    "when_to_use: |\n  TEXT",
    "argument-hint: [a] [b]",
    "argument-hint: <file: path>",
    "disable-model-invocation: true",
    "disable-model-invocation: yes",
    "disable-model-invocation: \"false\"",
    "user-invocable: false",
    "paths: \"src/**\"",
    "paths: \"**\"",
    "# a comment",
    "version: 1\nversion: 2",
    "metadata:\n  requires:\n    skills: [a]",
    "metadata:\n  note: a: b",
    "metadata:\n\tnote: a",
    "metadata: text",
    "metadata:\n  {\n    \"a\": [1, 2],\n  }",
];

const TOOLS: [&str; 7] = [
    "tools: Read, Grep",
    "tools: [Read, Write]\ndisallowedTools: Write",
    "tools: Read Bash(git log:*)",
    "tools: []",
    "tools: \"*\"",
    "disallowedTools: Write, Edit",
    "model: inherit",
];

impl HomeGenerator {
    pub(super) fn generate_skill(&mut self, name: &str) -> String {
        self.generate_document(name, &OPTIONAL_FIELDS)
    }

    pub(super) fn generate_agent(&mut self, name: &str) -> String {
        self.generate_document(name, &TOOLS)
    }

    fn generate_document(&mut self, name: &str, optional_fields: &[&str]) -> String {
        let mut lines = vec![match self.rng.u8(..24) {
            0 | 1 => "# no name".into(),
            2..5 => format!("name: {}", self.generate_name()),
            5 => {
                format!(
                    "name: {}",
                    self.pick_random(&["ns:item", "Title Case", "12", &"long".repeat(17)])
                )
            }
            _ => format!("name: {name}"),
        }];
        lines.push(
            if self.sample_one_in(3) {
                self.pick_random(&DESCRIPTIONS)
            } else {
                "description: TEXT"
            }
            .into(),
        );
        if self.sample_one_in(3) {
            lines.push(self.pick_random(optional_fields).into());
        }
        self.rng.shuffle(&mut lines);
        let (yaml, body) =
            (lines.join("\n"), self.pick_random(&["# TEXT\n", "\nTEXT\nMore.\n", ""]));
        let template = match self.rng.u8(..40) {
            0 => body.into(),
            1 => format!("\n---\n{yaml}\n---\n{body}"),
            2 => format!("---\n{yaml}\n"),
            3 => format!("--- \n{yaml}\n--- \n{body}"),
            4 => format!("---\n{yaml}\n---"),
            5 | 6 => format!("\u{feff}---\n{yaml}\n---\n{body}"),
            7..10 => format!("---\n{yaml}\n---\n{body}").replace('\n', "\r\n"),
            10 => format!("---\n{yaml}\n---\n{body}").replace('\n', "\r"),
            _ => format!("---\n{yaml}\n---\n{body}"),
        };
        let mut parts = template.split("TEXT");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| text + &self.generate_text() + part)
    }

    fn generate_text(&mut self) -> String {
        let all_words: Vec<&str> = WORDS.split(' ').collect();
        let words = if self.sample_one_in(2) { &all_words[..10] } else { &all_words };
        let word_count =
            if self.sample_one_in(30) { self.rng.usize(200..420) } else { self.rng.usize(1..16) };
        (0..word_count).fold("Makes".into(), |text, _| text + " " + self.pick_random(words))
    }
}
