//! The preprocessor: C99's, with the extensions that programs take from clang.
//!
//! Tokens come from a stack of pending ones or, when that is empty, from the current file, whose
//! directives run as they are met. Expanding a macro pushes its replacement on the stack, and the
//! macro stays disabled until the stack has shrunk past that replacement.

mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod lexer;
mod limits;
mod operator;
mod pragma;
mod predefined;
mod print;

use crate::source::{SourceMap, Span};
use crate::token::{Interner, Symbol, Token, TokenKind};
use crate::{Diagnostics, Features, Options};
use define::Macros;
use include::{Files, OpenFile};
use limits::Limit;
use std::path::PathBuf;

/// A header that a program supplies from memory. It is found before any file.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// A source to preprocess.
#[derive(Clone, Copy, Debug, Default)]
pub struct Input<'a> {
    /// What messages call it. Its `#include "x"` looks beside this path.
    pub name: &'a str,
    pub text: &'a [u8],
    pub headers: &'a [Header<'a>],
    /// Whether the text came from [`Unit::to_text`], and so has no macros left to expand.
    pub preprocessed: bool,
    /// Whether `#include` finds only `headers`, and no file.
    pub denies_file_access: bool,
}

/// A preprocessed translation unit.
#[derive(Default)]
pub struct Unit {
    /// The last one is [`TokenKind::End`].
    pub tokens: Vec<Token>,
    pub names: Interner,
    pub sources: SourceMap,
    /// The files that were read.
    pub dependencies: Vec<PathBuf>,
}

pub fn preprocess(
    input: Input,
    options: &Options,
    features: &Features,
    diagnostics: &mut Diagnostics,
) -> Unit {
    let mut preprocessor = Preprocessor {
        input,
        options,
        features,
        diagnostics,
        names: Interner::default(),
        sources: SourceMap::default(),
        macros: Macros::default(),
        files: Files::default(),
        file: OpenFile::default(),
        includers: Vec::new(),
        pending: Vec::new(),
        expanding: Vec::new(),
        token_list_pool: Vec::new(),
        nesting_depth: 0,
        in_condition: false,
        step_count: 0,
        counter: 0,
        stopped: false,
    };
    preprocessor.open_input();
    let tokens = preprocessor.read_all_tokens();
    let Preprocessor { names, sources, files, .. } = preprocessor;
    Unit { tokens, names, sources, dependencies: files.into_paths() }
}

struct Preprocessor<'a> {
    input: Input<'a>,
    options: &'a Options,
    features: &'a Features,
    diagnostics: &'a mut Diagnostics,
    names: Interner,
    sources: SourceMap,
    macros: Macros,
    files: Files,
    file: OpenFile,
    includers: Vec<OpenFile>,
    /// The next token is the last.
    pending: Vec<Token>,
    /// The disabled macros, each with the length of `pending` at which it is enabled again.
    expanding: Vec<(Symbol, usize)>,
    /// Empty lists, kept for their allocations.
    token_list_pool: Vec<Vec<Token>>,
    /// How many lists of tokens, such as arguments, are being expanded within each other.
    nesting_depth: usize,
    /// Whether `defined` is an operator.
    in_condition: bool,
    /// What counts against [`Limit::Work`].
    step_count: usize,
    /// The next value of `__COUNTER__`.
    counter: u32,
    /// Whether an error has ended the unit, so that every further token is `End`.
    stopped: bool,
}

impl Preprocessor<'_> {
    fn read_all_tokens(&mut self) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(self.input.text.len().min(1 << 20) / 3 + 1);
        let (mut bytes, mut in_pragma) = (0, false);
        loop {
            let mut token = self.read_expanded_token();
            match token.kind {
                TokenKind::Identifier => {
                    token.kind = token.symbol.keyword().map_or(token.kind, TokenKind::Keyword);
                }
                TokenKind::Stray => {
                    self.report_stray_token(token);
                    continue;
                }
                TokenKind::Pragma(_) | TokenKind::PragmaEnd | TokenKind::End => {
                    if in_pragma != (token.kind == TokenKind::PragmaEnd) {
                        self.report_error(token.span, "a pragma cannot span macro arguments");
                    }
                    in_pragma = matches!(token.kind, TokenKind::Pragma(_));
                    if token.kind == TokenKind::End {
                        tokens.push(token);
                        return tokens;
                    }
                }
                _ => {}
            }
            tokens.push(token);
            bytes += token.spelling(&self.names).len();
            self.check_limit(Limit::SourceBytes, bytes, token.span);
            self.check_limit(Limit::Tokens, tokens.len() + 1, token.span);
        }
    }

    fn report_stray_token(&mut self, token: Token) {
        let bytes = self.names.bytes(token.symbol);
        let text = match (bytes[0], std::str::from_utf8(bytes)) {
            (quote @ (b'"' | b'\''), _) => {
                format!("missing terminating {} character", quote as char)
            }
            (_, Ok(text)) if text != "\\" => format!("stray '{}' in program", text.escape_debug()),
            (b'\\', _) => "stray '\\' in program".into(),
            (byte, _) => format!("stray byte {byte:#x} in program: the source is not UTF-8"),
        };
        self.report_error(token.span, text);
    }

    fn report_error(&mut self, span: Span, text: impl Into<String>) {
        if !self.stopped {
            self.stopped = self.diagnostics.error(span, text).has_reached_error_limit();
        }
    }

    /// Reports an error after which nothing more makes sense.
    fn report_fatal_error(&mut self, span: Span, text: impl Into<String>) {
        self.report_error(span, text);
        self.stopped = true;
    }

    /// A token's spelling, for a message.
    fn format_token(&self, token: Token) -> String {
        String::from_utf8_lossy(token.spelling(&self.names)).into()
    }
}
