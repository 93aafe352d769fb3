//! Checks families of built-in functions, in every type, against exact references.

mod convert;
mod groups;
mod integer;

use vulcl_tests::{NdRange, Random, Result, Session};

/// An integer type of OpenCL C.
#[derive(Clone, Copy)]
struct Int {
    name: &'static str,
    bits: u32,
}

const INTS: [Int; 8] = [
    Int { name: "char", bits: 8 },
    Int { name: "uchar", bits: 8 },
    Int { name: "short", bits: 16 },
    Int { name: "ushort", bits: 16 },
    Int { name: "int", bits: 32 },
    Int { name: "uint", bits: 32 },
    Int { name: "long", bits: 64 },
    Int { name: "ulong", bits: 64 },
];

impl Int {
    fn min(self) -> i128 {
        if self.name.starts_with('u') { 0 } else { -(1 << (self.bits - 1)) }
    }

    fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    fn wrap(self, value: i128) -> i128 {
        value.wrapping_sub(self.min()).rem_euclid(1 << self.bits) + self.min()
    }

    fn saturate(self, value: i128) -> i128 {
        value.clamp(self.min(), self.max())
    }
}

/// Bits that often lie at or beside a power of two, or its negation.
fn generate_boundary_bits(random: &mut Random) -> u64 {
    let mut bit = || 1u64 << random.next_below(64);
    let (first, second) = (bit(), bit());
    let noise = random.next_u64() >> random.next_below(64);
    let value = [first, first | second, noise, 0][random.next_below(4)];
    let value = value.wrapping_add(random.next_below(3) as u64).wrapping_sub(1);
    if random.next_below(2) == 0 { value } else { value.wrapping_neg() }
}

/// Evaluates `expressions` in each work-item `i`, after `prologue`, which may read `input`.
/// Gives a row of results for each work-item, converted to `ulong`.
fn evaluate_expressions(
    session: &Session,
    prologue: &str,
    expressions: &[String],
    input: &[u64],
    range: NdRange,
    items: usize,
) -> Result<Vec<Vec<u64>>> {
    let count = expressions.len();
    let stores: String = expressions.iter().map(|text| format!("*output++ = {text};\n")).collect();
    let source = format!(
        "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n\
         kernel void evaluate(const global ulong *input, global ulong *output) {{\n\
         size_t i = get_global_linear_id();\noutput += i * {count};\n{prologue}\n{stores}}}"
    );
    let kernel =
        session.context.build_program(source, "-cl-std=CL3.0")?.create_kernel("evaluate")?;
    let input = session.context.create_buffer_from(input)?;
    let output = session.context.create_buffer_from(&vec![0u64; items * count])?;
    kernel.set_arguments(&[&input, &output])?;
    session.queue.launch_kernel(&kernel, range)?;
    Ok(session.queue.read_buffer(&output)?.chunks(count).map(<[u64]>::to_vec).collect())
}
