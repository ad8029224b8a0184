//! `warpscope view`: a capture as one web page. `page/data.js` describes what is written here.

mod blobs;
mod column;
mod html;
mod sheet;
mod sites;

use std::fs;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use blobs::Blobs;
use serde_json::{Value, json};
use sheet::Sheet;
use sites::Sites;
use warpscope_printer::{Order, Panic};

use crate::output::{self, counted};
use crate::reading::{self, Key, Reading};
use crate::selection::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// The capture
    file: PathBuf,
    /// The page to write [default: the capture's name, ending in .html]
    #[arg(short, long, value_name = "PAGE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(Arguments { file, out, selection }: Arguments) -> Result<()> {
    let mut reading = Reading::open(&file, Order::Thread, selection)?;
    let page = out.clone().unwrap_or_else(|| file.with_extension("html"));
    let shown = page.display();
    ensure!(
        fs::canonicalize(&page).ok() != Some(file.canonicalize()?),
        "{shown} is the capture itself: name another page with --out"
    );
    ensure!(
        out.is_some() || !page.exists() || is_ours(&page),
        "{shown} exists, and warpscope did not write it: name the page with --out"
    );

    // Nothing is replaced until the whole page is known to be good.
    let mut draft = BufWriter::new(tempfile::tempfile().context("cannot make a temporary file")?);
    html::begin(&mut draft)?;
    let index = write_blobs(&mut reading, &mut Blobs::new(&mut draft))?;
    html::end(&mut draft, &index)?;
    let mut draft = draft.into_inner()?;
    std::io::Seek::rewind(&mut draft)?;
    let bytes = fs::File::create(&page).and_then(|mut file| std::io::copy(&mut draft, &mut file));
    let bytes = bytes.with_context(|| format!("cannot write {shown}"))?;

    reading.gaps().into_iter().for_each(output::note);
    let dispatches = counted(index["dispatches"].as_array().map_or(0, Vec::len) as u64, "dispatch");
    output::note(format_args!("wrote {shown}: {dispatches}, {:.1} MB", bytes as f64 / 1e6));
    Ok(())
}

fn is_ours(page: &Path) -> bool {
    let mut start = Vec::new();
    let read = fs::File::open(page).and_then(|file| file.take(1024).read_to_end(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(html::MARK)
}

/// Writes every dispatch, and gives the index.
fn write_blobs(reading: &mut Reading, blobs: &mut Blobs<impl Write>) -> Result<Value> {
    let mut sites = Sites::default();
    let mut sheets: Vec<(Key, Value)> = Vec::new();
    let mut next = reading.next()?;
    let mut panics = std::mem::take(&mut reading.panics);
    while let Some((dispatch, _)) = next.clone() {
        let key = reading::key(&dispatch);
        let is_here =
            |it: &mut Panic| (it.dispatch, &*it.kernel) == (dispatch.number(), dispatch.kernel());
        let here = panics.extract_if(.., is_here).collect();
        let mut sheet = Sheet::of(&dispatch, reading.devices(), here);
        while let Some((_, record)) = next.take_if(|(dispatch, _)| reading::key(dispatch) == key) {
            sheet.add(&record, &mut sites, blobs)?;
            next = reading.next()?;
        }
        sheets.push((key, sheet.finish(&mut sites, blobs)?));
    }
    for panic in panics {
        let key = (0, panic.dispatch.unwrap_or(u64::MAX));
        sheets.push((key, Sheet::of_panic(panic).finish(&mut sites, blobs)?));
    }
    sheets.sort_by_key(|&(key, _)| key);

    reading.unmet_names().into_iter().for_each(output::note);
    ensure!(!sheets.is_empty(), "{} has no record to show", reading.path.display());
    let (sites, files) = sites.finish(&reading.sources);
    let dispatches = Vec::from_iter(sheets.into_iter().map(|(_, sheet)| sheet));
    let name = reading.path.file_name().unwrap_or_default().to_string_lossy();
    let mut index =
        json!({ "name": name, "notes": reading.gaps(), "sites": sites, "files": files });
    index["dispatches"] = Value::Array(dispatches);
    Ok(index)
}
