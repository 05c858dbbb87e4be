//! Holds replies back until the test lets them go.

use std::sync::Arc;

use parking_lot::Mutex;

/// Holds back every reply that was given it with `hold`. Clones are handles to the same gate.
#[derive(Clone, Default)]
pub struct Gate(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    open: bool,
    waiting: Vec<Box<dyn FnOnce() + Send>>,
}

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the held replies go, and all later ones.
    pub fn release(&self) {
        let mut state = self.0.lock();
        state.open = true;
        state.waiting.drain(..).for_each(|wake| wake());
    }

    pub(crate) fn on_release(&self, wake: impl FnOnce() + Send + 'static) {
        let mut state = self.0.lock();
        if state.open { wake() } else { state.waiting.push(Box::new(wake)) }
    }
}

impl std::fmt::Debug for Gate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gate").finish_non_exhaustive()
    }
}
