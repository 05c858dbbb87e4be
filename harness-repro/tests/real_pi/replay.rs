//! Replays, and the choice of Pi that they depend on.
//!
//! One Pi is enough: this is about fingerprints. What a trial makes of Pi is in `trials`.

use harness_process::{Selection, Toolchain};
use harness_repro::{Error, Minimality, Status};
use serde_json::json;

use crate::support::{Case, IDLE, THROWS};

#[tokio::test]
async fn a_replay_runs_the_selection_and_refuses_each_kind_of_drift() {
    let faulty = format!("if (!fs.existsSync(here + 'cured')) {THROWS}");
    let case = Case::new(&[("faulty", &faulty), ("idle", IDLE)]).set("watch", json!(["lock"]));
    case.write("lock", "1");
    let mut report = case.reduce().await.report;

    std::fs::remove_file(case.path("idle.ts")).unwrap();
    let replayed = case.replay("first").await.unwrap();
    assert_eq!(
        (replayed.status, replayed.minimality),
        (Status::Reproduced, Minimality::NotChecked)
    );
    assert_eq!((replayed.trials, replayed.selected), (2, vec!["faulty".to_owned()]));
    case.write("cured", "");
    assert_eq!(case.replay("second").await.unwrap().exit_code(), 1);

    let node = report["host"]["node"].as_str().unwrap().to_owned();
    report["host"]["node"] = json!("20.0.0");
    case.write("out/report.json", &report.to_string());
    let drift = Error::Drift(vec![format!("Node was 20.0.0 and is now {node}")]);
    assert_eq!(case.replay("never").await, Err(drift));

    case.write("lock", "2");
    case.write("faulty.ts", "");
    let changed =
        ["faulty.ts", "lock"].map(|name| format!("{} has changed", case.path(name).display()));
    assert_eq!(case.replay("never").await, Err(Error::Drift(changed.into())));
    assert!(!case.path("never").exists());
}

#[tokio::test]
#[cfg_attr(windows, ignore = "its wrapper is a script for `sh`")]
async fn a_command_has_its_version_recorded_and_a_cli_file_its_fingerprint() {
    let toolchain = Toolchain::resolve(&Selection::new()).await.unwrap();
    let (cli, version) = (toolchain.pi().cli(), &toolchain.pi().version);
    let case = |pi| Case::new(&[("faulty", THROWS)]).set("maxTrials", json!(2)).set("pi", pi);

    let wrapped = case(json!({ "command": "./bin/pi" }));
    wrapped.write("bin/pi", &format!("#!/bin/sh\nexec node {cli:?} \"$@\""));
    #[cfg(unix)]
    std::fs::set_permissions(
        wrapped.path("bin/pi"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let outcome = wrapped.reduce().await;
    outcome.judged("fail", "");
    assert_eq!(outcome.report["fingerprints"].as_object().unwrap().len(), 1);
    wrapped.write("bin/pi", "#!/bin/sh\necho 99.0.0");
    let drift = Error::Drift(vec![format!("Pi was {version} and is now 99.0.0")]);
    assert_eq!(wrapped.replay("never").await, Err(drift));

    let mut overridden = case(json!({ "command": "not-installed" }));
    overridden.options = overridden.options.pi(cli.to_str().unwrap());
    for case in [overridden, case(json!({ "cli": cli }))] {
        let report = case.set("maxTrials", json!(1)).reduce().await.report;
        assert_eq!(report["scenario"]["pi"], json!({ "cli": cli }));
        assert!(report["fingerprints"][cli.to_str().unwrap()].is_string());
    }
}
