//! How `printf` passes its arguments to the host.
//!
//! The buffer consists of 32-bit words. The first counts the words that records have claimed, which
//! may exceed the capacity. The second is the capacity in words. Records follow:
//!
//! ```text
//! a tag byte per argument, a zero byte, padding | low word of the format's address | components
//! ```
//!
//! A component takes one word, or two if it has eight bytes. Pointers are as programs see them, so
//! a format or `%s` string is found in the image of the program-scope variables. A record that does
//! not fit is dropped, and [`END_MARKER`] replaces it if it starts within the capacity.

use crate::{AtomicOp, Builder, DispatchParameter, Flags, Op, Type, Value, Values, order, scope};

pub const HEADER_WORDS: usize = 2;
/// No byte of it is a valid tag.
pub const END_MARKER: u32 = u32::MAX;

/// The type of one argument of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArgumentTag {
    pub component_count: u8,
    pub component_bytes: u8,
}

impl ArgumentTag {
    pub fn to_byte(self) -> u8 {
        self.component_count << 2 | self.component_bytes.ilog2() as u8
    }

    pub fn from_byte(byte: u8) -> Option<ArgumentTag> {
        let tag = ArgumentTag { component_count: byte >> 2, component_bytes: 1 << (byte & 3) };
        (1..=16).contains(&tag.component_count).then_some(tag)
    }

    pub fn words_per_component(self) -> usize {
        self.component_bytes.div_ceil(4).into()
    }
}

/// Appends a call of `printf`, with the components of each argument, and returns its `I32` result.
/// Floats need no promotion to double.
pub fn append(b: &mut Builder, format: Value, arguments: &[Values]) -> Value {
    /// The count saturates here, so that it never wraps.
    const MAX_CLAIMED_WORDS: u64 = 1 << 31;
    let words = encode_record(b, format, arguments);
    let buffer = b.body.leaf(Op::DispatchParameter(DispatchParameter::PrintfBuffer), Type::GLOBAL);
    let [length, maximum, end_marker, relaxed, device] =
        [words.len() as u64, MAX_CLAIMED_WORDS, END_MARKER.into(), order::RELAXED, scope::DEVICE]
            .map(|bits| b.constant(Type::I32, bits));
    let start = b.op(Op::Atomic(AtomicOp::Add), Type::I32, &[buffer, length, relaxed, device]);
    let capacity = b.load(Type::I32, buffer, 4, 8, Flags::INVARIANT);
    let end = b.binary(Op::Add, start, length);
    let fits = b.binary(Op::ULe, end, capacity);
    let index = b.resize(start, Type::I64, false);
    let offset = b.binary_const(Op::Mul, index, 4);
    let record = b.ptr_add(buffer, offset);
    let store_words = |b: &mut Builder, words: &[Value]| {
        for (&word, index) in words.iter().zip(HEADER_WORDS as u64..) {
            b.store(word, record, 4 * index, 4, Flags::empty());
        }
        Values::new()
    };
    let drop_record = |b: &mut Builder| {
        b.op(Op::Atomic(AtomicOp::UMin), Type::I32, &[buffer, maximum, relaxed, device]);
        let starts_inside = b.binary(Op::ULt, start, capacity);
        b.if_else(starts_inside, |b| store_words(b, &[end_marker]), |_| Values::new())
    };
    b.if_else(fits, |b| store_words(b, &words), drop_record);
    let is_dropped = b.not(fits);
    b.resize(is_dropped, Type::I32, true)
}

fn encode_record(b: &mut Builder, format: Value, arguments: &[Values]) -> Vec<Value> {
    let get_tag = |components: &Values| ArgumentTag {
        component_count: components.len() as u8,
        component_bytes: b.ty(components[0]).bytes().max(1) as u8,
    };
    let tags: Vec<ArgumentTag> = arguments.iter().map(get_tag).collect();
    let bytes: Vec<u8> = tags.iter().map(|tag| tag.to_byte()).chain([0; 4]).collect();
    let encode_word = |&word| b.constant(Type::I32, u32::from_le_bytes(word).into());
    let mut words: Vec<Value> = bytes.as_chunks().0.iter().map(encode_word).collect();
    words.push(b.gather_bytes(&[format], 0, Type::I32));
    for (components, tag) in arguments.iter().zip(tags) {
        for &component in components {
            let offsets = (0..).step_by(4).take(tag.words_per_component());
            words.extend(offsets.map(|offset| b.gather_bytes(&[component], offset, Type::I32)));
        }
    }
    words
}
