//! A sink, with the settings that choose what reaches it.

mod audit;
mod builder;
mod plan;
mod ranks;
mod settings;
#[cfg(feature = "tracing")]
mod tracing;

use std::boxed::Box;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::vec::Vec;

use rayon::{ThreadPool, ThreadPoolBuilder};

pub use self::builder::PrinterBuilder;
pub use self::plan::Plan;
use self::settings::Settings;
use super::capture::Loss;
use super::decode::Site;
use super::error::{Error, ErrorKind};
use super::notice::notice;
use super::record::loss::Losses;
use super::record::render::Style;
use super::record::{Labels, Record};
use super::settings::{Names, Order, Overflow};
use super::sink::{Sink, Target};
use super::unwind::lock;
use super::watch::{Watch, Watcher};

/// Fewer records than this are formatted sooner than other threads wake.
const WORTH_THREADS: usize = 4096;

/// Selects, orders and formats what kernels print. Clones share one sink.
///
/// ```
/// use warpscope_printer::{Format, Printer};
///
/// let printer = Printer::builder()
///     .thread("120,80")
///     .log("debug")
///     .format(Format::Json)
///     .writer(std::io::stderr())
///     .build()?;
/// # Ok::<(), warpscope_printer::Error>(())
/// ```
#[derive(Clone)]
pub struct Printer(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    settings: Settings,
    sink: Arc<Sink>,
    pool: Arc<OnceLock<Option<ThreadPool>>>,
    lost: Arc<AtomicU64>,
}

impl Printer {
    /// Starts from the `WARPSCOPE_*` variables; whatever the builder sets wins over them.
    pub fn builder() -> PrinterBuilder {
        PrinterBuilder::default()
    }

    /// How many records this printer has reported as lost.
    pub fn lost(&self) -> u64 {
        self.0.lost.load(Relaxed)
    }

    fn new(settings: Settings, sink: Sink) -> Self {
        Self(Arc::new(Inner {
            settings,
            sink: Arc::new(sink),
            pool: Arc::default(),
            lost: Arc::default(),
        }))
    }

    /// The same sink, under other settings.
    fn with_settings(&self, settings: Settings) -> Self {
        Self(Arc::new(Inner { settings, ..Inner::clone(&self.0) }))
    }

    /// Whether one is a clone of the other.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn sink(&self) -> &Sink {
        &self.0.sink
    }

    /// The threads that format, unless there is only one or so few records are not worth them.
    pub(crate) fn pool_for(&self, records: usize) -> Option<&ThreadPool> {
        // A thread of another pool would run that pool's jobs while it waits, with locks held.
        if records < WORTH_THREADS || rayon::current_thread_index().is_some() {
            return None;
        }
        let threads = self.settings().format_threads;
        let builder = ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|_| "warpscope-format".into());
        self.0.pool.get_or_init(|| (threads > 1).then(|| builder.build().ok())?).as_ref()
    }

    /// Writes one line to standard error and notes it in the capture, if anything was lost.
    pub(crate) fn report(&self, losses: Losses, why: &str) {
        if losses.is_empty() {
            return;
        }
        self.0.lost.fetch_add(losses.total(), Relaxed);
        if let Some(capture) = &self.settings().capture {
            for (location, records) in losses.by_location() {
                capture.write_loss(&Loss { records, location, reason: why.into() });
            }
        }
        notice(format_args!("{}", losses.describe(why)));
    }

    /// Saves the watches that wait for it, and gives the first error since the last call.
    pub(crate) fn flush(&self) -> Result<(), Error> {
        for watcher in &self.settings().watchers {
            watcher.flush().unwrap_or_else(|error| self.sink().fail(error));
        }
        self.sink().take_error()
    }

    pub(crate) fn report_sink_losses(&self) {
        self.report(self.sink().take_losses(), "the sink failed");
    }
}

/// For the crates that launch kernels.
#[doc(hidden)]
impl Printer {
    pub fn ring_size(&self) -> usize {
        self.settings().ring
    }

    /// Whether output waits for the end of each dispatch, which the stream must then signal.
    #[inline]
    pub(crate) fn waits_for_ends(&self) -> bool {
        let settings = self.settings();
        settings.order == Order::Thread || settings.limit.is_some() || settings.makes_arrays()
    }

    /// The filter for a kernel's dispatches. `sites` are its prints, where they are known.
    pub fn plan(&self, module: &str, name: &str, sites: Option<&[&'static Site]>) -> Plan {
        let path = std::format!("{module}::{name}");
        let settings = self.settings();
        settings.audit.note_kernel(&path, sites.is_some(), settings.capture.is_some());
        Plan::new(settings, &path, sites)
    }

    /// Whether anything takes the arrays of its watches.
    pub fn makes_arrays(&self) -> bool {
        self.settings().makes_arrays()
    }

    /// If it shows watches in windows, the place for the function that does so.
    pub fn viewer(&self) -> Option<&OnceLock<fn(Watch)>> {
        self.settings().watchers.iter().find_map(|watcher| watcher.viewer.as_ref())
    }

    /// Whether its capture takes checksums.
    pub fn keeps_checksums(&self) -> bool {
        self.settings().checksums && self.settings().capture.is_some()
    }

    /// Whether its filters let a dispatch of the kernel with this path through.
    pub fn selects(&self, path: &str, number: u64, labels: &Labels) -> bool {
        let settings = self.settings();
        let mut ranges = settings.dispatches.iter();
        settings.allows_kernel(path)
            && ranges.all(|ranges| ranges.iter().any(|range| range.contains(&number)))
            && settings.labels.allows(labels)
    }

    /// A printer that selects and orders like this one, and keeps every record in `records`.
    pub fn capturing(&self, records: Arc<Mutex<Vec<Record>>>) -> Self {
        let settings = Settings { overflow: Overflow::Wait, ..self.settings().clone() };
        let target = Target::callback(move |record| lock(&records).push(record.clone()));
        Self::new(settings, Sink::new(target, Style::Plain))
    }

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
        let mut settings = Settings { overflow: Overflow::Wait, ..self.settings().clone() };
        settings.add_watcher(watcher);
        let never = move || Error::new(ErrorKind::Watch, Watcher::never_reached(name));
        (self.with_settings(settings), move || lock(&latest).take().ok_or_else(never))
    }

    /// Delivers records that were captured.
    pub fn redeliver(&self, records: Vec<Record>) {
        let mut text = Vec::new();
        for mut record in records {
            let lanes = record.lane..record.lane + 1;
            match self.sink().style() {
                Some(style) => style.write(record.view(), &mut text),
                None => self.sink().call(&mut record, lanes),
            }
        }
        self.sink().write(&text);
    }
}

impl fmt::Debug for Printer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Printer").field(self.settings()).finish()
    }
}
