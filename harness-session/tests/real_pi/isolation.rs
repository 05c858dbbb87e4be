//! One test for each kind of thing that a session could leave to the next.

use harness_process::internal::write_file;
use harness_session::*;

/// Evaluates `body` in a command of an extension in `folder`, and gives the host's id and the result.
async fn evaluate(folder: &std::path::Path, body: &str, own_process: bool) -> (Value, Value) {
    let source = format!(
        r#"import fs from "node:fs"; import net from "node:net"; import {{ spawn }} from "node:child_process";
        import {{ createRequire }} from "node:module"; import {{ Worker }} from "node:worker_threads";
        import * as ai from "@earendil-works/pi-ai/compat"; import {{ SessionManager }} from "@earendil-works/pi-coding-agent";
        import {{ Text }} from "@earendil-works/pi-tui";
        const load = createRequire(import.meta.url); let count = 0;
        export default (pi) => pi.registerCommand("go", {{ handler: async (_, ctx) => {{
            const result = await (async () => {{ {body} }})();
            pi.appendEntry("result", [process.pid, result ?? null]);
        }} }});"#
    );
    write_file(&folder.join("leak.ts"), source).unwrap();
    // Hosts with different PI_ variables are kept apart, so no other test takes this one's.
    let builder = TestSession::builder()
        .extension(folder.join("leak.ts"))
        .cwd(folder)
        .env("PI_POOL", folder.to_str().unwrap());
    let record = crate::play(builder.own_process(own_process), [when("/go", [])]).await.unwrap();
    let data = &record.entries[0].data;
    (data[0].clone(), data[1].clone())
}

/// Runs each body twice in one host. It must give the same result both times, as it would in two processes.
async fn assert_isolated(bodies: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    for (path, source) in [
        ("dep.mjs", "import { next } from './deep.mjs'; export { next };"),
        ("deep.mjs", "let count = 0; export const next = () => ++count;"),
        ("node_modules/dep/index.js", "let count = 0; exports.next = () => ++count;"),
        ("named.mjs", "import { hostname } from 'node:os'; export const name = () => hostname();"),
        ("data.json", r#"{ "count": 0 }"#),
    ] {
        write_file(&folder.path().join(path), source).unwrap();
    }
    for body in bodies {
        let (first, second) = (
            evaluate(folder.path(), body, false).await,
            evaluate(folder.path(), body, false).await,
        );
        assert_eq!(first.1, second.1, "{body}");
        assert_eq!(first.0, second.0, "{body} retired the host");
    }
}

#[tokio::test]
async fn modules_are_evaluated_afresh() {
    let bodies = [
        "return ++count",
        "return (await import('./dep.mjs')).next()",
        "return (await import('dep')).next()",
        "return load('dep').next()",
        "return ++load('./data.json').count",
    ];
    assert_isolated(&bodies).await;
}

#[tokio::test]
async fn a_warm_host_sees_each_file_that_is_edited_added_or_removed() {
    let folder = tempfile::tempdir().unwrap();
    let body =
        "const read = (loading) => loading.then((module) => module.default, (error) => error.code);
        return [await read(import('./lib/dep')), await read(import('./native.mjs')), await read(import('./lib/dep/'))]";
    let mut hosts = Vec::new();
    for (path, value, expected) in [
        ("native.mjs", Some(1), json!(["MODULE_NOT_FOUND", 1, "MODULE_NOT_FOUND"])),
        ("lib/dep/index.ts", Some(2), json!([2, 1, 2])),
        ("lib/dep/index.js", Some(3), json!([3, 1, 3])),
        ("lib/dep.ts", Some(4), json!([4, 1, 3])),
        ("lib/dep.ts", Some(5), json!([5, 1, 3])),
        ("native.mjs", Some(6), json!([5, 6, 3])),
        ("lib/dep.ts", None, json!([3, 6, 3])),
        ("lib/dep/index.js", None, json!([2, 6, 2])),
    ] {
        let path = folder.path().join(path);
        match value {
            Some(value) => write_file(&path, format!("export default {value};")).unwrap(),
            None => std::fs::remove_file(&path).unwrap(),
        }
        // A host keeps nothing of a file that has only just changed, so each state is seen more than once.
        for _ in 0..3 {
            let (host, found) = evaluate(folder.path(), body, false).await;
            assert_eq!(found, expected, "after a change to {}", path.display());
            hosts.push(host);
        }
    }
    assert!(hosts.iter().all(|host| *host == hosts[0]), "{hosts:?}");
}

#[tokio::test]
async fn globals_and_process_state_are_put_back() {
    let bodies = [
        "return globalThis.n = (globalThis.n ?? 0) + 1",
        "const key = Symbol.for('n'); return globalThis[key] = (globalThis[key] ?? 0) + 1",
        "return Array.prototype.n = ([].n ?? 0) + 1",
        "return process.env.N = (process.env.N ?? '') + 'x'",
        "const had = 'HOME' in process.env; delete process.env.HOME; return had",
        "const cwd = process.cwd(); process.chdir('/'); return cwd",
        "return ++Error.stackTraceLimit",
        "const os = load('node:os'), { hostname } = os, was = (await import('./named.mjs')).name();
        os.hostname = () => 'mine'; load('node:module').syncBuiltinESMExports(); os.hostname = hostname; return was",
        "return process.marked = (process.marked ?? 0) + 1",
        "const was = process.emit.mine; process.emit = Object.assign(process.emit.bind(process), { mine: 1 }); return was",
        "return ai.getModels('openai')[0].name += '!'",
        "return pi.getAllTools()[0].parameters.properties.path.description += '!'",
        "const mine = globalThis.mine = {}; const loop = () => setImmediate(() => globalThis.mine === mine ? loop() : process.exit(9)).unref(); loop()",
        "const had = '.x' in load.extensions; load.extensions['.x'] = () => {}; return had",
        "const before = [process.umask(0o77), process.exitCode]; process.exitCode = 3; return before",
    ];
    assert_isolated(&bodies).await;
}

#[tokio::test]
async fn listeners_timers_and_providers_are_removed() {
    let bodies = [
        "await new Promise((resolve) => new Worker('', { eval: true }).on('exit', resolve))",
        "process.on('uncaughtException', () => {}); return process.listenerCount('uncaughtException')",
        "const mine = globalThis.mine = {}; setInterval(() => globalThis.mine === mine || process.exit(9), 1).unref();
         await new Promise((resolve) => setTimeout(resolve, 20))",
        "const had = !!ai.getApiProvider('mine'); ai.registerApiProvider({ api: 'mine', stream() {}, streamSimple() {} }); return had",
        "const had = !!ctx.modelRegistry.find('mine', 'm');
         pi.registerProvider('mine', { baseUrl: ctx.model.baseUrl, apiKey: 'k', api: 'openai-completions', models: [{ ...ctx.model, id: 'm' }] });
         return had",
    ];
    assert_isolated(&bodies).await;
}

#[tokio::test]
async fn a_key_makes_a_provider_available_to_its_own_session_alone() -> Result<(), Error> {
    let lists = r#"export default (pi) => pi.on("session_start", (_, ctx) =>
        pi.appendEntry("providers", [process.pid, [...new Set(ctx.modelRegistry.getAvailable().map((model) => model.provider))].sort()]))"#;
    let plain = || TestSession::builder().extension_source(lists).env("PI_POOL", "keys");
    let stored = r#"{ "openai": { "type": "api_key", "key": "k" } }"#;
    let mut hosts = Vec::new();
    for (builder, providers) in [
        (plain(), json!(["harness"])),
        (plain().env("GROQ_API_KEY", "k"), json!(["groq", "harness"])),
        (plain(), json!(["harness"])),
        (plain().file("~/.pi/agent/auth.json", stored), json!(["harness", "openai"])),
        (plain(), json!(["harness"])),
    ] {
        let record = crate::play(builder, [when("Hello", [says("Hi.")])]).await?;
        assert_eq!(record.entries[0].data[1], providers);
        hosts.push(record.entries[0].data[0].clone());
    }
    assert_eq!(hosts[0], hosts[4]);
    Ok(())
}

#[tokio::test]
async fn a_patched_built_in_is_put_back() {
    let patch = |target: &str| {
        format!(
            "const was = {target}.patched; {target} = Object.assign({target}.bind(), {{ patched: true }}); return was"
        )
    };
    let bodies = [
        "globalThis.fetch",
        "fs.rmdirSync",
        "String.prototype.padEnd",
        "SessionManager.list",
        "Text.prototype.render",
    ]
    .map(patch);
    assert_isolated(&bodies.each_ref().map(String::as_str)).await;
}

#[tokio::test]
async fn a_process_of_its_own_is_neither_taken_from_the_pool_nor_given_to_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut hosts = Vec::new();
    for own_process in [false, true, false] {
        hosts.push(evaluate(folder.path(), "", own_process).await.0);
    }
    assert!(hosts[0] != hosts[1] && hosts[2] != hosts[1], "{hosts:?}");
}

#[test]
fn a_host_outlives_the_runtime_that_started_it() {
    let folder = tempfile::tempdir().unwrap();
    let host =
        || tokio::runtime::Runtime::new().unwrap().block_on(evaluate(folder.path(), "", false)).0;
    assert_eq!(host(), host());
}

#[tokio::test]
async fn each_method_of_the_model_runtime_is_known_to_change_it_or_not() -> Result<(), Error> {
    let toolchain = Toolchain::resolve(&Selection::new()).await?;
    let declared =
        std::fs::read_to_string(toolchain.pi().dir.join("dist/core/model-runtime.d.ts")).unwrap();
    let body = declared.split("export declare class ModelRuntime").nth(1).unwrap();
    let methods =
        body.lines().filter_map(|line| Some(line.strip_prefix("    ")?.split_once(['(', '<'])?.0));
    let readers = [
        "get", "is", "has", "check", "list", "stream", "complete", "fetch", "cancel", "generate",
        "classify", "resolve", "settle",
    ];
    let methods = methods.filter(|name| {
        name.chars().all(char::is_alphanumeric)
            && !readers.iter().any(|verb| name.starts_with(verb))
    });
    let unknown: Vec<_> = methods
        .clone()
        .filter(|name| !include_str!("../../js/models.mjs").contains(&format!("{name:?}")))
        .collect();
    assert!(methods.count() > 5 && unknown.is_empty(), "do these change the runtime? {unknown:?}");
    Ok(())
}
