//! Reads the images that a prompt attaches: each is a path, or a `data:` URL.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_core::internal::head;
use harness_core::{Failure, FailureKind};
use harness_process::internal::{RealPath, write_file};

use crate::protocol::commands::Image;

const FORMATS: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

fn load(image: &str) -> Result<(Vec<u8>, infer::Type), Failure> {
    let refuse = |why: String| {
        FailureKind::Invalid.because(format!("cannot attach {}: {why}", head(image, 200)))
    };
    let bytes = match image.strip_prefix("data:").and_then(|url| url.split_once(";base64,")) {
        Some((_, data)) => {
            BASE64_STANDARD.decode(data).map_err(|error| refuse(error.to_string()))?
        }
        None => std::fs::read(image).map_err(|error| refuse(error.to_string()))?,
    };
    let format = infer::get(&bytes).filter(|format| FORMATS.contains(&format.mime_type()));
    Ok((
        bytes,
        format.ok_or_else(|| refuse("it is not a PNG, JPEG, GIF or WebP image".to_owned()))?,
    ))
}

pub(crate) fn attachment(image: &str) -> Result<Image, Failure> {
    let (bytes, format) = load(image)?;
    Ok(Image { data: BASE64_STANDARD.encode(bytes), mime_type: format.mime_type() })
}

/// The image as a file, for Pi's command line. One that is no file yet is written to `stem` and its ending.
pub fn attachment_file(image: &str, stem: &Path) -> Result<PathBuf, Failure> {
    let (bytes, format) = load(image)?;
    Path::new(image).real().or_else(|_| {
        let path = stem.with_extension(format.extension());
        Ok(write_file(&path, bytes).map(|()| path)?)
    })
}
