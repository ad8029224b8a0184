//! What a kernel's arguments are made of, for a host that has only their lowered bytes.

use crate::image::ChannelKind;
use crate::value::form::Form;

/// A type of argument. Each variant says what its `Raw` is.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// The value itself.
    Value(Form),
    /// A `RawSlice`.
    Buffer {
        /// The type of its elements.
        element: Form,
        /// Whether the kernel can write it.
        writable: bool,
    },
    /// A `RawSlice` for each field of the record, all of one length.
    Soa {
        /// The type of its records, which is a struct.
        record: Form,
        /// Whether the kernel can write it.
        writable: bool,
    },
    /// A `RawImage`.
    Image {
        /// The type of its texels.
        texel: Form,
        /// How a channel is stored.
        kind: ChannelKind,
        /// 2 or 3.
        axes: usize,
        /// Whether the kernel can write it.
        writable: bool,
    },
    /// A `RawSlice` of elements of this type, whose address is an offset in shared memory.
    Shared(Form),
    /// A `RawSlice` of the members' own `Raw`s.
    Bindless {
        /// The type of the members.
        member: &'static Part,
        /// The size of a member's `Raw`.
        stride: usize,
    },
    /// Two `Raw`s.
    Pair {
        /// The one at the start.
        first: &'static Part,
        /// The other.
        rest: &'static Part,
        /// Where that starts.
        offset: usize,
    },
    /// A list of pairs whose items have names: a kernel's parameters, or a `#[derive(Args)]`.
    Group {
        /// One for each item.
        names: &'static [&'static str],
        /// The items.
        list: &'static Part,
        /// The size of the list's `Raw`.
        size: usize,
    },
}
