//! Warms a host while the test runner is still starting.

use harness_process::internal::has_default_pi;
use harness_session::internal::take_retirement_notice;
use harness_session::{Error, TestSession, says, when};
use parking_lot::Mutex;
use tokio::task::JoinSet;

/// A session with no extension, whose host the first test takes over. Dropping it ends that session.
#[derive(Default)]
pub(crate) struct HeadStart(Mutex<JoinSet<()>>);

impl HeadStart {
    /// It installs no Pi, since no test may ever ask for this one.
    pub(crate) fn begin(&self, measures_coverage: bool) {
        if !has_default_pi() {
            return;
        }
        self.0.lock().spawn(async move {
            // What fails here fails the first test too, which reports it.
            let _ = rehearse(measures_coverage).await;
            // The notice counts the tests' sessions alone.
            take_retirement_notice().await;
        });
    }

    /// The first caller waits for the host. Later ones would gain nothing by that, and do not.
    pub(crate) async fn claim(&self) {
        let session = std::mem::take(&mut *self.0.lock());
        session.join_all().await;
    }
}

/// Pi loads its provider at the first turn, so there is one.
async fn rehearse(measures_coverage: bool) -> Result<(), Error> {
    let mut pi = TestSession::builder().coverage(measures_coverage).start().await?;
    pi.run([when("Hello", [says("Hello")])]).await?;
    pi.close().await.map(drop)
}
