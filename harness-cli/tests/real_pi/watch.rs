//! `test --watch`. A run that should not have happened shows in place of the next one expected.
//!
//! One Pi is enough: these follow the files that Node loaded.

use std::fs;
use std::io::Write;

use crate::running::Running;
use crate::support::Project;

struct Watching {
    running: Running,
    project: Project,
    /// Files are made whole here and then moved, so that a slow machine cannot show half of one.
    aside: Project,
}

impl Watching {
    fn start(files: &[(&str, &str)], options: &[&str]) -> Self {
        let project = Project::new();
        files.iter().for_each(|(path, text)| _ = project.write(path, text));
        let running = Running::start(project.command(&["test", "--watch"]).args(options));
        Self { running, project, aside: Project::without_pi() }
    }

    /// Saves as editors do, with the folders that are missing.
    fn save(&self, path: &str, text: &str) -> &Self {
        self.aside.write(path, text);
        let steps = std::path::Path::new(path).ancestors().filter_map(|step| step.to_str());
        let new = steps.take_while(|step| *step == path || !self.project.path(step).exists());
        let top = new.last().unwrap();
        fs::rename(self.aside.path(top), self.project.path(top)).unwrap();
        self
    }

    fn append(&self, path: &str, text: &str) -> &Self {
        let file = fs::File::options().append(true).open(self.project.path(path));
        file.unwrap().write_all(text.as_bytes()).unwrap();
        self
    }

    fn remove(&self, path: &str) -> &Self {
        fs::rename(self.project.path(path), self.aside.path(&path.replace('/', "-"))).unwrap();
        self
    }

    /// Asserts the verdicts of the next run, and gives its output.
    #[track_caller]
    fn runs(&self, expected: &[&str]) -> String {
        let lines = self.running.until("Watching");
        let is_verdict =
            |line: &&String| ["PASS", "FAIL", "INVALID"].iter().any(|word| line.starts_with(word));
        let verdict = |line: &String| line.split("  ").take(2).collect::<Vec<_>>().join(" ");
        let mut verdicts: Vec<_> = lines.iter().filter(is_verdict).map(verdict).collect();
        verdicts.sort();
        assert_eq!(verdicts, expected, "\n{}", lines.join("\n"));
        lines.join("\n")
    }
}

/// An extension whose one command is named by what `module` exports.
fn named_by(module: &str) -> String {
    format!(
        "import {{ name }} from '{module}';\nexport default (pi) => pi.registerCommand(name, {{ handler() {{}} }});"
    )
}

fn loading(extension: &str) -> String {
    format!("extensions: [{extension}]\nexpect: {{ commands: [good] }}\n")
}

const GOOD: &str = "export const name = 'good';";
const BAD: &str = "export const name = 'bad';";
const PLAIN: &str = "expect: { commands: [] }\n";

#[test]
fn a_change_reruns_the_scenarios_that_import_the_file_and_no_others() {
    let watch = Watching::start(
        &[
            ("tests/a.pi.yaml", &loading("../src/a.ts")),
            ("tests/b.pi.yaml", &loading("../src/b.mjs")),
            ("src/a.ts", &named_by("./lib/middle")),
            ("src/lib/middle.ts", "export * from './deep.js';"),
            ("src/lib/deep.ts", GOOD),
            ("src/b.mjs", &named_by("./name.mjs")),
            ("src/name.mjs", GOOD),
        ],
        // The one warm host has seen every file before, and must still report it.
        &["tests", "--jobs=1"],
    );
    watch.runs(&["PASS a", "PASS b"]);
    let output = watch.save("src/lib/deep.ts", BAD).runs(&["FAIL a"]);
    assert!(output.contains("Changed: src/lib/deep.ts\n"), "{output}");
    let output = watch.save("src/name.mjs", BAD).runs(&["FAIL b"]);
    assert!(output.contains("(2 failing in all)"), "{output}");
    watch.save("src/unused.ts", GOOD).save("tests/notes.md", "");
    fs::read(watch.project.path("src/a.ts")).unwrap();
    watch.save("src/name.mjs", GOOD).runs(&["PASS b"]);
    watch.append("src/b.mjs", "\n").runs(&["PASS b"]);
    watch.remove("src/lib").runs(&["FAIL a"]);
    watch.save("src/lib/middle.ts", GOOD).runs(&["PASS a"]);
    watch.save("src/lib/middle.ts", BAD).runs(&["FAIL a"]);
    watch.running.press_ctrl_c();
    let (status, rest) = watch.running.finish();
    assert_eq!((status.code(), rest.as_str()), (Some(130), ""));
}

#[test]
fn what_was_missing_is_picked_up_when_it_appears() {
    let watch = Watching::start(&[("a.pi.yaml", &loading("ext/a.ts"))], &[]);
    watch.runs(&["FAIL a"]);
    watch.save("ext/a.ts", &named_by("../later/name")).runs(&["FAIL a"]);
    watch.save("later/name.ts", "export * from 'dependency';").runs(&["FAIL a"]);
    watch.aside.write("node_modules/dependency/index.js", "exports.name = 'good';");
    watch.save("node_modules/dependency/package.json", "{}").runs(&["PASS a"]);

    watch.save("new/b.pi.yaml", "scrip: []").runs(&["INVALID new/b.pi.yaml"]);
    watch
        .save("new/b.pi.yaml", &format!("fixture: data\n{PLAIN}"))
        .runs(&["INVALID new/b.pi.yaml"]);
    watch.save("new/data/file.txt", "").runs(&["PASS b"]);
    watch.save("node_modules/dependency/c.pi.yaml", PLAIN);
    assert!(watch.remove("a.pi.yaml").runs(&[]).contains("Changed: a.pi.yaml"));
    watch.save("ext/a.ts", "").append("new/b.pi.yaml", "\n").runs(&["PASS b"]);
}

#[test]
fn skills_fixtures_and_packages_are_followed_in_the_real_cli_too() {
    let skill = |name: &str| format!("---\nname: {name}\ndescription: Helps.\n---\nText.");
    let watch = Watching::start(
        &[
            ("skill.pi.yaml", "skills: [one]\nexpect: { skills: [one] }"),
            ("one/SKILL.md", &skill("one")),
            ("fixture.pi.yaml", "fixture: data\nexpect: { files: { sub/x: null } }"),
            ("data/y", ""),
            ("package.pi.yaml", &loading(".")),
            ("package.json", r#"{ "pi": { "extensions": ["./src"] } }"#),
            ("src/a.ts", &named_by("../name")),
            ("rpc.pi.yaml", &format!("modes: [rpc]\n{}", loading("cli.ts"))),
            ("cli.ts", &named_by("./cli-name")),
            ("name.ts", GOOD),
            ("cli-name.ts", GOOD),
        ],
        &["--jobs=1"],
    );
    watch.runs(&["PASS fixture", "PASS package", "PASS rpc", "PASS skill"]);
    watch.save("one/SKILL.md", &skill("two")).runs(&["FAIL skill"]);
    watch.save("data/sub/x", "").runs(&["FAIL fixture"]);
    watch.remove("data/sub/x").runs(&["PASS fixture"]);
    watch.save("src/b.ts", "throw 1").runs(&["FAIL package"]);
    watch.save("package.json", r#"{"pi":{"extensions":["src/a.ts"]}}"#).runs(&["PASS package"]);
    watch.save("cli-name.ts", BAD).runs(&["FAIL rpc"]);
}

#[test]
fn its_own_snapshots_and_reports_start_no_run() {
    // The fixture holds them all.
    let watch = Watching::start(
        &[("a.pi.yaml", &format!("fixture: .\nsnapshot: true\n{PLAIN}")), ("data", "")],
        &["--update", "--junit=out/r.xml", "--html=r.html"],
    );
    assert!(watch.runs(&["PASS a"]).contains("wrote snapshots/"));
    assert!(watch.save("data", "new").runs(&["PASS a"]).contains("Changed: data\n"));
    assert!(watch.remove("snapshots").runs(&["PASS a"]).contains("wrote snapshots/"));
    watch.save("a.pi.yaml", "expect: { tools: [nothing] }").runs(&["FAIL a"]);
    let report = watch.project.read("out/r.xml");
    assert!(report.contains(r#"tests="1" skipped="0" failures="1""#), "{report}");
}

#[test]
fn a_change_during_a_run_is_not_lost_and_an_extensions_own_writes_come_to_rest() {
    let extension = "import fs from 'node:fs'; import { name } from './name';
        export default (pi) => {
          const [state, source] = ['state.json', 'name.ts'].map((file) => `${process.env.HERE}/${file}`);
          fs.writeFileSync(state, `${Number(fs.readFileSync(state, 'utf8')) + 1}`);
          if (name === 'bad') fs.writeFileSync(source, `export const name = 'good';`);
          pi.registerCommand(name, { handler() {} });
        };";
    let scenario = format!("env: {{ HERE: '{{{{dir}}}}' }}\n{}", loading("a.ts"));
    let files =
        [("a.pi.yaml", &*scenario), ("a.ts", extension), ("name.ts", BAD), ("state.json", "0")];
    let watch = Watching::start(&files, &[]);
    watch.runs(&["FAIL a"]);
    assert!(watch.runs(&["PASS a"]).contains("Changed: name.ts, state.json"));
    watch.runs(&["PASS a"]);
    watch.save("b.pi.yaml", PLAIN).runs(&["PASS b"]);
}
