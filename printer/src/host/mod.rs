//! The host's half of the Printer: ring → reader → queue → pipeline → sink.

mod attached;
pub mod catalog;
pub(crate) mod chunk;
mod delivery;
mod device;
mod error;
pub(crate) mod label;
mod limit;
mod lines;
mod loss;
mod outlet;
mod panic;
mod poller;
mod printer;
mod queue;
mod reader;
mod recent;
mod record;
mod render;
pub mod review;
mod ring;
mod settings;
mod sink;
pub(crate) mod sort;
mod spill;
#[cfg(feature = "tracing")]
mod tracing;
mod watching;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use device::DeviceName;
pub use error::{Error, ErrorKind};
pub use label::Label;
pub use outlet::Outlet;
pub use panic::Panic;
pub use printer::Printer;
pub use recent::Recent;
pub use record::Record;
pub use render::defuse;
pub(crate) use render::print_directly;
pub use ring::mapped_size;
pub(crate) use settings::Names;
pub use settings::{Format, LogFilter, Order, Overflow, Plan, PrinterBuilder};
pub(crate) use sink::guard;
pub use sink::in_sink;

/// Locks a mutex whose data stays consistent even if a holder panics.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The message of a caught panic, if it has one.
pub fn panic_text(payload: &(dyn core::any::Any + Send)) -> Option<&str> {
    let formatted = payload.downcast_ref::<std::string::String>().map(|text| text.as_str());
    formatted.or(payload.downcast_ref::<&str>().copied())
}

/// Tells the user something on standard error, in one write, if that is still open.
pub fn notice(text: core::fmt::Arguments<'_>) {
    use std::io::Write;
    let line = render::defuse(&std::format!("warpscope: {text}\n")).into_owned();
    _ = std::io::stderr().write_all(line.as_bytes());
}
