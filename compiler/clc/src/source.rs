//! Where tokens come from: files, lines and macro expansions.
//!
//! Each inclusion of a file takes a range of one 32-bit space of offsets. Lines are counted only
//! when a position is first asked for.

use crate::token::Symbol;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use vulcl_ir::SourceLocation;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The offset of a token and the macro expansion that produced it. The default is no location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub(crate) offset: u32,
    /// One more than an index of the expansions, or zero.
    pub(crate) expansion: u32,
}

impl Span {
    pub(crate) fn at(offset: u32) -> Span {
        Span { offset, expansion: 0 }
    }
}

/// The bytes of a file after the first two phases of translation. They end in `\n`.
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    /// Where a line that a backslash joined to the one before starts.
    splices: Vec<u32>,
    line_starts: OnceCell<Vec<u32>>,
    /// The last answer of [`Self::line_of`].
    last_line: Cell<usize>,
}

impl Text {
    /// Drops a byte order mark, unifies line endings, replaces trigraphs and splices lines.
    pub fn new(raw: &[u8]) -> Text {
        let mut rest = raw.strip_prefix(BYTE_ORDER_MARK).unwrap_or(raw);
        let (mut bytes, mut splices) = (Vec::with_capacity(rest.len() + 1), Vec::new());
        while let Some(at) = memchr::memchr3(b'\r', b'\\', b'?', rest) {
            bytes.extend_from_slice(&rest[..at]);
            let (byte, length) = decode_first_character(&rest[at..]);
            rest = &rest[at + length..];
            match (byte == b'\\').then(|| skip_line_ending(rest)).flatten() {
                Some(next_line) => {
                    splices.push(bytes.len() as u32);
                    rest = next_line;
                }
                None => bytes.push(byte),
            }
        }
        bytes.extend_from_slice(rest);
        Text { splices, ..Text::verbatim(bytes) }
    }

    /// Text that has been through those phases, and might change if it went through them again.
    pub fn verbatim(mut bytes: Vec<u8>) -> Text {
        if bytes.last() != Some(&b'\n') {
            bytes.push(b'\n');
        }
        Text { bytes, splices: Vec::new(), line_starts: OnceCell::new(), last_line: Cell::new(0) }
    }

    /// Where each line starts, and then where the text ends.
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let mut starts = vec![0];
            starts.extend(memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32 + 1));
            starts.extend(&self.splices);
            starts.sort();
            starts
        })
    }

    /// The index of the line that holds a byte.
    fn find_line_index(&self, at: u32) -> usize {
        /// Most questions are about one of this many lines from the last on.
        const LOOKAHEAD_LINES: usize = 8;
        let (starts, last) = (self.line_starts(), self.last_line.get());
        let near = starts[last..].iter().take(LOOKAHEAD_LINES).position(|&start| start > at);
        let next = match near {
            Some(ahead @ 1..) => last + ahead,
            _ => starts[..starts.len() - 1].partition_point(|&start| start <= at),
        };
        self.last_line.set(next - 1);
        next - 1
    }
}

/// The character that some bytes start with, and how many of them spell it.
fn decode_first_character(bytes: &[u8]) -> (u8, usize) {
    match *bytes {
        [b'\r', b'\n', ..] => (b'\n', 2),
        [b'\r', ..] => (b'\n', 1),
        [b'?', b'?', last, ..] => match memchr::memchr(last, b"=/'()!<>-") {
            Some(index) => (b"#\\^[]|{}~"[index], 3),
            None => (b'?', 1),
        },
        _ => (bytes[0], 1),
    }
}

/// The next line, if only blanks are left of this one.
fn skip_line_ending(bytes: &[u8]) -> Option<&[u8]> {
    let rest = &bytes[bytes.iter().position(|byte| !matches!(byte, b' ' | b'\t'))?..];
    let (byte, length) = decode_first_character(rest);
    (byte == b'\n').then(|| &rest[length..])
}

/// One inclusion of a file.
struct File {
    start: u32,
    text: Rc<Text>,
    included_at: Span,
    /// In order. The first gives the file's own name, and the others come from `#line`.
    line_mappings: Vec<LineMapping>,
}

/// From the line at index `from` on, lines count from `line` and belong to the file `name`.
struct LineMapping {
    from: u32,
    line: u32,
    name: u16,
}

struct Expansion {
    name: Symbol,
    call: Span,
    /// The offset in a file of the outermost call.
    root: u32,
}

/// The offsets of one line, and the position of its start.
#[derive(Clone, Copy, Default)]
struct Line {
    start: u32,
    end: u32,
    location: SourceLocation,
}

#[derive(Default)]
pub struct SourceMap {
    files: Vec<File>,
    names: Vec<String>,
    name_indices: rustc_hash::FxHashMap<String, u16>,
    expansions: Vec<Expansion>,
    /// Most questions are about the same line as the last.
    last_line: Cell<Line>,
}

impl SourceMap {
    /// Where the user sees a token: for one in a macro's body, that is the outermost call.
    #[inline]
    pub fn location(&self, span: Span) -> SourceLocation {
        self.location_at(self.root_offset(span))
    }

    /// The names that [`Position::file`] indexes, for [`vulcl_ir::Module::files`].
    pub fn file_names(&self) -> &[String] {
        &self.names
    }

    /// Whether a token was written in a macro's body.
    pub fn is_from_macro(&self, span: Span) -> bool {
        span.expansion != 0
    }

    /// The offset that the next file gets.
    pub(crate) fn next_offset(&self) -> u32 {
        self.files.last().map_or(1, |file| file.start + file.text.bytes.len() as u32 + 1)
    }

    /// Adds an inclusion of a file, and returns the offset of its first byte.
    pub(crate) fn add_file(&mut self, name: &str, text: Rc<Text>, included_at: Span) -> u32 {
        let start = self.next_offset();
        let numberings = vec![LineMapping { from: 0, line: 1, name: self.intern_file_name(name) }];
        self.files.push(File { start, text, included_at, line_mappings: numberings });
        start
    }

    /// Numbers the line after the one at `offset`, as `#line` does.
    pub(crate) fn renumber(&mut self, offset: u32, line: u32, name: Option<&str>) {
        let name = match name {
            Some(name) => self.intern_file_name(name),
            None => self.location_at(offset).file,
        };
        if let Some(index) = self.find_file_index(offset) {
            let file = &mut self.files[index];
            let from = file.text.find_line_index(offset - file.start) as u32 + 1;
            file.line_mappings.push(LineMapping { from, line, name });
        }
    }

    /// Records a use of a macro, and returns the [`Span::expansion`] of the tokens of its body.
    pub(crate) fn add_expansion(&mut self, name: Symbol, call: Span) -> u32 {
        self.expansions.push(Expansion { name, call, root: self.root_offset(call) });
        self.expansions.len() as u32
    }

    /// The macro expansions that produced a token, innermost first, with the offset in each body.
    pub(crate) fn macro_trace(&self, span: Span) -> impl Iterator<Item = (Symbol, u32)> {
        std::iter::successors(Some(span), |&span| Some(self.expansion(span)?.call))
            .filter_map(|span| Some((self.expansion(span)?.name, span.offset)))
            .filter(|&(_, offset)| offset != 0)
    }

    /// The `#include` lines that led to an offset, innermost first.
    pub(crate) fn include_trace(&self, offset: u32) -> impl Iterator<Item = u32> {
        let includer = |&offset: &u32| {
            let at = self.root_offset(self.files[self.find_file_index(offset)?].included_at);
            (at != 0).then_some(at)
        };
        std::iter::successors(includer(&offset), includer)
    }

    pub(crate) fn root_offset(&self, span: Span) -> u32 {
        self.expansion(span).map_or(span.offset, |expansion| expansion.root)
    }

    #[inline]
    pub(crate) fn location_at(&self, offset: u32) -> SourceLocation {
        let mut line = self.last_line.get();
        if !(line.start..line.end).contains(&offset) {
            let Some(found) = self.find_line(offset) else { return SourceLocation::default() };
            line = found;
            self.last_line.set(line);
        }
        let column = (offset - line.start + 1).min(u16::MAX.into()) as u16;
        SourceLocation { column, ..line.location }
    }

    /// The text of the line at an offset, before and from that offset.
    pub(crate) fn line_text(&self, offset: u32) -> Option<(&[u8], &[u8])> {
        let (file, line) = (&self.files[self.find_file_index(offset)?], self.find_line(offset)?);
        let range = (line.start - file.start) as usize..(line.end - file.start) as usize;
        let text = file.text.bytes[range].trim_ascii_end();
        Some(text.split_at(text.len().min((offset - line.start) as usize)))
    }

    fn expansion(&self, span: Span) -> Option<&Expansion> {
        self.expansions.get((span.expansion as usize).checked_sub(1)?)
    }

    fn find_file_index(&self, offset: u32) -> Option<usize> {
        self.files.partition_point(|file| file.start <= offset).checked_sub(1)
    }

    fn find_line(&self, offset: u32) -> Option<Line> {
        let file = &self.files[self.find_file_index(offset)?];
        let index = file.text.find_line_index(offset - file.start);
        let later =
            file.line_mappings.partition_point(|numbering| numbering.from as usize <= index);
        let numbering = &file.line_mappings[later - 1];
        let line = numbering.line.saturating_add(index as u32 - numbering.from);
        let starts = file.text.line_starts();
        Some(Line {
            start: file.start + starts[index],
            end: file.start + starts[index + 1],
            location: SourceLocation { line, column: 1, file: numbering.name },
        })
    }

    /// File indices saturate at `u16::MAX`.
    fn intern_file_name(&mut self, name: &str) -> u16 {
        if let Some(&index) = self.name_indices.get(name) {
            return index;
        }
        let Ok(index) = u16::try_from(self.names.len()) else { return u16::MAX };
        self.names.push(name.into());
        self.name_indices.insert(name.into(), index);
        index
    }
}
