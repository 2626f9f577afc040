//! The subset of a model API that is needed to stream one reply.

use serde_json::{Value as Json, json};

/// The size that the mock reports for every request.
pub const PROMPT_TOKENS: usize = 7;

/// A tool call that the mock requests.
#[derive(Debug, Clone)]
pub struct ToolCall {
    pub tool: String,
    /// For Codex, a string is the input of a free-form tool.
    pub input: Json,
}

/// The wire format of one model API.
#[derive(Clone, Copy)]
pub struct Protocol {
    /// The suffix of the URL path that the client posts to.
    pub endpoint: &'static str,
    /// If false, every request counts as a turn, even one without a `tools` array.
    pub requires_tools: bool,
    /// Builds the events of the response `id`: a tool call, or the final text if `call` is `None`.
    pub build_events: fn(call: Option<&ToolCall>, id: &str) -> Vec<Json>,
    /// The text that follows the last event.
    pub terminator: &'static str,
}

/// OpenAI's Chat Completions API, which several clients use.
pub const CHAT_COMPLETIONS: Protocol = Protocol {
    endpoint: "/chat/completions",
    requires_tools: true,
    build_events: build_chat_events,
    terminator: "data: [DONE]\n\n",
};

impl Protocol {
    pub fn matches_url(self, url: &str) -> bool {
        url.split('?').next().is_some_and(|path| path.ends_with(self.endpoint))
    }

    /// Whether `body` is an agent turn. Auxiliary requests, such as title generation, declare no
    /// tools.
    pub fn is_turn(self, body: &Json) -> bool {
        !self.requires_tools || body["tools"].as_array().is_some_and(|tools| !tools.is_empty())
    }

    /// Formats the server-sent events that request `call`, or that end the turn if it is `None`.
    pub fn format_reply(self, call: Option<&ToolCall>, turn_index: usize) -> String {
        let id = format!("mock_{turn_index}");
        let events = (self.build_events)(call, &id);
        let format_event = |event: &Json| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        events.iter().map(format_event).collect::<String>() + self.terminator
    }
}

fn build_chat_events(call: Option<&ToolCall>, id: &str) -> Vec<Json> {
    let (delta, finish_reason) = match call {
        Some(ToolCall { tool, input }) => {
            let function = json!({"name": tool, "arguments": input.to_string()});
            let calls = json!([{"index": 0, "id": id, "type": "function", "function": function}]);
            (json!({"role": "assistant", "tool_calls": calls}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "done"}), "stop"),
    };
    let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]);
    let usage = json!({"prompt_tokens": PROMPT_TOKENS, "completion_tokens": 1, "total_tokens": PROMPT_TOKENS + 1});
    vec![
        json!({"id": id, "object": "chat.completion.chunk", "created": 0, "model": "mock", "choices": choices, "usage": usage}),
    ]
}
