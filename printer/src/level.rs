//! How severe a record is.

/// What a watch has in place of a level's number.
pub(crate) const WATCH: u8 = 6;

/// How severe a record is. `print!` and `println!` have no level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// `error!`
    Error = 1,
    /// `warn!`
    Warn,
    /// `info!` and `dbg!`
    Info,
    /// `debug!`
    Debug,
    /// `trace!`
    Trace,
}

impl Level {
    /// Every level, the most severe first.
    pub const ALL: [Self; 5] = [Self::Error, Self::Warn, Self::Info, Self::Debug, Self::Trace];

    /// The name in lower case, as `WARPSCOPE_LOG` and JSON spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warn => "warn",
            Self::Info => "info",
            Self::Debug => "debug",
            Self::Trace => "trace",
        }
    }
}

impl core::fmt::Display for Level {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(self.name())
    }
}
