//! What the page holds of one dispatch.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use warpscope_printer::__private::review;
use warpscope_printer::capture::Dispatch;
use warpscope_printer::{Level, Panic, Record};

use super::blobs::Blobs;
use super::column::{Column, Threads};
use super::sites::Sites;
use crate::numbers::Columns;
use crate::output::{counted, grouped};

/// A click unpacks this much text.
const TEXT_BYTES: usize = 128 << 10;

#[derive(Default)]
pub struct Sheet {
    title: String,
    /// The dispatch's size, or as much of it as its threads show.
    size: [u64; 3],
    sized: bool,
    /// Those not yet in the log, the first thread last.
    panics: Vec<Panic>,
    panicked: u64,
    errors: u64,
    warnings: u64,
    threads: Threads,
    sites: Vec<u32>,
    texts: Vec<(usize, usize)>,
    /// The JSON of the messages that are in no blob yet, and the number of the first.
    text: Vec<u8>,
    text_start: usize,
    watches: BTreeMap<&'static str, Columns<Column>>,
    prints: BTreeMap<u32, Columns<Column>>,
}

fn title(number: Option<u64>, kernel: &str) -> String {
    number.map_or(kernel.into(), |number| format!("#{number} {kernel}"))
}

fn order([x, y, z]: [u32; 3]) -> [u32; 3] {
    [z, y, x]
}

impl Sheet {
    pub fn of(dispatch: &Dispatch, devices: &[String], mut panics: Vec<Panic>) -> Self {
        let mut title = title(dispatch.number(), dispatch.kernel());
        title.extend(dispatch.labels().map(|(name, value)| format!(" {name}={value}")));
        if devices.len() > 1 {
            title += &format!(" on device {}, {}", dispatch.device(), devices[dispatch.device()]);
        }
        panics.sort_by_key(|panic| std::cmp::Reverse(order(panic.thread.into())));
        let size = dispatch.size().map_or([0; 3], Into::into).map(u64::from);
        Self { title, size, sized: dispatch.size().is_some(), panics, ..Self::default() }
    }

    /// For a dispatch that left nothing else.
    pub fn of_panic(panic: Panic) -> Self {
        Self { title: title(panic.dispatch, &panic.kernel), panics: vec![panic], ..Self::default() }
    }

    pub fn add(
        &mut self,
        record: &Record,
        sites: &mut Sites,
        blobs: &mut Blobs<impl Write>,
    ) -> Result<()> {
        let (site, thread) = (review::site(record), record.thread().into());
        let number = sites.of(site);
        self.cover(thread);
        let columns = match site.watch() {
            Some(name) => self.watches.entry(name).or_default(),
            None => {
                self.log_panics(Some(thread), sites, blobs)?;
                self.log(thread, number, &record.message(), blobs)?;
                self.errors += u64::from(site.level() == Some(Level::Error));
                self.warnings += u64::from(site.level() == Some(Level::Warn));
                self.prints.entry(number).or_default()
            }
        };
        columns.add(record, |column, value| column.add(thread, number, value));
        Ok(())
    }

    fn cover(&mut self, thread: [u32; 3]) {
        (0..3).for_each(|axis| self.size[axis] = self.size[axis].max(u64::from(thread[axis]) + 1));
    }

    /// Puts each panic after the records of its thread.
    fn log_panics(
        &mut self,
        before: Option<[u32; 3]>,
        sites: &mut Sites,
        blobs: &mut Blobs<impl Write>,
    ) -> Result<()> {
        let is_due =
            |it: &mut Panic| before.is_none_or(|next| order(it.thread.into()) < order(next));
        while let Some(panic) = self.panics.pop_if(is_due) {
            let message = match panic.count {
                ..=1 => panic.message.clone(),
                count => format!(
                    "{}\n({} threads panicked; this was the first)",
                    panic.message,
                    grouped(count)
                ),
            };
            self.panicked = self.panicked.saturating_add(panic.count);
            self.cover(panic.thread.into());
            self.log(panic.thread.into(), sites.of_panic(&panic), &message, blobs)?;
        }
        Ok(())
    }

    fn log(
        &mut self,
        thread: [u32; 3],
        site: u32,
        message: &str,
        blobs: &mut Blobs<impl Write>,
    ) -> Result<()> {
        self.threads.push(thread);
        self.sites.push(site);
        self.text.push(if self.text.is_empty() { b'[' } else { b',' });
        serde_json::to_writer(&mut self.text, message)?;
        if self.text.len() >= TEXT_BYTES { self.write_text(blobs) } else { Ok(()) }
    }

    fn write_text(&mut self, blobs: &mut Blobs<impl Write>) -> Result<()> {
        if !self.text.is_empty() {
            self.text.push(b']');
            self.texts.push((self.text_start, blobs.add(&self.text)?));
            self.text.clear();
            self.text_start = self.sites.len();
        }
        Ok(())
    }

    /// Gives the dispatch's entry in the index.
    pub fn finish(mut self, sites: &mut Sites, blobs: &mut Blobs<impl Write>) -> Result<Value> {
        self.log_panics(None, sites, blobs)?;
        self.write_text(blobs)?;
        let length = self.size.iter().map(|&axis| axis as f64).product::<f64>();
        ensure!(length < 2_f64.powi(53), "{} has more threads than a page can number", self.title);

        let threads = self.threads.write(self.size, blobs)?;
        let mut written = vec![(&self.threads, threads)];
        let all = self.watches.values().chain(self.prints.values()).flat_map(|it| &it.all);
        let mut columns = Vec::new();
        for (name, column) in all.clone() {
            let threads = match written.iter().find(|(threads, _)| **threads == column.threads) {
                Some(&(_, blob)) => blob,
                None => column.threads.write(self.size, blobs)?,
            };
            written.push((&column.threads, threads));
            columns.push(column.write(name, threads, blobs)?);
        }

        let counts = [(self.panicked, "panic"), (self.errors, "error"), (self.warnings, "warning")];
        let mut flags =
            Vec::from_iter(counts.iter().filter(|it| it.0 > 0).map(|it| counted(it.0, it.1)));
        let values = all.flat_map(|(_, column)| column.values());
        flags.extend(values.clone().any(|value| value.is_nan()).then(|| "NaN".into()));
        flags.extend(values.clone().any(|value| value.is_infinite()).then(|| "∞".into()));
        Ok(json!({
            "title": self.title,
            "flags": flags,
            "size": self.size,
            "sized": self.sized,
            "records": self.sites.len(),
            "threads": threads,
            "sites": blobs.add(bytemuck::cast_slice(&self.sites))?,
            "texts": self.texts,
            "columns": columns,
        }))
    }
}
