//! Scenarios reach all of Pi's extension API, and most lines of its examples.

use std::collections::BTreeSet;

use harness_scenario::Scenario;

use crate::support::{Project, cases, toolchain};

const INTERFACES: [&str; 5] = [
    "ExtensionAPI",
    "ExtensionContext",
    "ExtensionCommandContext",
    "ExtensionToolContext",
    "ExtensionUIContext",
];

fn is_before_one() -> bool {
    toolchain().pi().version.starts_with("0.")
}

/// The events and the members that this Pi declares.
fn declared() -> BTreeSet<String> {
    let text =
        std::fs::read_to_string(toolchain().pi().dir.join("dist/core/extensions/types.d.ts"))
            .unwrap();
    let member = regex::Regex::new(r#"(?m)^    (?:on\(event: "|readonly )?(\w+)"#).unwrap();
    let bodies = INTERFACES.iter().filter_map(|name| {
        text.split_once(&format!("export interface {name} "))?.1.split_once("\n}")
    });
    bodies
        .flat_map(|(body, _)| member.captures_iter(body))
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn a_scenario_triggers_and_observes_each_event_and_method_that_pi_declares() {
    let folders = &[cases("api"), cases("api-1.x")][..if is_before_one() { 1 } else { 2 }];
    let mut observed = BTreeSet::new();
    for folder in folders {
        Project::new().run(&["test", folder]).exits(0);
        for scenario in Scenario::read(format!("{folder}/api.pi.yaml").as_ref()).unwrap() {
            observed.extend(
                scenario.node().to_value()["expect"]["json"]["seen.json"]
                    .as_object()
                    .unwrap()
                    .keys()
                    .cloned(),
            );
        }
    }
    let (declared, manual) = (
        declared(),
        std::fs::read_to_string(crate::support::repository("docs/reference/pi-api.md")).unwrap(),
    );
    assert!(declared.len() > 90, "{declared:?}");
    assert_eq!(
        Vec::from_iter(declared.difference(&observed)),
        Vec::<&String>::new(),
        "no scenario observes these"
    );
    let undocumented: Vec<_> =
        declared.iter().filter(|name| !manual.contains(&format!("{name}`"))).collect();
    assert_eq!(
        undocumented,
        Vec::<&String>::new(),
        "docs/reference/pi-api.md does not say how to test these"
    );
}

#[test]
fn pis_own_extensions_are_refused_where_it_has_none() {
    let ran = Project::new().run(&["test", &cases("api-1.x/mcp.pi.yaml"), "--mode", "session"]);
    if is_before_one() {
        ran.exits(2).prints("needs Pi 1.0 or later")
    } else {
        ran.exits(0)
    };
}

#[test]
fn http_time_models_and_the_user_are_within_reach() {
    Project::new().run(&["test", &cases("reach")]).exits(0);
}

#[test]
fn scenarios_with_no_helper_cover_most_lines_of_thirty_examples() {
    let project = Project::new();
    project.run(&["test", &cases("pi-examples"), "--coverage-min", "85"]).exits(0);
    assert!(project.read("coverage/lcov.info").matches("SF:").count() >= 30);
}

#[test]
fn coverage_counts_code_at_its_typescript_lines_over_all_modes() {
    let project = Project::new();
    let source = "// A comment
interface Unused {
  key: string;
}

export default (pi: any) => {
  pi.on('agent_end', (_: unknown, ctx: any) => {
    if (ctx.hasUI) {
      ctx.ui.notify('with');
    } else {
      console.error('without');
    }
  });
  pi.registerCommand('never', { handler: () => {
    throw new Error('not reached');
  } });
};";
    project.write("ext.ts", source).write("a.pi.yaml", "extensions: [ext.ts]\nmodes: [session, print]\nscript: [{ when: Hi, then: [{ says: Hi. }] }]");
    let ran =
        project.run(&["test", "--coverage", "out/lcov.info", "--html", "report.html"]).exits(0);
    assert!(
        ran.stdout.lines().any(|line| line.starts_with("ext.ts") && line.ends_with("  15")),
        "{}",
        ran.stdout
    );
    let lcov = project.read("out/lcov.info");
    assert!(
        ["SF:ext.ts\nFN:6,(module)\n", "\nDA:6,", "DA:9,1", "DA:11,1", "DA:15,0"]
            .iter()
            .all(|part| lcov.contains(part)),
        "{lcov}"
    );
    assert!(project.read("report.html").contains("not reached"));
    project.run(&["test", "--coverage-min", "99"]).exits(1).prints("99");
    project.run(&["test", "--coverage-min", "101"]).exits(2).prints("from 0 to 100");
}
