//! Blocks, branches, phis and calls.
//!
//! A block is translated only after one that leads to it. So its dominators always come first,
//! whatever order the producer chose, and unreachable code is never looked at.

use super::memory::MemoryOperand;
use super::{Translated, Translator, ValueInstruction, single_value};
use crate::instruction::{Instruction, Operands, decode_literal};
use crate::reader::{Function, Reader};
use crate::types::Type;
use crate::{Id, Result, error};
use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op as Spv};
use vulcl_ir::{self as ir, Block, Body, Edge, Op, Terminator, Unroll, Value, Values};

struct ControlFlowState<'a> {
    /// The instructions after each label that no branch has led to yet.
    unreached: FxHashMap<Id, &'a [Instruction<'a>]>,
    starts: FxHashMap<Id, Block>,
    pending: Vec<(Id, &'a [Instruction<'a>])>,
    /// Each translated label, with the block that has its exit.
    ends: Vec<(Id, Block)>,
    /// What the phis of a block take from a predecessor, in order.
    incoming: FxHashMap<(Id, Block), Vec<Id>>,
    /// Where an aggregate is returned.
    result_address: Option<Value>,
}

pub fn translate_function<'a>(
    reader: &mut Reader<'a>,
    source: &Function<'a>,
    params: &[ir::Type],
) -> Result<Body> {
    let mut body = Body::new(params);
    let mut translator = Translator::new(reader, &mut body);
    let labelled = source.code.chunk_by(|_, next| next.op != Spv::Label);
    let mut flow = ControlFlowState {
        unreached: labelled
            .map(|block| Ok((block[0].operands.get(0)?, &block[1..])))
            .collect::<Result<_>>()?,
        starts: FxHashMap::default(),
        pending: Vec::new(),
        ends: Vec::new(),
        incoming: FxHashMap::default(),
        result_address: translator.bind_parameters(source)?,
    };
    let first = translator.create_edge(&mut flow, source.code[0].operands.get(0)?)?;
    translator.b.terminate(Terminator::Jump(first));
    while let Some((label, code)) = flow.pending.pop() {
        translator.translate_block(&mut flow, label, code)?;
    }
    translator.add_phi_arguments(&flow)?;
    Ok(body)
}

impl<'a> Translator<'a, '_, '_> {
    /// Gives the parameters their values, and returns the address for an aggregate result.
    fn bind_parameters(&mut self, source: &Function) -> Result<Option<Value>> {
        let mut params = self.b.body.params().to_vec().into_iter();
        let result_address = source.returns.is_aggregate().then(|| params.next()).flatten();
        for parameter in &source.parameters {
            let ty = parameter.ty.clone();
            let count = if ty.is_aggregate() { 1 } else { ty.scalar_count as usize };
            let mut values: Values = params.by_ref().take(count).collect();
            if ty.is_aggregate() {
                values = self.load_value(&ty, MemoryOperand::new(values[0], ty.align))?;
            }
            self.define_result(parameter.id, ty, values)?;
        }
        Ok(result_address)
    }

    fn translate_block(
        &mut self,
        flow: &mut ControlFlowState<'a>,
        label: Id,
        code: &[Instruction],
    ) -> Result<()> {
        let start = flow.starts[&label];
        self.b.block = start;
        for instruction @ &Instruction { op, operands, .. } in code {
            let before = self.b.body.values.len();
            let exit = self
                .translate_block_instruction(flow, start, op, operands)
                .map_err(|error| instruction.add_error_context(error))?;
            self.reader.consume_fuel((self.b.body.values.len() - before) as u64)?;
            if let Some(exit) = exit {
                self.b.terminate(exit);
                flow.ends.push((label, self.b.block));
                return Ok(());
            }
        }
        Err(error!("block %{label} does not end in a branch or a return"))
    }

    /// Translates an instruction of the block that began as `start`, and returns its exit if it is one.
    fn translate_block_instruction(
        &mut self,
        flow: &mut ControlFlowState<'a>,
        start: Block,
        op: Spv,
        operands: Operands,
    ) -> Result<Option<Terminator>> {
        match op {
            Spv::Phi => self.translate_phi(flow, start, operands)?,
            Spv::LoopMerge => {
                self.b.body.blocks[start].unroll = read_loop_control(operands.skip(2))?
            }
            Spv::LoopControlINTEL => {}
            Spv::Branch => {
                return Ok(Some(Terminator::Jump(self.create_edge(flow, operands.get(0)?)?)));
            }
            Spv::BranchConditional => {
                let edges = [
                    self.create_edge(flow, operands.get(1)?)?,
                    self.create_edge(flow, operands.get(2)?)?,
                ];
                return Ok(Some(Terminator::Branch(self.get_scalar(operands.get(0)?)?, edges)));
            }
            Spv::Switch => return self.translate_switch(flow, operands).map(Some),
            Spv::Return => return Ok(Some(Terminator::Return(Values::new()))),
            Spv::ReturnValue => {
                let result = self.get_operand(operands.get(0)?)?;
                let Some(address) = flow.result_address else {
                    return Ok(Some(Terminator::Return(result.values)));
                };
                self.store_value(&result, MemoryOperand::new(address, result.ty.align))?;
                return Ok(Some(Terminator::Return(Values::new())));
            }
            Spv::Unreachable => return Ok(Some(Terminator::Unreachable)),
            _ => self.translate_instruction(op, operands)?,
        }
        Ok(None)
    }

    fn create_edge(&mut self, flow: &mut ControlFlowState<'a>, label: Id) -> Result<Edge> {
        if let Some(code) = flow.unreached.remove(&label) {
            flow.starts.insert(label, self.b.body.add_block(&[]));
            flow.pending.push((label, code));
        }
        let start = flow.starts.get(&label).ok_or_else(|| error!("%{label} is not a label"))?;
        Ok(Edge::from(*start))
    }

    fn translate_switch(
        &mut self,
        flow: &mut ControlFlowState<'a>,
        operands: Operands,
    ) -> Result<Terminator> {
        let selector = self.get_operand(operands.get(0)?)?;
        let scalar = selector.ty.component_type()?;
        let words = scalar.bits.div_ceil(32) as usize;
        let (mut cases, mut edges) = (Vec::new(), Vec::new());
        for case in operands.words_from(2).chunks_exact(words + 1) {
            cases.push(decode_literal(&case[..words]) & scalar.mask());
            edges.push(self.create_edge(flow, case[words])?);
        }
        edges.push(self.create_edge(flow, operands.get(1)?)?);
        let mut selector = selector.scalar()?;
        if scalar.ty == ir::Type::Bool {
            selector = self.b.resize(selector, ir::Type::I32, false);
        }
        Ok(Terminator::Switch { selector, cases, edges })
    }

    fn translate_phi(
        &mut self,
        flow: &mut ControlFlowState,
        start: Block,
        operands: Operands,
    ) -> Result<()> {
        let ty = self.reader.get_type(operands.get(0)?)?;
        let mut pairs = operands.words_from(2).as_chunks().0.to_vec();
        // LLVM names a predecessor once for each edge from it.
        pairs.sort_by_key(|&[_, from]| from);
        pairs.dedup_by_key(|&mut [_, from]| from);
        for [value, from] in pairs {
            flow.incoming.entry((from, start)).or_default().push(value);
        }
        let params = ty
            .collect_scalars()?
            .iter()
            .map(|(scalar, _)| self.b.body.add_param(start, scalar.ty))
            .collect();
        self.define_result(operands.get(1)?, ty, params)
    }

    fn add_phi_arguments(&mut self, flow: &ControlFlowState) -> Result<()> {
        for &(label, end) in &flow.ends {
            self.b.block = end;
            let mut exit = std::mem::take(&mut self.b.body.blocks[end].terminator);
            for edge in exit.edges_mut() {
                for &id in flow.incoming.get(&(label, edge.to)).into_iter().flatten() {
                    edge.args.extend(self.get_operand(id)?.values);
                }
            }
            self.b.terminate(exit);
        }
        Ok(())
    }

    pub(super) fn translate_call(&mut self, instruction: &ValueInstruction) -> Translated {
        let ValueInstruction { op: Spv::FunctionCall, operands, .. } = *instruction else {
            return Ok(None);
        };
        if let Some(values) = self.call_mangled(instruction, operands.get(0)?)? {
            return Ok(Some(values));
        }
        let (callee, source) = self.reader.import_function(operands.get(0)?)?;
        if operands.words_from(1).len() != source.parameters.len() {
            return Err(error!("the argument count does not match the callee's parameter count"));
        }
        let result = source
            .returns
            .is_aggregate()
            .then(|| self.allocate_temporary(&source.returns, 1))
            .transpose()?;
        let mut arguments: Values = result.map(|result| result.address).into_iter().collect();
        for (&id, parameter) in operands.words_from(1).iter().zip(&source.parameters) {
            let argument = self.get_operand(id)?;
            if argument.ty.is_aggregate() {
                let copy = self.allocate_temporary(&argument.ty, 1)?;
                self.store_value(&argument, copy)?;
                arguments.push(copy.address);
            } else if parameter.by_value {
                arguments.extend(self.copy_pointee(
                    parameter.id,
                    &parameter.ty,
                    argument.scalar()?,
                )?);
            } else {
                arguments.extend(argument.values);
            }
        }
        let (returns, components) = source.return_type();
        let values = self.b.push_vector_op(Op::Call(callee), returns, components, &arguments);
        result.map_or(Ok(values), |result| self.load_value(&source.returns, result)).map(Some)
    }

    /// Makes the copy that a `ByVal` parameter points to.
    fn copy_pointee(&mut self, parameter: Id, pointer: &Type, original: Value) -> Result<Values> {
        let ty = self.reader.get_pointee(pointer)?;
        let annotations = &self.reader.annotations;
        let promised = annotations.get_literal(parameter, spirv::Decoration::Alignment);
        let copy = self.allocate_temporary(&ty, annotations.get_alignment(parameter, 1))?;
        let align = ir::get_offset_alignment(ty.align, promised.unwrap_or(0).into());
        self.b.copy_bytes(copy.address, Some(original), ty.size, align, ir::Flags::empty());
        Ok(single_value(self.cast_pointer(copy.address, pointer.component_type()?.ty)))
    }
}

/// Reads a loop control mask and its operands.
fn read_loop_control(operands: Operands) -> Result<Unroll> {
    let control = LoopControl::from_bits_retain(operands.get(0)?);
    /// The controls whose operand comes before that of `PartialCount`.
    const EARLIER: u32 = LoopControl::PARTIAL_COUNT.bits() - LoopControl::DEPENDENCY_LENGTH.bits();
    Ok(if control.contains(LoopControl::DONT_UNROLL) {
        Unroll::Never
    } else if control.contains(LoopControl::PARTIAL_COUNT) {
        Unroll::By(operands.get(1 + (control.bits() & EARLIER).count_ones() as usize)?.max(1))
    } else if control.contains(LoopControl::UNROLL) {
        Unroll::Full
    } else {
        Unroll::Auto
    })
}
