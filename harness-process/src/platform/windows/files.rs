//! Links, permissions and locks.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION,
};

/// Whether anyone may make a symbolic link.
pub const HAS_LINKS: bool = false;

pub(crate) fn temporary_folder() -> PathBuf {
    std::env::temp_dir()
}

/// Makes a symbolic link, which takes a right that most users lack.
pub fn link(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let is_folder = link.as_ref().with_file_name("").join(&target).is_dir();
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// Lets a home's compiler keep its files in `shared`, in place of `own`. The bridge's `compiler.mjs` reads the note.
pub(crate) fn share_compiled(shared: &Path, own: &Path) -> io::Result<()> {
    fs::create_dir(own)
        .and_then(|()| fs::write(own.join("shared"), shared.to_string_lossy().as_bytes()))
}

/// Creates a folder, which takes its rights from the one above it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// Lets the owner change a file, or list and change a folder.
pub fn make_writable(path: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    #[expect(
        clippy::permissions_set_readonly_false,
        reason = "here that only clears an attribute"
    )]
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

/// Writes a new file that can be run at once.
pub fn write_executable(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::write(path, content)
}

/// What to lock in order to own a folder, which itself cannot be locked.
pub(crate) fn lock_of(folder: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(folder.join(".lock"))
}

/// Whether a file could not be removed because something holds it.
pub(crate) fn is_held(error: &io::Error) -> bool {
    let held = [ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION];
    error.raw_os_error().is_some_and(|code| held.contains(&code.cast_unsigned()))
}

/// What tells a file from one that replaces it, and when it was last changed.
pub fn identity_and_change(file: &Metadata) -> (u64, Duration) {
    let changed = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (file.creation_time(), changed.unwrap_or_default())
}
