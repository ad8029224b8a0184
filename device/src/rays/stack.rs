//! The children that a walk has put off.
//!
//! A safe array would be cleared for each ray, which writes more bytes than a short walk reads.

use core::mem::MaybeUninit;

use super::hints::opaque;
use super::layout::MOST_DEPTH;

/// What an empty stack gives. Like a leaf, it is past the end of the nodes.
pub(super) const DONE: u32 = u32::MAX;

/// Kept apart from the [`Stack`], so that its top can stay in a register. The last is never read.
pub(super) type Slots = [MaybeUninit<u32>; MOST_DEPTH + 2];

pub(super) struct Stack<'a> {
    slots: &'a mut Slots,
    /// At most [`MOST_DEPTH`]. That slot and all below it have been written, and the lowest holds
    /// [`DONE`]. It is -1 once that has been taken.
    top: i32,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub fn new(slots: &'a mut Slots) -> Self {
        slots[0].write(DONE);
        Self { slots, top: 0 }
    }

    /// Where to go from a node: to its `first` child if the ray meets any, and else to what was put
    /// off. If it meets both, the `second` is put off; the host's trees are so shallow that it fits.
    ///
    /// # Safety
    /// The stack must not have run out, which it has once it has given its own [`DONE`].
    #[inline(always)]
    pub unsafe fn follow(&mut self, [a, b]: [bool; 2], first: u32, second: u32) -> u32 {
        // With one access in each arm and the arithmetic outside, the assembler needs no branch.
        let (top, mut next) = (self.top as u32 as usize, first);
        if a & b {
            // SAFETY: by the caller's promise `top` is not -1, and there is a slot above the highest.
            unsafe { self.slots.get_unchecked_mut(top + 1) }.write(second);
        }
        if !(a | b) {
            // SAFETY: as above, and that slot has been written.
            next = unsafe { self.slots.get_unchecked(top).assume_init() };
        }
        let step = match (a & b, a | b) {
            (true, _) => 1,
            (_, true) => 0,
            _ => -1_i32,
        };
        self.top = self.top.wrapping_add(opaque(step as u32) as i32).min(MOST_DEPTH as i32);
        next
    }

    #[inline(always)]
    pub fn pop(&mut self) -> u32 {
        let top = self.top.max(0);
        self.top = top - 1;
        // SAFETY: `top` is the index of a slot that has been written.
        unsafe { self.slots.get_unchecked(top as u32 as usize).assume_init() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_stack_keeps_what_it_has_and_an_empty_one_stays_done() {
        let mut slots: Slots = [const { MaybeUninit::uninit() }; _];
        let (mut stack, depth) = (Stack::new(&mut slots), MOST_DEPTH as u32);
        // SAFETY: nothing gives `DONE` before the last `follow`.
        unsafe {
            for child in 0..2 * depth {
                assert_eq!(stack.follow([true, true], 100, child), 100);
                assert_eq!(stack.follow([false, true], 101, 102), 101);
            }
            assert!((0..depth).rev().all(|child| stack.follow([false; 2], 0, 0) == child));
        }
        assert_eq!([stack.pop(), stack.pop()], [DONE; 2]);
    }
}
