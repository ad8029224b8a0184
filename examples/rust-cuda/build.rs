//! Compiles the kernels as any rust-cuda project does.

use std::env;
use std::path::Path;

use cuda_builder::CudaBuilder;

fn main() {
    let [package, out] = ["CARGO_MANIFEST_DIR", "OUT_DIR"].map(|name| env::var(name).unwrap());
    CudaBuilder::new(Path::new(&package).join("kernels"))
        .copy_to(Path::new(&out).join("kernels.ptx"))
        .build()
        .unwrap();
}
