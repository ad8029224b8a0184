//! The children that a walk has put off.
//!
//! A safe array would be cleared for each ray, which writes more bytes than a short walk reads.

use core::mem::MaybeUninit;

use super::hints::opaque;
use super::node::{MOST_WAITING, WIDTH};

/// The child that an empty stack gives. Like a leaf, it has the highest bit set.
pub(super) const DONE: u32 = u32::MAX;

/// Kept apart from the [`Stack`], so that its top can stay in a register. `cuda_builder` would fill an
/// array of `MaybeUninit`s with zeros.
pub(super) type Slots<T = u32> = MaybeUninit<[T; MOST_WAITING + WIDTH]>;

pub(super) struct Stack<'a, T = u32> {
    slots: &'a mut Slots<T>,
    /// In bytes, and at most [`Self::FULL`]. That slot and all below it have been written.
    top: i32,
}

impl<'a, T: Copy> Stack<'a, T> {
    const SLOT: i32 = size_of::<T>() as i32;
    const FULL: i32 = MOST_WAITING as i32 * Self::SLOT;

    /// Whenever it is empty, it gives `done`.
    #[inline(always)]
    pub fn new(slots: &'a mut Slots<T>, done: T) -> Self {
        // SAFETY: there is a first slot.
        unsafe { slots.as_mut_ptr().cast::<T>().write(done) };
        Self { slots, top: 0 }
    }

    #[inline(always)]
    fn top_slot(&mut self) -> *mut T {
        self.slots.as_mut_ptr().wrapping_byte_add(self.top as u32 as usize).cast()
    }

    /// Puts off those children that are wanted. No builder makes a tree so deep that they do not fit.
    #[inline(always)]
    pub fn push(&mut self, [a, b, c]: [(T, bool); WIDTH - 1]) {
        let mut push = |(child, is_wanted)| {
            // With the sum outside the branch and hidden from LLVM, ptxas makes both conditional.
            let top = if is_wanted { self.top.wrapping_add(Self::SLOT) } else { self.top };
            self.top = opaque(top as u32) as i32;
            if is_wanted {
                // SAFETY: there are three slots above a full stack.
                unsafe { self.top_slot().write(child) };
            }
        };
        push(a);
        push(b);
        push(c);
        self.top = self.top.min(Self::FULL);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> T {
        // SAFETY: the top slot has been written.
        let child = unsafe { self.top_slot().read() };
        self.top = self.top.wrapping_sub(Self::SLOT).max(0);
        child
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_stack_keeps_what_it_has_and_an_empty_one_stays_done() {
        let mut slots = Slots::uninit();
        let (mut stack, most) = (Stack::new(&mut slots, DONE), MOST_WAITING as u32);
        for child in (0..2 * most).step_by(2) {
            stack.push([(child, true), (DONE, false), (child + 1, true)]);
        }
        stack.push([(DONE, true); 3]);
        assert!((0..most).rev().all(|child| stack.pop() == child));
        assert_eq!([stack.pop(), stack.pop()], [DONE; 2]);
    }
}
