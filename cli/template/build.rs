// Compiles src/lib.rs for the GPU.
fn main() {
    warpscope_builder::build();
}
