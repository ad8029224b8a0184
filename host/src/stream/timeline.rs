//! The work behind a [`Stream`](crate::Stream): its state, waiting and collecting.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use warpscope_printer::__private::{Plan, in_sink, lock, notice};
use warpscope_printer::{Label, Panic, Printer};

use super::programs::Programs;
use super::unfinished::Unfinished;
use super::{Dispatch, Observer, Port};
use crate::backend::{Grid, Program, Queue};
use crate::storage::{DeviceState, User};
use crate::{Error, Result};

/// A wait this short is cheaper to spin through than to involve other threads in.
const BRIEF: Duration = Duration::from_micros(100);

pub(crate) struct Timeline {
    pub queue: Arc<dyn Queue>,
    /// Held while work is queued, so that dispatches run in the order of their numbers.
    pub state: Mutex<State>,
    pub observer: Box<dyn Observer>,
    pub(super) unfinished: Unfinished,
    pub device: Arc<DeviceState>,
}

pub(crate) struct State {
    pub port: Arc<Port>,
    pub(super) programs: Programs,
    /// What the channel's field of this name will hold when the work so far has ended, if known.
    pub batch_start: Option<u64>,
    /// Errors that were found before a synchronize asked for them.
    unreported: Option<Error>,
    /// What the queued work needs to stay alive.
    kept: Vec<Arc<dyn Send + Sync>>,
}

fn refuse_in_sink() -> Result<()> {
    match in_sink() {
        true => Err(Error::invalid(
            "cannot synchronize inside a printer's sink, which that would wait for",
        )),
        false => Ok(()),
    }
}

fn merge(errors: impl IntoIterator<Item = Option<Error>>) -> Option<Error> {
    errors.into_iter().flatten().reduce(Error::and)
}

impl State {
    /// The program that serves a dispatch, what it may print on this stream, and its grid.
    #[inline]
    pub fn prepare(
        &mut self,
        timeline: &Timeline,
        dispatch: &Dispatch<'_>,
        in_graph: bool,
    ) -> Result<(&Program, &Plan, Grid)> {
        self.programs.prepare(timeline, &self.port.outlet, dispatch, in_graph)
    }
}

impl Timeline {
    pub fn new(
        device: Arc<DeviceState>,
        printer: Printer,
        queue: Arc<dyn Queue>,
        observer: Box<dyn Observer>,
    ) -> Result<Self> {
        observer.set_printer(&printer);
        let port = Arc::new(Port::new(&device, printer, None)?);
        let state = Mutex::new(State {
            port,
            programs: Programs::default(),
            batch_start: None,
            unreported: None,
            kept: Vec::new(),
        });
        Ok(Self { queue, state, observer, unfinished: Unfinished::default(), device })
    }

    /// Keeps `thing` alive until the work that `queue` adds has ended.
    pub fn keeping(
        &self,
        thing: Arc<dyn Send + Sync>,
        queue: impl FnOnce(&dyn Queue) -> Result<()>,
    ) -> Result<()> {
        let kept = &mut lock(&self.state).kept;
        if !kept.iter().any(|known| Arc::ptr_eq(known, &thing)) {
            kept.push(thing);
        }
        queue(&*self.queue)
    }

    /// The port, and a number above those of all dispatches that it has carried.
    fn now(&self) -> (Arc<Port>, u64) {
        let state = lock(&self.state);
        (state.port.clone(), self.device.dispatches.load(SeqCst))
    }

    pub fn label(&self, state: &mut State, name: &str, value: Label) {
        let next = self.device.dispatches.load(SeqCst);
        self.observer.label(name, &value);
        state.port.outlet.label(next, name, value);
        if state.port.outlet.wants_end_signal(false) {
            // SAFETY: the port is replaced or dropped only while the queue is idle. If the device
            // has failed, the next wait says so.
            _ = unsafe { self.queue.signal(state.port.ended_address(), next as u32) };
        }
    }

    pub fn port(&self) -> Arc<Port> {
        self.now().0
    }

    pub fn printer(&self) -> Printer {
        self.now().0.outlet.printer().clone()
    }

    pub fn wait_on(&self, port: &Port) -> Result<()> {
        let spin = || {
            let start = Instant::now();
            while !self.queue.is_idle()? {
                if start.elapsed() > BRIEF || !self.device.backend.is_gpu() {
                    return Ok(false);
                }
            }
            Ok::<_, Error>(true)
        };
        if port.outlet.briefly(spin)? {
            return Ok(());
        }
        port.outlet.expect_records();
        self.queue.wait()
    }

    /// The last synchronize. A device that has failed fails every wait; this one does not repeat it.
    pub fn finish(&self) -> Result<()> {
        let collected = self.collect(false);
        self.observer.release();
        self.now().0.outlet.finish();
        collected
    }

    /// The last synchronize, where there is no thread of the program's to fail.
    pub fn finish_unheard(&self) {
        if let Err(error) = self.finish() {
            notice(format_args!("{error}"));
        }
    }

    /// Names the kernel that is running, or those that may be.
    pub fn unfinished(&self) -> String {
        let names = match self.queue.running() {
            Some(name) => vec![name],
            None => self.unfinished.names(),
        };
        let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
        match &names[..] {
            [] => "work that is no kernel".into(),
            [name] => format!("kernel {name}"),
            [others @ .., last] => format!("kernel {} or {last}", others.join(", ")),
        }
    }

    fn collect(&self, repeat_failure: bool) -> Result<()> {
        let _kept = std::mem::take(&mut lock(&self.state).kept);
        let (port, next) = self.now();
        let failure = self.wait_on(&port).err();
        let sink = port.outlet.flush(next, failure.is_some()).err().map(Error::from);

        let mut state = lock(&self.state);
        if self.device.dispatches.load(SeqCst) == next {
            self.unfinished.clear();
        }
        let had_trouble = state.port.outlet.has_trouble();
        let panic = self.settle(&state.port);
        let failure = failure.filter(|_| repeat_failure || !self.device.failure_is_known());
        let failure = self.device.tell(failure.map_or(Ok(()), Err)).err();
        let (unreported, findings) = (state.unreported.take(), self.observer.findings());
        drop(state);
        // Records can lie behind one that a thread was writing when it panicked, and those that
        // writers gave up on have only now been counted.
        let late = (had_trouble || panic.is_some())
            .then(|| port.outlet.flush(next, false).err())
            .flatten();
        merge([failure, unreported, panic, findings, sink, late.map(Error::from)])
            .map_or(Ok(()), Err)
    }

    /// The caller holds the state's lock.
    fn settle(&self, port: &Port) -> Option<Error> {
        if !port.outlet.has_trouble() {
            return None;
        }
        // Another thread may have dispatched since the caller's wait.
        _ = self.queue.wait();
        // SAFETY: the queue is idle or dead, and the lock keeps it so.
        unsafe { port.settle() }.map(Error::panicked)
    }

    /// Takes the panic of the dispatch with this number. Another's is kept for a synchronize.
    pub fn take_panic_of(&self, state: &mut State, number: u64) -> Option<Panic> {
        let error = self.settle(&state.port)?;
        let own = error.panic().filter(|panic| panic.dispatch == Some(number)).cloned();
        state.unreported = merge([state.unreported.take(), own.is_none().then_some(error)]);
        own
    }

    /// Delivers the output of the dispatches before `next`, which have ended. A sink's error is
    /// kept for a synchronize.
    pub fn deliver(&self, port: &Port, next: u64) {
        let sink = port.outlet.flush(next, false).err().map(Error::from);
        let mut state = lock(&self.state);
        state.unreported = merge([state.unreported.take(), sink]);
    }

    /// Delivers the output that has arrived, without waiting for the kernels.
    pub fn flush_arrived(&self) {
        if let Ok(state) = self.state.try_lock() {
            let port = state.port.clone();
            drop(state);
            _ = port.outlet.flush(u64::MAX, false);
        }
    }

    /// Sends later dispatches' output to `printer`, once the earlier ones' is delivered. Their
    /// errors are kept for the next synchronize.
    pub fn set_printer(&self, printer: Printer) -> Result<()> {
        refuse_in_sink()?;
        let mut state = lock(&self.state);
        let failure = self.wait_on(&state.port).err();
        let new = Arc::new(Port::new(&self.device, printer, Some(&state.port))?);
        self.observer.set_printer(new.outlet.printer());
        let old = std::mem::replace(&mut state.port, new);
        state.programs = Programs::default();
        state.batch_start = None;
        let panic = self.settle(&old);
        let next = self.device.dispatches.load(SeqCst);
        // A sink may dispatch.
        drop(state);
        let sink = old.outlet.flush(next, failure.is_some()).err().map(Error::from);
        let mut state = lock(&self.state);
        state.unreported = merge([state.unreported.take(), panic, sink]);
        Ok(())
    }
}

impl User for Timeline {
    fn queue(&self) -> &Arc<dyn Queue> {
        &self.queue
    }

    fn wait(&self) -> Result<()> {
        self.device.tell(self.wait_on(&self.now().0))
    }

    fn synchronize(&self) -> Result<()> {
        refuse_in_sink()?;
        let collected = self.collect(true);
        self.device.note_synchronize();
        collected
    }

    fn announce_wait(&self) {
        if self.unfinished.announce() {
            notice(format_args!(
                "waiting for {} to end, before its memory is freed",
                self.unfinished()
            ));
        }
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // The stream has waited already, unless a sink dispatched while it did.
        _ = self.queue.wait();
    }
}
