//! The invariants of each kind of input. Each function returns whether its input was accepted.
//!
//! Debug assertions must be on, as they are under `cargo fuzz`: they verify the IR between passes.

use crate::configuration::Configuration;
use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use vulcl_compiler::clc::token::TokenKind;
use vulcl_compiler::clc::{self, Diagnostics, Unit};
use vulcl_compiler::{
    Binary, CompileOutput, Features, Header, Input, Object, Options, SpirvModule, Stage, Variant,
    on_large_stack,
};

/// What opens a binary, before its checksum.
pub const BINARY_HEADER: &[u8] = b"vulclbin\x01\0\0\0";

/// A line of options, and a source. It can include itself as `self.h`, and no file.
pub fn check_preprocessor(input: &[u8]) -> bool {
    let Some(line_end) = input.iter().position(|&byte| byte == b'\n') else { return false };
    let (options, text) = (String::from_utf8_lossy(&input[..line_end]), &input[line_end + 1..]);
    let Ok(options) = Options::parse(&options, Stage::Compile) else { return false };
    let headers =
        [Header { name: "self.h", text }, Header { name: "in/a.h", text: b"#pragma once\nA" }];
    let input = Input { headers: &headers, ..create_input(text) };
    let Some(unit) = preprocess_input(input, &options) else { return false };
    // The parser rejects a `#`. Any other unit may be stored in a binary, and must round-trip.
    if unit.tokens.iter().all(|token| token.kind != TokenKind::Hash) {
        let printed = unit.to_text();
        let again =
            preprocess_input(Input { preprocessed: true, ..create_input(&printed) }, &options);
        let is_same = again.is_some_and(|again| iter_spellings(&again).eq(iter_spellings(&unit)));
        assert!(
            is_same,
            "the printed unit does not round-trip:\n{}",
            String::from_utf8_lossy(&printed)
        );
    }
    true
}

/// A [`Configuration`] and a source.
pub fn check_parser(input: &[u8]) -> bool {
    Configuration::split_input(input).is_some_and(|(configuration, text)| {
        check_shaders(compile_source(text, configuration), configuration)
    })
}

/// A [`Configuration`] and the template of an `asm` statement with operands of every kind. An error
/// in it must be deferred to the linker.
pub fn check_ptx(input: &[u8]) -> bool {
    let Some((configuration, template)) = Configuration::split_input(input) else { return false };
    let escaped: String = template.iter().map(|byte| format!("\\{byte:03o}")).collect();
    let source = format!(
        r#"kernel void k(global int *p, global float *f, local ushort *h) {{
            asm("{escaped}" : "=r"(p[0]), "+l"(*(global long *)p), "=f"(*f)
                : "r"(p[1]), "l"(p), "h"(*h), "l"(h), "n"(3), "r"(vload4(0, p)), "b"(!*p));
        }}"#
    );
    let compiled = compile_source(source.as_bytes(), configuration);
    assert!(compiled.object.is_some(), "{}", compiled.log);
    check_shaders(compiled, configuration)
}

/// A [`Configuration`] and a module.
pub fn check_spirv(input: &[u8]) -> bool {
    let Some((configuration, bytes)) = Configuration::split_input(input) else { return false };
    let Ok(module) = SpirvModule::parse(bytes) else { return false };
    check_shaders(Object::compile_spirv(&module, &[], &configuration.options()), configuration)
}

/// A [`Configuration`] and what follows a binary's checksum, which no fuzzer could guess.
pub fn check_binary(input: &[u8]) -> bool {
    let Some((configuration, contents)) = Configuration::split_input(input) else { return false };
    let _ = Binary::decode(contents);
    let whole = [BINARY_HEADER, blake3::hash(contents).as_bytes(), contents].concat();
    let Ok(binary) = Binary::decode(&whole) else { return false };
    assert_eq!(Binary::decode(&binary.encode()).unwrap().fingerprint(), binary.fingerprint());
    check_shaders(Object::from_binary(&binary, &configuration.target()), configuration)
}

pub fn check_options(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let accepted = [Stage::Compile, Stage::Link].map(|stage| {
        let Ok(options) = Options::parse(&text, stage) else { return false };
        // A binary stores only the words.
        assert_eq!(Options::from_words(options.words.clone(), stage), Ok(options));
        true
    });
    accepted.contains(&true)
}

pub fn compile_source(text: &[u8], configuration: Configuration) -> CompileOutput {
    Object::compile_input(
        create_input(text),
        &configuration.options(),
        &configuration.target(),
        false,
    )
}

fn create_input(text: &[u8]) -> Input<'_> {
    Input { name: "input.cl", text, denies_file_access: true, ..Input::default() }
}

fn preprocess_input(input: Input, options: &Options) -> Option<Unit> {
    on_large_stack(|| {
        let mut diagnostics = Diagnostics::new(options);
        let unit = clc::preprocess(input, options, &Features::all(), &mut diagnostics);
        check_log(&diagnostics.render(&unit, false), !diagnostics.has_errors());
        (!diagnostics.has_errors()).then_some(unit)
    })
}

fn iter_spellings(unit: &Unit) -> impl Iterator<Item = (TokenKind, &[u8])> {
    unit.tokens.iter().map(|token| (token.kind, token.spelling(&unit.names)))
}

fn check_log(log: &str, is_accepted: bool) {
    assert!(is_accepted || log.contains("error: "), "a failed build logged no error: {log}");
}

/// Links, and makes a shader of each kernel.
fn check_shaders(compiled: CompileOutput, configuration: Configuration) -> bool {
    /// The errors that only shader compilation can report.
    const LAUNCH_TIME_ERRORS: [&str; 3] = ["local memory", "nests loops", "which the device lacks"];
    check_log(&compiled.log, compiled.object.is_some());
    let Some(Ok(program)) = compiled.object.map(|object| object.link(&configuration.target()))
    else {
        return false;
    };
    for kernel in 0..program.kernels().len() {
        let Some(general) = configuration.build_variant(&program, kernel) else { continue };
        let check = |variant: &Variant| match program.compile_shader(kernel, variant) {
            Ok(shader) => {
                validate_shader(&shader.spirv);
                shader.specializable_arguments
            }
            Err(error) => {
                assert!(
                    LAUNCH_TIME_ERRORS.iter().any(|why| error.to_string().contains(why)),
                    "{error}"
                );
                Vec::new()
            }
        };
        let specializable = check(&general);
        if configuration.contains(Configuration::SPECIALIZED) && !specializable.is_empty() {
            let arguments =
                specializable.into_iter().map(|index| (index, u64::from(index) + 2)).collect();
            check(&Variant { specialized_arguments: arguments, ..general });
        }
    }
    true
}

/// Runs spirv-val, once for each distinct shader.
fn validate_shader(shader: &[u32]) {
    static SEEN: Mutex<BTreeSet<[u8; 32]>> = Mutex::new(BTreeSet::new());
    let bytes: Vec<u8> = shader.iter().flat_map(|word| word.to_le_bytes()).collect();
    if SEEN.lock().unwrap().insert(blake3::hash(&bytes).into()) {
        let mut command = Command::new("spirv-val");
        command.args(["--target-env", "vulkan1.2", "-"]).stdin(Stdio::piped());
        let mut child = command.spawn().expect("spirv-val is not on PATH");
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        assert!(child.wait().unwrap().success(), "the shader is not valid");
    }
}
