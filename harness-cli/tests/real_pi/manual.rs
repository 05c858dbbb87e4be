//! The scenarios that the README and the manual show.

use std::fs;

use harness_scenario::Scenario;

use crate::support::{Project, repository, toolchain};

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fence = format!("```{language}\n");
    page.match_indices(&fence)
        .map(|(at, _)| page[at + fence.len()..].split_once("```").unwrap().0)
        .collect()
}

#[test]
fn every_whole_scenario_passes_and_every_part_of_one_is_valid() {
    let project = Project::new();
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    // The YAML on that page is for CI services.
    for path in pages.chain([repository("README.md")]).filter(|path| !path.ends_with("ci.md")) {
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
    project.run(&["test"]).exits(0).prints("asks before sudo");
}

#[test]
fn the_readme_shows_the_failure_as_it_is_printed() {
    let (project, readme) = (Project::new(), fs::read_to_string(repository("README.md")).unwrap());
    project.write("gate.pi.yaml", blocks(&readme, "yaml")[0].replace(r#""No""#, r#""Yes""#));
    let version = toolchain().pi().version.clone();
    let printed = project.run(&["test"]).exits(1).stdout.replace(&format!(" --pi {version}"), "");
    assert!(
        printed.replace(&version, "1.11.0").starts_with(blocks(&readme, "text")[0]),
        "{printed}"
    );
}
