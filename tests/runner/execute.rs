//! Builds a case, launches its tests and checks what they wrote.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use vulcl_tests::{Buffer, Kernel, Local, Memory, NdRange, Object, Program, Sampler, StatusCode};
use vulcl_tests::{Session, sys};

use crate::case::{Argument, Case, Test};
use crate::spirv;

/// Fills outputs that are not inputs too, so that a missing store shows.
const UNWRITTEN: u8 = 0xcd;

/// What the device lacks to run the case, if anything.
pub fn find_unmet_requirement(session: &Session, case: &Case) -> Result<Option<String>> {
    if let Some(requirement) = spirv::find_unmet_requirement(case) {
        return Ok(Some(requirement.to_owned()));
    }
    if case.needs_images && session.device.get_info::<u32>(sys::CL_DEVICE_IMAGE_SUPPORT)? == 0 {
        return Ok(Some("images".to_owned()));
    }
    for extension in &case.needs_extensions {
        if !session.device.supports(extension)? {
            return Ok(Some(extension.clone()));
        }
    }
    Ok(None)
}

pub fn run_case(session: &Session, case: &Case, option: &str) -> Result<()> {
    let options = format!("{} {}", select_language_option(case), case.build_options);
    let program = match spirv::compile_module(case, &options)? {
        Some(module) => session.context.create_program_from_il(&module)?,
        None => session.context.create_program(&case.source)?,
    };
    let built = program.build(&format!("{options} {option}"));
    let log = program.get_build_log()?;
    if case.expects_build_failure {
        let rejections = [sys::CL_BUILD_PROGRAM_FAILURE, sys::CL_INVALID_BUILD_OPTIONS];
        ensure!(rejections.contains(&built.code()), "the build should fail: {built:?}");
        // A driver that gives up has not diagnosed the program.
        ensure!(!log.contains("internal error"), "the build fails for the wrong reason:\n{log}");
    } else {
        built?;
    }
    for text in &case.expected_log_texts {
        ensure!(log.contains(text), "the build log lacks {text:?}:\n{log}");
    }
    for test in &case.tests {
        run_test(session, &program, test).with_context(|| format!("test {:?}", test.name))?;
    }
    Ok(())
}

/// The `-cl-std` option for a case that the default language, OpenCL C 1.2, does not suit.
fn select_language_option(case: &Case) -> &'static str {
    match (case.min_version, case.max_version) {
        _ if case.build_options.contains("-cl-std") => "",
        (_, Some(..12)) => "-cl-std=CL1.1",
        (Some(20..), _) => "-cl-std=CL3.0",
        _ => "",
    }
}

/// What an argument holds on to until its test ends.
enum BoundArgument {
    Nothing,
    Buffer(Buffer<u8>),
    Image(Memory, [usize; 3]),
    Sampler { _sampler: Sampler },
}

fn run_test(session: &Session, program: &Program, test: &Test) -> Result<()> {
    let kernel = program.create_kernel(&test.kernel)?;
    let mut bound = HashMap::new();
    let inputs = test.inputs.iter().map(|argument| (argument, true));
    let outputs = test.outputs.iter().map(|argument| (argument, false));
    for ((index, argument), is_input) in inputs.chain(outputs) {
        if !bound.contains_key(index) {
            let object = bind_argument(session, &kernel, (*index, argument), is_input, &bound);
            bound.insert(*index, object.with_context(|| format!("argument {index}"))?);
        }
    }
    session.queue.launch_kernel(&kernel, create_range(test)?)?;
    session.queue.finish()?;
    let compared = test.outputs.iter().try_for_each(|(index, argument)| {
        compare_output(session, &bound[index], argument)
            .with_context(|| format!("argument {index}"))
    });
    if test.expects_mismatch {
        ensure!(compared.is_err(), "the results should differ from the listed ones");
        return Ok(());
    }
    compared
}

fn bind_argument(
    session: &Session,
    kernel: &Kernel,
    (index, argument): (u32, &Argument),
    is_input: bool,
    bound: &HashMap<u32, BoundArgument>,
) -> Result<BoundArgument> {
    let contents =
        |bytes: &[u8]| if is_input { bytes.to_vec() } else { vec![UNWRITTEN; bytes.len()] };
    Ok(match argument {
        Argument::Value(values) => {
            kernel.set_argument(index, &values.bytes).map(|()| BoundArgument::Nothing)?
        }
        Argument::Size(size) => {
            kernel.set_argument(index, &Local(*size)).map(|()| BoundArgument::Nothing)?
        }
        Argument::Alias(other) => {
            let Some(BoundArgument::Buffer(buffer)) = bound.get(other) else {
                bail!("argument {other} is not an earlier buffer")
            };
            kernel.set_argument(index, buffer).map(|()| BoundArgument::Nothing)?
        }
        Argument::Buffer(values) => {
            let buffer = session.context.create_buffer_from(&contents(&values.bytes))?;
            kernel.set_argument(index, &buffer)?;
            BoundArgument::Buffer(buffer)
        }
        Argument::Image { values, format, shape } => {
            // Some formats can only be read.
            let create = |flags| session.context.create_image(flags, *format, *shape);
            let image =
                create(sys::CL_MEM_READ_WRITE).or_else(|_| create(sys::CL_MEM_READ_ONLY))?;
            session.queue.write_image(&image, shape.region, &contents(&values.bytes))?;
            kernel.set_argument(index, &image)?;
            BoundArgument::Image(image, shape.region)
        }
        &Argument::Sampler { normalized, addressing, filter } => {
            let sampler = session.context.create_sampler(normalized, addressing, filter)?;
            kernel.set_argument(index, &sampler)?;
            BoundArgument::Sampler { _sampler: sampler }
        }
    })
}

fn compare_output(session: &Session, bound: &BoundArgument, expected: &Argument) -> Result<()> {
    match (bound, expected) {
        (BoundArgument::Buffer(buffer), Argument::Buffer(values)) => {
            values.compare(&session.queue.read_buffer(buffer)?)
        }
        (BoundArgument::Image(image, region), Argument::Image { values, .. }) => {
            values.compare(&session.queue.read_image(image, *region)?)
        }
        _ => bail!("only buffers and images can be outputs"),
    }
}

fn create_range(test: &Test) -> Result<NdRange> {
    let global = if test.global_size.is_empty() { &[1][..] } else { &test.global_size };
    let global = global.get(..test.dimensions.unwrap_or(1)).context("global_size is too short")?;
    let mut range = NdRange::new(global);
    if test.local_size.iter().any(|&size| size > 0) {
        range = range.with_local_size(&test.local_size);
    }
    if !test.global_offset.is_empty() {
        range = range.with_offset(&test.global_offset);
    }
    Ok(range)
}
