//! Kernels that pick their buffers and images from arrays.

use warpscope::device::prelude::*;

/// Plain buffers on both sides of the array show that its members take no pointer parameters.
#[kernel]
pub fn gather_members(
    places: &[[u32; 2]],
    all: Bindless<&[u32]>,
    offset: &[u32],
    out: SliceMut<u32>,
) {
    let i = dispatch_id().x as usize;
    let [member, index] = places[i];
    out.write(i, all.at(member as usize)[index as usize] + offset[0]);
}

pub const GATHER_LINE: u32 = line!() - 3;

#[kernel]
pub fn sums(all: Bindless<&[u32]>, out: SliceMut<Option<u32>>) {
    let i = dispatch_id().x as usize;
    out.write(i, all.get(i).map(|member| member.iter().sum()));
}

#[kernel]
pub fn number_members(all: Bindless<SliceMut<u32>>, count: SliceMut<usize>) {
    let i = dispatch_id().x;
    let member = all.at(i as usize);
    (0..member.len()).for_each(|index| member.write(index, i));
    if i == 0 {
        count.write(0, all.len());
    }
}

#[derive(Args)]
pub struct Materials<'a> {
    pub textures: Bindless<'a, ImageRef<'a, [u8; 4]>>,
    pub densities: Bindless<'a, VolumeRef<'a, f32>>,
}

/// Neighbouring threads pick different images.
#[kernel]
pub fn shade(materials: Materials, u: f32, out: SliceMut<(Vec4, UVec2, f32)>) {
    let i = dispatch_id().x as usize;
    let texture = materials.textures.at(i % materials.textures.len());
    let density = materials.densities.at(i % materials.densities.len());
    out.write(i, (texture.sample([u, 0.5]), texture.size(), density.level(1).read([0; 3])));
}

#[kernel]
pub fn stamp_images(all: Bindless<ImageMut<u32>>) {
    let i = dispatch_id().x;
    let image = all.at(i as usize);
    image.write(image.size() - 1, i + 1);
}
