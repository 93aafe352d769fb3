//! Prints a unit as source text that gives the same tokens again.
//!
//! Every token keeps its file and line. It keeps its column too, unless the expansion of a macro
//! has already filled the line that far.

use super::Unit;
use crate::source::Span;
use crate::token::{Token, TokenKind};
use std::io::Write;
use vulcl_ir::SourceLocation;

/// A longer gap becomes `#line`.
const MAX_BLANK_LINES: u32 = 8;
/// Bounds the padding before a token, and so the size of the text.
const MAX_PADDING_SPACES: usize = 120;

pub(super) fn quote_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace(['\n', '\r'], " "))
}

struct Printer<'a> {
    unit: &'a Unit,
    text: Vec<u8>,
    line_start: usize,
    /// The file and line that the current line stands for.
    current_line: Option<(u16, u32)>,
    /// A token that starts here touched the last one in the source too.
    adjacent_span: Span,
    in_pragma: bool,
}

impl Unit {
    /// The tokens as source text, with their positions.
    pub fn to_text(&self) -> Vec<u8> {
        let mut printer = Printer {
            unit: self,
            text: Vec::with_capacity(4 * self.tokens.len()),
            line_start: 0,
            current_line: None,
            adjacent_span: Span::default(),
            in_pragma: false,
        };
        for &token in &self.tokens {
            printer.print_token(token);
        }
        printer.text
    }
}

impl Printer<'_> {
    fn print_token(&mut self, token: Token) {
        let position = self.unit.sources.location(token.span);
        match token.kind {
            TokenKind::End => self.end_line(),
            TokenKind::Pragma(pragma) => {
                self.end_line();
                self.move_to(position);
                let _ = write!(self.text, "#pragma {}", pragma.words());
                (self.in_pragma, self.adjacent_span) = (true, Span::default());
            }
            TokenKind::PragmaEnd => {
                self.end_line();
                self.in_pragma = false;
            }
            _ => {
                if !self.in_pragma {
                    self.move_to(position);
                }
                self.print_spelling(token, position.column);
            }
        }
    }

    fn print_spelling(&mut self, token: Token, column: u16) {
        let used = self.text.len() - self.line_start;
        if used == 0 || token.span != self.adjacent_span {
            let spaces = usize::from(column).saturating_sub(used + 1);
            self.append_bytes(
                &[b' '; MAX_PADDING_SPACES][..spaces.clamp(used.min(1), MAX_PADDING_SPACES)],
            );
        }
        let spelling = token.spelling(&self.unit.names);
        self.append_bytes(spelling);
        self.adjacent_span = match self.unit.sources.is_from_macro(token.span) {
            true => Span::default(),
            false => Span::at(token.span.offset + spelling.len() as u32),
        };
    }

    /// Most segments are one byte, for which a call of `memcpy` would cost the most.
    #[inline]
    fn append_bytes(&mut self, bytes: &[u8]) {
        match *bytes {
            [only] => self.text.push(only),
            _ => self.text.extend_from_slice(bytes),
        }
    }

    #[inline]
    fn move_to(&mut self, SourceLocation { file, line, .. }: SourceLocation) {
        let same_file = self.current_line.filter(|&(current, _)| current == file);
        match same_file.and_then(|(_, current)| line.checked_sub(current)) {
            Some(0) => return,
            Some(gap @ ..=MAX_BLANK_LINES) => {
                self.text.resize(self.text.len() + gap as usize, b'\n')
            }
            _ => {
                self.end_line();
                let _ = write!(self.text, "#line {line}");
                if same_file.is_none() {
                    let name = &self.unit.sources.file_names()[usize::from(file)];
                    let _ = write!(self.text, " {}", quote_string(name));
                }
                self.text.push(b'\n');
            }
        }
        (self.line_start, self.current_line) = (self.text.len(), Some((file, line)));
    }

    fn end_line(&mut self) {
        if self.text.len() > self.line_start {
            self.text.push(b'\n');
            self.line_start = self.text.len();
            self.current_line =
                self.current_line.and_then(|(file, line)| Some((file, line.checked_add(1)?)));
        }
    }
}
