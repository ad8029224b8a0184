//! Chunks on the host, after the reader has copied them out of the ring.

use std::sync::Arc;
use std::vec::Vec;

use super::label::Labels;
use crate::host::decode::{Site, Words};
use crate::wire::{Header, UNIT};

/// Whole chunks, end to end, as they were in the ring.
pub(crate) type Batch = Vec<u32>;

/// The size in words past which a batch takes no more chunks.
pub(crate) const BATCH_WORDS: usize = 16 << 10;

/// The offset and header of each chunk in a batch, as far as they are whole.
pub(crate) fn headers(batch: &[u32]) -> impl Iterator<Item = (usize, Header)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let at = next;
        let header = Header::decode(batch.get(at..)?)?;
        next += header.chunk_words();
        (next <= batch.len()).then_some((at, header))
    })
}

/// Appends a chunk of zeros, and gives its columns to be filled.
pub(crate) fn append<'a>(batch: &'a mut Batch, header: &Header) -> &'a mut [u32] {
    let start = batch.len();
    batch.resize(start + header.chunk_words(), 0);
    batch[start + 2..][..10].copy_from_slice(bytemuck::cast_slice(&header.encode()));
    &mut batch[start + Header::WORDS..][..header.lanes as usize * (header.words as usize + 1)]
}

/// Starts to fetch the first `count` words, which the reader's core wrote, into this core's cache.
#[inline]
pub(crate) fn prefetch(words: &[u32], count: usize) {
    for line in words[..count.min(words.len())].chunks(UNIT / 4) {
        prefetch_line(line.as_ptr());
    }
}

#[inline]
pub(crate) fn prefetch_line(_at: *const u32) {
    // SAFETY: every x86-64 has SSE, and a prefetch changes nothing, whatever its address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch(_at.cast(), _MM_HINT_T1);
    }
}

/// Starts to fetch the header at `at`, which may count on from the first batch into the second.
#[inline]
pub(crate) fn prefetch_header(batches: &[Arc<Batch>], mut at: usize) {
    for batch in batches.iter().take(2) {
        match batch.get(at..at + Header::WORDS) {
            // A batch is not aligned, so the header's words may lie in two lines.
            Some(header) => return [2, 11].into_iter().for_each(|at| prefetch(&header[at..], 1)),
            None => at = at.saturating_sub(batch.len()),
        }
    }
}

/// The thread and the values of one lane of the chunk at `at`.
#[inline]
pub(crate) fn lane<'a>(
    batch: &'a [u32],
    at: usize,
    header: &Header,
    lane: u32,
) -> ([u32; 3], Words<'a>) {
    let lanes = header.lanes as usize;
    let columns = &batch[at + Header::WORDS..][..lanes * (header.words as usize + 1)];
    let values = columns.get(lanes + lane as usize..).unwrap_or_default();
    (header.thread(columns[lane as usize]), Words::new(values, lanes))
}

/// The z of a record that has an id, which no thread has. Its y is then the id, and its x counts its
/// thread in the dispatch. So whatever orders records by thread orders these by id.
pub(crate) const IDENTIFIED: u32 = u32::MAX;

/// A chunk with its numbers looked up.
#[derive(Clone)]
pub(crate) struct Chunk {
    pub header: Header,
    /// The offset in its batch.
    pub at: usize,
    /// How many of its records are delivered.
    pub shown: u32,
    pub site: &'static Site,
    pub kernel: &'static str,
    /// The dispatch's size, or zeros if it is not known.
    pub size: [u32; 3],
    pub labels: Labels,
    pub rank: Option<u32>,
}

impl Chunk {
    /// Where the word at `offset` of the first record's values is in the batch, if there is one.
    #[inline]
    pub fn column(&self, offset: u32) -> Option<u32> {
        let Header { words, lanes, .. } = self.header;
        (offset < words).then(|| (self.at + Header::WORDS) as u32 + (offset + 1) * lanes)
    }
}

/// A batch and the chunks of it that go to the sink.
pub(crate) struct Piece {
    pub batch: Arc<Batch>,
    pub chunks: Vec<Chunk>,
}

impl Piece {
    pub fn records(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.shown as usize).sum()
    }
}

/// One record, borrowed.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub chunk: &'a Chunk,
    /// See [`IDENTIFIED`].
    pub thread: [u32; 3],
    pub words: Words<'a>,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(batch: &'a [u32], chunk: &'a Chunk, index: u32) -> Self {
        let (thread, words) = lane(batch, chunk.at, &chunk.header, index);
        Self { chunk, thread, words }
    }

    #[inline]
    pub fn id(&self) -> Option<u32> {
        (self.thread[2] == IDENTIFIED).then_some(self.thread[1])
    }

    /// The thread's place in its dispatch, whether or not it has an id.
    #[inline]
    pub fn dispatch_id(&self) -> [u32; 3] {
        let [index, _, IDENTIFIED] = self.thread else { return self.thread };
        let [wide, high, _] = self.chunk.size.map(|axis| axis.max(1));
        [index % wide, index / wide % high, index / wide / high]
    }
}
