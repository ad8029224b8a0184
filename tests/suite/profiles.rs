//! `WARPSCOPE_PROFILE`: its table and its trace.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::Path;

use serde_json::{Value, json};
use warpscope::prelude::*;
use warpscope_tests::batches::{increase, stay_below};
use warpscope_tests::faults::{print_then_crash, print_then_spin};
use warpscope_tests::generics::scale;

use crate::harness::{Child, Outcome, cases};

cases! {
    Both: all_work_is_counted, the_trace_has_streams_and_labels, overlap_and_idle_time_count_once,
        the_debuggers_copies_are_not_the_programs, an_exit_leaves_the_right_counts,
        each_process_has_a_trace_of_its_own, a_wrong_value_is_refused, a_long_batch_is_timed_whole;
    Crash: a_crash_keeps_the_earlier_times;
    Emulated: each_device_has_a_table;
    Program: work, overlap, leave, crash, linger, on_three_devices, long_batch;
}

const HOSTILE: &str = "\"},\n\u{1b}[2J\\";

/// A table's rows by name, each with its other cells. A number and its unit are one cell.
struct Table(BTreeMap<String, Vec<String>>);

impl Table {
    fn of(text: &str) -> Self {
        let row = |line: &str| {
            let mut cells = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
            Some((cells.next()?.into(), cells.map(String::from).collect()))
        };
        Self(text.lines().filter_map(row).collect())
    }

    fn count(&self, name: &str) -> u64 {
        self.0.get(name).map_or(0, |cells| cells[0].parse().expect("a count"))
    }
}

/// The milliseconds that a text such as `1.50 s` starts with.
fn milliseconds(text: &str) -> f64 {
    let mut words = text.split([' ', ',']);
    let number: f64 = words.next().and_then(|word| word.parse().ok()).expect("a number");
    let unit =
        ["ns", "µs", "ms", "s"].into_iter().position(|unit| Some(unit) == words.clone().next());
    number * 1e3f64.powi(unit.expect("a unit") as i32 - 2)
}

fn profiled(device: &Device, program: &str, value: impl AsRef<Path>) -> Child {
    let child = Child::new(device, &format!("profiles::{program}"));
    child.env("WARPSCOPE_PROFILE", value.as_ref().display())
}

/// Each span, with the name of its row in `row`.
fn spans(trace: &Path) -> Result<Vec<Value>, Box<dyn std::error::Error>> {
    let trace: Value = std::fs::read_to_string(trace)?.parse()?;
    let events = trace["traceEvents"].as_array().ok_or("no events")?;
    let mut spans: Vec<_> = events.iter().filter(|event| event["ph"] == "X").cloned().collect();
    let mut ends = BTreeMap::new();
    for span in &mut spans {
        let names = |event: &&Value| event["name"] == "thread_name" && event["tid"] == span["tid"];
        span["row"] = events.iter().find(names).ok_or("a row has no name")?["args"]["name"].clone();
        let before = ends.insert(span["tid"].to_string(), end(span));
        assert!(before <= span["ts"].as_f64(), "it overlaps the one before it: {span}");
    }
    Ok(spans)
}

fn end(span: &Value) -> f64 {
    ["ts", "dur"].iter().map(|key| span[key].as_f64().expect("a number")).sum()
}

/// Ends with a kernel's panic, after 3 + 3 * 3 + 1 dispatches of `increase`.
fn work(device: &Device) -> Outcome {
    let (stream, other, mut batch) = (device.stream()?, device.stream()?, device.batch());
    let (mut values, mut copy) = (device.buffer_from(&[0u32; 64])?, device.buffer_from(&[0; 64])?);
    let count = device.buffer_from(&[2])?;
    for step in 0..3 {
        stream.label("step", step);
        stream.dispatch(64, increase(&mut values, 1))?;
    }
    batch.label("pass", "first");
    batch.dispatch(64, increase(&mut values, 10))?;
    batch.dispatch(0, increase(&mut values, 10))?;
    batch.copy(&values, &mut copy)?;
    batch.label("pass", HOSTILE);
    batch.dispatch([32, 1], increase(&mut copy, 1))?;
    batch.dispatch_indirect(&count, 64, increase(&mut values, 100))?;
    stream.replay(&mut batch)?;
    stream.replay(&mut batch)?;
    other.replay(&mut batch)?;
    other.dispatch_indirect(&count, 64, increase(&mut values, 1000))?;
    other.fill(&mut copy, 7)?;
    let (one, mut two) = (device.buffer_from(&[1.0])?, device.buffer_from(&[0.0])?);
    other.dispatch(1, scale::<f32>(&one, &mut two, 2.0))?;
    other.dispatch(1, scale::<u32>(&count, &mut copy, 2))?;
    if device.is_gpu() {
        for block in [32, 64] {
            // SAFETY: it takes no arguments.
            other.dispatch(64, unsafe {
                crate::foreign::ptx()?.kernel("nothing", block)?.call()
            }?)?;
        }
    }
    assert_eq!(values.to_vec()?[1..3], [1333, 33]);
    let failed = stream.dispatch(1, stay_below(&values, 0)).and_then(|()| stream.synchronize());
    assert!(failed.is_err_and(|error| error.panic().is_some()));
    Ok(())
}

fn all_work_is_counted(device: &Device) -> Outcome {
    let run = profiled(device, "work", "1").succeed()?;
    assert_eq!(run.stdout, "2.0\n4\n");
    let table = Table::of(&run.stderr);
    let foreign = 2 * u64::from(device.is_gpu());
    for (name, count) in [
        ("increase", 13),
        ("scale<f32>", 1),
        ("scale<u32>", 1),
        ("stay_below", 1),
        ("nothing", foreign),
        ("copy", 3),
        ("upload", 5),
        ("download", 1),
    ] {
        assert_eq!(table.count(name), count, "{name} in {}", run.stderr);
    }
    assert_eq!(table.0["copy"][4], "768 B");
    let row = &table.0["increase"];
    let [total, mean] = [1, 2].map(|column| milliseconds(&row[column]));
    assert!(total > 0.0 && (13.0 * mean / total - 1.0).abs() < 0.02, "{row:?}");
    let share = |cells: &Vec<String>| cells.get(3)?.strip_suffix('%')?.parse::<f64>().ok();
    assert!((table.0.values().filter_map(share).sum::<f64>() - 100.0).abs() < 0.5);
    assert!(run.stderr.contains("idle for") && !run.stderr.contains("no time"), "{}", run.stderr);

    if device.is_gpu() {
        let values = device.buffer(1)?;
        let call = stay_below(&values, 0);
        let (attributes, row) = (device.attributes(&call)?, &table.0["stay_below"]);
        assert_eq!(row[4], attributes.registers.to_string());
        assert_eq!(row[5], format!("{} B", attributes.stack_bytes));
        assert!(row[6].ends_with('%') && milliseconds(&row[7]) > 0.0, "{row:?}");
    }
    assert_eq!(profiled(device, "work", "off").succeed()?.stderr, "");
    Ok(())
}

fn the_trace_has_streams_and_labels(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("run.json");
    std::fs::write(&file, " ".repeat(1 << 20) + "an older file")?;
    let stderr = profiled(device, "work", &file).succeed()?.stderr;
    assert_eq!(Table::of(&stderr).count("increase"), 13);
    let spans = spans(&file)?;
    let on = |row: &'static str| spans.iter().filter(move |span| span["row"] == row);

    let work = on("stream 0").filter(|span| span["name"] != "fill").take(11);
    let work: Vec<_> = work.map(|span| &span["args"]).collect();
    let direct = |n| json!({"dispatch": n, "size": "64x1x1", "labels": {"step": n}});
    let replay = |n| {
        let [first, second] = ["first", HOSTILE].map(|pass| json!({"step": 2, "pass": pass}));
        [
            json!({"dispatch": n, "size": "64x1x1", "labels": first}),
            json!({"bytes": 256, "labels": first}),
            json!({"dispatch": n + 2, "size": "32x1x1", "labels": second}),
            json!({"dispatch": n + 3, "labels": second}),
        ]
    };
    let expected: Vec<_> = (0..3).map(direct).chain(replay(3)).chain(replay(7)).collect();
    assert_eq!(work, expected.iter().collect::<Vec<_>>());

    let steps: Vec<_> = on("stream 0: step").map(|span| &span["name"]).collect();
    assert_eq!(steps, ["step=0", "step=1", "step=2"]);
    assert_eq!((on("stream 0: pass").count(), on("host: copies").count()), (4, 6));
    // The second stream's replay uses what the first one's wrote.
    let with_number = |number: u64| spans.iter().find(|span| span["args"]["dispatch"] == number);
    let (earlier, later) = with_number(10).zip(with_number(11)).ok_or("a dispatch is missing")?;
    assert!(later["row"] == "stream 1" && end(earlier) < end(later), "{earlier} {later}");
    Ok(())
}

/// Two kernels run side by side, and after a pause a third runs.
fn overlap(device: &Device) -> Outcome {
    let (streams, mut values) = ([device.stream()?, device.stream()?], device.buffer(1)?);
    streams.iter().try_for_each(|stream| stream.dispatch(1, print_then_spin(300, false)))?;
    streams.iter().try_for_each(Stream::synchronize)?;
    std::thread::sleep(std::time::Duration::from_millis(100));
    Ok(streams[0].dispatch(1, increase(&mut values, 1))?)
}

fn overlap_and_idle_time_count_once(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("run.json");
    let stderr = profiled(device, "overlap", &file).succeed()?.stderr;
    assert!(milliseconds(&Table::of(&stderr).0["print_then_spin"][1]) >= 600.0, "{stderr}");

    let mut spans = spans(&file)?;
    spans.retain(|span| span["cat"] != "load");
    let start = |span: &Value| span["ts"].as_f64().expect("a number");
    spans.sort_by(|a, b| start(a).total_cmp(&start(b)));
    let (mut reached, mut idle, mut shared) = (start(&spans[0]), 0.0, 0.0);
    for span in &spans {
        idle += (start(span) - reached).max(0.0) / 1e3;
        shared += (reached.min(end(span)) - start(span)).max(0.0) / 1e3;
        reached = reached.max(end(span));
    }
    let told = milliseconds(stderr.split_once("idle for ").ok_or("no idle time")?.1);
    assert!(told >= 100.0 && (told / idle - 1.0).abs() < 0.01, "{idle} ms in {stderr}");
    assert!(shared < 10.0 || stderr.contains("work overlapped"), "{shared} ms in {stderr}");
    Ok(())
}

fn the_debuggers_copies_are_not_the_programs(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    let child = || profiled(device, "work", "1").folder(folder.path());
    for child in [
        child().env("WARPSCOPE_BREAK", "nan"),
        child().env("WARPSCOPE_CAPTURE", "on").env("WARPSCOPE_CHECKSUMS", "on"),
    ] {
        let stderr = child.succeed()?.stderr;
        let table = Table::of(&stderr);
        let counts = ["increase", "stay_below", "copy", "download"].map(|name| table.count(name));
        assert!(counts == [13, 1, 3, 1] && table.count("debugging") >= 13, "{stderr}");
    }
    Ok(())
}

/// It drops nothing, and its last kernel outlasts it.
fn leave(device: &Device) -> Outcome {
    let (stream, other, mut values) = (device.stream()?, device.stream()?, device.buffer(1)?);
    for _ in 0..5 {
        stream.dispatch(1, increase(&mut values, 1))?;
    }
    other.dispatch(1, print_then_spin(30_000, false))?;
    std::process::exit(3)
}

fn an_exit_leaves_the_right_counts(device: &Device) -> Outcome {
    let run = profiled(device, "leave", "1").run()?;
    let table = Table::of(&run.stderr);
    assert_eq!((run.status.code(), table.count("increase")), (Some(3), 5), "{run:?}");
    assert_eq!(table.0["print_then_spin"][..4], ["1", "-", "-", "-"]);
    assert_eq!(run.stderr.matches("no time for").count(), 1, "{run:?}");
    assert!(run.stderr.contains("no time for 1 of the 1 of `print_then_spin`"), "{run:?}");
    Ok(())
}

fn crash(device: &Device) -> Outcome {
    let (stream, mut values) = (device.stream()?, device.buffer(1)?);
    stream.dispatch(1, increase(&mut values, 1))?;
    stream.dispatch(1, print_then_crash(true, 0))?;
    Ok(stream.synchronize()?)
}

fn a_crash_keeps_the_earlier_times(device: &Device) -> Outcome {
    let run = profiled(device, "crash", "1").run()?;
    assert!(run.status.code() == Some(1) && run.stderr.contains("the GPU failed"), "{run:?}");
    assert!(milliseconds(&Table::of(&run.stderr).0["increase"][1]) > 0.0);
    assert!(run.stderr.contains("no time for 1 of the 1 of `print_then_crash`"), "{run:?}");
    Ok(())
}

/// It works until it is killed. By its second line, its trace has the first dispatch.
fn linger(device: &Device) -> Outcome {
    let stream = device.stream()?;
    loop {
        stream.dispatch(1, print_then_spin(150, false))?;
        stream.synchronize()?;
    }
}

fn each_process_has_a_trace_of_its_own(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("run.json");
    let mut first = profiled(device, "linger", &file).start()?;
    let mut lines = first.stdout().lines();
    lines.nth(1).ok_or("it has ended")??;
    profiled(device, "work", &file).succeed()?;
    let rank = profiled(device, "work", &file).env("OMPI_COMM_WORLD_RANK", 2).succeed()?;
    assert!(rank.stderr.contains("rank 2: profile of"), "{rank:?}");
    drop(first);

    let has =
        |file: &Path, name| spans(file).map(|all| all.iter().any(|span| span["name"] == name));
    assert!(has(&file, "print_then_spin")? && !has(&file, "increase")?);
    assert!(has(&folder.path().join("run.2.json"), "increase")?);
    assert_eq!(folder.path().read_dir()?.count(), 3);
    Ok(())
}

fn a_wrong_value_is_refused(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    for (value, why) in [("run.wscap", "`trace.json`"), ("nowhere/run.json", "cannot write")] {
        let run = profiled(device, "work", value).folder(folder.path()).run()?;
        let is_named = run.stderr.starts_with("Error: WARPSCOPE_PROFILE");
        assert!(!run.status.success() && is_named && run.stderr.contains(why), "{run:?}");
    }
    assert_eq!(folder.path().read_dir()?.count(), 0);
    Ok(())
}

/// Its times fill more than one page, and it is recorded again.
fn long_batch(device: &Device) -> Outcome {
    let (stream, mut batch, mut values) = (device.stream()?, device.batch(), device.buffer(1)?);
    for (len, replays) in [(700, 7), (4200, 1)] {
        batch.clear();
        (0..len).try_for_each(|_| batch.dispatch(1, increase(&mut values, 1)))?;
        (0..replays).try_for_each(|_| stream.replay(&mut batch))?;
    }
    assert_eq!(values.to_vec()?, [9100]);
    Ok(())
}

fn a_long_batch_is_timed_whole(device: &Device) -> Outcome {
    let stderr = profiled(device, "long_batch", "1").succeed()?.stderr;
    assert_eq!(Table::of(&stderr).count("increase"), 9100);
    assert!(!stderr.contains("no time") && !stderr.contains("overlapped"), "{stderr}");
    Ok(())
}

fn on_three_devices(_: &Device) -> Outcome {
    for (id, dispatches) in [("cpu", 1), ("cuda:1", 2), ("cuda:0", 3), ("cuda:1", 4)] {
        let device = Device::open(id)?;
        let (stream, mut values) = (device.stream()?, device.buffer(1)?);
        (0..dispatches).try_for_each(|_| stream.dispatch(1, increase(&mut values, 1)))?;
    }
    Ok(())
}

fn each_device_has_a_table(device: &Device) -> Outcome {
    let child = profiled(device, "on_three_devices", "1").env("CUDA_EMULATOR_MACHINE", "two-gpus");
    let stderr = child.succeed()?.stderr;
    let tables = stderr.split("warpscope: profile of ").skip(1);
    let found: Vec<_> =
        tables.map(|text| (&text[..6], Table::of(text).count("increase"))).collect();
    assert_eq!(found, [("cuda:0", 3), ("the CP", 1), ("cuda:1", 6)], "{stderr}");
    Ok(())
}
