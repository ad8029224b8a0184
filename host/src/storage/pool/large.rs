//! Large blocks, each an allocation of its own.

use std::collections::VecDeque;
use std::sync::Mutex;

use warpscope_printer::__private::lock;

use super::{Marks, Need, have_ended, wait_for};
use crate::backend::Memory;

pub(in crate::storage) struct Allocation {
    pub memory: Box<dyn Memory>,
    pub bytes: usize,
}

pub(super) struct Kept(Allocation, Marks);

impl Kept {
    pub fn free(self) {
        wait_for(&self.1);
    }
}

pub(super) struct Shelf {
    most_bytes: usize,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// Oldest first.
    kept: VecDeque<Kept>,
    bytes: usize,
    /// The latest large scratch memory. It counts towards no limit, so that a command never waits to
    /// free its own.
    reserve: Option<Kept>,
    /// Whether that has been given since the last call of [`Shelf::age`].
    is_fresh: bool,
}

impl Contents {
    fn remove(&mut self, index: usize) -> Option<Kept> {
        self.kept.remove(index).inspect(|kept| self.bytes -= kept.0.bytes)
    }
}

impl Shelf {
    pub fn new(most_bytes: usize) -> Self {
        Self { most_bytes, contents: Mutex::default() }
    }

    fn suits_reserve(&self, bytes: usize) -> bool {
        bytes > self.most_bytes / 4
    }

    /// The reserve, or the oldest block that is large enough and wastes at most a quarter.
    pub fn take(&self, bytes: usize, need: Need) -> Option<(Allocation, Marks)> {
        let contents = &mut *lock(&self.contents);
        if need == Need::Scratch
            && self.suits_reserve(bytes)
            && let Some(Kept(allocation, marks)) =
                contents.reserve.take_if(|kept| kept.0.bytes >= bytes)
        {
            return Some((allocation, marks));
        }
        let fits =
            |kept: &Kept| kept.0.bytes.checked_sub(bytes).is_some_and(|rest| rest <= bytes / 4);
        let index = contents.kept.iter().position(fits)?;
        if need == Need::Idle && !have_ended(&contents.kept[index].1) {
            return None;
        }
        contents.remove(index).map(|Kept(allocation, marks)| (allocation, marks))
    }

    /// Gives the blocks that there is no room for.
    pub fn give(&self, allocation: Allocation, marks: Marks, is_scratch: bool) -> Vec<Kept> {
        let contents = &mut *lock(&self.contents);
        if !is_scratch || !self.suits_reserve(allocation.bytes) {
            return self.shelve(contents, Kept(allocation, marks));
        }
        contents.is_fresh = true;
        let earlier = contents.reserve.replace(Kept(allocation, marks));
        earlier.map_or(Vec::new(), |kept| self.shelve(contents, kept))
    }

    /// Whether the reserve has gone unused since the last call.
    pub fn age(&self) -> bool {
        let contents = &mut *lock(&self.contents);
        !std::mem::take(&mut contents.is_fresh) && contents.reserve.is_some()
    }

    /// Makes the reserve a block like any other, and gives those that there is no room for.
    pub fn end_reserve(&self) -> Vec<Kept> {
        let contents = &mut *lock(&self.contents);
        contents.reserve.take().map_or(Vec::new(), |kept| self.shelve(contents, kept))
    }

    fn shelve(&self, contents: &mut Contents, kept: Kept) -> Vec<Kept> {
        if kept.0.bytes > self.most_bytes {
            return vec![kept];
        }
        contents.bytes += kept.0.bytes;
        contents.kept.push_back(kept);
        let oldest = || (contents.bytes > self.most_bytes).then(|| contents.remove(0))?;
        std::iter::from_fn(oldest).collect()
    }

    pub fn release(&self) -> bool {
        let Contents { kept, reserve, .. } = std::mem::take(&mut *lock(&self.contents));
        kept.into_iter().chain(reserve).map(Kept::free).count() > 0
    }

    pub fn bytes(&self) -> usize {
        let Contents { bytes, reserve, .. } = &*lock(&self.contents);
        bytes + reserve.as_ref().map_or(0, |kept| kept.0.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(bytes: usize) -> Allocation {
        let memory = crate::backend::cpu::Allocation::new(bytes).unwrap();
        Allocation { memory: Box::new(memory), bytes }
    }

    #[test]
    fn scratch_memory_stays_past_the_limit_while_it_is_used() {
        let shelf = Shelf::new(1000);
        assert_eq!(shelf.give(block(5000), Marks::new(), false).len(), 1);
        assert!(shelf.give(block(5000), Marks::new(), true).is_empty());
        assert!(!shelf.age());
        assert!(
            shelf.take(5000, Need::InOrder).is_none() && shelf.take(9, Need::Scratch).is_none()
        );
        let (again, marks) = shelf.take(2000, Need::Scratch).unwrap();
        assert!(shelf.give(again, marks, true).is_empty());
        assert_eq!([shelf.age(), shelf.age()], [false, true]);
        assert_eq!((shelf.bytes(), shelf.end_reserve().len(), shelf.bytes()), (5000, 1, 0));
    }
}
