//! Matches the items of an initializer with the parts of an object, as C99 6.7.8 says.

use super::{Result, Sema};
use crate::limits::{MAX_RANGE_VALUES, MAX_TYPE_BYTES};
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::{Expr, ExprKind, Initializer, InitializerPart};
use crate::types::{Scalar, Type};
use crate::warning::Warning;
use smallvec::SmallVec;

/// The parts of an initializer that have been parsed.
#[derive(Default)]
pub struct InitializerBuilder {
    initializer: Initializer,
    /// How many elements the outermost list has reached.
    pub(super) length: u64,
    /// Where the furthest write ends.
    end: u64,
    has_gaps: bool,
}

impl InitializerBuilder {
    fn push(&mut self, offset: u64, size: u64, part: InitializerPart) {
        self.has_gaps |= offset > self.end;
        self.end = self.end.max(offset + size);
        self.initializer.parts.push((offset, part));
    }

    /// What was not written is zero.
    pub(super) fn finish(mut self, ty: Type, size: u64) -> Initializer {
        if self.has_gaps || self.end < size {
            self.initializer.parts.insert(0, (0, InitializerPart::Zero(ty)));
        }
        self.initializer
    }
}

/// An aggregate being filled, and the index of its next element or field.
#[derive(Clone, Copy)]
struct SubobjectFrame {
    ty: Type,
    offset: u64,
    index: u64,
}

/// A position in one pair of braces. Designators and omitted braces take it deeper.
pub struct InitializerCursor {
    frames: SmallVec<SubobjectFrame, 4>,
    length: u64,
    /// Of each `[a ... b]` in the current item: how many elements lie before `b`, and their size.
    ranges: Vec<(u64, u64)>,
    /// The first part that the current item writes.
    first_part: usize,
}

impl InitializerCursor {
    fn current_frame(&mut self) -> &mut SubobjectFrame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    /// Returns to the object of the braces, where designators start.
    pub fn rewind(&mut self) {
        self.frames.truncate(1);
    }
}

impl Sema<'_> {
    /// Starts on the braces of an aggregate. They replace what earlier designators wrote there.
    pub fn begin_initializer_list(
        &mut self,
        ty: Type,
        offset: u64,
        builder: &mut InitializerBuilder,
    ) -> InitializerCursor {
        if offset < builder.end {
            builder.push(offset, self.tree.types.size(ty), InitializerPart::Zero(ty));
        }
        let frames = SmallVec::from([SubobjectFrame { ty, offset, index: 0 }]);
        InitializerCursor {
            frames,
            length: 0,
            ranges: Vec::new(),
            first_part: builder.initializer.parts.len(),
        }
    }

    pub fn end_initializer_list(
        &mut self,
        cursor: InitializerCursor,
        builder: &mut InitializerBuilder,
    ) {
        builder.length = builder.length.max(cursor.length);
    }

    /// The type and offset of the next part, unless the object is full.
    pub fn find_next_subobject(&self, cursor: &InitializerCursor) -> Option<(Type, u64)> {
        let (types, &SubobjectFrame { ty, offset, index }) =
            (&self.tree.types, cursor.frames.last()?);
        if let Type::Record(id) = ty {
            let field = types.records[id].fields.get(usize::try_from(index).ok()?)?;
            return types.is_complete(field.ty.ty).then_some((field.ty.ty, offset + field.offset));
        }
        let (element, length) = types.as_array(ty.into())?;
        let start =
            index.checked_mul(types.size(element.ty)).filter(|&start| start <= MAX_TYPE_BYTES)?;
        length.is_none_or(|length| index < length).then_some((element.ty, offset + start))
    }

    /// Steps into the next part, for a further designator.
    pub fn enter_subobject(&mut self, cursor: &mut InitializerCursor, span: Span) -> Result<()> {
        match self.find_next_subobject(cursor) {
            Some((ty, offset)) if ty.is_aggregate() => {
                cursor.frames.push(SubobjectFrame { ty, offset, index: 0 });
                Ok(())
            }
            _ => self.fail(span, "a designator requires an array, struct or union type"),
        }
    }

    pub fn designate_member(
        &mut self,
        cursor: &mut InitializerCursor,
        name: Symbol,
        span: Span,
    ) -> Result<()> {
        loop {
            let (field, index) = self.find_field(cursor.current_frame().ty, name, span)?;
            cursor.current_frame().index = index as u64;
            if field.name.is_some() {
                return Ok(());
            }
            self.enter_subobject(cursor, span)?;
        }
    }

    /// `[first]`, or `[first ... last]`.
    pub fn designate_elements(
        &mut self,
        cursor: &mut InitializerCursor,
        first: i128,
        last: i128,
        span: Span,
    ) -> Result<()> {
        let Some((element, _)) = self.tree.types.as_array(cursor.current_frame().ty.into()) else {
            return self.fail(span, "an index designator requires an array type");
        };
        cursor.current_frame().index = last.clamp(0, MAX_TYPE_BYTES.into()) as u64;
        if first < 0
            || first > last
            || last >= MAX_TYPE_BYTES.into()
            || self.find_next_subobject(cursor).is_none()
        {
            return self.fail(span, "designator index is outside the array bounds");
        }
        if first < last {
            cursor.ranges.push(((last - first) as u64, self.tree.types.size(element.ty)));
        }
        Ok(())
    }

    /// Writes an item without braces. If it cannot initialize an aggregate, it starts on its parts.
    pub fn add_list_item(
        &mut self,
        cursor: &mut InitializerCursor,
        item: Expr,
        builder: &mut InitializerBuilder,
    ) -> Result<()> {
        while let Some((ty, offset)) = self.find_next_subobject(cursor) {
            if !ty.is_aggregate() || self.initializes_whole_aggregate(ty, item) {
                return self.initialize_subobject(ty, offset, item, builder);
            }
            cursor.frames.push(SubobjectFrame { ty, offset, index: 0 });
        }
        self.warn_about_excess_element(self.span_of(item));
        Ok(())
    }

    pub fn warn_about_excess_element(&mut self, span: Span) {
        self.report_warning(Warning::ExcessInitializers, span, "excess element in initializer");
    }

    /// Whether one expression gives the whole of an aggregate.
    fn initializes_whole_aggregate(&self, ty: Type, item: Expr) -> bool {
        match ty {
            Type::Array(_) => self.is_character_array(ty) && self.is_string_literal(item),
            _ => ty == self.type_of(item),
        }
    }

    pub fn is_character_array(&self, ty: Type) -> bool {
        let element = self.tree.types.as_array(ty.into()).map(|(element, _)| element.ty);
        matches!(element, Some(Type::Number(Scalar::Char | Scalar::Uchar, 1)))
    }

    /// Initializes one part with one expression.
    pub fn initialize_subobject(
        &mut self,
        ty: Type,
        offset: u64,
        item: Expr,
        builder: &mut InitializerBuilder,
    ) -> Result<()> {
        let value = match ty {
            Type::Array(_) if self.initializes_whole_aggregate(ty, item) => {
                self.truncate_string_initializer(ty, item, builder)
            }
            Type::Array(_) => {
                return self.fail(self.span_of(item), "an array's initializer must be in braces");
            }
            Type::Atomic(scalar) => self.convert_implicitly(item, Type::Number(scalar, 1))?,
            _ => self.convert_implicitly(item, ty)?,
        };
        builder.push(
            offset,
            self.tree.types.size(self.type_of(value)),
            InitializerPart::Value(value),
        );
        Ok(())
    }

    /// As much of a string as an array holds.
    fn truncate_string_initializer(
        &mut self,
        array: Type,
        string: Expr,
        builder: &mut InitializerBuilder,
    ) -> Expr {
        let (span, types) = (self.span_of(string), &self.tree.types);
        let size = types.size(self.type_of(string));
        if !types.is_complete(array) {
            builder.length = size;
        }
        let capacity = if types.is_complete(array) { types.size(array) } else { size };
        if capacity + 1 < size {
            self.report_warning(
                Warning::ExcessInitializers,
                span,
                "initializer string is longer than its array",
            );
        }
        let ty = self.tree.types.array_of(Type::CHAR.into(), Some(capacity.min(size)));
        let start = self.add_node(
            ExprKind::Member(string, 0),
            ty.as_subobject_of(self.tree[string].ty),
            span,
        );
        self.add_node(ExprKind::Load(start), ty, span)
    }

    /// Moves past an item, once it is repeated over its ranges.
    pub fn finish_item(
        &mut self,
        cursor: &mut InitializerCursor,
        builder: &mut InitializerBuilder,
        span: Span,
    ) -> Result<()> {
        for (count, size) in std::mem::take(&mut cursor.ranges) {
            let parts = builder.initializer.parts[cursor.first_part..].to_vec();
            self.consume_range_budget(count.saturating_mul(parts.len().max(1) as u64), span)?;
            for &(_, part) in &parts {
                if let InitializerPart::Value(value) = part
                    && !self.is_constant(value)
                {
                    return self.report_not_constant(
                        value,
                        "a range designator requires a constant initializer",
                    );
                }
            }
            for back in 1..=count {
                builder
                    .initializer
                    .parts
                    .extend(parts.iter().map(|&(offset, part)| (offset - back * size, part)));
            }
        }
        cursor.first_part = builder.initializer.parts.len();
        if !self.tree.types.is_complete(cursor.frames[0].ty) {
            cursor.length = cursor.length.max(cursor.frames[0].index + 1);
        }
        loop {
            let top = cursor.current_frame();
            let is_union =
                matches!(top.ty, Type::Record(id) if self.tree.types.records[id].is_union);
            top.index = if is_union { u64::MAX } else { top.index.saturating_add(1) };
            if cursor.frames.len() == 1 || self.find_next_subobject(cursor).is_some() {
                return Ok(());
            }
            cursor.frames.pop();
        }
    }

    pub(super) fn consume_range_budget(&mut self, count: u64, span: Span) -> Result<()> {
        self.range_value_count = self.range_value_count.saturating_add(count);
        if self.range_value_count > MAX_RANGE_VALUES {
            return self.fail(
                span,
                format!("a program's ranges may span at most {MAX_RANGE_VALUES} values"),
            );
        }
        Ok(())
    }
}
