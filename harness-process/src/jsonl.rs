//! Strict JSON Lines framing.
//!
//! Only a line feed ends a record: U+2028 and U+2029 are ordinary characters inside JSON strings.

use std::io::BufRead;

use harness_core::internal::{head, repair_surrogates};
use harness_core::{Failure, FailureKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The longest line that is accepted.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// Cuts a byte stream into lines, wherever its chunks happen to end.
#[derive(Debug)]
pub struct Framer {
    partial: Vec<u8>,
    max_line_bytes: usize,
}

impl Default for Framer {
    fn default() -> Self {
        Self::with_limit(MAX_LINE_BYTES)
    }
}

impl Framer {
    /// A framer that refuses lines of more than `max_line_bytes`.
    pub fn with_limit(max_line_bytes: usize) -> Self {
        Self { partial: Vec::new(), max_line_bytes }
    }

    /// The lines that `chunk` completes, without their `\n` or `\r\n`.
    pub fn push(&mut self, mut chunk: &[u8]) -> Result<Vec<Vec<u8>>, Failure> {
        let mut lines = Vec::new();
        while chunk.read_until(b'\n', &mut self.partial).is_ok_and(|read| read > 0) {
            let complete = self.partial.pop_if(|byte| *byte == b'\n').is_some();
            if self.partial.len() > self.max_line_bytes {
                let start = quote(&std::mem::take(&mut self.partial));
                let message = format!(
                    "Pi wrote a line of more than {} bytes, starting {start}",
                    self.max_line_bytes
                );
                return Err(FailureKind::Limit.because(message));
            }
            if complete {
                self.partial.pop_if(|byte| *byte == b'\r');
                lines.push(std::mem::take(&mut self.partial));
            }
        }
        Ok(lines)
    }

    /// What has arrived since the last line feed.
    pub fn partial(&self) -> &[u8] {
        &self.partial
    }
}

/// Parses one line. A lone surrogate, which JavaScript writes and JSON parsers refuse, becomes U+FFFD.
pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, serde_json::Error> {
    // Repaired first, since a part that is kept raw would be read without complaint, and fail later.
    match std::str::from_utf8(line) {
        Ok(text) => serde_json::from_str(&repair_surrogates(text)),
        Err(_) => serde_json::from_slice(line),
    }
}

/// One of our own messages, as it is sent.
pub fn line(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("a message has only text keys") + "\n"
}

/// The start of some bytes, in quotes and with escapes, for a message.
pub fn quote(bytes: &[u8]) -> String {
    const SHOWN: usize = 200;
    format!("{:?}", head(&String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN * 8)]), SHOWN))
}

/// Decodes a byte stream as text, holding back a character that a chunk cuts in two.
pub struct TextDecoder(encoding_rs::Decoder);

impl Default for TextDecoder {
    fn default() -> Self {
        Self(encoding_rs::UTF_8.new_decoder_without_bom_handling())
    }
}

impl TextDecoder {
    /// The text that `chunk` completes. Bytes that are not UTF-8 become U+FFFD.
    pub fn push(&mut self, chunk: &[u8]) -> String {
        let mut text =
            String::with_capacity(self.0.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
        let _ = self.0.decode_to_string(chunk, &mut text, false);
        text
    }
}
