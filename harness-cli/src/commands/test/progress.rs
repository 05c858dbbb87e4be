//! A live line under the results, on a terminal.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use harness_scenario::report::one_line;
use harness_scenario::{Event, Reporter, Status};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Draws progress, and makes way whenever `inner` writes.
pub(super) struct Progress<R> {
    inner: R,
    bar: ProgressBar,
    running: BTreeMap<usize, String>,
    failed: usize,
}

impl<R> Progress<R> {
    pub(super) fn new(inner: R) -> Self {
        Self { inner, bar: ProgressBar::hidden(), running: BTreeMap::new(), failed: 0 }
    }

    fn start(&mut self, total: usize) -> io::Result<()> {
        let style = ProgressStyle::with_template("[{bar:20}] {pos}/{len} {elapsed}  {wide_msg}");
        self.bar = ProgressBar::with_draw_target(Some(total as u64), ProgressDrawTarget::stdout())
            .with_style(style.map_err(io::Error::other)?.progress_chars("=> "));
        self.bar.enable_steady_tick(Duration::from_millis(100));
        (self.running, self.failed) = Default::default();
        Ok(())
    }
}

impl<R: Reporter> Reporter for Progress<R> {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Started { total } => self.start(*total)?,
            Event::Running { index, case } => {
                self.running.insert(*index, one_line(case.scenario.name()));
            }
            Event::Result { index, result } => {
                self.running.remove(index);
                self.failed += usize::from(result.status != Status::Passed);
                self.bar.inc(1);
            }
            Event::Finished(_) => self.bar.finish_and_clear(),
            _ => {}
        }
        let failed = (self.failed > 0).then(|| format!("{} failed", self.failed));
        let words: Vec<_> =
            failed.iter().chain(self.running.values()).map(String::as_str).collect();
        self.bar.set_message(words.join(" · "));
        self.bar.suspend(|| self.inner.report(event))
    }
}
