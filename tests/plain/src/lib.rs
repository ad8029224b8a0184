//! Kernels that the suite loads and launches with cust alone, as it would `cuda_builder`'s.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]

/// The module that holds them all.
#[cfg(not(target_os = "cuda"))]
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/warpscope-unlinked.ptx"));

#[cfg(target_os = "cuda")]
mod kernels {
    use warpscope::device::prelude::*;

    #[unsafe(no_mangle)]
    extern "ptx-kernel" fn greet(scale: f32) {
        let i = dispatch_id().x;
        println!("{i} of {}: {:.1?}", dispatch_size().x, Vec2::splat(scale * i as f32));
        debug!("quiet");
    }

    #[unsafe(no_mangle)]
    extern "ptx-kernel" fn flood(rounds: u32) {
        for round in 0..rounds {
            println!("{} {round}", dispatch_id().x);
        }
        sign_off();
    }

    #[unsafe(no_mangle)]
    extern "ptx-kernel" fn fail() {
        sign_off();
        panic!();
    }

    #[inline(never)]
    fn sign_off() {
        if dispatch_id().x == 0 {
            println!("done");
        }
    }

    /// As `cuda_std`'s does.
    #[panic_handler]
    fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
        // SAFETY: it ends the launch.
        unsafe { core::arch::asm!("trap;", options(noreturn)) }
    }
}
