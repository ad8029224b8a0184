//! Compiles the kernels to PTX, among them the gallery's with `fast_math`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const GALLERY: &str = "../kernels/src";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={GALLERY}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    copy_with_fast_math(Path::new(GALLERY), &out.join("fast"))?;
    warpscope_builder::build();
    Ok(())
}

/// Makes the edit that a user would, so that both kinds of row time one source.
fn copy_with_fast_math(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy_with_fast_math(&from.join(&name), &to.join(&name))
        });
    }
    let source = fs::read_to_string(from)?
        .replace("#[kernel(", "#[kernel(fast_math, ")
        .replace("#[kernel]", "#[kernel(fast_math)]")
        // `include!` takes no inner attributes.
        .replace("//!", "//");
    fs::write(to, source)
}
