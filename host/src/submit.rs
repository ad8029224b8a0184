//! Queues one command, after the uses of its buffers that it would race with.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use warpscope_printer::__private::lock;

use crate::Result;
use crate::backend::Launch;
use crate::call::Binding;
use crate::copy::Move;
use crate::dispatch::{Count, Dispatch};
use crate::size::Grid;
use crate::timeline::{State, Timeline};
use crate::transfer::{Place, Transfer};
use crate::turn::Turn;

impl Timeline {
    pub fn dispatch(self: &Arc<Self>, dispatch: Dispatch<'_>) -> Result<()> {
        let call = &dispatch.call;
        let turn = self.admit(&call.buffers, format_args!("kernel `{}`", call.kernel.name()))?;
        if self.sentry.is_on_duty() {
            // SAFETY: it is admitted.
            return unsafe { self.dispatch_guarded(dispatch, turn) };
        }
        // SAFETY: it is admitted.
        unsafe { self.launch(&mut lock(&self.state), dispatch) }
    }

    pub fn transfer(self: &Arc<Self>, command: &Move) -> Result<()> {
        let _turn = self.admit(&command.buffers, Move::NAME)?;
        // SAFETY: it is admitted.
        unsafe { self.start_move(&mut lock(&self.state), command) }
    }

    /// Checks the buffers of a command and takes the turn at them.
    #[inline]
    fn admit(&self, buffers: &[Binding], what: impl Display) -> Result<Turn> {
        self.device.check_buffers(buffers, &what)?;
        let turn = Turn::take(buffers.iter().map(|binding| &binding.storage));
        if !turn.is_empty() {
            Binding::check_overlap(buffers, what)?;
        }
        Ok(turn)
    }

    #[inline]
    fn acquire(self: &Arc<Self>, buffers: &[Binding]) -> Result<()> {
        // Writes last, so that a storage with views of both kinds counts as written.
        for writable in [false, true] {
            let mut bindings = buffers.iter().filter(|binding| binding.writable == writable);
            bindings.try_for_each(|binding| binding.storage.acquire(self, writable))?;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::launch`].
    pub unsafe fn start_move(self: &Arc<Self>, _: &mut State, command: &Move) -> Result<()> {
        self.acquire(&command.buffers)?;
        // SAFETY: the steps stay inside the buffers, which are kept and ordered as for a launch.
        command.steps.iter().try_for_each(|&step| unsafe { self.queue.transfer(step) })
    }

    /// # Safety
    /// The buffers must have passed the checks of [`Self::admit`], and the caller hold their turn.
    #[inline]
    pub unsafe fn launch(
        self: &Arc<Self>,
        state: &mut State,
        dispatch: Dispatch<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch_after(state, dispatch, |_, _, _| Ok(())) }
    }

    /// Calls `before` with the number and the grid of a dispatch that is not empty, once its
    /// buffers are acquired.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    #[inline]
    pub unsafe fn launch_after(
        self: &Arc<Self>,
        state: &mut State,
        mut dispatch: Dispatch<'_>,
        before: impl FnOnce(&Dispatch<'_>, u64, Grid) -> Result<()>,
    ) -> Result<()> {
        if let Some(Count::Host { address, axes }) = dispatch.count {
            self.acquire(&dispatch.call.buffers)?;
            self.wait_on(&state.port)?;
            let mut counts = [u32::MAX; 3];
            let step =
                Transfer::linear(Place::device(address), Place::host(&raw mut counts), 4 * axes);
            // SAFETY: the count is among the call's read-only buffers, whose writers have ended.
            unsafe { self.device.backend.transfer(step.as_slice()) }?;
            dispatch.size = [0, 1, 2].map(|axis| dispatch.size[axis].min(counts[axis]));
        }
        crate::interop::check(dispatch.call.kernel, dispatch.size, &*self.device.backend)?;
        if dispatch.size.contains(&0) {
            self.device.dispatches.fetch_add(1, SeqCst);
            return Ok(());
        }

        state.port.outlet.announce(self.device.dispatches.load(SeqCst), dispatch.size);
        let channel = state.port.channel_address();
        let (program, plan, grid) = state.prepare(&self.device, &dispatch, false)?;
        self.acquire(&dispatch.call.buffers)?;
        let number = self.device.dispatches.fetch_add(1, SeqCst);
        before(&dispatch, number, grid)?;
        let (context, call) =
            (dispatch.context(grid, channel, plan.context(number)), dispatch.call);
        // SAFETY: buffers wait for this stream before they are freed, and the port is replaced or
        // dropped only while the queue is idle. No memory is both read-only and writable in the
        // call, and `acquire` has ordered it after other streams' uses.
        unsafe {
            self.queue.launch(Launch { call, program, plan, context, grid })?;
            if context.sites != 0 && state.port.outlet.printer().waits_for_ends() {
                self.queue.signal(state.port.ended_address(), (number + 1) as u32)?;
            }
        }
        Ok(())
    }
}
