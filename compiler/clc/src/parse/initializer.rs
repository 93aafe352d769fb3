//! Initializers.

use super::Parser;
use crate::sema::{InitializerBuilder, InitializerCursor, Result};
use crate::token::TokenKind;
use crate::tree::{Expr, Exprs};
use crate::types::Type;

impl Parser<'_> {
    /// initializer = assignment | braces
    pub(super) fn parse_initializer(&mut self, ty: Type) -> Result<InitializerBuilder> {
        let mut builder = InitializerBuilder::default();
        if self.at(TokenKind::LeftBrace) {
            self.parse_braced_initializer(ty, 0, &mut builder)?;
        } else {
            let item = self.parse_assignment()?;
            self.sema.initialize_subobject(ty, 0, item, &mut builder)?;
        }
        Ok(builder)
    }

    /// braces = `{` (item (`,` item)* `,`?)? `}`
    fn parse_braced_list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.advance();
        while !self.at(TokenKind::RightBrace) {
            self.parse_nested(&mut item)?;
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::RightBrace)
    }

    fn parse_braced_initializer(
        &mut self,
        ty: Type,
        offset: u64,
        builder: &mut InitializerBuilder,
    ) -> Result<()> {
        if !ty.is_aggregate() {
            let value = self.parse_braced_value(ty)?;
            return self.sema.initialize_subobject(ty, offset, value, builder);
        }
        if self.at_braced_string(ty) {
            return self.parse_braced_list(|parser| {
                let string = parser.parse_assignment()?;
                parser.sema.initialize_subobject(ty, offset, string, builder)
            });
        }
        let mut cursor = self.sema.begin_initializer_list(ty, offset, builder);
        self.parse_braced_list(|parser| parser.parse_initializer_item(&mut cursor, builder))?;
        self.sema.end_initializer_list(cursor, builder);
        Ok(())
    }

    /// Whether this is `{ "text" }` for an array of characters.
    fn at_braced_string(&self, ty: Type) -> bool {
        let after =
            (1..).find(|&distance| self.peek(distance).kind != TokenKind::String).unwrap_or(1);
        let comma = usize::from(self.peek(after).kind == TokenKind::Comma);
        after > 1
            && self.peek(after + comma).kind == TokenKind::RightBrace
            && self.sema.is_character_array(ty)
    }

    /// The braces of a scalar, or those around a vector's components.
    fn parse_braced_value(&mut self, ty: Type) -> Result<Expr> {
        let span = self.span();
        let mut items = Exprs::new();
        self.parse_braced_list(|parser| {
            let is_braced = parser.at(TokenKind::LeftBrace);
            items.push(if is_braced {
                parser.parse_braced_value(ty)
            } else {
                parser.parse_assignment()
            }?);
            Ok(())
        })?;
        if ty.is_vector() {
            return self.sema.check_vector_literal(ty, &items, true, span);
        }
        items
            .get(1)
            .inspect(|&&extra| self.sema.warn_about_excess_element(self.sema.span_of(extra)));
        Ok(items.first().copied().unwrap_or_else(|| self.sema.build_constant(Type::INT, 0, span)))
    }

    /// item = (designator+ `=`)? initializer
    fn parse_initializer_item(
        &mut self,
        cursor: &mut InitializerCursor,
        builder: &mut InitializerBuilder,
    ) -> Result<()> {
        let span = self.span();
        if self.at_designator() {
            cursor.rewind();
            self.parse_designator(cursor)?;
            while self.at_designator() {
                self.sema.enter_subobject(cursor, self.span())?;
                self.parse_designator(cursor)?;
            }
            self.expect(TokenKind::Equal)?;
        }
        if !self.at(TokenKind::LeftBrace) {
            let item = self.parse_assignment()?;
            self.sema.add_list_item(cursor, item, builder)?;
        } else if let Some((ty, offset)) = self.sema.find_next_subobject(cursor) {
            self.parse_braced_initializer(ty, offset, builder)?;
        } else {
            self.sema.warn_about_excess_element(span);
            self.skip_braces();
        }
        self.sema.finish_item(cursor, builder, span)
    }

    fn skip_braces(&mut self) {
        let mut open = 0;
        while !self.at_end() {
            match self.advance().kind {
                TokenKind::LeftBrace => open += 1,
                TokenKind::RightBrace if open == 1 => return,
                TokenKind::RightBrace => open -= 1,
                _ => {}
            }
        }
    }

    fn at_designator(&self) -> bool {
        matches!(self.kind(), TokenKind::Dot | TokenKind::LeftBracket)
    }

    /// designator = `.` name | `[` range `]`
    fn parse_designator(&mut self, cursor: &mut InitializerCursor) -> Result<()> {
        let token = self.advance();
        if token.kind == TokenKind::Dot {
            let name = self.expect_identifier()?;
            return self.sema.designate_member(cursor, name, token.span);
        }
        let (first, last) = self.parse_range()?;
        self.expect(TokenKind::RightBracket)?;
        self.sema.designate_elements(cursor, first, last, token.span)
    }

    /// range = constant (`...` constant)?
    pub(super) fn parse_range(&mut self) -> Result<(i128, i128)> {
        let first = self.parse_constant_expression()?;
        Ok((
            first,
            if self.eat(TokenKind::Ellipsis) { self.parse_constant_expression()? } else { first },
        ))
    }
}
