//! What a stream is to look out for in its dispatches.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use warpscope_printer::__private::{Recent, in_sink, lock};

use super::backup::Backup;
use super::{Requests, Snapshot};
use crate::{Error, Result, Stream};

/// What stops a stream, in [`Stream::break_on`]. A panic stops it under each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Break {
    /// A thread panics.
    Panic,
    /// A `warn!` or an `error!` passes the printer's filters.
    Warn,
    /// A float in a buffer or an image is NaN after a dispatch, and was not before.
    Nan,
}

pub(crate) struct Sentry {
    /// Whether there are any orders. This is all that a dispatch looks at otherwise.
    on_duty: AtomicBool,
    pub(super) orders: Mutex<Orders>,
    pub(super) recent: Arc<Recent>,
    /// Taken out by the dispatch that uses it.
    pub(super) backup: Mutex<Backup>,
}

#[derive(Default)]
pub(super) struct Orders {
    pub breaks: Vec<Break>,
    /// The breaks are those of the variable, so no code is there to save or replay the snapshot.
    pub by_variable: bool,
    /// The snapshots so far, inside [`Stream::snapshots`].
    pub taken: Option<Vec<Snapshot>>,
    /// What every dispatch fails with from now on.
    pub stopped: Option<Error>,
}

impl Sentry {
    pub fn new(requests: &Requests) -> Self {
        let sentry = Self {
            on_duty: AtomicBool::new(false),
            orders: Mutex::default(),
            recent: Arc::default(),
            backup: Mutex::default(),
        };
        sentry.change(requests, |orders| {
            (orders.breaks, orders.by_variable) = (requests.breaks.clone(), true);
        });
        sentry
    }

    /// Whether a dispatch must be guarded. A sink's is not, since a guard waits for the sinks.
    #[inline]
    pub fn is_on_duty(&self) -> bool {
        self.on_duty.load(Relaxed) && !in_sink()
    }

    pub(super) fn change<R>(
        &self,
        requests: &Requests,
        change: impl FnOnce(&mut Orders) -> R,
    ) -> R {
        let orders = &mut *lock(&self.orders);
        let result = change(orders);
        let has_orders = !orders.breaks.is_empty() || orders.taken.is_some();
        self.on_duty
            .store(has_orders || orders.stopped.is_some() || requests.awaits_replay(), Relaxed);
        result
    }

    /// Shows the records that are held back.
    pub fn release(&self) {
        self.recent.release();
    }
}

impl Stream {
    /// Stops at the first dispatch that does one of these, or with none at no dispatch. This takes
    /// the place of `WARPSCOPE_BREAK`, and lets a stream that has stopped go on.
    ///
    /// Each dispatch then waits for its kernel, and the printer writes the text of only the last
    /// few. The offending dispatch is an `Err` that holds its [inputs](Error::snapshot), and so is
    /// each later one, which does not run.
    pub fn break_on(&self, breaks: &[Break]) -> Result<()> {
        let timeline = &self.timeline;
        // The earlier dispatches' output and panics are no concern of the new orders.
        timeline.set_printer(timeline.printer())?;
        timeline.sentry.release();
        timeline.sentry.change(&timeline.device.requests, |orders| {
            *orders =
                Orders { breaks: breaks.into(), taken: orders.taken.take(), ..Orders::default() }
        });
        *lock(&timeline.sentry.backup) = Backup::default();
        Ok(())
    }

    /// Returns the inputs of each dispatch that `work` gives this stream, those in batches too,
    /// unless it is empty or foreign. They run as usual, but each first waits for the stream.
    pub fn snapshots(&self, work: impl FnOnce() -> Result<()>) -> Result<Vec<Snapshot>> {
        let (sentry, requests) = (&self.timeline.sentry, &self.timeline.device.requests);
        let mut outer = sentry.change(requests, |orders| orders.taken.replace(Vec::new()));
        let worked = catch_unwind(AssertUnwindSafe(work));
        let taken = sentry.change(requests, |orders| {
            let taken = orders.taken.take().unwrap_or_default();
            outer.iter_mut().for_each(|outer| outer.extend(taken.iter().cloned()));
            orders.taken = outer;
            taken
        });
        worked.unwrap_or_else(|payload| resume_unwind(payload)).map(|()| taken)
    }
}
