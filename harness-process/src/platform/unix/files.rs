//! Links, permissions and locks.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::processes::tree;
use super::tree::Tree;

/// Whether anyone may make a symbolic link.
pub const HAS_LINKS: bool = true;

const SHORT_TEMPORARY_FOLDER: &str = "/tmp";
/// macOS allows a socket's path 104 bytes, and extensions put sockets under the home and `TMPDIR`.
const LONGEST_PORTABLE_TEMPORARY_FOLDER: usize = 24;

/// Where temporary folders go: the user's `TMPDIR`, unless its path would break what is put in it.
pub(crate) fn temporary_folder() -> PathBuf {
    let own = std::env::temp_dir();
    let real = dunce::canonicalize(&own).unwrap_or_else(|_| own.clone());
    let is_too_long =
        tree() == Tree::Portable && real.as_os_str().len() > LONGEST_PORTABLE_TEMPORARY_FOLDER;
    if is_too_long || std::env::join_paths([real]).is_err() {
        SHORT_TEMPORARY_FOLDER.into()
    } else {
        own
    }
}

/// Makes a symbolic link.
pub fn link(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    symlink(target, link)
}

/// Lets a home's compiler keep its files in `shared`, in place of `own`.
pub(crate) fn share_compiled(shared: &Path, own: &Path) -> io::Result<()> {
    symlink(shared, own)
}

/// Creates a folder that only its owner can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Lets the owner change a file, or list and change a folder.
pub fn make_writable(path: &Path) -> io::Result<()> {
    let entry = fs::metadata(path)?;
    let added = if entry.is_dir() { 0o700 } else { 0o200 };
    fs::set_permissions(path, fs::Permissions::from_mode(entry.mode() | added))
}

/// Writes a new file that can be run at once.
pub fn write_executable(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(0o755).open(path)?;
    file.write_all(content)?;
    // A thread that forks now copies the descriptor, and until it execs the file is "busy". The
    // lock lasts as long as any copy, so taking it again waits for them all.
    file.lock()?;
    drop(file);
    File::open(path)?.lock_shared()
}

/// What to lock in order to own a folder.
pub(crate) fn lock_of(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Whether a file could not be removed because something holds it.
pub(crate) fn is_held(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::ResourceBusy
        || error.raw_os_error() == Some(rustix::io::Errno::PERM.raw_os_error())
}

/// What tells a file from one that replaces it, and when it was last changed.
pub fn identity_and_change(file: &Metadata) -> (u64, Duration) {
    let seconds = file.ctime().try_into().unwrap_or_default();
    (file.ino(), Duration::new(seconds, file.ctime_nsec().try_into().unwrap_or_default()))
}
