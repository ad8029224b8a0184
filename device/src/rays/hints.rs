//! What the compiler and the loader must be told for a walk to be as quick as CUDA C++'s.

/// The same number, of which LLVM then knows nothing. The assembler removes the move.
#[inline(always)]
pub(super) fn opaque(number: u32) -> u32 {
    #[cfg(target_os = "cuda")]
    {
        let same;
        // SAFETY: it copies a register.
        unsafe {
            core::arch::asm!("mov.b32 {}, {};", out(reg32) same, in(reg32) number, options(pure, nomem, nostack));
        }
        same
    }
    #[cfg(not(target_os = "cuda"))]
    number
}

/// The slice with a length of 32 bits, so that a `u32` index is checked by one comparison.
#[inline(always)]
pub(super) fn short<T>(slice: &[T]) -> &[T] {
    // SAFETY: the low half of the length is no more than the length.
    unsafe { slice.get_unchecked(..opaque(slice.len() as u32) as usize) }
}

/// Tells the loader that the kernel waits for memory, and gains more from threads than registers.
#[inline(always)]
pub(super) fn prefer_occupancy() {
    // SAFETY: a comment does nothing.
    #[cfg(target_os = "cuda")]
    unsafe {
        core::arch::asm!("// warpscope.prefers_occupancy", options(nomem, nostack));
    }
}
