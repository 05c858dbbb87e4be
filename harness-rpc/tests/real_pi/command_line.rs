//! What only the real command line shows.

use std::sync::Arc;

use harness_model::{ModelServer, Script};
use harness_rpc::*;

#[tokio::test]
async fn an_event_makes_an_extension_run_a_formatter_at_shutdown() -> Result<(), Error> {
    let formats_at_exit = r#"import { execFileSync } from "node:child_process";
    export default (pi) => {
        const touched = [];
        pi.events.on("touched", ({ path }) => touched.push(path));
        pi.on("session_shutdown", () => void execFileSync("formatter", ["--write", ...touched], { input: "config" }));
    }"#;
    let formatter = StandIn::new("formatter")?;
    let mut pi =
        TestCli::rpc().extension_source(formats_at_exit).overlay(&formatter).start().await?;
    let (cwd, path) = (pi.cwd().to_owned(), pi.path("a.ts"));
    pi.run([emit("touched", json!({ "path": path }))]).await?;
    assert_eq!(formatter.call_count(), 0);

    let spawn =
        json!({ "command": "formatter", "args": ["--write", path], "cwd": cwd, "stdin": "config" });
    pi.close().await?.expect(json!({ "spawns": [spawn], "exitCode": 0 }))
}

#[tokio::test]
async fn the_session_log_of_a_print_run_can_be_read() -> Result<(), Error> {
    let mut pi = TestCli::json().start().await?;
    pi.run([when("Go", [calls("bash", json!({ "command": "true" })), says("Done.")])]).await?;
    pi.shut_down().await?;
    let log = SessionLog::read(pi.session_file().unwrap())?;
    assert_eq!(log.tool_calls().len(), 1);
    assert!(pi.state().await.unwrap_err().to_string().contains("no Pi runs between turns"));
    Ok(())
}

#[tokio::test]
async fn a_live_provider_gets_the_named_credential_and_pi_gets_no_other_variable()
-> Result<(), Error> {
    let script = Arc::new(Script::new([
        calls("bash", json!({ "command": "env" })),
        says("From the provider."),
    ]));
    // Cargo sets this variable, so the test need not change its own environment.
    let (name, key) = ("CARGO_PKG_NAME", env!("CARGO_PKG_NAME"));
    let provider = ModelServer::builder().token(key).start(script.clone()).await.unwrap();
    let api = Api::OpenAiCompletions;
    let live =
        |credential| Live::new("local/any", credential).endpoint(api, provider.base_url(api));

    let mut pi = TestCli::rpc().live(live(name)).start().await?;
    pi.run([when("Hello", [])]).await?;
    let refused = pi.run([when("Hello", [says("Scripted.")])]).await.unwrap_err();
    assert!(refused.to_string().contains("a live model makes its own replies"), "{refused}");
    let record = pi.close().await?;
    let variables: Vec<_> =
        record.tool_calls[0].text.lines().filter(|line| line.starts_with("CARGO")).collect();
    assert_eq!(variables, [format!("{name}={key}")]);
    assert_eq!(record.messages.last().unwrap().text, "From the provider.");

    let unset = TestCli::rpc().live(live("NO_SUCH_KEY")).start().await.unwrap_err();
    assert_eq!(unset.to_string(), "setup: the live model needs NO_SUCH_KEY, which is not set");
    script.verify()
}
