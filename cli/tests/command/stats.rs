//! `warpscope stats`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::kernels;
use crate::support::{Folder, assert_holds, cases};

cases! { each_number_of_each_call_site_is_summarised, a_struct_literal_goes_by_its_type }

fn each_number_of_each_call_site_is_summarised() -> Result<()> {
    let folder = Folder::new()?;
    folder.capture("run", |stream| {
        stream.dispatch(1000, kernels::step(500, 3.0))?;
        stream.dispatch(1000, kernels::step(990, f32::NAN))?;
        stream.dispatch(10, kernels::step(0, f32::INFINITY))?;
        stream.dispatch(3, kernels::fail(2, 2, false))
    })?;
    let out = folder.run("stats run", 0).out;
    let words = out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_holds(
        &words,
        &[
            "run: 4,020 records from 2 call sites in 3 dispatches, on CPU",
            "info in step: 2,010 records in 3 dispatches first, in dispatch 0, thread 0,0,0: begin 0",
            "p.pos.y 1.0 1.50251 3.0 10 10 dispatch 1, thread 990,0,0",
            "thread 2 gave up",
        ],
    );

    let line: Value =
        folder.run("stats run --format json -d 0 -t ..4 --text moved", 0).out.parse()?;
    assert_eq!((&line["kind"], &line["records"]), (&json!("debug"), &json!(4)));
    let expected = json!({
        "name": "p.hit.Some.0", "min": 0, "mean": 1.5, "max": 3,
        "finite": 4, "nan": 0, "infinite": 0, "first_not_finite": null,
    });
    assert_eq!(line["values"][3], expected);
    Ok(())
}

fn a_struct_literal_goes_by_its_type() -> Result<()> {
    let folder = Folder::new()?;
    folder.capture("run", |stream| stream.dispatch(1, kernels::literal()))?;
    let line: Value = folder.run("stats run --format json", 0).out.parse()?;
    assert_eq!(line["values"][0]["name"], "Particle.pos.x");
    Ok(())
}
