//! Turns the filters into what a dispatch's threads test.

use core::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::vec::Vec;

use warpscope_abi::context::Filter;

use super::Settings;
use super::audit::Audit;
use crate::host::decode::Site;
use crate::host::record::history::History;
use crate::host::settings::LogFilter;
use crate::host::settings::filter::LabelFilter;
use crate::host::unwind::lock;
use crate::host::watch::{Sheet, Wanted};
use crate::level::WATCH;
use crate::wire::{Context, class_bit, site_class};
use crate::writer::thread::NameFilter;

/// With more classes of call sites than this many seeds can part, the host drops the surplus.
const SEEDS: u32 = 4096;

/// What one kernel may print under one Printer.
#[derive(Clone, Debug)]
pub struct Plan {
    context: Context,
    picks: Option<Picks>,
    log: Option<Arc<LogFilter>>,
    /// Its watches that are on, if they can do without records.
    arrays: Option<Arc<[Wanted]>>,
}

/// The filters that tell a kernel's dispatches apart.
#[derive(Clone, Debug)]
struct Picks {
    dispatches: Option<Arc<[RangeInclusive<u64>]>>,
    labels: LabelFilter,
    /// That of the stream.
    history: Arc<Mutex<History>>,
    audit: Audit,
}

impl Picks {
    /// The dispatch must be the stream's next.
    #[cold]
    fn allow(&self, dispatch: u64) -> bool {
        let has_number = self.dispatches.as_ref().is_none_or(|ranges| {
            self.audit.note_dispatch(dispatch);
            ranges.iter().any(|range| range.contains(&dispatch))
        });
        if self.labels.is_all() {
            return has_number;
        }
        let labels = lock(&self.history).latest().clone();
        self.audit.note_labels(&labels);
        has_number && self.labels.allows(&labels)
    }
}

impl Plan {
    pub(crate) fn new(settings: &Settings, path: &str, sites: Option<&[&'static Site]>) -> Self {
        let (log, threads) = (&settings.log, &settings.threads);
        let (seed, mask) = match sites {
            Some(sites) => separate(sites, log),
            None => {
                let levels = (2 << log.most_verbose().map_or(0, |level| level as u32)) - 1;
                (0, levels | u64::from(log.ids || !log.watches.is_none()) << WATCH)
            }
        };
        let chosen =
            settings.allows_kernel(path) && sites.is_none_or(|it| !is_futile(settings, it));
        let context = Context {
            seed,
            sites: if chosen { mask } else { 0 },
            first: threads.each_ref().map(|axis| *axis.start()),
            span: threads.each_ref().map(|axis| axis.end() - axis.start()),
            ..Context::default()
        };
        let log = log.depends_on_names().then(|| log.clone());
        let picks = (settings.dispatches.is_some() || !settings.labels.is_all()).then(|| Picks {
            dispatches: settings.dispatches.clone(),
            labels: settings.labels.clone(),
            history: Arc::default(),
            audit: settings.audit.clone(),
        });
        let arrays = sites.filter(|_| chosen).and_then(|sites| arrays(settings, sites));
        Self { context, picks, log, arrays }
    }

    /// The same plan, for the stream that has these labels.
    pub(crate) fn following(self, history: &Arc<Mutex<History>>) -> Self {
        Self { picks: self.picks.map(|picks| Picks { history: history.clone(), ..picks }), ..self }
    }

    /// The filter of a kernel with these call sites under the default settings.
    pub fn default_filter(sites: &[&Site]) -> Filter {
        let (seed, sites) = separate(sites, &LogFilter::default());
        Filter { seed, sites }
    }

    /// Whether a dispatch's filter depends on its number or its labels.
    pub fn picks_dispatches(&self) -> bool {
        self.picks.is_some()
    }

    /// Whether it lets something print, but not in every thread of every dispatch.
    pub fn is_selective(&self) -> bool {
        self.context.sites != 0 && (self.picks_dispatches() || self.context.span != [u32::MAX; 3])
    }

    /// Whether every dispatch has this filter.
    pub fn is_always(&self, Filter { seed, sites }: Filter) -> bool {
        let has_seed = sites == 0 || self.context.seed == seed;
        self.context.sites == sites && has_seed && !self.is_selective()
    }

    /// The context of a dispatch, with its filter and number filled in.
    #[inline]
    pub fn context(&self, dispatch: u64) -> Context {
        let chosen = self.picks.as_ref().is_none_or(|picks| picks.allow(dispatch));
        Context { dispatch, sites: if chosen { self.context.sites } else { 0 }, ..self.context }
    }

    /// The sheet for a dispatch of this size, if its watches should have one.
    #[inline]
    pub fn sheet(&self, size: [u32; 3]) -> Option<Sheet> {
        let (wanted, Context { first, span, .. }) = (self.arrays.as_ref()?, &self.context);
        let selected = |axis: usize| {
            u64::from(size[axis].saturating_sub(first[axis])).min(u64::from(span[axis]) + 1)
        };
        Sheet::new(wanted, size, (0..3).map(selected).fold(1, u64::saturating_mul))
    }

    /// The finer filters, for threads on the CPU, whose call sites are not known in advance.
    pub fn log(&self) -> Option<Arc<dyn NameFilter>> {
        Some(self.log.clone()?)
    }
}

/// A kernel's watches that are wanted as arrays. A capture keeps each hit and ids move each value,
/// so both need records.
fn arrays(settings: &Settings, sites: &[&'static Site]) -> Option<Arc<[Wanted]>> {
    let on = sites.iter().copied().filter(|site| settings.log.allows_site(site));
    if settings.capture.is_some() || on.clone().any(Site::is_identity) {
        return None;
    }
    let is_taken = |name| settings.takers(name).next().is_some();
    Wanted::group(on.filter(|site| site.watch().is_some_and(is_taken)))
}

/// Whether the host would keep nothing of what a kernel with these call sites writes, because of ids.
fn is_futile(settings: &Settings, sites: &[&Site]) -> bool {
    match settings.listed_ids() {
        Some(_) => !sites.iter().any(|site| site.is_identity()),
        None => sites.iter().all(|site| site.is_identity() || !settings.log.allows_site(site)),
    }
}

/// A seed and a mask that let through every site that prints, and as few others as possible.
fn separate(sites: &[&Site], log: &LogFilter) -> (u32, u64) {
    let classes = |prints: bool| -> Vec<u32> {
        let sites = sites.iter().filter(|site| log.allows_site(site) == prints);
        sites.map(|site| site_class(site.level(), site.module(), site.watch())).collect()
    };
    let (on, off) = (classes(true), classes(false));
    let mut best = (u32::MAX, 0, 0);
    for seed in (0..SEEDS).map(|n| n.wrapping_mul(0x9e37_79b8) | 1) {
        let bits =
            |classes: &[u32]| classes.iter().fold(0, |bits, &class| bits | class_bit(class, seed));
        best = best.min(((bits(&on) & bits(&off)).count_ones(), seed, bits(&on)));
        if best.0 == 0 {
            break;
        }
    }
    (best.1, best.2)
}
