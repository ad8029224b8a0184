//! `warpscope diff`: the first place at which two runs differ.

mod panics;
mod records;
mod side;
mod values;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use side::Side;
use values::Tolerance;

use crate::output::{self, counted};
use crate::selection::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// One capture
    a: PathBuf,
    /// The other
    b: PathBuf,
    /// Match the dispatches that have records by their order, not by their numbers
    #[arg(long)]
    in_turn: bool,
    #[command(flatten)]
    tolerance: Tolerance,
    #[command(flatten)]
    selection: Selection,
}

struct Difference {
    dispatch: Option<u64>,
    kernel: String,
    thread: [u32; 3],
    /// What each run has there.
    sides: [String; 2],
    reason: String,
}

impl Difference {
    fn order(&self) -> (u64, [u32; 3]) {
        let [x, y, z] = self.thread;
        (self.dispatch.unwrap_or(u64::MAX), [z, y, x])
    }
}

pub fn run(Arguments { a, b, in_turn, tolerance, selection }: Arguments) -> Result<ExitCode> {
    let mut sides =
        [Side::open(&a, selection.clone(), in_turn)?, Side::open(&b, selection, in_turn)?];
    let outcome = records::compare(&mut sides, tolerance)?;
    let [a, b] = sides.each_ref().map(|side| &side.reading);
    let names = [a, b].map(|reading| reading.path.display().to_string());

    // A panic goes first, since it explains why its thread's records stop.
    let in_panics = panics::first_difference([a, b], in_turn);
    let first = in_panics.iter().chain(&outcome.first).min_by_key(|it| it.order());
    let mut text;
    if let Some(Difference { dispatch, kernel, thread, sides, reason }) = first {
        let (dispatch, thread) = (output::dispatch(*dispatch), output::thread(*thread));
        text =
            format!("The runs first differ in {dispatch}, kernel `{kernel}`, thread {thread}:\n");
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        for (name, side) in names.iter().zip(sides) {
            let side = side.replace('\n', &format!("\n{:1$}", "", width + 4));
            text += &format!("  {name:width$}  {side}\n");
        }
        text += &format!("{reason}\n");
        if outcome.first.as_ref().is_some_and(|it| Some(it.dispatch) == first.map(|it| it.dispatch))
        {
            let threads = counted(outcome.threads, "thread");
            text += &format!("In that dispatch the records of {threads} differ.\n");
        }
    } else {
        text = format!("The runs agree in {}", counted(outcome.records, "record"));
        if !a.panics.is_empty() {
            text += &format!(" and {}", counted(a.panics.len() as u64, "panic"));
        }
        if outcome.largest > 0.0 {
            text += &format!(", with floats up to {:.1e} apart", outcome.largest);
        }
        text += ".\n";
    }
    output::report(&text)?;

    for reading in [a, b] {
        reading.gaps().into_iter().for_each(output::note);
        if first.is_none() {
            reading.unmet_names().into_iter().for_each(output::note);
        }
    }
    Ok(ExitCode::from(u8::from(first.is_some())))
}
