//! Every way to reach writable memory is checked, and named as the kernel names it.

use warpscope::Result;
use warpscope::prelude::*;

use crate::assert_finds;

const SOURCE: &str = include_str!("resources.rs");

mod kernels {
    use warpscope::device::prelude::*;

    #[inline(never)]
    fn poke(values: SliceMut<u32>) {
        values.write(1, 0); // poke
    }

    #[kernel]
    pub fn poke_a_part(values: SliceMut<u32>) {
        poke(values.slice(2..));
    }

    #[kernel]
    pub fn write_windows(values: SliceMut<u32>, stride: usize) {
        let first = dispatch_id().x as usize * stride;
        let window = values.read_array::<4>(first); // load
        values.write_array(first, window); // store
    }

    #[kernel]
    pub fn swap_unchecked(values: SliceMut<u32>) {
        let own = dispatch_id().x as usize;
        assert!(own < 2 && values.len() == 2);
        // SAFETY: both indices are below 2.
        unsafe {
            let other = values.read_unchecked(1 - own); // load
            values.write_unchecked(own, other); // store
        }
    }

    #[derive(Clone, Copy, Default, Value, Soa)]
    pub struct Particle {
        pub hits: u32,
        pub pos: Vec3,
    }

    #[derive(Args)]
    pub struct World<'a> {
        pub scale: f32,
        pub particles: SoaMut<'a, Particle>,
    }

    /// Moves its own particle, and counts a hit on the next or copies that.
    #[kernel]
    pub fn collide(_flag: u8, world: World, copies: bool) {
        let (own, columns) = (dispatch_id().x as usize, world.particles.columns());
        if !copies {
            columns.pos.write(own, Vec3::splat(world.scale));
            columns.hits.atomic(own ^ 1).fetch_add(1);
            return;
        }
        let next = world.particles.get(own + 1); // load
        if let Some(next) = next {
            world.particles.write(own, next); // store
        }
    }

    #[kernel]
    pub fn poke_members(layers: Bindless<SliceMut<u32>>, first: usize) {
        poke(layers.at(first.max(dispatch_id().x as usize)));
    }

    #[kernel]
    pub fn smear(image: ImageMut<f32>, level: u32, step: UVec2) {
        let (image, at) = (image.level(level), dispatch_id().xy());
        let next = image.read((at + step) % image.size()); // load
        image.write(at, next); // store
    }

    #[kernel]
    pub fn flatten(volume: VolumeMut<f32>) {
        volume.write([1, 2, 3], 0.0); // store
    }

    global! {
        pub static STRIDE: usize = 1;
    }

    #[kernel]
    pub fn write_by_stride(values: SliceMut<u32>) {
        values.write(dispatch_id().x as usize * STRIDE.get(), 1); // store
    }
}

#[test]
fn elements_count_from_the_start_of_a_view() -> Result<()> {
    let device = Device::checked()?;
    let mut values = device.buffer(20)?;
    let mut view = values.slice_mut(10..)?;
    let call = kernels::poke_a_part(&mut view);
    assert_finds!(device, 2, call, ["race on values[3]: poke by 0, poke by 1"]);
    Ok(())
}

#[test]
fn wide_and_unchecked_accesses_race() -> Result<()> {
    let device = Device::checked()?;
    let mut values = device.buffer(8)?;
    assert_finds!(device, 2, kernels::write_windows(&mut values, 4), []);
    assert_finds!(
        device,
        2,
        kernels::write_windows(&mut values, 3),
        ["race on values[3]: store by 0, load by 1", "race on values[3]: store by 0, store by 1"]
    );
    let mut pair = device.buffer(2)?;
    let call = kernels::swap_unchecked(&mut pair);
    assert_finds!(device, 2, call, ["race on values[0]: store by 0, load by 1"]);
    Ok(())
}

#[test]
fn the_columns_of_a_structure_of_arrays_are_apart() -> Result<()> {
    let device = Device::checked()?;
    let particles = &mut device.soa_buffer_from(&[kernels::Particle::default(); 4])?;
    let world = kernels::WorldArgs { scale: 1.0, particles: &mut *particles };
    assert_finds!(device, 4, kernels::collide(0, world, false), []);
    let call = kernels::collide(0, kernels::WorldArgs { scale: 1.0, particles }, true);
    let found =
        assert_finds!(device, 4, call, ["race on world.particles.hits[1]: load by 0, store by 1"]);
    // Two records, of two columns each.
    assert_eq!(found[0].count, 4);
    Ok(())
}

#[test]
fn the_members_of_a_bindless_array_are_apart() -> Result<()> {
    let device = Device::checked()?;
    let mut layers = device.bindless([device.buffer(2)?, device.buffer(2)?, device.buffer(2)?])?;
    assert_finds!(device, 3, kernels::poke_members(&mut layers, 0), []);
    let call = kernels::poke_members(&mut layers, 2);
    assert_finds!(device, 3, call, ["race on layers.at(2)[1]: poke by 0, poke by 1"]);
    Ok(())
}

#[test]
fn texels_race_in_every_level_and_in_volumes() -> Result<()> {
    let device = Device::checked()?;
    let mut image = device.image([8, 6])?.with_mipmaps()?;
    assert_finds!(device, [8, 6], kernels::smear(&mut image, 0, UVec2::ZERO), []);
    let call = kernels::smear(&mut image, 0, UVec2::X);
    assert_finds!(device, [8, 6], call, ["race on image[1]: load by 0, store by 1"]);
    let call = kernels::smear(&mut image, 1, UVec2::Y);
    let found =
        assert_finds!(device, [4, 3], call, ["race on image.level(1)[4]: load by 0, store by 0"]);
    assert!(found[0].to_string().contains("texel [0, 1] of `image.level(1)`"));
    assert_eq!(found[0].accesses[1].thread, uvec3(0, 1, 0));

    let mut volume = device.volume([2, 3, 4])?;
    let call = kernels::flatten(&mut volume);
    let found = assert_finds!(device, 2, call, ["race on volume[23]: store by 0, store by 1"]);
    assert!(found[0].to_string().contains("texel [1, 2, 3] of `volume`"));
    Ok(())
}

#[test]
fn checked_kernels_read_the_devices_globals_without_a_race() -> Result<()> {
    let device = Device::checked()?;
    let mut values = device.buffer(8)?;
    assert_finds!(device, 8, kernels::write_by_stride(&mut values), []);
    device.set_global(&kernels::STRIDE, 0)?;
    let call = kernels::write_by_stride(&mut values);
    assert_finds!(device, 8, call, ["race on values[0]: store by 0, store by 1"]);
    Ok(())
}
