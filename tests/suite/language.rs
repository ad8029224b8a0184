//! Kernels are ordinary Rust.

use warpscope::device::SliceMut;
use warpscope::prelude::*;
use warpscope_tests::language as kernels;

use crate::harness::{Outcome, cases};

cases! {
    Both: a_kernel_computes_what_its_helper_does_on_the_host, a_function_that_is_not_inlined_knows_its_dispatch,
        kernels_share_a_static, bits_are_counted_in_every_width_and_casts_saturate;
}

fn a_kernel_computes_what_its_helper_does_on_the_host(device: &Device) -> Outcome {
    let values: Vec<u32> =
        (0..304u32).map(|i| if i < 20 { i } else { i.wrapping_mul(2_654_435_761) >> 20 }).collect();
    let mut expected = vec![0.0; 300];
    (0..300).for_each(|i| kernels::medley(&values, i, SliceMut::from(&mut expected)));

    let mut out = device.buffer(300)?;
    device.stream()?.dispatch(300, kernels::run_medley(&device.buffer_from(&values)?, &mut out))?;
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn a_function_that_is_not_inlined_knows_its_dispatch(device: &Device) -> Outcome {
    let mut out = device.buffer(1)?;
    device.stream()?.dispatch([70, 3, 9], kernels::size_from_afar(&mut out))?;
    assert_eq!(out.to_vec()?, [uvec3(70, 3, 9)]);
    Ok(())
}

fn kernels_share_a_static(device: &Device) -> Outcome {
    let (stream, mut out) = (device.stream()?, device.buffer(1)?);
    stream.dispatch(777, kernels::count_up())?;
    stream.dispatch(1, kernels::read_count(&mut out))?;
    assert_eq!(out.to_vec()?, [777]);
    Ok(())
}

fn bits_are_counted_in_every_width_and_casts_saturate(device: &Device) -> Outcome {
    let shifted = (0..128).flat_map(|by| [1 << by, u128::MAX << by, 0x2c05 << by]);
    let values = Vec::from_iter(shifted.chain([0]));
    let (input, mut out) = (device.buffer_from(&values)?, device.buffer(values.len())?);
    device.stream()?.dispatch(values.len(), kernels::run_bit_counts(&input, &mut out))?;
    assert_eq!(out.to_vec()?, Vec::from_iter(values.into_iter().map(kernels::bit_counts)));
    Ok(())
}
