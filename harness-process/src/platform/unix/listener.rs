//! A server that only this machine can reach.

use std::io;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

/// A socket in a folder.
pub struct Listener(UnixListener);

impl Listener {
    /// Gives the address too, as Node takes it.
    pub fn bind(private_folder: &Path) -> io::Result<(Self, PathBuf)> {
        let path = private_folder.join("socket");
        Ok((Self(UnixListener::bind(&path)?), path))
    }

    /// The next client.
    pub async fn accept(&mut self) -> io::Result<UnixStream> {
        Ok(self.0.accept().await?.0)
    }
}
