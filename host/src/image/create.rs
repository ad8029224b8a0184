//! Making images.

use std::marker::PhantomData;
use std::sync::Arc;

use warpscope_device::__private::ChannelKind;
use warpscope_device::glam::{UVec2, UVec3};
use warpscope_device::{Dimensions, Sampler, Texel};

use super::{Image, Shape, Texels, Volume};
use crate::{Buffer, Device, Result, handle};

impl Device {
    /// An image of zeros, with one mip level. Each axis takes 1 to 32,768 texels.
    pub fn image<T: Texel>(&self, size: impl Into<UVec2>) -> Result<Image<T>> {
        Image::new(&self.shared, size.into(), 1)
    }

    /// An image that holds a copy of `texels`, row by row.
    pub fn image_from<T: Texel>(&self, size: impl Into<UVec2>, texels: &[T]) -> Result<Image<T>> {
        Image::holding(&self.shared, size.into(), texels)
    }

    /// A volume of zeros, with one mip level. Each axis takes 1 to 16,384 texels.
    pub fn volume<T: Texel>(&self, size: impl Into<UVec3>) -> Result<Volume<T>> {
        Image::new(&self.shared, size.into(), 1)
    }

    /// A volume that holds a copy of `texels`, row by row and then slice by slice.
    pub fn volume_from<T: Texel>(&self, size: impl Into<UVec3>, texels: &[T]) -> Result<Volume<T>> {
        Image::holding(&self.shared, size.into(), texels)
    }
}

impl<T: Texel, D: Dimensions> Image<T, D> {
    pub(super) fn new(device: &Arc<handle::Shared>, size: D, levels: u32) -> Result<Self> {
        let shape = Shape::new::<T, D>(size, levels)?;
        let texels: Arc<dyn Texels> = device.backend.allocate_texels(shape)?.into();
        let surfaces: Vec<u64> = (0..levels).map(|level| texels.surface(level)).collect();
        let surfaces = Buffer::repeating(device, &surfaces, surfaces.len())?;
        surfaces.storage.texels.get_or_init(|| Arc::downgrade(&texels));
        let sampler = if T::KIND == ChannelKind::U32 { Sampler::NEAREST } else { Sampler::LINEAR };
        let texture = texels.texture(sampler)?;
        Ok(Self { surfaces, texels, shape, sampler, texture, format: PhantomData })
    }

    fn holding(device: &Arc<handle::Shared>, size: D, texels: &[T]) -> Result<Self> {
        // A wrong size should be reported as that, however much memory it asks for.
        Shape::new::<T, D>(size, 1)?.check_len(0, texels.len())?;
        let mut image = Self::new(device, size, 1)?;
        image.copy_from(texels)?;
        Ok(image)
    }

    /// This image with another sampler, as after [`Self::set_sampler`].
    pub fn with_sampler(mut self, sampler: Sampler) -> Result<Self> {
        self.set_sampler(sampler)?;
        Ok(self)
    }
}
