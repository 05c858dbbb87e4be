//! The compiler's findings, against the types of the real Pi that `PI_HARNESS_PI` names.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harness_compat::internal::{Mismatch, Survey};
use harness_process::internal::write_file;
use harness_process::{Scratch, Selection, Toolchain};

async fn toolchain() -> Toolchain {
    Toolchain::resolve(&Selection::new()).await.unwrap()
}

async fn mismatches(folder: &Path, listened: &[&str]) -> Vec<Mismatch> {
    Survey::of(folder, &toolchain().await).await.unwrap().mismatches(listened.iter().copied())
}

/// Each `file:line name` that a comment at the end of a line marks.
fn marked(folder: &Path) -> BTreeSet<String> {
    let mut marks = BTreeSet::new();
    for file in ["faulty.ts", "helper.ts", "untyped.js"] {
        for (index, line) in std::fs::read_to_string(folder.join(file)).unwrap().lines().enumerate()
        {
            marks.extend(
                line.split_once(" // ").map(|(_, name)| format!("{file}:{} {name}", index + 1)),
            );
        }
    }
    marks
}

#[tokio::test]
async fn each_name_that_pi_lacks_is_found_at_its_line_and_nothing_else_is() {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/package");
    let found = mismatches(&folder, &["turn_end", "session_switch", "computed"]).await;
    let sites =
        found.iter().flat_map(|one| one.sites.iter().map(|site| format!("{site} {}", one.name)));
    assert_eq!(sites.collect::<BTreeSet<_>>(), marked(&folder));

    let about = |name: &str| found.iter().find(|one| one.name == name).unwrap();
    assert_eq!(about("computed").what, "Pi never emits `computed`, so its handler never runs");
    assert_eq!(about("session_strat").fix, "the nearest name that Pi has is `session_start`");
    assert!(about("expandTools").fix.ends_with("`app.tools.expand`"), "{:?}", about("expandTools"));
    assert_eq!(about("getApiKey").what, "Pi's `ModelRegistry` has no `getApiKey`");
    assert!(about("getApiKey").change.as_ref().unwrap().contains("getApiKeyAndHeaders"));
}

#[tokio::test]
async fn pis_own_examples_have_no_finding_and_a_write_has_one_only_where_it_throws() {
    let (toolchain, scratch) = (toolchain().await, Scratch::new().unwrap());
    let examples = toolchain.pi().dir.join("examples/extensions");
    let manifest =
        serde_json::json!({ "pi": { "extensions": [examples, "./writes.ts"] } }).to_string();
    write_file(&scratch.path().join("package.json"), manifest).unwrap();
    let writes = r#"import type { AgentSession } from "@earendil-works/pi-coding-agent";
        export const write = (session: AgentSession) => {
            session.agent = session.agent;
            session.agent.state.systemPrompt = "Be brief.";
            session.sessionId = "mine";
        };"#;
    write_file(&scratch.path().join("writes.ts"), writes).unwrap();
    let survey = Survey::of(scratch.path(), &toolchain).await.unwrap();
    assert!(survey.files() > 50, "the examples were not read");
    let names: Vec<_> = survey.mismatches([]).into_iter().map(|one| one.name).collect();
    let is_before_one = toolchain.pi().version.starts_with("0.");
    assert_eq!(names, ["systemPrompt", "sessionId"][usize::from(is_before_one)..]);
}
