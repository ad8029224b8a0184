//! Kernels that print.

use warpscope::device::prelude::*;

#[kernel]
pub fn hello() {
    let id = dispatch_id();
    println!("hello {},{},{}", id.x, id.y, id.z);
}

/// Each thread prints `count` records, which hold enough to show a torn or repeated one.
#[kernel]
pub fn flood(tag: u32, count: u32) {
    let thread = dispatch_id().x;
    for round in 0..count {
        let sum = checksum(tag, thread, round);
        println!("{tag} {thread} {round} {sum}");
    }
}

pub fn checksum(tag: u32, thread: u32, round: u32) -> u32 {
    (tag ^ thread.rotate_left(11) ^ round.rotate_left(23)).wrapping_mul(0x9e37_79b1)
}

pub const TWO_SITES_LINE: u32 = line!() + 4;

#[kernel]
pub fn two_sites() {
    println!("first {}", dispatch_id().x);
    if dispatch_id().x.is_multiple_of(2) {
        println!("second {}", dispatch_id().x);
    }
}

pub const LEVELS_LINE: u32 = line!() + 4;

#[kernel]
pub fn levels(value: f32) {
    error!("e {value}");
    warn!("w");
    info!("i");
    debug!("d");
    trace!("t");
    inner::speak(dbg!(value * 2.0));
    println!("plain");
}

pub mod inner {
    use super::*;

    #[inline(never)]
    pub fn speak(value: f32) {
        warn!("inner w {value}");
        debug!("inner d");
    }
}

fn show<T: Printable + core::fmt::Debug>(value: T) {
    println!("{value:?}");
}

#[kernel]
pub fn generic() {
    show(1u8);
    show((2.5f32, Some('x')));
}

/// Writes a line in several pieces, while the other lanes of its warp do the same.
#[kernel]
pub fn pieces(finish: bool) {
    let thread = dispatch_id().x;
    print!("{thread}:");
    for piece in 0..thread % 4 {
        print!(" {piece}");
    }
    if finish {
        println!();
    }
}

/// Lanes of one warp print records of very different sizes.
#[kernel]
pub fn prefixes(values: &[u32], step: usize) {
    let thread = dispatch_id().x as usize;
    println!("{} {:?}", thread, &values[..thread * step % (values.len() + 1)]);
}

#[derive(Clone, Copy, Debug, Value, Printable)]
pub struct Hit {
    pub distance: f32,
    pub normal: Vec3,
}

#[kernel]
pub fn typed(hit: Hit, text: &[u8]) {
    let text = core::str::from_utf8(text).unwrap_or("not UTF-8");
    warn!("{} {hit:?} {text}", dispatch_id().x);
}

/// The print's argument has an effect, which no filter may change.
#[kernel]
pub fn effect(out: SliceMut<u32>) {
    let mut rng = Rng::for_thread(3);
    trace!("{}", rng.u32());
    out.write(dispatch_id().x as usize, rng.u32());
}

/// Each thread takes the id of the one opposite it in its block, and has a call print that. The hashes
/// make it long enough for the loader to add a copy without prints.
#[kernel(block = 64)]
pub fn mirror(out: SliceMut<(u32, u32)>) {
    #[inline(never)]
    fn tell(id: u32) -> u32 {
        println!("{id}");
        id
    }
    let ids = shared![u32; 64];
    ids.write(thread_index(), dispatch_id().x);
    barrier();
    let id = tell(ids.read(63 - thread_index()));
    out.write(dispatch_id().x, (id, long_hash(id)));
}

#[inline(always)]
pub fn long_hash(number: u32) -> u32 {
    macro_rules! eightfold {
        ($step:stmt) => {{ $step $step $step $step $step $step $step $step }};
    }
    let mut hash = number;
    eightfold!(eightfold!(eightfold!(hash = (hash ^ hash >> 7).wrapping_mul(0x9e37_79b1))));
    hash
}

/// Lanes leave a loop of prints at random, so that a warp splits and rejoins in many ways.
#[kernel]
pub fn scatter(seed: u64) {
    scatter_with(&mut Rng::for_thread(seed), |site, step| match site {
        0 => println!("a {step}"),
        1 => println!("b {step} {}", &"long"[..step as usize % 5]),
        _ => println!("end"),
    });
}

#[inline(always)]
pub fn scatter_with(rng: &mut Rng, mut print: impl FnMut(u32, u32)) {
    for step in 0..rng.below(8) {
        if rng.below(4) > 0 {
            print(0, step);
        }
        if rng.below(3) == 0 {
            print(1, step);
        }
    }
    print(2, 0);
}

/// Each thread takes on `each` of the ids in turn.
#[kernel]
pub fn identified(ids: &[u32], each: u32) {
    let thread = dispatch_id().y * dispatch_size().x + dispatch_id().x;
    info!("begin");
    for slot in thread * each..(thread + 1) * each {
        identify!(ids[slot as usize]);
        info!("in slot {slot}");
        watch!(slot);
    }
}
