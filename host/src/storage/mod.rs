//! A device's memory without its types: where it comes from, which streams use it, and when it can
//! be used again.

mod device;
mod history;
mod order;
mod pool;
mod proxy;
mod turn;

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use device::announce_long_waits;
pub(crate) use device::{DeviceState, User};
pub(crate) use history::History;
use order::{Order, Setup};
use pool::Block;
pub(crate) use pool::{Loan, Need, with_room};
pub(crate) use turn::Turn;
use turn::Turnstile;
use warpscope_device::__private::Form;

use crate::backend::{ALIGNMENT, Bytes, Mapped, Place, Texels, Transfer, frozen};
use crate::{Error, Result};

/// What a storage knows of the type of its elements.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    /// For a kernel whose parameters do not say.
    pub form: &'static Form,
    /// Rewrites the elements that racing writes have made invalid.
    pub repair: Option<unsafe fn(&Storage) -> Result<()>>,
}

pub(crate) struct Storage {
    home: Home,
    pub address: u64,
    pub bytes: usize,
    pub device: Arc<DeviceState>,
    /// The image whose list of surfaces this is.
    pub texels: OnceLock<Weak<dyn Texels>>,
    element_type: Option<TypeId>,
    /// It is set by [`Self::describe`].
    element: OnceLock<Element>,
    order: Order,
    pub history: History,
    pub turnstile: Turnstile,
    /// The library works in it, so what it holds may depend on the back end and on chance.
    pub is_scratch: AtomicBool,
    /// Its owner is gone, so a batch must not use it. The turn orders this flag.
    retired: AtomicBool,
    this: Weak<Self>,
}

enum Home {
    Nowhere,
    Pool(Block),
    /// It is freed with this.
    Own(Box<dyn Mapped>),
    /// Another library's, which may free it once the buffer is dropped.
    Lent,
}

impl Storage {
    /// Memory that holds `value` again and again, or without one what it held before. It waits for
    /// nothing: the first use fills it.
    pub fn filled(
        device: &Arc<DeviceState>,
        element_type: TypeId,
        bytes: usize,
        value: Option<&Bytes>,
        need: Need,
    ) -> Result<Arc<Self>> {
        if bytes == 0 {
            return Ok(Self::empty(device, Some(element_type)));
        }
        let is_zero = value.is_none_or(|value| frozen(value).iter().all(|&byte| byte == 0));
        let (block, past) = device.pool.take(&*device.backend, bytes, need)?;
        let address = block.address();
        let fill = || value.map_or(Vec::new(), |value| Transfer::fill(address, bytes, value));
        let setup = (!is_zero || !past.is_zero).then(|| Setup { after: past.marks, steps: fill() });
        Ok(Self::at(device, Home::Pool(block), (address, bytes), Some(element_type), setup))
    }

    /// Memory that holds a copy of `values`. It waits for the copy, and for no stream.
    pub fn holding(
        device: &Arc<DeviceState>,
        element_type: TypeId,
        values: &Bytes,
    ) -> Result<Arc<Self>> {
        if values.is_empty() {
            return Ok(Self::empty(device, Some(element_type)));
        }
        let (block, _) = device.pool.take(&*device.backend, values.len(), Need::Idle)?;
        let range = (block.address(), values.len());
        let storage = Self::at(device, Home::Pool(block), range, Some(element_type), None);
        // SAFETY: the memory is idle, and nothing else knows the storage yet.
        unsafe { storage.write(values) }.map(|()| storage)
    }

    /// Page-locked memory, known by the host's address.
    pub fn pinned(device: &Arc<DeviceState>, memory: Box<dyn Mapped>, bytes: usize) -> Arc<Self> {
        let address = memory.host().as_ptr().expose_provenance() as u64;
        Self::at(device, Home::Own(memory), (address, bytes), None, None)
    }

    /// Another library's memory: an address, and the bytes from there on.
    pub fn lent(device: &Arc<DeviceState>, element_type: TypeId, range: (u64, usize)) -> Arc<Self> {
        Self::at(device, Home::Lent, range, Some(element_type), None)
    }

    pub fn empty(device: &Arc<DeviceState>, element_type: Option<TypeId>) -> Arc<Self> {
        Self::at(device, Home::Nowhere, (ALIGNMENT as u64, 0), element_type, None)
    }

    fn at(
        device: &Arc<DeviceState>,
        home: Home,
        (address, bytes): (u64, usize),
        element_type: Option<TypeId>,
        setup: Option<Setup>,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            home,
            address,
            bytes,
            device: device.clone(),
            texels: OnceLock::new(),
            element_type,
            element: OnceLock::new(),
            order: Order::new(setup),
            history: History::default(),
            turnstile: Turnstile::default(),
            is_scratch: AtomicBool::new(false),
            retired: AtomicBool::new(false),
            this: this.clone(),
        })
    }

    /// Another owner of it.
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("whoever lent it owns it")
    }

    /// # Safety
    /// Nothing else may use the memory meanwhile.
    pub unsafe fn write(&self, from: &Bytes) -> Result<()> {
        assert_eq!(from.len(), self.bytes);
        // SAFETY: the caller's promise, and the sizes are equal.
        unsafe { self.copy(Place::host(from.as_ptr()), Place::device(self.address)) }
    }

    /// # Safety
    /// Nothing may write the memory meanwhile.
    pub unsafe fn read(&self, into: &mut Bytes) -> Result<()> {
        assert_eq!(into.len(), self.bytes);
        // SAFETY: the caller's promise, and the sizes are equal.
        unsafe { self.copy(Place::device(self.address), Place::host(into.as_mut_ptr())) }
    }

    /// # Safety
    /// As for [`Backend::transfer`](crate::backend::Backend::transfer).
    unsafe fn copy(&self, from: Place, to: Place) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.device.backend.transfer(Transfer::linear(from, to, self.bytes).as_slice()) }
    }

    /// Waits until the host may use the memory. The streams keep their output and errors.
    pub fn wait(&self) -> Result<()> {
        self.set_up_from_host()?;
        self.order.users().iter().map(|stream| stream.wait()).fold(Ok(()), Result::and)
    }

    /// Like [`Self::wait`], but it delivers the streams' output and takes their errors.
    pub fn synchronize(&self) -> Result<()> {
        self.set_up_from_host()?;
        let errors = self.order.users().into_iter().filter_map(|stream| stream.synchronize().err());
        errors.reduce(Error::and).map_or(Ok(()), Err)
    }

    /// Waits in a drop that is about to free memory that the streams use.
    pub fn wait_to_free(&self) {
        let users = self.order.users();
        self.device.before_freeing(&users);
        wait_in_drop(&users);
    }

    fn give_back_to_lender(&self) {
        let users = self.order.users();
        announce_long_waits(&users);
        wait_in_drop(&users);
    }

    /// Lets a borrower of the owner write from the host, for as long as it holds the turn.
    pub fn host_write(&self) -> Result<Turn<'_>> {
        let turn = Turn::take([self]);
        self.note_overwrite(0, None);
        self.wait().map(|()| turn)
    }

    /// Synchronizes, and lets a borrower of the owner read from the host while it holds the turn.
    pub fn host_read(&self) -> Result<Turn<'_>> {
        // Before the turn, because this runs sinks, which may dispatch.
        self.synchronize()?;
        let turn = Turn::take([self]);
        if !turn.is_empty() {
            self.wait()?;
        }
        Ok(turn)
    }

    pub fn element(&self) -> Option<&Element> {
        self.element.get()
    }

    /// Whether it is another library's memory.
    pub fn is_lent(&self) -> bool {
        matches!(self.home, Home::Lent)
    }

    pub fn can_tear(&self) -> bool {
        self.element().is_some_and(|element| element.repair.is_some())
    }

    /// What repairs a copy of one element, if the elements are `T`s that may be torn.
    pub fn element_repair<T: 'static>(&self) -> Option<unsafe fn(*mut u8)> {
        let form = self.element()?.form;
        form.repair.filter(|_| self.can_tear() && form.id == TypeId::of::<T>())
    }

    /// The caller holds the turn.
    pub fn is_retired(&self) -> bool {
        self.retired.load(Relaxed)
    }

    /// Ends the use of the memory by the batches that have recorded it.
    pub fn retire(&self) {
        if self.turnstile.is_aliased() {
            let _turn = Turn::take([self]);
            self.retired.store(true, Relaxed);
            if self.is_lent() {
                self.give_back_to_lender();
            }
        }
    }
}

fn wait_in_drop(users: &[Arc<dyn User>]) {
    // A wait fails only if the device has, and then no kernel runs. The stream reports that.
    users.iter().for_each(|user| _ = user.queue().wait());
}

impl Drop for Storage {
    fn drop(&mut self) {
        match std::mem::replace(&mut self.home, Home::Nowhere) {
            Home::Nowhere => {}
            Home::Pool(block) => {
                let (queues, marks) = self.order.end();
                let (device, block) = (&self.device, (block, *self.is_scratch.get_mut()));
                device.pool.give(block, &queues, marks, || device.before_freeing(&device.users()));
            }
            Home::Lent => self.give_back_to_lender(),
            Home::Own(memory) => {
                self.wait_to_free();
                drop(memory);
            }
        }
    }
}
