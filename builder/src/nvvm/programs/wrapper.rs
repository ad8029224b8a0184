//! Stands between `cuda_builder`'s cargo and rustc. The builder compiles it with its settings.

use std::process::{Command, ExitCode};

const FLAGS: &str = env!("WRAPPER_FLAGS");
/// A line for each amended crate: its name, the copy's folder and the original's.
const COPIES: &str = env!("WRAPPER_COPIES");
/// These would make a panic a trap, and a cast of a float that is out of range undefined.
const DROPPED: [&str; 2] = ["-Cpanic=immediate-abort", "-Zsaturating_float_casts=false"];

fn adapt(arguments: &mut Vec<String>) {
    arguments.retain(|it| !DROPPED.contains(&it.as_str()));
    arguments.extend(FLAGS.lines().map(String::from));
    // As on the host, the standard library's own code has no checks.
    if arguments.iter().any(|it| it.ends_with("force-unstable-if-unmarked")) {
        arguments.extend(["-Cdebug-assertions=no", "-Coverflow-checks=no"].map(String::from));
    }
    for line in COPIES.lines() {
        if let [name, copy, original] = Vec::from_iter(line.split('\t'))[..]
            && arguments.windows(2).any(|pair| pair == ["--crate-name", name])
            && let Some(root) = arguments.iter_mut().find(|it| it.ends_with("lib.rs"))
        {
            *root = format!("{copy}/lib.rs");
            arguments.push(format!("--remap-path-prefix={copy}={original}"));
        }
    }
}

fn main() -> ExitCode {
    let mut arguments = Vec::from_iter(std::env::args().skip(1));
    if arguments.iter().any(|it| it.starts_with("-Zcodegen-backend=")) {
        adapt(&mut arguments);
    }
    match Command::new(&arguments[0]).args(&arguments[1..]).status() {
        Ok(status) if status.success() => return ExitCode::SUCCESS,
        Ok(status) if status.code().is_none() => eprintln!("error: rustc ended with {status}"),
        Ok(_) => {}
        Err(error) => eprintln!("error: cannot run {}: {error}", arguments[0]),
    }
    ExitCode::FAILURE
}
