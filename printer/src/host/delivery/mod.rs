//! The stages between a queue and a sink: ids, sorting, lookup, limits, and formatting in parallel.

mod format;
mod identities;
mod limit;
mod overdue;
mod recent;
mod watching;
mod write;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::vec::Vec;

use self::format::Formatting;
use self::identities::Identities;
use self::limit::Limit;
use self::overdue::Ages;
pub(crate) use self::overdue::TICK;
pub use self::recent::Recent;
use self::watching::Watching;
pub(crate) use self::watching::{Awaited, Sheets};
use super::capture::Tap;
use super::catalog;
use super::notice::notice;
use super::printer::Printer;
use super::record::chunk::{self, Batch, Chunk, Piece};
use super::record::history::History;
use super::record::label::Labels;
use super::record::lines::Lines;
use super::record::loss::{Losses, UNKNOWN_SITE};
use super::record::sort::Sorter;
use super::settings::Order;
use super::unwind::lock;
use crate::wire::NO_DISPATCH;

/// Each header says where the next is, so a walk would wait for one cache miss after another.
/// Chunks are often of one size, so it guesses where the header this far ahead is.
const HEADERS_AHEAD: usize = 12;

/// The kernel's name for each call site that the filters let through.
pub(crate) type Owners = HashMap<u64, &'static str>;

/// Everything that one stream's records pass through after its queue.
pub(crate) struct Pipeline {
    identities: Option<Identities>,
    sorter: Option<Sorter>,
    delivery: Delivery,
    ages: Ages,
}

impl Pipeline {
    pub fn new(
        printer: Printer,
        history: Arc<Mutex<History>>,
        heartbeat: Arc<AtomicU64>,
        tap: Option<Arc<Tap>>,
    ) -> Self {
        let settings = printer.settings();
        Self {
            identities: settings.log.ids.then(|| Identities::new(printer.clone(), history.clone())),
            sorter: (settings.order == Order::Thread).then(Sorter::default),
            ages: Ages::default(),
            delivery: Delivery {
                limit: settings.limit.map(Limit::new),
                printer,
                history,
                heartbeat,
                tap,
                recent: None,
                size: [0; 3],
                catalog: catalog::Cache::new(),
                owners: None,
                dispatch: None,
                parted: None,
                labels: Labels::default(),
                lines: Lines::default(),
                watching: Watching::default(),
                formatting: Formatting::default(),
                text: Vec::new(),
                chunk_lists: Vec::new(),
            },
        }
    }

    /// Takes batches through the stages, and returns those that none of them kept.
    pub fn take(&mut self, mut batches: Vec<Batch>) -> Vec<Batch> {
        if let Some(identities) = &mut self.identities {
            batches.iter_mut().for_each(|batch| identities.apply(batch));
        }
        let Some(sorter) = &mut self.sorter else { return self.delivery.deliver(batches) };
        for batch in &batches {
            self.ages.notice_parts(batch);
            sorter.push(batch, &mut |sorted| drop(self.delivery.deliver(sorted)));
            self.delivery.heartbeat.fetch_add(1, Relaxed);
        }
        batches
    }

    pub fn hold_back(&mut self, recent: &Arc<Recent>) {
        self.delivery.recent = Some(recent.clone());
    }

    /// Writes pieces that were held back.
    pub fn write_now(printer: Printer, pieces: Vec<Piece>) {
        let mut delivery = Self::new(printer, Arc::default(), Arc::default(), None).delivery;
        delivery.write(pieces);
        delivery.end_dispatch();
    }

    pub fn name_kernels(&mut self, owners: Owners) {
        self.delivery.owners = Some(owners);
    }

    fn open_dispatch(&self) -> Option<u64> {
        self.sorter.as_ref().and_then(Sorter::dispatch).or(self.delivery.dispatch)
    }

    pub fn has_open_dispatch(&self) -> bool {
        self.open_dispatch().is_some() || !self.sheets().is_empty()
    }

    /// Where the stream puts the dispatches whose watches write no records.
    pub fn sheets(&self) -> &Arc<Sheets> {
        &self.delivery.watching.sheets
    }

    /// Releases what is held back for dispatches before `next`, whose records have all been taken.
    pub fn end_before(&mut self, next: u64) {
        // The last number stands for all, even for launches that have none.
        let ended = |open| open < next || next == u64::MAX;
        if let Some(sorter) = self.sorter.as_mut().filter(|s| s.dispatch().is_some_and(ended)) {
            sorter.finish(&mut |sorted| drop(self.delivery.deliver(sorted)));
        }
        if self.delivery.dispatch.is_some_and(ended) {
            self.delivery.end_dispatch();
            self.ages.end_dispatch();
        }
        self.delivery.watching.end_sheets(self.printer(), ended);
    }

    /// Like [`Self::end_before`], given only the low bits of the number.
    pub fn end_signalled(&mut self, next: u32) {
        let has_ended = |dispatch| has_ended(dispatch, next);
        let open = self.open_dispatch().filter(|&open| has_ended(open));
        if let Some(last) = open.max(self.sheets().last(has_ended)) {
            self.end_before(last.saturating_add(1));
        }
    }

    /// Where the records go.
    pub fn printer(&self) -> &Printer {
        &self.delivery.printer
    }
}

/// Whether a dispatch is before the one whose number has the low bits `next`.
fn has_ended(dispatch: u64, next: u32) -> bool {
    dispatch != NO_DISPATCH && next.wrapping_sub(dispatch as u32) as i32 > 0
}

struct Delivery {
    printer: Printer,
    history: Arc<Mutex<History>>,
    heartbeat: Arc<AtomicU64>,
    catalog: catalog::Cache,
    owners: Option<Owners>,
    /// The dispatch of the last chunk, until it is known to have ended.
    dispatch: Option<u64>,
    /// The last dispatch of which a sorted part was delivered while it ran.
    parted: Option<u64>,
    labels: Labels,
    size: [u32; 3],
    tap: Option<Arc<Tap>>,
    /// Takes what would be written as text.
    recent: Option<Arc<Recent>>,
    limit: Option<Limit>,
    lines: Lines,
    watching: Watching,
    formatting: Formatting,
    /// The buffer of this thread's own formatting, kept between rounds.
    text: Vec<u8>,
    /// Empty ones, kept because freeing a round's gives their pages back to the system.
    chunk_lists: Vec<Vec<Chunk>>,
}

impl Delivery {
    /// Gives batches to the sink, and returns those that it did not keep.
    fn deliver(&mut self, batches: Vec<Batch>) -> Vec<Batch> {
        let batches: Vec<Arc<Batch>> = batches.into_iter().map(Arc::new).collect();
        let mut pieces = Vec::new();
        let (mut unknown, mut records) = (Losses::default(), 0);
        let printer = self.printer.clone();
        for (index, batch) in batches.iter().enumerate() {
            let mut chunks = self.chunk_lists.pop().unwrap_or_default();
            for (at, header) in chunk::headers(batch) {
                if header.lanes > 1 {
                    let ahead = at + HEADERS_AHEAD * header.chunk_words();
                    chunk::prefetch_header(&batches[index..], ahead);
                }
                if self.dispatch != Some(header.dispatch) {
                    if self.limit.as_ref().is_some_and(Limit::has_hidden) || !self.lines.is_empty()
                    {
                        pieces.push(Piece {
                            batch: batch.clone(),
                            chunks: std::mem::take(&mut chunks),
                        });
                        self.write(std::mem::take(&mut pieces));
                    }
                    self.end_dispatch();
                    self.watching.end_sheets(&self.printer, |earlier| earlier < header.dispatch);
                    self.dispatch = Some(header.dispatch);
                    let mut history = lock(&self.history);
                    self.labels = history.advance(header.dispatch);
                    self.size = history.size(header.dispatch);
                }
                let Some(site) = self.catalog.site(header.site) else {
                    unknown.add(UNKNOWN_SITE, header.lanes.into());
                    continue;
                };
                let kernel = match &self.owners {
                    Some(owners) => owners.get(&header.site).copied(),
                    None => Some(self.catalog.kernel(header.kernel)),
                };
                let (Some(kernel), labels) = (kernel, self.labels.clone()) else { continue };
                let (shown, size, rank) = (header.lanes, self.size, warpscope_abi::rank::index());
                let mut chunk = Chunk { header, at, shown, site, kernel, size, labels, rank };
                // The device's filter is exact unless a kernel prints from very many modules.
                if !self.printer.settings().log.allows_site(site) {
                    continue;
                }
                if let Some(name) = site.watch() {
                    self.watching.add(&self.printer, name, batch, &chunk);
                    chunk.shown *= u32::from(self.tap.is_some());
                } else if let Some(limit) = &mut self.limit {
                    limit.apply(&mut chunk);
                }
                if chunk.shown > 0 {
                    chunks.push(chunk);
                }
            }
            let piece = Piece { batch: batch.clone(), chunks };
            records += piece.records();
            match printer.sink().style() {
                _ if self.tap.is_some() || self.recent.is_some() => pieces.push(piece),
                // One thread does all of this, so it fetches the next batch during the calls.
                None => self.call_back(&piece, batches.get(index + 1).map_or(&[], |next| next)),
                Some(_) if piece.chunks.is_empty() || printer.sink().is_closed() => {}
                Some(style) => {
                    let expected = records * batches.len() / (index + 1);
                    self.begin(piece, style, printer.pool_for(expected));
                }
            }
        }
        self.write(pieces);
        self.heartbeat.fetch_add(1, Relaxed);
        self.printer.report(unknown, "their call site is unknown");
        batches.into_iter().filter_map(Arc::into_inner).collect()
    }

    fn end_dispatch(&mut self) {
        self.dispatch = None;
        if !self.lines.is_empty() {
            let mut text = Vec::new();
            self.lines.finish(&mut text);
            self.printer.sink().write(&text);
        }
        if let Some(limit) = &mut self.limit {
            limit.report("", |dispatch, text| match &self.recent {
                _ if self.printer.sink().is_closed() => {}
                Some(recent) => recent.hold_notice(dispatch, text),
                None => notice(text),
            });
            limit.reset();
        }
        self.watching.end_dispatch(&self.printer);
    }
}
