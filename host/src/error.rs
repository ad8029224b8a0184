//! What can go wrong on the host.

use std::fmt;

use warpscope_printer::Panic;

use crate::Snapshot;
use crate::check::Finding;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The device asked for does not exist, or its back end is not compiled in.
    NoDevice,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// A kernel's PTX is missing, disagrees with the host's build, or is rejected by the driver.
    Module,
    /// A call is wrong: a size past the limits, a buffer of another device, a wait inside a sink.
    InvalidUse,
    /// A setting, or a variable that gives one, has a value that means nothing.
    Setting,
    /// A kernel panicked; see [`Error::panic`]. The device stays usable.
    Panic,
    /// A stream has stopped at a dispatch, as it was asked to; see [`Error::snapshot`].
    Break,
    /// A checked device found a data race or a read of unwritten shared memory; see
    /// [`Error::findings`]. The device stays usable.
    Check,
    /// A Printer's sink failed or panicked.
    Sink,
    /// A file cannot be read or written, or a window cannot be opened.
    Io,
    /// A stream's callback panicked.
    Callback,
    /// The driver or the system failed. After a trap or an illegal address a GPU stays unusable
    /// until the process ends.
    Driver,
}

/// An error whose message names its cause. Its `Debug` reads like its `Display`.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    panic: Option<Box<Panic>>,
    snapshot: Option<Snapshot>,
    findings: Vec<Finding>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), panic: None, snapshot: None, findings: Vec::new() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidUse, message)
    }

    pub(crate) fn panicked(panic: Panic) -> Self {
        let message = panic.report();
        Self { panic: Some(Box::new(panic)), ..Self::new(ErrorKind::Panic, message) }
    }

    pub(crate) fn stopped(
        message: String,
        panic: Option<Panic>,
        snapshot: Option<Snapshot>,
    ) -> Self {
        Self { panic: panic.map(Box::new), snapshot, ..Self::new(ErrorKind::Break, message) }
    }

    pub(crate) fn found(findings: Vec<Finding>) -> Self {
        let reports: Vec<_> = findings.iter().map(Finding::to_string).collect();
        Self { findings, ..Self::new(ErrorKind::Check, reports.join("\n")) }
    }

    /// This error, with what a lesser one says too.
    pub(crate) fn and(mut self, lesser: Self) -> Self {
        self.message = format!("{}\nalso: {lesser}", self.message);
        self.findings.extend(lesser.findings);
        Self { panic: self.panic.or(lesser.panic), ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The kernel's panic, if there was one.
    pub fn panic(&self) -> Option<&Panic> {
        self.panic.as_deref()
    }

    /// The inputs of the dispatch that a [break](crate::Stream::break_on) has stopped at.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    /// What a [checked](crate::Device::checked) device found: one for each kernel and pair of lines.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl From<warpscope_printer::Error> for Error {
    fn from(error: warpscope_printer::Error) -> Self {
        let kind = match error.kind() {
            warpscope_printer::ErrorKind::Setting => ErrorKind::Setting,
            warpscope_printer::ErrorKind::Watch => ErrorKind::InvalidUse,
            warpscope_printer::ErrorKind::Sink => ErrorKind::Sink,
            _ => ErrorKind::Io,
        };
        Self::new(kind, error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
