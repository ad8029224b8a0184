//! One stream's watches: the arrays of the dispatch that is running, and who gets them.

use std::boxed::Box;
use std::string::ToString;
use std::sync::{Arc, Mutex};

use super::chunk::Chunk;
use super::settings::{Names, Overflow, Settings};
use super::{Error, ErrorKind, Printer, lock};
use crate::watch::{Watch, WatchCollector, Watcher};

#[derive(Default)]
pub(crate) struct Watching {
    collector: WatchCollector,
    /// The last call site, and whether anything takes its arrays.
    last: Option<(u64, bool)>,
}

impl Watching {
    pub fn add(&mut self, printer: &Printer, name: &str, batch: &[u32], chunk: &Chunk) {
        self.last.take_if(|(site, _)| *site != chunk.site.id());
        let &mut (_, wanted) = self.last.get_or_insert_with(|| {
            watchers(printer, name).for_each(|watcher| watcher.note_name(name));
            (chunk.site.id(), watchers(printer, name).any(Watcher::takes_arrays))
        });
        if wanted {
            self.collector.add_lanes(batch, chunk, 0..chunk.header.lanes);
        }
    }

    pub fn end_dispatch(&mut self, printer: &Printer) {
        for (name, watch) in std::mem::take(&mut self.collector).finish_named() {
            let given = watch.map_err(|error| error.to_string()).and_then(|watch| {
                let mut takers = watchers(printer, name).filter(|watcher| watcher.takes_arrays());
                let Some(last) = takers.next_back() else { return Ok(()) };
                let results = takers.map(|watcher| watcher.take(watch.clone()));
                results.fold(Ok(()), Result::and).and(last.take(watch))
            });
            given.unwrap_or_else(|error| printer.sink().fail(error));
        }
    }
}

fn watchers<'a>(printer: &'a Printer, name: &str) -> impl DoubleEndedIterator<Item = &'a Watcher> {
    let all = printer.settings().watchers.iter().map(Arc::as_ref);
    all.filter(move |watcher| watcher.names.contains(name))
}

/// For the crates that launch kernels.
#[doc(hidden)]
impl Printer {
    /// A printer that does all that this one does, and also keeps the latest array of `name`,
    /// which the function then gives.
    pub fn watching<'a>(
        &self,
        name: &'a str,
    ) -> (Self, impl FnOnce() -> Result<Watch, Error> + use<'a>) {
        let latest = Arc::new(Mutex::new(None));
        let keep = {
            let latest = latest.clone();
            move |watch| *lock(&latest) = Some(watch)
        };
        let watcher = Watcher::new(Names::one(name), Some(Box::new(keep)), None);
        // The caller hears of a name that never came, so there is no notice.
        watcher.note_name(name);
        let mut settings = Settings { overflow: Overflow::Wait, ..self.settings().clone() };
        settings.add_watcher(watcher);
        let never = move || Error::new(ErrorKind::Watch, Watcher::never_reached(name));
        (self.with_settings(settings), move || lock(&latest).take().ok_or_else(never))
    }
}
