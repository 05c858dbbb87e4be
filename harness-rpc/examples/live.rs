//! Sends one prompt to a real provider: `live PROVIDER/ID VARIABLE [BASE_URL]`. This costs money.

use harness_rpc::*;

#[tokio::main]
async fn main() -> Result<(), Error> {
    let live = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [model, credential] => Live::new(model, credential),
        [model, credential, url] => {
            Live::new(model, credential).endpoint(Api::OpenAiCompletions, url)
        }
        _ => {
            return Err(FailureKind::Invalid
                .because("usage: live PROVIDER/ID VARIABLE [BASE_URL]")
                .into());
        }
    };
    let mut pi = TestCli::rpc().live(live).example("hello.ts").tools(["hello"]).start().await?;
    pi.run([when("Greet the world with the hello tool.", [])]).await?;
    let record = pi.close().await?;
    println!("{}", record.transcript());
    record.expect(json!({ "toolCalls": { "$contains": { "toolName": "hello", "outcome": "ok" } } }))
}
