//! Counts lost records by call site, and reports them.

use std::collections::BTreeMap;
use std::string::String;
use std::vec::Vec;

use super::{catalog, chunk, notice};
use crate::capture::{CaptureFile, Loss};

/// The id under which losses of no known call site are counted.
pub(crate) const UNKNOWN_SITE: u64 = 0;

#[derive(Debug, Default)]
pub(crate) struct Losses(BTreeMap<u64, u64>);

impl Losses {
    pub fn add(&mut self, site: u64, records: u64) {
        if records > 0 {
            *self.0.entry(site).or_default() += records;
        }
    }

    pub fn add_batch(&mut self, batch: &[u32]) {
        chunk::headers(batch).for_each(|(_, header)| self.add(header.site, header.lanes.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    /// Writes one line to standard error and notes it in the capture, if anything was lost.
    pub fn report(self, why: &str, capture: Option<&CaptureFile>) {
        let total = self.total();
        // The instances of a generic function have one location.
        let mut places = BTreeMap::<_, u64>::new();
        for (id, records) in self.0 {
            let place = catalog::site(id).map(|site| (String::from(site.file()), site.line()));
            *places.entry(place).or_default() += records;
        }
        let describe = |(location, records): (Option<_>, u64)| {
            let loss = Loss { records, location, reason: why.into() };
            capture.inspect(|capture| capture.write_loss(&loss));
            match loss.location {
                Some((file, line)) => std::format!("{records} from {file}:{line}"),
                None => std::format!("{records} from other call sites"),
            }
        };
        let places: Vec<_> = places.into_iter().map(describe).collect();
        if total > 0 {
            notice(format_args!("lost {total} records because {why}: {}", places.join(", ")));
        }
    }
}
