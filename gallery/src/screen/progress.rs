//! A progress bar that shares a terminal with what kernels print.

use std::env;
use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use warpscope::prelude::*;

/// A bar on standard error, if that is a terminal.
pub fn bar(steps: Option<u32>, unit: &str) -> Result<ProgressBar> {
    let (bar, template) = match steps {
        Some(steps) => (ProgressBar::new(steps.into()), "{wide_bar} {pos}/{len} {msg}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {pos} {msg}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template)?).with_message(unit.to_owned());
    Ok(bar.with_finish(ProgressFinish::AndClear))
}

/// A printer whose lines appear above the bar, in the same order on every run.
pub fn printer(bar: &ProgressBar) -> Result<Printer> {
    let unset = |name| env::var_os(name).is_none_or(|value| value.is_empty());
    let mut printer = Printer::builder();
    if unset("WARPSCOPE_ORDER") {
        printer = printer.order(Order::Thread);
    }
    if io::stdout().is_terminal() && !bar.is_hidden() {
        printer = printer.writer(Above(bar.clone())).color(unset("NO_COLOR"));
    }
    Ok(printer.build()?)
}

struct Above(ProgressBar);

impl Write for Above {
    /// A printer writes whole lines, so the bar always comes back on a line of its own.
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| io::stdout().write_all(lines))?;
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
