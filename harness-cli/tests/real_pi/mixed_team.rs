//! One suite on every system: the committed snapshot was saved on Linux.
//!
//! One Pi is enough: this is about how paths and line ends are spelt.

use crate::support::{Project, repository};

const FILES: [&str; 3] = ["where.ts", "where.pi.yaml", "snapshots/where__paths@session.snap"];

#[test]
fn slashes_and_a_snapshot_from_linux_pass_with_either_kind_of_line_end() {
    for line_end in ["\n", "\r\n"] {
        let project = Project::new();
        for file in FILES {
            let text = std::fs::read_to_string(
                repository("harness-cli/tests/fixtures/mixed-team").join(file),
            )
            .unwrap();
            project.write(
                &format!("my tests/{file}"),
                text.replace("\r\n", "\n").replace('\n', line_end),
            );
        }
        project.run(&["test", "--coverage=lcov.info"]).exits(0).prints("1 passed");
        assert!(
            project.read("lcov.info").contains("SF:my tests/where.ts\n"),
            "{}",
            project.read("lcov.info")
        );
        project.write(
            "my tests/where.ts",
            project.read("my tests/where.ts").replace("\"notes\"", "\"other\""),
        );
        project.run(&["test"]).exits(1).prints("other/today.md");
    }
}
