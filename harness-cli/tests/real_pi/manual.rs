//! The scenarios that the manual shows, and the README's picture.

use std::fs;
use std::path::PathBuf;

use harness_process::DEFAULT_PI;
use harness_scenario::Scenario;

use crate::support::{Project, Ran, manual_pages, repository, toolchain};

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fence = format!("```{language}\n");
    page.match_indices(&fence)
        .map(|(at, _)| page[at + fence.len()..].split_once("```").unwrap().0)
        .collect()
}

#[test]
fn every_whole_scenario_passes_and_every_part_of_one_is_valid() {
    let project = Project::new();
    // The YAML on these pages is for CI services.
    let has_scenarios = |path: &PathBuf| !path.ends_with("ci.md") && !path.ends_with("tutorial.md");
    for path in manual_pages().into_iter().filter(has_scenarios) {
        let (page, folder) =
            (fs::read_to_string(&path).unwrap(), path.file_stem().unwrap().display());
        for block in blocks(&page, "yaml") {
            match block
                .lines()
                .next()
                .unwrap()
                .strip_prefix("# ")
                .filter(|name| name.ends_with(".pi.yaml"))
            {
                Some(name) => drop(project.write(&format!("{folder}/{name}"), block)),
                None => {
                    let rest = if block.lines().any(|line| line.starts_with("expect:")) {
                        ""
                    } else {
                        "expect: {}"
                    };
                    Scenario::parse(
                        &path.with_extension("yaml"),
                        format!("{block}{rest}").as_bytes(),
                    )
                    .unwrap();
                }
            }
        }
    }
    project.run(&["test"]).exits(0).prints("a rate limit is retried");
}

const FAULTY: &str = r#"export default function (pi) {
  let timer;
  pi.on("session_start", () => void (timer = setInterval(() => {}, 1000)));
  pi.on("session_shutdwn", () => clearInterval(timer));
}"#;

#[test]
fn the_picture_in_the_readme_is_what_check_prints() {
    let manifest =
        r#"{ "name": "my-tools", "version": "1.2.0", "pi": { "extensions": ["index.ts"] } }"#;
    let project = Project::new();
    project.write("package.json", manifest).write("index.ts", FAULTY);
    let mut check = project.command(&["check"]);
    let printed = Ran::of(check.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR")).exits(1).stdout;
    let printed = printed.replace(&toolchain().pi().version, DEFAULT_PI);

    let picture =
        anstyle_svg::Term::new().render_svg(&format!("$ npx pi-harness check\n{printed}"));

    let file = repository("docs/check.svg");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, &picture).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == picture, "run `cargo xtask picture`:\n{printed}");
}
