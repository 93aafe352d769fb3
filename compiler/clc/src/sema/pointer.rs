//! Arithmetic and comparisons on pointers.

use super::{BinaryOperator, Result, Sema};
use crate::source::Span;
use crate::tree::{Expr, ExprKind};
use crate::types::{AddressSpace, QualifiedType, Scalar, Type};
use crate::warning::Warning;
use vulcl_ir::Op;

impl Sema<'_> {
    /// Gives `None` if the operator does not take these operands.
    pub(super) fn check_pointer_operands(
        &mut self,
        operator: BinaryOperator,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Result<Option<Expr>> {
        let (a, b) = (self.type_of(left), self.type_of(right));
        Ok(match operator {
            BinaryOperator::Add | BinaryOperator::Sub if b.is_integer() => Some(
                self.build_pointer_offset(left, right, operator == BinaryOperator::Sub, span)?,
            ),
            BinaryOperator::Add if a.is_integer() => {
                Some(self.build_pointer_offset(right, left, false, span)?)
            }
            BinaryOperator::Sub if a.is_pointer() && b.is_pointer() => {
                self.build_pointer_difference(left, right, span)?
            }
            _ => {
                let comparison = operator
                    .select_operation(Scalar::Ulong)
                    .filter(|operation| operation.op.is_comparison());
                comparison.and_then(|operation| {
                    let ty = self.find_composite_pointer_type(left, right, span)?;
                    let operands = [left, right].map(|operand| self.convert_value(operand, ty));
                    let is_true = self.build_operation(operation, Type::BOOL, &operands, span);
                    Some(self.convert_comparison_result(is_true, ty))
                })
            }
        })
    }

    /// The size of what a pointer points to. For `void` it is 1.
    fn check_pointee_size(&mut self, pointer: Expr, span: Span) -> Result<u64> {
        let pointee =
            self.tree.types.pointee(self.type_of(pointer)).map_or(Type::Void, |pointee| pointee.ty);
        if pointee != Type::Void {
            self.require_complete(pointee, span)?;
        }
        Ok(self.tree.types.size(pointee))
    }

    pub(super) fn build_pointer_offset(
        &mut self,
        pointer: Expr,
        count: Expr,
        back: bool,
        span: Span,
    ) -> Result<Expr> {
        let stride = self.check_pointee_size(pointer, span)?;
        let count = self.convert_value(count, Type::LONG);
        let scale = self.build_constant(
            Type::LONG,
            if back { stride.wrapping_neg() } else { stride },
            span,
        );
        let bytes = match self.tree.as_constant(count).map(|bits| i32::try_from(bits as i64)) {
            // A huge count stays a product, which checked mode keeps from wrapping.
            Some(Err(_)) => self.add_node(
                ExprKind::Apply(Op::Mul.into(), [count, scale][..].into()),
                Type::LONG,
                span,
            ),
            _ => self.build_operation(Op::Mul, Type::LONG, &[count, scale], span),
        };
        Ok(self.build_operation(Op::PtrAdd, self.type_of(pointer), &[pointer, bytes], span))
    }

    fn build_pointer_difference(
        &mut self,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Result<Option<Expr>> {
        let stride = self.check_pointee_size(left, span)?;
        if stride != self.check_pointee_size(right, span)? {
            return Ok(None);
        }
        let Some(ty) = self.find_composite_pointer_type(left, right, span) else { return Ok(None) };
        let addresses = [left, right].map(|pointer| {
            let pointer = self.convert_value(pointer, ty);
            self.convert_value(pointer, Type::LONG)
        });
        let bytes = self.build_operation(Op::Sub, Type::LONG, &addresses, span);
        Ok(Some(match stride.is_power_of_two() {
            true => self.build_operation_with_constant(Op::AShr, bytes, stride.ilog2().into()),
            false => self.build_operation_with_constant(Op::SDiv, bytes, stride),
        }))
    }

    /// The composite type of two operands, at least one of which is a pointer.
    pub(super) fn find_composite_pointer_type(
        &mut self,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Option<Type> {
        let (a, b) = (self.type_of(left), self.type_of(right));
        let (x, y) = match (self.tree.types.pointee(a), self.tree.types.pointee(b)) {
            (Some(_), _) if a == b || self.is_null_pointer_constant(right) => return Some(a),
            (_, Some(_)) if self.is_null_pointer_constant(left) => return Some(b),
            (Some(x), Some(y)) => (x, y),
            _ if a.is_integer() || b.is_integer() => {
                let (integer, pointer) = if a.is_integer() { (a, b) } else { (b, a) };
                self.warn_about_conversion(integer, pointer, Warning::IntConversion, span);
                return Some(pointer);
            }
            _ => return None,
        };
        let encloses_both = |&space: &AddressSpace| {
            self.is_space_convertible(x.space(), space)
                && self.is_space_convertible(y.space(), space)
        };
        let space = [x.space(), y.space()].into_iter().find(encloses_both)?;
        let types = &self.tree.types;
        let pointee = if types.are_compatible(x.ty, y.ty) {
            if types.align(x) <= types.align(y) { x } else { y }
        } else {
            if x.ty != Type::Void && y.ty != Type::Void {
                self.warn_about_conversion(a, b, Warning::DistinctPointerTypes, span);
            }
            QualifiedType::from(Type::Void)
        };
        Some(
            self.tree
                .types
                .pointer_to(pointee.as_subobject_of(x).as_subobject_of(y).in_space(space)),
        )
    }
}
