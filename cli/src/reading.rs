//! A capture's chosen records, and what else it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use warpscope_printer::capture::{Capture, Dispatch, Entry};
use warpscope_printer::{Order, Panic, Record};

use crate::output::counted;
use crate::selection::Selection;

/// What tells dispatches apart, and orders them: the device and the number.
pub type Key = (usize, u64);

pub fn key(dispatch: &Dispatch) -> Key {
    (dispatch.device(), dispatch.number().unwrap_or(u64::MAX))
}

pub struct Reading {
    pub path: PathBuf,
    capture: Capture,
    selection: Selection,
    /// The dispatch that is being read, if it is chosen.
    dispatch: Option<Rc<Dispatch>>,
    /// Like the panics and losses, these are all known at the first record of a sorted capture.
    pub sources: BTreeMap<String, String>,
    pub panics: Vec<Panic>,
    /// How many records were lost, for each reason.
    losses: BTreeMap<String, u64>,
    kernels: BTreeSet<String>,
    /// The watches of the chosen dispatches, whether they are chosen or not.
    pub watches: BTreeSet<String>,
}

impl Reading {
    pub fn open(path: &Path, order: Order, selection: Selection) -> Result<Self> {
        let capture =
            if order == Order::Thread { Capture::sorted(path)? } else { Capture::open(path)? };
        let (dispatch, sources, panics, losses, kernels, watches) = Default::default();
        let path = path.into();
        Ok(Self { path, capture, selection, dispatch, sources, panics, losses, kernels, watches })
    }

    pub fn next(&mut self) -> Result<Option<(Rc<Dispatch>, Record)>> {
        for entry in &mut self.capture {
            match entry? {
                Entry::Record(record) => {
                    let Some(dispatch) = &self.dispatch else { continue };
                    if let Some(name) = record.watch().filter(|name| !self.watches.contains(*name))
                    {
                        self.watches.insert(name.into());
                    }
                    if self.selection.allows(&record) {
                        return Ok(Some((dispatch.clone(), record)));
                    }
                }
                Entry::Dispatch(it) => {
                    self.kernels.insert(it.kernel().into());
                    let chosen = self.selection.allows_dispatch(it.kernel(), it.number());
                    self.dispatch = chosen.then(|| Rc::new(it));
                }
                Entry::Panic(panic) if self.selection.allows_panic(&panic) => {
                    self.panics.push(panic)
                }
                Entry::Source(source) => _ = self.sources.insert(source.file, source.text),
                Entry::Loss(loss) => {
                    let lost = self.losses.entry(loss.reason).or_default();
                    *lost =
                        lost.checked_add(loss.records).context("the losses are past counting")?;
                }
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn devices(&self) -> &[String] {
        self.capture.devices()
    }

    /// What the file lacks of its run.
    pub fn gaps(&self) -> Vec<String> {
        let path = self.path.display();
        let losses = self.losses.iter().map(|(reason, &lost)| {
            let lost = if lost == 0 { "records".into() } else { counted(lost, "record") };
            format!("{path} lost {lost} because {reason}")
        });
        let cut = format!("{path} ends early: its run was killed, or is still going");
        losses.chain(self.capture.is_cut().then_some(cut)).collect()
    }

    /// The names in the filters that nothing had, once the file has been read.
    pub fn unmet_names(&self) -> Vec<String> {
        let path = self.path.display();
        let list = |names: &BTreeSet<String>| match names.is_empty() {
            true => "none".into(),
            false => Vec::from_iter(names.iter().map(String::as_str)).join(", "),
        };
        let mut notes = Vec::new();
        if !self.kernels.is_empty()
            && !self.kernels.iter().any(|it| self.selection.allows_kernel(it))
        {
            notes.push(format!("{path} has no such kernel; it has {}", list(&self.kernels)));
        } else if let Some(watches) = &self.selection.watch {
            let unmet = watches.listed().iter().filter(|name| !self.watches.contains(*name));
            let known = list(&self.watches);
            notes.extend(
                unmet.map(|name| format!("{path} has no watch `{name}` here; it has {known}")),
            );
        }
        notes
    }
}
