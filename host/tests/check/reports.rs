//! How findings read, and when they arrive.

use warpscope::{Device, ErrorKind, Result};

mod kernels {
    use warpscope::device::prelude::*;

    pub const LINE: u32 = line!() + 4;

    #[kernel]
    pub fn shift(values: SliceMut<u32>, by: usize) {
        let value = values.read(dispatch_id().x as usize + by);
        values.write(dispatch_id().x as usize, value);
    }

    #[kernel(block = [2, 2])]
    pub fn peek() {
        let tile = shared![u32; 4];
        tile.read(3);
    }

    #[kernel]
    pub fn queue_up(count: SliceMut<u32>, slots: SliceMut<u32>) {
        let ticket = count.atomic(0).fetch_add(1);
        slots.write(ticket as usize * 7 % slots.len(), dispatch_id().x);
    }
}

#[test]
fn one_report_counts_over_dispatches_and_arrives_once() -> Result<()> {
    let device = Device::checked()?;
    let (stream, mut values) = (device.stream()?, device.buffer(11)?);
    let mut batch = device.batch();
    batch.dispatch(10, kernels::shift(&mut values, 1))?;
    stream.dispatch(10, kernels::shift(&mut values, 0))?;
    stream.dispatch(10, kernels::shift(&mut values, 1))?;
    stream.replay(&mut batch)?;
    let error = values.to_vec().unwrap_err();
    let (file, read, write) = (file!(), kernels::LINE, kernels::LINE + 1);
    let expected = format!(
        "kernel `shift` has a data race on element 1 of `values`, in dispatch 1:\n  \
         thread 0,0,0 reads it at {file}:{read}:28\n  \
         thread 1,0,0 writes it at {file}:{write}:16\n  \
         (18 times at this pair of lines; this was the first)"
    );
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::Check, expected));
    stream.synchronize()
}

#[test]
fn a_report_names_a_shared_array_by_its_line() -> Result<()> {
    let found = crate::findings(&Device::checked()?, [2, 4], kernels::peek())?;
    let (file, array, read) = (file!(), kernels::LINE + 6, kernels::LINE + 7);
    let expected = format!(
        "kernel `peek` reads shared memory that nothing wrote, element 3 of the `shared!` array \
         at {file}:{array}:20, in dispatch 0:\n  \
         thread 0,0,0 reads it at {file}:{read}:14\n  \
         (8 times at this line; this was the first)"
    );
    assert_eq!(found[0].to_string(), expected);
    Ok(())
}

#[test]
fn dispatches_are_ordered_on_one_stream_and_between_two() -> Result<()> {
    let device = Device::checked()?;
    let (streams, mut values) = ([device.stream()?, device.stream()?], device.buffer(11)?);
    for stream in [0, 0, 1, 0] {
        streams[stream].dispatch(11, kernels::shift(&mut values, 0))?;
        streams[stream].dispatch(1, kernels::shift(&mut values, 10))?;
    }
    values.to_vec().map(drop)
}

#[test]
fn a_panic_comes_first_and_keeps_the_findings() -> Result<()> {
    let device = Device::checked()?;
    let (stream, mut values) = (device.stream()?, device.buffer(10)?);
    stream.dispatch(10, kernels::shift(&mut values, 1))?;
    let error = stream.synchronize().unwrap_err();
    assert_eq!((error.kind(), error.findings().len()), (ErrorKind::Panic, 1));
    assert!(error.to_string().contains("also: kernel `shift` has a data race"), "{error}");
    Ok(())
}

#[test]
fn findings_repeat_even_where_addresses_come_from_atomics() -> Result<()> {
    let run = || {
        let device = Device::checked()?;
        let (mut count, mut slots) = (device.buffer(1)?, device.buffer(9000)?);
        crate::findings(&device, 20_000, kernels::queue_up(&mut count, &mut slots))
    };
    let first = run()?;
    assert_eq!((first[0].accesses[1].thread.x, first[0].count), (9000, 11_000));
    assert_eq!(run()?, first);
    Ok(())
}

#[test]
fn a_dispatch_that_is_too_large_to_check_is_refused() -> Result<()> {
    let device = Device::checked()?;
    let mut values = device.buffer(1)?;
    let error = device.stream()?.dispatch([1 << 17, 1 << 15], kernels::shift(&mut values, 0));
    assert!(error.is_err_and(|error| error.to_string().contains("cannot be checked at size")));
    Ok(())
}
