//! The `__builtin_` functions that need custom type checking. The library defines the others.

use super::{BinaryOperator, Result, Sema};
use crate::source::Span;
use crate::tree::{Expr, ExprKind, Exprs};
use crate::types::{QualifiedType, Scalar, Type};

impl Sema<'_> {
    /// Checks a call of `__builtin_` and this name, unless that is an ordinary call.
    pub(super) fn check_clang_builtin(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Option<Result<Expr>> {
        let special = |this: &mut Self, is_float: bool, value: f32| {
            let value = this.build_constant(Type::FLOAT, value.to_bits().into(), span);
            let is_double = !is_float && this.dialect.has_scalar(Scalar::Double);
            Ok(if is_double { this.convert_value(value, Type::DOUBLE) } else { value })
        };
        Some(match (name, arguments) {
            ("inf" | "huge_val", []) => special(self, false, f32::INFINITY),
            ("inff" | "huge_valf", []) => special(self, true, f32::INFINITY),
            ("nan" | "nanf", [_]) => special(self, name == "nanf", f32::NAN),
            ("expect", &[value, _])
            | ("expect_with_probability", &[value, _, _])
            | ("unpredictable", &[value]) => self.convert_implicitly(value, Type::LONG),
            ("assume_aligned", &[pointer, _, ..]) => self.convert_to_void_pointer(pointer, span),
            ("nontemporal_load", &[pointer]) => self
                .check_dereference(pointer, span)
                .and_then(|lvalue| self.convert_to_rvalue(lvalue)),
            ("nontemporal_store", &[value, pointer]) => {
                self.check_dereference(pointer, span).and_then(|lvalue| {
                    let store = self.check_assignment(lvalue, value, span)?;
                    self.check_cast(store, Type::Void, span)
                })
            }
            ("elementwise_abs", &[value]) if let Type::Number(scalar, _) = self.type_of(value) => {
                let result = self.call_library(
                    if scalar.is_float() { "fabs" } else { "abs" },
                    &[value],
                    span,
                );
                result.map(|result| self.convert_components(result, scalar))
            }
            ("constant_p", &[value]) => {
                Ok(self.build_constant(Type::INT, self.is_constant(value).into(), span))
            }
            ("prefetch", &[pointer, ..]) => self.check_cast(pointer, Type::Void, span),
            ("assume", [_]) | ("unreachable", []) => {
                let nothing = self.build_constant(Type::INT, 0, span);
                self.check_cast(nothing, Type::Void, span)
            }
            ("shufflevector", &[a, b, ref components @ ..]) => {
                self.check_shuffle_vector(a, b, components, span)
            }
            _ if self.dialect.builtins.contains(&format!("__builtin_{name}")) => return None,
            _ => return self.check_library_alias(name, arguments, span),
        })
    }

    /// `__builtin_sqrtf` and the like: the library's function, for the type that the suffix gives.
    fn check_library_alias(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Option<Result<Expr>> {
        let find_function = |name| {
            let name = match name {
                "nearbyint" | "roundeven" => "rint",
                "scalbn" => "ldexp",
                "bitreverse" => "bit_reverse",
                name => name,
            };
            self.dialect.builtins.contains(name).then_some(name)
        };
        if name == "printf" {
            return self.check_special_call(name, arguments, span);
        }
        if let Some(function) = find_function(name.strip_prefix("elementwise_").unwrap_or(name)) {
            return Some(self.call_library(function, arguments, span));
        }
        let (function, scalar) =
            [("f", Scalar::Float), ("f16", Scalar::Half), ("l", Scalar::Double)]
                .into_iter()
                .find_map(|(suffix, scalar)| {
                    Some((find_function(name.strip_suffix(suffix)?)?, scalar))
                })?;
        let convert = |(index, &argument): (usize, &Expr)| match self.type_of(argument) {
            Type::Number(from, 1) if from.is_float() || index == 0 => {
                self.convert_components(argument, scalar)
            }
            _ => argument,
        };
        let arguments: Exprs = arguments.iter().enumerate().map(convert).collect();
        Some(self.call_library(function, &arguments, span))
    }

    /// A pointer as one to `void` in the same space.
    fn convert_to_void_pointer(&mut self, pointer: Expr, span: Span) -> Result<Expr> {
        let lvalue = self.check_dereference(pointer, span)?;
        let void = QualifiedType::from(Type::Void).in_space(self.tree[lvalue].ty.space());
        let ty = self.tree.types.pointer_to(void);
        Ok(self.convert_value(pointer, ty))
    }

    fn check_shuffle_vector(
        &mut self,
        a: Expr,
        b: Expr,
        components: &[Expr],
        span: Span,
    ) -> Result<Expr> {
        let ty = self.type_of(a);
        let (Type::Number(scalar, width @ 2..), 2..=4 | 8 | 16) = (ty, components.len()) else {
            return self.fail(
                span,
                "'__builtin_shufflevector' takes two vectors and 2, 3, 4, 8 or 16 indices",
            );
        };
        let b = self.convert_implicitly(b, ty)?;
        let both = self.add_node(
            ExprKind::Vector(Exprs::from(&[a, b])),
            Type::Number(scalar, 2 * width),
            span,
        );
        let mut index = |&component: &Expr| match self.evaluate_integer_constant(component)? {
            index if (-1..2 * i128::from(width)).contains(&index) => Ok(index.max(0) as u8),
            _ => self.fail(
                self.span_of(component),
                "shuffle index is out of range for the two input vectors",
            ),
        };
        let components = components.iter().map(&mut index).collect::<Result<_>>()?;
        Ok(self.build_swizzle(both, components, span))
    }

    /// `__builtin_convertvector`.
    pub fn check_convert_vector(&mut self, expr: Expr, to: Type, span: Span) -> Result<Expr> {
        let value = self.convert_to_rvalue(expr)?;
        self.require_arithmetic(to, span)?;
        match (self.type_of(value), to) {
            (Type::Number(_, m), Type::Number(scalar, n)) if m == n => {
                Ok(self.convert_components(value, scalar))
            }
            _ => self.fail(
                span,
                "'__builtin_convertvector' requires vectors with the same number of components",
            ),
        }
    }

    /// One `[index]` of `__builtin_offsetof`: the element's type and offset.
    pub fn add_element_offset(
        &mut self,
        array: QualifiedType,
        offset: Expr,
        index: Expr,
    ) -> Result<(QualifiedType, Expr)> {
        let span = self.span_of(index);
        let Some((element, _)) = self.tree.types.as_array(array) else {
            return self.fail(span, format!("cannot subscript {}", self.quote_type(array.ty)));
        };
        let (index, size) =
            (self.convert_implicitly(index, Type::ULONG)?, self.check_sizeof(element, span)?);
        let bytes = self.check_binary(BinaryOperator::Mul, index, size, span)?;
        Ok((element, self.check_binary(BinaryOperator::Add, offset, bytes, span)?))
    }
}
