//! A launch's parameters, as the driver takes them.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::slice;

use warpscope_device::__private::POINTER_SLOTS;
use warpscope_printer::__private::wire::Context;
use warpscope_ptx::{MOST_PACKED_BYTES, Piece};

use crate::Call;
use crate::backend::{Bytes, bytes_of};

/// Lends a pointer to each parameter of the loaded entry.
#[inline]
pub(super) fn lend<R>(
    call: &Call<'_>,
    packing: &[Piece],
    context: &Context,
    with: impl FnOnce(&mut [*const c_void]) -> R,
) -> R {
    if let Some(own) = call.kernel.foreign {
        return with(&mut super::foreign::pointers(own, &call.raw));
    }
    let (mut packed, mut pieces) = ([MaybeUninit::uninit(); MOST_PACKED_BYTES], packing);
    let mut number = 0;
    let mut next_parameter = |source: &Bytes| {
        while let [Piece { parameter, bytes, to }, rest @ ..] = pieces
            && *parameter == number
        {
            packed[*to..][..bytes.len()].copy_from_slice(&source[bytes.clone()]);
            pieces = rest;
        }
        number += 1;
    };
    // The compiled entry takes the context, the read-only buffers' addresses, the writable
    // buffers', and all the arguments as one.
    next_parameter(bytes_of(slice::from_ref(context)));
    for writable in [false, true] {
        let slots = call.buffers.iter().filter(|it| it.in_slot && it.writable == writable);
        for binding in slots.take(POINTER_SLOTS) {
            next_parameter(bytes_of(slice::from_ref(&binding.address)));
        }
    }
    next_parameter(&call.raw);
    with(&mut [packed.as_ptr().cast(), call.raw.as_ptr().cast()])
}
