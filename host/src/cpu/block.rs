//! Runs the threads of a block on fibers, so that they can wait for one another.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::panic::Location;
use std::ptr::NonNull;

use corosensei::{Coroutine, CoroutineResult, Yielder};
use warpscope_device::__private::{Line, Scheduler, Wait, enter_block, with_observer};
use warpscope_device::warp;
use warpscope_printer::__private::thread;

use super::panics;
use super::row::Row;
use super::run::Job;
use super::stacks::Stacks;

const LANES: usize = warp::SIZE as usize;

type Place = &'static Location<'static>;
type Reply = MaybeUninit<u32>;
type Fiber = Coroutine<Reply, (Wait, Place), ()>;

const NOTHING: Reply = Reply::new(u32::MAX);

/// A thread that has not ended.
struct Waiting {
    fiber: Fiber,
    id: [u32; 3],
    wait: Wait,
    at: Place,
}

impl Waiting {
    fn meets(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.wait) == std::mem::discriminant(&other.wait)
            && (std::ptr::eq(self.at, other.at) || self.at == other.at)
    }
}

std::thread_local! {
    /// The running fiber's way back to its block.
    static YIELDER: Cell<NonNull<Yielder<Reply, (Wait, Place)>>> =
        const { Cell::new(NonNull::dangling()) };
}

/// What the threads see of their block.
struct Fibers {
    refusal: Option<String>,
}

impl Scheduler for Fibers {
    fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    fn wait(&self, wait: Wait, at: Place) -> Reply {
        let own = YIELDER.get();
        // SAFETY: under this scheduler kernels run only on fibers, each of which sets the pointer
        // to its own yielder whenever it gets control.
        let reply = unsafe { own.as_ref() }.suspend((wait, at));
        YIELDER.set(own);
        reply
    }
}

struct Block {
    job: Job,
    /// By index in the block.
    threads: Vec<Option<Waiting>>,
    stacks: Stacks,
}

/// Runs these blocks of a dispatch, one after another.
///
/// # Safety
/// As for [`Job::run`].
pub(super) unsafe fn run(job: Job, size: [u32; 3], shared_bytes: usize, blocks: Range<u128>) {
    let scheduler = Fibers { refusal: crate::cooperation::refusal(job.kernel, size) };
    let mut memory = vec![Line::UNWRITTEN; shared_bytes.div_ceil(size_of::<Line>())];
    let count = job.grid.block.iter().product::<u32>() as usize;
    let threads = std::iter::repeat_with(|| None).take(count).collect();
    let mut block = Block { job, threads, stacks: Stacks::reserve(count) };
    let [wide, high, _] = job.grid.blocks.map(u128::from);
    for index in blocks {
        let place = [index % wide, index / wide % high, index / wide / high];
        let first = [0, 1, 2].map(|axis| place[axis] as u32 * job.grid.block[axis]);
        enter_block(&scheduler, job.grid.block, &mut memory, || {
            // SAFETY: the caller's promise, and `finish` ends every fiber.
            unsafe { block.start(first, size) };
            block.finish();
        });
    }
}

impl Block {
    /// Runs each thread inside the dispatch until it ends or waits.
    ///
    /// # Safety
    /// As for [`Job::run`], until the threads have ended.
    unsafe fn start(&mut self, first: [u32; 3], size: [u32; 3]) {
        let (job, [wide, high, _]) = (self.job, self.job.grid.block);
        for index in 0..self.threads.len() as u32 {
            let place = [index % wide, index / wide % high, index / wide / high];
            let id = [0, 1, 2].map(|axis| first[axis] + place[axis]);
            if (0..3).any(|axis| id[axis] >= size[axis]) {
                continue;
            }
            let stack = match self.stacks.take() {
                Ok(stack) => stack,
                Err(error) => {
                    let message = format!("the CPU back end has no stack for this thread: {error}");
                    return self.fail(id, Location::caller(), &message);
                }
            };
            let fiber = Fiber::with_stack(stack, move |yielder, _| {
                YIELDER.set(yielder.into());
                // SAFETY: the caller's promise.
                unsafe { job.run(Row::single(id)) }
            });
            self.resume(index as usize, fiber, id, NOTHING);
        }
    }

    fn resume(&mut self, index: usize, mut fiber: Fiber, id: [u32; 3], reply: Reply) {
        thread::set_id(id);
        super::chosen::switch_to(id);
        match panics::catch(|| fiber.resume(reply)) {
            Some(CoroutineResult::Yield((wait, at))) => {
                self.threads[index] = Some(Waiting { fiber, id, wait, at });
            }
            _ => self.stacks.put_back(fiber.into_stack()),
        }
    }

    fn release(&mut self, index: usize, reply: Reply) {
        if let Some(Waiting { fiber, id, .. }) = self.threads[index].take() {
            self.resume(index, fiber, id, reply);
        }
    }

    /// Releases waiting threads until all have ended.
    fn finish(&mut self) {
        loop {
            for first in (0..self.threads.len()).step_by(LANES) {
                let lanes = first..self.threads.len().min(first + LANES);
                while let Some(replies) = warp_replies(&self.threads[lanes.clone()]) {
                    let leader = self.threads[lanes.clone()].iter().flatten().next();
                    if leader.is_some_and(|leader| matches!(leader.wait, Wait::WarpBarrier)) {
                        with_observer(|observer| observer.barrier(lanes.clone()));
                    }
                    lanes.clone().zip(replies).for_each(|(lane, reply)| self.release(lane, reply));
                }
            }
            if let Some((id, at, message)) = deadlock(&self.threads) {
                return self.fail(id, at, &message);
            }
            if self.threads.iter().all(Option::is_none) {
                return;
            }
            with_observer(|observer| observer.barrier(0..self.threads.len()));
            (0..self.threads.len()).for_each(|index| self.release(index, NOTHING));
        }
    }

    /// Reports a panic of thread `id`, and ends the whole block.
    fn fail(&mut self, id: [u32; 3], at: Place, message: &str) {
        thread::set_id(id);
        thread::report_panic(at.file(), at.line(), at.column(), message);
        for Waiting { mut fiber, .. } in self.threads.iter_mut().filter_map(Option::take) {
            fiber.force_unwind();
            self.stacks.put_back(fiber.into_stack());
        }
    }
}

/// What each lane gets, if all that are live wait at one warp operation.
fn warp_replies(lanes: &[Option<Waiting>]) -> Option<[Reply; LANES]> {
    let leader = lanes.iter().flatten().next()?;
    if matches!(leader.wait, Wait::Barrier) || !lanes.iter().flatten().all(|l| l.meets(leader)) {
        return None;
    }
    let wait = |lane: usize| Some(lanes.get(lane)?.as_ref()?.wait);
    let ayes = (0..LANES).filter(|&lane| matches!(wait(lane), Some(Wait::Ballot(true))));
    let ballot = Reply::new(ayes.map(|lane| 1 << lane).sum());
    Some(std::array::from_fn(|lane| match wait(lane) {
        Some(Wait::Shuffle(_, source)) => match wait(source as usize) {
            Some(Wait::Shuffle(word, _)) => word,
            _ => NOTHING,
        },
        _ => ballot,
    }))
}

/// A thread that waits in vain, where, and why. No warp can go on by itself.
fn deadlock(threads: &[Option<Waiting>]) -> Option<([u32; 3], Place, String)> {
    let in_warp = |thread: &Option<Waiting>| {
        thread.as_ref().is_some_and(|thread| !matches!(thread.wait, Wait::Barrier))
    };
    let (stuck, group, whole, what) = match threads.iter().position(in_warp) {
        Some(index) => {
            let warp = threads.chunks(LANES).nth(index / LANES)?;
            (threads[index].as_ref()?, warp, "warp", "warp operation")
        }
        None => (threads.iter().flatten().next()?, threads, "block", "barrier"),
    };
    let live = || group.iter().flatten();
    let Waiting { id: [x, y, z], at: elsewhere, .. } = live().find(|other| !other.meets(stuck))?;
    let message = format!(
        "only {} of the {whole}'s {} live threads reach this {what}; thread {x},{y},{z} waits at \
         {elsewhere}",
        live().filter(|other| other.meets(stuck)).count(),
        live().count(),
    );
    Some((stuck.id, stuck.at, message))
}
