//! What a capture holds, as far as that explains why the filters keep nothing.

use std::collections::BTreeSet;

use warpscope_printer::__private::Labels;
use warpscope_printer::__private::review::{self, LabelSurvey, Numbers, Span};
use warpscope_printer::{Panic, Record};

use crate::selection::{Progress, Selection};

#[derive(Clone, Default)]
pub struct Survey {
    kernels: BTreeSet<String>,
    /// The lowest and the highest number of a dispatch.
    numbers: Option<[u64; 2]>,
    /// Where each range that holds one is in the filter.
    met_ranges: BTreeSet<usize>,
    labels: LabelSurvey,
    has_chosen_dispatch: bool,
    /// These are of the chosen dispatches alone.
    has_chosen_thread: bool,
    largest: [u32; 3],
    /// The lowest and the highest id, and where each range that holds one is in the filter.
    ids: Option<[u64; 2]>,
    met_ids: BTreeSet<usize>,
    modules: BTreeSet<&'static str>,
    pub watches: BTreeSet<&'static str>,
    last_site: Option<u64>,
    /// The furthest that any record got.
    pub progress: Option<Progress>,
}

/// The lowest and the highest of some numbers, with one more.
fn cover(known: Option<[u64; 2]>, &number: &u64) -> Option<[u64; 2]> {
    let [low, high] = known.unwrap_or([number; 2]);
    Some([low.min(number), high.max(number)])
}

/// Where the ranges that hold a number are in a filter.
fn holding(filter: &Option<Numbers>, number: u64) -> impl Iterator<Item = usize> {
    let ranges = filter.iter().flat_map(Numbers::ranges).enumerate();
    ranges.filter(move |(_, range)| range.contains(&number)).map(|(index, _)| index)
}

fn first_unmet<'a>(filter: &'a Option<Numbers>, met: &BTreeSet<usize>) -> Option<Span<'a>> {
    let mut ranges = filter.iter().flat_map(Numbers::ranges).enumerate();
    ranges.find(|(index, _)| !met.contains(index)).map(|(_, range)| Span(range))
}

impl Survey {
    pub fn add_dispatch(
        &mut self,
        selection: &Selection,
        kernel: &str,
        number: Option<u64>,
        labels: &Labels,
        size: Option<[u32; 3]>,
    ) {
        self.kernels.insert(kernel.into());
        if let Some(number) = number {
            self.numbers = cover(self.numbers, &number);
            self.met_ranges.extend(holding(&selection.dispatch, number));
        }
        selection.label.iter().for_each(|filter| self.labels.add(filter, labels));
        if selection.allows_dispatch(kernel, number, labels) {
            let both = selection.thread.as_ref().zip(size);
            self.has_chosen_dispatch = true;
            self.has_chosen_thread |= both.is_none_or(|(threads, size)| threads.any_in(size));
            self.largest = review::larger(self.largest, size.unwrap_or_default());
        }
    }

    /// The thread filter leaves no panic out, so a panic says nothing of it.
    pub fn add_panic(&mut self, selection: &Selection, panic: &Panic) {
        self.add_dispatch(
            selection,
            &panic.kernel,
            panic.dispatch,
            panic.label_set(),
            Some([0; 3]),
        );
    }

    pub fn add_record(&mut self, selection: &Selection, record: &Record, progress: Progress) {
        if let Some(id) = record.id().map(u64::from).filter(|_| progress > Progress::Dispatch) {
            self.ids = cover(self.ids, &id);
            self.met_ids.extend(holding(&selection.id, id));
        }
        self.progress = self.progress.max(Some(progress));
        let site = review::site(record);
        if progress > Progress::Dispatch && self.last_site.replace(site.id()) != Some(site.id()) {
            match site.watch() {
                Some(name) => self.watches.insert(name),
                None => self.modules.insert(site.module()),
            };
        }
    }

    /// The highest number of a dispatch so far.
    pub fn last_dispatch(&self) -> Option<u64> {
        self.numbers.map(|[_, high]| high)
    }

    /// What either capture holds.
    pub fn union(&self, other: &Self) -> Self {
        Self {
            kernels: &self.kernels | &other.kernels,
            met_ranges: &self.met_ranges | &other.met_ranges,
            labels: self.labels.union(&other.labels),
            has_chosen_dispatch: self.has_chosen_dispatch || other.has_chosen_dispatch,
            has_chosen_thread: self.has_chosen_thread || other.has_chosen_thread,
            largest: review::larger(self.largest, other.largest),
            modules: &self.modules | &other.modules,
            watches: &self.watches | &other.watches,
            progress: self.progress.max(other.progress),
            numbers: other.numbers.iter().flatten().fold(self.numbers, cover),
            ids: other.ids.iter().flatten().fold(self.ids, cover),
            met_ids: &self.met_ids | &other.met_ids,
            last_site: None,
        }
    }

    /// Names a filter that asks for what `files` do not have at all, as a slip of the hand does.
    pub fn mistake(&self, selection: &Selection, files: &str) -> Option<String> {
        let Selection { kernel, dispatch, label, thread, id, level, watch, .. } = selection;
        if self.kernels.is_empty() {
            return None;
        }
        let unmet = |flag: &str, name: &str, known: Vec<&str>| {
            let known = if known.is_empty() {
                "none did".into()
            } else {
                format!("these did: {}", known.join(", "))
            };
            Some(format!("--{flag} names `{name}`, which left no record in {files}; {known}"))
        };
        let kernels: Vec<_> = self.kernels.iter().map(String::as_str).collect();
        if let Some(name) = kernel.as_ref().and_then(|filter| filter.unmet(&kernels)) {
            return unmet("kernel", name, kernels);
        }
        if let Some(range) = first_unmet(dispatch, &self.met_ranges) {
            let known = match self.numbers {
                Some([low, high]) => format!("the first that did is {low}, and the last {high}"),
                None => "no dispatch there has a number".into(),
            };
            return Some(format!(
                "--dispatch names {range}, which left no record in {files}; {known}"
            ));
        }
        if let Some((what, known)) = label.iter().flat_map(|it| self.labels.misses(it)).next() {
            return Some(format!("--label names {what}, which left no record in {files}; {known}"));
        }
        if !self.has_chosen_dispatch {
            let flags = selection.dispatch_flags();
            return Some(format!("no dispatch in {files} passes {flags} together"));
        }
        if thread.is_some() && !self.has_chosen_thread && self.largest != [0; 3] {
            let [x, y, z] = self.largest;
            return Some(format!(
                "--thread names no thread of the dispatches in {files}; the largest is {x}x{y}x{z}"
            ));
        }
        if let Some(range) = first_unmet(id, &self.met_ids) {
            let known = match self.ids {
                Some([low, high]) => {
                    format!("the lowest that did is {low}, and the highest {high}")
                }
                None => "no record there has an id from `identify!`".into(),
            };
            return Some(format!("--id names {range}, which left no record in {files}; {known}"));
        }
        let modules: Vec<_> = self.modules.iter().copied().collect();
        if let Some(name) = level.as_ref().and_then(|filter| filter.unmet(&modules)) {
            return unmet("level", name, modules);
        }
        let mut watches = watch.iter().flat_map(|filter| filter.listed());
        let name = watches.find(|name| !self.watches.contains(name.as_str()))?;
        unmet("watch", name, self.watches.iter().copied().collect())
    }

    /// Says why no record of `files` was kept.
    pub fn why_nothing(&self, selection: &Selection, files: &str) -> String {
        let flags = match self.progress {
            None => return format!("there is no record in {files}"),
            Some(Progress::Dispatch) => &selection.dispatch_flags(),
            Some(Progress::Thread) => "--thread",
            Some(Progress::Id) => "--id",
            Some(Progress::Level) => "--level",
            Some(Progress::Watch)
                if selection.watch.as_ref().is_some_and(|names| names.listed().is_empty()) =>
            {
                return format!("there is no line to show in {files}");
            }
            Some(Progress::Watch) => "--watch",
            Some(Progress::Text | Progress::Kept) => "--text",
        };
        format!("no record in {files} passes {flags}")
    }
}
