//! A GPU thread, as the writer sees it. All of the Printer's inline PTX is here.
//!
//! Atomics are PTX because the compiler drops the ordering of Rust's. The functions that take an
//! address need it to be valid and aligned; the others touch no memory and are always sound.

use core::arch::asm;

use crate::schema::CallSite;
use crate::wire::{Context, IN_BATCH, class_bit, site_class};

/// The context of launches that have no hidden parameter.
#[cfg(not(warpscope_linked))]
#[unsafe(no_mangle)]
#[used]
static mut WARPSCOPE_CONTEXT: [u64; size_of::<Context>() / 8] = [0; _];

/// Reads a field of the dispatch's [`Context`].
macro_rules! context {
    ($ty:ident, $class:ident, $field:ident $([$index:literal])?) => {{
        const OFFSET: usize = core::mem::offset_of!(Context, $field) $(+ 4 * $index)?;
        let value: $ty;
        // SAFETY: the linker declares this variable and fills it before any read of it.
        #[cfg(warpscope_linked)]
        unsafe {
            asm!(
                concat!("ld.shared.", stringify!($ty), " {}, [__warpscope_context+{}];"),
                out($class) value,
                const OFFSET,
                options(pure, nomem, nostack),
            );
        }
        // SAFETY: the field is inside the static, which only the host writes, between launches.
        #[cfg(not(warpscope_linked))]
        unsafe {
            value = (&raw const WARPSCOPE_CONTEXT).byte_add(OFFSET).cast::<$ty>().read_volatile();
        }
        value
    }};
}

macro_rules! context_vector {
    ($field:ident) => {
        [
            context!(u32, reg32, $field[0]),
            context!(u32, reg32, $field[1]),
            context!(u32, reg32, $field[2]),
        ]
    };
}

/// Reads a special register that does not change during a thread's life.
macro_rules! special {
    ($name:expr $(, $note:literal)?) => {{
        let value: u32;
        // SAFETY: reads a register.
        unsafe { asm!(concat!("mov.u32 {}, %", $name, ";" $(, $note)?), out(reg32) value, options(pure, nomem, nostack)) };
        value
    }};
}

/// The id of the block's first thread, and this thread's place in the block.
///
/// The compiler keeps reads with different notes apart, so that what only a rare path needs is
/// read there and not at the kernel's start.
macro_rules! place {
    ($note:literal) => {
        (
            [place!("x", $note), place!("y", $note), place!("z", $note)],
            [special!("tid.x", $note), special!("tid.y", $note), special!("tid.z", $note)],
        )
    };
    ($axis:literal, $note:literal) => {
        special!(concat!("ctaid.", $axis), $note)
            .wrapping_mul(special!(concat!("ntid.", $axis), $note))
    };
}

#[inline(always)]
fn sum(([x, y, z], [i, j, k]): ([u32; 3], [u32; 3])) -> [u32; 3] {
    [x.wrapping_add(i), y.wrapping_add(j), z.wrapping_add(k)]
}

#[inline(always)]
pub(super) fn place() -> ([u32; 3], [u32; 3]) {
    place!(" // record")
}

/// Like [`id`], for a path that few kernels take.
#[cfg(warpscope_linked)]
#[inline(always)]
pub(super) fn id_anew() -> [u32; 3] {
    sum(place())
}

/// This thread's id in the dispatch.
#[inline(always)]
pub fn id() -> [u32; 3] {
    sum(place!(""))
}

/// How many threads the dispatch has along each axis.
#[inline(always)]
pub fn size() -> [u32; 3] {
    #[cfg(warpscope_linked)]
    return context_vector!(size);
    // Another library launches whole blocks.
    #[cfg(not(warpscope_linked))]
    [
        special!("nctaid.x").wrapping_mul(special!("ntid.x")),
        special!("nctaid.y").wrapping_mul(special!("ntid.y")),
        special!("nctaid.z").wrapping_mul(special!("ntid.z")),
    ]
}

/// Whether this thread is inside [`size`]. In most dispatches that takes one comparison.
#[inline(always)]
pub fn is_inside() -> bool {
    // The loader knows this marker, and changes the 0 for dispatches that fill their blocks.
    let filled: u32;
    // SAFETY: the instruction only puts a constant in its output register.
    unsafe {
        asm!("mov.u32 {}, 0; // warpscope.filled", out(reg32) filled, options(pure, nomem, nostack));
    }
    if (filled != 0) | (id()[0] < context!(u32, reg32, sure_width)) {
        return true;
    }
    keep_branch();
    let ([x, y, z], [width, height, depth]) = (sum(place!(" // edge")), size());
    (x < width) & (y < height) & (z < depth)
}

#[inline(always)]
pub(super) fn channel() -> *mut crate::wire::Channel {
    context!(u64, reg64, channel) as _
}

#[inline(always)]
pub(super) fn dispatch() -> u64 {
    let number = context!(u64, reg64, dispatch);
    if number >> 62 != IN_BATCH >> 62 {
        return number;
    }
    // SAFETY: a dispatch of a batch has a channel, whose start changes only between kernels.
    unsafe { (*channel()).batch_start }.wrapping_add(number ^ IN_BATCH)
}

#[inline(always)]
pub(super) fn kernel() -> u32 {
    context!(u32, reg32, kernel)
}

#[inline(always)]
pub(super) fn may_print<S: CallSite>() -> bool {
    let bit =
        class_bit(const { site_class(S::LEVEL, S::MODULE, S::WATCH) }, context!(u32, reg32, seed));
    if context!(u64, reg64, sites) & bit == 0 {
        return false;
    }
    let (first, span) = (context_vector!(first), context_vector!(span));
    let inside = |id: [u32; 3], axis: usize| id[axis].wrapping_sub(first[axis]) <= span[axis];
    if !inside(id(), 0) {
        return false;
    }
    keep_branch();
    let id = sum(place!(" // filter"));
    inside(id, 1) & inside(id, 2)
}

/// Stops the compiler from computing what follows before the branch that leads here.
#[inline(always)]
fn keep_branch() {
    // SAFETY: a comment does nothing.
    unsafe { asm!("// branch", options(nomem, nostack)) };
}

/// Stops LLVM and ptxas from unrolling the loop that holds this, whose counter it hides.
#[cfg(warpscope_linked)]
#[inline(always)]
pub(super) fn keep_loop(counter: &mut u32) {
    // SAFETY: a pragma does nothing.
    unsafe { asm!(".pragma \"nounroll\"; // {}", inout(reg32) * counter, options(nomem, nostack)) };
}

/// Keeps a descriptor in the PTX, where the host finds it. The assembler drops the mention.
#[inline(always)]
pub fn keep(descriptor: &'static [u8]) {
    // SAFETY: a comment does nothing.
    unsafe {
        asm!("// descriptor {}", in(reg64) descriptor.as_ptr() as usize, options(nomem, nostack))
    };
}

#[inline(always)]
pub(super) fn announce<S: CallSite>() {
    keep(S::DESCRIPTOR);
}

/// Zero, which the assembler takes to differ from lane to lane. It then neither computes an address
/// made with it ahead of time, nor wraps an atomic operation on it in votes and shuffles.
#[cfg(warpscope_linked)]
#[inline(always)]
pub(super) fn opaque_zero() -> usize {
    (special!("lanemask_eq") & special!("lanemask_lt")) as usize
}

/// Ends this thread and no other.
#[cfg(warpscope_linked)]
#[inline(always)]
pub(super) fn exit() -> ! {
    // SAFETY: nothing on a GPU thread's stack outlives it or must be dropped.
    unsafe { asm!("exit;", options(noreturn)) }
}

#[inline(always)]
pub(super) fn now_ns() -> u64 {
    let now;
    // SAFETY: reads a register.
    unsafe { asm!("mov.u64 {}, %globaltimer;", out(reg64) now, options(nomem, nostack)) };
    now
}

/// Also lets the other lanes of the warp run.
#[inline(always)]
pub(super) fn sleep_ns(duration: u32) {
    // SAFETY: only waits.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) duration, options(nostack)) };
}

macro_rules! memory_operations {
    ($($name:ident($($operand:ident),*) $(-> $result:ident)? = $ptx:literal;)*) => {$(
        #[inline(always)]
        pub(super) unsafe fn $name(at: *mut u64, $($operand: u64),*) $(-> $result)? {
            $(let $result;)?
            // SAFETY: the caller vouches for the address.
            unsafe { asm!($ptx, $(out(reg64) $result,)? in(reg64) at, $(in(reg64) $operand,)* options(nostack)) };
            $($result)?
        }
    )*};
}

memory_operations! {
    load() -> u64 = "ld.relaxed.gpu.global.u64 {}, [{}];";
    load_mapped() -> u64 = "ld.acquire.sys.global.u64 {}, [{}];";
    store(value) = "st.relaxed.gpu.global.u64 [{}], {};";
    publish(value) = "st.release.sys.global.u64 [{}], {};";
    add(value) -> u64 = "atom.relaxed.gpu.global.add.u64 {}, [{}], {};";
    raise(value) = "red.relaxed.gpu.global.max.u64 [{}], {};";
    compare_and_swap(old, new) -> u64 = "atom.relaxed.gpu.global.cas.b64 {}, [{}], {}, {};";
}

/// Writes the words after a chunk's stamp, in as few bus transactions as they allow.
#[inline(always)]
pub(super) unsafe fn write_header(chunk: *mut u64, [a, b, c, d, e]: [u64; 5]) {
    // SAFETY: the caller vouches for the chunk, which is aligned to 64 bytes.
    unsafe {
        asm!(
            "st.global.u64 [{0}+8], {1};",
            "st.global.v2.u64 [{0}+16], {{{2}, {3}}};",
            "st.global.v2.u64 [{0}+32], {{{4}, {5}}};",
            in(reg64) chunk, in(reg64) a, in(reg64) b, in(reg64) c, in(reg64) d, in(reg64) e,
            options(nostack),
        );
    }
}

/// Cooperation between the lanes that print together. A group is a mask of lanes from
/// [`warp::peers`] or [`warp::own_lane`], and each of its lanes makes the same calls.
pub(super) mod warp {
    use core::arch::asm;

    /// The lanes that are here now with the same key.
    #[inline(always)]
    pub fn peers(key: u64) -> u32 {
        let group: u32;
        // SAFETY: the mask names exactly the lanes that execute the instruction.
        unsafe {
            asm!(
                "{{ .reg .b32 here; activemask.b32 here; match.any.sync.b64 {}, {}, here; }}",
                out(reg32) group, in(reg64) key, options(nostack),
            );
        }
        // This changes no bit. But the assembler would take the mask to be the same in all lanes
        // that run together, and groups that arrived apart can merge while they wait.
        group | own_lane()
    }

    #[inline(always)]
    pub fn own_lane() -> u32 {
        special!("lanemask_eq")
    }

    #[inline(always)]
    pub fn rank(group: u32) -> u32 {
        (group & special!("lanemask_lt")).count_ones()
    }

    /// The value of the group's first lane.
    #[inline(always)]
    pub fn broadcast(group: u32, mut value: u64) -> u64 {
        // SAFETY: every lane of the group gets here.
        unsafe {
            asm!(
                "{{ .reg .b32 low, high; mov.b64 {{low, high}}, {0};",
                "shfl.sync.idx.b32 low, low, {1}, 31, {2};",
                "shfl.sync.idx.b32 high, high, {1}, 31, {2};",
                "mov.b64 {0}, {{low, high}}; }}",
                inout(reg64) value, in(reg32) group.trailing_zeros(), in(reg32) group,
                options(nostack),
            );
        }
        value
    }

    /// Waits for the group, and orders its earlier stores before this lane's later ones.
    #[inline(always)]
    pub fn join(group: u32) {
        // SAFETY: every lane of the group gets here.
        unsafe { asm!("bar.warp.sync {};", in(reg32) group, options(nostack)) };
    }
}
