//! A pseudo-console.

use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    COORD, ClosePseudoConsole, CreatePseudoConsole, HPCON, ResizePseudoConsole,
};

#[derive(Debug)]
pub(super) struct Terminal(pub(super) HPCON);

fn coordinates((cols, rows): (u16, u16)) -> COORD {
    COORD { X: cols.cast_signed(), Y: rows.cast_signed() }
}

fn checked(result: i32) -> io::Result<()> {
    if result < 0 {
        Err(io::Error::other(format!("the pseudo-console failed ({result:#x})")))
    } else {
        Ok(())
    }
}

impl Terminal {
    pub(super) fn open(
        size: (u16, u16),
        keys: &impl AsRawHandle,
        screen: &impl AsRawHandle,
    ) -> io::Result<Self> {
        let mut console = 0;
        // SAFETY: both handles are open, and the console makes its own copies.
        checked(unsafe {
            CreatePseudoConsole(
                coordinates(size),
                keys.as_raw_handle(),
                screen.as_raw_handle(),
                0,
                &mut console,
            )
        })?;
        Ok(Self(console))
    }

    pub(super) fn resize(&self, size: (u16, u16)) -> io::Result<()> {
        // SAFETY: the console is open.
        checked(unsafe { ResizePseudoConsole(self.0, coordinates(size)) })
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let console = self.0;
        // SAFETY: nothing uses it after this. Older versions of Windows wait here until all output has been read.
        let _ = std::thread::Builder::new().spawn(move || unsafe { ClosePseudoConsole(console) });
    }
}
