//! A folder in which captures are made and the command is run.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use warpscope::prelude::*;
use warpscope::printer::PrinterBuilder;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_warpscope");

pub type Case = (&'static str, fn() -> Result<()>);

macro_rules! cases {
    ($($name:ident),* $(,)?) => {
        pub const CASES: &[$crate::support::Case] =
            &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
pub(crate) use cases;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Captures every level and watch of some work on the CPU. Its kernels may panic.
    pub fn capture(
        &self,
        name: &str,
        work: impl FnOnce(&Stream) -> warpscope::Result<()>,
    ) -> Result<()> {
        self.capture_with(name, Printer::builder(), work)
    }

    pub fn capture_with(
        &self,
        name: &str,
        settings: PrinterBuilder,
        work: impl FnOnce(&Stream) -> warpscope::Result<()>,
    ) -> Result<()> {
        let printer = settings.log("trace").capture(self.path(name)).build()?;
        let stream = Device::cpu()?.with_printer(printer).stream()?;
        work(&stream)?;
        Ok(stream
            .synchronize()
            .or_else(|it| if it.panic().is_some() { Ok(()) } else { Err(it) })?)
    }

    /// A program that runs here, without the user's variables.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("WARPSCOPE_") && text != "WARPSCOPE_RUST_SRC" {
                command.env_remove(name);
            }
        }
        command.current_dir(self.0.path());
        command
    }

    /// The command, with `line` split at spaces as its first arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(line.split_whitespace());
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Ended {
        end(&mut self.command(line), status)
    }
}

pub struct Ended {
    pub out: String,
    pub err: String,
}

#[track_caller]
pub fn end(command: &mut Command, status: i32) -> Ended {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{out}{err}");
    Ended { out, err }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
