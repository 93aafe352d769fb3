//! Emits one function: its statements, and the values that flow between them.

use super::Emitter;
use super::interface::GlobalVariable;
use super::writer::{Id, Section, Words, Writer, encode_literal};
use crate::analysis::{DivergenceSource, Uniformity, Users};
use crate::structurize::{Condition, Structure, StructuredStatement, structurize};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, FunctionControl, LoopControl, Op as Spv, StorageClass};
use vulcl_ir::{Block, Body, Builtin, FuncId, Function, Inst, Op, Type, Unroll, Value};

pub struct FunctionEmitter<'a, 'e> {
    pub shader: &'a mut Emitter<'e>,
    pub body: &'a Body,
    function: &'a Function,
    structure: &'a Structure<'a>,
    /// Computed at the first image operation.
    uniformity: Option<Uniformity>,
    ids: SecondaryMap<Value, Id>,
    locals: FxHashMap<FunctionVariable, Id>,
    variables: Section,
    code: Section,
    /// Whether the current SPIR-V block still lacks its terminator.
    is_open: bool,
    /// The merge and continue blocks of the open loops.
    loops: Vec<(Id, Id)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FunctionVariable {
    Selector,
    Param(Value),
    Spill(Value),
}

pub fn emit_function(shader: &mut Emitter, id: FuncId, body: &Body) {
    let function = &shader.unit.module.functions[id];
    let structure = &structurize(body);
    let writer = &mut shader.writer;
    let returns = writer.get_type(function.returns, function.return_component_count);
    let params: Vec<_> = function.params.iter().map(|&ty| writer.get_scalar_type(ty)).collect();
    let ty = writer.declare_interned(Spv::TypeFunction, None, &[&[returns], &params[..]].concat());
    let is_real_call = shader.unit.real_calls.contains(id);
    let control = if is_real_call { FunctionControl::DONT_INLINE } else { FunctionControl::NONE };
    writer.functions.push(Spv::Function, &[&[returns, shader.functions[id], control.bits(), ty]]);
    let mut ids = SecondaryMap::new();
    for (&param, ty) in body.params().iter().zip(params) {
        ids[param] = writer.allocate_id();
        writer.functions.push(Spv::FunctionParameter, &[&[ty, ids[param]]]);
    }
    let label = writer.allocate_id();
    writer.functions.push(Spv::Label, &[&[label]]);

    let (locals, variables, code, loops) = Default::default();
    let mut emitter = FunctionEmitter {
        shader,
        body,
        function,
        structure,
        ids,
        locals,
        variables,
        code,
        uniformity: None,
        is_open: true,
        loops,
    };
    emitter.emit_leaves();
    emitter.emit_statements(&structure.statements);
    emitter.end_block(Spv::Unreachable, &[]);
    emitter.code.push(Spv::FunctionEnd, &[]);
    emitter.shader.writer.functions.append(emitter.variables);
    emitter.shader.writer.functions.append(emitter.code);
}

impl FunctionEmitter<'_, '_> {
    pub fn writer(&mut self) -> &mut Writer {
        &mut self.shader.writer
    }

    /// Appends an instruction with a result of type `ty`.
    pub fn emit_op(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.writer().allocate_id();
        self.code.push(op, &[&[ty, id], operands]);
        id
    }

    /// Appends an instruction without a result.
    pub fn emit_void_op(&mut self, op: Spv, operands: &[u32]) {
        self.code.push(op, &[operands]);
    }

    pub fn get_result_type(&mut self, inst: &Inst) -> Id {
        self.writer().get_type(inst.ty, inst.component_count)
    }

    pub fn get_value_id(&mut self, value: Value) -> Id {
        if self.structure.spilled.contains(value) {
            self.load_local(FunctionVariable::Spill(value))
        } else {
            self.ids[value]
        }
    }

    /// Whether SPIR-V's nesting lets code here use `value` as it is, and so its arguments too.
    pub fn is_in_scope(&self, value: Value) -> bool {
        !self.structure.spilled.contains(value)
    }

    /// Whether `value` is provably the same in the whole dispatch.
    pub fn is_uniform(&mut self, value: Value) -> bool {
        let analyze = || Uniformity::new(self.body, &Users::new(self.body), DivergenceSource::Any);
        !self.uniformity.get_or_insert_with(analyze).is_divergent(value)
    }

    pub fn get_value_ids(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.get_value_id(value)).collect()
    }

    /// A scalar, or a composite of type `ty`.
    pub fn emit_composite(&mut self, ty: Id, components: &[Id]) -> Id {
        if let [only] = components {
            *only
        } else {
            self.emit_op(Spv::CompositeConstruct, ty, components)
        }
    }

    fn define_value(&mut self, value: Value, id: Id) {
        self.ids[value] = id;
        if self.structure.spilled.contains(value) {
            self.store_local(FunctionVariable::Spill(value), id);
        }
    }

    /// A function variable and the type of its contents.
    fn get_local_variable(&mut self, local: FunctionVariable) -> (Id, Id) {
        let ty = match local {
            FunctionVariable::Selector => self.writer().get_scalar_type(Type::I32),
            FunctionVariable::Param(value) | FunctionVariable::Spill(value) => {
                self.get_result_type(&self.body[value])
            }
        };
        let writer = &mut self.shader.writer;
        let variable = *self.locals.entry(local).or_insert_with(|| {
            let (pointer, id) =
                (writer.get_pointer_type(StorageClass::Function, ty), writer.allocate_id());
            self.variables.push(Spv::Variable, &[&[pointer, id, StorageClass::Function as u32]]);
            id
        });
        (variable, ty)
    }

    fn load_local(&mut self, local: FunctionVariable) -> Id {
        let (variable, ty) = self.get_local_variable(local);
        self.emit_op(Spv::Load, ty, &[variable])
    }

    fn store_local(&mut self, local: FunctionVariable, id: Id) {
        let (variable, _) = self.get_local_variable(local);
        self.emit_void_op(Spv::Store, &[variable, id]);
    }

    fn emit_leaves(&mut self) {
        let body = self.body;
        for leaf in body.used_leaves() {
            if self.ids[leaf] == 0 {
                self.ids[leaf] = match body[leaf].op {
                    Op::Const(bits) => self.writer().get_constant(body[leaf].ty, bits),
                    Op::Builtin(builtin) => self.load_builtin(builtin),
                    Op::PushConstant(word) => self.load_push_constant(word.into(), body[leaf].ty),
                    op => unreachable!("legalization removes the leaf {op:?}"),
                };
            }
        }
    }

    fn load_builtin(&mut self, builtin: Builtin) -> Id {
        let (name, axis) = match builtin {
            Builtin::GlobalId(axis) => (BuiltIn::GlobalInvocationId, Some(axis)),
            Builtin::LocalId(axis) => (BuiltIn::LocalInvocationId, Some(axis)),
            Builtin::GroupId(axis) => (BuiltIn::WorkgroupId, Some(axis)),
            Builtin::SubgroupId => (BuiltIn::SubgroupId, None),
            Builtin::SubgroupLocalId => (BuiltIn::SubgroupLocalInvocationId, None),
            Builtin::SubgroupCount => (BuiltIn::NumSubgroups, None),
            Builtin::LocalSize(_) | Builtin::SubgroupSize => {
                unreachable!("sizes fold to constants")
            }
        };
        let components = if axis.is_some() { 3 } else { 1 };
        let variable = self.shader.get_variable(GlobalVariable::Input(name, components));
        let (whole, word) = (
            self.writer().get_type(Type::I32, components),
            self.writer().get_scalar_type(Type::I32),
        );
        let loaded = self.emit_op(Spv::Load, whole, &[variable]);
        match axis {
            Some(axis) => self.emit_op(Spv::CompositeExtract, word, &[loaded, axis.into()]),
            None => {
                self.writer().require_capability(Capability::GroupNonUniform);
                loaded
            }
        }
    }

    fn load_push_constant(&mut self, first: u32, ty: Type) -> Id {
        let (variable, word) = (
            self.shader.get_variable(GlobalVariable::PushConstants),
            self.writer().get_scalar_type(Type::I32),
        );
        let (pointer, member) = (
            self.writer().get_pointer_type(StorageClass::PushConstant, word),
            self.writer().get_u32_constant(0),
        );
        let words = (first..first + ty.bytes() / 4).map(|index| {
            let index = self.writer().get_u32_constant(index);
            let address = self.emit_op(Spv::AccessChain, pointer, &[variable, member, index]);
            self.emit_op(Spv::Load, word, &[address])
        });
        let words: Words = words.collect();
        let [low, high] = words[..] else { return words[0] };
        let (pair, ty) = (self.writer().get_type(Type::I32, 2), self.writer().get_scalar_type(ty));
        let pair = self.emit_composite(pair, &[low, high]);
        self.emit_op(Spv::Bitcast, ty, &[pair])
    }

    fn emit_statements(&mut self, statements: &[StructuredStatement]) {
        for statement in statements {
            match statement {
                StructuredStatement::Block(block) => self.emit_block(*block),
                StructuredStatement::PassBlockArguments(edge) => {
                    for (&param, id) in
                        self.body.blocks[edge.to].params.iter().zip(self.get_value_ids(&edge.args))
                    {
                        self.store_local(FunctionVariable::Param(param), id);
                    }
                    if self.structure.selected.contains(edge.to) {
                        let name = self.writer().get_u32_constant(edge.to.index() as u32);
                        self.store_local(FunctionVariable::Selector, name);
                    }
                }
                StructuredStatement::If(test, arms) => self.emit_branch(*test, arms),
                StructuredStatement::Switch(selector, arms) => self.emit_switch(*selector, arms),
                StructuredStatement::Loop(unroll, inside) => self.emit_loop(*unroll, inside),
                StructuredStatement::Break | StructuredStatement::Continue => {
                    let &(merge, next) =
                        self.loops.last().expect("break and continue are inside a loop");
                    self.end_block(
                        Spv::Branch,
                        &[if let StructuredStatement::Break = statement { merge } else { next }],
                    );
                }
                StructuredStatement::Return(values) => self.emit_return(values),
            }
        }
    }

    fn emit_block(&mut self, block: Block) {
        let data = &self.body.blocks[block];
        for &param in &data.params {
            let id = if block == self.body.entry() {
                self.ids[param]
            } else {
                self.load_local(FunctionVariable::Param(param))
            };
            self.define_value(param, id);
        }
        for &value in &data.insts {
            if let Some(id) = self.emit_inst(&self.body[value]) {
                self.define_value(value, id);
            }
        }
    }

    fn emit_inst(&mut self, inst: &Inst) -> Option<Id> {
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::LoadElement(_) | Op::StoreElement(_) => {
                self.emit_load_or_store(inst)
            }
            Op::Atomic(op) | Op::AtomicElement(op, _) => self.emit_atomic(op, inst),
            Op::Fence | Op::Barrier | Op::SubgroupBarrier => {
                self.emit_barrier(inst);
                None
            }
            Op::Image(op, dim, texel) => self.emit_image_op(op, dim, texel, inst),
            Op::Subgroup(op) => Some(self.emit_subgroup_op(op, inst)),
            Op::Call(callee) => {
                let (ty, args) = (self.get_result_type(inst), self.get_value_ids(&inst.args));
                Some(self.emit_op(
                    Spv::FunctionCall,
                    ty,
                    &[&[self.shader.functions[callee]], &args[..]].concat(),
                ))
            }
            _ => Some(self.emit_arithmetic(inst)),
        }
    }

    fn begin_block(&mut self, label: Id) {
        self.emit_void_op(Spv::Label, &[label]);
        self.is_open = true;
    }

    /// Ends the current block, unless it has ended.
    fn end_block(&mut self, op: Spv, operands: &[u32]) {
        if std::mem::take(&mut self.is_open) {
            self.emit_void_op(op, operands);
        }
    }

    fn emit_arm(&mut self, label: Id, statements: &[StructuredStatement], then: Id) {
        self.begin_block(label);
        self.emit_statements(statements);
        self.end_block(Spv::Branch, &[then]);
    }

    fn emit_branch(&mut self, test: Condition, arms: &[Vec<StructuredStatement>; 2]) {
        let condition = match test {
            Condition::Value(value) => self.get_value_id(value),
            Condition::Pending(block) => {
                let (selector, name) = (
                    self.load_local(FunctionVariable::Selector),
                    self.writer().get_u32_constant(block.index() as u32),
                );
                let ty = self.writer().get_scalar_type(Type::Bool);
                self.emit_op(Spv::IEqual, ty, &[selector, name])
            }
        };
        let merge = self.writer().allocate_id();
        let labels = [0, 1]
            .map(|side| if arms[side].is_empty() { merge } else { self.writer().allocate_id() });
        self.emit_void_op(Spv::SelectionMerge, &[merge, 0]);
        self.end_block(Spv::BranchConditional, &[condition, labels[0], labels[1]]);
        for (label, arm) in labels.into_iter().zip(arms).filter(|&(label, _)| label != merge) {
            self.emit_arm(label, arm, merge);
        }
        self.begin_block(merge);
    }

    fn emit_switch(&mut self, selector: Value, arms: &[(Vec<u64>, Vec<StructuredStatement>)]) {
        let merge = self.writer().allocate_id();
        let labels: Vec<_> = arms.iter().map(|_| self.writer().allocate_id()).collect();
        let mut operands = vec![self.get_value_id(selector), labels[0]];
        for ((cases, _), &label) in arms.iter().zip(&labels).skip(1) {
            cases.iter().for_each(|&case| {
                operands
                    .extend(encode_literal(self.body[selector].ty, case).into_iter().chain([label]))
            });
        }
        self.emit_void_op(Spv::SelectionMerge, &[merge, 0]);
        self.end_block(Spv::Switch, &operands);
        arms.iter().zip(labels).for_each(|((_, arm), label)| self.emit_arm(label, arm, merge));
        self.begin_block(merge);
    }

    fn emit_loop(&mut self, unroll: Unroll, inside: &[StructuredStatement]) {
        let [header, start, next, merge] = [(); 4].map(|()| self.writer().allocate_id());
        let control = match unroll {
            Unroll::Auto => vec![LoopControl::NONE.bits()],
            Unroll::Never => vec![LoopControl::DONT_UNROLL.bits()],
            Unroll::Full => vec![LoopControl::UNROLL.bits()],
            Unroll::By(factor) => vec![LoopControl::PARTIAL_COUNT.bits(), factor],
        };
        self.end_block(Spv::Branch, &[header]);
        self.begin_block(header);
        self.code.push(Spv::LoopMerge, &[&[merge, next], &control]);
        self.end_block(Spv::Branch, &[start]);
        self.loops.push((merge, next));
        self.begin_block(start);
        if self
            .shader
            .target
            .workarounds
            .contains(vulcl_ir::Workarounds::MISCOMPILES_LOOP_LIVE_OUTS)
            && !starts_with_exit(inside)
        {
            self.emit_dummy_loop_exit(merge);
        }
        self.emit_statements(inside);
        self.end_block(Spv::Branch, &[next]);
        self.loops.pop();
        self.emit_arm(next, &[], header);
        self.begin_block(merge);
    }

    /// An exit that is never taken, so that no branch within the loop dominates the code after it.
    fn emit_dummy_loop_exit(&mut self, to: Id) {
        let (group, ty) =
            (self.load_builtin(Builtin::GroupId(0)), self.writer().get_scalar_type(Type::Bool));
        // Each loop compares with its own constant, or the driver would fold one test by another.
        let (none, [exit, continuation]) = (
            self.writer().get_u32_constant(u32::MAX - to),
            [(); 2].map(|()| self.writer().allocate_id()),
        );
        let never = self.emit_op(Spv::IEqual, ty, &[group, none]);
        self.emit_void_op(Spv::SelectionMerge, &[continuation, 0]);
        self.end_block(Spv::BranchConditional, &[never, exit, continuation]);
        self.emit_arm(exit, &[], to);
        self.begin_block(continuation);
    }

    fn emit_return(&mut self, values: &[Value]) {
        let Function { returns, return_component_count, .. } = *self.function;
        if returns == Type::Void {
            return self.end_block(Spv::Return, &[]);
        }
        let (ty, components) =
            (self.writer().get_type(returns, return_component_count), self.get_value_ids(values));
        let result = if values.is_empty() {
            self.writer().declare_interned(Spv::ConstantNull, Some(ty), &[])
        } else {
            self.emit_composite(ty, &components)
        };
        self.end_block(Spv::ReturnValue, &[result]);
    }
}

/// Whether the first branch of a loop is its exit test.
fn starts_with_exit(inside: &[StructuredStatement]) -> bool {
    let is_plain = |statement: &&StructuredStatement| {
        matches!(
            statement,
            StructuredStatement::Block(_) | StructuredStatement::PassBlockArguments(_)
        )
    };
    let first_choice =
        |statements| <[StructuredStatement]>::iter(statements).find(|s| !is_plain(s));
    let Some(StructuredStatement::If(_, arms)) = first_choice(inside) else { return false };
    arms.iter().any(|arm| matches!(first_choice(arm), Some(StructuredStatement::Break)))
}
