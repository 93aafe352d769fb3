//! Splits text, whose lines are already spliced, into preprocessing tokens.

use crate::source::{BYTE_ORDER_MARK, Span, Text};
use crate::token::{Interner, Token, TokenFlags, TokenKind};
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Lexer {
    text: Rc<Text>,
    /// The offset of the text in the source map.
    start: u32,
    position: usize,
    /// Whether no token has been read from this line.
    is_line_start: bool,
    /// Where a comment starts that never ends.
    pub open_comment: Option<Span>,
}

/// Tokenizes text without a source location, such as the result of `##`.
pub(super) fn tokenize(text: &[u8], span: Span, names: &mut Interner) -> Vec<Token> {
    let mut lexer = Lexer::new(Rc::new(Text::new(text)), 0);
    std::iter::from_fn(|| lexer.next_in_line(names)).map(|token| Token { span, ..token }).collect()
}

impl Lexer {
    pub fn new(text: Rc<Text>, start: u32) -> Lexer {
        Lexer { text, start, position: 0, is_line_start: true, open_comment: None }
    }

    /// The span of the next byte, or of the last byte at the end of the text.
    pub fn span(&self) -> Span {
        Span::at(self.start + self.position.min(self.text.bytes.len() - 1) as u32)
    }

    /// The next token, and whether it is the first of its line.
    #[inline]
    pub fn next(&mut self, names: &mut Interner) -> (Token, bool) {
        let spaced = self.skip_space(true);
        let first = std::mem::take(&mut self.is_line_start);
        (self.read_token(spaced, names), first)
    }

    pub fn next_in_line(&mut self, names: &mut Interner) -> Option<Token> {
        let spaced = self.skip_space(false);
        (!matches!(self.rest(), [] | [b'\n', ..])).then(|| self.read_token(spaced, names))
    }

    /// The span and first byte of the next token.
    pub fn peek(&self) -> Option<(Span, u8)> {
        let mut ahead = self.clone();
        ahead.skip_space(true);
        Some((ahead.span(), *ahead.rest().first()?))
    }

    /// Reads a name in quotes or angle brackets, in which no character is special.
    pub fn read_header_name(&mut self) -> Option<Vec<u8>> {
        self.skip_space(false);
        let close = match self.rest().first()? {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let end = 1 + memchr::memchr2(close, b'\n', &self.rest()[1..])?;
        let name = (self.rest()[end] == close).then(|| self.rest()[..=end].to_vec())?;
        self.position += name.len();
        Some(name)
    }

    /// Advances to the end of the line, and returns the skipped bytes.
    pub fn skip_line(&mut self) -> &[u8] {
        let from = self.position;
        loop {
            let plain = self.rest().iter().position(|b| matches!(b, b'\n' | b'/' | b'"' | b'\''));
            self.position += plain.unwrap_or(self.rest().len());
            match self.rest() {
                [] | [b'\n', ..] => return &self.text.bytes[from..self.position],
                [b'/', b'/' | b'*', ..] => _ = self.skip_space(false),
                [b'/', ..] => self.position += 1,
                rest => self.position += scan_quoted_literal(rest, 0).1,
            }
        }
    }

    /// Moves past the `#` of the next directive, and returns whether there is one.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            self.skip_space(true);
            match *self.rest() {
                [] => return false,
                [b'#', ..] => self.position += 1,
                [b'%', b':', ..] => self.position += 2,
                _ => continue,
            }
            return true;
        }
    }

    fn rest(&self) -> &[u8] {
        &self.text.bytes[self.position..]
    }

    /// Skips white space and comments, and returns whether there were any.
    #[inline]
    fn skip_space(&mut self, across_lines: bool) -> bool {
        let from = self.position;
        loop {
            self.position += match self.rest() {
                // NUL comes from lengths that include the terminator, and Ctrl-Z from DOS editors.
                [b' ' | b'\t' | 0x0b | 0x0c | 0 | 0x1a, ..] => 1,
                [b'\n', ..] if across_lines => {
                    self.is_line_start = true;
                    1
                }
                [b'/', b'/' | b'*', ..] => self.scan_comment(),
                // A no-break space, or the mark of a file that was appended to another.
                [0xc2, 0xa0, ..] => 2,
                rest @ [0xef, ..] if rest.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
                _ => return self.position != from,
            };
        }
    }

    fn scan_comment(&mut self) -> usize {
        let rest = self.rest();
        let length = rest.len();
        if rest[1] == b'/' {
            return memchr::memchr(b'\n', rest).unwrap_or(length);
        }
        let end = memchr::memchr_iter(b'/', rest).find(|&at| at >= 3 && rest[at - 1] == b'*');
        if end.is_none() {
            self.open_comment = Some(self.span());
        }
        end.map_or(length, |at| at + 1)
    }

    #[inline]
    fn read_token(&mut self, spaced: bool, names: &mut Interner) -> Token {
        let rest = self.rest();
        let (kind, length) = scan_token(rest);
        let mut token = Token::new(kind, self.span());
        token.flags.set(TokenFlags::AFTER_SPACE, spaced);
        match kind.punctuator() {
            Some(usual) if usual.as_bytes()[0] == rest[0] => {}
            usual => {
                token.flags.set(TokenFlags::DIGRAPH, usual.is_some());
                token.symbol = names.intern_token(kind, &rest[..length]);
            }
        }
        self.position += length;
        token
    }
}

/// The kind and length of the token that some bytes start with.
#[inline]
pub(super) fn scan_token(bytes: &[u8]) -> (TokenKind, usize) {
    use TokenKind::*;
    match bytes {
        [] => (End, 0),
        [b'L', b'"' | b'\'', ..] => scan_quoted_literal(bytes, 1),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..] => (Identifier, scan_identifier(bytes)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Number, scan_number(bytes)),
        [b'"' | b'\'', ..] => scan_quoted_literal(bytes, 0),
        [b'(', ..] => (LeftParen, 1),
        [b')', ..] => (RightParen, 1),
        [b'[', ..] => (LeftBracket, 1),
        [b']', ..] => (RightBracket, 1),
        [b'{', ..] => (LeftBrace, 1),
        [b'}', ..] => (RightBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b'>', ..] => (RightBracket, 2),
        [b':', ..] => (Colon, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', b'=', ..] => (PlusEqual, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'=', ..] => (MinusEqual, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarEqual, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashEqual, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b':', ..] => (Hash, 2),
        [b'%', b'>', ..] => (RightBrace, 2),
        [b'%', b'=', ..] => (PercentEqual, 2),
        [b'%', ..] => (Percent, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', b'=', ..] => (AmpEqual, 2),
        [b'&', ..] => (Amp, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', b'=', ..] => (PipeEqual, 2),
        [b'|', ..] => (Pipe, 1),
        [b'^', b'=', ..] => (CaretEqual, 2),
        [b'^', ..] => (Caret, 1),
        [b'<', b'<', b'=', ..] => (ShiftLeftEqual, 3),
        [b'<', b'<', ..] => (ShiftLeft, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'<', b':', ..] => (LeftBracket, 2),
        [b'<', b'%', ..] => (LeftBrace, 2),
        [b'<', ..] => (Less, 1),
        [b'>', b'>', b'=', ..] => (ShiftRightEqual, 3),
        [b'>', b'>', ..] => (ShiftRight, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'>', ..] => (Greater, 1),
        [b'=', b'=', ..] => (EqualEqual, 2),
        [b'=', ..] => (Equal, 1),
        [b'!', b'=', ..] => (BangEqual, 2),
        [b'!', ..] => (Bang, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        _ => match scan_identifier(bytes) {
            0 => (Stray, decode_first_char(bytes).map_or(1, char::len_utf8)),
            length => (Identifier, length),
        },
    }
}

fn decode_first_char(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

#[inline]
fn scan_identifier(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &bytes[length..] {
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$', ..] => 1,
            rest @ [b'\\' | 0x80.., ..] => match scan_extended_letter(rest) {
                Some(letter) => letter,
                None => return length,
            },
            _ => return length,
        };
    }
}

/// The length of a letter beyond ASCII, in UTF-8 or as a universal character name.
fn scan_extended_letter(bytes: &[u8]) -> Option<usize> {
    let decode_name = |length: usize| {
        let digits =
            bytes.get(2..length).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
        let code = u32::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()?;
        Some((char::from_u32(code)?, length))
    };
    let (letter, length) = match bytes {
        [b'\\', b'u', ..] => decode_name(6)?,
        [b'\\', b'U', ..] => decode_name(10)?,
        _ => decode_first_char(bytes).map(|letter| (letter, letter.len_utf8()))?,
    };
    // C11 annex D.1, except the byte order mark.
    let is_allowed = matches!(u32::from(letter),
        0xa8 | 0xaa | 0xad | 0xaf | 0xb2..=0xb5 | 0xb7..=0xba | 0xbc..=0xbe | 0xc0..=0xd6
        | 0xd8..=0xf6 | 0xf8..=0x167f | 0x1681..=0x180d | 0x180f..=0x1fff | 0x200b..=0x200d
        | 0x202a..=0x202e | 0x203f..=0x2040 | 0x2054 | 0x2060..=0x218f | 0x2460..=0x24ff
        | 0x2776..=0x2793 | 0x2c00..=0x2dff | 0x2e80..=0x2fff | 0x3004..=0x3007 | 0x3021..=0x302f
        | 0x3031..=0xd7ff | 0xf900..=0xfd3d | 0xfd40..=0xfdcf | 0xfdf0..=0xfe44 | 0xfe47..=0xfefe
        | 0xff00..=0xfffd | 0x1_0000..=0xe_fffd);
    is_allowed.then_some(length)
}

fn scan_number(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.', ..] => 1,
            _ => return length,
        };
    }
}

/// Scans a literal whose quote is at `open`. Without its closing quote it is a stray line.
fn scan_quoted_literal(bytes: &[u8], open: usize) -> (TokenKind, usize) {
    let kind = if bytes[open] == b'"' { TokenKind::String } else { TokenKind::Character };
    let mut length = open + 1;
    loop {
        length += match bytes[length..] {
            [] | [b'\n', ..] if open > 0 => return (TokenKind::Identifier, open),
            [] | [b'\n', ..] => return (TokenKind::Stray, length),
            [b'\\', next, ..] if next != b'\n' => 2,
            [byte, ..] if byte == bytes[open] => return (kind, length + 1),
            _ => 1,
        };
    }
}
