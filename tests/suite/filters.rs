//! Choosing what prints, and in which order.

use warpscope::prelude::*;
use warpscope::printer::{Label, PrinterBuilder};
use warpscope_tests::prints as kernels;

use crate::harness::{Gate, Outcome, Written, cases, messages, sorted_lines};

cases! {
    Both: by_thread, by_level_and_module, by_kernel_and_dispatch, a_filter_changes_no_result,
        a_block_cooperates_whichever_threads_print,
        sorted_by_thread, a_sorted_dispatch_shows_once_it_ends, limited, labels_follow_their_dispatches;
}

fn by_thread(device: &Device) -> Outcome {
    for (filter, expected) in [
        ("120,80,1", &["hello 120,80,1"][..]),
        ("0..2,10..=10,..1", &["hello 0,10,0", "hello 1,10,0"]),
        ("129..,89", &["hello 129,89,0", "hello 129,89,1"]),
        ("130", &[]),
    ] {
        let (stream, written) = Written::stream(device, Printer::builder().thread(filter))?;
        stream.dispatch([130, 90, 2], kernels::hello())?;
        stream.synchronize()?;
        assert_eq!(sorted_lines(&written.take()), expected);
    }
    Ok(())
}

fn stream_with(device: &Device, settings: PrinterBuilder) -> warpscope::Result<Stream> {
    device.clone().with_printer(settings.build()?).stream()
}

fn by_level_and_module(device: &Device) -> Outcome {
    for (filter, expected) in [
        ("info", "e 1|w|i|value * 2.0 = 2.0|inner w 2|plain"),
        ("trace", "e 1|w|i|d|t|value * 2.0 = 2.0|inner w 2|inner d|plain"),
        ("off", "plain"),
        ("error,warpscope_tests::prints::inner=debug", "e 1|inner w 2|inner d|plain"),
        ("warpscope_tests=warn,warpscope_tests::prints::inner=off", "e 1|w|plain"),
    ] {
        let stream = stream_with(device, Printer::builder().log(filter))?;
        let records = stream.capture(|| stream.dispatch(1, kernels::levels(1.0)))?;
        assert_eq!(messages(&records).join("|"), expected, "under {filter}");
    }
    Ok(())
}

fn by_kernel_and_dispatch(device: &Device) -> Outcome {
    let stream =
        stream_with(device, Printer::builder().kernel("hello,prints::flood").dispatch("0..2,5.."))?;
    let records = stream.capture(|| {
        (0..3).try_for_each(|_| {
            stream.dispatch(1, kernels::hello())?;
            stream.dispatch(1, kernels::two_sites())?;
            stream.dispatch(1, kernels::flood(0, 1))
        })
    })?;
    let found: Vec<_> = records.iter().map(|record| (record.kernel(), record.dispatch())).collect();
    assert_eq!(
        found,
        [("hello", Some(0)), ("flood", Some(5)), ("hello", Some(6)), ("flood", Some(8))]
    );
    Ok(())
}

fn a_filter_changes_no_result(device: &Device) -> Outcome {
    let mut results = Vec::new();
    for (level, printed) in [(Level::Trace, 64), (Level::Info, 0)] {
        let (stream, mut out) =
            (stream_with(device, Printer::builder().log(level))?, device.buffer(64)?);
        assert_eq!(
            stream.capture(|| stream.dispatch(64, kernels::effect(&mut out)))?.len(),
            printed
        );
        results.push(out.to_vec()?);
    }
    assert_eq!(results[0], results[1]);
    Ok(())
}

fn a_block_cooperates_whichever_threads_print(device: &Device) -> Outcome {
    for chosen in [0..1, 63..64, 64..65, 63..129, 191..192] {
        let stream = stream_with(device, Printer::builder().thread(format!("{chosen:?}")))?;
        let mut out = device.buffer(192)?;
        let mut records = stream.capture(|| stream.dispatch(192, kernels::mirror(&mut out)))?;
        records.sort_by_key(|record| record.thread().x);
        let expected: Vec<_> = chosen.map(|thread: u32| (thread ^ 63).to_string()).collect();
        assert_eq!(messages(&records), expected);
        let ids = (0..192).map(|thread| thread ^ 63);
        assert!(out.to_vec()?.into_iter().eq(ids.map(|id| (id, kernels::long_hash(id)))));
    }
    Ok(())
}

fn sorted_by_thread(device: &Device) -> Outcome {
    let (stream, written) = Written::stream(device, Printer::builder().order(Order::Thread))?;
    stream.dispatch([40, 30, 3], kernels::hello())?;
    stream.dispatch(4, kernels::pieces(false))?;
    stream.dispatch(3, kernels::two_sites())?;
    stream.synchronize()?;
    let hellos = (0..3600).map(|i| format!("hello {},{},{}\n", i % 40, i / 40 % 30, i / 1200));
    let rest = "0:1: 02: 0 13: 0 1 2first 0\nsecond 0\nfirst 1\nfirst 2\nsecond 2\n";
    assert_eq!(written.take(), hellos.collect::<String>() + rest);
    Ok(())
}

fn a_sorted_dispatch_shows_once_it_ends(device: &Device) -> Outcome {
    let arrived = Gate::default();
    let gate = arrived.clone();
    let stream = stream_with(
        device,
        Printer::builder().order(Order::Thread).callback(move |_| gate.open()),
    )?;
    stream.dispatch(5, kernels::hello())?;
    arrived.pass();
    Ok(())
}

fn limited(device: &Device) -> Outcome {
    let (stream, written) =
        Written::stream(device, Printer::builder().limit(2).order(Order::Thread))?;
    stream.dispatch(1000, kernels::two_sites())?;
    stream.dispatch(1000, kernels::two_sites())?;
    stream.synchronize()?;
    assert_eq!(written.take(), "first 0\nsecond 0\nfirst 1\nsecond 2\n".repeat(2));
    Ok(())
}

fn labels_follow_their_dispatches(device: &Device) -> Outcome {
    let stream = device.stream()?;
    stream.label("pass", "shadow");
    let records = stream.capture(|| {
        (0..50).try_for_each(|frame| {
            stream.label("frame", frame);
            stream.dispatch(2, kernels::hello())
        })
    })?;
    assert_eq!(records.len(), 100);
    for (index, record) in records.iter().enumerate() {
        let expected = [("pass", &Label::from("shadow")), ("frame", &Label::from(index / 2))];
        assert_eq!(Vec::from_iter(record.labels()), expected);
    }
    Ok(())
}
