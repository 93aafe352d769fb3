//! Runs the preprocessor's own pragmas, and passes the parser's on as tokens.

use super::{Preprocessor, lexer};
use crate::source::Span;
use crate::token::{Pragma, Token, TokenFlags, TokenKind};
use crate::warning::Warning;

impl Preprocessor<'_> {
    /// Runs the pragma whose tokens follow `#pragma`. As in clang, an unknown one is ignored.
    pub(super) fn execute_pragma(&mut self, span: Span, tokens: &[Token]) {
        let word = |index| tokens.get(index).map_or(&b""[..], |t: &Token| t.spelling(&self.names));
        let (pragma, words) = match (word(0), word(1)) {
            (b"unroll", _) => (Pragma::Unroll, 1),
            (b"GCC", b"unroll") => (Pragma::Unroll, 2),
            (b"nounroll", _) => (Pragma::NoUnroll, 1),
            (b"clang", b"loop") => (Pragma::ClangLoop, 2),
            (b"OPENCL" | b"STDC", b"FP_CONTRACT") => (Pragma::FpContract, 2),
            (b"OPENCL", b"EXTENSION") => (Pragma::Extension, 2),
            (b"pack", _) => (Pragma::Pack, 1),
            (b"clang" | b"GCC", b"diagnostic") => (Pragma::Diagnostic, 2),
            (b"clang", b"fp") => (Pragma::ClangFp, 2),
            (b"float_control", _) => (Pragma::FloatControl, 1),
            (b"GCC", b"error") => return self.report_error(span, self.format_pragma(tokens)),
            (b"GCC", b"warning") => {
                let text = self.format_pragma(tokens);
                self.diagnostics.warning(Warning::Directive, span, &text);
                return;
            }
            (b"OPENCL", b"SELECT_ROUNDING_MODE") | (b"STDC", b"FENV_ROUND")
                if matches!(word(2), b"rte" | b"FE_TONEAREST" | b"FE_DYNAMIC") =>
            {
                return;
            }
            // These change results, layout or linkage, so ignoring them would be an error.
            (b"OPENCL", b"SELECT_ROUNDING_MODE")
            | (b"STDC", b"FENV_ROUND")
            | (b"clang", b"attribute")
            | (b"options", b"align")
            | (b"align" | b"weak" | b"redefine_extname" | b"scalar_storage_order", _) => {
                let text = format!("'{}' is not supported", self.format_pragma(tokens));
                return self.report_error(span, text);
            }
            (b"once", _) => return self.file.source.is_include_once.set(true),
            (b"push_macro", _) => return self.push_or_pop_macro(true, &tokens[1..]),
            (b"pop_macro", _) => return self.push_or_pop_macro(false, &tokens[1..]),
            _ => return,
        };
        let arguments = match pragma {
            Pragma::Diagnostic => {
                let spellings = tokens[words..].iter().map(|token| self.names.text(token.symbol));
                self.diagnostics.apply_pragma(&spellings.collect::<Vec<_>>());
                tokens[words..].to_vec()
            }
            Pragma::FpContract | Pragma::Extension => tokens[words..].to_vec(),
            _ => self.expand_list(&tokens[words..]),
        };
        let painted = |&token: &Token| Token { flags: token.flags | TokenFlags::PAINTED, ..token };
        self.pending.push(Token::new(TokenKind::PragmaEnd, span));
        self.pending.extend(arguments.iter().rev().map(painted));
        self.pending.push(Token::new(TokenKind::Pragma(pragma), span));
    }

    fn format_pragma(&self, tokens: &[Token]) -> String {
        tokens
            .iter()
            .fold("#pragma".into(), |text: String, &token| text + " " + &self.format_token(token))
    }

    /// Runs `_Pragma`.
    pub(super) fn execute_pragma_operator(&mut self, span: Span, operand: &[Token]) {
        let [literal @ Token { kind: TokenKind::String, .. }] = self.expand_list(operand)[..]
        else {
            return self.report_error(span, "'_Pragma' needs a string literal");
        };
        let text = self.unquote(literal);
        self.consume_fuel(text.len(), span);
        let tokens = lexer::tokenize(&text, span, &mut self.names);
        self.execute_pragma(span, &tokens);
    }

    /// The text of a string literal, with only `\"` and `\\` taken as escapes.
    pub(super) fn unquote(&self, literal: Token) -> Vec<u8> {
        let spelling = literal.spelling(&self.names);
        let spelling = spelling.strip_prefix(b"L").unwrap_or(spelling);
        let mut bytes = spelling[1..spelling.len() - 1].iter().copied().peekable();
        let unescape = || match bytes.next()? {
            b'\\' => bytes.next_if(|next| matches!(next, b'"' | b'\\')).or(Some(b'\\')),
            byte => Some(byte),
        };
        std::iter::from_fn(unescape).collect()
    }

    fn push_or_pop_macro(&mut self, save: bool, tokens: &[Token]) {
        let &[_, literal @ Token { kind: TokenKind::String, .. }, _] = tokens else { return };
        let name = self.unquote(literal);
        let name = self.names.intern(name);
        let saved = self.macros.saved.entry(name).or_default();
        if save {
            saved.push(self.macros.bindings[name].clone());
        } else if let Some(binding) = saved.pop() {
            self.macros.bindings[name] = binding;
        }
    }
}
