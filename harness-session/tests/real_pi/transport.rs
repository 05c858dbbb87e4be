//! A host skips HTTP only where an extension would not miss it.

use harness_process::internal::write_file;
use harness_session::*;

/// Runs `setup` in an extension, sends one prompt, and gives what the extension passed to `note`.
async fn noted(setup: &str, prompt: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let source = format!(
        r#"import {{ subscribe }} from "node:diagnostics_channel";
        export default (pi) => {{ const note = (data) => pi.appendEntry("note", data); {setup} }};"#
    );
    write_file(&folder.path().join("watch.ts"), source).unwrap();
    let builder =
        TestSession::builder().extension(folder.path().join("watch.ts")).own_process(true);
    let record = crate::play(builder, [when(prompt, [says("Hello")])]).await.unwrap();
    record.entries.into_iter().map(|entry| entry.data).collect()
}

#[tokio::test]
async fn only_a_large_request_opens_a_socket_and_both_get_the_same_headers() {
    let setup = r#"subscribe("net.client.socket", () => note("socket"));
        pi.on("after_provider_response", ({ status, headers }) => note([status, Object.keys(headers).sort()]));"#;
    let (small, large) = (noted(setup, "Hi").await, noted(setup, &"Hi ".repeat(40_000)).await);
    assert_eq!(small, [json!([200, ["connection", "content-length", "content-type", "date"]])]);
    assert_eq!(large, [json!("socket"), small[0].clone()]);
}

#[tokio::test]
async fn an_extension_that_watches_http_sees_the_request() {
    for setup in [
        "const real = fetch; globalThis.fetch = (url, init) => (note(init.method), real(url, init));",
        "subscribe('undici:request:create', ({ request }) => note(request.method));",
        // Pi drops a dispatcher that is set while the extensions load.
        r#"pi.on("agent_start", () => {
          const key = Symbol.for("undici.globalDispatcher.2"), real = globalThis[key];
          globalThis[key] = { dispatch: (request, handler) => (note(request.method), real.dispatch(request, handler)) };
        });"#,
    ] {
        assert_eq!(noted(setup, "Hi").await, ["POST"], "{setup}");
    }
}
