//! Makes Kernel SPIR-V of a case: of assembly always, and of OpenCL C if a compiler is named.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::case::Case;

/// A shell command to which build options, a source file, `-o` and an output file are appended.
fn get_compiler_command() -> Option<String> {
    std::env::var("VULCL_TEST_SPIRV").ok()
}

pub fn find_unmet_requirement(case: &Case) -> Option<&'static str> {
    if case.is_assembly {
        return Command::new("spirv-as").arg("--version").output().is_err().then_some("spirv-as");
    }
    let checks_messages = case.expects_build_failure || !case.expected_log_texts.is_empty();
    (checks_messages && get_compiler_command().is_some()).then_some("vulcl's own OpenCL C compiler")
}

pub fn compile_module(case: &Case, options: &str) -> Result<Option<Vec<u8>>> {
    let (tool, options) = match get_compiler_command() {
        _ if case.is_assembly => ("spirv-as".to_owned(), "--target-env spv1.4"),
        Some(compiler) => (compiler, options),
        None => return Ok(None),
    };
    let directory = tempfile::tempdir()?;
    let (input, module) = (directory.path().join("case.cl"), directory.path().join("case.spv"));
    std::fs::write(&input, &case.source)?;
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{tool} \"$@\""), "sh"]).args(options.split_whitespace());
    let output = command.arg(input).arg("-o").arg(&module).output()?;
    ensure!(output.status.success(), "{tool} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(Some(std::fs::read(module)?))
}
