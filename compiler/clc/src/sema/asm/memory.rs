//! Translates the PTX instructions that access memory, and fences.

use super::instruction::{UNSUPPORTED, format_function_name};
use super::{Translated, Translator};
use crate::ptx::Operand;
use crate::tree::{Expr, ExprKind};
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Type};
use vulcl_ir::{Op, order, scope};

/// The modifiers of a memory instruction.
struct AccessModifiers<'a> {
    space: AddressSpace,
    order: u64,
    scope: u64,
    /// Whether the access must reach memory that other work-groups see.
    is_coherent: bool,
    component_count: u8,
    /// The operation and the type.
    other_words: Vec<&'a str>,
}

impl<'a> AccessModifiers<'a> {
    fn parse(words: &[&'a str]) -> Self {
        let mut access = AccessModifiers {
            space: AddressSpace::Global,
            order: order::RELAXED,
            scope: scope::DEVICE,
            is_coherent: false,
            component_count: 1,
            other_words: Vec::new(),
        };
        for &word in words {
            match word {
                "shared" | "shared::cta" => access.space = AddressSpace::Local,
                "local" => access.space = AddressSpace::Private,
                "acquire" => access.order = order::ACQUIRE,
                "release" => access.order = order::RELEASE,
                "acq_rel" => access.order = order::ACQ_REL,
                "sc" => access.order = order::SEQ_CST,
                "cta" => access.scope = scope::WORK_GROUP,
                "sys" => access.scope = scope::ALL_DEVICES,
                "volatile" | "relaxed" | "cg" | "cv" | "wt" => access.is_coherent = true,
                "v2" => access.component_count = 2,
                "v4" => access.component_count = 4,
                "global" | "const" | "gpu" | "gl" | "weak" | "nc" | "ca" | "cs" | "lu" | "wb" => {}
                _ if word.starts_with("L1::") || word.starts_with("L2::") => {}
                _ => access.other_words.push(word),
            }
        }
        access.is_coherent |= access.order != order::RELAXED;
        access
    }
}

impl Translator<'_, '_> {
    pub(super) fn translate_load(
        &mut self,
        modifiers: &[&str],
        result: &Operand,
        address: &Operand,
    ) -> Translated<()> {
        let access = AccessModifiers::parse(modifiers);
        let lvalue = self.build_lvalue(&access, address)?;
        let value =
            self.sema.add_node(ExprKind::Load(lvalue), self.sema.type_of(lvalue), self.span);
        self.write_operand(result, value)?;
        self.emit_fence(access.order, access.scope)
    }

    pub(super) fn translate_store(
        &mut self,
        modifiers: &[&str],
        address: &Operand,
        value: &Operand,
    ) -> Translated<()> {
        let access = AccessModifiers::parse(modifiers);
        self.emit_fence(access.order, access.scope)?;
        let lvalue = self.build_lvalue(&access, address)?;
        let ty = self.sema.type_of(lvalue);
        let value = self.read_operand(value, ty)?;
        let store = self.sema.add_node(ExprKind::Assign(lvalue, value), ty, self.span);
        self.write_operand(&Operand::Sink, store)
    }

    pub(super) fn translate_atomic(
        &mut self,
        modifiers: &[&str],
        result: &Operand,
        address: &Operand,
        values: &[Operand],
    ) -> Translated<()> {
        let access = AccessModifiers::parse(modifiers);
        let ([operation, type_name], 1) = (&access.other_words[..], access.component_count) else {
            return Err(UNSUPPORTED.into());
        };
        let ty = self.parse_type(type_name)?;
        let mut arguments = vec![self.build_pointer(ty.into(), access.space, address)?];
        for value in values {
            arguments.push(self.read_operand(value, ty)?);
        }
        arguments.extend(self.build_order_and_scope(access.order, access.scope));
        let old =
            self.call_function(&format_function_name(&["atom", operation, type_name]), &arguments)?;
        self.write_operand(result, old)
    }

    pub(super) fn translate_fence(&mut self, modifiers: &[&str]) -> Translated<()> {
        let access = AccessModifiers::parse(modifiers);
        match access.order {
            _ if !access.other_words.is_empty() => Err(UNSUPPORTED.into()),
            order::RELAXED => self.emit_fence(order::SEQ_CST, access.scope),
            order => self.emit_fence(order, access.scope),
        }
    }

    fn emit_fence(&mut self, order: u64, scope: u64) -> Translated<()> {
        if order == order::RELAXED {
            return Ok(());
        }
        let arguments = self.build_order_and_scope(order, scope);
        let fence = self.call_function("fence", &arguments)?;
        self.write_operand(&Operand::Sink, fence)
    }

    fn build_order_and_scope(&mut self, order: u64, scope: u64) -> [Expr; 2] {
        [order, scope].map(|bits| self.sema.build_constant(Type::UINT, bits, self.span))
    }

    fn build_lvalue(&mut self, access: &AccessModifiers, address: &Operand) -> Translated<Expr> {
        let [type_name] = access.other_words[..] else { return Err(UNSUPPORTED.into()) };
        let Type::Number(scalar, 1) = self.parse_type(type_name)? else {
            return Err(UNSUPPORTED.into());
        };
        let qualifiers =
            if access.is_coherent { Qualifiers::VOLATILE } else { Qualifiers::empty() };
        let pointee = QualifiedType::from(Type::Number(scalar, access.component_count))
            .with_qualifiers(qualifiers);
        let pointer = self.build_pointer(pointee, access.space, address)?;
        self.sema.check_dereference(pointer, self.span).map_err(|_| UNSUPPORTED.into())
    }

    /// An operand that is a pointer keeps its address space. An integer addresses `space`.
    fn build_pointer(
        &mut self,
        pointee: QualifiedType,
        space: AddressSpace,
        address: &Operand,
    ) -> Translated<Expr> {
        let Operand::Address(parts) = address else {
            return Err("expected an address in brackets".into());
        };
        let [base, offset] = &**parts;
        let register = if let Operand::Name(name) = base { self.find_register(name) } else { None };
        let register_type = register.map_or(Type::ULONG, |id| self.sema.tree.variables[id].ty.ty);
        let (base_type, space) = match self.sema.tree.types.pointee(register_type) {
            Some(original) => (register_type, original.space()),
            None => (Type::ULONG, space),
        };
        let ty = self.sema.tree.types.pointer_to(pointee.in_space(space));
        let base = self.read_operand(base, base_type)?;
        let operands = [self.sema.convert_value(base, ty), self.read_operand(offset, Type::LONG)?];
        Ok(self.sema.build_operation(Op::PtrAdd, ty, &operands, self.span))
    }
}
