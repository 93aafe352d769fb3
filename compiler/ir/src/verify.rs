//! Checks the rules that passes rely on: types agree, and each use is dominated by its definition.

use crate::graph::ControlFlowGraph;
use crate::{
    AtomicOp, Block, Body, Function, ImageOp, Inst, Module, Op, Space, SubgroupOp, Terminator,
    Texel, Type, Value,
};
use cranelift_entity::SecondaryMap;

impl Module {
    /// Describes the first violation, if there is one.
    pub fn verify(&self) -> Result<(), String> {
        self.functions.values().try_for_each(|function| self.verify_function(function))
    }

    /// Checks a function whose callees and arrays are this module's.
    pub fn verify_function(&self, function: &Function) -> Result<(), String> {
        let Some(body) = &function.body else { return Ok(()) };
        self.verify_body(function, body)
            .map_err(|error| format!("invalid IR in {}: {error}", function.name))
    }

    fn verify_body(&self, function: &Function, body: &Body) -> Result<(), String> {
        let graph = ControlFlowGraph::new(body);
        if !has_types(body, body.params(), function.params.iter().copied()) {
            return Err("the entry block's parameters are not the function's".into());
        }
        if !graph.predecessors(body.entry()).is_empty() {
            return Err("an edge leads to the entry block".into());
        }
        let mut defining_blocks = SecondaryMap::<Value, Option<Block>>::new();
        for &block in &graph.order {
            let data = &body.blocks[block];
            let check_defined = |defining_blocks: &SecondaryMap<Value, Option<Block>>,
                                 value: Value| {
                let is_defined = match body[value].op {
                    Op::StackSlot(slot) => body.stack_slots.is_valid(slot),
                    op => {
                        op.is_leaf()
                            || defining_blocks[value].is_some_and(|defining_block| {
                                graph.dominates(defining_block, block)
                            })
                    }
                };
                if is_defined {
                    Ok(())
                } else {
                    Err(format!("`{}` is not defined in {block}", body.format_inst(value)))
                }
            };
            data.params.iter().for_each(|&param| defining_blocks[param] = Some(block));
            for &value in &data.insts {
                body[value]
                    .args
                    .iter()
                    .try_for_each(|&arg| check_defined(&defining_blocks, arg))?;
                if defining_blocks[value].replace(block).is_some()
                    || !self.is_well_typed(body, &body[value])
                {
                    let args: Vec<_> = body[value].args.iter().map(|&arg| body[arg].ty).collect();
                    let location = self.format_location(body[value].location);
                    return Err(format!(
                        "`{}` on {args:?}, from {location}",
                        body.format_inst(value)
                    ));
                }
            }
            data.terminator
                .values()
                .try_for_each(|value| check_defined(&defining_blocks, value))?;
            if !is_well_typed_terminator(function, body, &data.terminator) {
                return Err(format!("{block} ends in {:?}", data.terminator));
            }
        }
        Ok(())
    }

    fn is_element(&self, array: crate::Array, value: &Inst) -> bool {
        self.arrays.get(array).is_some_and(|array| {
            (array.element, array.component_count) == (value.ty, value.component_count)
        })
    }

    fn is_well_typed(&self, body: &Body, inst: &Inst) -> bool {
        use Op::*;
        use Type::{Bool, F32, I32, I64, Ptr, Void};
        let ty = inst.ty;
        let args: smallvec::SmallVec<Type, 8> = inst.args.iter().map(|&arg| body[arg].ty).collect();
        let all = |count| args.len() == count && args.iter().all(|&arg| arg == ty);
        // After legalization, a global address is an `I64` or a vector of two `I32`.
        let is_address = |ty| matches!(ty, Ptr(_) | I64 | I32);
        let is_data = |ty| ty != Void;
        match (inst.op, &args[..]) {
            (
                Add | Sub | Mul | UDiv | SDiv | URem | SRem | UMin | UMax | SMin | SMax | Shl
                | LShr | AShr,
                _,
            ) => ty.is_int() && all(2),
            (And | Or | Xor, _) => (ty.is_int() || ty == Bool) && all(2),
            (UMulHi, _) => matches!(ty, I32 | I64) && all(2),
            (SMulHi | UDot | SDot | SUDot, [I32, I32])
            | (PopCount | HighestBit | BitReverse, [I32]) => ty == I32,
            (FAdd | FSub | FMul | FDiv | FMin | FMax, _) => ty.is_float() && all(2),
            (FNeg | FAbs | Floor | Ceil | RoundToZero | RoundToEven | Sqrt | Rsqrt, _) => {
                ty.is_float() && all(1)
            }
            (Exp2 | Log2 | Sin | Cos, [F32]) => ty == F32,
            (Fma, _) => ty.is_float() && all(3),
            (Eq | Ne, &[a, b]) => ty == Bool && a == b && is_data(a) && !a.is_float(),
            (ULt | ULe, &[a, b]) => ty == Bool && a == b && (a.is_int() || is_address(a)),
            (SLt | SLe, &[a, b]) => ty == Bool && a == b && a.is_int(),
            (FEq | FNe | FLt | FLe, &[a, b]) => ty == Bool && a == b && a.is_float(),
            (Select, &[Bool, a, b]) => a == ty && b == ty && is_data(ty),
            (Trunc, &[from]) => from.is_int() && ty.is_int() && ty.bits() < from.bits(),
            (ZExt | SExt, &[from]) => {
                (from.is_int() || from == Bool) && ty.is_int() && ty.bits() > from.bits()
            }
            (FToU | FToS, &[from]) => from.is_float() && ty.is_int(),
            (UToF | SToF, &[from]) => from.is_int() && ty.is_float(),
            (FConvert, &[from]) => from.is_float() && ty.is_float(),
            (Bitcast, &[from]) => {
                from.bits() == ty.bits() && [from, ty].iter().all(|ty| ty.is_int() || ty.is_float())
            }
            (PtrToInt, [Ptr(_)]) => ty == I64,
            (IntToPtr, [I64]) => ty.space().is_some(),
            (SpaceCast, &[from @ Ptr(_)]) => {
                ty.space().is_some() && (from == Type::GENERIC || ty == Type::GENERIC)
            }
            (InSpace(_), [Ptr(Space::Generic)]) => ty == Bool,
            (PtrAdd, &[base @ Ptr(_), I64] | &[base @ Ptr(Space::Private | Space::Local), I32]) => {
                ty == base
            }
            (Extract(component), &[from]) => {
                from == ty && component < body[inst.args[0]].component_count
            }
            (Pack, _) => all(inst.component_count.into()),
            (Load(align), &[address]) => {
                is_address(address) && is_data(ty) && align.is_power_of_two()
            }
            (Store(align), &[address, value]) => {
                is_address(address) && is_data(value) && align.is_power_of_two()
            }
            (LoadElement(array), [I32]) => self.is_element(array, inst),
            (StoreElement(array), [I32, _]) => self.is_element(array, &body[inst.args[1]]),
            (Atomic(op), &[address, ref operands @ .., I32, I32]) => {
                is_address(address) && is_well_typed_atomic(op, ty, operands)
            }
            (AtomicElement(op, array), [I32, operands @ .., I32, I32]) => {
                self.arrays.is_valid(array) && is_well_typed_atomic(op, ty, operands)
            }
            (Fence, [I32, I32, I32]) | (Barrier | SubgroupBarrier, [I32, I32]) => ty == Void,
            (Subgroup(op), _) => match op {
                SubgroupOp::Elect => ty == Bool && args.is_empty(),
                SubgroupOp::All | SubgroupOp::Any => ty == Bool && all(1),
                SubgroupOp::Ballot => ty == I32 && inst.component_count == 4 && args[..] == [Bool],
                SubgroupOp::Shuffle => ty.space().is_none() && args[..] == [ty, I32],
                _ => ty.space().is_none() && all(1),
            },
            (Image(op, dim, texel), [I32, rest @ ..]) => {
                let (result, expected) = get_image_signature(op, dim.coordinate_count(), texel);
                result == (ty, inst.component_count.into()) && rest == expected
            }
            (Call(callee), _) => self.functions.get(callee).is_some_and(|callee| {
                callee.params == args[..]
                    && callee.returns == ty
                    && callee.return_component_count.max(1) == inst.component_count
            }),
            _ => false,
        }
    }
}

/// The result's type and component count, and the argument types after the descriptor index.
fn get_image_signature(op: ImageOp, count: usize, texel: Texel) -> ((Type, usize), Vec<Type>) {
    use Type::{F32, I32, Void};
    let channel = if texel == Texel::Float { F32 } else { I32 };
    match op {
        ImageOp::Fetch | ImageOp::Read => ((channel, 4), vec![I32; count]),
        ImageOp::Sample => ((channel, 4), [vec![I32], vec![F32; count]].concat()),
        ImageOp::Write => ((Void, 1), [vec![I32; count], vec![channel; 4]].concat()),
        ImageOp::Size | ImageOp::StorageSize => ((I32, count), Vec::new()),
    }
}

fn is_well_typed_atomic(op: AtomicOp, ty: Type, operands: &[Type]) -> bool {
    let is_word = |ty| matches!(ty, Type::I32 | Type::I64);
    match op {
        AtomicOp::Load => is_word(ty) && operands.is_empty(),
        AtomicOp::Store => ty == Type::Void && matches!(operands, &[value] if is_word(value)),
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => {
            matches!(ty, Type::F32 | Type::F64) && operands == [ty]
        }
        AtomicOp::CompareExchange => is_word(ty) && operands == [ty, ty],
        _ => is_word(ty) && operands == [ty],
    }
}

fn is_well_typed_terminator(function: &Function, body: &Body, terminator: &Terminator) -> bool {
    let operands_fit = match terminator {
        Terminator::Branch(condition, _) => body[*condition].ty == Type::Bool,
        Terminator::Switch { selector, cases, edges } => {
            let ty = body[*selector].ty;
            let distinct: rustc_hash::FxHashSet<_> =
                cases.iter().filter(|&&case| case <= ty.mask()).collect();
            ty.is_int() && edges.len() == cases.len() + 1 && distinct.len() == cases.len()
        }
        Terminator::Return(values) => has_types(
            body,
            values,
            std::iter::repeat_n(function.returns, function.return_component_count.into()),
        ),
        Terminator::Jump(_) | Terminator::Unreachable => true,
    };
    let param_types = |block: Block| body.blocks[block].params.iter().map(|&param| body[param].ty);
    operands_fit
        && terminator.edges().iter().all(|edge| has_types(body, &edge.args, param_types(edge.to)))
}

fn has_types(body: &Body, values: &[Value], types: impl Iterator<Item = Type>) -> bool {
    values.iter().map(|&value| body[value].ty).eq(types)
}
