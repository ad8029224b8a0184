//! Kernels that use ordinary Rust.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpscope::device::prelude::*;

pub trait Area {
    fn area(&self) -> f32;
}

pub struct Square(pub f32);
pub struct Strip(pub Vec2);

impl Area for Square {
    fn area(&self) -> f32 {
        self.0 * self.0
    }
}

impl Area for Strip {
    fn area(&self) -> f32 {
        self.0.element_product()
    }
}

fn total<'a>(shapes: impl IntoIterator<Item = &'a dyn Area>) -> f32 {
    shapes.into_iter().map(Area::area).sum()
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Generics, trait objects, iterators, closures, recursion, sorting and comparisons of memory.
pub fn medley(values: &[u32], i: usize, out: SliceMut<f32>) {
    let mut window = [0; 5];
    window.copy_from_slice(&values[i..i + 5]);
    let untouched = window;
    window.sort_unstable();
    let odd_sum: u32 = window.iter().copied().filter(|value| value % 2 == 1).sum();
    let (square, strip) = (Square(window[2] as f32), Strip(vec2(odd_sum as f32, 0.5)));
    let shapes: [&dyn Area; 2] = [&square, &strip];
    let area = total(shapes.into_iter().cycle().skip(i % 2).take(1 + i % 3));
    let common = gcd(u128::from(window[4]) << 70, u128::from(window[3]) << 68) >> 68;
    let same = values[i..].starts_with(&window) && untouched == window;
    out.slice(i..).write(0, area + common as f32 + f32::from(same));
}

#[kernel]
pub fn run_medley(values: &[u32], out: SliceMut<f32>) {
    medley(values, dispatch_id().x as usize, out);
}

/// The compiler must not inline this, so it learns its dispatch from shared memory.
#[inline(never)]
fn far_size() -> UVec3 {
    dispatch_size()
}

#[kernel]
pub fn size_from_afar(out: SliceMut<UVec3>) {
    if dispatch_id() == dispatch_size() - 1 {
        out.write(0, far_size());
    }
}

static COUNTER: AtomicU32 = AtomicU32::new(0);

#[kernel]
pub fn count_up() {
    COUNTER.fetch_add(1, Relaxed);
}

#[kernel]
pub fn read_count(out: SliceMut<u32>) {
    out.write(0, COUNTER.load(Relaxed));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_runs_and_prints_under_plain_cargo_test() {
        let mut out = [0.0];
        medley(&[1, 2, 3, 4, 5], 0, SliceMut::from(&mut out));
        println!("{out:?} from {}", dispatch_id());
        assert_eq!(out, [9.0 + 4.0 + 1.0]);
    }
}

/// The ones and the leading and trailing zeros of `x` in each width, then some casts of it.
pub fn bit_counts(x: u128) -> [[u32; 3]; 6] {
    macro_rules! count {
        ($x:expr) => {
            [$x.count_ones(), $x.leading_zeros(), $x.trailing_zeros()]
        };
    }
    let float = x as i32 as f32 / 3.0;
    let casts = [(float as u8).into(), (float as u16).into(), (float * 9.0) as i32 as u32];
    [count!(x as u8), count!(x as i16), count!(x as u32), count!(x as u64), count!(x), casts]
}

#[kernel]
pub fn run_bit_counts(values: &[u128], out: SliceMut<[[u32; 3]; 6]>) {
    let i = dispatch_id().x as usize;
    out.write(i, bit_counts(values[i]));
}
