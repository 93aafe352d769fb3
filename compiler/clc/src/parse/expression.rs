//! Expressions.

use super::Parser;
use crate::keyword::Keyword;
use crate::sema::{BinaryOperator, Result, UnaryOperator};
use crate::source::Span;
use crate::token::{Token, TokenKind};
use crate::tree::{Expr, Exprs};
use crate::types::{QualifiedType, Type};

/// The operator of a token, and how tightly it binds.
fn find_binary_operator(kind: TokenKind) -> Option<(BinaryOperator, u8)> {
    Some(match kind {
        TokenKind::Star => (BinaryOperator::Mul, 10),
        TokenKind::Slash => (BinaryOperator::Div, 10),
        TokenKind::Percent => (BinaryOperator::Rem, 10),
        TokenKind::Plus => (BinaryOperator::Add, 9),
        TokenKind::Minus => (BinaryOperator::Sub, 9),
        TokenKind::ShiftLeft => (BinaryOperator::Shl, 8),
        TokenKind::ShiftRight => (BinaryOperator::Shr, 8),
        TokenKind::Less => (BinaryOperator::Lt, 7),
        TokenKind::LessEqual => (BinaryOperator::Le, 7),
        TokenKind::Greater => (BinaryOperator::Gt, 7),
        TokenKind::GreaterEqual => (BinaryOperator::Ge, 7),
        TokenKind::EqualEqual => (BinaryOperator::Eq, 6),
        TokenKind::BangEqual => (BinaryOperator::Ne, 6),
        TokenKind::Amp => (BinaryOperator::And, 5),
        TokenKind::Caret => (BinaryOperator::Xor, 4),
        TokenKind::Pipe => (BinaryOperator::Or, 3),
        TokenKind::AmpAmp => (BinaryOperator::LogicalAnd, 2),
        TokenKind::PipePipe => (BinaryOperator::LogicalOr, 1),
        _ => return None,
    })
}

fn find_compound_operator(kind: TokenKind) -> Option<BinaryOperator> {
    Some(match kind {
        TokenKind::PlusEqual => BinaryOperator::Add,
        TokenKind::MinusEqual => BinaryOperator::Sub,
        TokenKind::StarEqual => BinaryOperator::Mul,
        TokenKind::SlashEqual => BinaryOperator::Div,
        TokenKind::PercentEqual => BinaryOperator::Rem,
        TokenKind::AmpEqual => BinaryOperator::And,
        TokenKind::PipeEqual => BinaryOperator::Or,
        TokenKind::CaretEqual => BinaryOperator::Xor,
        TokenKind::ShiftLeftEqual => BinaryOperator::Shl,
        TokenKind::ShiftRightEqual => BinaryOperator::Shr,
        _ => return None,
    })
}

impl Parser<'_> {
    /// expression = assignment (`,` assignment)*
    pub(super) fn parse_expression(&mut self) -> Result<Expr> {
        let mut expr = self.parse_assignment()?;
        while self.at(TokenKind::Comma) {
            let (span, second) = (self.advance().span, self.parse_assignment()?);
            expr = self.sema.check_comma(expr, second, span)?;
        }
        Ok(expr)
    }

    pub(super) fn parse_constant_expression(&mut self) -> Result<i128> {
        let expr = self.parse_nested(Self::parse_conditional)?;
        self.sema.evaluate_integer_constant(expr)
    }

    /// assignment = conditional (assignment-operator assignment)?
    pub(super) fn parse_assignment(&mut self) -> Result<Expr> {
        self.parse_nested(|parser| {
            let left = parser.parse_conditional()?;
            let operator = find_compound_operator(parser.kind());
            if operator.is_none() && !parser.at(TokenKind::Equal) {
                return Ok(left);
            }
            let (span, right) = (parser.advance().span, parser.parse_assignment()?);
            match operator {
                Some(operator) => {
                    parser.sema.check_compound_assignment(operator, left, right, false, span)
                }
                None => parser.sema.check_assignment(left, right, span),
            }
        })
    }

    /// conditional = binary (`?` expression? `:` conditional)?
    pub(super) fn parse_conditional(&mut self) -> Result<Expr> {
        let test = self.parse_binary(0)?;
        if !self.at(TokenKind::Question) {
            return Ok(test);
        }
        let span = self.advance().span;
        let yes = (!self.at(TokenKind::Colon)).then(|| self.parse_expression()).transpose()?;
        self.expect(TokenKind::Colon)?;
        let no = self.parse_nested(Self::parse_conditional)?;
        match yes {
            Some(yes) => self.sema.check_conditional(test, yes, no, span),
            None => self.sema.check_binary_conditional(test, no, span),
        }
    }

    /// binary = unary (operator unary)*, of operators that bind tighter than `floor`.
    fn parse_binary(&mut self, floor: u8) -> Result<Expr> {
        let mut left = self.parse_unary()?;
        while let Some((operator, level)) =
            find_binary_operator(self.kind()).filter(|&(_, level)| level > floor)
        {
            let span = self.advance().span;
            let right = self.parse_nested(|parser| parser.parse_binary(level))?;
            left = self.sema.check_binary(operator, left, right, span)?;
        }
        Ok(left)
    }

    fn parse_unary_operand(&mut self) -> Result<Expr> {
        self.parse_nested(Self::parse_unary)
    }

    /// unary = prefix-operator unary | (`sizeof` | `vec_step` | `_Alignof`) measured | postfix
    fn parse_unary(&mut self) -> Result<Expr> {
        let token = self.token();
        let span = token.span;
        match token.kind {
            TokenKind::Plus
            | TokenKind::Minus
            | TokenKind::Tilde
            | TokenKind::Bang
            | TokenKind::Star
            | TokenKind::Amp
            | TokenKind::PlusPlus
            | TokenKind::MinusMinus
            | TokenKind::Keyword(Keyword::Extension) => {
                self.advance();
                let operand = self.parse_unary_operand()?;
                self.check_prefix_operator(token, operand)
            }
            TokenKind::Keyword(
                keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep),
            ) => {
                self.advance();
                let ty = self.parse_nested(Self::parse_sizeof_operand)?;
                match keyword {
                    Keyword::Sizeof => self.sema.check_sizeof(ty, span),
                    Keyword::Alignof => self.sema.check_alignof(ty, span),
                    _ => self.sema.check_vec_step(ty, span),
                }
            }
            _ => self.parse_postfix(Self::parse_primary),
        }
    }

    fn check_prefix_operator(&mut self, operator: Token, operand: Expr) -> Result<Expr> {
        let span = operator.span;
        match operator.kind {
            TokenKind::Plus => self.sema.check_unary(UnaryOperator::Plus, operand, span),
            TokenKind::Minus => self.sema.check_unary(UnaryOperator::Minus, operand, span),
            TokenKind::Tilde => self.sema.check_unary(UnaryOperator::Complement, operand, span),
            TokenKind::Bang => self.sema.check_unary(UnaryOperator::Not, operand, span),
            TokenKind::Star => self.sema.check_dereference(operand, span),
            TokenKind::Amp => self.sema.check_address_of(operand, span),
            TokenKind::PlusPlus | TokenKind::MinusMinus => {
                self.check_increment(operator, operand, false)
            }
            _ => Ok(operand),
        }
    }

    fn check_increment(&mut self, token: Token, lvalue: Expr, postfix: bool) -> Result<Expr> {
        let operator = if token.kind == TokenKind::PlusPlus {
            BinaryOperator::Add
        } else {
            BinaryOperator::Sub
        };
        let one = self.sema.build_constant(Type::INT, 1, token.span);
        self.sema.check_compound_assignment(operator, lvalue, one, postfix, token.span)
    }

    fn at_parenthesized_type(&mut self) -> bool {
        self.at(TokenKind::LeftParen) && self.starts_specifiers(self.peek(1))
    }

    /// measured = `(` type-name `)` | unary
    fn parse_sizeof_operand(&mut self) -> Result<QualifiedType> {
        let span = self.span();
        let expr = if self.at_parenthesized_type() {
            let ty = self.parse_parenthesized(Self::parse_type_name)?;
            if !self.at(TokenKind::LeftBrace) && !self.at(TokenKind::LeftParen) {
                return Ok(ty);
            }
            self.parse_postfix(|parser| parser.parse_cast_or_literal(ty, span))?
        } else {
            self.parse_unary()?
        };
        self.sema.check_unevaluated_operand(expr)
    }

    /// postfix = primary (`[` expression `]` | arguments | (`.` | `->`) name | `++` | `--`)*
    fn parse_postfix(&mut self, primary: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.height, self.depth);
        let mut expr = primary(self)?;
        while let Some(longer) = self.parse_suffix(expr)? {
            self.check_nesting_depth(self.height + 1)?;
            expr = longer;
        }
        self.height = self.height.max(outer);
        Ok(expr)
    }

    fn parse_suffix(&mut self, base: Expr) -> Result<Option<Expr>> {
        let token = self.token();
        let expr = match token.kind {
            TokenKind::LeftBracket => {
                self.advance();
                let index = self.parse_expression()?;
                self.expect(TokenKind::RightBracket)?;
                self.sema.check_subscript(base, index, token.span)
            }
            TokenKind::LeftParen => {
                let arguments = self.parse_arguments()?;
                self.sema.check_call(base, &arguments)
            }
            TokenKind::Dot | TokenKind::Arrow => {
                self.advance();
                let (span, name) = (self.span(), self.expect_identifier()?);
                let base = if token.kind == TokenKind::Arrow {
                    self.sema.check_dereference(base, token.span)?
                } else {
                    base
                };
                self.sema.check_member_access(base, name, span)
            }
            TokenKind::PlusPlus | TokenKind::MinusMinus => {
                self.advance();
                self.check_increment(token, base, true)
            }
            _ => return Ok(None),
        };
        expr.map(Some)
    }

    /// arguments = `(` (assignment (`,` assignment)*)? `)`
    fn parse_arguments(&mut self) -> Result<Exprs> {
        self.parse_parenthesized(|parser| {
            let mut arguments = Exprs::new();
            let mut has_more = !parser.at(TokenKind::RightParen);
            while has_more {
                arguments.push(parser.parse_assignment()?);
                has_more = parser.eat(TokenKind::Comma);
            }
            Ok(arguments)
        })
    }

    /// primary = name | literal | `(` expression `)` | statement-expression | `(` type-name `)` after-type
    fn parse_primary(&mut self) -> Result<Expr> {
        let token = self.token();
        let span = token.span;
        match token.kind {
            TokenKind::Identifier => self.parse_identifier_expression(),
            TokenKind::Number => {
                self.advance();
                self.sema.check_number_literal(token)
            }
            TokenKind::Character => {
                self.advance();
                self.sema.check_character_literal(token)
            }
            TokenKind::String => self
                .parse_string_literals()
                .map(|bytes| self.sema.build_string_literal(bytes, span)),
            TokenKind::Keyword(keyword @ (Keyword::True | Keyword::False)) => {
                self.advance();
                Ok(self.sema.build_constant(Type::BOOL, (keyword == Keyword::True).into(), span))
            }
            TokenKind::Keyword(Keyword::GenericSelection) => {
                self.advance();
                self.parse_parenthesized(|parser| parser.parse_generic_selection(span))
            }
            TokenKind::LeftParen if self.at_parenthesized_type() => {
                let ty = self.parse_parenthesized(Self::parse_type_name)?;
                self.parse_cast_or_literal(ty, span)
            }
            TokenKind::LeftParen if self.peek(1).kind == TokenKind::LeftBrace => {
                self.parse_parenthesized(|parser| parser.parse_statement_expression(span))
            }
            TokenKind::LeftParen => self.parse_parenthesized(Self::parse_expression),
            TokenKind::Caret => self.sema.fail(span, "blocks are not supported"),
            _ => self.report_expected("an expression"),
        }
    }

    /// after-type = braces | arguments | unary: a compound literal, a vector literal or a cast.
    fn parse_cast_or_literal(&mut self, ty: QualifiedType, span: Span) -> Result<Expr> {
        if self.at(TokenKind::LeftBrace) {
            let variable = self.sema.declare_compound_literal(ty, span)?;
            let builder = self.parse_initializer(ty.ty)?;
            return self.sema.finish_compound_literal(variable, builder);
        }
        let is_list = self.at(TokenKind::LeftParen) && self.peek(1).kind != TokenKind::LeftBrace;
        let operand = if ty.ty.is_vector() && is_list && !self.at_parenthesized_type() {
            match self.parse_arguments()?[..] {
                // In `(float4)(p)[i]` the suffix cannot be meant for a vector.
                [only] if self.sema.type_of(only).component_type().is_none() => {
                    self.parse_postfix(|_| Ok(only))?
                }
                ref parts => return self.sema.check_vector_literal(ty.ty, parts, false, span),
            }
        } else {
            self.parse_unary_operand()?
        };
        self.sema.check_cast(operand, ty.ty, span)
    }

    /// Neighboring string literals, joined.
    pub(super) fn parse_string_literals(&mut self) -> Result<Vec<u8>> {
        if !self.at(TokenKind::String) {
            return self.report_expected("a string");
        }
        let mut bytes = Vec::new();
        while self.at(TokenKind::String) {
            let token = self.advance();
            bytes.append(&mut self.sema.decode_string_literal(token)?);
        }
        Ok(bytes)
    }

    fn parse_identifier_expression(&mut self) -> Result<Expr> {
        let Token { symbol, span, .. } = self.advance();
        let mut closing = 0;
        while closing < 4 && self.peek(closing).kind == TokenKind::RightParen {
            closing += 1;
        }
        let is_called = self.peek(closing).kind == TokenKind::LeftParen;
        if is_called
            && let Some(name) = self.sema.spelling(symbol).strip_prefix("__builtin_")
            && let Some(parse) = Self::find_builtin_parser(name)
        {
            return self.parse_parenthesized(|parser| parse(parser, span));
        }
        self.sema.check_identifier(symbol, is_called, span)
    }
}
