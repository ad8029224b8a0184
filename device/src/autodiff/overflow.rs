//! The panic of a tape that is too small.
//!
//! Its message is a constant, since formatting a number would bring `core::fmt` into the kernel.

const TEXT: &[u8] = b"the tape is too small: this computation has more variables and operations \
    than its capacity of ";

/// The text, then room for any capacity's digits, and how much of that is filled.
const fn message(capacity: usize) -> ([u8; TEXT.len() + 20], usize) {
    let mut bytes = [0; TEXT.len() + 20];
    bytes.split_at_mut(TEXT.len()).0.copy_from_slice(TEXT);
    let len = TEXT.len() + 1 + if capacity == 0 { 0 } else { capacity.ilog10() as usize };
    let (mut at, mut rest) = (len, capacity);
    while at > TEXT.len() {
        at -= 1;
        bytes[at] = b'0' + (rest % 10) as u8;
        rest /= 10;
    }
    (bytes, len)
}

struct Capacity<const N: usize>;

impl<const N: usize> Capacity<N> {
    const BYTES: &[u8] = &message(N).0;
    const MESSAGE: &str = match str::from_utf8(Self::BYTES.split_at(message(N).1).0) {
        Ok(text) => text,
        Err(_) => unreachable!(),
    };
}

#[inline(always)]
#[track_caller]
pub(super) fn panic<const N: usize>(_needed: usize) -> ! {
    #[cfg(target_os = "cuda")]
    core::panicking::panic(Capacity::<N>::MESSAGE);
    #[cfg(not(target_os = "cuda"))]
    panic!("{}; it needs {_needed}", Capacity::<N>::MESSAGE);
}
