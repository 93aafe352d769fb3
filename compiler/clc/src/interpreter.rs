//! Evaluates library functions on constant arguments, so that `__builtin_` calls are constant
//! expressions without a second implementation of each.
//!
//! Only private memory exists. Any other access or effect makes the call non-constant.

use crate::dialect::Dialect;
use crate::limits::MAX_EVALUATION_STEPS;
use rustc_hash::FxHashMap;
use vulcl_ir::{Body, Inst, Module, Op, StackSlot, Terminator, Value};

/// The components that the library function `symbol` returns, if they are constant.
pub fn interpret_call(dialect: &Dialect, symbol: &str, arguments: &[u64]) -> Option<Vec<u64>> {
    let mut interpreter = Interpreter {
        dialect,
        memory: FxHashMap::default(),
        frame_count: 0,
        fuel: MAX_EVALUATION_STEPS,
    };
    interpreter.call_function(symbol, arguments)
}

struct Interpreter<'a> {
    dialect: &'a Dialect<'a>,
    /// The private bytes that have been stored, by address.
    memory: FxHashMap<u64, u8>,
    frame_count: u64,
    fuel: u32,
}

struct Frame<'a> {
    module: &'a Module,
    body: &'a Body,
    index: u64,
    /// The components of each value that has been computed.
    values: FxHashMap<Value, Vec<u64>>,
}

impl Frame<'_> {
    fn get_slot_address(&self, slot: StackSlot) -> u64 {
        self.index << 48 | u64::from(slot.as_u32()) << 32
    }
}

impl Interpreter<'_> {
    fn call_function(&mut self, symbol: &str, arguments: &[u64]) -> Option<Vec<u64>> {
        let module = self.dialect.builtins.load_definition(symbol)?;
        let (_, body) = module.bodies().next()?;
        self.frame_count += 1;
        let (index, values) = (self.frame_count, FxHashMap::default());
        let mut frame = Frame { module: &module, body, index, values };
        let (mut block, mut arguments) = (&body.blocks[body.entry()], arguments.to_vec());
        loop {
            self.fuel = self.fuel.checked_sub(1 + block.insts.len() as u32)?;
            let parameters = block.params.iter().zip(arguments);
            frame.values.extend(parameters.map(|(&parameter, bits)| (parameter, vec![bits])));
            for &value in &block.insts {
                let result = self.execute_inst(&frame, &body[value])?;
                frame.values.insert(value, result);
            }
            let operands = self.read_values(&frame, block.terminator.operands())?;
            let edge = match &block.terminator {
                Terminator::Return(_) => return Some(operands),
                Terminator::Jump(edge) => edge,
                Terminator::Branch(_, edges) => &edges[usize::from(operands[0] == 0)],
                Terminator::Switch { .. } | Terminator::Unreachable => return None,
            };
            (block, arguments) = (&body.blocks[edge.to], self.read_values(&frame, &edge.args)?);
        }
    }

    fn read_values(&self, frame: &Frame, values: &[Value]) -> Option<Vec<u64>> {
        let read = |value: &Value| match frame.body[*value].op {
            Op::Const(bits) => Some(bits),
            Op::Undef => Some(0),
            Op::StackSlot(slot) => Some(frame.get_slot_address(slot)),
            Op::Target(query) => Some(self.dialect.features.target().evaluate_query(query).into()),
            _ => frame.values.get(value)?.first().copied(),
        };
        values.iter().map(read).collect()
    }

    fn execute_inst(&mut self, frame: &Frame, inst: &Inst) -> Option<Vec<u64>> {
        let operands = self.read_values(frame, &inst.args)?;
        let bits = match inst.op {
            Op::Call(callee) => {
                return self.call_function(&frame.module.functions[callee].name, &operands);
            }
            Op::Extract(index) => frame.values[&inst.args[0]][usize::from(index)],
            Op::SpaceCast => operands[0],
            Op::Load(_) => (0..inst.ty.bytes().into()).rev().try_fold(0, |high: u64, offset| {
                Some(high << 8 | u64::from(*self.memory.get(&operands[0].wrapping_add(offset))?))
            })?,
            Op::Store(_) if operands[0] >> 48 != 0 => {
                let size = frame.body[inst.args[1]].ty.bytes() as usize;
                self.memory.extend((operands[0]..).zip(operands[1].to_le_bytes()).take(size));
                return Some(Vec::new());
            }
            _ => {
                let mut operands = operands.into_iter();
                frame.body.evaluate(inst, |_| operands.next())?
            }
        };
        Some(vec![bits])
    }
}
