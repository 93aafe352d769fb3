//! Lvalue expressions, and the `sizeof`, `_Alignof` and `vec_step` operators.

use super::scope::Binding;
use super::{ErrorReported, Result, Sema};
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::{Expr, ExprKind};
use crate::types::{AddressSpace, QualifiedType, Scalar, Type};

impl Sema<'_> {
    /// An undeclared name that is called may be a built-in function.
    pub fn check_identifier(&mut self, name: Symbol, is_called: bool, span: Span) -> Result<Expr> {
        let text = || self.names.text(name);
        let may_be_builtin = |builtins: crate::Builtins| is_called || builtins.contains(text());
        let is_function = !self.is_declared(name) && may_be_builtin(self.dialect.builtins);
        match self.look_up_name(name) {
            Binding::Variable(id) => {
                let variable = &mut self.tree.variables[id];
                variable.escape_count += 1;
                let ty = variable.ty;
                Ok(self.add_node(ExprKind::Variable(id), ty, span))
            }
            Binding::Enumerator(scalar, bits) => {
                Ok(self.build_constant(Type::Number(scalar, 1), bits, span))
            }
            Binding::Function => Ok(self.add_node(ExprKind::Callee(name), Type::Void, span)),
            Binding::Undeclared if is_function => {
                Ok(self.add_node(ExprKind::Callee(name), Type::Void, span))
            }
            Binding::Undeclared => match self.spelling(name) {
                "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => {
                    Ok(self.build_string_literal(self.current_function_name().into(), span))
                }
                _ => {
                    self.mark_invalid(name);
                    self.report_undeclared(name, "use of undeclared identifier", span)
                }
            },
            Binding::Typedef(_) => self.fail(
                span,
                format!("expected an expression, but '{}' is a type", self.spelling(name)),
            ),
            Binding::Invalid => Err(ErrorReported),
        }
    }

    pub fn check_dereference(&mut self, expr: Expr, span: Span) -> Result<Expr> {
        let pointer = self.convert_to_rvalue(expr)?;
        let ty = self.type_of(pointer);
        match self.tree.types.pointee(ty) {
            Some(pointee) => Ok(self.add_node(ExprKind::Deref(pointer), pointee, span)),
            None => self.fail(span, format!("expected a pointer, not {}", self.quote_type(ty))),
        }
    }

    pub fn check_address_of(&mut self, expr: Expr, span: Span) -> Result<Expr> {
        let ty = self.tree[expr].ty;
        match self.tree[expr].kind {
            ExprKind::Callee(_) => self.convert_to_rvalue(expr),
            ExprKind::Swizzle(..) => {
                self.fail(span, "cannot take the address of a vector's element")
            }
            _ if !self.is_lvalue(expr) => self.fail(span, "cannot take the address of an rvalue"),
            _ if matches!(ty.ty, Type::Image(_) | Type::Sampler) && !self.dialect.in_library => {
                self.fail(span, format!("cannot take the address of {}", self.quote_type(ty.ty)))
            }
            _ => {
                let pointer = self.tree.types.pointer_to(ty);
                Ok(self.add_node(ExprKind::AddressOf(expr), pointer, span))
            }
        }
    }

    /// Whether it is an lvalue that outlives the expression.
    pub(super) fn is_lvalue(&self, mut expr: Expr) -> bool {
        while let ExprKind::Member(whole, _)
        | ExprKind::Index(whole, _)
        | ExprKind::Swizzle(whole, _) = self.tree[expr].kind
        {
            expr = whole;
        }
        matches!(
            self.tree[expr].kind,
            ExprKind::Variable(_) | ExprKind::Literal(_) | ExprKind::Deref(_)
        )
    }

    /// The expression as something with an address.
    fn materialize_temporary(&mut self, expr: Expr) -> Result<Expr> {
        if self.tree.is_object_reference(expr)
            && !matches!(self.tree[expr].kind, ExprKind::Swizzle(..))
        {
            return Ok(expr);
        }
        let value = self.convert_to_rvalue(expr)?;
        let ty = QualifiedType::from(self.type_of(value)).in_space(AddressSpace::Private);
        Ok(self.add_node(ExprKind::Temporary(value), ty, self.span_of(expr)))
    }

    pub fn check_subscript(&mut self, base: Expr, index: Expr, span: Span) -> Result<Expr> {
        let (base, index) =
            if self.type_of(base).is_integer() { (index, base) } else { (base, index) };
        let (ty, index) = (self.tree[base].ty, self.convert_to_rvalue(index)?);
        if !self.type_of(index).is_integer() {
            let ty = self.quote_type(self.type_of(index));
            return self
                .fail(self.span_of(index), format!("a subscript must be an integer, not {ty}"));
        }
        let index = self.convert_value(index, Type::LONG);
        let element = match ty.ty {
            Type::Pointer(_) => {
                let pointer = self.convert_to_rvalue(base)?;
                let address = self.build_pointer_offset(pointer, index, false, span)?;
                return self.check_dereference(address, span);
            }
            Type::Number(scalar, components @ 2..) => match self.tree.as_constant(index) {
                Some(component) if component < components.into() => {
                    return Ok(self.build_swizzle(base, vec![component as u8], span));
                }
                _ => self.tree.types.subobject_type(
                    ty,
                    Type::Number(scalar, 1).into(),
                    scalar.bytes().into(),
                ),
            },
            _ => match self.tree.types.as_array(ty) {
                Some((element, _)) => element,
                None => {
                    return self.fail(span, format!("cannot subscript {}", self.quote_type(ty.ty)));
                }
            },
        };
        let base = self.materialize_temporary(base)?;
        Ok(self.add_node(ExprKind::Index(base, index), element, span))
    }

    /// `base.name`, of a struct, a union or a vector.
    pub fn check_member_access(&mut self, base: Expr, name: Symbol, span: Span) -> Result<Expr> {
        if self.type_of(base).is_vector() {
            return self.check_swizzle(base, self.spelling(name), span);
        }
        let (ty, offset) = self.find_member(self.tree[base].ty, name, span)?;
        let base = self.materialize_temporary(base)?;
        let ty = ty.in_space(self.tree[base].ty.space());
        Ok(self.add_node(ExprKind::Member(base, offset), ty, span))
    }

    /// The type and offset of a member, which may lie inside anonymous ones.
    pub fn find_member(
        &mut self,
        whole: QualifiedType,
        name: Symbol,
        span: Span,
    ) -> Result<(QualifiedType, u64)> {
        let (mut ty, mut offset) = (whole, 0);
        loop {
            let (field, _) = self.find_field(ty.ty, name, span)?;
            (ty, offset) =
                (self.tree.types.subobject_type(ty, field.ty, field.offset), offset + field.offset);
            if field.name.is_some() {
                return Ok((ty, offset));
            }
        }
    }

    fn check_swizzle(&mut self, base: Expr, name: &str, span: Span) -> Result<Expr> {
        let ty = self.type_of(base);
        match parse_swizzle(name, ty.component_count()) {
            Some(components) if matches!(components.len(), 1..=4 | 8 | 16) => {
                Ok(self.build_swizzle(base, components, span))
            }
            Some(components) => self.fail(
                span,
                format!(
                    "'.{name}' selects {} components; valid counts are 1, 2, 3, 4, 8 and 16",
                    components.len()
                ),
            ),
            None => self.fail(span, format!("{} has no component '{name}'", self.quote_type(ty))),
        }
    }

    pub(super) fn build_swizzle(
        &mut self,
        mut base: Expr,
        mut components: Vec<u8>,
        span: Span,
    ) -> Expr {
        if let ExprKind::Swizzle(vector, ref outer) = self.tree[base].kind {
            for component in &mut components {
                *component = outer.get(usize::from(*component)).copied().unwrap_or(u8::MAX);
            }
            base = vector;
        }
        let whole = self.tree[base].ty;
        let scalar = whole.ty.component_type().unwrap_or(Scalar::Int);
        let ty = QualifiedType::from(Type::Number(scalar, components.len() as u8))
            .as_subobject_of(whole);
        self.add_node(ExprKind::Swizzle(base, components.into()), ty, span)
    }

    /// The type of an operand that is never evaluated, as of `sizeof` and `typeof`.
    pub fn check_unevaluated_operand(&mut self, expr: Expr) -> Result<QualifiedType> {
        let ty = self.tree[expr].ty;
        match self.tree[expr].kind {
            ExprKind::Callee(_) => self.convert_to_rvalue(expr).map(|_| ty),
            ExprKind::Variable(id) => {
                self.record_read(expr);
                let align = self.tree.variables[id].align;
                Ok(if align > self.tree.types.align(ty) { ty.with_alignment(align) } else { ty })
            }
            _ => {
                self.record_read(expr);
                Ok(ty)
            }
        }
    }

    pub fn check_sizeof(&mut self, ty: QualifiedType, span: Span) -> Result<Expr> {
        self.require_complete(ty.ty, span)?;
        Ok(self.build_constant(Type::ULONG, self.tree.types.size(ty.ty), span))
    }

    pub fn check_alignof(&mut self, ty: QualifiedType, span: Span) -> Result<Expr> {
        self.require_complete(self.tree.types.innermost_element_type(ty).ty, span)?;
        Ok(self.build_constant(Type::ULONG, self.tree.types.align(ty).into(), span))
    }

    pub fn check_vec_step(&mut self, ty: QualifiedType, span: Span) -> Result<Expr> {
        match ty.ty {
            Type::Number(_, components) => {
                Ok(self.build_constant(Type::INT, components.next_power_of_two().into(), span))
            }
            ty => self.fail(
                span,
                format!("vec_step needs a scalar or vector, not {}", self.quote_type(ty)),
            ),
        }
    }
}

/// The components that a component name selects. `hi` and `odd` count three components as four.
fn parse_swizzle(name: &str, width: u8) -> Option<Vec<u8>> {
    let half = width.div_ceil(2);
    let by_letters = |letters: &str| -> Option<Vec<u8>> {
        name.chars().map(|c| Some(letters.find(c)? as u8)).collect()
    };
    let components = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|component| 2 * component).collect()),
        "odd" => return Some((0..half).map(|component| 2 * component + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|c| Some(c.to_digit(16)? as u8)).collect(),
            None => by_letters("xyzw").or_else(|| by_letters("rgba")),
        },
    };
    components.filter(|components| {
        !components.is_empty() && components.iter().all(|&component| component < width)
    })
}
