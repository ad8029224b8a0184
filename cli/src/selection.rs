//! The options that choose records.

use warpscope_printer::__private::review::{Dispatches, Kernels, Levels, Threads, Watches};
use warpscope_printer::{Level, Panic, Record};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Selection {
    /// Only these kernels: `p2g,g2p`
    #[arg(short, long, value_name = "NAMES")]
    kernel: Option<Kernels>,
    /// Only these dispatches: `3`, `0..10,20`, `9990..`
    #[arg(short, long, value_name = "NUMBERS")]
    dispatch: Option<Dispatches>,
    /// Only these threads: `7`, `120,80`, `0..4,10..12`
    #[arg(short, long, value_name = "THREADS")]
    thread: Option<Threads>,
    /// Only this level and those above it: `warn`, `off`, `warn,my_crate::shading=debug`.
    /// `print!` counts as `info`
    #[arg(short, long, value_name = "LEVEL")]
    level: Option<Levels>,
    /// Only records whose message holds this text
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The values of these watches: `depth,normal`, `all` or `none` [default: none for `show`, else
    /// all]
    #[arg(short, long, value_name = "NAMES")]
    pub watch: Option<Watches>,
}

impl Selection {
    pub fn allows_kernel(&self, kernel: &str) -> bool {
        self.kernel.as_ref().is_none_or(|kernels| kernels.allows(kernel))
    }

    pub fn allows_dispatch(&self, kernel: &str, number: Option<u64>) -> bool {
        self.allows_kernel(kernel) && self.dispatch.as_ref().is_none_or(|it| it.allows(number))
    }

    /// Whether a record of an allowed dispatch is chosen.
    pub fn allows(&self, record: &Record) -> bool {
        let level = record.level().unwrap_or(Level::Info);
        let by_site = match record.watch() {
            Some(name) => self.watch.as_ref().is_none_or(|watches| watches.allows(name)),
            None => self.level.as_ref().is_none_or(|it| it.allows(level, record.module())),
        };
        by_site
            && self.thread.as_ref().is_none_or(|threads| threads.allows(record.thread().into()))
            && self.text.as_ref().is_none_or(|text| record.message().contains(text))
    }

    /// A panic stands for every thread that panicked, so only its dispatch can leave it out.
    pub fn allows_panic(&self, panic: &Panic) -> bool {
        self.allows_dispatch(&panic.kernel, panic.dispatch)
    }
}
