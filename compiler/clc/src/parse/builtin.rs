//! The expressions that look like calls but take types, or leave operands unevaluated.

use super::Parser;
use crate::keyword::Keyword;
use crate::sema::{BinaryOperator, Result};
use crate::source::Span;
use crate::token::TokenKind;
use crate::tree::Expr;
use crate::types::Type;

impl Parser<'_> {
    /// The parser of what stands in the parentheses after `__builtin_` and this name.
    pub(super) fn find_builtin_parser(name: &str) -> Option<fn(&mut Self, Span) -> Result<Expr>> {
        Some(match name {
            "astype" => |parser, span| {
                let (value, ty) = parser.parse_value_and_type()?;
                parser.sema.check_reinterpret_cast(value, ty, span)
            },
            "bit_cast" => |parser, span| {
                let ty = parser.parse_type_name()?.ty;
                let value = parser.parse_after_comma(Self::parse_assignment)?;
                parser.sema.check_reinterpret_cast(value, ty, span)
            },
            "addressof" => |parser, span| {
                let lvalue = parser.parse_assignment()?;
                parser.sema.check_address_of(lvalue, span)
            },
            "convertvector" => |parser, span| {
                let (value, ty) = parser.parse_value_and_type()?;
                parser.sema.check_convert_vector(value, ty, span)
            },
            "types_compatible_p" => |parser, span| {
                let (a, b) =
                    (parser.parse_type_name()?, parser.parse_after_comma(Self::parse_type_name)?);
                Ok(parser.sema.build_constant(
                    Type::INT,
                    parser.sema.tree.types.are_compatible(a.ty, b.ty).into(),
                    span,
                ))
            },
            "choose_expr" => |parser, _| {
                let is_true = parser.parse_constant_expression()? != 0;
                let (yes, no) = (
                    parser.parse_after_comma(Self::parse_assignment)?,
                    parser.parse_after_comma(Self::parse_assignment)?,
                );
                Ok(if is_true { yes } else { no })
            },
            "offsetof" => Self::parse_offsetof,
            _ => return None,
        })
    }

    fn parse_after_comma<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(TokenKind::Comma)?;
        parse(self)
    }

    fn parse_value_and_type(&mut self) -> Result<(Expr, Type)> {
        Ok((self.parse_assignment()?, self.parse_after_comma(Self::parse_type_name)?.ty))
    }

    /// offset-of = type-name `,` name (`.` name | `[` expression `]`)*
    fn parse_offsetof(&mut self, span: Span) -> Result<Expr> {
        let (mut ty, mut offset) =
            (self.parse_type_name()?, self.sema.build_constant(Type::ULONG, 0, span));
        let mut separator = TokenKind::Comma;
        loop {
            if self.eat(separator) {
                let (span, name) = (self.span(), self.expect_identifier()?);
                let (member, bytes) = self.sema.find_member(ty, name, span)?;
                let bytes = self.sema.build_constant(Type::ULONG, bytes, span);
                (ty, offset) =
                    (member, self.sema.check_binary(BinaryOperator::Add, offset, bytes, span)?);
            } else if self.eat(TokenKind::LeftBracket) {
                let index = self.parse_expression()?;
                self.expect(TokenKind::RightBracket)?;
                (ty, offset) = self.sema.add_element_offset(ty, offset, index)?;
            } else {
                return Ok(offset);
            }
            separator = TokenKind::Dot;
        }
    }

    /// generic-selection = assignment (`,` (type-name | `default`) `:` assignment)*
    pub(super) fn parse_generic_selection(&mut self, span: Span) -> Result<Expr> {
        let control = self.parse_assignment()?;
        let control = self.sema.convert_to_rvalue(control)?;
        let (mut chosen, mut default) = (None, None);
        while self.eat(TokenKind::Comma) {
            let ty = (!self.eat_keyword(Keyword::Default))
                .then(|| self.parse_type_name())
                .transpose()?;
            self.expect(TokenKind::Colon)?;
            let expr = Some(self.parse_assignment()?);
            match ty {
                Some(ty)
                    if self.sema.tree.types.are_compatible(ty.ty, self.sema.type_of(control)) =>
                {
                    chosen = chosen.or(expr)
                }
                Some(_) => {}
                None => default = expr,
            }
        }
        chosen.or(default).map_or_else(
            || {
                self.sema.fail(
                    span,
                    "no '_Generic' association matches the controlling expression's type",
                )
            },
            Ok,
        )
    }
}
