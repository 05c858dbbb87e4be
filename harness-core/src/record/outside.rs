//! The items that tell what the extensions did outside Pi.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::table::item;
use crate::pattern::Shape::{Any, Bool, Headers, Method, Name, Number, OneOf, Text};

item! {
    /// One HTTP request.
    HttpRequest as HTTP_REQUEST {
        /// The method, in capitals.
        method: String => "method", Method;
        /// The whole URL.
        url: String => "url", Name;
        /// The headers, with their names in lower case.
        headers: BTreeMap<String, String> => "headers", Headers;
        /// The body as text.
        body: String => "body", Text;
        /// The body, if it is JSON.
        json: Value => "json", Any;
        /// The status of the answer, if there was one.
        status: Option<u16> => "status", Number;
    }
}

item! {
    /// One call of a tool of a mock MCP server.
    McpCall as MCP_CALL {
        /// The server.
        server: String => "server", Name;
        /// The tool, as the server names it.
        tool: String => "tool", Name;
        /// The arguments.
        input: Value => "input", Any;
    }
}

item! {
    /// Something that an extension left running after its shutdown.
    #[derive(Eq, Deserialize)]
    Leak as LEAK {
        /// `process`, `timer` or `handle`.
        kind: String => "kind", OneOf(&["process", "timer", "handle"]);
        /// A command line, or a description such as `an interval of 1000 ms`.
        what: String => "what", Text;
        /// The file and the line that started it.
        at: Option<String> => "at", Text;
        /// Whether Pi has not shut down yet, so that the extension may still stop it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        still_running: bool => "stillRunning", Bool;
    }
}
