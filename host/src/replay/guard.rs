//! Launches a dispatch under a sentry's orders: keeps its inputs, and looks at what it did.

use std::sync::Arc;

use warpscope_printer::__private::lock;

use super::backup::Backup;
use super::gather::{Gathered, gather, read_memory};
use super::request::Target;
use super::run::replay;
use super::snapshot::{Inputs, refuse_foreign};
use super::stop::{Offence, Stop};
use super::{Break, Snapshot};
use crate::batch::Command;
use crate::dispatch::{Count, Dispatch};
use crate::kernel::Kernel;
use crate::size::Grid;
use crate::timeline::Timeline;
use crate::transfer::frozen;
use crate::turn::Turn;
use crate::{Error, ErrorKind, Result};

/// A dispatch that has its number.
struct Numbered {
    kernel: &'static Kernel,
    number: u64,
    size: [u32; 3],
    count: Option<Count>,
    grid: Grid,
    gathered: Gathered,
}

impl Timeline {
    /// # Safety
    /// As for [`Self::launch`], and `turn` must be that turn.
    #[cold]
    pub unsafe fn dispatch_guarded(
        self: &Arc<Self>,
        dispatch: Dispatch<'_>,
        turn: Turn,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let stop = unsafe { self.launch_guarded(dispatch) }?;
        drop(turn);
        stop.map_or(Ok(()), |stop| Err(self.stop(stop)))
    }

    /// Queues a batch's commands one by one.
    ///
    /// # Safety
    /// As for [`Self::dispatch_guarded`], for each.
    #[cold]
    pub unsafe fn relaunch_guarded(
        self: &Arc<Self>,
        commands: &[Command],
        turn: Turn,
    ) -> Result<()> {
        lock(&self.sentry.orders).stopped.clone().map_or(Ok(()), Err)?;
        for command in commands {
            // SAFETY: the caller's promise.
            let stop = unsafe {
                match command {
                    Command::Dispatch(it, _) => {
                        self.launch_guarded(Dispatch { call: it.call.duplicate(), ..*it })?
                    }
                    Command::Move(it) => {
                        self.start_move(&mut lock(&self.state), it).map(|()| None)?
                    }
                }
            };
            if let Some(stop) = stop {
                // A stop runs the sinks, which may dispatch.
                drop(turn);
                return Err(self.stop(stop));
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::launch`].
    unsafe fn launch_guarded(self: &Arc<Self>, dispatch: Dispatch<'_>) -> Result<Option<Stop>> {
        let (breaks, keeps) = match &*lock(&self.sentry.orders) {
            super::sentry::Orders { stopped: Some(error), .. } => return Err(error.clone()),
            orders => (orders.breaks.clone(), orders.taken.is_some()),
        };
        if breaks.is_empty() {
            // SAFETY: the caller's promise.
            let before = |dispatch: &Dispatch<'_>, number, grid| unsafe {
                self.serve(dispatch, number, grid, keeps)
            };
            // SAFETY: the caller's promise.
            return unsafe { self.launch_after(&mut lock(&self.state), dispatch, before) }
                .map(|()| None);
        }
        let mut backup = std::mem::take(&mut *lock(&self.sentry.backup));
        // SAFETY: the caller's promise.
        let stop = unsafe { self.launch_and_judge(dispatch, &breaks, keeps, &mut backup) };
        if stop.is_err() {
            // The backup may still be in use. If the wait fails, nothing runs any more.
            _ = self.queue.wait();
        }
        let _spare = std::mem::replace(&mut *lock(&self.sentry.backup), backup);
        stop
    }

    /// # Safety
    /// As for [`Self::launch`]. After an `Err`, `backup` must last until the queue is idle.
    unsafe fn launch_and_judge(
        self: &Arc<Self>,
        dispatch: Dispatch<'_>,
        breaks: &[Break],
        keeps: bool,
        backup: &mut Backup,
    ) -> Result<Option<Stop>> {
        let (backend, queue, recent) = (&*self.device.backend, &*self.queue, &self.sentry.recent);
        let (port, nans) = (self.port(), breaks.contains(&Break::Nan));
        port.outlet.hold_back(recent);
        let (mut state, mut launched) = (lock(&self.state), None);
        // SAFETY: the caller's promise. Its borrows and its turn keep other work off the buffers
        // until this returns, and the backup is read only after the wait.
        unsafe {
            self.launch_after(&mut state, dispatch, |dispatch, number, grid| {
                self.serve(dispatch, number, grid, keeps)?;
                let numbered = launched.insert(self.numbered(dispatch, number, grid)?);
                recent.begin(number);
                backup.start(backend, queue, &numbered.gathered.arrays)
            })?;
            let Some(launched) = launched else { return Ok(None) };
            let Numbered { kernel, number, ref gathered, .. } = launched;
            if nans {
                backup.start_scan(backend, queue, &gathered.arrays)?;
            }
            self.wait_on(&state.port)?;
            let panic = self.take_panic_of(&mut state, number);
            drop(state);

            let nan = if nans { backup.first_nan(backend, &gathered.arrays)? } else { None };
            let warning = breaks.contains(&Break::Warn).then(|| {
                self.deliver(&port, number + 1);
                recent.warning(number)
            });
            // Of several, the one that most likely led to the others.
            let offence = nan.map(Offence::Nan).or(warning.flatten().map(Offence::Warning));
            if offence.is_none() && panic.is_none() {
                return Ok(None);
            }
            let inputs = refuse_foreign(kernel).and_then(|()| self.inputs(&launched, backup));
            Ok(Some(Stop { kernel, number, offence, panic, inputs }))
        }
    }

    fn numbered(&self, dispatch: &Dispatch<'_>, number: u64, grid: Grid) -> Result<Numbered> {
        let &Dispatch { ref call, size, count } = dispatch;
        let gathered = gather(call, &*self.device.backend)?;
        Ok(Numbered { kernel: call.kernel, number, size, count, grid, gathered })
    }

    /// Takes the snapshot and does the replay that are due before a dispatch starts.
    ///
    /// # Safety
    /// The queue must have acquired the dispatch's buffers.
    unsafe fn serve(
        &self,
        dispatch: &Dispatch<'_>,
        number: u64,
        grid: Grid,
        keeps: bool,
    ) -> Result<()> {
        let (kernel, requests) = (dispatch.call.kernel, &self.device.requests);
        let now = || {
            refuse_foreign(kernel)?;
            self.queue.wait()?;
            // SAFETY: the buffers' writers have ended, and this dispatch has not begun.
            unsafe { self.inputs(&self.numbered(dispatch, number, grid)?, &Backup::default()) }
        };
        if keeps && kernel.arguments.is_some() {
            let snapshot = Snapshot(Arc::new(now()?));
            lock(&self.sentry.orders).taken.iter_mut().for_each(|all| all.push(snapshot.clone()));
        }
        let replayed = match requests.take_replay(kernel, number) {
            None => Ok(()),
            Some((Target::Dispatch(_), choice)) => replay(&now()?, choice, true).map(drop),
            Some((Target::File(saved), choice)) => {
                // On the CPU, earlier dispatches would hit the debugger's breakpoints too.
                self.queue.wait()?;
                let replayed = saved.into_inputs(kernel).and_then(|it| replay(&it, choice, true));
                let done = "stopped after the replay of the file that WARPSCOPE_REPLAY names";
                Err(replayed.err().unwrap_or_else(|| Error::new(ErrorKind::Break, done)))
            }
        };
        self.sentry.change(requests, |orders| {
            orders.stopped = replayed.clone().err().or(orders.stopped.take())
        });
        replayed
    }

    /// # Safety
    /// Nothing may be writing the dispatch's buffers, and those that it has written must be in
    /// `backup`.
    unsafe fn inputs(&self, dispatch: &Numbered, backup: &Backup) -> Result<Inputs> {
        let &Numbered { kernel, number, mut size, count, grid, ref gathered } = dispatch;
        let backend = &*self.device.backend;
        if let Some(Count::Threads(address)) = count {
            // SAFETY: the count is among the dispatch's read-only buffers.
            let count = unsafe { read_memory(backend, address, size_of::<u32>()) }?;
            size[0] = size[0].min(u32::from_le_bytes([0, 1, 2, 3].map(|at| count[at])));
        }
        let arrays = gathered.arrays.iter().enumerate();
        // SAFETY: the caller's promise.
        let arrays = arrays.map(|(index, source)| unsafe { backup.read(backend, index, source) });
        let globals = backend.globals().all().into_iter().map(|(id, value)| (id, frozen(&value)));
        Ok(Inputs {
            kernel,
            dispatch: number,
            size,
            block: grid.block,
            thread: None,
            numbers: gathered.numbers.clone(),
            arrays: arrays.collect::<Result<_>>()?,
            globals: globals.collect(),
        })
    }
}
