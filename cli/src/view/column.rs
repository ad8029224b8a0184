//! One number from each thread of a dispatch, which the page can show as a map.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::blobs::Blobs;
use crate::numbers::Number;

/// Ascending threads, as runs along x.
#[derive(Default, PartialEq)]
pub struct Threads(Vec<([u32; 3], u32)>);

impl Threads {
    fn last(&self) -> Option<[u32; 3]> {
        self.0.last().map(|&([x, y, z], more)| [x + more, y, z])
    }

    pub fn push(&mut self, thread: [u32; 3]) {
        let [x, y, z] = thread;
        let follows = x > 0 && self.last() == Some([x - 1, y, z]);
        match self.0.last_mut() {
            Some((_, more)) if follows => *more += 1,
            _ => self.0.push((thread, 0)),
        }
    }

    /// Writes each one's place in the dispatch as a step from the last, which deflates to little.
    pub fn write(
        &self,
        [width, height, _]: [u64; 3],
        blobs: &mut Blobs<impl Write>,
    ) -> Result<usize> {
        let (mut steps, mut last) = (Vec::new(), 0);
        for &(first, more) in &self.0 {
            let [x, y, z] = first.map(u64::from);
            let place = (z * height + y) * width + x;
            steps.push((place - last) as f64);
            steps.extend(std::iter::repeat_n(1.0, more as usize));
            last = place + u64::from(more);
        }
        blobs.add(bytemuck::cast_slice(&steps))
    }
}

#[derive(Default)]
pub struct Column {
    pub threads: Threads,
    values: Vec<f64>,
    /// Where each value comes from, since several calls may feed one watch.
    sites: Vec<u32>,
    /// Whether a value would change, or look different, as an `f32`.
    needs_double: bool,
}

impl Column {
    /// A thread keeps its last value, unless an earlier one is not finite.
    pub fn add(&mut self, thread: [u32; 3], site: u32, number: Number) {
        if self.threads.last() != Some(thread) {
            self.threads.push(thread);
        } else if self.values.pop_if(|last| last.is_finite()).is_some() {
            self.sites.pop();
        } else {
            return;
        }
        self.values.push(number.to_f64());
        self.sites.push(site);
        self.needs_double |= match number {
            Number::Integer(value) => value.unsigned_abs() > 1 << f32::MANTISSA_DIGITS,
            Number::Single(_) => false,
            Number::Double(_) => true,
        };
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn write(
        &self,
        name: &str,
        threads: usize,
        blobs: &mut Blobs<impl Write>,
    ) -> Result<Value> {
        let values = if self.needs_double {
            blobs.add(bytemuck::cast_slice(&self.values))?
        } else {
            blobs.add(bytemuck::cast_slice(&Vec::from_iter(
                self.values.iter().map(|&it| it as f32),
            )))?
        };
        let site = self.sites[0];
        let several = self.sites.iter().any(|&other| other != site);
        let sites = several.then(|| blobs.add(bytemuck::cast_slice(&self.sites))).transpose()?;
        Ok(json!({
            "name": name,
            "site": site,
            "sites": sites,
            "single": !self.needs_double,
            "threads": threads,
            "values": values,
        }))
    }
}
