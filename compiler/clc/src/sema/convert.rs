//! Conversions: from lvalues to values, between types as assignment allows, and by casts.

use super::{Result, Sema};
use crate::source::Span;
use crate::tree::{Expr, ExprKind, Exprs, Operation};
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Scalar, Type};
use crate::warning::Warning;
use vulcl_ir::Op;

impl Sema<'_> {
    /// Rejects values of a type that the device only stores, or lacks.
    pub fn require_arithmetic(&mut self, ty: Type, span: Span) -> Result<()> {
        match self.dialect.describe_missing_type(ty) {
            Some(requirement) => {
                self.fail(span, format!("type {} needs {requirement}", self.quote_type(ty)))
            }
            None => Ok(()),
        }
    }

    /// The value of an expression: an lvalue is loaded, and an array becomes a pointer.
    pub fn convert_to_rvalue(&mut self, expr: Expr) -> Result<Expr> {
        let (ty, span) = (self.tree[expr].ty, self.span_of(expr));
        if let ExprKind::Callee(name) = self.tree[expr].kind {
            let name = self.spelling(name);
            return self
                .fail(span, format!("'{name}' must be called: function pointers are not allowed"));
        }
        if !self.tree.is_object_reference(expr) {
            return Ok(expr);
        }
        if let Some((element, _)) = self.tree.types.as_array(ty) {
            let pointer = self.tree.types.pointer_to(element);
            return Ok(self.add_node(ExprKind::AddressOf(expr), pointer, span));
        }
        self.require_readable(ty.ty, span)?;
        self.record_read(expr);
        let known =
            self.find_constant_initializer(expr).and_then(|value| self.tree.as_constant(value));
        Ok(self.add_node(known.map_or(ExprKind::Load(expr), ExprKind::Constant), ty.ty, span))
    }

    pub(super) fn require_readable(&mut self, ty: Type, span: Span) -> Result<()> {
        match ty {
            Type::Atomic(_) => {
                self.fail(span, "an atomic object can only be accessed through atomic functions")
            }
            Type::Record(_) => self.require_private_object(ty, span),
            _ => self.require_arithmetic(ty, span),
        }
    }

    /// Records that this use of an lvalue neither writes it nor takes its address.
    pub(super) fn record_read(&mut self, mut lvalue: Expr) {
        loop {
            match self.tree[lvalue].kind {
                ExprKind::Member(whole, _)
                | ExprKind::Index(whole, _)
                | ExprKind::Swizzle(whole, _) => lvalue = whole,
                ExprKind::Variable(id) => {
                    let escapes = &mut self.tree.variables[id].escape_count;
                    return *escapes = escapes.saturating_sub(1);
                }
                _ => return,
            }
        }
    }

    /// An expression that is evaluated for its effects alone.
    pub fn check_discarded_expression(&mut self, expr: Expr) -> Result<Expr> {
        let value = self.convert_to_rvalue(expr)?;
        Ok(if self.type_of(value).is_aggregate() {
            self.change_type(value, Type::Void)
        } else {
            value
        })
    }

    /// Whether a scalar is other than zero, as a `bool`.
    pub fn check_condition(&mut self, expr: Expr) -> Result<Expr> {
        let value = self.convert_to_rvalue(expr)?;
        match self.type_of(value) {
            Type::Number(_, 1) | Type::Pointer(_) => Ok(self.convert_to_bool(value)),
            ty => {
                let text = format!("a condition must be a scalar, not {}", self.quote_type(ty));
                self.fail(self.span_of(expr), text)
            }
        }
    }

    /// A `bool` for each component of a number or pointer.
    pub(super) fn convert_to_bool(&mut self, value: Expr) -> Expr {
        let is_bool = |expr| self.type_of(expr).component_type() == Some(Scalar::Bool);
        match self.tree[value].kind {
            _ if is_bool(value) => value,
            ExprKind::Apply(Operation { op: Op::ZExt | Op::SExt, .. }, ref from)
                if is_bool(from[0]) =>
            {
                from[0]
            }
            _ if self.tree.types.ir(self.type_of(value)).is_float() => {
                self.build_operation_with_constant(Op::FNe, value, 0)
            }
            _ => self.build_operation_with_constant(Op::Ne, value, 0),
        }
    }

    /// The same bits as another type, or one scalar in each component of a vector.
    pub(super) fn change_type(&mut self, value: Expr, to: Type) -> Expr {
        match self.tree.as_constant(value) {
            _ if self.type_of(value) == to => value,
            Some(bits) if to.component_count() == 1 => {
                self.build_constant(to, bits, self.span_of(value))
            }
            _ => self.add_node(ExprKind::Retype(value), to, self.span_of(value)),
        }
    }

    /// Converts each component of a number.
    pub(super) fn convert_components(&mut self, value: Expr, to: Scalar) -> Expr {
        let Type::Number(from, components) = self.type_of(value) else { return value };
        let ty = Type::Number(to, components);
        let op = match (from.is_float(), to.is_float()) {
            _ if from.ir() == to.ir() => return self.change_type(value, ty),
            _ if to == Scalar::Bool => return self.convert_to_bool(value),
            (false, true) if from == Scalar::Bool => {
                let number = self.convert_components(value, Scalar::Int);
                return self.convert_components(number, to);
            }
            (true, true) => Op::FConvert,
            (true, false) if to.is_signed() => Op::FToS,
            (true, false) => Op::FToU,
            (false, true) if from.is_signed() => Op::SToF,
            (false, true) => Op::UToF,
            (false, false) if to.ir().bits() < from.ir().bits() => Op::Trunc,
            (false, false) if from.is_signed() => Op::SExt,
            (false, false) => Op::ZExt,
        };
        self.build_operation(op, ty, &[value], self.span_of(value))
    }

    /// Converts between types for which [`Self::is_castable`] holds.
    pub(super) fn convert_value(&mut self, value: Expr, to: Type) -> Expr {
        let (from, span) = (self.type_of(value), self.span_of(value));
        let types = &self.tree.types;
        match (from, to) {
            _ if from == to => value,
            (Type::Number(..), Type::Number(scalar, _)) => {
                let converted = self.convert_components(value, scalar);
                self.change_type(converted, to)
            }
            (Type::Pointer(_), Type::Pointer(_)) if types.ir(from) != types.ir(to) => {
                self.build_operation(Op::SpaceCast, to, &[value], span)
            }
            (Type::Pointer(_), Type::BOOL) => self.convert_to_bool(value),
            (Type::Pointer(_), Type::Number(..)) => {
                let address = self.build_operation(Op::PtrToInt, Type::ULONG, &[value], span);
                self.convert_value(address, to)
            }
            (Type::Number(..), Type::Pointer(_)) => {
                let address = self.convert_value(value, Type::ULONG);
                self.build_operation(Op::IntToPtr, to, &[address], span)
            }
            (Type::Number(..), _) if to.is_opaque() => {
                let bits = self.convert_value(value, self.handle_integer_type(to));
                self.change_type(bits, to)
            }
            (_, Type::Number(..)) => {
                let bits = self.change_type(value, self.handle_integer_type(from));
                self.convert_value(bits, to)
            }
            _ => self.change_type(value, to),
        }
    }

    fn handle_integer_type(&self, handle: Type) -> Type {
        Type::Number(Scalar::integer(self.tree.types.size(handle) as u32, false), 1)
    }

    pub(super) fn is_null_pointer_constant(&self, value: Expr) -> bool {
        let ty = self.type_of(value);
        let is_untyped =
            self.tree.types.pointee(ty).is_some_and(|pointee| pointee.ty == Type::Void);
        self.tree.as_constant(value) == Some(0) && (ty.is_integer() || is_untyped)
    }

    /// Whether a pointer into `from` converts to one into `to`.
    pub(super) fn is_space_convertible(&self, from: AddressSpace, to: AddressSpace) -> bool {
        to.encloses(from) || (self.dialect.in_library && to == AddressSpace::Generic)
    }

    /// Converts as if by assignment.
    pub fn convert_implicitly(&mut self, expr: Expr, to: Type) -> Result<Expr> {
        let value = self.convert_to_rvalue(expr)?;
        let (from, span) = (self.type_of(value), self.span_of(expr));
        let types = &self.tree.types;
        let mismatch = match (from, to) {
            _ if from == to && from != Type::Void => None,
            (Type::Number(_, 1), Type::Number(..)) | (Type::Pointer(_), Type::BOOL) => None,
            (_, Type::Pointer(_) | Type::Event)
                if self.is_null_pointer_constant(value)
                    && (to.is_pointer() || from.is_integer()) =>
            {
                None
            }
            (_, Type::Sampler) if from.is_integer() => None,
            (Type::Pointer(source), Type::Pointer(target)) => {
                let (source, target) = (types.derived[source].of, types.derived[target].of);
                if !self.is_space_convertible(source.space(), target.space()) {
                    return self.reject_conversion(
                        from,
                        to,
                        ": the conversion changes the pointer's address space",
                        span,
                    );
                }
                self.diagnose_pointee_mismatch(source, target)
            }
            (_, Type::Pointer(_)) if from.is_integer() => Some(Warning::IntConversion),
            (Type::Pointer(_), _) if to.is_integer() => Some(Warning::IntConversion),
            _ => return self.reject_conversion(from, to, "", span),
        };
        if let Some(mismatch) = mismatch {
            self.warn_about_conversion(from, to, mismatch, span);
        }
        Ok(self.convert_value(value, to))
    }

    pub(super) fn diagnose_pointee_mismatch(
        &self,
        from: QualifiedType,
        to: QualifiedType,
    ) -> Option<Warning> {
        if !(self.tree.types.are_compatible(from.ty, to.ty)
            || from.ty == Type::Void
            || to.ty == Type::Void)
        {
            let types = &self.tree.types;
            let differs_in_sign =
                from.ty.is_integer() && to.ty.is_integer() && types.ir(from.ty) == types.ir(to.ty);
            return Some(if differs_in_sign {
                Warning::PointerSign
            } else {
                Warning::IncompatiblePointerTypes
            });
        }
        let kept = to.has(from.qualifiers & Qualifiers::CV) || to.space() == AddressSpace::Constant;
        (!kept).then_some(Warning::DiscardedQualifiers)
    }

    pub(super) fn warn_about_conversion(
        &mut self,
        from: Type,
        to: Type,
        warning: Warning,
        span: Span,
    ) {
        let mismatch = match warning {
            Warning::DiscardedQualifiers => "discards qualifiers",
            Warning::IntConversion if to.is_pointer() => "makes a pointer from an integer",
            Warning::IntConversion => "makes an integer from a pointer",
            _ => "mixes incompatible pointer types",
        };
        let (from, to) = (self.quote_type(from), self.quote_type(to));
        self.report_warning(warning, span, &format!("converting {from} to {to} {mismatch}"));
    }

    fn reject_conversion<T>(
        &mut self,
        from: Type,
        to: Type,
        reason: &str,
        span: Span,
    ) -> Result<T> {
        let both_vectors = from.is_vector() && to.is_vector();
        let reason =
            if both_vectors { ": use convert_ or as_ between vector types" } else { reason };
        let (from, to) = (self.quote_type(from), self.quote_type(to));
        self.fail(span, format!("cannot convert {from} to {to}{reason}"))
    }

    fn is_castable(&self, value: Expr, to: Type) -> bool {
        let from = self.type_of(value);
        match (from, to) {
            _ if from == to => true,
            (_, Type::Void) | (Type::Number(_, 1), Type::Number(..)) => true,
            (Type::Pointer(source), Type::Pointer(target)) => {
                let [a, b] = [source, target].map(|id| self.tree.types.derived[id].of.space());
                self.is_space_convertible(a, b)
                    || self.is_space_convertible(b, a)
                    || self.tree.as_constant(value) == Some(0)
            }
            (Type::Pointer(_), _) => to.is_integer(),
            (_, Type::Pointer(_) | Type::Sampler) => from.is_integer(),
            (_, Type::Event) if from.is_integer() && self.is_null_pointer_constant(value) => true,
            _ => {
                let pairs = [(from, to), (to, from)];
                self.dialect.in_library
                    && pairs.iter().any(|(a, b)| a.is_opaque() && b.is_integer())
            }
        }
    }

    pub fn check_cast(&mut self, expr: Expr, to: Type, span: Span) -> Result<Expr> {
        let mut value = self.convert_to_rvalue(expr)?;
        let from = self.type_of(value);
        self.require_arithmetic(to, span)?;
        if !self.is_castable(value, to) {
            let both_pointers = from.is_pointer() && to.is_pointer();
            let reason = if both_pointers {
                ": the conversion changes the pointer's address space"
            } else {
                ""
            };
            return self.reject_conversion(from, to, reason, span);
        }
        if from == Type::BOOL && to.is_vector() {
            value = self.build_operation(Op::SExt, Type::INT, &[value], span);
        }
        Ok(self.convert_value(value, to))
    }

    /// `(float4)(a, b)`. With `pad`, as in braces, missing components are zero.
    pub fn check_vector_literal(
        &mut self,
        ty: Type,
        parts: &[Expr],
        pad: bool,
        span: Span,
    ) -> Result<Expr> {
        let Type::Number(scalar, components) = ty else {
            return self.fail(span, "expected a vector type");
        };
        if let (&[only], false) = (parts, pad) {
            // A literal repeats `true` as 1, where a cast gives -1.
            let value = self.convert_to_rvalue(only)?;
            let value = self.promote_integer(value);
            return self.check_cast(value, ty, span);
        }
        self.require_arithmetic(ty, span)?;
        let (mut values, mut count) = (Exprs::new(), 0);
        for &part in parts {
            let width = self.type_of(part).component_count();
            values.push(self.convert_implicitly(part, Type::Number(scalar, width.max(1)))?);
            count += usize::from(width);
        }
        if count > components.into() || (count < components.into() && !pad) {
            let ty = self.quote_type(ty);
            return self
                .fail(span, format!("{ty} needs {components} elements, but {count} are given"));
        }
        let zero = |_| self.build_constant(Type::Number(scalar, 1), 0, span);
        values.extend((count..components.into()).map(zero));
        Ok(self.add_node(ExprKind::Vector(values), ty, span))
    }

    /// `as_type(value)`.
    pub fn check_reinterpret_cast(&mut self, expr: Expr, to: Type, span: Span) -> Result<Expr> {
        let value = self.convert_to_rvalue(expr)?;
        let from = self.type_of(value);
        self.require_arithmetic(to, span)?;
        let has_bits = |ty: Type| match ty {
            Type::Number(scalar, _) => scalar != Scalar::Bool,
            _ => ty.is_pointer() || (ty.is_opaque() && self.dialect.in_library),
        };
        let types = &self.tree.types;
        if !has_bits(from) || !has_bits(to) || types.size(from) != types.size(to) {
            let (from, to) = (self.quote_type(from), self.quote_type(to));
            let rule = "both must be scalars or vectors of the same size";
            return self.fail(span, format!("cannot reinterpret {from} as {to}: {rule}"));
        }
        Ok(match self.tree.as_constant(value) {
            Some(bits) if matches!(to, Type::Number(_, 1)) => self.build_constant(to, bits, span),
            _ => self.add_node(ExprKind::Reinterpret(value), to, span),
        })
    }
}
