//! A buffer's memory, and the streams that use it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use warpscope_device::__private::Form;
use warpscope_printer::__private::lock;

use crate::backend::{ALIGNMENT, Bytes, Memory};
use crate::image::Texels;
use crate::timeline::Timeline;
use crate::transfer::Transfer;
use crate::turn::{Turn, Turnstile};
use crate::{Result, handle};

/// Rewrites the elements that racing writes have made invalid.
type Repair = unsafe fn(&Storage) -> Result<()>;

pub(crate) struct Storage {
    /// `None` if there are no bytes.
    memory: Option<Box<dyn Memory>>,
    pub address: u64,
    pub bytes: usize,
    pub device: Arc<handle::Shared>,
    /// The image whose list of surfaces this is.
    pub texels: OnceLock<Weak<dyn Texels>>,
    /// The type of its elements, for a kernel whose parameters do not say.
    pub element: Option<&'static Form>,
    repair: Option<Repair>,
    uses: Mutex<Uses>,
    pub turnstile: Turnstile,
    /// Its owner is gone, so a batch must not use it. The turn orders this flag.
    retired: AtomicBool,
}

#[derive(Default)]
struct Uses {
    streams: Vec<(Weak<Timeline>, Use)>,
    /// A kernel has written since the last repair.
    may_be_torn: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    /// The stream's uses come before the last write, which another stream made.
    Past,
    Read,
    Write,
}

impl Storage {
    pub fn new(device: &Arc<handle::Shared>, bytes: usize, repair: Option<Repair>) -> Result<Self> {
        let memory = (bytes > 0).then(|| device.backend.allocate(bytes)).transpose()?;
        Ok(Self::of(device, memory, bytes, repair))
    }

    pub fn of(
        device: &Arc<handle::Shared>,
        memory: Option<Box<dyn Memory>>,
        bytes: usize,
        repair: Option<Repair>,
    ) -> Self {
        Self {
            address: memory.as_ref().map_or(ALIGNMENT as u64, |memory| memory.address()),
            memory,
            bytes,
            device: device.clone(),
            texels: OnceLock::new(),
            element: None,
            repair,
            uses: Mutex::default(),
            turnstile: Turnstile::default(),
            retired: AtomicBool::new(false),
        }
    }

    /// Fills the memory with `pattern`, which is as long as it is or is one element.
    ///
    /// # Safety
    /// Nothing else may use the memory meanwhile.
    pub unsafe fn fill(&self, pattern: &Bytes) -> Result<()> {
        let Some(memory) = &self.memory else { return Ok(()) };
        assert!(self.bytes.is_multiple_of(pattern.len()));
        // SAFETY: the caller's promise, and each step ends inside the memory.
        unsafe {
            match pattern.len() == self.bytes {
                true => memory.write(pattern),
                false => {
                    self.device.backend.transfer(&Transfer::fill(self.address, self.bytes, pattern))
                }
            }
        }
    }

    /// # Safety
    /// Nothing may write the memory meanwhile.
    pub unsafe fn read(&self, into: &mut Bytes) -> Result<()> {
        assert_eq!(into.len(), self.bytes);
        // SAFETY: the caller's promise, and the sizes are equal.
        self.memory.as_ref().map_or(Ok(()), |memory| unsafe { memory.read(into) })
    }

    fn streams(&self) -> Vec<Arc<Timeline>> {
        lock(&self.uses).streams.iter().filter_map(|(stream, _)| stream.upgrade()).collect()
    }

    /// Waits for the streams that use the memory, and leaves their output and errors with them.
    pub fn wait(&self) -> Result<()> {
        self.streams().iter().map(|stream| stream.wait()).fold(Ok(()), Result::and)
    }

    pub fn synchronize(&self) -> Result<()> {
        let errors = self.streams().into_iter().filter_map(|stream| stream.synchronize().err());
        errors.reduce(crate::Error::and).map_or(Ok(()), Err)
    }

    /// Lets a borrower of the owner write from the host, for as long as it holds the turn.
    pub fn host_write(self: &Arc<Self>) -> Result<Turn> {
        let turn = Turn::take([self]);
        self.wait().map(|()| turn)
    }

    /// Synchronizes, and lets a borrower of the owner read from the host while it holds the turn.
    pub fn host_read(self: &Arc<Self>) -> Result<Turn> {
        // Before the turn, because this runs sinks, which may dispatch.
        self.synchronize()?;
        let turn = Turn::take([self]);
        if !turn.is_empty() {
            self.wait()?;
        }
        Ok(turn)
    }

    pub fn can_tear(&self) -> bool {
        self.repair.is_some()
    }

    /// The caller holds the turn.
    pub fn is_retired(&self) -> bool {
        self.retired.load(Relaxed)
    }

    /// Ends the use of the memory by the batches that have recorded it.
    pub fn retire(self: &Arc<Self>) {
        if self.turnstile.is_aliased() {
            let _turn = Turn::take([self]);
            self.retired.store(true, Relaxed);
            // A wait fails only if the device has. The stream reports that.
            _ = self.wait();
        }
    }

    /// Orders the next dispatch on `stream` after the uses by other streams that it would race with.
    pub fn acquire(&self, stream: &Arc<Timeline>, writable: bool) -> Result<()> {
        let uses = &mut *lock(&self.uses);
        if let Some(repair) = self.repair.filter(|_| uses.may_be_torn && !writable) {
            let streams = uses.streams.iter().filter_map(|(stream, _)| stream.upgrade());
            streams.into_iter().try_for_each(|stream| stream.queue.wait())?;
            // SAFETY: the kernels have ended, the lock keeps new ones out, and `repair` is for
            // this memory's type. A download on another thread reads valid or repairable bytes.
            unsafe { repair(self) }?;
        }
        uses.may_be_torn = writable;

        let is_own = |other: &Weak<Timeline>| other.as_ptr() == Arc::as_ptr(stream);
        let wanted = if writable { Use::Write } else { Use::Read };
        if let [(only, used)] = &mut uses.streams[..]
            && is_own(only)
        {
            *used = wanted.max(*used);
            return Ok(());
        }
        let own = uses
            .streams
            .iter()
            .find(|(other, _)| is_own(other))
            .map_or(Use::Past, |&(_, used)| used);
        for (other, used) in uses.streams.iter().filter(|(other, _)| !is_own(other)) {
            let races =
                if writable { *used != Use::Past } else { *used == Use::Write && own == Use::Past };
            if let Some(other) = other.upgrade().filter(|_| races) {
                stream.queue.follow(&*other.queue)?;
            }
        }
        uses.streams.retain(|(other, _)| other.strong_count() > 0 && !is_own(other));
        if writable {
            uses.streams.iter_mut().for_each(|(_, used)| *used = Use::Past);
        }
        uses.streams.push((Arc::downgrade(stream), wanted.max(own)));
        Ok(())
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // A wait fails only if the device has, and then no kernel runs. The stream reports that.
        _ = self.wait();
    }
}
