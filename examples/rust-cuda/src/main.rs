//! Launches a kernel with cust alone. The two marked lines are all that warpscope adds.

use cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let _context = cust::quick_init()?;
    let module = Module::from_ptx(PTX, &[])?;
    let output = warpscope::Attachment::new(&module, PTX)?; // warpscope
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;

    let xs = DeviceBuffer::from_slice(&[3.0f32, 0.0, -1.0])?;
    let ys = DeviceBuffer::from_slice(&[4.0f32, 0.0, 0.0])?;
    let radii = DeviceBuffer::from_slice(&[0.0f32; 3])?;
    // SAFETY: these are the kernel's parameters, and the three buffers are equally long.
    unsafe {
        launch!(module.to_polar<<<1, 32, 0, stream>>>(
            xs.as_device_ptr(),
            xs.len(),
            ys.as_device_ptr(),
            ys.len(),
            radii.as_device_ptr(),
        ))?;
    }
    stream.synchronize()?;
    output.flush()?; // warpscope

    println!("radii: {:?}", radii.as_host_vec()?);
    Ok(())
}
