//! The settings' syntax, for the `warpscope` command, which filters records that are already written.

use core::ops::RangeInclusive;
use core::str::FromStr;
use std::string::String;
use std::sync::Arc;
use std::vec::Vec;

use super::parse::{self, Parsed};
use super::{Format, LogFilter, Names, Order, Overflow, names_kernel};
use crate::Level;

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident($inner:ty) = $parse:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name($inner);

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Parsed<Self> {
                $parse(text.trim()).map(Self)
            }
        }
    )*};
}

filters! {
    /// A value of `WARPSCOPE_THREAD`.
    Threads([RangeInclusive<u32>; 3]) = parse::threads;
    /// A value of `WARPSCOPE_KERNEL`.
    Kernels(Option<Vec<String>>) = parse::kernels;
    /// A value of `WARPSCOPE_DISPATCH`.
    Dispatches(Option<Arc<[RangeInclusive<u64>]>>) = parse::dispatches;
    /// A value of `WARPSCOPE_LOG`.
    Levels(Arc<LogFilter>) = |text| LogFilter::parse(text).map(Arc::new);
    /// A value of `WARPSCOPE_WATCH`.
    Watches(Names) = Names::parse;
}

impl Threads {
    /// Whether this thread is among them.
    #[inline]
    pub fn allows(&self, thread: [u32; 3]) -> bool {
        self.0.iter().zip(thread).all(|(axis, coordinate)| axis.contains(&coordinate))
    }
}

impl Kernels {
    /// Whether one of them ends in this name. A record keeps no more of its kernel's path.
    pub fn allows(&self, kernel: &str) -> bool {
        self.0.as_ref().is_none_or(|paths| paths.iter().any(|path| names_kernel(kernel, path)))
    }
}

impl Dispatches {
    /// Whether this dispatch is among them. One without a number is only in `all`.
    pub fn allows(&self, number: Option<u64>) -> bool {
        let holds = |range: &RangeInclusive<u64>| number.is_some_and(|it| range.contains(&it));
        self.0.as_ref().is_none_or(|ranges| ranges.iter().any(holds))
    }
}

impl Levels {
    /// Whether this level prints in this module.
    #[inline]
    pub fn allows(&self, level: Level, module: &str) -> bool {
        self.0.allows(Some(level), module)
    }
}

impl Watches {
    /// No watch.
    pub const NONE: Self = Self(Names::NONE);

    /// Whether this watch is among them.
    #[inline]
    pub fn allows(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Those that are named.
    pub fn listed(&self) -> &[String] {
        self.0.listed()
    }
}

/// Says what is expected of a variable that is wrong, or gives `None` if no setting parses it.
pub fn check_variable(name: &str, value: &str) -> Option<Parsed<()>> {
    let text = value.trim();
    Some(match name.strip_prefix("WARPSCOPE_")? {
        "THREAD" => parse::threads(text).map(drop),
        "KERNEL" => parse::kernels(text).map(drop),
        "DISPATCH" => parse::dispatches(text).map(drop),
        "LIMIT" => parse::limit(text).map(drop),
        "LOG" => LogFilter::parse(text).map(drop),
        "ORDER" => parse::choice(Order::WORDS, text).map(drop),
        "FORMAT" => parse::choice(Format::WORDS, text).map(drop),
        "RING" => parse::ring(text).map(drop),
        "OVERFLOW" => parse::choice(Overflow::WORDS, text).map(drop),
        "WATCH" => Names::parse(text).map(drop),
        _ => return None,
    })
}
