//! A device: where buffers live and kernels run.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Once};

use warpscope_device::Value;
use warpscope_printer::__private::{DeviceName, notice};
use warpscope_printer::Printer;

use crate::backend::Backend;
use crate::call::Binding;
use crate::replay::Requests;
use crate::{Buffer, Error, ErrorKind, Result, Stream, check};

/// A GPU, or the CPU standing in for one. Clones are the same device.
#[derive(Clone)]
pub struct Device {
    pub(crate) shared: Arc<Shared>,
    pub(crate) printer: Printer,
}

pub(crate) struct Shared {
    pub backend: Box<dyn Backend>,
    pub name: DeviceName,
    /// How many dispatches have been given numbers.
    pub dispatches: AtomicU64,
    pub requests: Requests,
}

impl Shared {
    pub fn new(backend: impl Backend + 'static, requests: Requests) -> Self {
        let name = DeviceName::new(backend.name());
        Self { name, backend: Box::new(backend), dispatches: AtomicU64::new(0), requests }
    }

    #[inline]
    pub fn check_buffers(
        self: &Arc<Self>,
        buffers: &[Binding],
        what: impl fmt::Display,
    ) -> Result<()> {
        match buffers.iter().find(|binding| !Arc::ptr_eq(&binding.storage.device, self)) {
            None => Ok(()),
            Some(foreign) => Err(Error::invalid(format!(
                "{what} was given a buffer of another device ({}) than its stream's ({})",
                foreign.storage.device.backend.name(),
                self.backend.name(),
            ))),
        }
    }
}

impl Device {
    /// The device that `WARPSCOPE_DEVICE` names: `cpu`, `cuda` or `cuda:1`. Without it, the first
    /// GPU, or else the CPU after one notice on standard error. `WARPSCOPE_CHECK=1` makes it the
    /// CPU too.
    pub fn best() -> Result<Self> {
        let value = std::env::var_os("WARPSCOPE_DEVICE").unwrap_or_default();
        let value = value.to_string_lossy();
        match value.trim() {
            "" if check::is_asked_for()? => {
                Self::cpu_instead("WARPSCOPE_CHECK=1 checks kernels there")
            }
            "" => Self::cuda(0).or_else(|error| match error.kind() {
                ErrorKind::NoDevice => Self::cpu_instead(error),
                _ => Err(error),
            }),
            _ => Self::named(&value, "WARPSCOPE_DEVICE"),
        }
    }

    /// The device with this [`id`](crate::Properties::id): `cpu`, `cuda` or `cuda:1`.
    pub fn open(id: &str) -> Result<Self> {
        Self::named(id, "the device's id")
    }

    fn named(value: &str, setting: &str) -> Result<Self> {
        match value.trim().to_ascii_lowercase().as_str() {
            "cpu" => Self::cpu(),
            "cuda" => Self::cuda(0),
            other => match other.strip_prefix("cuda:").and_then(|index| index.parse().ok()) {
                Some(index) => Self::cuda(index),
                None => Err(Error::new(
                    ErrorKind::Setting,
                    format!(
                        "{setting} is {value:?}: expected `cpu`, `cuda`, or `cuda:1` and the like"
                    ),
                )),
            },
        }
    }

    fn cpu_instead(why: impl fmt::Display) -> Result<Self> {
        static NOTICE: Once = Once::new();
        let device = Self::cpu()?;
        NOTICE.call_once(|| notice(format_args!("running on the CPU; {why}")));
        Ok(device)
    }

    /// The CPU, with a thread for each core. With `WARPSCOPE_CHECK=1` it is [`checked`](Self::checked).
    pub fn cpu() -> Result<Self> {
        Self::new(crate::cpu::Cpu::new()?.checking(check::is_asked_for()?))
    }

    /// The GPU with this index, from 0. It needs the `cuda` feature, and is refused under
    /// `WARPSCOPE_CHECK=1`.
    pub fn cuda(index: usize) -> Result<Self> {
        check::refuse_gpu(index)?;
        std::cfg_select! {
            feature = "cuda" => { Self::new(crate::cuda::Gpu::new(index)?) }
            _ => {
                let message = format!("GPU {index} cannot be used: warpscope was built without its `cuda` feature");
                Err(Error::new(ErrorKind::NoDevice, message))
            }
        }
    }

    pub(crate) fn new(backend: impl Backend + 'static) -> Result<Self> {
        let shared = Shared::new(backend, Requests::from_variables()?);
        Ok(Self { shared: Arc::new(shared), printer: Printer::builder().build()? })
    }

    /// The same device, whose new streams print to `printer`.
    #[must_use]
    pub fn with_printer(self, printer: Printer) -> Self {
        Self { printer, ..self }
    }

    /// The GPU's model, or `CPU`.
    pub fn name(&self) -> &str {
        self.shared.backend.name()
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.shared.backend.is_gpu()
    }

    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(0)
    }

    /// A new stream whose blocks start before those of streams with a lower priority. The usual
    /// one is 0, and any above the device's highest counts as that. The CPU has only one.
    pub fn stream_with_priority(&self, priority: u32) -> Result<Stream> {
        let queue = self.shared.backend.queue(priority)?;
        Stream::new(self.shared.clone(), self.printer.clone(), queue)
    }

    /// A buffer of `len` default values.
    pub fn buffer<T: Value + Default>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::repeating(&self.shared, &[T::default()], len)
    }

    /// A buffer that holds a copy of `values`.
    pub fn buffer_from<T: Value>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::repeating(&self.shared, values, values.len())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
