//! Built-in macros with computed replacements, such as `__LINE__`, `defined` and `__has_include`.

use super::{Preprocessor, print};
use crate::feature_tests;
use crate::source::Span;
use crate::token::{Token, TokenKind};

/// What a use counts as, in steps of macro expansion.
const STEPS_PER_USE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Line,
    File,
    Counter,
    IncludeLevel,
    Pragma,
    Defined,
    HasInclude,
    HasIncludeNext,
    HasBuiltin,
    HasAttribute,
    HasFeature,
    IsIdentifier,
    /// A feature test that is always 0.
    HasNothing,
}

impl Operator {
    pub fn from_name(name: &str) -> Option<Operator> {
        Some(match name {
            "__LINE__" => Operator::Line,
            "__FILE__" => Operator::File,
            "__COUNTER__" => Operator::Counter,
            "__INCLUDE_LEVEL__" => Operator::IncludeLevel,
            "_Pragma" => Operator::Pragma,
            "defined" => Operator::Defined,
            "__has_include" => Operator::HasInclude,
            "__has_include_next" => Operator::HasIncludeNext,
            "__has_builtin" => Operator::HasBuiltin,
            "__has_attribute" => Operator::HasAttribute,
            "__has_feature" | "__has_extension" => Operator::HasFeature,
            "__is_identifier" => Operator::IsIdentifier,
            "__has_c_attribute" | "__has_declspec_attribute" | "__has_warning" => {
                Operator::HasNothing
            }
            _ => return None,
        })
    }
}

impl Preprocessor<'_> {
    /// Replaces a use of an operator that starts at `name`, and returns whether it is one here.
    pub(super) fn expand_operator(&mut self, operator: Operator, name: Token) -> bool {
        self.consume_fuel(STEPS_PER_USE, name.span);
        let position = |this: &Self| this.sources.location(name.span);
        let value = match operator {
            Operator::Defined if !self.in_condition => return false,
            // In an argument it waits for the rescan, as the argument may be dropped or repeated.
            Operator::Pragma if self.nesting_depth > 0 => return false,
            Operator::Pragma => {
                let operand = self.read_operand(name);
                self.execute_pragma_operator(name.span, &operand);
                return true;
            }
            Operator::File => {
                let file = &self.sources.file_names()[usize::from(position(self).file)];
                self.replace_with_literal(name, TokenKind::String, &print::quote_string(file));
                return true;
            }
            Operator::Line => position(self).line,
            Operator::IncludeLevel => self.includers.len() as u32,
            Operator::Counter => {
                self.counter += 1;
                self.counter - 1
            }
            Operator::Defined => self.evaluate_defined(name).into(),
            _ => {
                let operand = self.read_operand(name);
                self.evaluate_feature_test(operator, name.span, &operand).into()
            }
        };
        self.replace_with_literal(name, TokenKind::Number, &value.to_string());
        true
    }

    fn replace_with_literal(&mut self, name: Token, kind: TokenKind, text: &str) {
        self.consume_fuel(text.len(), name.span);
        let span =
            Span { offset: 0, expansion: self.sources.add_expansion(name.symbol, name.span) };
        let token = Token { symbol: self.names.intern(text), ..Token::new(kind, span) };
        self.rescan(name, &[token]);
    }

    fn evaluate_defined(&mut self, operator: Token) -> bool {
        let mut name = self.read_unexpanded_token();
        let mut closed = true;
        if name.kind == TokenKind::LeftParen {
            name = self.read_unexpanded_token();
            closed = self.read_unexpanded_token().kind == TokenKind::RightParen;
        }
        if name.kind != TokenKind::Identifier || !closed {
            self.report_error(
                operator.span,
                "'defined' needs a macro name, bare or in parentheses",
            );
            return false;
        }
        self.is_defined(name.symbol)
    }

    /// Reads tokens in parentheses, without expanding them.
    fn read_operand(&mut self, operator: Token) -> Vec<Token> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.read_unexpanded_token();
            match token.kind {
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen if depth == 1 => return tokens.split_off(1),
                TokenKind::RightParen if depth > 1 => depth -= 1,
                kind if depth == 0 || kind == TokenKind::End => {
                    let text = format!(
                        "'{}' needs an operand in parentheses",
                        self.format_token(operator)
                    );
                    self.report_fatal_error(operator.span, text);
                    return Vec::new();
                }
                _ => {}
            }
            tokens.push(token);
            self.check_limit(super::Limit::Tokens, tokens.len(), operator.span);
        }
    }

    fn evaluate_feature_test(&mut self, operator: Operator, span: Span, operand: &[Token]) -> bool {
        if matches!(operator, Operator::HasInclude | Operator::HasIncludeNext) {
            let next = operator == Operator::HasIncludeNext;
            let name = self.expand_header_name(span, operand);
            return name.is_some_and(|name| self.find_file(&name, next, span).is_some());
        }
        let [word @ Token { kind: TokenKind::Identifier, .. }] = operand else { return false };
        let name = self.names.text(word.symbol);
        match operator {
            Operator::HasFeature => matches!(
                name.trim_matches('_'),
                "c_alignas" | "c_alignof" | "c_generic_selections" | "c_static_assert"
            ),
            Operator::HasBuiltin => feature_tests::has_builtin(name),
            Operator::HasAttribute => feature_tests::has_attribute(name),
            Operator::IsIdentifier => word.symbol.keyword().is_none(),
            _ => false,
        }
    }
}
