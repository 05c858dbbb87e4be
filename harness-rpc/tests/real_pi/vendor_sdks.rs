//! The scripted model's streams, read by the vendors' own SDKs, which Pi depends on.

use std::sync::Arc;

use harness_model::{ModelServer, Script};
use harness_process::{Launch, Selection, Toolchain};
use harness_rpc::{Api, calls, json};
use serde_json::Value;

/// Each SDK's stream helper rebuilds the answer from the events, and throws on any that are out of order.
const CLIENT: &str = r#"
const [pi, api, baseURL, apiKey] = process.argv.slice(1);
const load = require("node:module").createRequire(require("node:fs").realpathSync(pi));
const sdk = new (load(api === "anthropic" ? "@anthropic-ai/sdk" : "openai").default)({ baseURL, apiKey, maxRetries: 0 });
const [model, messages] = ["scripted", [{ role: "user", content: "Hi" }]];
const read = {
  async completions(extra) {
    const stream = sdk.chat.completions.stream({ model, messages, ...extra });
    let emptyChunks = 0;
    for await (const chunk of stream) if (!chunk.choices.length) emptyChunks++;
    const { message } = (await stream.finalChatCompletion()).choices[0];
    return { text: message.content, input: JSON.parse(message.tool_calls[0].function.arguments), emptyChunks };
  },
  usage: () => read.completions({ stream_options: { include_usage: true } }),
  async responses() {
    const stream = sdk.responses.stream({ model, input: messages });
    const seen = {};
    stream.on("response.reasoning_summary_text.done", ({ text }) => (seen.thinking = text));
    stream.on("response.output_text.done", ({ text }) => (seen.text = text));
    stream.on("response.function_call_arguments.done", (event) => (seen.input = JSON.parse(event.arguments)));
    const { output } = await stream.finalResponse();
    return { ...seen, items: output.map(({ type }) => type) };
  },
  async anthropic() {
    const [thought, words, call] = (await sdk.messages.stream({ model, messages, max_tokens: 99 }).finalMessage()).content;
    return { thinking: thought.thinking, text: words.text, input: call.input };
  },
};
read[api]().then((answer) => console.log(JSON.stringify(answer)));
"#;

async fn read_with(client: &str, api: Api) -> Value {
    let toolchain = Toolchain::resolve(&Selection::new()).await.unwrap();
    let reply = calls("read", json!({ "path": "é" })).saying("Reading.").thinks("Hm.");
    let server = ModelServer::builder().start(Arc::new(Script::new([reply]))).await.unwrap();
    let launch = Launch::new(&toolchain.node().path).args(["-e", CLIENT]);
    let launch = launch.arg(toolchain.pi().dir.join("package.json")).arg(client);
    let ran = launch.arg(server.base_url(api)).arg(server.token()).finish().await.unwrap();
    assert!(ran.exit.success(), "{}", ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

#[tokio::test]
async fn openais_sdk_reads_completions_with_a_usage_chunk_only_on_request() {
    for (client, empty_chunks) in [("completions", 0), ("usage", 1)] {
        assert_eq!(
            read_with(client, Api::OpenAiCompletions).await,
            json!({ "text": "Reading.", "input": { "path": "é" }, "emptyChunks": empty_chunks })
        );
    }
}

#[tokio::test]
async fn openais_sdk_reads_responses() {
    let items = ["reasoning", "message", "function_call"];
    assert_eq!(
        read_with("responses", Api::OpenAiResponses).await,
        json!({ "thinking": "Hm.", "text": "Reading.", "input": { "path": "é" }, "items": items })
    );
}

#[tokio::test]
async fn anthropics_sdk_reads_messages() {
    assert_eq!(
        read_with("anthropic", Api::AnthropicMessages).await,
        json!({ "thinking": "Hm.", "text": "Reading.", "input": { "path": "é" } })
    );
}
