//! What a kernel sees of a structure of arrays.

use core::fmt;
use core::marker::PhantomData;

use super::{ColumnKind, FieldVisitor, Soa};
use crate::observe::Observed;
use crate::{SliceMut, Value};

/// A structure of arrays that a kernel reads. The host passes `&SoaBuffer<T>`.
#[derive(Clone, Copy)]
pub struct SoaRef<'a, T: Soa>(pub(super) Table<'a, T>);

/// A structure of arrays that every thread may read and write, as it may a [`SliceMut`]. The host
/// passes `&mut SoaBuffer<T>`.
#[derive(Clone, Copy)]
pub struct SoaMut<'a, T: Soa>(pub(super) Table<'a, T>);

#[derive(Clone, Copy)]
pub(super) struct Table<'a, T: Soa> {
    starts: T::Array<*mut u8>,
    len: usize,
    observed: Observed,
    memory: PhantomData<&'a [T]>,
}

impl<'a, T: Soa> Table<'a, T> {
    /// # Safety
    /// Each field must have `len` elements at its start, which stay allocated for `'a`. In a
    /// [`SoaRef`] they must be valid and not be written, and in a [`SoaMut`] not be borrowed.
    #[inline(always)]
    pub unsafe fn new(starts: T::Array<*mut u8>, len: usize, observed: Observed) -> Self {
        Self { starts, len, observed, memory: PhantomData }
    }

    #[inline(always)]
    fn start<F>(&self, index: usize) -> *mut F {
        self.starts.as_ref()[index].cast()
    }

    /// Panics here rather than in a visitor, which knows nothing of the caller's line.
    #[inline(always)]
    #[track_caller]
    fn check(&self, index: usize) {
        let () = [(); usize::MAX][..self.len][index];
    }
}

/// Columns as `&[F]`.
pub struct Slices<'a>(PhantomData<&'a ()>);

impl<'a> ColumnKind for Slices<'a> {
    type Of<F: Value> = &'a [F];
}

/// Columns as `SliceMut<F>`.
pub struct SlicesMut<'a>(PhantomData<&'a ()>);

impl<'a> ColumnKind for SlicesMut<'a> {
    type Of<F: Value> = SliceMut<'a, F>;
}

/// Makes a view's columns. It is private, so that only [`Soa::visit`] names an index and a type.
struct Lend<V>(V);

impl<'a, T: Soa> FieldVisitor<T> for Lend<SoaRef<'a, T>> {
    type Kind = Slices<'a>;

    #[inline(always)]
    fn field<F: Value>(&mut self, index: usize, _: impl Fn(&mut T) -> &mut F) -> &'a [F] {
        let SoaRef(table) = self.0;
        // SAFETY: the promise of `Table::new`, and `visit` pairs the index with its field's type.
        unsafe { core::slice::from_raw_parts(table.start(index), table.len) }
    }
}

impl<'a, T: Soa> FieldVisitor<T> for Lend<SoaMut<'a, T>> {
    type Kind = SlicesMut<'a>;

    #[inline(always)]
    fn field<F: Value>(&mut self, index: usize, _: impl Fn(&mut T) -> &mut F) -> SliceMut<'a, F> {
        let SoaMut(table) = self.0;
        // SAFETY: the promise of `Table::new`, and `visit` pairs the index with its field's type.
        unsafe { SliceMut::from_raw(table.start(index), table.len, table.observed) }
    }
}

/// Copies one record out of a view's columns or, with `WRITE`, into them.
struct Transfer<V, T, const WRITE: bool> {
    columns: Lend<V>,
    at: usize,
    record: T,
}

impl<T: Soa> FieldVisitor<T> for Transfer<SoaRef<'_, T>, T, false> {
    type Kind = ();

    #[inline(always)]
    fn field<F: Value>(&mut self, index: usize, field: impl Fn(&mut T) -> &mut F) {
        *field(&mut self.record) = self.columns.field(index, &field)[self.at];
    }
}

impl<T: Soa, const WRITE: bool> FieldVisitor<T> for Transfer<SoaMut<'_, T>, T, WRITE> {
    type Kind = ();

    #[inline(always)]
    fn field<F: Value>(&mut self, index: usize, field: impl Fn(&mut T) -> &mut F) {
        let (column, value) = (self.columns.field(index, &field), field(&mut self.record));
        match WRITE {
            true => column.write(self.at, *value),
            false => *value = column.read(self.at),
        }
    }
}

macro_rules! readers {
    ($($view:ident, $kind:ident, $column:literal;)*) => {$(
        impl<'a, T: Soa> $view<'a, T> {
            /// The number of records.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.0.len
            }

            /// Whether there are no records.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.0.len == 0
            }

            #[doc = concat!("Each field's column under the field's name, as a ", $column, ".")]
            #[inline(always)]
            pub fn columns(&self) -> T::Columns<$kind<'a>> {
                T::visit(&mut Lend(*self))
            }

            /// The record at `index`. Fields that go unused are not loaded.
            ///
            /// # Panics
            /// If the index is out of bounds.
            #[inline(always)]
            #[track_caller]
            pub fn read(&self, index: usize) -> T {
                self.0.check(index);
                let mut transfer =
                    Transfer::<_, _, false> { columns: Lend(*self), at: index, record: T::SAMPLE };
                T::visit(&mut transfer);
                transfer.record
            }

            /// The record at `index`, or `None` if that is out of bounds.
            #[inline(always)]
            #[cfg_attr(not(target_os = "cuda"), track_caller)]
            pub fn get(&self, index: usize) -> Option<T> {
                if index < self.0.len { Some(self.read(index)) } else { None }
            }
        }

        impl<T: Soa> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view)).field("len", &self.0.len).finish_non_exhaustive()
            }
        }
    )*};
}

readers! {
    SoaRef, Slices, "slice";
    SoaMut, SlicesMut, "[`SliceMut`]";
}

impl<T: Soa> SoaMut<'_, T> {
    /// Sets every field of the record at `index`.
    ///
    /// # Panics
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn write(&self, index: usize, record: T) {
        self.0.check(index);
        T::visit(&mut Transfer::<_, _, true> { columns: Lend(*self), at: index, record });
    }
}
