//! Word of what takes long.

use std::sync::Arc;

/// Receives a line about each long step.
pub(crate) type Reporter = Arc<dyn Fn(&str) + Send + Sync>;
