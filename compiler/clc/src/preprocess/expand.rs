//! Macro expansion: collecting arguments, substituting them and rescanning.

use super::define::{Macro, MacroBinding, Part, PartKind};
use super::{Limit, Preprocessor, lexer};
use crate::source::Span;
use crate::token::{Token, TokenFlags, TokenKind};
use smallvec::SmallVec;
use std::ops::Range;

/// What recording an expansion counts as, beside its tokens.
const STEPS_PER_EXPANSION: usize = 8;

/// One use of a macro.
struct Invocation<'a> {
    definition: &'a Macro,
    /// The [`Span::expansion`] of the tokens of the body.
    expansion: u32,
    /// What the ranges of the arguments index.
    tokens: Vec<Token>,
    arguments: SmallVec<MacroArgument, 8>,
}

#[derive(Default)]
struct MacroArgument {
    written: Range<usize>,
    /// Made when first needed.
    expanded: Option<Range<usize>>,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn read_expanded_token(&mut self) -> Token {
        loop {
            let token = self.read_unexpanded_token();
            if !self.may_expand(token) || !self.expand_macro(token) {
                return token;
            }
        }
    }

    #[inline]
    pub(super) fn read_unexpanded_token(&mut self) -> Token {
        if self.stopped {
            return Token::new(TokenKind::End, Span::default());
        }
        while let Some(&(name, floor)) = self.expanding.last()
            && floor >= self.pending.len()
        {
            self.macros.disabled[name] = false;
            self.expanding.pop();
        }
        // The `End` that closes a list stays until `expand_list` takes it.
        let Some(mut token) = self.pending.last().copied() else { return self.read_file_token() };
        if token.kind != TokenKind::End {
            self.pending.pop();
        }
        if token.kind == TokenKind::Identifier && self.macros.disabled[token.symbol] {
            token.flags |= TokenFlags::PAINTED;
        }
        token
    }

    /// Expands some tokens as if nothing followed them.
    pub(super) fn expand_list(&mut self, tokens: &[Token]) -> Vec<Token> {
        let mut expanded = self.token_list_pool.pop().unwrap_or_default();
        let span = tokens.last().map_or(Span::default(), |last| last.span);
        self.nesting_depth += 1;
        if self.check_limit(Limit::Nesting, self.nesting_depth, span)
            && self.consume_fuel(tokens.len(), span)
        {
            self.pending.push(Token::new(TokenKind::End, span));
            self.pending.extend(tokens.iter().rev());
            while let token = self.read_expanded_token()
                && token.kind != TokenKind::End
            {
                expanded.push(token);
                self.check_limit(Limit::Tokens, expanded.len(), span);
            }
            self.pending.pop();
        }
        self.nesting_depth -= 1;
        expanded
    }

    /// Makes a string literal of the spellings of some tokens, as `#` does.
    pub(super) fn stringify(&mut self, tokens: &[Token], span: Span) -> Token {
        let mut text = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            if index > 0 && token.flags.contains(TokenFlags::AFTER_SPACE) {
                text.push(b' ');
            }
            let is_literal = matches!(token.kind, TokenKind::String | TokenKind::Character);
            let before = text.len();
            for &byte in token.spelling(&self.names) {
                if byte == b'"' || is_literal && byte == b'\\' {
                    text.push(b'\\');
                }
                text.push(byte);
            }
            if !self.consume_fuel(text.len() - before, span) {
                break;
            }
        }
        text.push(b'"');
        if lexer::scan_token(&text) != (TokenKind::String, text.len()) {
            self.report_error(span, "'#' produces an invalid string literal");
        }
        Token { symbol: self.names.intern(text), ..Token::new(TokenKind::String, span) }
    }

    #[inline]
    fn may_expand(&mut self, token: Token) -> bool {
        token.kind == TokenKind::Identifier
            && !token.flags.contains(TokenFlags::PAINTED)
            && !matches!(self.look_up_macro(token.symbol), MacroBinding::Nothing)
    }

    /// Replaces a use of a macro that starts at `name`, and returns whether there was one.
    fn expand_macro(&mut self, name: Token) -> bool {
        let definition = match self.look_up_macro(name.symbol).clone() {
            MacroBinding::Macro(definition) => definition,
            MacroBinding::Operator(operator) => return self.expand_operator(operator, name),
            MacroBinding::Unknown | MacroBinding::Nothing => return false,
        };
        if definition.parameters.is_some() && !self.is_parenthesis_next() {
            return false;
        }
        let mut call = Invocation {
            definition: &definition,
            expansion: self.sources.add_expansion(name.symbol, name.span),
            tokens: self.token_list_pool.pop().unwrap_or_default(),
            arguments: SmallVec::new(),
        };
        if self.consume_fuel(STEPS_PER_EXPANSION, name.span)
            && self.collect_arguments(name, &mut call)
        {
            let mut replacement = self.token_list_pool.pop().unwrap_or_default();
            self.substitute_arguments(&definition.body, &mut call, &mut replacement);
            self.rescan(name, &replacement);
            self.release_token_list(replacement);
        }
        self.release_token_list(call.tokens);
        true
    }

    /// Makes `replacement` the next tokens, in place of the macro `name`.
    pub(super) fn rescan(&mut self, name: Token, replacement: &[Token]) {
        let spaced = name.flags.contains(TokenFlags::AFTER_SPACE);
        self.macros.disabled[name.symbol] = true;
        self.expanding.push((name.symbol, self.pending.len()));
        self.pending.extend(replacement.iter().rev());
        self.check_limit(Limit::Tokens, self.pending.len(), name.span);
        if let Some(next) = self.pending.last_mut()
            && (spaced || !replacement.is_empty())
        {
            next.flags.set(TokenFlags::AFTER_SPACE, spaced);
        }
    }

    fn release_token_list(&mut self, mut list: Vec<Token>) {
        list.clear();
        self.token_list_pool.push(list);
    }

    fn is_parenthesis_next(&self) -> bool {
        match self.pending.last() {
            Some(next) => next.kind == TokenKind::LeftParen,
            None => matches!(self.file.lexer.peek(), Some((_, b'('))),
        }
    }

    /// Reads the arguments of a function-like macro, and returns whether their count matches.
    fn collect_arguments(&mut self, name: Token, call: &mut Invocation) -> bool {
        let Some(expected) = call.definition.parameters else { return true };
        let variadic = call.definition.variadic;
        self.read_unexpanded_token();
        let (mut depth, mut start) = (0, 0);
        loop {
            let token = self.read_unexpanded_token();
            let in_variadic_part = variadic && call.arguments.len() + 1 == expected;
            let ends_argument = depth == 0
                && (token.kind == TokenKind::RightParen
                    || token.kind == TokenKind::Comma && !in_variadic_part);
            if ends_argument {
                call.arguments
                    .push(MacroArgument { written: start..call.tokens.len(), expanded: None });
                start = call.tokens.len();
            } else {
                call.tokens.push(token);
            }
            match token.kind {
                TokenKind::RightParen if ends_argument => break,
                TokenKind::RightParen => depth -= 1,
                TokenKind::LeftParen => depth += 1,
                TokenKind::End => {
                    let text = format!("unterminated call of macro '{}'", self.format_token(name));
                    self.report_error(name.span, text);
                    return false;
                }
                _ => {}
            }
            self.check_limit(Limit::Tokens, call.tokens.len() + call.arguments.len(), name.span);
        }
        self.consume_fuel(call.tokens.len(), name.span);
        if variadic && call.arguments.len() + 1 == expected {
            call.arguments.push(MacroArgument::default());
        }
        let given = call.arguments.len();
        let fits = given == expected || expected == 0 && given == 1 && call.tokens.is_empty();
        if !fits {
            let (amount, shown) =
                (if given < expected { "few" } else { "many" }, self.format_token(name));
            self.report_error(name.span, format!("too {amount} arguments for macro '{shown}'"));
            self.diagnostics.note(call.definition.span, "the macro is defined here");
        }
        fits
    }

    fn substitute_arguments(
        &mut self,
        parts: &[Part],
        call: &mut Invocation,
        out: &mut Vec<Token>,
    ) {
        // Where the operand on the left of a `##` starts. It is empty if nothing follows there.
        let mut operand = out.len();
        let mut spaced = false;
        for (index, part) in parts.iter().enumerate() {
            let span = Span { expansion: call.expansion, ..part.token.span };
            let start = out.len();
            let as_written = part.pasted || parts.get(index + 1).is_some_and(|next| next.pasted);
            match &part.kind {
                PartKind::Token => out.push(Token { span, ..part.token }),
                &PartKind::Parameter(index) => {
                    let range = self.expand_argument(call, index, as_written || part.stringified);
                    out.extend_from_slice(&call.tokens[range]);
                }
                PartKind::Optional(inside) => {
                    if !self.expand_argument(call, call.arguments.len() - 1, false).is_empty() {
                        self.substitute_arguments(inside, call, out);
                    }
                }
            }
            if !(self.consume_fuel(1 + out.len() - start, span)
                && self.check_limit(Limit::Tokens, start, span))
            {
                return;
            }
            if part.stringified {
                let literal = self.stringify(&out.split_off(start), span);
                out.push(literal);
            }
            if !part.pasted {
                operand = start;
                spaced |= part.token.flags.contains(TokenFlags::AFTER_SPACE);
            }
            if operand == start {
                if let Some(first) = out.get_mut(start) {
                    first.flags.set(TokenFlags::AFTER_SPACE, std::mem::take(&mut spaced));
                }
            } else if out[start - 1].kind == TokenKind::Comma && call.is_variadic(part) {
                // GNU's `, ## __VA_ARGS__` drops the comma before no arguments.
                out.truncate(out.len() - usize::from(start == out.len()));
            } else if start < out.len() {
                let right = out.remove(start);
                out[start - 1] = self.paste_tokens(out[start - 1], right, span);
            }
        }
    }

    fn expand_argument(
        &mut self,
        call: &mut Invocation,
        index: usize,
        as_written: bool,
    ) -> Range<usize> {
        let argument = &mut call.arguments[index];
        let written = argument.written.clone();
        if as_written {
            return written;
        }
        let expand = || {
            if !call.tokens[written.clone()].iter().any(|&token| self.may_expand(token)) {
                return written;
            }
            let (start, expanded) = (call.tokens.len(), self.expand_list(&call.tokens[written]));
            call.tokens.extend_from_slice(&expanded);
            self.release_token_list(expanded);
            start..call.tokens.len()
        };
        argument.expanded.get_or_insert_with(expand).clone()
    }

    fn paste_tokens(&mut self, left: Token, right: Token, span: Span) -> Token {
        let mut text = SmallVec::<u8, 64>::from(left.spelling(&self.names));
        text.extend(right.spelling(&self.names));
        self.consume_fuel(text.len(), span);
        let (kind, length) = lexer::scan_token(&text);
        if length != text.len() || length == 0 {
            let text = String::from_utf8_lossy(&text);
            self.report_error(span, format!("pasting formed '{text}', which is not a token"));
            return left;
        }
        let mut flags = left.flags & TokenFlags::AFTER_SPACE;
        flags.set(
            TokenFlags::DIGRAPH,
            kind.punctuator().is_some_and(|usual| *usual.as_bytes() != *text),
        );
        Token { kind, flags, symbol: self.names.intern_token(kind, &text), span }
    }
}

impl Invocation<'_> {
    /// Whether a part stands for the variable arguments.
    fn is_variadic(&self, part: &Part) -> bool {
        self.definition.variadic
            && matches!(part.kind, PartKind::Parameter(index) if index + 1 == self.arguments.len())
    }
}
