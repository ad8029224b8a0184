//! The children that a walk has put off.
//!
//! A safe array would be cleared for each ray, which writes more bytes than a short walk reads.

use core::mem::MaybeUninit;

use super::hints::opaque;
use super::layout::MOST_DEPTH;

/// What an empty stack gives. Like a leaf, it is past the end of the nodes.
pub(super) const DONE: u32 = u32::MAX;

/// Kept apart from the [`Stack`], so that its top can stay in a register.
pub(super) type Slots = [MaybeUninit<u32>; MOST_DEPTH + 1];

pub(super) struct Stack<'a> {
    slots: &'a mut Slots,
    /// A slot's index. That slot and all below it have been written.
    top: i32,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub fn new(slots: &'a mut Slots) -> Self {
        slots[0].write(DONE);
        Self { slots, top: 0 }
    }

    /// The host keeps its trees so shallow that this never replaces the top.
    #[inline(always)]
    pub fn push(&mut self, child: u32) {
        self.top = self.top.wrapping_add(1).min(MOST_DEPTH as i32);
        // SAFETY: `top` is a slot's index.
        unsafe { self.slots.get_unchecked_mut(self.top as u32 as usize) }.write(child);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> u32 {
        // In view of `top`, LLVM would keep a second copy of it and split the clamp in two.
        // SAFETY: `top` is the index of a slot that has been written.
        let child =
            unsafe { self.slots.get_unchecked(opaque(self.top as u32) as usize).assume_init() };
        self.top = (opaque(self.top.wrapping_sub(1) as u32) as i32).max(0);
        child
    }
}
