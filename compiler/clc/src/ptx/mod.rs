//! The syntax of inline PTX. `sema::asm` translates it.

mod fuse;
mod parse;

pub use fuse::fuse_carry_pairs;
pub use parse::parse_template;

pub enum PtxStatement {
    OpenScope,
    CloseScope,
    /// `.reg .type name`, or with a count `.reg .type name<count>`.
    Register {
        ty: String,
        name: String,
        count: Option<u64>,
    },
    Label(String),
    Instruction(Instruction),
}

#[derive(Clone)]
pub struct Instruction {
    /// The predicate after `@`.
    pub guard: Option<Operand>,
    /// With its modifiers and types, as in `mad.lo.cc.u32`.
    pub opcode: String,
    pub operands: Vec<Operand>,
}

#[derive(Clone, PartialEq)]
pub enum Operand {
    /// A register, a special register, a label, or an operand of the statement such as `%0`.
    Name(String),
    Integer(u64),
    /// The bits of `0f...`.
    Float(u32),
    /// The bits of `0d...` or of a decimal literal.
    Double(u64),
    /// `!p`.
    Not(Box<Operand>),
    /// `{a, b}`, with the least significant part first.
    Vector(Vec<Operand>),
    /// `[base + offset]`.
    Address(Box<[Operand; 2]>),
    /// The two destinations `d|p`.
    Pair(Box<[Operand; 2]>),
    /// `_`, which discards a result.
    Sink,
}
