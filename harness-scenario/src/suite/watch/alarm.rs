//! Wakes a watch when something may have changed. What did change is read from the disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harness_process::SetupError;
use harness_process::internal::RealPath;
use notify::event::ModifyKind;
use notify::{ErrorKind, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::{Instant, timeout};

/// An editor's save is several steps, closer together than this.
const QUIET: Duration = Duration::from_millis(15);
/// A file that is written all the time must not hold a run back for longer.
const PATIENCE: Duration = Duration::from_millis(200);

/// Watches folders one by one: never a file, which an atomic save replaces, and never a whole tree.
pub(super) struct Alarm {
    watcher: RecommendedWatcher,
    events: UnboundedReceiver<notify::Result<Event>>,
    watched: BTreeSet<PathBuf>,
    /// Folders in which anything matters.
    folders: BTreeSet<PathBuf>,
    /// Other paths that matter, with the folders above them.
    paths: BTreeSet<PathBuf>,
}

impl Alarm {
    pub(super) fn new() -> Result<Self, SetupError> {
        let (sender, events) = unbounded_channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.as_ref().is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.send(event);
            }
        });
        let watcher =
            watcher.map_err(|error| SetupError::new(format!("cannot watch files: {error}")))?;
        let (watched, folders, paths) = Default::default();
        Ok(Self { watcher, events, watched, folders, paths })
    }

    /// Listens to exactly these, and says whether a folder is new, in which it may have missed something.
    pub(super) fn aim<'a>(
        &mut self,
        folders: impl Iterator<Item = &'a PathBuf>,
        paths: impl Iterator<Item = &'a Path>,
    ) -> Result<bool, SetupError> {
        self.folders = folders.filter_map(|folder| folder.real().ok()).collect();
        self.paths.clear();
        let mut wanted = self.folders.clone();
        // A link may be redirected, and what it leads to may be written.
        for path in paths.flat_map(|path| [first_step(path), path.real().ok()]).flatten() {
            wanted.extend(path.parent().map(Path::to_owned));
            self.paths.extend(path.ancestors().map(Path::to_owned));
        }
        for folder in self.watched.extract_if(.., |folder| !wanted.contains(folder)) {
            let _ = self.watcher.unwatch(&folder);
        }
        let mut added = false;
        for folder in &wanted - &self.watched {
            match self.watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => added |= self.watched.insert(folder),
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                    return Err(SetupError::new(format!(
                        "cannot watch {}: the system's limit on watched folders is reached; name fewer folders, or raise it",
                        folder.display()
                    )));
                }
                // It has just gone or cannot be read, so no scenario can read it either.
                Err(_) => {}
            }
        }
        Ok(added)
    }

    /// Waits for an event that matters, and then for the rest of its burst.
    pub(super) async fn ring(&mut self) -> Result<(), SetupError> {
        loop {
            let event = self.events.recv().await;
            if self.take(event.ok_or_else(|| SetupError::new("the file watcher has stopped"))?) {
                break;
            }
        }
        let deadline = Instant::now() + PATIENCE;
        while let Ok(Some(event)) = timeout(QUIET, self.events.recv()).await {
            self.take(event);
            if Instant::now() > deadline {
                break;
            }
        }
        Ok(())
    }

    /// Whether the event matters.
    fn take(&mut self, event: notify::Result<Event>) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.forget(Path::new("/"));
            return true;
        };
        if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
            event.paths.iter().for_each(|path| self.forget(path));
        }
        event.paths.iter().any(|path| {
            self.paths.contains(path)
                || path.ancestors().take(2).any(|folder| self.folders.contains(folder))
        })
    }

    /// A folder that comes back under the same name is another one, and needs a new watch.
    fn forget(&mut self, gone: &Path) {
        for folder in self.watched.extract_if(.., |folder| folder.starts_with(gone)) {
            let _ = self.watcher.unwatch(&folder);
        }
    }
}

/// The real name of `path` or, if its folder is missing, of the first folder that must appear.
fn first_step(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path).ok()?.ancestors().find_map(|step| {
        let folder = step.parent()?.real().ok().filter(|folder| folder.is_dir())?;
        Some(folder.join(step.file_name()?))
    })
}
