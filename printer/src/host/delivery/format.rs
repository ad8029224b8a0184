//! Turns pieces into text, on a pool's threads while the delivering one looks up the next.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex};
use std::vec::Vec;

use rayon::ThreadPool;

use crate::host::record::chunk::{self, Chunk, Piece, View};
use crate::host::record::render::Style;
use crate::host::record::warp::WarpWriter;
use crate::host::unwind::lock;

/// A piece's text is written out at this size, however wide its lines are.
pub(super) const TEXT_BYTES: usize = 512 << 10;
/// How far ahead of its work a thread fetches records, which another core has written.
const WORDS_AHEAD: usize = 512;
/// For each thread, the most pieces that are under way.
const PIECES_AHEAD: usize = 3;

/// A piece, and the start of its text.
pub(super) struct Begun {
    pub piece: Piece,
    pub cursor: Cursor,
    pub text: Vec<u8>,
    /// The thread whose buffer that is.
    pub thread: usize,
}

#[derive(Default)]
pub(super) struct Formatting {
    /// In the order of their text.
    running: VecDeque<Receiver<std::thread::Result<Begun>>>,
    /// Empty buffers for each thread, which are likely to be in its cache still.
    spare: Arc<[Mutex<Vec<Vec<u8>>>]>,
}

impl Formatting {
    pub fn begin(&mut self, pool: &ThreadPool, piece: Piece, style: Style) {
        if self.spare.len() != pool.current_num_threads() {
            self.spare = (0..pool.current_num_threads()).map(|_| Mutex::default()).collect();
        }
        let ((sender, receiver), spare) = (sync_channel(1), self.spare.clone());
        self.running.push_back(receiver);
        let format = move || {
            let thread = rayon::current_thread_index().expect("the pool runs this");
            let mut text = lock(&spare[thread]).pop().unwrap_or_default();
            let mut cursor = Cursor::default();
            cursor.format(&piece, style, &mut text);
            Begun { piece, cursor, text, thread }
        };
        // A pool aborts the process at a panic.
        pool.spawn_fifo(move || _ = sender.send(catch_unwind(AssertUnwindSafe(format))));
    }

    /// The next piece. It waits for that if it `must`, or if too many are under way.
    pub fn next(&mut self, must: bool) -> Option<Begun> {
        let first = self.running.front()?;
        let waits = must || self.running.len() >= PIECES_AHEAD * self.spare.len();
        let result = if waits { first.recv().ok() } else { first.try_recv().ok() }?;
        self.running.pop_front();
        Some(result.unwrap_or_else(|payload| resume_unwind(payload)))
    }

    pub fn recycle(&self, thread: usize, text: Vec<u8>) {
        let spare = &mut *lock(&self.spare[thread]);
        if spare.len() < 2 * PIECES_AHEAD {
            spare.push(text);
        }
    }
}

/// How far a piece has been formatted.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    chunk: usize,
    lane: u32,
}

impl Cursor {
    pub fn has_ended(&self, piece: &Piece) -> bool {
        self.chunk == piece.chunks.len()
    }

    /// Formats records until the piece ends or `text` is full.
    pub fn format(&mut self, piece: &Piece, style: Style, text: &mut Vec<u8>) {
        let (batch, mut warps) = (&piece.batch[..], WarpWriter::default());
        self.run(piece, text, |chunk, lane, out| {
            if lane == 0 && chunk.shown > 1 {
                let ahead = batch.get(chunk.at + WORDS_AHEAD..).unwrap_or_default();
                chunk::prefetch(ahead, chunk.header.chunk_words());
                if warps.write(style, batch, chunk, out) {
                    return chunk.shown;
                }
            }
            style.write(View::new(batch, chunk, lane), out);
            1
        });
    }

    /// The same with `write`, which takes a chunk and a lane, and says how many lanes it wrote.
    #[inline]
    pub fn run(
        &mut self,
        piece: &Piece,
        text: &mut Vec<u8>,
        mut write: impl FnMut(&Chunk, u32, &mut Vec<u8>) -> u32,
    ) {
        while text.len() < TEXT_BYTES
            && let Some(chunk) = piece.chunks.get(self.chunk)
        {
            self.lane += write(chunk, self.lane, text);
            if self.lane == chunk.shown {
                *self = Self { chunk: self.chunk + 1, lane: 0 };
            }
        }
    }
}
