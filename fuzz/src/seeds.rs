//! First inputs, made from the project's own tests and benchmarks.

use crate::check::{BINARY_HEADER, compile_source};
use crate::configuration::Configuration;
use fastrand::Rng;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use vulcl_compiler::{Object, Options, SpirvModule};

pub fn collect_preprocessor_seeds() -> Vec<Vec<u8>> {
    let cases = split_case_files("compiler/clc/tests/preprocess", "txt", "=== ");
    let seed = |(title, case): &(String, String)| {
        let options = title.split_once(" | ").map_or("", |(_, options)| options);
        format!("{options}\n{}", case.split("--- ").next().unwrap_or(case)).into()
    };
    cases.iter().map(seed).collect()
}

pub fn collect_parser_seeds() -> Vec<Vec<u8>> {
    prepend_configurations(collect_sources().into_iter().map(Vec::from))
}

pub fn collect_ptx_seeds() -> Vec<Vec<u8>> {
    prepend_configurations(collect_ptx_templates().into_iter().map(Vec::from))
}

/// The string literals of the PTX cases that hold whole instructions.
pub fn collect_ptx_templates() -> Vec<String> {
    let find_templates = |source: String| -> Vec<String> {
        source
            .split('"')
            .skip(1)
            .step_by(2)
            .filter(|text| text.contains(';'))
            .map(String::from)
            .collect()
    };
    read_files("tests/cases/ptx", "cl").flat_map(find_templates).collect()
}

pub fn collect_spirv_seeds() -> Vec<Vec<u8>> {
    // Each level takes its own part of the reader: memory, or phis and vectors.
    let compiled = collect_sources().into_iter().zip(["-O0", "-O2"].into_iter().cycle());
    let compiled = compiled.filter_map(|(source, level)| {
        let clang = "clang-15 --target=spir64 -cl-std=CL3.0 -emit-llvm -c -x cl - -o -";
        // Some cases are made to be hard, and clang never ends on them.
        let bitcode = run_filter(&format!("prlimit --cpu=2 {clang} {level}"), source.as_bytes())?;
        run_filter("prlimit --cpu=2 llvm-spirv-15 - -o -", &bitcode)
    });
    prepend_configurations(assemble_spirv_cases().chain(compiled))
}

pub fn collect_binary_seeds() -> Vec<Vec<u8>> {
    let options = Options::default();
    let of_source =
        |source: String| compile_source(source.as_bytes(), Configuration::OPENCL_C_3).object;
    let of_module = |bytes: Vec<u8>| {
        Object::compile_spirv(&SpirvModule::parse(&bytes).ok()?, &[(1, 2)], &options).object
    };
    let singles =
        collect_sources().into_iter().map(of_source).chain(assemble_spirv_cases().map(of_module));
    let mut objects: Vec<_> = singles.flatten().collect();
    let (starts, ends) = (objects.iter().take(8), objects.iter().rev());
    let pairs = starts.zip(ends).map(|(start, end)| Object::merge(&[start, end], &options));
    objects.extend(pairs.collect::<Vec<_>>());
    let contents = |object: &Object| {
        let encoded = object.binary().encode();
        encoded.strip_prefix(BINARY_HEADER).expect("the format changed")[blake3::OUT_LEN..].into()
    };
    prepend_configurations(objects.iter().map(contents))
}

pub fn collect_option_seeds() -> Vec<Vec<u8>> {
    let lines = [
        r#"-I"a b" -I c\d -D S(x)=#x -DS=\"s\" -D "T=unsigned int" -UT"#,
        "-cl-std=CL3.0 -cl-fast-relaxed-math -w -Werror -O2",
        "-create-library -enable-link-options -cl-denorms-are-zero",
    ];
    lines.map(Vec::from).into()
}

/// Whole programs, without their comments.
pub fn collect_sources() -> Vec<String> {
    let directories = ["tests/cases", "benches/kernels", "compiler/tests/code"];
    let whole = directories.into_iter().flat_map(|directory| read_files(directory, "cl"));
    let parts = split_case_files("compiler/tests/diagnostics", "cl", "// ==")
        .into_iter()
        .map(|part| part.1);
    let bare = |source: String| {
        let lines = source.rsplit("!*/").next().unwrap_or(&source).lines();
        let code = lines.filter_map(|line| line.split("//").next()).map(str::trim);
        code.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
    };
    whole.chain(parts).map(bare).collect()
}

pub fn assemble_spirv_cases() -> impl Iterator<Item = Vec<u8>> {
    let assemble =
        |text: String| run_filter("spirv-as --target-env spv1.4 - -o -", text.as_bytes());
    read_files("tests/cases", "spvasm").filter_map(assemble)
}

/// Each input twice: for a GPU and for a CPU, with all features and the rest at random.
pub fn prepend_configurations(inputs: impl Iterator<Item = Vec<u8>>) -> Vec<Vec<u8>> {
    let mut rng = Rng::with_seed(0);
    let mut any = || {
        Configuration::from_bits_truncate(rng.u16(..))
            & !(Configuration::CPU | Configuration::MINIMAL)
    };
    let both = |input: Vec<u8>| {
        [any() & !Configuration::UNOPTIMIZED, any() | Configuration::CPU]
            .map(|configuration| (configuration | Configuration::OPENCL_C_3).prepend_to(&input))
    };
    inputs.flat_map(both).collect()
}

/// The cases of files that hold several, each as the rest of its opening line and its text.
fn split_case_files(directory: &str, extension: &str, opening: &str) -> Vec<(String, String)> {
    let split = |text: String| -> Vec<_> {
        let cases = text.split(opening).skip(1).filter_map(|case| case.split_once('\n'));
        cases.map(|(title, case)| (title.into(), case.into())).collect()
    };
    read_files(directory, extension).flat_map(split).collect()
}

fn read_files(directory: &str, extension: &str) -> impl Iterator<Item = String> {
    let mut paths = list_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(directory));
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths.into_iter().map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into())
}

fn list_files(directory: &Path) -> Vec<PathBuf> {
    let paths = directory
        .read_dir()
        .expect("a seed directory does not exist")
        .map(|file| file.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { list_files(&path) } else { vec![path] }).collect()
}

/// What a command makes of a small input, if it succeeds.
fn run_filter(command_line: &str, input: &[u8]) -> Option<Vec<u8>> {
    let mut words = command_line.split(' ');
    let mut command = Command::new(words.next()?);
    command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().expect(command_line);
    // A child that exits early closes the pipe; its exit status reports the failure.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().ok().filter(|done| done.status.success()).map(|done| done.stdout)
}
