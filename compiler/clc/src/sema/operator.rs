//! Operators: their operand and result types, and the IR operations that they lower to.

use super::{FloatPragmas, Result, Sema};
use crate::source::Span;
use crate::tree::{Expr, ExprKind, Operation};
use crate::types::{Scalar, Type};
use vulcl_ir::{Flags, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Complement,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    LogicalAnd,
    LogicalOr,
}

impl BinaryOperator {
    /// The IR operation on components of this type, if the operator takes them.
    pub(super) fn select_operation(self, scalar: Scalar) -> Option<Operation> {
        let (unsigned, signed, float) = match self {
            BinaryOperator::Add => (Op::Add, Op::Add, Some(Op::FAdd)),
            BinaryOperator::Sub => (Op::Sub, Op::Sub, Some(Op::FSub)),
            BinaryOperator::Mul => (Op::Mul, Op::Mul, Some(Op::FMul)),
            BinaryOperator::Div => (Op::UDiv, Op::SDiv, Some(Op::FDiv)),
            BinaryOperator::Rem => (Op::URem, Op::SRem, None),
            BinaryOperator::And | BinaryOperator::LogicalAnd => (Op::And, Op::And, None),
            BinaryOperator::Or | BinaryOperator::LogicalOr => (Op::Or, Op::Or, None),
            BinaryOperator::Xor => (Op::Xor, Op::Xor, None),
            BinaryOperator::Shl => (Op::Shl, Op::Shl, None),
            BinaryOperator::Shr => (Op::LShr, Op::AShr, None),
            BinaryOperator::Eq => (Op::Eq, Op::Eq, Some(Op::FEq)),
            BinaryOperator::Ne => (Op::Ne, Op::Ne, Some(Op::FNe)),
            BinaryOperator::Lt | BinaryOperator::Gt => (Op::ULt, Op::SLt, Some(Op::FLt)),
            BinaryOperator::Le | BinaryOperator::Ge => (Op::ULe, Op::SLe, Some(Op::FLe)),
        };
        let integer = if scalar.is_signed() { signed } else { unsigned };
        let op = if scalar.is_float() { float? } else { integer };
        Some(Operation {
            reversed: matches!(self, BinaryOperator::Gt | BinaryOperator::Ge),
            ..op.into()
        })
    }
}

impl Sema<'_> {
    pub fn check_unary(&mut self, operator: UnaryOperator, expr: Expr, span: Span) -> Result<Expr> {
        let value = self.convert_to_rvalue(expr)?;
        let ty = self.type_of(value);
        match (operator, ty) {
            (UnaryOperator::Not, Type::Number(..) | Type::Pointer(_)) => {
                let is_true = self.convert_to_bool(value);
                let fails = self.build_operation_with_constant(Op::Xor, is_true, 1);
                Ok(self.convert_comparison_result(fails, ty))
            }
            (UnaryOperator::Plus, Type::Number(..)) => Ok(self.promote_integer(value)),
            (UnaryOperator::Minus, Type::Number(scalar, _)) if scalar.is_float() => {
                Ok(self.build_operation(Op::FNeg, ty, &[value], span))
            }
            (UnaryOperator::Minus, Type::Number(..)) => {
                let zero = self.build_constant(Type::INT, 0, span);
                self.check_binary(BinaryOperator::Sub, zero, value, span)
            }
            (UnaryOperator::Complement, Type::Number(scalar, _)) if !scalar.is_float() => {
                let value = self.promote_integer(value);
                Ok(self.build_operation_with_constant(Op::Xor, value, u64::MAX))
            }
            _ => self
                .fail(span, format!("invalid operand {} to a unary operator", self.quote_type(ty))),
        }
    }

    pub(super) fn promote_integer(&mut self, value: Expr) -> Expr {
        match self.type_of(value) {
            Type::Number(scalar, 1) => self.convert_components(value, scalar.promoted()),
            _ => value,
        }
    }

    /// What a test on `operands` gives: an `int` 0 or 1, or a vector of 0 and -1.
    pub(super) fn convert_comparison_result(&mut self, is_true: Expr, operands: Type) -> Expr {
        match operands {
            Type::Number(scalar, components @ 2..) => self.build_operation(
                Op::SExt,
                Type::Number(scalar.mask_type(), components),
                &[is_true],
                self.span_of(is_true),
            ),
            _ => self.convert_components(is_true, Scalar::Int),
        }
    }

    pub fn check_binary(
        &mut self,
        operator: BinaryOperator,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Result<Expr> {
        let (left, right) = (self.convert_to_rvalue(left)?, self.convert_to_rvalue(right)?);
        let (a, b) = (self.type_of(left), self.type_of(right));
        let result = match operator {
            BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr
                if !a.is_vector() && !b.is_vector() =>
            {
                Some(self.build_short_circuit(
                    operator == BinaryOperator::LogicalOr,
                    left,
                    right,
                    span,
                )?)
            }
            _ if a.is_pointer() || b.is_pointer() => {
                self.check_pointer_operands(operator, left, right, span)?
            }
            BinaryOperator::Shl | BinaryOperator::Shr => {
                self.build_shift(operator, left, right, span)
            }
            _ => self.build_arithmetic(operator, left, right, span),
        };
        result.map_or_else(
            || self.report_operand_types("invalid operands to a binary operator", a, b, span),
            Ok,
        )
    }

    fn report_operand_types<T>(&mut self, text: &str, a: Type, b: Type, span: Span) -> Result<T> {
        self.fail(span, format!("{text}: {} and {}", self.quote_type(a), self.quote_type(b)))
    }

    /// The type that the usual arithmetic conversions give two numbers.
    fn find_common_type(&self, left: Expr, right: Expr) -> Option<Type> {
        let (Type::Number(a, m), Type::Number(b, n)) = (self.type_of(left), self.type_of(right))
        else {
            return None;
        };
        // A scalar may not outrank a vector's components, but a constant may be written in any width.
        let joins = |component: Scalar, scalar: Scalar, value| match (
            component.is_float(),
            scalar.is_float(),
        ) {
            (true, false) => true,
            (false, true) => false,
            _ => scalar.bytes() <= component.bytes() || self.tree.as_constant(value).is_some(),
        };
        match (m, n) {
            (1, 1) => Some(Type::Number(a.max(b).promoted(), 1)),
            (_, 1) => joins(a, b, right).then_some(Type::Number(a, m)),
            (1, _) => joins(b, a, left).then_some(Type::Number(b, n)),
            _ => ((a, m) == (b, n)).then_some(Type::Number(a, m)),
        }
    }

    fn build_arithmetic(
        &mut self,
        operator: BinaryOperator,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Option<Expr> {
        let ty = self.find_common_type(left, right)?;
        let mut scalar = ty.component_type()?;
        let mut operands = [left, right].map(|operand| self.convert_components(operand, scalar));
        if matches!(operator, BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr) {
            operands = operands.map(|operand| self.convert_to_bool(operand));
            scalar = Scalar::Bool;
        }
        let operation = operator.select_operation(scalar)?;
        if operation.op.is_comparison() || scalar == Scalar::Bool {
            let is_true = self.build_operation(
                operation,
                Type::Number(Scalar::Bool, ty.component_count()),
                &operands,
                span,
            );
            return Some(self.convert_comparison_result(is_true, ty));
        }
        let flags = self.select_arithmetic_flags(operation.op, ty);
        Some(self.build_operation(Operation { flags, ..operation }, ty, &operands, span))
    }

    fn select_arithmetic_flags(&self, op: Op, ty: Type) -> Flags {
        let mut flags = Flags::empty();
        match op {
            Op::Add | Op::Sub | Op::Mul => {
                flags.set(Flags::NO_SIGNED_WRAP, ty == Type::INT || ty == Type::LONG);
            }
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
                let FloatPragmas { allow_contraction, allow_relaxed } = self.pragmas.float;
                flags.set(Flags::CONTRACT, allow_contraction && op != Op::FDiv);
                flags.set(Flags::RELAXED, allow_contraction && allow_relaxed);
                // With relaxed math, the Vulkan driver fuses such operations itself.
                let options = &self.dialect.options;
                flags.set(
                    Flags::MAD,
                    flags == Flags::CONTRACT && options.mad_enable && !options.unsafe_math,
                );
            }
            _ => {}
        }
        flags
    }

    /// Only the low bits of the count are used.
    fn build_shift(
        &mut self,
        operator: BinaryOperator,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Option<Expr> {
        let value = self.promote_integer(left);
        let (ty, count_type) = (self.type_of(value), self.type_of(right));
        let (scalar, count_scalar) = (ty.component_type()?, count_type.component_type()?);
        if count_scalar.is_float()
            || (count_type.is_vector() && count_type.component_count() != ty.component_count())
        {
            return None;
        }
        let operation = operator.select_operation(scalar)?;
        let count = self.convert_components(right, scalar);
        let count =
            self.build_operation_with_constant(Op::And, count, u64::from(scalar.ir().bits() - 1));
        Some(self.build_operation(operation, ty, &[value, count], span))
    }

    fn build_short_circuit(
        &mut self,
        short_circuit_value: bool,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Result<Expr> {
        let (left, right) = (self.check_condition(left)?, self.check_condition(right)?);
        let is_true = match self.tree.as_constant(left) {
            Some(bit) if (bit != 0) == short_circuit_value => left,
            Some(_) => right,
            None => self.add_node(
                ExprKind::ShortCircuit(short_circuit_value, left, right),
                Type::BOOL,
                span,
            ),
        };
        Ok(self.convert_comparison_result(is_true, Type::INT))
    }

    pub fn check_conditional(
        &mut self,
        test: Expr,
        yes: Expr,
        no: Expr,
        span: Span,
    ) -> Result<Expr> {
        let (test, yes, no) = (
            self.convert_to_rvalue(test)?,
            self.convert_to_rvalue(yes)?,
            self.convert_to_rvalue(no)?,
        );
        let (a, b) = (self.type_of(yes), self.type_of(no));
        if self.type_of(test).is_vector() {
            return self.check_vector_conditional(test, yes, no, span);
        }
        let test = self.check_condition(test)?;
        let common = match (a, b) {
            (Type::Void, _) | (_, Type::Void) => Some(Type::Void),
            (Type::Number(..), Type::Number(..)) => self.find_common_type(yes, no),
            (Type::Pointer(_), _) | (_, Type::Pointer(_)) => {
                self.find_composite_pointer_type(yes, no, span)
            }
            _ => (a == b).then_some(a),
        };
        let Some(ty) = common else {
            return self.report_operand_types("incompatible operands of '?:'", a, b, span);
        };
        let (yes, no) = (self.convert_value(yes, ty), self.convert_value(no, ty));
        Ok(match self.tree.as_constant(test) {
            Some(0) => no,
            Some(_) => yes,
            None => self.add_node(ExprKind::Conditional(test, yes, no), ty, span),
        })
    }

    /// `test ?: no`, which evaluates `test` once.
    pub fn check_binary_conditional(&mut self, test: Expr, no: Expr, span: Span) -> Result<Expr> {
        let test = self.convert_to_rvalue(test)?;
        let (first, again) = self.evaluate_once(test)?;
        self.check_conditional(first, again, no, span)
    }

    /// Two expressions for one value: the first evaluates it, and the second then repeats it.
    pub(super) fn evaluate_once(&mut self, value: Expr) -> Result<(Expr, Expr)> {
        let (ty, span) = (self.type_of(value), self.span_of(value));
        if self.tree.as_constant(value).is_some() {
            return Ok((value, value));
        }
        self.require_private_object(ty, span)?;
        let saved = self.add_temporary(ty, span);
        Ok((self.assign_variable(saved, value, span), self.load_variable(saved, span)))
    }

    /// `?:` on a vector, whose components choose by their highest bits.
    fn check_vector_conditional(
        &mut self,
        test: Expr,
        yes: Expr,
        no: Expr,
        span: Span,
    ) -> Result<Expr> {
        let (mask, a, b) = (self.type_of(test), self.type_of(yes), self.type_of(no));
        let common = match (a, b) {
            (Type::Number(a, 1), Type::Number(b, 1)) => {
                Some(Type::Number(a.max(b), mask.component_count()))
            }
            _ => self.find_common_type(yes, no),
        };
        let Some(ty @ Type::Number(scalar, _)) = common else {
            return self.report_operand_types("incompatible operands of '?:'", a, b, span);
        };
        let fits = |component: &Scalar| {
            !component.is_float()
                && component.bytes() == scalar.bytes()
                && mask.component_count() == ty.component_count()
        };
        let Some(component) = mask.component_type().filter(fits).filter(|_| scalar != Scalar::Bool)
        else {
            let rule = "the condition of '?:' must be an integer vector of the result's shape";
            return self.report_operand_types(rule, mask, ty, span);
        };
        let signed = self.convert_components(test, component.mask_type());
        let chosen = self.build_operation_with_constant(Op::SLt, signed, 0);
        let (yes, no) = (self.convert_components(yes, scalar), self.convert_components(no, scalar));
        Ok(self.build_operation(Op::Select, ty, &[chosen, yes, no], span))
    }

    pub fn check_comma(&mut self, first: Expr, second: Expr, span: Span) -> Result<Expr> {
        let (first, second) =
            (self.check_discarded_expression(first)?, self.convert_to_rvalue(second)?);
        Ok(self.add_node(ExprKind::Comma(first, second), self.type_of(second), span))
    }
}
