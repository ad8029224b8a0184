//! Filters that keep nothing, and captures that hold nothing or are damaged, in every subcommand.

use std::fs;

use anyhow::Result;

use crate::kernels;
use crate::support::{Folder, assert_holds, cases};

cases! {
    a_filter_that_names_what_is_not_there_is_an_error, a_search_may_find_nothing,
    empty_captures_do_not_agree, what_lies_before_damage_is_given, damage_hides_no_earlier_difference,
}

/// Captures `a` and `b`, which differ from thread 2 of dispatch 0 on unless `value` is 1.
fn folder(value: f32) -> Result<Folder> {
    let folder = Folder::new()?;
    for (name, value) in [("a", 1.0), ("b", value)] {
        folder.capture(name, |stream| {
            stream.dispatch(4, kernels::step(2, value))?;
            stream.dispatch([8, 8], kernels::shade(0.0))?;
            stream.dispatch(1, kernels::volume())
        })?;
    }
    Ok(folder)
}

fn a_filter_that_names_what_is_not_there_is_an_error() -> Result<()> {
    let folder = folder(1.0)?;
    for (filters, cause) in [
        ("-d 99", &["--dispatch names 99,", "the first that did is 0, and the last 2"][..]),
        ("-d 0,7..9", &["--dispatch names 7..9,"]),
        ("-k stpe", &["--kernel names `stpe`", "these did: shade, step, volume"]),
        ("-k step,shde", &["--kernel names `shde`"]),
        ("-k step -d 1", &["passes --kernel and --dispatch together"]),
        ("-t 120,80", &["--thread names no thread", "8x8x1"]),
        ("-l kernels=debug", &["--level names `kernels`", "these did: command::kernels"]),
        ("-w dpeth", &["--watch names `dpeth`", "these did: depth, normal"]),
    ] {
        for subcommand in ["show a", "stats a", "view a", "diff a b"] {
            let ended = folder.run(&format!("{subcommand} {filters}"), 2);
            assert_holds(&ended.err, cause);
            assert!(!ended.out.contains("agree"), "{}", ended.out);
        }
    }
    Ok(())
}

fn a_search_may_find_nothing() -> Result<()> {
    let folder = folder(1.0)?;
    for (filters, flag) in [("--text absent", "--text"), ("-l error -w none", "--level")] {
        for (subcommand, status) in [("show a", 0), ("stats a", 0), ("view a", 2), ("diff a b", 2)]
        {
            let ended = folder.run(&format!("{subcommand} {filters}"), status);
            assert_holds(&ended.err, &["no record in a ", &format!("passes {flag}")]);
        }
    }
    folder.capture("watched", |stream| stream.dispatch(4, kernels::only_a_watch()))?;
    let only_watches = folder.run("show watched", 0).err;
    assert_holds(&only_watches, &["there is no line to show in watched", "`--watch all` shows"]);
    Ok(())
}

fn empty_captures_do_not_agree() -> Result<()> {
    let folder = folder(1.0)?;
    fs::write(folder.path("empty"), "")?;
    for line in ["diff empty empty", "diff a empty", "show empty", "stats empty", "view empty"] {
        assert_holds(&folder.run(line, 2).err, &["empty is empty"]);
    }
    folder.capture("quiet", |stream| stream.dispatch(1, kernels::fail(1, 1, false)))?;
    assert_holds(&folder.run("diff quiet quiet", 2).err, &["nothing to compare", "no record"]);
    assert_holds(&folder.run("diff quiet a", 1).out, &["(no such record)"]);

    // A panic is no reason to pass over a filter that keeps no record.
    folder.capture("failing", |stream| stream.dispatch(1, kernels::fail(0, 0, true)))?;
    assert_holds(&folder.run("diff failing failing --text absent", 2).err, &["--text"]);
    Ok(())
}

/// Flips a bit in the last frame of records of `b`.
fn damage(folder: &Folder) -> Result<()> {
    let mut bytes = fs::read(folder.path("b"))?;
    let at = bytes.len() - 20;
    bytes[at] ^= 1;
    Ok(fs::write(folder.path("b"), bytes)?)
}

fn what_lies_before_damage_is_given() -> Result<()> {
    let folder = folder(1.0)?;
    damage(&folder)?;
    for (line, found) in [
        ("show b", "pixel 7 7"),
        ("show b --order thread", "pixel 7 7"),
        ("stats b", "b: 200 records"),
        ("diff a b", "Before the damage, the runs agree in 200 records."),
        ("diff b a --in-turn", "agree in 200 records."),
        ("view b", ""),
    ] {
        let ended = folder.run(line, 2);
        assert_holds(&ended.out, &[found]);
        assert_holds(ended.err.lines().last().unwrap(), &["the capture b is damaged from byte"]);
    }
    assert_holds(&folder.run("view b", 2).err, &["wrote b.html: 2 dispatches"]);
    assert_holds(&fs::read_to_string(folder.path("b.html"))?, &["normal.x", "b is damaged"]);
    Ok(())
}

fn damage_hides_no_earlier_difference() -> Result<()> {
    let folder = folder(2.0)?;
    damage(&folder)?;
    let ended = folder.run("diff a b", 2);
    assert_holds(&ended.out, &["first differ in dispatch 0, kernel `step`, thread 2,0,0"]);
    assert_holds(&ended.err, &["b is damaged"]);

    let folder = Folder::new()?;
    for (name, times) in [("a", 2), ("b", 1)] {
        folder.capture(name, |stream| {
            stream.dispatch(1, kernels::repeat(0, times))?;
            (0..2).try_for_each(|_| stream.dispatch(1, kernels::volume()))
        })?;
    }
    damage(&folder)?;
    assert_holds(&folder.run("diff a b", 2).out, &["dispatch 0", "b  (no such record)"]);
    Ok(())
}
