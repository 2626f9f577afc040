//! A mock model server that records each turn, replies with scripted tool calls, and then ends the
//! conversation.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use serde_json::Value as Json;
use tiny_http::{Header, Response, Server};

use super::protocol::{Protocol, ToolCall};

pub struct MockServer {
    server: Arc<Server>,
    server_thread: JoinHandle<Vec<Json>>,
}

impl MockServer {
    pub fn start_server(protocol: Protocol, script: Vec<ToolCall>) -> Result<Self> {
        Self::start_with_replies(protocol, script.into_iter().map(Some).collect())
    }

    /// Serves consecutive conversations: each `None` in `script` ends one.
    pub fn start_with_replies(protocol: Protocol, script: Vec<Option<ToolCall>>) -> Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?);
        let shared = Arc::clone(&server);
        Ok(Self {
            server,
            server_thread: thread::spawn(move || serve_requests(&shared, protocol, &script)),
        })
    }

    pub fn get_url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Stops the server and returns the body of each request that was an agent turn.
    pub fn stop_server(self) -> Vec<Json> {
        self.server.unblock();
        self.server_thread.join().expect("the mock does not panic")
    }
}

fn serve_requests(server: &Server, protocol: Protocol, script: &[Option<ToolCall>]) -> Vec<Json> {
    let event_stream: Header = "Content-Type: text/event-stream".parse().expect("a valid header");
    let mut turns = Vec::new();
    for mut request in server.incoming_requests() {
        let mut body = String::new();
        let body = request
            .as_reader()
            .read_to_string(&mut body)
            .ok()
            .and_then(|_| body.parse::<Json>().ok());
        let response = match body {
            Some(body) if protocol.matches_url(request.url()) => {
                let turn_index = turns.len();
                let is_turn = protocol.is_turn(&body);
                turns.extend(is_turn.then_some(body));
                let call = script.get(turn_index).and_then(Option::as_ref).filter(|_| is_turn);
                let stream = protocol.format_reply(call, turn_index);
                Response::from_string(stream).with_header(event_stream.clone())
            }
            _ => Response::from_string("{}").with_status_code(404),
        };
        // Ignore a client disconnect; the run is evaluated on the turns received.
        request.respond(response).ok();
    }
    turns
}
