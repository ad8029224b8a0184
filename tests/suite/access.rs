//! Wide and unchecked accesses, and constant tables.

use std::collections::HashSet;

use warpscope::prelude::*;
use warpscope::{Call, ErrorKind};
use warpscope_ptx::ir::Opcode;
use warpscope_ptx::{Optimized, Pass, Passes, Specialization, syntax};
use warpscope_tests::access::{self as kernels, PALETTE};
use warpscope_tests::{atomics, blocks};

use crate::blocks::assert_each;
use crate::errors::assert_error;
use crate::harness::{Outcome, cases};

cases! {
    Both: arrays_move_at_any_alignment, vectors_move_whole, unchecked_access_works,
        tables_are_read_in_place, shared_memory_and_atomics_name_their_space, a_failed_check_keeps_earlier_stores,
        pairs_move_whole, the_first_failed_check_is_reported, a_load_that_is_not_made_cannot_fail, casts_saturate;
}

/// The instructions of the kernel's optimised entry, if it has PTX. Blocks from which a thread
/// cannot return, such as the copies that lead to a failed check, are left out.
fn entry(call: &Call<'_>) -> Option<String> {
    let linked = syntax::parse(call.kernel().ptx.ok()?).unwrap();
    let name = &linked.entries().next().expect("an entry").name;
    let optimized = Optimized::new(&linked, name, Passes::ALL.without(Pass::Inline), (9, 0));
    let specialized = optimized.specialize(Specialization::default());
    let entry = specialized.module().function(name).expect("the entry");
    let mut returns = HashSet::new();
    for _ in &entry.blocks {
        for (at, block) in entry.blocks.iter().enumerate() {
            let next = entry.blocks.get(at + 1).filter(|_| block.falls_through());
            let targets = block.instructions.iter().flat_map(|own| own.targets());
            if targets.chain(next.map(|next| next.label)).any(|label| returns.contains(&label))
                || block.instructions.iter().any(|own| own.opcode == Opcode::Ret)
            {
                returns.insert(block.label);
            }
        }
    }
    let usual = entry.blocks.iter().filter(|block| returns.contains(&block.label));
    let instructions = usual.flat_map(|block| &block.instructions);
    Some(instructions.map(|own| format!("\t{}\n", syntax::Show(entry, own))).collect())
}

/// Whether an instruction moves 16 bytes. The compiler has two ways to write that.
fn has_wide(entry: &str, instruction: &str) -> bool {
    [".v4.", ".v2.b64"].iter().any(|width| entry.contains(&format!("{instruction}{width}")))
}

fn arrays_move_at_any_alignment(device: &Device) -> Outcome {
    let (stream, from) = (device.stream()?, device.buffer_from(&Vec::from_iter(0..259))?);
    for skip in 0..4 {
        let mut to = device.buffer_from(&[999; 259])?;
        let call = kernels::reverse_groups(&from, &mut to, skip as usize);
        if let Some(entry) = entry(&call) {
            assert!(has_wide(&entry, "ld.global.nc") && has_wide(&entry, "st.global"), "{entry}");
        }
        stream.dispatch(64, call)?;
        assert_each(&format!("skipping {skip}"), &to.to_vec()?, |i| {
            if (skip..256 + skip).contains(&i) { ((i - skip) ^ 3) + skip } else { 999 }
        });
    }
    for (skip, len, message) in [
        (4, 300, "260 out of range for slice of length 259"),
        (0, 255, "256 out of range for slice of length 255"),
    ] {
        stream.dispatch(64, kernels::reverse_groups(&from, &mut device.buffer(len)?, skip))?;
        assert_error(stream.synchronize(), ErrorKind::Panic, &[message, "tests/src/access.rs"]);
    }
    Ok(())
}

fn vectors_move_whole(device: &Device) -> Outcome {
    let vector = |i: u32| vec4(1.0, 2.0, 3.0, 4.0) * i as f32;
    let from = device.buffer_from(&Vec::from_iter((0..100).map(vector)))?;
    let mut to = device.buffer_from(&[Vec4::W; 100])?;
    let call = kernels::scale_vectors(&from, &mut to);
    if let Some(entry) = entry(&call).filter(|_| align_of::<Vec4>() == 16) {
        let all = ["ld.global.nc", "ld.global", "st.global"].iter().all(|it| has_wide(&entry, it));
        assert!(all, "{entry}");
    }
    device.stream()?.dispatch(100, call)?;
    assert_each("vectors", &to.to_vec()?, |i| Vec4::W + 2.0 * vector(i));
    Ok(())
}

fn unchecked_access_works(device: &Device) -> Outcome {
    let mut values = device.buffer_from(&[1, 2, 3])?;
    device.stream()?.dispatch(10, kernels::double_unchecked(&mut values))?;
    assert_eq!(values.to_vec()?, [2, 4, 6]);
    Ok(())
}

fn tables_are_read_in_place(device: &Device) -> Outcome {
    let (stream, mut out) = (device.stream()?, device.buffer(256)?);
    let call = kernels::look_up(&mut out);
    if let Some(entry) = entry(&call) {
        let cached = entry.matches("ld.global.nc").count();
        // rust-cuda's compiler reads a constant's table byte by byte.
        let most = if cfg!(feature = "cuda-builder") { 13 } else { 4 };
        assert!((4..=most).contains(&cached) && !entry.contains(".local"), "{entry}");
    }
    stream.dispatch(256, call)?;
    assert_each("tables", &out.to_vec()?, |i| (i * i, PALETTE[i as usize % 3]));
    stream.dispatch(257, kernels::look_up(&mut device.buffer(257)?))?;
    assert_error(stream.synchronize(), ErrorKind::Panic, &["the len is 256 but the index is 256"]);
    Ok(())
}

/// A generic access gives the same result, and only a benchmark would show it.
fn shared_memory_and_atomics_name_their_space(device: &Device) -> Outcome {
    let (values, mut sums, mut tally) = (device.buffer(1)?, device.buffer(1)?, device.buffer(1)?);
    let has = |call: Call<'_>, wanted: &str, generic: &str| {
        if let Some(entry) = entry(&call) {
            assert!(entry.contains(wanted) && !entry.contains(generic), "{wanted}: {entry}");
        }
    };
    let word = if cfg!(feature = "cuda-builder") { "u32" } else { "b32" };
    has(
        blocks::tree_sums(&values, &mut sums),
        &format!("ld.shared.{word}"),
        &format!("\tld.{word}"),
    );
    has(atomics::tally_in_shared(&mut tally), "gpu.shared.add", "gpu.add");
    has(atomics::tally_in_buffer(&mut tally), "gpu.global.add", "gpu.add");
    Ok(())
}

/// The linker makes the checks of all rows before the first store.
fn a_failed_check_keeps_earlier_stores(device: &Device) -> Outcome {
    let stream = device.stream()?;
    for len in [128, 127, 70, 40] {
        let (from, mut to) = (device.buffer_from(&Vec::from_iter(1..=len))?, device.buffer(128)?);
        let call = kernels::fill_tile(&from, &mut to);
        if let Some(entry) = entry(&call) {
            assert!(entry.matches("bra").count() < entry.matches("st.").count(), "{entry}");
        }
        stream.dispatch(64, call)?;
        let panics = stream.synchronize().err().and_then(|error| Some(error.panic()?.count));
        assert_eq!(panics.unwrap_or(0), u64::from(128 - len).min(32), "panics at length {len}");
        assert_each(&format!("length {len}"), &to.to_vec()?, |i| if i < len { i + 1 } else { 0 });
    }
    Ok(())
}

fn pairs_move_whole(device: &Device) -> Outcome {
    let (from, mut to) = (device.buffer_from(&[Vec2::ZERO, vec2(1.0, 2.0)])?, device.buffer(1)?);
    let from = from.slice(1..)?;
    let call = kernels::flip_pairs(&from, &mut to);
    if let Some(entry) = entry(&call) {
        assert_eq!(
            ["ld.global", "st.global"].map(|it| entry.matches(it).count()),
            [1, 1],
            "{entry}"
        );
    }
    device.stream()?.dispatch(1, call)?;
    assert_eq!(to.to_vec()?, [vec2(2.0, 1.0)]);
    if device.is_gpu() {
        // SAFETY: it is refused.
        let wrapped = unsafe { device.wrap_buffer(260 as *mut Vec2, 1) };
        assert_error(wrapped, ErrorKind::InvalidUse, &["a multiple of 8"]);
    }
    Ok(())
}

fn the_first_failed_check_is_reported(device: &Device) -> Outcome {
    let (stream, from) = (device.stream()?, device.buffer_from(&[10, 11, 12, 13])?);
    for (indices, written, message) in [
        ([3, 0, 3], &[13, 10, 13][..], ""),
        ([4, 9, 0], &[0, 0, 0], "the len is 4 but the index is 4"),
        ([1, 5, u32::MAX], &[11, 0, 0], "the len is 4 but the index is 5"),
        ([1, 2, u32::MAX], &[11, 12, 0], "the len is 4 but the index is 4294967295"),
        ([1, 2, 9], &[11], "the len is 1 but the index is 1"),
    ] {
        let mut to = device.buffer(written.len())?;
        let call = kernels::copy_three(&from, &mut to, indices);
        assert!(entry(&call).is_none_or(|entry| entry.contains("max.u32")), "none merged");
        stream.dispatch(1, call)?;
        match message {
            "" => stream.synchronize()?,
            _ => assert_error(stream.synchronize(), ErrorKind::Panic, &[message]),
        }
        assert_eq!(to.to_vec()?, written);
    }
    Ok(())
}

fn a_load_that_is_not_made_cannot_fail(device: &Device) -> Outcome {
    let (stream, whole) = (device.stream()?, device.buffer_from(&[10, 200, 3000])?);
    for (len, indices) in [(3, [2, 0, 1]), (3, [0, u32::MAX, 3]), (1, [7, 0, 8]), (0, [0, 0, 0])] {
        for bits in 0..8 {
            let (from, mut to) = (whole.slice(..len)?, device.buffer(1)?);
            stream.dispatch(1, kernels::add_chosen(&from, &mut to, indices, bits))?;
            let made = (0..3).filter(|bit| bits >> bit & 1 == 1).map(|bit| indices[bit] as usize);
            if let Some(index) = made.clone().find(|&index| index >= len) {
                let message = format!("the len is {len} but the index is {index}");
                assert_error(stream.synchronize(), ErrorKind::Panic, &[&message]);
                continue;
            }
            let loaded: u32 = made.map(|index| [10, 200, 3000][index]).sum();
            assert_eq!(to.to_vec()?, [loaded + 3 - bits.count_ones()]);
        }
    }
    Ok(())
}

/// The linker leaves this to the GPU's own conversion.
fn casts_saturate(device: &Device) -> Outcome {
    let edges = [0.0, 0.9, 1.5, 2_147_483_648.0, 4_294_967_296.0, f32::INFINITY, f32::NAN];
    let floats =
        Vec::from_iter(edges.iter().flat_map(|x| [x.next_down(), *x]).flat_map(|x| [x, -x]));
    let (from, mut to) = (device.buffer_from(&floats)?, device.buffer(floats.len())?);
    let call = kernels::cast_indices(&from, &mut to);
    if let Some(entry) = entry(&call).filter(|_| !cfg!(feature = "cuda-builder")) {
        assert_eq!(entry.matches("selp").count(), 3, "not shortened");
    }
    device.stream()?.dispatch(floats.len(), call)?;
    assert_eq!(to.to_vec()?, Vec::from_iter(floats.iter().map(|&x| (x as u32, x as i32))));
    Ok(())
}
