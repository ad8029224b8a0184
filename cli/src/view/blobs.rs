//! The page's bulk: bytes that are deflated, and that the page unpacks when it needs them.

use std::io::Write;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

/// Browsers refuse a text of 512 MiB, and labour well before that.
const MOST_BYTES: usize = 400 << 20;
/// Higher levels take several times as long, for a tenth less.
const LEVEL: u8 = 1;

pub struct Blobs<W> {
    out: W,
    count: usize,
    bytes: usize,
}

impl<W: Write> Blobs<W> {
    pub fn new(out: W) -> Self {
        Self { out, count: 0, bytes: 0 }
    }

    /// Writes a blob, and gives its number.
    pub fn add(&mut self, bytes: &[u8]) -> Result<usize> {
        let text = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, LEVEL));
        self.bytes += text.len();
        ensure!(
            self.bytes <= MOST_BYTES,
            "the page would pass {} MiB, which is too much for a browser: choose a part with \
             --dispatch, --kernel or --thread",
            MOST_BYTES >> 20
        );
        let number = self.count;
        self.count += 1;
        writeln!(self.out, r#"<script type="text/plain" id="blob-{number}">{text}</script>"#)?;
        Ok(number)
    }
}
