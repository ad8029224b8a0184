//! What can go wrong in a Printer.

use std::fmt;
use std::string::String;

/// What went wrong in a [`Printer`](crate::Printer).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting, or a variable that gives one, has a value that means nothing.
    Setting,
    /// A sink failed or panicked.
    Sink,
    /// A file cannot be read or written.
    Io,
    /// A file is not a capture, is damaged, or is of a newer version.
    Capture,
    /// A watch was never reached, is of another type than was asked for, or makes no array.
    Watch,
}

/// An error of a [`Printer`](crate::Printer). Its `Debug` reads like its `Display`.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, message }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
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
