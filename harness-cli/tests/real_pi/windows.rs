//! What only Windows has: `.cmd` shims, variables in any case, locked files and a console.
#![allow(unsafe_code, reason = "std cannot press Ctrl+C")]

use std::process::Command;

use windows_sys::Win32::System::Console::{
    AttachConsole, CTRL_C_EVENT, FreeConsole, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler,
};

use crate::support::{Project, Ran};

const CONSOLE: &str = "PRESS_CTRL_C_ON_THE_CONSOLE_OF";

/// Only a process on that console can, and this one must keep its own.
pub(crate) fn press_ctrl_c(pid: u32) {
    let mut helper = Command::new(std::env::current_exe().unwrap());
    Ran::of(helper.args(["--ignored", "--exact", "windows::finger"]).env(CONSOLE, pid.to_string()))
        .exits(0)
        .prints("1 passed");
}

#[test]
#[ignore = "it is no test, but the program that presses Ctrl+C for the tests of stopping"]
fn finger() {
    // SAFETY: none of these takes a pointer.
    unsafe {
        FreeConsole();
        assert_ne!(AttachConsole(std::env::var(CONSOLE).unwrap().parse().unwrap()), 0);
        SetConsoleCtrlHandler(None, 1);
        assert_ne!(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0), 0);
    }
}

fn passes(extension: &str, scenario: &str) -> Project {
    let project = Project::new();
    std::fs::create_dir(project.path("tmp")).unwrap();
    project
        .write("ext.ts", extension)
        .write("a.pi.yaml", format!("extensions: [ext.ts]\nmodes: [session, rpc]\n{scenario}"));
    Ran::of(project.command(&["test"]).env("TMP", project.path("tmp"))).exits(0).prints("2 passed");
    project
}

#[test]
fn a_shim_is_found_only_by_a_shell_and_a_program_gets_its_arguments_as_they_were() {
    let extension = r#"import { spawnSync } from "node:child_process";
export default (pi) => pi.registerCommand("go", { async handler(_, ctx) {
  const tell = ({ error, stdout }) => ctx.ui.notify(error?.code ?? String(stdout).trim());
  for (const name of ["pi", "npm", "tool", "git", "npx"]) tell(spawnSync(name, ["-p", "a"]));
  for (const name of ["pi", "npm", "tool", "git"]) tell(spawnSync(`${name} -p "b c"`, { shell: true }));
  tell(await pi.exec("git", ['say "é"', "", "%PATH%", "a\\"]));
  tell(spawnSync(process.execPath, [process.argv[1], "-p", "d"]));
} });"#;
    let scenario = r#"mockPi: [{ output: fake }]
mockCommands: { npm: [{ stdout: n }], tool.cmd: [{ stdout: t }], git: [{ stdout: g }], npx.exe: [{ stdout: x }] }
script: [{ when: /go }]
expect:
  ui: [{ args: [ENOENT] }, { args: [ENOENT] }, { args: [ENOENT] }, { args: [g] }, { args: [x] },
       { args: [fake] }, { args: [n] }, { args: [t] }, { args: [g] }, { args: [g] }, { args: [fake] }]
  spawns:
  - { command: git }
  - { command: npx }
  - { command: pi, args: [-p, b c] }
  - { command: npm, args: [-p, b c] }
  - { command: tool, args: [-p, b c] }
  - { command: git, args: [-p, b c] }
  - { command: git, args: ['say "é"', "", "%PATH%", 'a\'] }
  - { command: pi, args: [-p, d] }"#;
    passes(extension, scenario);
}

#[test]
fn the_home_is_isolated_and_a_variable_is_the_same_in_any_case() {
    let extension = r#"import { homedir, tmpdir } from "node:os";
export default (pi) => pi.registerCommand("go", { async handler(_, ctx) {
  const { APPDATA, LOCALAPPDATA, PATH } = process.env;
  const names = Object.keys(process.env).filter((name) => /^path$/i.test(name));
  ctx.ui.notify([homedir(), APPDATA, LOCALAPPDATA, tmpdir(), names.length, PATH.split(";").at(-1)].join("\n"));
} });"#;
    let scenario = r#"env: { path: mine }
script: [{ when: /go }]
expect:
  ui: [{ args: [{ $matches: "^{{home}}\n{{home}}/AppData/Roaming\n{{home}}/AppData/Local\n.*/pi-harness-\\w+/tmp\n1\nmine$" }] }]"#;
    passes(extension, scenario);
}

#[test]
fn a_file_that_is_still_open_fails_no_test_and_is_swept_up() {
    let extension = r#"import { DatabaseSync } from "node:sqlite";
export default (pi) => pi.on("session_start", (_, ctx) => {
  (globalThis.kept = new DatabaseSync(`${ctx.cwd}/state.db`)).exec("create table t (a)");
});"#;
    let project = passes(extension, "expect: { tools: [] }");
    project.write("ext.ts", "export default () => {};");
    Ran::of(project.command(&["test"]).env("TMP", project.path("tmp"))).exits(0);
    assert_eq!(project.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn doctor_says_whether_git_for_windows_is_there() {
    let project = Project::new();
    let node = crate::support::toolchain().node().path.with_file_name("");
    let doctor = || {
        let mut doctor = project.command(&["doctor"]);
        Ran::of(
            doctor
                .env("PATH", &node)
                .envs(["ProgramFiles", "ProgramFiles(x86)"].map(|name| (name, project.path("")))),
        )
        .exits(0)
    };
    doctor().prints("bash   is missing, so Pi's `bash` tool cannot run: install Git for Windows");
    project.write("Git/bin/bash.exe", "");
    doctor().prints("Git/bin/bash.exe");
}
