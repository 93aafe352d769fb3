//! A recursive-descent parser for OpenCL C. It knows the grammar alone, and hands each construct
//! to semantic analysis.
//!
//! Error recovery skips to the end of the statement, member or declaration.

mod asm;
mod attribute;
mod builtin;
mod declaration;
mod declarator;
mod expression;
mod initializer;
mod pragma;
mod specifier;
mod statement;

use crate::dialect::Dialect;
use crate::keyword::Keyword;
use crate::limits::MAX_NESTING;
use crate::sema::{ErrorReported, Result, Sema};
use crate::source::Span;
use crate::token::{Symbol, Token, TokenKind};
use crate::tree::{FunctionId, Tree};
use crate::{Diagnostics, Unit};

/// Parses and checks a unit. It gives `None` after an error.
///
/// Each function is offered to `take` as it ends. The tree keeps no code of one that is taken, and
/// so stays small enough for the processor's cache.
pub fn parse_unit<'a>(
    unit: &'a Unit,
    dialect: Dialect<'a>,
    diagnostics: &'a mut Diagnostics,
    mut take: impl FnMut(&Tree, FunctionId) -> bool,
) -> Option<Tree> {
    diagnostics.reset_policy(dialect.options);
    let mut parser = Parser {
        tokens: &unit.tokens,
        position: 0,
        sema: Sema::new(dialect, &unit.names, diagnostics),
        depth: 0,
        height: 0,
        pragmas: Default::default(),
        jumps: Default::default(),
    };
    parser.consume_pragmas();
    while !parser.at_end() {
        let first_expr = parser.sema.tree.exprs.len();
        if parser.at(TokenKind::RightBrace) {
            parser.sema.report_error(parser.span(), "unmatched '}'");
            parser.advance();
        } else if let Some(function) =
            parser.parse_with_recovery(Parser::parse_external_declaration).flatten()
            && !parser.sema.diagnostics.has_errors()
            && take(&parser.sema.tree, function)
        {
            parser.sema.tree.discard_body(function, first_expr);
        }
    }
    parser.sema.define_redeclared_builtins();
    (!parser.sema.diagnostics.has_errors()).then_some(parser.sema.tree)
}

struct Parser<'a> {
    tokens: &'a [Token],
    position: usize,
    sema: Sema<'a>,
    /// How many constructs enclose the position.
    depth: u32,
    /// The greatest depth in the current postfix expression, each of whose operators adds one.
    height: u32,
    pragmas: pragma::PragmaState,
    jumps: statement::JumpTargets,
}

impl Parser<'_> {
    fn token(&self) -> Token {
        self.tokens[self.position]
    }

    fn kind(&self) -> TokenKind {
        self.token().kind
    }

    fn span(&self) -> Span {
        self.token().span
    }

    /// The token that is `distance` after the current one.
    fn peek(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    fn at_keyword(&self, keyword: Keyword) -> bool {
        self.at(TokenKind::Keyword(keyword))
    }

    fn at_end(&self) -> bool {
        matches!(self.kind(), TokenKind::End | TokenKind::PragmaEnd)
            || self.sema.diagnostics.has_reached_error_limit()
    }

    /// Takes the current token.
    fn advance(&mut self) -> Token {
        let token = self.token();
        if !matches!(token.kind, TokenKind::End | TokenKind::PragmaEnd) {
            self.position += 1;
            if let TokenKind::Pragma(_) = self.kind() {
                self.consume_pragmas();
            }
        }
        token
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let matches = self.at(kind);
        if matches {
            self.advance();
        }
        matches
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.eat(TokenKind::Keyword(keyword))
    }

    fn expect(&mut self, kind: TokenKind) -> Result<()> {
        if self.eat(kind) {
            Ok(())
        } else {
            self.report_expected(&format!("'{}'", kind.punctuator().unwrap_or("?")))
        }
    }

    fn report_expected<T>(&mut self, what: &str) -> Result<T> {
        let found = match self.kind() {
            TokenKind::End => "the end of the source".into(),
            TokenKind::PragmaEnd => "the end of the pragma".into(),
            _ => format!("'{}'", String::from_utf8_lossy(self.token().spelling(self.sema.names))),
        };
        self.sema.fail(self.span(), format!("expected {what}, but found {found}"))
    }

    fn expect_identifier(&mut self) -> Result<Symbol> {
        if self.at(TokenKind::Identifier) {
            Ok(self.advance().symbol)
        } else {
            self.report_expected("a name")
        }
    }

    fn parse_parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(TokenKind::LeftParen)?;
        let result = inside(self)?;
        self.expect(TokenKind::RightParen).map(|()| result)
    }

    /// Parses a recursive construct, within the nesting limit.
    fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check_nesting_depth(self.depth + 1)?;
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn check_nesting_depth(&mut self, height: u32) -> Result<()> {
        if height > MAX_NESTING {
            return self
                .sema
                .fail(self.span(), format!("code may nest at most {MAX_NESTING} deep"));
        }
        self.height = self.height.max(height);
        Ok(())
    }

    /// Parses something that ends in `;` or `}`, and after an error skips the rest of it.
    fn parse_with_recovery<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.position;
        parse(self).map_err(|ErrorReported| self.skip_to_construct_end(start)).ok()
    }

    /// Skips past the `;` or the block that ends what began at `start`, or up to an enclosing `}`.
    fn skip_to_construct_end(&mut self, start: usize) {
        let mut braces = 0_usize;
        let mut index = start;
        loop {
            let is_unread = index >= self.position;
            if is_unread && (self.at_end() || (braces == 0 && self.at(TokenKind::RightBrace))) {
                return;
            }
            let kind = if is_unread { self.advance().kind } else { self.tokens[index].kind };
            index = if is_unread { self.position } else { index + 1 };
            match kind {
                TokenKind::LeftBrace => braces += 1,
                TokenKind::RightBrace => braces = braces.saturating_sub(1),
                _ => {}
            }
            let continues = self.kind().punctuator().is_some() && !self.at(TokenKind::LeftBrace);
            let ends =
                kind == TokenKind::Semicolon || (kind == TokenKind::RightBrace && !continues);
            if ends && braces == 0 && index >= self.position {
                return;
            }
        }
    }

    /// Skips to the `)` that closes the parentheses which the position is in.
    fn skip_to_closing_paren(&mut self, start: usize) {
        let step = |open: usize, kind| match kind {
            TokenKind::LeftParen => open + 1,
            TokenKind::RightParen => open.saturating_sub(1),
            _ => open,
        };
        let mut open =
            self.tokens[start..self.position].iter().map(|token| token.kind).fold(0, step);
        while !(self.at_end()
            || (open == 0 && matches!(self.kind(), TokenKind::RightParen | TokenKind::LeftBrace)))
        {
            open = step(open, self.advance().kind);
        }
    }
}
