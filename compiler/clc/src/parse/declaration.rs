//! Declarations, at file scope and in blocks.

use super::Parser;
use crate::keyword::Keyword;
use crate::limits::MAX_FUNCTION_TOKENS;
use crate::sema::{
    Attributes, Declaration, InitializerBuilder, Result, Specifiers, Spelling, StorageClass,
};
use crate::token::{Symbol, Token, TokenKind};
use crate::tree::FunctionId;
use crate::types::{QualifiedType, Type};

impl Parser<'_> {
    /// Returns the function that it defines, if any.
    pub(super) fn parse_external_declaration(&mut self) -> Result<Option<FunctionId>> {
        match self.kind() {
            TokenKind::Semicolon => self.expect(TokenKind::Semicolon).map(|()| None),
            TokenKind::Keyword(Keyword::StaticAssert) => {
                self.parse_static_assertion().map(|()| None)
            }
            _ if self.at_asm() => self.parse_file_scope_asm().map(|()| None),
            _ => self.parse_declaration(true),
        }
    }

    /// declaration = specifiers (init-declarator (`,` init-declarator)*)? `;`
    ///             | specifiers declarator block
    pub(super) fn parse_declaration(&mut self, mut may_define: bool) -> Result<Option<FunctionId>> {
        let specifiers = self.parse_specifiers()?;
        if self.eat(TokenKind::Semicolon) {
            return Ok(None);
        }
        loop {
            let declarator = self.parse_declarator(&specifiers)?;
            let Some(name) = declarator.name else { return self.report_expected("a name") };
            let declared = self.sema.resolve_declarator(&specifiers, declarator);
            let outcome = declared.and_then(|declared| {
                self.parse_declarator_suffix(name, &specifiers, declared, may_define)
            });
            if let Some(function) = outcome.inspect_err(|_| self.sema.mark_invalid(name))? {
                return Ok(Some(function));
            }
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon).map(|()| None);
            }
            may_define = false;
        }
    }

    /// Reads what follows a declarator, and returns the function if that was its body.
    fn parse_declarator_suffix(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declared: Declaration,
        may_define: bool,
    ) -> Result<Option<FunctionId>> {
        let has_body = may_define && self.at(TokenKind::LeftBrace);
        match declared.ty.ty {
            _ if declared.storage == StorageClass::Typedef => {
                self.sema.declare_typedef(name, &declared)?
            }
            // No prototype can describe the built-in, but programs try.
            Type::Function(_) if !has_body && self.sema.spelling(name) == "printf" => {}
            Type::Function(prototype) => {
                let function = self.sema.declare_function(name, prototype, &declared)?;
                if has_body {
                    return self.parse_function_body(function, &declared).map(|()| Some(function));
                }
            }
            _ if matches!(specifiers.spelling, Spelling::Deduced) => {
                self.parse_deduced_variable(name, declared)?
            }
            _ => {
                let is_initialized = self.eat(TokenKind::Equal);
                let variable = self.sema.declare_variable(name, &declared, is_initialized)?;
                if is_initialized {
                    let builder =
                        self.parse_initializer(self.sema.tree.variables[variable].ty.ty)?;
                    self.sema.initialize_variable(variable, builder)?;
                }
            }
        }
        Ok(None)
    }

    /// `__auto_type name = value`.
    fn parse_deduced_variable(&mut self, name: Symbol, mut declared: Declaration) -> Result<()> {
        self.expect(TokenKind::Equal)?;
        let value = self.parse_assignment()?;
        let value = self.sema.convert_to_rvalue(value)?;
        let ty = self.sema.type_of(value);
        declared.ty = QualifiedType::from(ty).as_subobject_of(declared.ty);
        let variable = self.sema.declare_variable(name, &declared, true)?;
        let mut builder = InitializerBuilder::default();
        self.sema.initialize_subobject(ty, 0, value, &mut builder)?;
        self.sema.initialize_variable(variable, builder)
    }

    fn parse_function_body(&mut self, function: FunctionId, declared: &Declaration) -> Result<()> {
        if self.is_block_longer_than(MAX_FUNCTION_TOKENS) {
            let text = format!("a function may have at most {MAX_FUNCTION_TOKENS} tokens");
            return self.sema.fail(declared.span, text);
        }
        self.sema.begin_function(function, declared)?;
        let outcome = self.parse_block_items(false);
        self.sema.end_function();
        outcome.map(drop)
    }

    fn is_block_longer_than(&self, maximum: usize) -> bool {
        let mut open = 0;
        let stays_open = |token: &Token| {
            open += i32::from(token.kind == TokenKind::LeftBrace);
            open -= i32::from(token.kind == TokenKind::RightBrace);
            open > 0
        };
        self.tokens[self.position..]
            .get(..maximum)
            .is_some_and(|first| first.iter().all(stays_open))
    }

    /// static-assertion = `_Static_assert` `(` constant (`,` string+)? `)` `;`
    pub(super) fn parse_static_assertion(&mut self) -> Result<()> {
        let span = self.advance().span;
        let (is_true, message) = self.parse_parenthesized(|parser| {
            let is_true = parser.parse_constant_expression()? != 0;
            Ok((
                is_true,
                parser.eat(TokenKind::Comma).then(|| parser.parse_string_literals()).transpose()?,
            ))
        })?;
        if !is_true {
            let message =
                String::from_utf8_lossy(message.as_deref().unwrap_or(b"the condition is 0"));
            self.sema.report_error(span, format!("static assertion failed: {message}"));
        }
        self.expect(TokenKind::Semicolon)
    }

    /// Whether a declaration starts here. Attributes alone may also open a statement.
    pub(super) fn at_declaration(&mut self) -> bool {
        let mut distance = 0;
        while let TokenKind::Keyword(keyword @ (Keyword::Attribute | Keyword::Extension)) =
            self.peek(distance).kind
        {
            distance += 1;
            let mut open = 0;
            while keyword == Keyword::Attribute
                && (open > 0 || self.peek(distance).kind == TokenKind::LeftParen)
            {
                match self.peek(distance).kind {
                    TokenKind::LeftParen => open += 1,
                    TokenKind::RightParen => open -= 1,
                    TokenKind::End | TokenKind::Semicolon => return false,
                    _ => {}
                }
                distance += 1;
            }
        }
        let names_unknown_type = |parser: &mut Self| {
            parser.at_unknown_type()
                && (parser.peek(1).is_word() || !parser.sema.is_declared(parser.token().symbol))
        };
        self.starts_specifiers(self.peek(distance)) || names_unknown_type(self)
    }

    /// The attributes before a statement.
    pub(super) fn parse_statement_attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        self.parse_attributes(&mut attributes).map(|()| attributes)
    }
}
