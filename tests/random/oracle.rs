//! Finds a program's expected results by running it as C.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::program::{GROUP_SIZE, GROUPS, Program, Results, SLICE_WORDS};

/// Memory is bytes and `char` is signed, as in OpenCL. Anything else undefined stops the run, so a
/// fault of the generator cannot pass for one of the driver.
const FLAGS: &[&str] = &[
    "-fno-strict-aliasing",
    "-fsigned-char",
    "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,bounds",
    "-fsanitize-undefined-trap-on-error",
];

pub fn compute_expected_results(program: &Program) -> Result<Vec<Results>> {
    let directory = tempfile::tempdir()?;
    let (source, executable) = (directory.path().join("oracle.c"), directory.path().join("oracle"));
    std::fs::write(&source, generate_c_source(program))?;
    capture_output(Command::new("cc").args(FLAGS).arg(&source).arg("-o").arg(&executable))?;
    let output = capture_output(&mut Command::new(&executable))?;
    let lines: Vec<_> = output.lines().map(str::to_owned).collect();
    let results =
        lines.chunks(2).map(|pair| Results { hashes: pair[0].clone(), data: pair[1].clone() });
    Ok(results.collect())
}

fn generate_c_source(program: &Program) -> String {
    let runs: String = program
        .kernels
        .iter()
        .map(|kernel| format!("run({}, {}); ", kernel.name, u8::from(kernel.has_aliased_buffers)))
        .collect();
    format!(
        "enum {{ GROUPS = {GROUPS}, GROUP_SIZE = {GROUP_SIZE}, SLICE_WORDS = {SLICE_WORDS} }};\n\
         static const unsigned input[] = {{ {} }};\n{}{}\nint main(void) {{ {runs}}}\n",
        program.format_input(", "),
        include_str!("host.h"),
        program.to_source(),
    )
}

fn capture_output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} ended with {}\n{errors}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
