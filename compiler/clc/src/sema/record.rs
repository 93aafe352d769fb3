//! Structs, unions and enumerations.

use super::scope::{Binding, Tag};
use super::{Attributes, Result, Sema};
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::Expr;
use crate::types::{
    AddressSpace, Field, Layout, QualifiedType, Qualifiers, Record, RecordId, Scalar, Type,
};

/// A member as it is declared.
pub struct Member {
    pub name: Option<Symbol>,
    pub ty: QualifiedType,
    pub aligned: Option<u32>,
    pub packed: bool,
    pub span: Span,
}

impl Sema<'_> {
    /// The record that a tag names. With `is_own`, only the current scope's declaration counts.
    pub fn find_or_declare_record(
        &mut self,
        tag: Option<Symbol>,
        is_union: bool,
        is_own: bool,
        span: Span,
    ) -> Result<RecordId> {
        let tags = &self.scopes.tags;
        match tag.and_then(|tag| {
            Some((tag, if is_own { tags.get_in_current_scope(tag) } else { tags.get(tag) }?))
        }) {
            Some((_, Tag::Record(id))) if self.tree.types.records[id].is_union == is_union => {
                Ok(id)
            }
            Some((tag, _)) => self.report_tag_mismatch(tag, span),
            None => {
                let record = Record::new(is_union, tag.map(|tag| self.spelling(tag)));
                let id = self.tree.types.records.push(record);
                tag.inspect(|&tag| self.scopes.tags.set(tag, Tag::Record(id)));
                Ok(id)
            }
        }
    }

    fn report_tag_mismatch<T>(&mut self, tag: Symbol, span: Span) -> Result<T> {
        self.fail(
            span,
            format!("'{}' was previously declared as a different kind of tag", self.spelling(tag)),
        )
    }

    pub fn check_member(&mut self, member: &Member) -> Result<()> {
        let Member { ty, span, .. } = *member;
        self.require_storable(ty.ty, span)?;
        self.require_complete(self.tree.types.innermost_element_type(ty).ty, span)?;
        if ty.space() != AddressSpace::Private {
            self.report_error(
                span,
                "a member cannot have an address space; only a pointee type can",
            );
        }
        Ok(())
    }

    /// Lays out the members. `pack` is the value of `#pragma pack` at the opening brace.
    pub fn define_record(
        &mut self,
        id: RecordId,
        members: &[Member],
        attributes: &Attributes,
        pack: Option<u32>,
        span: Span,
    ) -> Result<()> {
        if self.tree.types.is_complete(Type::Record(id)) {
            return self
                .fail(span, format!("redefinition of {}", self.quote_type(Type::Record(id))));
        }
        let is_union = self.tree.types.records[id].is_union;
        let mut layout = Layout { size: 0, align: attributes.aligned.unwrap_or(1), depth: 1 };
        for (index, member) in members.iter().enumerate() {
            let types = &self.tree.types;
            let natural =
                if attributes.packed || member.packed { 1 } else { types.align(member.ty) };
            let align = natural.max(member.aligned.unwrap_or(1)).min(pack.unwrap_or(u32::MAX));
            let offset = if is_union { 0 } else { layout.size.next_multiple_of(align.into()) };
            let Layout { size, depth, .. } = types.layout(member.ty.ty);
            layout.size = layout.size.max(offset + size).min(u64::MAX / 2);
            layout.align = layout.align.max(align);
            layout.depth = layout.depth.max(depth + 1);
            if !types.is_complete(member.ty.ty) && index + 1 != members.len() {
                self.report_error(
                    member.span,
                    "only the last member may be an array of unknown length",
                );
            }
            let ty =
                if member.aligned.is_some() { member.ty.with_alignment(align) } else { member.ty };
            self.add_field(id, Field { name: member.name, ty, offset }, member.span);
        }
        layout.size = layout.size.next_multiple_of(layout.align.into());
        self.tree.types.records[id].layout = Some(layout);
        let within_limits = self.require_within_limits(Type::Record(id), span);
        if within_limits.is_err() {
            self.tree.types.records[id] = Record::new(is_union, None);
        }
        within_limits
    }

    fn add_field(&mut self, id: RecordId, field: Field, span: Span) {
        let types = &self.tree.types;
        let element = types.innermost_element_type(field.ty);
        let inner =
            if let Type::Record(inner) = element.ty { Some(&types.records[inner]) } else { None };
        let names: Vec<Symbol> = match (field.name, inner) {
            (None, Some(inner)) => inner.members.keys().copied().collect(),
            (name, _) => name.into_iter().collect(),
        };
        let is_const =
            element.has(Qualifiers::CONST) || inner.is_some_and(|inner| inner.has_const_member);
        let forbidden = self.find_forbidden_parameter_type(element);
        let record = &mut self.tree.types.records[id];
        record.has_const_member |= is_const;
        record.forbidden_kernel_parameter_type =
            record.forbidden_kernel_parameter_type.or(forbidden);
        for name in names {
            if record.members.insert(name, record.fields.len()).is_some() {
                self.diagnostics
                    .error(span, format!("duplicate member '{}'", self.names.text(name)));
            }
        }
        record.fields.push(field);
    }

    /// The field that is or holds a member, and its index.
    pub(super) fn find_field(
        &mut self,
        ty: Type,
        name: Symbol,
        span: Span,
    ) -> Result<(Field, usize)> {
        let Type::Record(id) = ty else {
            let hint = if ty.is_pointer() { "; use '->'" } else { "" };
            return self.fail(
                span,
                format!("{} is not a struct, a union or a vector{hint}", self.quote_type(ty)),
            );
        };
        self.require_complete(ty, span)?;
        let record = &self.tree.types.records[id];
        match record.members.get(&name) {
            Some(&index) => Ok((record.fields[index], index)),
            None => self.fail(
                span,
                format!("no member named '{}' in {}", self.spelling(name), self.quote_type(ty)),
            ),
        }
    }

    /// The type of `enum tag` without enumerators.
    pub fn find_enum_type(&mut self, tag: Symbol, span: Span) -> Result<Type> {
        match self.scopes.tags.get(tag) {
            Some(Tag::Enum(scalar)) => Ok(Type::Number(scalar, 1)),
            Some(Tag::Record(_)) => self.report_tag_mismatch(tag, span),
            None => Ok(Type::UINT),
        }
    }

    /// Declares an enumerator with the given value or else `next`, and returns that value.
    pub fn declare_enumerator(
        &mut self,
        name: Symbol,
        value: Option<Expr>,
        next: i128,
        span: Span,
    ) -> i128 {
        let value =
            value.and_then(|value| self.evaluate_integer_constant(value).ok()).unwrap_or(next);
        let mut types = [Scalar::Int, Scalar::Uint, Scalar::Long, Scalar::Ulong].into_iter();
        let scalar = types.find(|&scalar| can_represent(scalar, value)).unwrap_or(Scalar::Ulong);
        self.bind_name(name, Binding::Enumerator(scalar, value as u64), span).ok();
        value
    }

    /// Gives an enumeration the first type that holds its values. Those that are no `int` take it.
    pub fn define_enumeration(
        &mut self,
        tag: Option<Symbol>,
        enumerators: &[(Symbol, i128)],
        packed: bool,
        span: Span,
    ) -> Result<Type> {
        let is_signed = enumerators.iter().any(|&(_, value)| value < 0);
        let sizes = if packed { &[1, 2, 4, 8][..] } else { &[4, 8] };
        let mut types = sizes.iter().map(|&bytes| Scalar::integer(bytes, is_signed));
        let Some(scalar) =
            types.find(|&ty| enumerators.iter().all(|&(_, value)| can_represent(ty, value)))
        else {
            return self.fail(span, "no integer type can represent all enumerator values");
        };
        for &(name, value) in
            enumerators.iter().filter(|&&(_, value)| !can_represent(Scalar::Int, value))
        {
            self.scopes.names.set(name, Binding::Enumerator(scalar, value as u64));
        }
        if let Some(tag) = tag {
            if self.scopes.tags.get_in_current_scope(tag).is_some() {
                return self.fail(span, format!("redefinition of '{}'", self.spelling(tag)));
            }
            self.scopes.tags.set(tag, Tag::Enum(scalar));
        }
        Ok(Type::Number(scalar, 1))
    }
}

fn can_represent(scalar: Scalar, value: i128) -> bool {
    scalar.decode_integer(value as u64 & scalar.ir().mask()) == value
}
