//! `vulcl devices`: what each Vulkan device offers OpenCL, or why it is unusable.

use crate::format_mebibytes;
use anyhow::{Context as _, Result, ensure};
use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;
use vulcl::compiler::ir::Type;
use vulcl::program::{Program, ProgramOrigin};
use vulcl::{
    Argument, Buffer, Command, Context, Device, DeviceKind, HostPtr, InitialContents, Kernel,
    LinearMemory, NdRange, Queue,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Check each device's operations against the host, and run a kernel on it
    #[arg(long)]
    test: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut out = std::io::stdout();
    let mut is_success = !vulcl::devices().is_empty();
    for device in vulcl::devices() {
        let properties = device.properties();
        writeln!(out, "{}: {}", properties.vulkan_index, properties.name)?;
        let mut rows = describe_device(device);
        if arguments.test {
            let start = Instant::now();
            let result = run_self_test(device, &mut rows).and_then(|()| run_kernel(device));
            is_success &= result.is_ok();
            let elapsed = start.elapsed().as_millis();
            let describe_error = |error| format!("FAILED: {error:#}");
            rows.push((
                "Test",
                result.map_or_else(describe_error, |()| format!("passed in {elapsed} ms")),
            ));
        }
        for (title, text) in rows {
            writeln!(out, "   {title:12} {text}")?;
        }
    }
    for device in vulcl::unsuitable_devices() {
        writeln!(out, "Unusable: {}\n   {}", device.name, device.reason)?;
    }
    Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe_device(device: &Device) -> Vec<(&'static str, String)> {
    let (properties, target) = (device.properties(), device.untested_target());
    let kind = match properties.kind {
        DeviceKind::DiscreteGpu => "a discrete GPU",
        DeviceKind::IntegratedGpu => "an integrated GPU",
        DeviceKind::Cpu => "the CPU",
    };
    let features = [
        ("half", target.features.half.is_some()),
        (
            if target.features.emulates_double { "emulated double" } else { "double" },
            target.features.double.is_some(),
        ),
        ("64-bit atomics", target.features.int64_atomics),
        ("sub-groups", target.features.subgroup_size.is_some()),
        ("images", target.features.images),
        ("read-write images", target.features.images && target.features.read_write_images),
        ("coarse-grained SVM", properties.coarse_grain_svm),
        ("fine-grained SVM", properties.fine_grain_svm),
    ];
    let list = |held| {
        Vec::from_iter(features.iter().filter(|each| each.1 == held).map(|each| each.0)).join(", ")
    };
    let ([major, minor, patch], version) =
        (properties.vulkan_version, target.features.opencl_version);
    let [memory, buffer] =
        [properties.global_memory_bytes, properties.max_allocation_bytes].map(format_mebibytes);
    let mut rows = vec![
        ("OpenCL", format!("{}.{}, on {kind}", version / 100, version / 10 % 10)),
        ("Driver", format!("{}, Vulkan {major}.{minor}.{patch}", properties.driver)),
        ("Memory", format!("{memory}, in buffers of up to {buffer}")),
        (
            "Work-groups",
            format!(
                "{} work-items, {} KiB of local memory",
                properties.max_work_group_size,
                properties.local_memory_bytes >> 10
            ),
        ),
        ("Has", list(true)),
        ("Lacks", list(false)),
    ];
    let withdrawn = device.withdrawn_types().iter();
    rows.extend(withdrawn.map(|(ty, reason)| ("Withdrawn", format!("{ty:?}: {reason}"))));
    rows.retain(|(_, text)| !text.is_empty());
    rows
}

/// Appends a row for each operation that is replaced, and for each type that is withdrawn.
fn run_self_test(device: &'static Device, rows: &mut Vec<(&'static str, String)>) -> Result<()> {
    let (reports, measured) = (device.run_self_test()?, &device.target().behavior);
    for ty in [Type::F16, Type::F32, Type::F64] {
        let Some(behavior) =
            device.target().float_behavior(ty).filter(|_| device.target().has_native_type(ty))
        else {
            continue;
        };
        let properties = [
            (behavior.denormals, "denormals"),
            (!behavior.denormals && ty == Type::F64, "denormals in software"),
            (behavior.fused_fma, "fused fma"),
            (behavior.exact_divide, "exact division"),
            (behavior.exact_sqrt, "exact sqrt"),
            (ty == Type::F32 && measured.divide_keeps_denormals, "denormal quotients"),
            (ty == Type::F32 && measured.precise_functions, "precise functions"),
        ];
        let names = Vec::from_iter(properties.iter().filter(|entry| entry.0).map(|entry| entry.1));
        let names = if names.is_empty() { "Vulkan's guarantees".into() } else { names.join(", ") };
        rows.push(("Measured", format!("{ty:?}: {names}")));
    }
    let operation_count: usize = reports.iter().map(|report| report.operation_count).sum();
    rows.push(("Checked", format!("{operation_count} operations on {} types", reports.len())));
    for failure in reports.iter().flat_map(|report| &report.failures) {
        rows.push(match failure.is_replaced {
            true => ("Replaced", failure.mismatch.clone()),
            false => (
                "Withdrawn",
                format!("{:?}: {}", failure.operation.principal_type(), failure.mismatch),
            ),
        });
    }
    let is_usable = reports.iter().all(|report| report.get_withdrawal_reason().is_none());
    ensure!(is_usable, "an operation is wrong and has no correct replacement");
    Ok(())
}

fn run_kernel(device: &'static Device) -> Result<()> {
    const SOURCE: &str =
        "kernel void squares(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }";
    let mut squares = [0u32; 1024];
    let (count, bytes) = (squares.len() as u64, size_of_val(&squares) as u64);
    let context = Context::new(&[device])?;
    let program = Program::new(&context, vec![device], ProgramOrigin::Source(SOURCE.into()));
    program.build(&[device], "")?;
    let mut kernel =
        Kernel::new(&program.executables(), "squares").context("the kernel is missing")?;
    let buffer = Buffer::new(&context, bytes, InitialContents::Undefined)?;
    kernel.set_argument(0, Argument::Buffer(&buffer, 0));
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [count, 1, 1], local: None };
    let queue = Queue::new(&context, device, Default::default());
    queue.enqueue(Command::Launch(kernel.create_launch(device, &range)?), &[], false)?;
    // SAFETY: the array outlives the copy, which blocks.
    let host = LinearMemory::Host(unsafe { HostPtr::new(squares.as_mut_ptr().cast()) });
    queue.enqueue(Command::copy((LinearMemory::Buffer(buffer), 0), (host, 0), bytes), &[], true)?;
    ensure!(
        squares.into_iter().eq((0..count as u32).map(|i| i * i)),
        "the kernel's result is wrong"
    );
    Ok(())
}
