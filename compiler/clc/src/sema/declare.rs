//! Computes the types of specifiers and declarators, and declares typedefs.

use super::scope::Binding;
use super::{
    Declaration, Declarator, Derivation, Modifiers, Parameter, Result, Sema, Specifiers,
    StorageClass, VectorSize,
};
use crate::limits::{MAX_NESTING, MAX_PRIVATE_BYTES, MAX_TYPE_BYTES};
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::Expr;
use crate::types::{AddressSpace, ImageType, Prototype, QualifiedType, Scalar, Type};

impl Sema<'_> {
    pub fn apply_modifiers(
        &mut self,
        ty: QualifiedType,
        modifiers: Modifiers,
        span: Span,
    ) -> QualifiedType {
        let mut ty = ty.with_qualifiers(modifiers.qualifiers);
        if let Some(space) = modifiers.space {
            if ty.space.replace(space).is_some_and(|old| old != space) {
                self.report_error(span, "a type cannot be in two address spaces");
            } else if space == AddressSpace::Generic && !self.dialect.is_at_least_2_0() {
                self.report_error(span, "the generic address space needs -cl-std=CL2.0 or later");
            }
        }
        match (modifiers.access, ty.ty) {
            (Some(access), Type::Image(image)) => {
                ty.ty = Type::Image(ImageType { access, ..image })
            }
            (Some(_), _) => {
                self.report_error(span, "an access qualifier is only valid on an image type")
            }
            (None, _) => {}
        }
        ty
    }

    pub fn check_array_length(&mut self, expr: Expr) -> Result<u64> {
        let (value, span) = (self.convert_to_rvalue(expr)?, self.span_of(expr));
        if self.type_of(value).is_integer() && !self.is_constant(value) {
            let text = "OpenCL C has no variable length arrays: a length must be constant";
            return self.report_not_constant(value, text);
        }
        let length = u64::try_from(self.evaluate_integer_constant(value)?);
        length.or_else(|_| self.fail(span, "an array's length cannot be negative"))
    }

    pub(super) fn require_complete(&mut self, ty: Type, span: Span) -> Result<()> {
        if self.tree.types.is_complete(ty) {
            return Ok(());
        }
        self.fail(span, format!("{} is an incomplete type", self.quote_type(ty)))
    }

    pub(super) fn require_private_object(&mut self, ty: Type, span: Span) -> Result<()> {
        self.require_complete(ty, span)?;
        if self.tree.types.size(ty) > MAX_PRIVATE_BYTES {
            return self.fail(
                span,
                format!("a private object may have at most {MAX_PRIVATE_BYTES} bytes"),
            );
        }
        self.require_arithmetic(ty, span)
    }

    pub(super) fn require_within_limits(&mut self, ty: Type, span: Span) -> Result<()> {
        let layout = self.tree.types.layout(ty);
        if layout.size > MAX_TYPE_BYTES {
            return self.fail(span, format!("a type may have at most {MAX_TYPE_BYTES} bytes"));
        }
        if layout.depth > MAX_NESTING {
            return self.fail(span, format!("types may nest at most {MAX_NESTING} deep"));
        }
        Ok(())
    }

    /// Rejects a type from which no pointer, array or member is made.
    pub(super) fn require_storable(&mut self, ty: Type, span: Span) -> Result<()> {
        match ty {
            Type::Function(_) => self.fail(span, "function pointers are not allowed"),
            Type::Image(_) | Type::Sampler if !self.dialect.in_library => {
                let ty = self.quote_type(ty);
                self.fail(span, format!("{ty} cannot be pointed to, nor be an element or a member"))
            }
            _ => Ok(()),
        }
    }

    fn build_pointer_type(
        &mut self,
        pointee: QualifiedType,
        modifiers: Modifiers,
        span: Span,
    ) -> Result<QualifiedType> {
        self.require_storable(pointee.ty, span)?;
        let space = pointee.space.unwrap_or(self.dialect.default_address_space());
        let ty = self.tree.types.pointer_to(pointee.in_space(space));
        self.require_within_limits(ty, span)?;
        Ok(self.apply_modifiers(ty.into(), modifiers, span))
    }

    pub(super) fn build_array_type(
        &mut self,
        element: QualifiedType,
        length: Option<u64>,
        span: Span,
    ) -> Result<QualifiedType> {
        self.require_storable(element.ty, span)?;
        self.require_complete(element.ty, span)?;
        let ty = self.tree.types.array_of(element, length);
        self.require_within_limits(ty.ty, span).map(|()| ty)
    }

    fn build_function_type(
        &mut self,
        returns: QualifiedType,
        parameters: &[Parameter],
        span: Span,
    ) -> Result<QualifiedType> {
        match returns.ty {
            Type::Array(_) | Type::Function(_) => {
                return self.fail(span, "a function cannot return an array or a function");
            }
            _ if returns.space() != AddressSpace::Private => {
                self.report_error(span, "a return value cannot have an address space");
            }
            ty => self.require_arithmetic(ty, span)?,
        }
        let parameters = parameters.iter().map(|parameter| parameter.ty.ty).collect();
        Ok(Type::Function(
            self.tree.types.prototypes.push(Prototype { returns: returns.ty, parameters }),
        )
        .into())
    }

    fn apply_machine_mode(
        &mut self,
        ty: Type,
        mode: Scalar,
        is_derived: bool,
        span: Span,
    ) -> Result<Type> {
        let scalar = match ty {
            Type::Number(scalar, 1) if !is_derived && scalar.is_float() == mode.is_float() => {
                scalar
            }
            _ => {
                return self
                    .fail(span, "attribute 'mode' requires a scalar type of the mode's kind");
            }
        };
        let scalar =
            if mode.is_float() { mode } else { Scalar::integer(mode.bytes(), scalar.is_signed()) };
        self.require_arithmetic(Type::Number(scalar, 1), span).map(|()| Type::Number(scalar, 1))
    }

    fn build_vector_type(
        &mut self,
        mut ty: QualifiedType,
        size: VectorSize,
        span: Span,
    ) -> Result<QualifiedType> {
        let Type::Number(scalar, 1) = ty.ty else {
            return self.fail(span, "a vector's components must be scalars");
        };
        let components = match size {
            VectorSize::Components(components) => components,
            VectorSize::Bytes(bytes) if !bytes.is_multiple_of(scalar.bytes().into()) => 0,
            VectorSize::Bytes(bytes) => bytes / u64::from(scalar.bytes()),
        };
        if scalar == Scalar::Bool || !matches!(components, 2..=4 | 8 | 16) {
            return self.fail(
                span,
                "a vector has 2, 3, 4, 8 or 16 components of an integer or float type",
            );
        }
        ty.ty = Type::Number(scalar, components as u8);
        Ok(ty)
    }

    pub fn resolve_declarator(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator,
    ) -> Result<Declaration> {
        let Declarator { name, span, derivations, attributes } = declarator;
        let mut ty = specifiers.base;
        if let Some(mode) = attributes.mode {
            ty.ty = self.apply_machine_mode(ty.ty, mode, !derivations.is_empty(), span)?;
        }
        if let Some(size) = attributes.vector {
            ty = self.build_vector_type(ty, size, span)?;
        }
        let mut parameters = Vec::new();
        for derivation in derivations.into_iter().rev() {
            ty = match derivation {
                Derivation::Pointer(modifiers) => self.build_pointer_type(ty, modifiers, span)?,
                Derivation::Array(length, _) => self.build_array_type(ty, length, span)?,
                Derivation::Function(list) => {
                    parameters = list;
                    self.build_function_type(ty, &parameters, span)?
                }
            };
        }
        Ok(Declaration { name, span, ty, storage: specifiers.storage, attributes, parameters })
    }

    /// An array parameter becomes a pointer.
    pub fn check_parameter(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator,
    ) -> Result<Parameter> {
        let modifiers = match declarator.derivations.first() {
            Some(&Derivation::Array(_, modifiers)) => modifiers,
            _ => Modifiers::default(),
        };
        let Declaration { name, span, mut ty, storage, .. } =
            self.resolve_declarator(specifiers, declarator)?;
        if let Some((element, _)) = self.tree.types.as_array(ty) {
            ty = self.build_pointer_type(element, modifiers, span)?;
        }
        match ty.ty {
            Type::Function(_) => return self.fail(span, "function pointers are not allowed"),
            Type::Void => return self.fail(span, "a parameter cannot be void"),
            Type::Atomic(_) => {
                return self.fail(span, "a parameter cannot have an atomic type; pass a pointer");
            }
            _ if storage != StorageClass::None => {
                self.report_error(span, "a parameter has no storage class")
            }
            // Images are in global memory, and programs sometimes say so.
            Type::Image(_) if ty.space() == AddressSpace::Global => {}
            _ if ty.space() != AddressSpace::Private => {
                self.report_error(
                    span,
                    "a parameter cannot have an address space; only a pointee type can",
                );
            }
            _ => self.require_arithmetic(ty.ty, span)?,
        }
        let base = (specifiers.base.ty, specifiers.spelling);
        Ok(Parameter { name, span, ty: ty.in_space(AddressSpace::Private), base })
    }

    pub fn declare_typedef(&mut self, name: Symbol, declared: &Declaration) -> Result<()> {
        let ty = declared
            .attributes
            .aligned
            .map_or(declared.ty, |align| declared.ty.with_alignment(align));
        if let Type::Record(id) = ty.ty {
            self.tree.types.records[id].set_name_if_untagged(self.names.text(name));
        }
        match self.scopes.names.get_in_current_scope(name) {
            Some(Binding::Typedef(earlier))
                if self.tree.types.are_compatible(earlier.ty, ty.ty) =>
            {
                Ok(())
            }
            _ => self.bind_name(name, Binding::Typedef(ty), declared.span),
        }
    }

    /// The type that `typeof` gives an expression. Only a named address space stays with it.
    pub fn check_typeof_expression(&mut self, expr: Expr) -> Result<QualifiedType> {
        let mut ty = self.check_unevaluated_operand(expr)?;
        ty.space = ty
            .space
            .filter(|space| !matches!(space, AddressSpace::Private | AddressSpace::Generic));
        Ok(ty)
    }
}
