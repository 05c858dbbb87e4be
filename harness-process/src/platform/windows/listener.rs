//! A server that only this machine can reach.

use std::io;
use std::path::{Path, PathBuf};

use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};

use super::pipes::new_name;

/// A named pipe. Each client takes one instance of it.
pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

impl Listener {
    /// Gives the address too, as Node takes it.
    pub fn bind(_private_folder: &Path) -> io::Result<(Self, PathBuf)> {
        let name = new_name();
        let next = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        Ok((Self { name: name.clone(), next }, name.into()))
    }

    /// The next client.
    pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
        self.next.connect().await?;
        Ok(std::mem::replace(&mut self.next, ServerOptions::new().create(&self.name)?))
    }
}
