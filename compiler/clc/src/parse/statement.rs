//! Statements, which become labels and jumps as they are read.

use super::Parser;
use crate::keyword::Keyword;
use crate::sema::{OpenSwitch, Result};
use crate::source::Span;
use crate::token::TokenKind;
use crate::tree::{Expr, Label, Statement};
use crate::types::Type;
use vulcl_ir::Unroll;

/// Where `break`, `continue` and `case` belong.
#[derive(Default)]
pub(super) struct JumpTargets {
    on_break: Option<Label>,
    on_continue: Option<Label>,
    switch: Option<OpenSwitch>,
}

impl Parser<'_> {
    /// block = `{` (label* (declaration | statement)?)* `}`
    ///
    /// With `has_value`, a last statement that is an expression is returned and not emitted.
    pub(super) fn parse_block_items(&mut self, has_value: bool) -> Result<Option<Expr>> {
        let float_pragmas = self.sema.pragmas.float;
        self.advance();
        let mut result = None;
        while !self.at(TokenKind::RightBrace) && !self.at_end() {
            result =
                self.parse_with_recovery(|parser| parser.parse_block_item(has_value)).flatten();
        }
        self.sema.pragmas.float = float_pragmas;
        self.expect(TokenKind::RightBrace).map(|()| result)
    }

    fn parse_block_item(&mut self, has_value: bool) -> Result<Option<Expr>> {
        self.parse_labels()?;
        match self.kind() {
            TokenKind::RightBrace => {}
            TokenKind::Keyword(Keyword::StaticAssert) => self.parse_static_assertion()?,
            _ if self.at_asm() => self.parse_statement()?,
            _ if self.at_declaration() => self.parse_declaration(false).map(drop)?,
            _ if has_value && self.at_expression() => {
                let expr = self.parse_expression()?;
                self.expect(TokenKind::Semicolon)?;
                if self.at(TokenKind::RightBrace) {
                    return Ok(Some(expr));
                }
                self.emit_expression_statement(expr)?;
            }
            _ => self.parse_statement()?,
        }
        Ok(None)
    }

    fn at_expression(&self) -> bool {
        use Keyword::*;
        !matches!(
            self.kind(),
            TokenKind::LeftBrace
                | TokenKind::Semicolon
                | TokenKind::Keyword(
                    Asm | Attribute
                        | Break
                        | Continue
                        | Do
                        | For
                        | Goto
                        | If
                        | Return
                        | Switch
                        | While
                )
        )
    }

    fn parse_in_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.sema.enter_scope();
        let result = self.parse_nested(parse);
        self.sema.leave_scope();
        result
    }

    /// statement-expression = `(` block `)`, from the brace on.
    pub(super) fn parse_statement_expression(&mut self, span: Span) -> Result<Expr> {
        let outer = self.sema.begin_statement_expression(span)?;
        let switch = self.jumps.switch.take();
        let result = self.parse_in_scope(|parser| parser.parse_block_items(true));
        self.jumps.switch = switch;
        let expr =
            self.sema.end_statement_expression(outer, *result.as_ref().unwrap_or(&None), span);
        result.and(expr)
    }

    /// label = (name | `case` range | `default`) `:`
    fn parse_labels(&mut self) -> Result<()> {
        loop {
            let token = self.token();
            match token.kind {
                TokenKind::Identifier if self.peek(1).kind == TokenKind::Colon => {
                    self.advance();
                    self.sema.define_label(token.symbol, token.span);
                }
                TokenKind::Keyword(keyword @ (Keyword::Case | Keyword::Default)) => {
                    self.advance();
                    let values =
                        (keyword == Keyword::Case).then(|| self.parse_range()).transpose()?;
                    match &mut self.jumps.switch {
                        Some(switch) => self.sema.add_switch_case(switch, values, token.span)?,
                        None => self.sema.report_error(
                            token.span,
                            "'case' or 'default' label is not inside a switch",
                        ),
                    }
                }
                _ => return Ok(()),
            }
            self.expect(TokenKind::Colon)?;
        }
    }

    fn parse_statement(&mut self) -> Result<()> {
        self.parse_labels()?;
        let mut unroll = self.parse_unroll_pragma();
        if self.at_keyword(Keyword::Attribute) {
            unroll = self.parse_statement_attributes()?.unroll.or(unroll);
        }
        let unroll = unroll.unwrap_or_default();
        match self.kind() {
            TokenKind::LeftBrace => {
                self.parse_in_scope(|parser| parser.parse_block_items(false)).map(drop)
            }
            TokenKind::Keyword(Keyword::If) => self.parse_in_scope(Self::parse_if_statement),
            TokenKind::Keyword(Keyword::Switch) => {
                self.parse_in_scope(Self::parse_switch_statement)
            }
            TokenKind::Keyword(Keyword::While) => {
                self.parse_in_scope(|parser| parser.parse_while_statement(unroll))
            }
            TokenKind::Keyword(Keyword::Do) => {
                self.parse_in_scope(|parser| parser.parse_do_statement(unroll))
            }
            TokenKind::Keyword(Keyword::For) => {
                self.parse_in_scope(|parser| parser.parse_for_statement(unroll))
            }
            _ => {
                self.parse_simple_statement()?;
                self.expect(TokenKind::Semicolon)
            }
        }
    }

    /// A statement that ends in a semicolon, less that.
    fn parse_simple_statement(&mut self) -> Result<()> {
        let span = self.span();
        match self.kind() {
            TokenKind::Semicolon => {}
            _ if self.at_asm() => self.parse_asm_statement()?,
            TokenKind::Keyword(Keyword::Break) => {
                self.parse_jump(self.jumps.on_break, "a loop or a switch")
            }
            TokenKind::Keyword(Keyword::Continue) => {
                self.parse_jump(self.jumps.on_continue, "a loop")
            }
            TokenKind::Keyword(Keyword::Goto) => {
                self.advance();
                let name = self.expect_identifier()?;
                self.sema.emit_goto(name, span);
            }
            TokenKind::Keyword(Keyword::Return) => {
                self.advance();
                let result = (!self.at(TokenKind::Semicolon))
                    .then(|| self.parse_expression())
                    .transpose()?;
                self.sema.check_return(result, span)?;
            }
            _ => {
                let expr = self.parse_expression()?;
                self.emit_expression_statement(expr)?;
            }
        }
        Ok(())
    }

    fn emit_expression_statement(&mut self, expr: Expr) -> Result<()> {
        let expr = self.sema.check_discarded_expression(expr)?;
        self.sema.emit_statement(Statement::Evaluate(expr));
        Ok(())
    }

    fn parse_jump(&mut self, target: Option<Label>, construct: &str) {
        let span = self.advance().span;
        match target {
            Some(label) => self.sema.emit_statement(Statement::Goto(label)),
            None => self
                .sema
                .report_error(span, format!("'break' or 'continue' is not inside {construct}")),
        }
    }

    /// The body of another statement. An error in it does not end that one.
    fn parse_substatement(&mut self) {
        self.sema.enter_scope();
        self.parse_with_recovery(Self::parse_statement);
        self.sema.leave_scope();
    }

    /// The parentheses after a statement's keyword. After an error in them the body is still checked.
    fn parse_statement_header<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.advance();
        self.parse_parenthesized(|parser| {
            let start = parser.position;
            Ok(inside(parser).map_err(|_| parser.skip_to_closing_paren(start)).ok())
        })
    }

    fn parse_condition(&mut self) -> Result<Expr> {
        let expr = self.parse_expression()?;
        self.sema.check_condition(expr)
    }

    fn create_labels<const N: usize>(&mut self) -> [Label; N] {
        [(); N].map(|()| self.sema.create_label())
    }

    /// Jumps to `target` if `condition` is present and false.
    fn emit_branch_if_false(&mut self, condition: Option<Expr>, target: Label) {
        if let Some(condition) = condition {
            let next = self.sema.create_label();
            self.sema.emit_statement(Statement::Branch(condition, next, target));
            self.sema.emit_statement(Statement::Label(next));
        }
    }

    /// if-statement = `if` `(` expression `)` statement (`else` statement)?
    fn parse_if_statement(&mut self) -> Result<()> {
        let (end, mut scope_count) = (self.sema.create_label(), 0);
        let result = self.parse_if_chain(end, &mut scope_count);
        (0..scope_count).for_each(|_| self.sema.leave_scope());
        self.sema.emit_statement(Statement::Label(end));
        result
    }

    /// Parses a chain of `else if` without recursion. Each opens a scope that the caller closes.
    fn parse_if_chain(&mut self, end: Label, scope_count: &mut usize) -> Result<()> {
        loop {
            let (condition, otherwise) =
                (self.parse_statement_header(Self::parse_condition)?, self.sema.create_label());
            self.emit_branch_if_false(condition, otherwise);
            self.parse_substatement();
            let has_else = self.eat_keyword(Keyword::Else);
            if has_else {
                self.sema.emit_statement(Statement::Goto(end));
            }
            self.sema.emit_statement(Statement::Label(otherwise));
            if !has_else {
                return Ok(());
            }
            if !self.at_keyword(Keyword::If) {
                self.parse_substatement();
                return Ok(());
            }
            self.sema.enter_scope();
            *scope_count += 1;
        }
    }

    /// switch-statement = `switch` `(` expression `)` statement
    fn parse_switch_statement(&mut self) -> Result<()> {
        let span = self.span();
        let selector = self.parse_statement_header(|parser| {
            parser.parse_expression().and_then(|expr| parser.sema.check_switch_selector(expr))
        })?;
        let selector = selector.unwrap_or_else(|| self.sema.build_constant(Type::LONG, 0, span));
        let (switch, after) = (self.sema.begin_switch(selector), self.sema.create_label());
        let inner = JumpTargets {
            on_break: Some(after),
            on_continue: self.jumps.on_continue,
            switch: Some(switch),
        };
        let outer = std::mem::replace(&mut self.jumps, inner);
        self.parse_substatement();
        if let Some(switch) = std::mem::replace(&mut self.jumps, outer).switch {
            self.sema.end_switch(switch, after);
        }
        Ok(())
    }

    /// A loop's body, which runs on into `next`.
    fn parse_loop_body(&mut self, next: Label, after: Label) {
        let outer = (self.jumps.on_continue.replace(next), self.jumps.on_break.replace(after));
        self.parse_substatement();
        (self.jumps.on_continue, self.jumps.on_break) = outer;
        self.sema.emit_statement(Statement::Label(next));
    }

    /// A loop that tests at the top.
    fn parse_top_tested_loop(
        &mut self,
        condition: Option<Expr>,
        step: Option<Expr>,
        unroll: Unroll,
    ) {
        let [head, next, after] = self.create_labels();
        self.sema.emit_statement(Statement::LoopHead(head, unroll));
        self.emit_branch_if_false(condition, after);
        self.parse_loop_body(next, after);
        step.inspect(|&step| self.sema.emit_statement(Statement::Evaluate(step)));
        self.sema.emit_statement(Statement::Goto(head));
        self.sema.emit_statement(Statement::Label(after));
    }

    /// while-statement = `while` `(` expression `)` statement
    fn parse_while_statement(&mut self, unroll: Unroll) -> Result<()> {
        let condition = self.parse_statement_header(Self::parse_condition)?;
        self.parse_top_tested_loop(condition, None, unroll);
        Ok(())
    }

    /// for-statement = `for` `(` (declaration | expression? `;`) expression? `;` expression? `)` statement
    fn parse_for_statement(&mut self, unroll: Unroll) -> Result<()> {
        let header = self.parse_statement_header(|parser| {
            if parser.at_declaration() {
                parser.parse_declaration(false)?;
            } else if !parser.eat(TokenKind::Semicolon) {
                let start = parser.parse_expression()?;
                parser.emit_expression_statement(start)?;
                parser.expect(TokenKind::Semicolon)?;
            }
            let condition =
                (!parser.at(TokenKind::Semicolon)).then(|| parser.parse_condition()).transpose()?;
            parser.expect(TokenKind::Semicolon)?;
            let step = (!parser.at(TokenKind::RightParen))
                .then(|| parser.parse_expression())
                .transpose()?;
            Ok((
                condition,
                step.map(|step| parser.sema.check_discarded_expression(step)).transpose()?,
            ))
        })?;
        let (condition, step) = header.unwrap_or_default();
        self.parse_top_tested_loop(condition, step, unroll);
        Ok(())
    }

    /// do-statement = `do` statement `while` `(` expression `)` `;`
    fn parse_do_statement(&mut self, unroll: Unroll) -> Result<()> {
        self.advance();
        let [head, next, after] = self.create_labels();
        self.sema.emit_statement(Statement::LoopHead(head, unroll));
        self.parse_loop_body(next, after);
        if !self.at_keyword(Keyword::While) {
            return self.report_expected("'while'");
        }
        if let Some(condition) = self.parse_statement_header(Self::parse_condition)? {
            self.sema.emit_statement(Statement::Branch(condition, head, after));
        }
        self.sema.emit_statement(Statement::Label(after));
        self.expect(TokenKind::Semicolon)
    }
}
