//! Lists and evaluates the sub-tests of the Khronos OpenCL-CTS.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Options, Outcome, Status, Test};
use crate::device::Device;
use crate::process::CommandExt;

/// The groups: see the file for its columns.
const GROUPS: &str = include_str!("cts.txt");

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Mode {
    /// The minimum that still runs each sub-test: scalars only, and one channel order
    Quick,
    /// Every type and format, on few values
    #[default]
    Short,
    /// Every value, and images of the largest sizes: days of work
    Full,
}

struct Group {
    name: &'static str,
    program: &'static str,
    /// The start of the names of its sub-tests.
    prefixes: &'static str,
    arguments: &'static str,
}

/// The groups that run in a mode.
fn list_groups(mode: Mode) -> impl Iterator<Item = Group> {
    GROUPS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(
        move |line| {
            let columns: Vec<_> = line.split('|').map(str::trim).collect();
            let column = |index: usize| columns.get(index).copied().unwrap_or_default();
            let arguments = column(3 + mode as usize);
            let group =
                Group { name: column(0), program: column(1), prefixes: column(2), arguments };
            (arguments != "no").then_some(group)
        },
    )
}

pub fn list_tests(
    directory: &Path,
    mode: Mode,
    extra: &[String],
    options: &Options,
) -> Result<Vec<Test>> {
    let directory = directory
        .canonicalize()
        .with_context(|| format!("cannot open the CTS directory {}", directory.display()))?;
    let programs = Some(directory.join("test_conformance")).filter(|inner| inner.exists());
    let programs = programs.unwrap_or(directory);
    let mut tests = Vec::new();
    for group in list_groups(mode).filter(|group| options.may_select_group(group.name)) {
        if options.skip.iter().any(|skipped| group.name.starts_with(skipped)) {
            continue;
        }
        let program = programs.join(group.program);
        for name in list_sub_tests(&program, &group)? {
            let (before, after) = group.arguments.split_once('@').unwrap_or((group.arguments, ""));
            let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
            let before: Vec<_> = [words(before), extra.to_vec()].concat();
            tests.push(Test {
                name: format!("{}:{name}", group.name),
                program: program.clone(),
                name_index: Some(before.len()),
                arguments: [before, vec![name], words(after)].concat(),
            });
        }
    }
    Ok(tests)
}

/// The OpenGL ES program has an argument parser of its own.
fn has_common_options(program: &Path) -> bool {
    !program.ends_with("test_gles")
}

fn list_sub_tests(program: &Path, group: &Group) -> Result<Vec<String>> {
    let option = if has_common_options(program) { "--list" } else { "-list" };
    let listing = Command::new(program).arg(option).read()?;
    let names = listing.lines().filter_map(|line| line.strip_prefix('\t'));
    let names = names.filter(|name| group.prefixes.split(' ').any(|start| name.starts_with(start)));
    Ok(names.map(str::to_owned).collect())
}

#[derive(Default, Deserialize)]
struct Results {
    results: HashMap<String, Status>,
}

/// Reads the results file, because a skip or an unknown argument also exits with 0.
pub fn execute_tests(
    device: &Device,
    tests: &[&Test],
    threads: usize,
    timeout: Duration,
) -> Result<Outcome> {
    let test = tests[0];
    let mut arguments = test.arguments.clone();
    let index = test.name_index.context("the test has no name argument")?;
    arguments.splice(index..=index, tests.iter().map(|test| test.sub_test().to_owned()));
    if has_common_options(&test.program) {
        arguments.splice(0..0, ["--num-threadpool-threads".to_owned(), threads.to_string()]);
    }
    let file = tempfile::NamedTempFile::new()?;
    // Line by line, or a crash would lose the end of the output.
    let process = (device.environment.create_command("stdbuf").arg("-oL").arg(&test.program))
        .current_dir(test.program.parent().context("the program has no directory")?)
        .env("CL_CONFORMANCE_RESULTS_FILENAME", file.path())
        .args(arguments)
        .capture(timeout)?;
    let results = serde_json::from_reader::<_, Results>(file).unwrap_or_default().results;
    // The conversions report one result, under the group's name, for all that a process ran.
    let find_result = |test: &&Test| results.get(test.sub_test()).or(results.get(test.group()));
    Ok((process, tests.iter().map(|test| find_result(test).copied()).collect()))
}
