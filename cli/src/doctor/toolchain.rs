//! The compiler, cargo and rust-src.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use warpscope_builder::__private::Compiler;

use super::Finding;

const OLDEST: &str = env!("CARGO_PKG_RUST_VERSION");
const INSTALL: &str = "install Rust from https://rustup.rs, and put ~/.cargo/bin on PATH";

pub fn check() -> Vec<Finding> {
    let compiler = match Compiler::query(&program("RUSTC", "rustc")) {
        Ok(compiler) => compiler,
        Err(error) => return vec![Finding::problem("rustc", error, INSTALL)],
    };
    vec![rustc(&compiler), cargo(), rust_src(&compiler)]
}

fn program(variable: &str, name: &str) -> PathBuf {
    env::var_os(variable).filter(|value| !value.is_empty()).unwrap_or(name.into()).into()
}

fn rustc(Compiler { release, has_target, .. }: &Compiler) -> Finding {
    let numbers = |version: &str| -> Vec<u32> {
        version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
    };
    if numbers(release) < numbers(OLDEST) {
        let found = format!("{release} is older than {OLDEST}");
        Finding::problem("rustc", found, "run `rustup update stable`")
    } else if !has_target {
        let found = format!("{release} was built without LLVM's back end for NVIDIA GPUs");
        Finding::problem("rustc", found, INSTALL)
    } else {
        Finding::fine("rustc", format!("{release}, with the GPU target"))
    }
}

fn cargo() -> Finding {
    match Command::new(program("CARGO", "cargo")).arg("--version").output() {
        Ok(output) if output.status.success() => {
            let text = String::from_utf8_lossy(&output.stdout);
            Finding::fine("cargo", text.split_whitespace().nth(1).unwrap_or("an unknown version"))
        }
        Ok(output) => {
            Finding::problem("cargo", String::from_utf8_lossy(&output.stderr).trim_end(), INSTALL)
        }
        Err(error) => Finding::problem("cargo", format!("cannot run cargo: {error}"), INSTALL),
    }
}

fn rust_src(compiler: &Compiler) -> Finding {
    match &compiler.library {
        Ok(library) => Finding::fine("rust-src", library.display().to_string()),
        Err(reason) => {
            let (found, remedy) = reason.rsplit_once(": ").unwrap_or((reason, INSTALL));
            let otherwise = format!(
                "without rustup, install rust-src {} from your distribution or conda-forge,\n\
                 and set WARPSCOPE_RUST_SRC to its folder",
                compiler.release
            );
            Finding::problem("rust-src", found, format!("{remedy};\n{otherwise}"))
        }
    }
}
