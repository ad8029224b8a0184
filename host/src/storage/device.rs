//! What a device's buffers and streams share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use warpscope_printer::__private::{DeviceName, lock};

use super::pool::Pool;
use super::proxy::Proxy;
use crate::backend::{Backend, Queue, Transfer};
use crate::{ErrorKind, Result};

/// A drop that has waited this long says what for.
const LONG_WAIT: Duration = Duration::from_secs(1);

/// A stream, as the memory that it uses knows it.
pub(crate) trait User: Send + Sync + 'static {
    fn queue(&self) -> &Arc<dyn Queue>;

    /// Waits for the work so far.
    fn wait(&self) -> Result<()>;

    /// Also delivers its output, and takes its errors.
    fn synchronize(&self) -> Result<()>;

    /// Tells the user which kernel a drop is waiting for, unless it has.
    fn announce_wait(&self);
}

pub(crate) struct DeviceState {
    pub pool: Arc<Pool>,
    /// After the pool, whose drop asks for their queues.
    pub(super) proxies: Mutex<Vec<Arc<Proxy>>>,
    pub backend: Box<dyn Backend>,
    pub name: DeviceName,
    /// How many dispatches have been given numbers.
    pub dispatches: AtomicU64,
    /// The program has been told that the device failed.
    failure_is_known: AtomicBool,
    users: Mutex<Vec<Weak<dyn User>>>,
}

impl DeviceState {
    pub fn new(backend: impl Backend) -> Self {
        Self {
            pool: Pool::new(backend.properties()),
            name: DeviceName::new(backend.name()).with_watchdog(backend.properties().has_watchdog),
            backend: Box::new(backend),
            dispatches: AtomicU64::new(0),
            failure_is_known: AtomicBool::new(false),
            users: Mutex::default(),
            proxies: Mutex::default(),
        }
    }

    /// Notes that the program gets this result. If the device has failed, no drop need say so again.
    #[inline]
    pub fn tell<T>(&self, result: Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Driver) {
            self.failure_is_known.store(true, Relaxed);
        }
        result
    }

    pub fn failure_is_known(&self) -> bool {
        self.failure_is_known.load(Relaxed)
    }

    /// The one whose back end can copy between this device and `other`: a GPU, if either is one.
    pub fn mover_to<'a>(&'a self, other: &'a Self) -> &'a Self {
        if other.backend.is_gpu() { other } else { self }
    }

    /// Makes a step into one that copies from this device to `other`, by the best way that there is.
    pub fn route_to(&self, other: &Self, step: Transfer) -> Result<Transfer> {
        let Transfer::Copy { mut from, mut to, extent } = step else { return Ok(step) };
        match (self.backend.gpu(), other.backend.gpu()) {
            (Some(source), Some(target)) => {
                source.connect(target)?;
                from.context = source.context().expose_provenance();
                to.context = target.context().expose_provenance();
            }
            (None, Some(_)) => from.on_host = true,
            (Some(_), None) => to.on_host = true,
            (None, None) => {}
        }
        Ok(Transfer::Copy { from, to, extent })
    }

    pub fn add_user(&self, user: Weak<dyn User>) {
        let mut users = lock(&self.users);
        users.retain(|user| user.strong_count() > 0);
        users.push(user);
    }

    /// Its streams.
    pub fn users(&self) -> Vec<Arc<dyn User>> {
        lock(&self.users).iter().filter_map(Weak::upgrade).collect()
    }

    /// Tells the pool that a stream has been synchronized.
    pub fn note_synchronize(&self) {
        let is_idle = |user: &Arc<dyn User>| matches!(user.queue().is_idle(), Ok(true));
        self.pool.age(|| self.users().iter().all(is_idle));
    }

    /// Announces what keeps a drop from freeing memory that `users` use. On a GPU that may be any
    /// stream, since a free waits for all.
    pub fn before_freeing(&self, users: &[Arc<dyn User>]) {
        if self.backend.is_gpu() {
            announce_long_waits(&self.users());
        } else {
            announce_long_waits(users);
        }
    }
}

/// Returns when the streams' work so far has ended, or else after a second, with a line for each
/// that is still at it.
pub(super) fn announce_long_waits(users: &[Arc<dyn User>]) {
    let busy = users.iter().filter(|user| matches!(user.queue().is_idle(), Ok(false)));
    let mut ends: Vec<_> =
        busy.filter_map(|user| Some((user, user.queue().mark(false).ok()?))).collect();
    let start = Instant::now();
    while !ends.is_empty() && start.elapsed() < LONG_WAIT {
        std::thread::sleep(start.elapsed() / 16);
        ends.retain(|(_, end)| matches!(end.is_reached(), Ok(false)));
    }
    ends.iter().for_each(|(user, _)| user.announce_wait());
}
