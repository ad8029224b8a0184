//! Arrays that are not cleared first, so that the unused part of a tape costs no time.
//!
//! LLVM clears and copies a large array on the GPU byte by byte. And behind a `RefCell`, a vector
//! of fixed capacity has branches that keep the compiler from seeing which index is written.

use core::cell::Cell;
use core::mem::MaybeUninit;

use super::unroll;

/// A list that grows through a shared reference. When it is full it goes on counting.
// With the items last, the compiler sees that no store to one changes the count.
#[repr(C)]
pub(super) struct Log<T, const N: usize> {
    /// The items below this count are initialized.
    count: Cell<u32>,
    items: [Cell<MaybeUninit<T>>; N],
}

impl<T: Copy, const N: usize> Log<T, N> {
    #[inline(always)]
    pub const fn new() -> Self {
        Self { count: Cell::new(0), items: [const { Cell::new(MaybeUninit::uninit()) }; N] }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count.get() as usize
    }

    #[inline(always)]
    pub fn clear(&self) {
        self.count.set(0);
    }

    /// Returns the item's index. Beyond the capacity it replaces the last, which needs no branch.
    #[inline(always)]
    pub fn push(&self, item: T) -> u32 {
        let index = self.count.get();
        self.items[(index as usize).min(N - 1)].set(MaybeUninit::new(item));
        self.count.set(index.saturating_add(1));
        index
    }

    /// Reads the items that it has now, by index. The count is loaded once, for the optimizer's sake.
    #[inline(always)]
    pub fn reader(&self) -> impl Fn(usize) -> Option<T> {
        let items = &self.items[..self.count().min(N)];
        // SAFETY: the items were below the count, and nothing makes one uninitialized again.
        #[inline(always)]
        move |index| Some(unsafe { items.get(index)?.get().assume_init() })
    }
}

/// The first `count` places of `room`, or all if there are fewer, set to `value`.
#[inline(always)]
pub(super) fn filled<const N: usize>(
    room: &mut [MaybeUninit<f32>; N],
    count: usize,
    value: f32,
) -> &mut [f32] {
    let count = count.min(N);
    unroll::descending::<N>(
        count,
        #[inline(always)]
        |index| _ = room[index].write(value),
    );
    // SAFETY: each of them was just written.
    unsafe { room[..count].assume_init_mut() }
}
