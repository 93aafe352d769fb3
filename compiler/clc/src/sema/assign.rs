//! Assignments, and the lvalues that take them.

use super::{BinaryOperator, Result, Sema};
use crate::source::Span;
use crate::tree::{Expr, ExprKind};
use crate::types::{AddressSpace, Type};

impl Sema<'_> {
    /// The type of an lvalue that may be assigned to.
    pub(super) fn check_modifiable_lvalue(&mut self, lvalue: Expr, span: Span) -> Result<Type> {
        let ty = self.tree[lvalue].ty;
        let has_repeats = |components: &[u8]| {
            (1..components.len()).any(|i| components[..i].contains(&components[i]))
        };
        let reason = match (&self.tree[lvalue].kind, ty.ty) {
            _ if !self.is_lvalue(lvalue) => "the expression is not an lvalue",
            _ if ty.space() == AddressSpace::Constant => {
                "the object is in the constant address space"
            }
            _ if ty.is_read_only() => "the object is const",
            (ExprKind::Swizzle(_, components), _) if has_repeats(components) => {
                "the swizzle repeats a component"
            }
            (_, Type::Record(id)) if self.tree.types.records[id].has_const_member => {
                "the object has a const member"
            }
            (_, Type::Array(_)) => "the object is an array",
            (_, Type::Void) => "the object is void",
            (_, Type::Image(_) | Type::Sampler) if !self.dialect.in_library => {
                "images and samplers are immutable"
            }
            _ => return self.require_readable(ty.ty, span).map(|()| ty.ty),
        };
        let quoted = self.quote_type(ty.ty);
        self.fail(span, format!("cannot assign to an expression of type {quoted}: {reason}"))
    }

    pub fn check_assignment(&mut self, lvalue: Expr, value: Expr, span: Span) -> Result<Expr> {
        let ty = self.check_modifiable_lvalue(lvalue, span)?;
        let value = self.convert_implicitly(value, ty)?;
        Ok(self.add_node(ExprKind::Assign(lvalue, value), ty, span))
    }

    /// A compound assignment, or `++` or `--`.
    pub fn check_compound_assignment(
        &mut self,
        operator: BinaryOperator,
        lvalue: Expr,
        operand: Expr,
        postfix: bool,
        span: Span,
    ) -> Result<Expr> {
        let ty = self.check_modifiable_lvalue(lvalue, span)?;
        let operand = self.convert_to_rvalue(operand)?;
        let old = self.add_node(ExprKind::Old, ty, span);
        let operand_reference = match self.tree.as_constant(operand) {
            Some(_) => operand,
            None => self.add_node(ExprKind::Operand, self.type_of(operand), span),
        };
        let result = self.check_binary(operator, old, operand_reference, span)?;
        let result = self.convert_implicitly(result, ty)?;
        Ok(self.add_node(ExprKind::Update { lvalue, operand, result, postfix }, ty, span))
    }
}
