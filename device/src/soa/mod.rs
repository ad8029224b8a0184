//! Structs stored as one buffer for each field.

mod arg;
mod view;

pub use arg::SoaBinder;
pub use view::{SoaMut, SoaRef};

use crate::Value;

/// A struct that can be stored as one buffer, its column, for each field.
///
/// # Safety
/// Derive it; its items are private to the derive. `visit` shows each field once, always in the
/// same order, with its place in an `Array`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored as a structure of arrays",
    note = "a struct with named fields needs `#[derive(Clone, Copy, Value, Soa)]`"
)]
pub unsafe trait Soa: Value {
    /// A struct with the same field names, that holds a column under each.
    type Columns<K: ColumnKind>;

    #[doc(hidden)]
    type Array<X: Copy>: Copy + AsRef<[X]> + AsMut<[X]>;

    #[doc(hidden)]
    const FIELDS: usize;

    #[doc(hidden)]
    fn array<X: Copy>(element: impl FnMut(usize) -> X) -> Self::Array<X>;

    #[doc(hidden)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    fn visit<V: FieldVisitor<Self>>(visitor: &mut V) -> Self::Columns<V::Kind>;
}

/// A way to hold a column, such as a slice or a buffer.
pub trait ColumnKind {
    /// A column of `F`s.
    type Of<F: Value>;
}

/// For a visit that makes nothing.
impl ColumnKind for () {
    type Of<F: Value> = ();
}

/// Makes something of each field of `T`.
pub trait FieldVisitor<T> {
    /// What it makes.
    type Kind: ColumnKind;

    /// `field` finds field number `index` in a record.
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    fn field<F: Value>(
        &mut self,
        index: usize,
        field: impl Fn(&mut T) -> &mut F,
    ) -> <Self::Kind as ColumnKind>::Of<F>;
}
