//! Numbers the call sites and source files that the page names.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use warpscope_printer::__private::Site;
use warpscope_printer::Panic;

use crate::output;

#[derive(Default)]
pub struct Sites {
    by_id: BTreeMap<u64, u32>,
    sites: Vec<Value>,
    files: Vec<String>,
}

impl Sites {
    pub fn of(&mut self, site: &Site) -> u32 {
        if let Some(&number) = self.by_id.get(&site.id()) {
            return number;
        }
        let number = self.add(output::kind(site), site.file(), site.line());
        self.by_id.insert(site.id(), number);
        number
    }

    pub fn of_panic(&mut self, panic: &Panic) -> u32 {
        self.add("panic", &panic.file, panic.line)
    }

    fn add(&mut self, level: &str, path: &str, line: u32) -> u32 {
        let file = self.files.iter().position(|known| known == path).unwrap_or_else(|| {
            self.files.push(path.into());
            self.files.len() - 1
        });
        self.sites.push(json!({ "level": level, "file": file, "line": line }));
        self.sites.len() as u32 - 1
    }

    /// The index's sites and files.
    pub fn finish(self, sources: &BTreeMap<String, String>) -> (Vec<Value>, Vec<Value>) {
        let file = |path| json!({ "path": path, "text": sources.get(path) });
        (self.sites, self.files.iter().map(file).collect())
    }
}
