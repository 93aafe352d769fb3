//! Splits a module's words into instructions, and reads their operands without trusting them.

use crate::support::MINOR_VERSIONS;
use crate::{Error, Result, error};
use spirv::Op;

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: Operands<'a>,
    /// The index of its first word.
    offset: usize,
}

impl Instruction<'_> {
    /// Prefixes `error` with this instruction's opcode and byte offset.
    pub fn add_error_context(&self, error: Error) -> Error {
        error!("Op{:?} at byte {:#x}: {error}", self.op, 4 * self.offset)
    }
}

pub fn split_instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let &[spirv::MAGIC_NUMBER, version, _, _, _, ..] = words else {
        return Err(error!("the input is not a SPIR-V module"));
    };
    let [_, major, minor, _] = version.to_be_bytes();
    if major != 1 || !MINOR_VERSIONS.contains(&minor.into()) {
        return Err(error!("SPIR-V {major}.{minor} is not supported"));
    }
    let (mut instructions, mut offset) = (Vec::new(), HEADER_WORDS);
    while let Some(&first) = words.get(offset) {
        let (length, opcode, byte) = (first as usize >> 16, first & 0xffff, 4 * offset);
        let operands = words
            .get(offset + 1..offset + length)
            .ok_or_else(|| error!("the instruction at byte {byte:#x} has an invalid word count"))?;
        let op = Op::from_u32(opcode)
            .ok_or_else(|| error!("unknown opcode {opcode} at byte {byte:#x}"))?;
        instructions.push(Instruction { op, operands: Operands(operands), offset });
        offset += length;
    }
    Ok(instructions)
}

#[derive(Clone, Copy)]
pub struct Operands<'a>(&'a [u32]);

impl<'a> Operands<'a> {
    pub fn get(self, index: usize) -> Result<u32> {
        self.get_optional(index).ok_or_else(|| error!("operand {index} is missing"))
    }

    pub fn get_optional(self, index: usize) -> Option<u32> {
        self.0.get(index).copied()
    }

    /// The words from an index on, which may be none.
    pub fn words_from(self, index: usize) -> &'a [u32] {
        self.0.get(index..).unwrap_or_default()
    }

    pub fn skip(self, count: usize) -> Operands<'a> {
        Operands(self.words_from(count))
    }

    pub fn get_enumerant<T>(self, index: usize, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.get(index)?;
        from_word(word)
            .ok_or_else(|| error!("operand {index} has the unknown enumerant value {word}"))
    }

    /// The string that starts at an index, and the operands after it.
    pub fn read_string(self, index: usize) -> (String, Operands<'a>) {
        let bytes = self.words_from(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        (String::from_utf8_lossy(&bytes).into(), self.skip(index + bytes.len() / 4 + 1))
    }
}

/// The number that one or two words spell, low word first.
pub fn decode_literal(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word))
}
