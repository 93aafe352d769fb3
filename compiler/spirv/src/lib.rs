//! The Kernel SPIR-V front end: a module in, one IR module out.
//!
//! Declarations are read in one pass. Then each function that an entry point or an export reaches
//! is translated, with every composite held as a flat list of scalars. Whatever OpenCL C does
//! through a built-in function becomes a call of the same library symbol.
//!
//! The input is not trusted. The reader validates what translation needs, and the IR verifier
//! checks the rest.

#![forbid(unsafe_code)]

mod annotations;
mod constants;
mod function;
mod instruction;
mod kernel;
mod limits;
mod reader;
pub mod support;
mod types;
mod variables;

use annotations::Annotations;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

/// Why a module was rejected.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;
type Id = u32;

macro_rules! error {
    ($($text:tt)*) => { $crate::Error(format!($($text)*)) };
}
use error;

/// The build options that affect translation.
#[derive(Clone, Copy)]
pub struct TranslationOptions<'a> {
    /// The bits of specialization constants, by id. The last value for an id counts.
    pub constants: &'a [(u32, u64)],
    /// Whether the built-in library defines a symbol.
    pub in_library: &'a dyn Fn(&str) -> bool,
    /// `-cl-mad-enable`.
    pub contract: bool,
    /// `-cl-unsafe-math-optimizations`.
    pub relaxed: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub exact_divide_sqrt: bool,
    /// `-cl-uniform-work-group-size`.
    pub uniform_groups: bool,
}

/// A module whose header and instruction lengths are sound.
#[derive(Clone, Debug)]
pub struct SpirvModule {
    words: Vec<u32>,
    constant_sizes: FxHashMap<u32, usize>,
}

impl SpirvModule {
    /// Takes a module in either byte order.
    pub fn parse(bytes: &[u8]) -> Result<SpirvModule> {
        let (chunks, []) = bytes.as_chunks() else {
            return Err(error!("the length of a SPIR-V module must be a multiple of four"));
        };
        let big_endian = bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes());
        let word = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        SpirvModule::from_words(chunks.iter().copied().map(word).collect())
    }

    pub fn from_words(words: Vec<u32>) -> Result<SpirvModule> {
        let constant_sizes = collect_constant_sizes(&words)?;
        Ok(SpirvModule { words, constant_sizes })
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The size in bytes of the specialization constant with this id. A boolean has one.
    pub fn constant_size(&self, id: u32) -> Option<usize> {
        self.constant_sizes.get(&id).copied()
    }

    pub fn translate(&self, options: TranslationOptions) -> Result<vulcl_ir::Module> {
        reader::read_module(&instruction::split_instructions(&self.words)?, options)
    }
}

fn collect_constant_sizes(words: &[u32]) -> Result<FxHashMap<u32, usize>> {
    let instructions = instruction::split_instructions(words)?;
    let annotations = Annotations::read(&instructions)?;
    let (mut widths, mut sizes) = (FxHashMap::default(), FxHashMap::default());
    for instruction in &instructions {
        match (instruction.op, instruction.operands.words_from(0)) {
            (Op::TypeInt | Op::TypeFloat, &[id, bits, ..]) => _ = widths.insert(id, bits),
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, &[ty, id, ..]) => {
                let size = widths.get(&ty).map_or(1, |bits| bits.div_ceil(8) as usize);
                sizes.extend(
                    annotations.get_literal(id, Decoration::SpecId).map(|number| (number, size)),
                );
            }
            _ => {}
        }
    }
    Ok(sizes)
}
