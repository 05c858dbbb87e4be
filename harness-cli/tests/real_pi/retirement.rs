//! A failure that may have broken a warm host costs one test, and not those after it.
//!
//! One Pi is enough: it compares process ids.

use crate::support::Project;

#[test]
fn a_host_serves_on_after_an_unmet_expectation_and_after_no_other_failure() {
    let project = Project::new();
    let hosts = project.path("hosts");
    project
        .write(
            "ext.ts",
            format!(
                "import {{ appendFileSync }} from 'node:fs';
                export default (pi) => {{
                  appendFileSync({hosts:?}, `${{process.pid}}\n`);
                  pi.registerCommand('throw', {{ handler: async () => {{ throw new Error('no'); }} }});
                }};"
            ),
        )
        .write(
            "a.pi.yaml",
            "extensions: [ext.ts]
tests:
  - { name: unmet, expect: { retries: 1 } }
  - { name: judged after the shutdown, script: [{ when: /throw }] }
  - { name: described, script: [{ when: /throw }], expect: { extensionErrors: [{ error: 'no' }] } }
  - { name: judged at once, script: [{ when: Hi }] }
  - { name: last, script: [] }",
        );
    project.run(&["test", "--jobs", "1"]).exits(1).prints("2 passed, 3 failed");
    let hosts = project.read("hosts");
    let hosts: Vec<_> = hosts.lines().collect();
    let is_kept: Vec<_> = hosts.windows(2).map(|pair| pair[0] == pair[1]).collect();
    assert_eq!(is_kept, [true, false, true, false]);
}
