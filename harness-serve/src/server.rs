//! The two ways for a client to reach the engine.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use harness_core::record::Coverage;
use harness_driver::internal::Socket;
use harness_process::internal::{Context, Listener};
use harness_process::{Scratch, SetupError};
use harness_scenario::internal::TestPage;
use serde_json::json;
use tokio::io::{copy, join, sink, stdin, stdout};
use tokio::task::JoinSet;

use crate::connection::serve;
use crate::session::Common;

/// An engine for TypeScript tests. It ends when its standard input does, and so with whatever started it.
#[derive(Default)]
pub struct Server {
    common: Arc<Common>,
}

impl Server {
    /// A server that measures the coverage of the Pis that it starts, or one that does not.
    pub fn new(measures_coverage: bool) -> Self {
        let coverage = measures_coverage.then(Arc::default);
        Self { common: Arc::new(Common { coverage, ..Common::default() }) }
    }

    /// A server that shuts down the sessions that its client leaves open, and prints their failures.
    #[doc(hidden)]
    pub fn closing_what_is_left() -> Self {
        Self { common: Arc::new(Common { closes_what_is_left: true, ..Common::default() }) }
    }

    /// A server that measures coverage, and collects the tests that its clients report for an HTML page.
    #[doc(hidden)]
    pub fn with_page(path: &Path) -> Result<Self, SetupError> {
        let (coverage, page) = (Some(Arc::default()), Some(TestPage::create(path)?.into()));
        Ok(Self { common: Arc::new(Common { coverage, page, ..Common::default() }) })
    }

    /// Writes that page, if there is one. `problem` is what fails the run besides its tests.
    #[doc(hidden)]
    pub fn write_page(&self, coverage: &Coverage, problem: Option<String>) -> std::io::Result<()> {
        self.common.page.as_ref().map_or(Ok(()), |page| page.lock().finish(coverage, problem))
    }

    /// Serves the process that started this one, over standard input and output.
    pub async fn serve_parent(&self) {
        serve(Arc::new(Socket::new(join(stdin(), stdout()))), None, self.common.clone()).await;
    }

    /// Serves whoever has the token, on a socket in a private folder or a named pipe. Both are printed as one line of JSON.
    pub async fn listen(&self) -> Result<(), SetupError> {
        let (folder, token) = (Scratch::new()?, uuid::Uuid::new_v4().to_string());
        let (mut listener, path) =
            Listener::bind(folder.path()).cannot("listen in", folder.path())?;
        writeln!(
            std::io::stdout(),
            "{}",
            json!({ "path": path.display().to_string(), "token": token })
        )
        .cannot("print", "the address")?;
        self.common.head_start.begin(self.common.coverage.is_some());
        let mut clients = JoinSet::new();
        let accepting = async {
            loop {
                let stream = listener.accept().await.cannot("listen on", &path)?;
                while clients.try_join_next().is_some() {}
                clients.spawn(serve(
                    Arc::new(Socket::new(stream)),
                    Some(token.clone()),
                    self.common.clone(),
                ));
            }
        };
        let ended = tokio::select! {
            failed = accepting => failed,
            _ = async { copy(&mut stdin(), &mut sink()).await } => Ok(()),
        };
        clients.shutdown().await;
        ended
    }

    /// The coverage of the sessions that have been closed.
    pub fn coverage(&self) -> Option<Coverage> {
        self.common.coverage.as_ref().map(|coverage| coverage.lock().clone())
    }
}
