//! A Printer's settings: from its builder, else from the environment, else the defaults.

mod builder;
pub mod filter;
mod log;
mod names;
mod parse;
mod plan;

use core::ops::RangeInclusive;
use std::string::String;
use std::sync::Arc;
use std::vec::Vec;

use crate::capture::CaptureFile;
use crate::watch::Watcher;

pub use builder::PrinterBuilder;
pub use log::LogFilter;
pub(crate) use names::Names;
pub use plan::Plan;
pub(crate) use plan::names_kernel;

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$about])* $variant,)*
        }

        impl $name {
            const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant)),*];

            /// The word for it in the environment.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }
    )*};
}

choices! {
    /// The order in which records reach the sink.
    Order {
        /// Live, with each thread's records in order.
        Arrival = "arrival",
        /// Each dispatch once it ends, sorted by thread, x fastest.
        Thread = "thread",
    }

    /// How records are written to standard output or a writer.
    Format {
        /// Text for people.
        Text = "text",
        /// JSON Lines, with typed values.
        Json = "json",
    }

    /// What happens when kernels print faster than the sink takes their records.
    Overflow {
        /// Kernels wait, and nothing is lost.
        Wait = "wait",
        /// The oldest records are kept.
        Drop = "drop",
        /// The newest records are kept.
        Overwrite = "overwrite",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub threads: [RangeInclusive<u32>; 3],
    pub kernels: Option<Vec<String>>,
    pub dispatches: Option<Arc<[RangeInclusive<u64>]>>,
    pub limit: Option<u64>,
    pub log: Arc<LogFilter>,
    pub order: Order,
    pub ring: usize,
    pub overflow: Overflow,
    pub format_threads: usize,
    pub capture: Option<Arc<CaptureFile>>,
    pub watchers: Vec<Arc<Watcher>>,
}

impl Settings {
    /// Turns its watches on.
    pub fn add_watcher(&mut self, watcher: Watcher) {
        if !watcher.names.is_none() {
            Arc::make_mut(&mut self.log).watches.add(&watcher.names);
            self.watchers.push(Arc::new(watcher));
        }
    }

    /// Whether the values of watches are gathered into arrays.
    #[inline]
    pub fn makes_arrays(&self) -> bool {
        self.watchers.iter().any(|watcher| watcher.takes_arrays())
    }
}
