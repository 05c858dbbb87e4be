//! A client's limits.

use std::time::Duration;

use harness_core::MockUi;
use harness_process::{MAX_OUTPUT_BYTES, default_timeout};

/// How an [`RpcClient`](crate::RpcClient) treats its process.
#[must_use]
pub struct RpcOptions {
    pub(super) timeout: Duration,
    pub(super) max_output_bytes: usize,
    pub(super) ui: Option<MockUi>,
}

impl Default for RpcOptions {
    fn default() -> Self {
        Self { timeout: default_timeout(), max_output_bytes: MAX_OUTPUT_BYTES, ui: None }
    }
}

impl RpcOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long each wait may take. The default is `PI_HARNESS_TIMEOUT_MS`, or 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The most that Pi may write, on both pipes together. The default is 256 MiB.
    pub fn max_output_bytes(self, bytes: usize) -> Self {
        Self { max_output_bytes: bytes, ..self }
    }

    /// Answers every dialog. By default they wait for [`answer`](crate::RpcClient::answer).
    pub fn mock_ui(self, ui: MockUi) -> Self {
        Self { ui: Some(ui), ..self }
    }
}
