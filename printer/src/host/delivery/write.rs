//! The last stage: pieces go to the capture and to the sink.

use std::sync::atomic::Ordering::Relaxed;
use std::vec::Vec;

use rayon::ThreadPool;

use super::Delivery;
use super::format::{Begun, Cursor, TEXT_BYTES};
use crate::host::record::Record;
use crate::host::record::chunk::{self, Chunk, Piece, View};
use crate::host::record::render::Style;
use crate::host::settings::Order;

/// About as many pieces as a round has.
const MOST_LISTS: usize = 80;

impl Delivery {
    /// Returns once the sink has these pieces, and all that were begun.
    pub(super) fn write(&mut self, mut pieces: Vec<Piece>) {
        pieces.retain(|piece| !piece.chunks.is_empty());
        let printer = self.printer.clone();
        let pool = printer.pool_for(pieces.iter().map(Piece::records).sum());
        if self.is_for_sink(&mut pieces, pool) {
            match printer.sink().style() {
                Some(style) => pieces.drain(..).for_each(|piece| self.begin(piece, style, pool)),
                None => pieces.iter().for_each(|piece| self.call_back(piece, &[])),
            }
        }
        pieces.into_iter().for_each(|piece| self.recycle(piece));
        self.write_formatted(true);
    }

    /// Shows pieces to the capture and to what holds text back, and says whether they go on.
    fn is_for_sink(&self, pieces: &mut Vec<Piece>, pool: Option<&ThreadPool>) -> bool {
        let printer = &self.printer;
        if let Some(tap) = &self.tap {
            tap.write(pieces, pool, printer.sink());
            self.heartbeat.fetch_add(1, Relaxed);
            if printer.sink().is_nowhere() && self.recent.is_none() {
                return false;
            }
            pieces.iter_mut().for_each(|it| it.chunks.retain(|chunk| chunk.site.watch().is_none()));
        }
        !self.recent.as_ref().is_some_and(|recent| recent.takes(printer, pieces))
            && !printer.sink().is_closed()
    }

    /// Starts a piece on its way to a sink of text. A [`write`](Self::write) must follow.
    pub(super) fn begin(&mut self, piece: Piece, style: Style, pool: Option<&ThreadPool>) {
        let open_ended = |chunk: &Chunk| chunk.site.level().is_none() && !chunk.site.ends_line();
        // Sorting a whole dispatch brings each thread's pieces together already.
        let is_whole = self.printer.settings().order == Order::Thread
            && self.parted.is_none_or(|parted| self.dispatch != Some(parted));
        let assemble = style != Style::Json
            && (!self.lines.is_empty() || !is_whole && piece.chunks.iter().any(open_ended));
        if let Some(pool) = pool.filter(|_| !assemble) {
            self.formatting.begin(pool, piece, style);
            return self.write_formatted(false);
        }
        self.write_formatted(true);
        let mut text = std::mem::take(&mut self.text);
        self.write_rest(piece, Cursor::default(), &mut text, assemble);
        self.text = text;
    }

    /// Writes the pieces that the pool has formatted, or `all` that it has been given.
    fn write_formatted(&mut self, all: bool) {
        while let Some(Begun { piece, cursor, mut text, thread }) = self.formatting.next(all) {
            self.write_rest(piece, cursor, &mut text, false);
            self.formatting.recycle(thread, text);
        }
    }

    /// Writes `text`, and the piece from `cursor` on. It may `assemble` the threads' lines from parts.
    fn write_rest(&mut self, piece: Piece, mut cursor: Cursor, text: &mut Vec<u8>, assemble: bool) {
        let sink = self.printer.sink();
        let style = sink.style().expect("the sink takes text");
        while !text.is_empty() || !cursor.has_ended(&piece) {
            if assemble {
                cursor.run(&piece, text, |chunk, lane, out| {
                    self.lines.write(style, View::new(&piece.batch, chunk, lane), out);
                    1
                });
            } else {
                cursor.format(&piece, style, text);
            }
            let written = sink.write(text);
            text.clear();
            text.shrink_to(2 * TEXT_BYTES);
            self.heartbeat.fetch_add(1, Relaxed);
            if !written {
                sink.lose(&piece.chunks);
                break;
            }
        }
        self.recycle(piece);
    }

    fn recycle(&mut self, Piece { mut chunks, .. }: Piece) {
        if self.chunk_lists.len() < MOST_LISTS {
            chunks.clear();
            self.chunk_lists.push(chunks);
        }
    }

    pub(super) fn call_back(&self, piece: &Piece, next: &[u32]) {
        let Some(first) = piece.chunks.first() else { return };
        let mut record = Record::new(piece.batch.clone(), first.clone());
        for chunk in &piece.chunks {
            chunk::prefetch(next.get(chunk.at..).unwrap_or_default(), chunk.header.chunk_words());
            record.chunk = chunk.clone();
            self.printer.sink().call(&mut record, 0..chunk.shown);
            self.heartbeat.store(self.heartbeat.load(Relaxed) + 1, Relaxed);
        }
    }
}
