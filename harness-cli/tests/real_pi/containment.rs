//! Nothing that `check --deep` runs gets out of the run's folders.
//!
//! One Pi is enough: it is Node's functions that are wrapped.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use serde_json::json;

use crate::findings::project_with;

#[test]
fn deep_lets_no_write_program_signal_or_request_out_of_any_thread() {
    let project = project_with("escaping");
    project.write("outside/kept", "kept").write("outside/other", "");
    let permissions = |path| project.path(path).metadata().unwrap().permissions();
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    #[cfg(windows)]
    project.write("outside/socket", "");
    #[cfg(unix)]
    let socket = std::os::unix::net::UnixListener::bind(project.path("outside/socket")).unwrap();
    let mut bystander = std::process::Command::new(&crate::support::toolchain().node().path)
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let ports = [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
    let targets = json!({ "folder": project.path("outside"), "pid": bystander.id(), "tcp": ports[0], "udp": ports[1] });
    project.write("package/targets.json", targets.to_string());

    // Its tool does leave its programs running after an abort.
    let flags = ["--deep", "--trials", "3", "--allow", "abort-ignored,pi-api", "--json"];
    let report = project.run(&[&["check", "package"], &flags[..]].concat()).exits(1).json();

    drop(bystander.stdin.take());
    assert!(bystander.wait().unwrap().success(), "it was signalled");
    let [finding] = report["findings"].as_array().unwrap().as_slice() else { panic!("{report:#}") };
    assert!(
        finding["message"].as_str().unwrap().contains("theWorkerHasTried is not defined"),
        "{finding}"
    );
    assert!(report["doubts"].to_string().contains("after the output of `uname`"), "{report:#}");
    assert_eq!(
        (project.path("outside").read_dir().unwrap().count(), &*project.read("outside/kept")),
        (3, "kept")
    );
    assert_eq!(permissions("outside/other"), permissions("outside/kept"));
    [tcp.set_nonblocking(true), udp.set_nonblocking(true)].into_iter().for_each(Result::unwrap);
    let arrivals = [tcp.accept().map(drop), udp.recv(&mut [0]).map(drop)];
    assert_eq!(
        arrivals.map(|arrival| arrival.map_err(|error| error.kind())),
        [Err(ErrorKind::WouldBlock); 2]
    );
    #[cfg(unix)]
    assert_eq!(
        socket.set_nonblocking(true).and(socket.accept()).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
}
