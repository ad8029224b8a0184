//! What a stream and a batch have in common.

use std::sync::Arc;

use warpscope_device::{Dimensions, Texel};
use warpscope_printer::__private::lock;
use warpscope_printer::Label;

use super::{Batch, Stream};
use crate::storage::{DeviceState, Need};
use crate::{Buffer, Call, Image, Result, Size, Storable};

/// A [`Stream`], which queues commands, or a [`Batch`], which records them. With it a step is
/// written once for both.
///
/// ```
/// use warpscope::prelude::*;
///
/// fn step(on: &impl Commands, old: &mut Buffer<u32>, new: &mut Buffer<u32>) -> warpscope::Result<()> {
///     on.copy(new, old)?;
///     on.fill(new, 7)
/// }
///
/// # fn main() -> warpscope::Result<()> {
/// let device = Device::cpu()?;
/// let (stream, mut batch) = (device.stream()?, device.batch());
/// let (mut old, mut new) = (device.buffer(1)?, device.buffer(1)?);
/// step(&stream, &mut old, &mut new)?;
/// step(&batch, &mut old, &mut new)?;
/// stream.replay(&mut batch)?;
/// assert_eq!(old.to_vec()?, [7]);
/// # Ok(())
/// # }
/// ```
#[expect(private_bounds, reason = "only the library implements it")]
pub trait Commands: Workspace {
    /// See [`Stream::dispatch`].
    fn dispatch(&self, size: impl Size, call: Call<'_>) -> Result<()>;

    /// See [`Stream::dispatch_blocks`].
    fn dispatch_blocks(&self, blocks: impl Size, call: Call<'_>) -> Result<()>;

    /// See [`Stream::dispatch_indirect`].
    fn dispatch_indirect(&self, count: &Buffer<u32>, most: impl Size, call: Call<'_>)
    -> Result<()>;

    /// See [`Stream::copy`].
    fn copy<T: Storable>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()>;

    /// See [`Stream::fill`].
    fn fill<T: Storable>(&self, buffer: &mut Buffer<T>, value: T) -> Result<()>;

    /// See [`Stream::copy_to_image`].
    fn copy_to_image<T: Texel, D: Dimensions>(
        &self,
        from: &Buffer<T>,
        to: &mut Image<T, D>,
    ) -> Result<()> {
        self.copy_to_level(from, to, 0)
    }

    /// See [`Stream::copy_from_image`].
    fn copy_from_image<T: Texel, D: Dimensions>(
        &self,
        from: &Image<T, D>,
        to: &mut Buffer<T>,
    ) -> Result<()> {
        self.copy_from_level(from, 0, to)
    }

    /// See [`Stream::copy_to_level`].
    fn copy_to_level<T: Texel, D: Dimensions>(
        &self,
        from: &Buffer<T>,
        to: &mut Image<T, D>,
        level: u32,
    ) -> Result<()>;

    /// See [`Stream::copy_from_level`].
    fn copy_from_level<T: Texel, D: Dimensions>(
        &self,
        from: &Image<T, D>,
        level: u32,
        to: &mut Buffer<T>,
    ) -> Result<()>;

    /// See [`Stream::label`].
    fn label(&self, name: &str, value: impl Into<Label>);

    /// On a [`GradientTape`](crate::GradientTape), makes what the buffer holds now a constant, through
    /// which no gradient passes back. A stream or a batch does nothing.
    fn detach<T: Storable>(&self, _buffer: &Buffer<T>) {}
}

/// What the library's own sequences of commands need besides.
#[allow(dead_code, reason = "some features have no such sequence")]
pub(crate) trait Workspace {
    fn device(&self) -> &Arc<DeviceState>;

    /// Whether its commands run only when they are replayed.
    fn is_deferred(&self) -> bool;

    /// This many words of any content, for the commands up to the next call.
    fn scratch(&self, words: usize) -> Result<Buffer<u32>>;
}

impl Workspace for Stream {
    fn device(&self) -> &Arc<DeviceState> {
        &self.timeline.device
    }

    fn is_deferred(&self) -> bool {
        false
    }

    fn scratch(&self, words: usize) -> Result<Buffer<u32>> {
        Buffer::unfilled(self.device(), words, Need::Scratch)
    }
}

impl Workspace for Batch {
    fn device(&self) -> &Arc<DeviceState> {
        &self.device
    }

    fn is_deferred(&self) -> bool {
        true
    }

    fn scratch(&self, words: usize) -> Result<Buffer<u32>> {
        let kept = &mut lock(&self.recording).scratch;
        let index = kept.partition_point(|buffer| buffer.len() < words);
        if index == kept.len() {
            kept.push(Buffer::unfilled(&self.device, words, Need::InOrder)?);
        }
        Ok(kept[index].part(0..words))
    }
}

macro_rules! forward {
    ($($target:ident),+) => {$(
        impl Commands for $target {
            #[inline]
            fn dispatch(&self, size: impl Size, call: Call<'_>) -> Result<()> {
                Self::dispatch(self, size, call)
            }

            fn dispatch_blocks(&self, blocks: impl Size, call: Call<'_>) -> Result<()> {
                Self::dispatch_blocks(self, blocks, call)
            }

            fn dispatch_indirect(&self, count: &Buffer<u32>, most: impl Size, call: Call<'_>) -> Result<()> {
                Self::dispatch_indirect(self, count, most, call)
            }

            fn copy<T: Storable>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
                Self::copy(self, from, to)
            }

            fn fill<T: Storable>(&self, buffer: &mut Buffer<T>, value: T) -> Result<()> {
                Self::fill(self, buffer, value)
            }

            fn copy_to_level<T: Texel, D: Dimensions>(&self, from: &Buffer<T>, to: &mut Image<T, D>, level: u32) -> Result<()> {
                Self::copy_to_level(self, from, to, level)
            }

            fn copy_from_level<T: Texel, D: Dimensions>(&self, from: &Image<T, D>, level: u32, to: &mut Buffer<T>) -> Result<()> {
                Self::copy_from_level(self, from, level, to)
            }

            fn label(&self, name: &str, value: impl Into<Label>) {
                Self::label(self, name, value)
            }
        }
    )+};
}

forward!(Stream, Batch);
