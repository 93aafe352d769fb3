//! Reads tokens from files, and runs the directives among them.

use super::define::MacroBinding;
use super::{Limit, Preprocessor};
use crate::source::Span;
use crate::token::{Symbol, Token, TokenKind};
use crate::warning::Warning;

/// An `#if` whose `#endif` is still to come.
pub(super) struct Conditional {
    pub span: Span,
    /// Whether one of its groups has been chosen.
    taken: bool,
    seen_else: bool,
    /// The macro of an `#ifndef` that may enclose its whole file.
    guard: Option<Symbol>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ConditionKind {
    Expression,
    Defined,
    Undefined,
    Else,
}

#[derive(Clone, Copy)]
enum Directive {
    If(ConditionKind),
    ElseIf(ConditionKind),
    EndIf,
    Define,
    Undefine,
    Include { next: bool },
    Line,
    Error,
    Warning,
    Pragma,
    Ignored,
    Unknown,
}

impl Directive {
    fn from_name(name: &[u8]) -> Directive {
        match name {
            b"if" => Directive::If(ConditionKind::Expression),
            b"ifdef" => Directive::If(ConditionKind::Defined),
            b"ifndef" => Directive::If(ConditionKind::Undefined),
            b"elif" => Directive::ElseIf(ConditionKind::Expression),
            b"elifdef" => Directive::ElseIf(ConditionKind::Defined),
            b"elifndef" => Directive::ElseIf(ConditionKind::Undefined),
            b"else" => Directive::ElseIf(ConditionKind::Else),
            b"endif" => Directive::EndIf,
            b"define" => Directive::Define,
            b"undef" => Directive::Undefine,
            b"include" => Directive::Include { next: false },
            b"include_next" => Directive::Include { next: true },
            b"line" => Directive::Line,
            b"error" => Directive::Error,
            b"warning" => Directive::Warning,
            b"pragma" => Directive::Pragma,
            b"ident" | b"sccs" => Directive::Ignored,
            _ => Directive::Unknown,
        }
    }
}

impl Preprocessor<'_> {
    /// The next token when none is pending.
    pub(super) fn read_file_token(&mut self) -> Token {
        loop {
            match self.file.lexer.next(&mut self.names) {
                (Token { kind: TokenKind::Hash, span, .. }, true) => self.execute_directive(span),
                (end @ Token { kind: TokenKind::End, .. }, _) if !self.close_file() => return end,
                (Token { kind: TokenKind::End, .. }, _) => {}
                (token, _) => return token,
            }
            if self.stopped || !self.pending.is_empty() {
                return self.read_unexpanded_token();
            }
        }
    }

    pub(super) fn read_rest_of_line(&mut self) -> Vec<Token> {
        let mut tokens = Vec::new();
        while let Some(token) = self.file.lexer.next_in_line(&mut self.names)
            && self.check_limit(Limit::Tokens, tokens.len(), token.span)
        {
            tokens.push(token);
        }
        tokens
    }

    fn execute_directive(&mut self, hash: Span) {
        let Some(name) = self.file.lexer.next_in_line(&mut self.names) else { return };
        if name.kind == TokenKind::Number {
            let tokens = [vec![name], self.read_rest_of_line()].concat();
            return self.execute_line_directive(name.span, &tokens);
        }
        match Directive::from_name(name.spelling(&self.names)) {
            Directive::If(test) => self.open_conditional(hash, name.span, test),
            Directive::ElseIf(test) => {
                if !self.select_group(name, test) {
                    self.skip_groups();
                }
            }
            Directive::EndIf => self.close_conditional(name.span),
            Directive::Define => {
                if let Some(name) = self.read_macro_name(name.span) {
                    let rest = self.read_rest_of_line();
                    self.define_macro(name, &rest);
                }
            }
            Directive::Undefine => {
                if let Some(name) = self.read_macro_name(name.span) {
                    self.macros.bindings[name.symbol] = MacroBinding::Nothing;
                }
            }
            Directive::Include { next } => return self.execute_include(name.span, next),
            Directive::Line => {
                let tokens = self.read_rest_of_line();
                let tokens = self.expand_list(&tokens);
                self.execute_line_directive(name.span, &tokens);
            }
            Directive::Error => {
                let text = self.read_message("#error");
                self.report_error(name.span, text);
            }
            Directive::Warning => {
                let text = self.read_message("#warning");
                self.diagnostics.warning(Warning::Directive, name.span, &text);
            }
            Directive::Pragma => {
                let tokens = self.read_rest_of_line();
                self.execute_pragma(hash, &tokens);
            }
            Directive::Ignored => {}
            Directive::Unknown => {
                self.report_error(
                    name.span,
                    format!("unknown directive '#{}'", self.format_token(name)),
                );
            }
        }
        self.file.lexer.skip_line();
    }

    fn read_message(&mut self, directive: &str) -> String {
        let text = String::from_utf8_lossy(self.file.lexer.skip_line());
        format!("{directive} {}", text.trim()).trim_end().into()
    }

    fn read_macro_name(&mut self, directive: Span) -> Option<Token> {
        match self.file.lexer.next_in_line(&mut self.names) {
            None => self.report_error(directive, "macro name missing"),
            Some(name) if name.kind != TokenKind::Identifier => {
                self.report_error(name.span, "macro name must be an identifier");
            }
            Some(name) if self.names.bytes(name.symbol) == b"defined" => {
                self.report_error(name.span, "'defined' cannot be a macro name");
            }
            name => return name,
        }
        None
    }

    /// Runs `#line`, or a line marker such as `# 1 "file" 2`.
    fn execute_line_directive(&mut self, directive: Span, tokens: &[Token]) {
        let number = tokens.first().filter(|number| number.kind == TokenKind::Number);
        let Some(line) = number.and_then(|number| self.names.text(number.symbol).parse().ok())
        else {
            return self.report_error(directive, "'#line' needs a line number in decimal digits");
        };
        let name = match tokens.get(1) {
            Some(&name) if name.kind == TokenKind::String => Some(self.unquote(name)),
            Some(other) => {
                return self.report_error(other.span, "'#line' needs a file name in quotes");
            }
            None => None,
        };
        let name = name.as_deref().map(String::from_utf8_lossy);
        self.sources.renumber(self.file.lexer.span().offset, line, name.as_deref());
    }

    fn open_conditional(&mut self, hash: Span, span: Span, test: ConditionKind) {
        let (taken, name) = self.evaluate_test(span, test);
        let guard = name
            .filter(|_| test == ConditionKind::Undefined && Some(hash) == self.file.first_token);
        self.file.conditionals.push(Conditional { span, taken, seen_else: false, guard });
        if !taken {
            self.skip_groups();
        }
    }

    /// The result of `test`, and the macro name that it tests.
    fn evaluate_test(&mut self, span: Span, test: ConditionKind) -> (bool, Option<Symbol>) {
        match test {
            ConditionKind::Else => (true, None),
            ConditionKind::Expression => (self.evaluate_condition(span), None),
            ConditionKind::Defined | ConditionKind::Undefined => {
                let name = self.read_macro_name(span).map(|name| name.symbol);
                let defined = name.is_some_and(|name| self.is_defined(name));
                (defined == (test == ConditionKind::Defined), name)
            }
        }
    }

    /// Whether the group after an `#elif` or `#else` is to be read.
    fn select_group(&mut self, name: Token, test: ConditionKind) -> bool {
        let Some(open) = self.file.conditionals.pop() else {
            self.report_error(name.span, format!("'#{}' without '#if'", self.format_token(name)));
            return true;
        };
        if open.seen_else {
            self.report_error(name.span, format!("'#{}' after '#else'", self.format_token(name)));
        }
        let chosen = !open.taken && self.evaluate_test(name.span, test).0;
        let (taken, seen_else) = (open.taken || chosen, test == ConditionKind::Else);
        self.file.conditionals.push(Conditional { taken, seen_else, guard: None, ..open });
        chosen
    }

    fn close_conditional(&mut self, span: Span) {
        self.file.lexer.skip_line();
        match self.file.conditionals.pop() {
            None => self.report_error(span, "'#endif' without '#if'"),
            Some(Conditional { guard: Some(guard), .. }) if self.file.lexer.peek().is_none() => {
                self.file.source.guard.set(Some(guard));
            }
            Some(_) => {}
        }
    }

    /// Skips to the next chosen group of the innermost conditional, or past its end.
    fn skip_groups(&mut self) {
        let mut depth = 0;
        while self.file.lexer.skip_to_directive() {
            let Some(name) = self.file.lexer.next_in_line(&mut self.names) else { continue };
            match Directive::from_name(name.spelling(&self.names)) {
                Directive::If(_) => depth += 1,
                Directive::EndIf if depth > 0 => depth -= 1,
                Directive::EndIf => return self.close_conditional(name.span),
                Directive::ElseIf(test) if depth == 0 && self.select_group(name, test) => return,
                _ => {}
            }
        }
    }
}
