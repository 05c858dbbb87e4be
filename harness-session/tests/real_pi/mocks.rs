//! Mock tools and the mock user.

use std::sync::Arc;

use harness_session::*;
use tokio::sync::Barrier;

use crate::{bash, play};

#[tokio::test]
async fn hooks_see_and_change_a_mocks_input_and_result() -> Result<(), Error> {
    let hooks = r#"export default (pi) => {
        pi.on("tool_call", (event) => { event.input.command += " --safe"; });
        pi.on("tool_result", (event) => ({ content: [{ type: "text", text: `${event.content[0].text} ${event.isError} ${event.details.code}` }] }));
    }"#;
    let builder = TestSession::builder().extension_source(hooks).mock_tool("bash", |input| {
        ToolResult::text(input["command"].as_str().unwrap()).details(json!({ "code": 2 })).error()
    });
    let record = play(builder, [when("Go", [bash("make"), says("Failed.")])]).await?;
    record.expect(json!({ "toolCalls": [{
        "input": { "command": "make" }, "text": "make --safe true 2", "outcome": "error", "isError": true, "mocked": true,
    }] }))
}

#[tokio::test]
async fn async_mocks_of_parallel_calls_run_at_the_same_time() -> Result<(), Error> {
    let both = Arc::new(Barrier::new(2));
    let builder = TestSession::builder().mock_tool_async("bash", move |input| {
        let both = both.clone();
        async move {
            both.wait().await;
            input["command"].as_str().unwrap().to_uppercase()
        }
    });
    let record =
        play(builder, [when("Go", [parallel([bash("a"), bash("b")]), says("Done.")])]).await?;
    record.expect(json!({ "toolCalls": [{ "step": 0, "text": "A" }, { "step": 0, "text": "B" }] }))
}

#[tokio::test]
async fn an_abort_ends_a_mock_that_never_answers() -> Result<(), Error> {
    let builder =
        TestSession::builder().mock_tool_async("bash", |_| std::future::pending::<String>());
    let record = play(builder, [when("Go", [bash("wait").abort()])]).await?;
    record.expect(json!({ "toolCalls": [{ "outcome": "threw", "mocked": true }] }))
}

#[tokio::test]
async fn closures_answer_dialogs_and_every_call_is_recorded() -> Result<(), Error> {
    let interview = r#"export default (pi) => pi.registerCommand("ask", { handler: async (_, { ui }) => {
        ui.setWidget("w", () => ({}));
        ui.notify(JSON.stringify([await ui.confirm("Sure?", "Really"), await ui.select("Where?", ["dev", "prod"]),
            await ui.input("Name?", "nobody"), await ui.editor("Notes", "draft")]));
    } })"#;
    let ui = MockUi::new()
        .confirm_with(|title, message| title == "Sure?" && message != "Really")
        .select_with(|_, options| options.len() - 1)
        .input_with(|_, placeholder| placeholder.map(str::to_uppercase))
        .editor_with(|_, _| None);
    let record =
        play(TestSession::builder().extension_source(interview).mock_ui(ui), [when("/ask", [])])
            .await?;

    assert_eq!(record.ui_calls_for("notify")[0].args, [r#"[false,"prod","NOBODY",null]"#]);
    assert_eq!(record.ui_calls_for("setWidget")[0].args, ["w", "[function]"]);
    assert_eq!(record.ui_calls_for("select")[0].return_value, "prod");
    Ok(())
}

#[tokio::test]
async fn a_result_that_only_sounds_blocked_is_not() -> Result<(), Error> {
    let builder = TestSession::builder()
        .mock_tool_result("bash", ToolResult::throws("Tool execution was blocked"));
    let record = play(builder, [when("Go", [bash("x"), says("Done.")])]).await?;
    assert_eq!(
        (record.blocked_calls().len(), record.tool_calls[0].outcome),
        (0, Some(Outcome::Threw))
    );
    Ok(())
}
