//! Kernels on a checked device: planted bugs, and correct kernels that come close to them.
//!
//! A kernel's line that ends in `// name` is found by that name.

mod handoffs;
mod oracle;
mod races;
mod reports;
mod resources;
mod shared;

use warpscope::check::{Finding, FindingKind};
use warpscope::{Call, Device, ErrorKind, Result, Size};

/// What the checks find in one dispatch.
fn findings(device: &Device, size: impl Size, call: Call<'_>) -> Result<Vec<Finding>> {
    let stream = device.stream()?;
    stream.dispatch(size, call)?;
    match stream.synchronize() {
        Ok(()) => Ok(Vec::new()),
        Err(error) if error.kind() == ErrorKind::Check => Ok(error.findings().to_vec()),
        Err(error) => Err(error),
    }
}

/// Each finding as `race on bins[3]: load by 0, store by 1`, with the names of its lines.
fn outline(source: &str, findings: &[Finding]) -> Vec<String> {
    let name = |line: u32| {
        let text = source.lines().nth(line as usize - 1).unwrap_or_default();
        text.rsplit_once("// ").map_or("unnamed", |(_, name)| name)
    };
    let describe = |finding: &Finding| {
        let kind = if finding.kind == FindingKind::Race { "race on" } else { "unwritten" };
        let declared = finding.memory.split(':').nth(1).and_then(|line| line.parse().ok());
        let memory = declared.map_or(finding.memory.clone(), |line| name(line).into());
        let sides =
            finding.accesses.iter().map(|it| format!("{} by {}", name(it.line), it.thread.x));
        format!("{kind} {memory}[{}]: {}", finding.element, Vec::from_iter(sides).join(", "))
    };
    findings.iter().map(describe).collect()
}

/// Dispatches a call, and compares the [`outline`] of its findings with a list.
macro_rules! assert_finds {
    ($device:expr, $size:expr, $call:expr, [$($expected:expr),* $(,)?]) => {{
        let found = crate::findings(&$device, $size, $call)?;
        let expected: &[&str] = &[$($expected),*];
        assert_eq!(crate::outline(SOURCE, &found), expected, "{found:#?}");
        found
    }};
}
use assert_finds;
