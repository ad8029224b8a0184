//! A Printer on a module that cust loads and launches.

use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use cust::{context, launch};
use warpscope::prelude::{Device, Order, Printer};
use warpscope::printer::{Format, PrinterBuilder};
use warpscope::{Attachment, ErrorKind};
use warpscope_tests::prints;
use warpscope_tests_plain::PTX;

use crate::errors::assert_error;
use crate::harness::{Child, Outcome, Written, assert_refused, cases, sorted_lines};

cases! {
    Gpu: a_flush_or_a_drop_delivers_everything, filters_choose, records_name_their_kernel,
        variables_set_the_printer_up, a_raw_module_in_any_context_attaches;
    Crash: lines_survive_a_trap, mistakes_are_named;
    Program: launch_all;
}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

struct Plain {
    module: Module,
    stream: Stream,
    _context: context::Context,
}

impl Plain {
    fn load() -> Fallible<Self> {
        let _context = context::Context::new(cust::device::Device::get_device(0)?)?;
        let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
        Ok(Self { module: Module::from_ptx(PTX, &[])?, stream, _context })
    }

    fn attach(&self, settings: PrinterBuilder) -> Fallible<(Attachment<'_>, Written)> {
        let (mut attachment, written) = (Attachment::new(&self.module, PTX)?, Written::default());
        attachment.set_printer(settings.writer(written.clone()).build()?)?;
        Ok((attachment, written))
    }

    fn greet(&self, blocks: u32) -> Outcome {
        let Self { module, stream, .. } = self;
        // SAFETY: the kernel takes one f32.
        Ok(unsafe { launch!(module.greet<<<blocks, 2, 0, stream>>>(1.5f32)) }?)
    }

    fn flood(&self, blocks: u32, block: u32, rounds: u32) -> Outcome {
        let Self { module, stream, .. } = self;
        // SAFETY: the kernel takes one u32.
        Ok(unsafe { launch!(module.flood<<<blocks, block, 0, stream>>>(rounds)) }?)
    }
}

const GREETING: &str = "0 of 2: Vec2(0.0, 0.0)\n1 of 2: Vec2(1.5, 1.5)\n";

fn a_flush_or_a_drop_delivers_everything(_: &Device) -> Outcome {
    let plain = Plain::load()?;
    plain.greet(1)?;
    let (attachment, written) = plain.attach(Printer::builder().ring(16 << 10))?;
    plain.greet(1)?;
    attachment.flush()?;
    assert_eq!(written.take(), GREETING);

    plain.flood(8, 128, 50)?;
    drop(attachment);
    let lines = (0..1024).flat_map(|i| (0..50).map(move |round| format!("{i} {round}\n")));
    assert_eq!(sorted_lines(&written.take()), sorted_lines(&(String::from_iter(lines) + "done")));

    plain.greet(1)?;
    plain.stream.synchronize()?;
    let (attachment, again) = plain.attach(Printer::builder())?;
    plain.greet(1)?;
    drop(attachment);
    assert_eq!((written.take(), again.take()), (String::new(), GREETING.into()));
    Ok(())
}

fn filters_choose(_: &Device) -> Outcome {
    let plain = Plain::load()?;
    let text = |settings: PrinterBuilder| -> Fallible<String> {
        let (attachment, written) = plain.attach(settings.order(Order::Thread))?;
        plain.greet(2)?;
        plain.flood(1, 4, 1)?;
        attachment.flush()?;
        Ok(written.take())
    };
    let all = Printer::builder;
    assert_eq!(text(all().thread(3))?, "3 of 4: Vec2(4.5, 4.5)\n3 0\n");
    assert_eq!(text(all().kernel("flood"))?, "0 0\ndone\n1 0\n2 0\n3 0\n");
    assert_eq!(text(all().limit(1))?, "0 of 4: Vec2(0.0, 0.0)\n0 0\ndone\n");
    let verbose = text(all().thread(1).log("debug").kernel("greet"))?;
    assert!(
        verbose.contains("DEBUG [greet thread 1") && verbose.ends_with("] quiet\n"),
        "{verbose}"
    );
    Ok(())
}

fn records_name_their_kernel(_: &Device) -> Outcome {
    let plain = Plain::load()?;
    let (attachment, written) = plain.attach(Printer::builder().format(Format::Json))?;
    plain.flood(1, 1, 1)?;
    attachment.flush()?;
    let records =
        written.take().lines().map(serde_json::from_str).collect::<Result<Vec<_>, _>>()?;
    let origin = |it: &serde_json::Value| format!("{} {}", it["kernel"], it["dispatch"]);
    // Two kernels reach the second print.
    assert_eq!(Vec::from_iter(records.iter().map(origin)), ["\"flood\" null", "\"?\" null"]);
    Ok(())
}

fn launch_all(_: &Device) -> Outcome {
    let plain = Plain::load()?;
    let (module, stream) = (&plain.module, &plain.stream);
    let attachment = Attachment::new(module, PTX)?;
    plain.greet(1)?;
    if std::env::var_os("FAIL").is_some() {
        // SAFETY: the kernel has no parameters.
        unsafe { launch!(module.fail<<<1, 1, 0, stream>>>()) }?;
        attachment.flush()?;
    }
    Ok(())
}

fn variables_set_the_printer_up(device: &Device) -> Outcome {
    let run = |name, value| Child::new(device, "attached::launch_all").env(name, value).run();
    assert_eq!(run("WARPSCOPE_THREAD", "1")?.stdout, "1 of 2: Vec2(1.5, 1.5)\n");
    for (name, value, complaint) in [
        ("WARPSCOPE_DISPATCH", "0..", "launches have no numbers"),
        ("WARPSCOPE_KERNEL", "great", "names `great`"),
    ] {
        let run = run(name, value)?;
        assert!(run.stdout.is_empty() && run.stderr.contains(complaint), "{}", run.stderr);
    }
    Ok(())
}

fn lines_survive_a_trap(device: &Device) -> Outcome {
    let run = Child::new(device, "attached::launch_all").env("FAIL", 1).run()?;
    assert_eq!(run.stdout, format!("{GREETING}done\n"), "{}", run.stderr);
    let errors = run.stderr.matches("the GPU failed while it ran a kernel").count();
    assert!(!run.status.success() && errors == 1, "{}", run.stderr);
    Ok(())
}

/// compute-sanitizer counts each symbol that the driver does not find as an error.
fn mistakes_are_named(_: &Device) -> Outcome {
    let plain = Plain::load()?;
    let foreign = include_str!("../fixtures/foreign.ptx");
    let linked = prints::hello().kernel().ptx?;
    let newer = PTX.replace("80, 254, ", "80, 254, 9");
    for (module, ptx, why) in [
        (&plain.module, "kernels.ptx", "does not start with `.version`"),
        (&plain.module, foreign, "not from this PTX"),
        (&plain.module, &newer, "update warpscope or rebuild the PTX"),
        (&Module::from_ptx(linked, &[])?, linked, "which a `Stream` dispatches"),
    ] {
        assert_error(Attachment::new(module, ptx), ErrorKind::Module, &[why]);
    }
    let _first = plain.attach(Printer::builder())?;
    assert_refused(Attachment::new(&plain.module, PTX), "has one already");
    // SAFETY: null is allowed.
    assert_refused(unsafe { Attachment::wrap(std::ptr::null_mut(), PTX) }, "null module");
    // Taking a kernel's last print out is no mistake.
    Ok(Attachment::new(&Module::from_ptx(foreign, &[])?, foreign)?.flush()?)
}

fn a_raw_module_in_any_context_attaches(_: &Device) -> Outcome {
    use context::legacy::{Context, ContextFlags};

    let mut plain = Plain::load()?;
    let own =
        Context::create_and_push(ContextFlags::MAP_HOST, cust::device::Device::get_device(0)?)?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    let primary = (
        std::mem::replace(&mut plain.module, Module::from_ptx(PTX, &[])?),
        std::mem::replace(&mut plain.stream, stream),
    );
    assert_refused(Attachment::new(&plain.module, PTX), "use `Attachment::wrap`");

    let (mut handle, written) = (std::ptr::null_mut(), Written::default());
    // SAFETY: the pointer is to a local, and the module and its context outlive the attachment.
    let mut attachment = unsafe {
        cust::sys::cuFuncGetModule(&raw mut handle, plain.module.get_function("greet")?.to_raw());
        Attachment::wrap(handle.cast(), PTX)
    }?;
    attachment.set_printer(Printer::builder().writer(written.clone()).build()?)?;
    plain.greet(1)?;
    drop(attachment);
    assert_eq!(written.take(), GREETING);
    (plain.module, plain.stream) = primary;
    drop(own);
    Ok(())
}
