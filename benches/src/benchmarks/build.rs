//! The time from a new program to its first result.

use std::fmt::Write;
use std::ptr::{null, null_mut};

use anyhow::Result;
use spirv::Op;
use vulcl_tests::{Object, Program, Session, call_with_errcode, check_status, sys};

use super::{Benchmark, generate_salt};
use crate::harness::{Harness, create_bound_kernel, measure_median, measure_seconds, require};

const ITEMS: usize = 256;

pub fn list_benchmarks() -> Vec<Benchmark> {
    let from_source = |name, kernels, lines| {
        Benchmark::new(name, move |harness: &Harness| {
            time_new_programs(harness, kernels, lines, |source| {
                Ok(harness.context.build_program(source, "")?)
            })
        })
    };
    vec![
        from_source("build/3 lines", 1, 3),
        from_source("build/500 lines", 1, 500),
        from_source("build/100 kernels, one used", 100, 40),
        Benchmark::new("build/compile and link", |harness| {
            time_new_programs(harness, 1, 40, |source| compile_and_link(harness, source))
        }),
        Benchmark::new("build/from a binary", |harness| time_builds_from_binaries(harness, 24)),
        Benchmark::new("build/the same binary again", |harness| {
            time_builds_from_binaries(harness, 1)
        }),
        Benchmark::new("build/from SPIR-V", time_build_from_il),
    ]
}

/// Kernels `k0`, `k1`, ... of so many lines each, which scramble their work-item's number.
pub struct GeneratedProgram {
    pub kernel_count: usize,
    pub line_count: usize,
    pub salt: u32,
}

impl GeneratedProgram {
    /// The two numbers in each statement between the first and the last.
    fn generate_steps(&self, kernel: usize) -> impl Iterator<Item = (usize, u32, u32)> {
        let number = move |line: usize| {
            ((kernel * self.line_count + line) as u32 + 1).wrapping_mul(0x9e37_79b1)
        };
        (0..self.line_count - 2)
            .map(move |line| (line % 4, number(line) | 1, number(line) % 23 + 3))
    }

    pub fn generate_source(&self) -> Result<String> {
        let mut text = String::new();
        for kernel in 0..self.kernel_count {
            let start = format!("uint x = get_global_id(0), y = {}u;", self.salt);
            writeln!(text, "kernel void k{kernel}(global uint *out) {{ {start}")?;
            for (form, a, b) in self.generate_steps(kernel) {
                match form {
                    0 => writeln!(text, "    x = x * {a}u + y;"),
                    1 => writeln!(text, "    y ^= (x >> {b}) + {a}u;"),
                    2 => writeln!(text, "    if (x & (1u << {b})) y += {a}u; else x -= y;"),
                    _ => writeln!(text, "    x += rotate(y, {b}u) ^ min(x, {a}u);"),
                }?;
            }
            writeln!(text, "    out[get_global_id(0)] = x + y; }}")?;
        }
        Ok(text)
    }

    fn compute_expected(&self, item: usize) -> u32 {
        let (mut x, mut y) = (item as u32, self.salt);
        for (form, a, b) in self.generate_steps(self.kernel_count / 2) {
            match form {
                0 => x = x.wrapping_mul(a).wrapping_add(y),
                1 => y ^= (x >> b).wrapping_add(a),
                2 if x & 1 << b != 0 => y = y.wrapping_add(a),
                2 => x = x.wrapping_sub(y),
                _ => x = x.wrapping_add(y.rotate_left(b) ^ x.min(a)),
            }
        }
        x.wrapping_add(y)
    }

    /// Times `build` and a run of the middle kernel, and checks its result.
    pub fn time_build_and_run(
        &self,
        session: &Session,
        build: impl FnOnce() -> Result<Program>,
    ) -> Result<f64> {
        time_first_result(session, &format!("k{}", self.kernel_count / 2), build, |item| {
            self.compute_expected(item)
        })
    }
}

fn time_first_result(
    session: &Session,
    name: &str,
    build: impl FnOnce() -> Result<Program>,
    expected: impl Fn(usize) -> u32,
) -> Result<f64> {
    let out = session.context.create_buffer::<u32>(ITEMS)?;
    let (mut kept, mut actual) = (None, Vec::new());
    let time = measure_seconds(|| {
        let kernel = kept.insert(create_bound_kernel(&build()?, name, &[&out])?);
        session.queue.launch_kernel(kernel, ITEMS)?;
        actual = session.queue.read_buffer(&out)?;
        Ok(())
    })?;
    // Without the thread pool that `Tolerance` starts, which would count towards a process's start.
    anyhow::ensure!(actual.into_iter().eq((0..ITEMS).map(expected)), "result mismatch");
    Ok(time)
}

/// All that a new process does for the `start` benchmarks.
pub fn compute_first_result(session: &Session, salt: u32) -> Result<()> {
    let program = GeneratedProgram { kernel_count: 1, line_count: 3, salt };
    let source = program.generate_source()?;
    program.time_build_and_run(session, || Ok(session.context.build_program(source, "")?)).map(drop)
}

fn time_new_programs(
    harness: &Harness,
    kernels: usize,
    lines: usize,
    build: impl Fn(&str) -> Result<Program>,
) -> Result<f64> {
    // The first build in a process also loads the compiler, which the `start` benchmarks measure.
    compute_first_result(harness, generate_salt())?;
    measure_median(harness.sample_duration, || {
        let program =
            GeneratedProgram { kernel_count: kernels, line_count: lines, salt: generate_salt() };
        let source = program.generate_source()?;
        program.time_build_and_run(harness, || build(&source))
    })
}

fn compile_and_link(session: &Session, source: &str) -> Result<Program> {
    let unit = session.context.create_program(source)?;
    let (context, unit, options) = (session.context.raw(), unit.raw(), c"".as_ptr());
    // SAFETY: the handles are live, there are no headers or callbacks, and the link's result is ours.
    unsafe {
        check_status(sys::clCompileProgram(
            unit,
            0,
            null(),
            options,
            0,
            null(),
            null(),
            None,
            null_mut(),
        ))?;
        Ok(Program::from_raw(call_with_errcode(|status| {
            sys::clLinkProgram(context, 0, null(), options, 1, &unit, None, null_mut(), status)
        })?))
    }
}

fn build_program(program: Program) -> Result<Program> {
    program.build("")?;
    Ok(program)
}

/// Loads `binary_count` binaries in turn, each saved after a first run, as programs with a cache of
/// their own do. A driver may keep the last few programs in memory.
fn time_builds_from_binaries(harness: &Harness, binary_count: usize) -> Result<f64> {
    let save_binary = |_| {
        let program = GeneratedProgram { kernel_count: 1, line_count: 40, salt: generate_salt() };
        let original = harness.context.build_program(program.generate_source()?, "")?;
        program.time_build_and_run(harness, || Ok(original.clone()))?;
        Ok((program, original.get_binaries()?.remove(0)))
    };
    let saved = (0..binary_count).map(save_binary).collect::<Result<Vec<_>>>()?;
    let mut saved = saved.iter().cycle();
    measure_median(harness.sample_duration, || {
        let (program, binary) = saved.next().expect("binary_count is positive");
        program.time_build_and_run(harness, || {
            build_program(harness.context.create_program_from_binary(harness.device, binary)?)
        })
    })
}

fn time_build_from_il(harness: &Harness) -> Result<f64> {
    let versions = harness.device.get_info_string(sys::CL_DEVICE_IL_VERSION).unwrap_or_default();
    require(versions.contains("SPIR-V"))?;
    measure_median(harness.sample_duration, || {
        let salt = generate_salt();
        let module = assemble_il_module(salt);
        let bytes = vulcl_tests::bytemuck::cast_slice(&module);
        let build = || build_program(harness.context.create_program_from_il(bytes)?);
        time_first_result(harness, "k", build, |item| salt.wrapping_add(item as u32))
    })
}

/// `kernel void k(global uint *out) { size_t i = get_global_id(0); out[i] = i + SALT; }`
fn assemble_il_module(salt: u32) -> Vec<u32> {
    let [void, uint, ulong, ulong3, ids_pointer, out_pointer, signature, ids] =
        [1, 2, 3, 4, 5, 6, 7, 8];
    let [constant, kernel, out, entry, id3, id, narrow, sum, element] =
        [9, 10, 11, 12, 13, 14, 15, 16, 17];
    let instructions: &[(Op, &[u32])] = &[
        (Op::Capability, &[4]),                           // Addresses
        (Op::Capability, &[6]),                           // Kernel
        (Op::Capability, &[11]),                          // Int64
        (Op::MemoryModel, &[2, 2]),                       // Physical64 OpenCL
        (Op::EntryPoint, &[6, kernel, b'k'.into(), ids]), // Kernel
        (Op::Decorate, &[ids, 11, 28]),                   // BuiltIn GlobalInvocationId
        (Op::TypeVoid, &[void]),
        (Op::TypeInt, &[uint, 32, 0]),
        (Op::TypeInt, &[ulong, 64, 0]),
        (Op::TypeVector, &[ulong3, ulong, 3]),
        (Op::TypePointer, &[ids_pointer, 1, ulong3]), // Input
        (Op::TypePointer, &[out_pointer, 5, uint]),   // CrossWorkgroup
        (Op::TypeFunction, &[signature, void, out_pointer]),
        (Op::Constant, &[uint, constant, salt]),
        (Op::Variable, &[ids_pointer, ids, 1]), // Input
        (Op::Function, &[void, kernel, 0, signature]),
        (Op::FunctionParameter, &[out_pointer, out]),
        (Op::Label, &[entry]),
        (Op::Load, &[ulong3, id3, ids]),
        (Op::CompositeExtract, &[ulong, id, id3, 0]),
        (Op::UConvert, &[uint, narrow, id]),
        (Op::IAdd, &[uint, sum, narrow, constant]),
        (Op::InBoundsPtrAccessChain, &[out_pointer, element, out, id]),
        (Op::Store, &[element, sum]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    let mut words = vec![spirv::MAGIC_NUMBER, 0x0001_0000, 0, element + 1, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | *opcode as u32);
        words.extend(*operands);
    }
    words
}
