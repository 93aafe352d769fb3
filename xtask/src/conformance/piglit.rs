//! Lists and evaluates the tests of piglit's `cl` profile.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Outcome, Status, Test};
use crate::device::Device;
use crate::process::CommandExt;
use crate::setup::{self, debian};

/// The OpenCL part of Debian's piglit, which takes 2 GB in full.
pub fn install() -> Result<PathBuf> {
    debian::install_packages(&["libegl1", "libwaffle-1-0"])?;
    let parts = ["*/bin/cl-*", "*/libpiglitutil*", "*tests/cl/*", "*/tests/cl.xml.gz"];
    let root = setup::install_tool("piglit", &parts, |root| {
        debian::unpack_matching_files("piglit", &parts, root)
    })?;
    Ok(debian::get_library_directory(&root).join("piglit"))
}

pub fn list_tests(directory: &Path) -> Result<Vec<Test>> {
    let profile = Command::new("zcat").arg(directory.join("tests/cl.xml.gz")).read()?;
    let entries = profile.split("<Test ").skip(1);
    entries
        .map(|entry| {
            parse_test(directory, entry)
                .context("piglit's cl.xml.gz has an unexpected Test element")
        })
        .collect()
}

/// Reads one `Test` element, which names a program or a file for the program tester.
fn parse_test(directory: &Path, entry: &str) -> Option<Test> {
    let between = |start, end| Some(entry.split_once(start)?.1.split_once(end)?.0);
    let (group, name) = between("name=\"", '"')?.rsplit_once('@')?;
    let (program, arguments) = match between("\"filename\" value=\"'", '\'') {
        Some(file) => ("cl-program-tester", vec![directory.join(file).display().to_string()]),
        None => (between("\"command\" value=\"['", '\'')?, Vec::new()),
    };
    let name = format!("{}:{}", group.replace('@', "/"), name.replace(' ', "-"));
    Some(Test { name, program: directory.join("bin").join(program), arguments, name_index: None })
}

pub fn execute_test(device: &Device, test: &Test, timeout: Duration) -> Result<Outcome> {
    let process =
        device.environment.create_command(&test.program).args(&test.arguments).capture(timeout)?;
    let result = process.output.lines().rev().find_map(|line| {
        let message: serde_json::Value =
            serde_json::from_str(line.strip_prefix("PIGLIT: ")?).ok()?;
        // A warning counts as a failure.
        Some(serde_json::from_value(message.get("result")?.clone()).unwrap_or(Status::Fail))
    });
    Ok((process, vec![result]))
}
