//! Fuses two adjacent 32-bit steps of a carry chain into one 64-bit instruction.
//!
//! SPIR-V cannot pass a carry into an addition, so each carry costs a comparison. Vulkan drivers do
//! use the hardware's carry inside a 64-bit addition, and its wide multiply-add.

use super::{Instruction, Operand, PtxStatement};

pub fn fuse_carry_pairs(statements: Vec<PtxStatement>) -> Vec<PtxStatement> {
    let mut result: Vec<PtxStatement> = Vec::with_capacity(statements.len());
    for statement in statements {
        match (result.last_mut(), &statement) {
            (Some(PtxStatement::Instruction(low)), PtxStatement::Instruction(high))
                if let Some(fused) = fuse_pair(low, high) =>
            {
                *low = fused
            }
            _ => result.push(statement),
        }
    }
    result
}

fn fuse_pair(low: &Instruction, high: &Instruction) -> Option<Instruction> {
    let (low_result, high_sources) = (low.operands.first()?, high.operands.get(1..)?);
    let is_scalar = |operand: &Operand| matches!(operand, Operand::Name(_) | Operand::Integer(_));
    if low.guard.is_some()
        || high.guard.is_some()
        || high_sources.contains(low_result)
        || low.operands.len() != high.operands.len()
        || !low.operands.iter().chain(&high.operands).all(is_scalar)
    {
        return None;
    }
    let (low_name, high_name) =
        (low.opcode.strip_suffix(".cc.u32")?, high.opcode.strip_suffix(".u32")?);
    // Without `.cc` the pair leaves the low step's carry, which a later instruction could read.
    let (high_name, carry) =
        high_name.strip_suffix(".cc").map_or((high_name, ".lowcc"), |name| (name, ".cc"));
    let pairs = low.operands.iter().zip(&high.operands);
    let mut operands: Vec<_> =
        pairs.map(|(low, high)| Operand::Vector(vec![low.clone(), high.clone()])).collect();
    let opcode = match (low_name, high_name) {
        ("add" | "addc", "addc") | ("sub" | "subc", "subc") => format!("{low_name}{carry}.u64"),
        ("mad.lo" | "madc.lo", "madc.hi")
            if low.operands.get(1..3)? == high.operands.get(1..3)? =>
        {
            operands[1..3].clone_from_slice(&low.operands[1..3]);
            format!("{}{carry}.u32", low_name.replace(".lo", ".wide"))
        }
        _ => return None,
    };
    Some(Instruction { guard: None, opcode, operands })
}
