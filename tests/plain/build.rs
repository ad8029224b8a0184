//! Compiles the kernels to one module, as a build without warpscope's linker would.

fn main() {
    warpscope_builder::__private::build_unlinked();
}
