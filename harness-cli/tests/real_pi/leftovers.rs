//! What a session leaves in its host and in the cache.
//!
//! One Pi is enough: these are things of Node's.

use crate::support::{Project, Ran, toolchain};

fn command_that(body: &str) -> String {
    format!(
        "import fs from 'node:fs'; import net from 'node:net'; import {{ spawn }} from 'node:child_process';
        import {{ createRequire }} from 'node:module'; import {{ Worker }} from 'node:worker_threads';
        const load = createRequire(import.meta.url);
        export default (pi) => pi.registerCommand('go', {{ handler: async () => {{ {body} }} }});"
    )
}

#[test]
fn each_retirement_has_its_reason_and_a_run_that_is_mostly_such_says_so_once() {
    let project = Project::new();
    let cases = [
        (
            "spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { detached: true, stdio: 'ignore' }).unref()",
            "a child process was left behind",
        ),
        ("net.createServer().listen(0, '127.0.0.1').unref()", "a listening server was left behind"),
        ("fs.watch('.', { persistent: false }, () => {})", "a file watcher was left behind"),
        (
            "new Worker('setInterval(() => {}, 1000)', { eval: true }).unref()",
            "a worker thread was left behind",
        ),
        ("load('./module.mjs')", "module.mjs was loaded with require"),
        (
            "load('./typeless.js'); delete load.cache[load.resolve('./typeless.js')]",
            "typeless.js was loaded with require",
        ),
        ("fs.openSync('.')", "a file or a database was left open"),
        (
            "globalThis.db = new (process.getBuiltinModule('node:sqlite').DatabaseSync)('a.db'); db.exec('BEGIN EXCLUSIVE')",
            "a file or a database was left open",
        ),
        ("load('node:sqlite').DatabaseSync = class {}", "node:sqlite was changed"),
        (
            "load('node:dns').setDefaultResultOrder('ipv6first')",
            "node:dns.setDefaultResultOrder was called",
        ),
        (
            "Object.defineProperty(globalThis, 'stuck', { value: {} })",
            "globalThis.stuck was changed",
        ),
        ("++load('node:events').defaultMaxListeners", "defaultMaxListeners was changed"),
        ("globalThis.big = Buffer.alloc(900e6, 1)", "it has grown too large"),
    ];
    for (index, (body, _)) in cases.iter().enumerate() {
        project.write(&format!("{index:02}.ts"), command_that(body));
        project.write(
            &format!("{index:02}.pi.yaml"),
            format!("extensions: [{index:02}.ts]\nscript: [{{ when: /go }}]"),
        );
    }
    let ran = Ran::of(
        project
            .write("module.mjs", "export {};")
            .write("typeless.js", "const a = 1; export { a as 'module.exports' };")
            .command(&["test", "--jobs", "1"])
            .env("PI_HARNESS_DEBUG", "1"),
    )
    .exits(0);
    let lines: Vec<_> = ran.stderr.lines().collect();
    assert_eq!(lines.len(), cases.len() + 1, "{}", ran.stderr);
    for (line, (_, reason)) in lines.iter().zip(cases) {
        assert!(
            line.starts_with("pi-harness: a host was retired: ") && line.ends_with(reason),
            "{line}"
        );
    }
    assert!(
        lines[cases.len()].contains("13 of 13 sessions could not hand their Pi on"),
        "{}",
        ran.stderr
    );
}

#[test]
fn an_extension_inside_a_fixture_adds_nothing_to_the_cache() {
    let project = Project::new();
    project.write("fixture/.pi/extensions/only-in-a-fixture.ts", command_that(""));
    project
        .write(
            "a.pi.yaml",
            "fixture: fixture\ndiscover: true\nmodes: [session, rpc]\nscript: [{ when: /go }]",
        )
        .run(&["test"])
        .exits(0);
    let mut compiled = toolchain().cache().root().join("compiled/jiti").read_dir().unwrap();
    assert!(
        !compiled.any(|file| file
            .unwrap()
            .file_name()
            .to_string_lossy()
            .contains("only-in-a-fixture"))
    );
}
