//! Packing and installing.
//!
//! One Pi is enough: the package manager does this work.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use harness_process::{Selection, Toolchain};
use harness_sandbox::*;

use crate::package;

#[tokio::test]
async fn a_folder_is_built_packed_and_installed_without_its_peers_and_is_left_as_it_was() {
    let scripts = json!({ "prepack": "echo 'not a tarball'", "postinstall": "echo > installed" });
    let manifest = json!({ "scripts": scripts, "peerDependencies": { "@test/nowhere": "*" } });
    let folder = package(manifest, &[]);
    let steps = Arc::new(Mutex::new(Vec::new()));
    let noted = steps.clone();
    let package = Package::new(folder.path())
        .on_progress(move |step| noted.lock().unwrap().push(step.to_owned()));
    let installed = package.install().await.unwrap();

    assert_eq!((installed.name(), installed.version()), ("@test/made", "1.2.3"));
    assert!(installed.dir().join("installed").exists());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    let steps = steps.lock().unwrap();
    assert!(steps[0].starts_with("packing "), "{steps:?}");
    assert!(steps.contains(&"installing test-made-1.2.3.tgz".to_owned()), "{steps:?}");

    let (dir, home) = (installed.dir(), installed.home().unwrap());
    drop(installed);
    assert!(dir.exists(), "a home keeps the package");
    drop(home);
    assert!(!dir.exists());
}

#[tokio::test]
async fn a_tarball_is_installed_and_its_scripts_can_be_turned_off() {
    let folder = package(json!({ "scripts": { "postinstall": "echo no luck&& exit 3" } }), &[]);
    let npm = Toolchain::resolve(&Selection::new()).await.unwrap().node().npm().unwrap();
    assert!(npm.arg("pack").cwd(folder.path()).finish().await.unwrap().exit.success());
    let tarball = Package::new(folder.path().join("test-made-1.2.3.tgz"));

    let error = tarball.clone().install().await.unwrap_err().to_string();
    assert!(error.contains("installing test-made-1.2.3.tgz failed: npm exited"), "{error}");
    assert!(error.contains("no luck"), "{error}");
    assert_eq!(tarball.install_scripts(false).install().await.unwrap().name(), "@test/made");
}

#[tokio::test]
async fn a_failing_prepack_is_an_error_with_its_output() {
    let folder = package(json!({ "scripts": { "prepack": "node -p 40+2&& exit 7" } }), &[]);
    let error = Package::new(folder.path()).install().await.unwrap_err();
    assert_eq!(error.kind(), FailureKind::Setup);
    assert!(error.to_string().contains("failed: npm exited with code 7"), "{error}");
    assert!(error.to_string().contains("\n42"), "{error}");
}

#[tokio::test]
async fn a_registry_that_hangs_up_is_an_error_with_npms_output() {
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", registry.local_addr().unwrap());
    std::thread::spawn(move || registry.incoming().for_each(drop));
    let npm = ["npm", &format!("--registry={url}"), "--noproxy=127.0.0.1", "--fetch-retries=0"];
    let error = Package::new("npm:made@1.0.0").npm(npm).install().await.unwrap_err().to_string();
    assert!(error.contains("installing made@1.0.0 failed"), "{error}");
    assert!(error.contains(&url), "{error}");
}

#[tokio::test]
async fn an_npm_command_that_is_missing_or_does_nothing_is_an_error() {
    let folder = package(json!({}), &[]);
    let error = async |npm: &[&str]| {
        Package::new(folder.path()).npm(npm).install().await.unwrap_err().to_string()
    };
    assert!(error(&["no-such-npm"]).await.contains("cannot start no-such-npm"));
    assert!(error(&["node", "-e", "", "--"]).await.ends_with("made 0 tarballs instead of one"));
    assert!(error(&[]).await.ends_with("the npm command is empty"));
}
