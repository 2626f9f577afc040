//! Writes conversation logs in Claude Code's format.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::home::TestHome;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

impl TestHome {
    /// Writes one conversation for each day in `days_ago`. Each of `uses` is a skill name, or
    /// `/name` for a typed command.
    pub fn write_conversations(
        &self,
        days_ago: std::ops::Range<u32>,
        project: &str,
        uses: &[&str],
    ) -> &Self {
        for day in days_ago {
            let id = format!("s{}", self.list_names(".claude/projects/p").len());
            let timestamp = humantime::format_rfc3339(SystemTime::now() - DAY * day).to_string();
            let format_record = |kind: &str, uuid: &str, message: Value| {
                let cwd = self.get_path(project);
                json!({"type": kind, "uuid": uuid, "sessionId": id, "timestamp": timestamp, "cwd": cwd, "message": message})
                    .to_string()
                    + "\n"
            };
            let format_reply = |uuid: &str, content: Value| {
                format_record(
                    "assistant",
                    uuid,
                    json!({"id": format!("reply-{uuid}"), "usage": {"input_tokens": 30_000}, "content": content}),
                )
            };
            let mut log = format_reply(&id, json!([]));
            for (number, invocation) in uses.iter().enumerate() {
                let call_id = format!("{id}-{number}");
                if invocation.starts_with('/') {
                    let text = format!(
                        "<command-message>x</command-message><command-name>{invocation}</command-name>"
                    );
                    log += &format_record("user", &call_id, json!({"content": text}));
                } else {
                    log += &format_reply(
                        &call_id,
                        json!([{"type": "tool_use", "id": call_id, "name": "Skill", "input": {"skill": invocation}}]),
                    );
                    log +=
                        &format_record("user", "", json!({"content": [{"tool_use_id": call_id}]}));
                }
            }
            self.write_file(format!(".claude/projects/p/{id}.jsonl"), log);
        }
        self
    }

    pub fn backdate_file(&self, path: &str, days: u32) -> &Self {
        let file = std::fs::File::options().write(true).open(self.get_path(path)).unwrap();
        // Some FUSE file systems ignore a request that sets only one of the times.
        let time = SystemTime::now() - DAY * days;
        file.set_times(std::fs::FileTimes::new().set_accessed(time).set_modified(time)).unwrap();
        self
    }
}
