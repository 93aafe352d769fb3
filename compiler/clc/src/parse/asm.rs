//! GNU `asm` statements.

use super::Parser;
use crate::keyword::Keyword;
use crate::limits::MAX_ASM_OPERANDS;
use crate::sema::{AsmOperand, AsmStatement, Result};
use crate::token::TokenKind;

impl Parser<'_> {
    /// `asm` without underscores is a keyword unless the program declares that name.
    pub(super) fn at_asm(&mut self) -> bool {
        let token = self.token();
        self.at_keyword(Keyword::Asm)
            || self.at(TokenKind::Identifier)
                && self.sema.names.bytes(token.symbol) == b"asm"
                && !self.sema.is_declared(token.symbol)
                && matches!(
                    self.peek(1).kind,
                    TokenKind::LeftParen | TokenKind::Keyword(Keyword::Volatile | Keyword::Inline)
                )
    }

    /// asm = `asm` qualifier* `(` string (`:` operands (`:` operands (`:` strings)?)?)? `)`
    pub(super) fn parse_asm_statement(&mut self) -> Result<()> {
        let span = self.advance().span;
        while self.eat_keyword(Keyword::Volatile) || self.eat_keyword(Keyword::Inline) {}
        let statement = self.parse_parenthesized(|parser| {
            let template = parser.parse_text()?;
            let outputs = parser.parse_asm_section(Self::parse_asm_operand)?;
            let inputs = parser.parse_asm_section(Self::parse_asm_operand)?;
            let clobbers = parser.parse_asm_section(Self::parse_text)?;
            let clobbers_memory = clobbers.iter().any(|clobber| clobber == "memory");
            Ok(AsmStatement { template, outputs, inputs, clobbers_memory, span })
        })?;
        self.sema.check_asm_statement(statement)
    }

    pub(super) fn parse_file_scope_asm(&mut self) -> Result<()> {
        let span = self.advance().span;
        if !self.parse_parenthesized(Self::parse_text)?.trim().is_empty() {
            return self.sema.fail(span, "assembly at file scope is not supported");
        }
        self.expect(TokenKind::Semicolon)
    }

    fn parse_asm_section<T>(&mut self, parse: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut has_more = self.eat(TokenKind::Colon)
            && !matches!(self.kind(), TokenKind::Colon | TokenKind::RightParen);
        while has_more {
            if items.len() == MAX_ASM_OPERANDS {
                let text = format!("an asm operand list exceeds the limit of {MAX_ASM_OPERANDS}");
                return self.sema.fail(self.span(), text);
            }
            items.push(parse(self)?);
            has_more = self.eat(TokenKind::Comma);
        }
        Ok(items)
    }

    /// operand = (`[` name `]`)? string `(` expression `)`
    fn parse_asm_operand(&mut self) -> Result<AsmOperand> {
        let mut name = None;
        if self.eat(TokenKind::LeftBracket) {
            name = Some(self.expect_identifier()?);
            self.expect(TokenKind::RightBracket)?;
        }
        let constraint = self.parse_text()?;
        Ok(AsmOperand { name, constraint, expr: self.parse_parenthesized(Self::parse_expression)? })
    }

    /// Adjacent string literals, with invalid UTF-8 replaced.
    pub(super) fn parse_text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.parse_string_literals()?).into_owned())
    }
}
