use warpscope::prelude::*;

const WIDTH: usize = 72;
const HEIGHT: usize = 24;
const SHADES: &[u8] = b" .:-=+*#%@";
const LIMIT: u32 = 27;

fn main() -> warpscope::Result<()> {
    let device = Device::best()?;
    let stream = device.stream()?;
    let mut counts = device.buffer(WIDTH * HEIGHT)?;
    stream.dispatch([WIDTH, HEIGHT], CRATE_NAME::escape(LIMIT, &mut counts))?;

    // A download waits for the kernel, and delivers what it printed.
    for row in counts.to_vec()?.chunks(WIDTH) {
        let shade = |steps: &u32| SHADES[*steps as usize * (SHADES.len() - 1) / LIMIT as usize];
        println!("{}", row.iter().map(shade).map(char::from).collect::<String>());
    }
    Ok(())
}
