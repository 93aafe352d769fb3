//! Lowers expressions to the values of their components.

use super::function::Lowering;
use crate::tree::{Expr, ExprKind, Operation};
use crate::types::Type;
use smallvec::SmallVec;
use vulcl_ir::{self as ir, Inst, Value, Values};

/// Component `index` of `operand`. A scalar is broadcast.
pub(super) fn get_component(operand: &Values, index: u8) -> Value {
    operand[usize::from(index).min(operand.len() - 1)]
}

impl Lowering<'_, '_> {
    /// Gives the instructions that follow the position of an expression.
    pub fn set_location(&mut self, expr: Expr) {
        self.b.location = self.symbols.location(self.tree[expr].span);
    }

    pub fn lower_scalar(&mut self, expr: Expr) -> Value {
        self.lower_value(expr)[0]
    }

    /// An aggregate is only evaluated, and gives no values.
    pub fn lower_value(&mut self, mut expr: Expr) -> Values {
        let ty = self.tree[expr].ty.ty;
        if ty.is_aggregate() {
            self.lower_address(expr);
            return Values::new();
        }
        if self.exceeds_operation_limit() {
            return self.create_undefined(ty);
        }
        // Chains such as `a + b + c` lean left and may be of any length, so they take no recursion.
        let outer_links = self.chain.len();
        while let Some(first) = self.find_chain_operand(expr) {
            self.chain.push(expr);
            expr = first;
        }
        let mut values = self.lower_primary(expr);
        while self.chain.len() > outer_links
            && let Some(link) = self.chain.pop()
        {
            if self.exceeds_operation_limit() {
                self.chain.truncate(outer_links);
                return self.create_undefined(ty);
            }
            self.lower_chain_operator(link, &mut values);
        }
        values
    }

    pub fn create_undefined(&mut self, ty: Type) -> Values {
        (0..ty.component_count()).map(|_| self.b.body.undef(self.tree.types.ir(ty))).collect()
    }

    fn find_chain_operand(&self, expr: Expr) -> Option<Expr> {
        match self.tree[expr].kind {
            ExprKind::Apply(_, ref operands) => Some(operands[0]),
            ExprKind::Retype(first) | ExprKind::Comma(first, _) => Some(first),
            _ => None,
        }
    }

    /// Replaces `values`, the first operand of `expr`, with its result.
    fn lower_chain_operator(&mut self, expr: Expr, values: &mut Values) {
        let ty = self.tree[expr].ty.ty;
        // A scalar fills a vector, and `void` drops all.
        if values.len() != usize::from(ty.component_count())
            && !matches!(self.tree[expr].kind, ExprKind::Comma(..))
        {
            *values = (0..ty.component_count()).map(|index| get_component(values, index)).collect();
        }
        match self.tree[expr].kind {
            ExprKind::Apply(operation, ref operands) => {
                let mut operand =
                    |index| operands.get(index).map(|&operand| self.lower_value(operand));
                let (second, third) = (operand(1), operand(2));
                self.set_location(expr);
                let result = self.tree.types.ir(ty);
                for (value, index) in values.iter_mut().zip(0..) {
                    let of = |operand: &Option<Values>| {
                        operand
                            .as_ref()
                            .map_or(*value, |components| get_component(components, index))
                    };
                    let mut arguments = [*value, of(&second), of(&third)];
                    *value =
                        self.emit_operation(operation, result, &mut arguments[..operands.len()]);
                }
            }
            ExprKind::Comma(_, second) => *values = self.lower_value(second),
            _ => {}
        }
    }

    fn emit_operation(
        &mut self,
        operation: Operation,
        ty: ir::Type,
        arguments: &mut [Value],
    ) -> Value {
        let Operation { op, flags, reversed } = operation;
        if reversed {
            arguments.reverse();
        }
        let key = (op, self.b.ty(arguments[0]), ty);
        if let Some(&(_, function)) = self.tree.libcalls.iter().find(|entry| entry.0 == key) {
            return self.emit_call(function, arguments)[0];
        }
        self.b.push(Inst { flags, ..Inst::new(op, ty, arguments) })
    }

    fn lower_primary(&mut self, expr: Expr) -> Values {
        let ty = self.tree[expr].ty.ty;
        let component_type = self.tree.types.ir(ty);
        match self.tree[expr].kind {
            _ if ty.is_aggregate() => self.lower_value(expr),
            ExprKind::Constant(bits) => SmallVec::from([self.b.constant(component_type, bits)]),
            ExprKind::Load(address) => {
                let target = self.lower_access(address);
                self.load_access(&target)
            }
            ExprKind::AddressOf(address) => {
                let address = self.lower_address(address);
                SmallVec::from([self.materialize_address(address)])
            }
            ExprKind::Swizzle(vector, ref components) => {
                let values = self.lower_value(vector);
                components.iter().map(|&index| get_component(&values, index)).collect()
            }
            ExprKind::Reinterpret(operand) => {
                let parts = self.lower_value(operand);
                let offsets = (0..ty.component_count())
                    .map(|index| u32::from(index) * component_type.bytes());
                offsets.map(|offset| self.b.gather_bytes(&parts, offset, component_type)).collect()
            }
            ExprKind::Vector(ref parts) => {
                parts.iter().flat_map(|&part| self.lower_value(part)).collect()
            }
            ExprKind::ShortCircuit(..) => self.lower_conditional(expr, [1, 0], |this, bit| {
                SmallVec::from([this.b.constant(component_type, bit)])
            }),
            ExprKind::Conditional(condition, yes, no) => {
                self.lower_conditional(condition, [yes, no], Self::lower_value)
            }
            ExprKind::Assign(address, value) => {
                let values = self.lower_value(value);
                let target = self.lower_access(address);
                self.store_access(&target, &values);
                values
            }
            ExprKind::Update { lvalue: address, operand, result, postfix } => {
                let operand = self.lower_value(operand);
                let target = self.lower_access(address);
                let old = self.load_access(&target);
                self.update = [old.clone(), operand];
                let new = self.lower_value(result);
                self.store_access(&target, &new);
                if postfix { old } else { new }
            }
            ExprKind::Old => self.update[0].clone(),
            ExprKind::Operand => self.update[1].clone(),
            ExprKind::Call(function, ref arguments) => self.lower_call(expr, function, arguments),
            ExprKind::Printf(ref arguments) => SmallVec::from([self.lower_printf(expr, arguments)]),
            ExprKind::Statements(ref statements, result) => {
                self.lower_statements(statements);
                self.ensure_open_block();
                result.map(|result| self.lower_value(result)).unwrap_or_default()
            }
            _ => unreachable!("semantic analysis loads every lvalue and calls every function"),
        }
    }

    /// Lowers one of two arms by a `bool`, and joins their values.
    pub fn lower_conditional<Arm>(
        &mut self,
        condition: Expr,
        arms: [Arm; 2],
        mut lower: impl FnMut(&mut Self, Arm) -> Values,
    ) -> Values {
        let [yes, no, after] = [(); 3].map(|()| self.create_block());
        self.lower_branch(condition, yes, no);
        let mut results = Values::new();
        for (block, arm) in [yes, no].into_iter().zip(arms) {
            self.b.block = block;
            results = lower(self, arm);
            self.b.jump(after, &results);
        }
        self.b.block = after;
        results.iter().map(|&result| self.b.body.add_param(after, self.b.body[result].ty)).collect()
    }
}
