//! Macro definitions: the table of them, and reading one.

use super::operator::Operator;
use super::{Preprocessor, lexer, predefined};
use crate::source::Span;
use crate::token::{Symbol, Token, TokenFlags, TokenKind};
use crate::warning::Warning;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// What a macro counts as in steps of expansion, for the memory that it keeps.
const STEPS_PER_DEFINITION: usize = 64;
const STEPS_PER_PART: usize = 8;

#[derive(Clone, Default)]
pub(super) enum MacroBinding {
    /// The name has not been looked up among the predefined macros yet.
    #[default]
    Unknown,
    Nothing,
    Macro(Rc<Macro>),
    Operator(Operator),
}

#[derive(Default)]
pub(super) struct Macros {
    pub bindings: SecondaryMap<Symbol, MacroBinding>,
    pub disabled: SecondaryMap<Symbol, bool>,
    /// What `#pragma push_macro` saved.
    pub saved: FxHashMap<Symbol, Vec<MacroBinding>>,
}

pub(super) struct Macro {
    /// The default span for a predefined macro.
    pub span: Span,
    /// How many parameters a function-like macro has, `...` included.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub body: Vec<Part>,
}

/// An element of a macro's replacement list. `token` has its location and spacing.
pub(super) struct Part {
    pub token: Token,
    pub kind: PartKind,
    /// Whether `#` precedes it.
    pub stringified: bool,
    /// Whether `##` precedes it.
    pub pasted: bool,
}

pub(super) enum PartKind {
    Token,
    Parameter(usize),
    /// `__VA_OPT__`.
    Optional(Vec<Part>),
}

#[derive(Default)]
struct Parameters {
    /// Each name with its index.
    names: FxHashMap<Symbol, usize>,
    function_like: bool,
    variadic: bool,
}

type Tokens<'a> = std::slice::Iter<'a, Token>;
type Parsed<T> = Result<T, (Span, &'static str)>;

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn look_up_macro(&mut self, name: Symbol) -> &MacroBinding {
        if matches!(self.macros.bindings[name], MacroBinding::Unknown) {
            self.macros.bindings[name] = self.look_up_predefined(name);
        }
        &self.macros.bindings[name]
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        !matches!(
            self.look_up_macro(name),
            MacroBinding::Nothing | MacroBinding::Operator(Operator::Defined)
        )
    }

    /// Defines a macro from the tokens that follow its name.
    pub(super) fn define_macro(&mut self, name: Token, rest: &[Token]) {
        self.consume_fuel(STEPS_PER_DEFINITION + STEPS_PER_PART * rest.len(), name.span);
        let new = match self.parse_macro(name.span, rest) {
            Ok(new) => new,
            Err((span, text)) => return self.report_error(span, text),
        };
        if let MacroBinding::Macro(old) = &self.macros.bindings[name.symbol]
            && old.span != Span::default()
            && !(old.parameters == new.parameters && are_parts_identical(&old.body, &new.body))
        {
            let text = format!("'{}' macro redefined", self.format_token(name));
            self.diagnostics
                .warning(Warning::MacroRedefined, name.span, &text)
                .note(old.span, "previous definition is here");
        }
        self.macros.bindings[name.symbol] = MacroBinding::Macro(Rc::new(new));
    }

    fn look_up_predefined(&mut self, name: Symbol) -> MacroBinding {
        if self.input.preprocessed {
            return MacroBinding::Nothing;
        }
        let name = self.names.text(name);
        if let Some(operator) = Operator::from_name(name) {
            return MacroBinding::Operator(operator);
        }
        let Some(text) = predefined::find_definition(name, self.options, self.features) else {
            return MacroBinding::Nothing;
        };
        let tokens = lexer::tokenize(text.as_bytes(), Span::default(), &mut self.names);
        self.parse_macro(Span::default(), &tokens)
            .map_or(MacroBinding::Nothing, |new| MacroBinding::Macro(Rc::new(new)))
    }

    fn parse_macro(&mut self, span: Span, tokens: &[Token]) -> Parsed<Macro> {
        let mut rest = tokens.iter();
        let parameters = match tokens.first() {
            Some(open) if open.kind == TokenKind::LeftParen && open.flags.is_empty() => {
                rest.next();
                self.parse_parameters(open.span, &mut rest)?
            }
            _ => Parameters::default(),
        };
        let body = self.parse_parts(rest.as_slice(), &parameters, parameters.variadic)?;
        let count = parameters.function_like.then_some(parameters.names.len());
        Ok(Macro { span, parameters: count, variadic: parameters.variadic, body })
    }

    /// Reads from after the opening parenthesis.
    fn parse_parameters(&mut self, open: Span, rest: &mut Tokens) -> Parsed<Parameters> {
        let mut parameters = Parameters { function_like: true, ..Parameters::default() };
        let mut next = || rest.next().ok_or((open, "missing ')' in macro parameter list"));
        loop {
            let token = next()?;
            let name = match token.kind {
                TokenKind::RightParen if parameters.names.is_empty() => return Ok(parameters),
                TokenKind::Identifier => token.symbol,
                TokenKind::Ellipsis => self.names.intern("__VA_ARGS__"),
                _ => return Err((token.span, "expected a macro parameter's name")),
            };
            if parameters.names.insert(name, parameters.names.len()).is_some() {
                return Err((token.span, "duplicate macro parameter name"));
            }
            parameters.variadic = token.kind == TokenKind::Ellipsis;
            let mut after = next()?;
            if after.kind == TokenKind::Ellipsis && !parameters.variadic {
                (parameters.variadic, after) = (true, next()?);
            }
            match after.kind {
                TokenKind::RightParen => return Ok(parameters),
                TokenKind::Comma if !parameters.variadic => {}
                _ => return Err((after.span, "expected ',' or ')' in macro parameter list")),
            }
        }
    }

    fn parse_parts(
        &self,
        tokens: &[Token],
        parameters: &Parameters,
        allow_optional: bool,
    ) -> Parsed<Vec<Part>> {
        const LONE_PASTE: &str = "'##' needs a token on either side";
        const LONE_HASH: &str = "'#' is not followed by a macro parameter";
        let (mut parts, mut rest) = (Vec::with_capacity(tokens.len()), tokens.iter());
        let mut pasted = false;
        while let Some(&token) = rest.next() {
            if token.kind == TokenKind::HashHash {
                if parts.is_empty() || rest.len() == 0 {
                    return Err((token.span, LONE_PASTE));
                }
                pasted = true;
                continue;
            }
            let stringified = token.kind == TokenKind::Hash && parameters.function_like;
            let operand = if stringified { *rest.next().unwrap_or(&token) } else { token };
            let kind = match parameters.names.get(&operand.symbol) {
                _ if operand.kind != TokenKind::Identifier => PartKind::Token,
                Some(&index) => PartKind::Parameter(index),
                None if allow_optional && self.names.bytes(operand.symbol) == b"__VA_OPT__" => {
                    let inside = take_parenthesized(&mut rest)
                        .ok_or((operand.span, "'__VA_OPT__' needs tokens in parentheses"))?;
                    PartKind::Optional(self.parse_parts(inside, parameters, false)?)
                }
                None => PartKind::Token,
            };
            if stringified && matches!(kind, PartKind::Token) {
                return Err((token.span, LONE_HASH));
            }
            parts.push(Part { token, kind, stringified, pasted: std::mem::take(&mut pasted) });
        }
        Ok(parts)
    }
}

/// Takes a group in balanced parentheses, and returns what is inside.
fn take_parenthesized<'a>(rest: &mut Tokens<'a>) -> Option<&'a [Token]> {
    let (tokens, mut depth) = (rest.as_slice(), 0);
    tokens.first().filter(|open| open.kind == TokenKind::LeftParen)?;
    let close = rest.position(|token| {
        depth += i32::from(token.kind == TokenKind::LeftParen);
        depth -= i32::from(token.kind == TokenKind::RightParen);
        depth == 0
    })?;
    Some(&tokens[1..close])
}

fn are_parts_identical(old: &[Part], new: &[Part]) -> bool {
    let outline = |index: usize, part: &Part| {
        let spaced = index > 0 && part.token.flags.contains(TokenFlags::AFTER_SPACE);
        (part.token.kind, part.token.symbol, spaced, part.stringified, part.pasted)
    };
    old.len() == new.len()
        && old.iter().zip(new).enumerate().all(|(index, (old, new))| {
            outline(index, old) == outline(index, new)
                && match (&old.kind, &new.kind) {
                    (PartKind::Token, PartKind::Token) => true,
                    (PartKind::Parameter(old), PartKind::Parameter(new)) => old == new,
                    (PartKind::Optional(old), PartKind::Optional(new)) => {
                        are_parts_identical(old, new)
                    }
                    _ => false,
                }
        })
}
