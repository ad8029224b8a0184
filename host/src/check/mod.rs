//! Data races and reads of unwritten shared memory, as a checked device reports them.
//!
//! [`Device::checked`] or `WARPSCOPE_CHECK=1` turns the checks on, and
//! [`Error::findings`](crate::Error::findings) gives what they found.

mod checker;
mod finding;
mod handoff;
mod memory;
mod order;
mod region;
mod shadow;
mod tally;

pub(crate) use checker::{Checker, Target};
pub(crate) use finding::Findings;
pub use finding::{Access, Finding, FindingKind};
pub use warpscope_device::__private::AccessKind;

use crate::{Device, Error, ErrorKind, Result};

const VARIABLE: &str = "WARPSCOPE_CHECK";

impl Device {
    /// The CPU, checking every dispatch for data races and for reads of shared memory that nothing
    /// wrote. What it finds makes the next synchronize an `Err`.
    ///
    /// ```
    /// # mod kernels {
    /// # use warpscope::device::prelude::*;
    /// #[kernel]
    /// pub fn count(total: SliceMut<u32>) {
    ///     total.write(0, total.read(0) + 1);
    /// }
    /// # }
    /// # fn main() -> warpscope::Result<()> {
    /// let device = warpscope::Device::checked()?;
    /// let (stream, mut total) = (device.stream()?, device.buffer(1)?);
    /// stream.dispatch(100, kernels::count(&mut total))?;
    /// let error = stream.synchronize().unwrap_err();
    /// assert_eq!(error.findings()[0].memory, "total");
    /// # Ok(())
    /// # }
    /// ```
    pub fn checked() -> Result<Self> {
        Self::new(crate::cpu::Cpu::new()?.checking(true))
    }
}

/// Whether the variable turns the checks on.
pub(crate) fn is_asked_for() -> Result<bool> {
    let value = std::env::var_os(VARIABLE).unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" | "0" => Ok(false),
        "1" => Ok(true),
        other => {
            let message = format!("{VARIABLE} is {other:?}: expected one of `0`, `1`");
            Err(Error::new(ErrorKind::Setting, message))
        }
    }
}

/// A run on a GPU would pass for a clean check, so it is refused.
pub(crate) fn refuse_gpu(index: usize) -> Result<()> {
    if !is_asked_for()? {
        return Ok(());
    }
    let message = format!(
        "{VARIABLE}=1 checks kernels on the CPU, but GPU {index} was asked for: leave the choice \
         to `Device::best()` without WARPSCOPE_DEVICE, choose `cpu`, or unset {VARIABLE}"
    );
    Err(Error::new(ErrorKind::Setting, message))
}
