//! `verify` and `compat` on the Pi that is compiled with Bun.

use harness_process::internal::Standalone;
use serde_json::json;

use crate::support::{Project, toolchain};

fn package(source: &str) -> Project {
    let manifest =
        json!({ "name": "case", "version": "1.0.0", "pi": { "extensions": ["index.ts"] } });
    let project = Project::new();
    project.write("package.json", manifest.to_string()).write("index.ts", source);
    project
}

fn name() -> String {
    format!("standalone:{}", toolchain().pi().version)
}

#[test]
fn verify_lists_what_a_binary_loads_that_node_could_not() {
    let source = r#"import "bun:sqlite";
        export default (pi) => {
          pi.registerCommand("hello", { handler: async () => {} });
          pi.on("agent_end", () => pi.registerTool({ name: "late", label: "", description: "", parameters: { type: "object" }, execute() {} }));
        };"#;
    let built = tokio::runtime::Runtime::new().unwrap().block_on(Standalone::resolve(&name()));
    let binary = built.unwrap().binary.display().to_string();

    let report = package(source).run(&["verify", "--json", "--pi", &binary]).exits(0).json();

    let loaded = &report["loaded"];
    assert_eq!(
        json!([loaded["extensions"], loaded["tools"], loaded["commands"]]),
        json!([1, ["late"], ["hello"]])
    );
}

#[test]
fn compat_tells_a_fault_of_the_binary_from_the_range_on_node() {
    let source = r#"export default (pi) => pi.on("turn_end", () => {
        if (!process.execPath.endsWith("node")) throw new Error("this is no Node");
    });"#;
    let version = toolchain().pi().version.clone();
    package(source)
        .run(&["compat", "--allow", "pi-api", "--pi", &format!("{},{version}", name())])
        .exits(1)
        .prints("hook-error: a handler of `turn_end` threw: this is no Node")
        .prints(&format!("works on  {version}\n"))
        .prints(&format!("it has a fault on Pi {}", name()));
}

#[test]
fn a_load_error_and_an_exit_fail() {
    for (source, message) in [
        (r#"import "absent"; export default () => {};"#, "load-error: Failed to load extension"),
        (r#"export default (pi) => pi.on("agent_start", () => process.exit(3));"#, "crashed: "),
    ] {
        package(source).run(&["verify", "--pi", &name()]).exits(1).prints(message);
    }
}

#[test]
fn what_cannot_run_there_is_refused_with_the_reason() {
    let project = package("export default () => {};");
    project.write("a.pi.yaml", "expect: { tools: [] }");
    for command in ["test", "check"] {
        project.run(&[command, "--pi", &name()]).exits(2).prints("only `verify` and `compat` take");
    }
    project.run(&["verify", "--pi", &name(), "--smoke", "."]).exits(2).prints("--smoke cannot run");
    project.run(&["verify", "--pi", "standalone:1.x"]).exits(2).prints("needs a full version");
    project.run(&["verify", "--pi", "/usr/bin/true"]).exits(2).prints("is no Pi");
}
