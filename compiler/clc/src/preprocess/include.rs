//! Finds, opens and closes files.

use super::directive::Conditional;
use super::lexer::Lexer;
use super::{Input, Limit, Preprocessor};
use crate::options::MacroOption;
use crate::source::{Span, Text};
use crate::token::{Symbol, Token, TokenFlags, TokenKind};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// The freestanding headers, which are found after all other files.
const STANDARD_HEADERS: [(&str, &str); 10] = [
    ("float.h", ""),
    ("iso646.h", include_str!("../../include/iso646.h")),
    ("limits.h", include_str!("../../include/limits.h")),
    ("opencl-c-base.h", ""),
    ("opencl-c.h", ""),
    ("stdalign.h", include_str!("../../include/stdalign.h")),
    ("stdbool.h", "#define __bool_true_false_are_defined 1"),
    ("stddef.h", include_str!("../../include/stddef.h")),
    ("stdint.h", include_str!("../../include/stdint.h")),
    ("stdnoreturn.h", "#define noreturn _Noreturn"),
];

/// A file or embedded header, read once however often it is included.
pub(super) struct Source {
    text: Rc<Text>,
    /// Whether it has had `#pragma once`.
    pub is_include_once: Cell<bool>,
    /// The macro whose definition makes it empty.
    pub guard: Cell<Option<Symbol>>,
}

impl Source {
    fn new(text: Text) -> Rc<Source> {
        Rc::new(Source {
            text: Rc::new(text),
            is_include_once: Cell::new(false),
            guard: Cell::new(None),
        })
    }
}

#[derive(Default)]
pub(super) struct Files {
    /// By canonical path.
    on_disk: FxHashMap<PathBuf, Rc<Source>>,
    /// By the path that was tried, whether anything is there or not.
    tried: FxHashMap<PathBuf, Option<Rc<Source>>>,
    embedded: FxHashMap<PathBuf, Rc<Source>>,
    inclusion_count: usize,
}

impl Files {
    pub fn into_paths(self) -> Vec<PathBuf> {
        self.on_disk.into_keys().collect()
    }

    fn find_standard_header(&mut self, name: &str) -> Option<ResolvedFile> {
        let (_, text) = STANDARD_HEADERS.into_iter().find(|header| header.0 == name)?;
        let path = PathBuf::from(format!("<{name}>"));
        let source = self
            .embedded
            .entry(path.clone())
            .or_insert_with(|| Source::new(Text::new(text.as_bytes())));
        Some(ResolvedFile { source: source.clone(), path, next_directory: usize::MAX })
    }

    fn load_path(&mut self, path: &Path) -> std::io::Result<Option<Rc<Source>>> {
        if let Some(known) = self.tried.get(path) {
            return Ok(known.clone());
        }
        // Reading a pipe or a device might never end.
        let source =
            if path.is_file() { Some(self.read_file(path.canonicalize()?)?) } else { None };
        self.tried.insert(path.into(), source.clone());
        Ok(source)
    }

    fn read_file(&mut self, canonical: PathBuf) -> std::io::Result<Rc<Source>> {
        if let Some(known) = self.on_disk.get(&canonical) {
            return Ok(known.clone());
        }
        let (file, mut bytes) = (std::fs::File::open(&canonical)?, Vec::new());
        if file.metadata()?.len() > Limit::SourceBytes.maximum() as u64 {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        (&file).read_to_end(&mut bytes)?;
        Ok(self.on_disk.entry(canonical).or_insert(Source::new(Text::new(&bytes))).clone())
    }
}

/// A source, and how it was found.
pub(super) struct ResolvedFile {
    source: Rc<Source>,
    path: PathBuf,
    /// The index of the first `-I` directory that `#include_next` searches.
    next_directory: usize,
}

pub(super) struct OpenFile {
    pub lexer: Lexer,
    pub source: Rc<Source>,
    pub conditionals: Vec<Conditional>,
    pub first_token: Option<Span>,
    path: PathBuf,
    next_directory: usize,
}

impl Default for OpenFile {
    fn default() -> OpenFile {
        OpenFile::new(ResolvedFile::in_memory("", Text::new(b"")), 0)
    }
}

impl OpenFile {
    fn new(ResolvedFile { source, path, next_directory }: ResolvedFile, start: u32) -> OpenFile {
        let lexer = Lexer::new(source.text.clone(), start);
        let first_token = lexer.peek().map(|(span, _)| span);
        OpenFile { lexer, source, conditionals: Vec::new(), first_token, path, next_directory }
    }
}

impl ResolvedFile {
    fn in_memory(name: &str, text: Text) -> ResolvedFile {
        ResolvedFile { source: Source::new(text), path: name.into(), next_directory: 0 }
    }
}

pub(super) struct HeaderName {
    path: String,
    angled: bool,
}

impl HeaderName {
    /// From the name with its quotes or angle brackets.
    fn new(written: &[u8]) -> HeaderName {
        let path = String::from_utf8_lossy(&written[1..written.len() - 1]).into();
        HeaderName { path, angled: written[0] == b'<' }
    }
}

impl Preprocessor<'_> {
    /// Opens the input and, in front of it, the macros of the options.
    pub(super) fn open_input(&mut self) {
        let no_span = Span::default();
        if !self.check_limit(Limit::SourceBytes, self.input.text.len(), no_span) {
            return;
        }
        // The first of two headers with one name counts.
        for header in self.input.headers.iter().rev() {
            self.files
                .embedded
                .insert(normalize_path(header.name.as_ref()), Source::new(Text::new(header.text)));
        }
        let Input { name, text, preprocessed, .. } = self.input;
        let text = if preprocessed { Text::verbatim(text.into()) } else { Text::new(text) };
        self.open_file(ResolvedFile::in_memory(name, text), no_span);
        self.includers.clear();
        if !preprocessed && !self.options.macros.is_empty() {
            let text: String = self.options.macros.iter().map(format_as_directive).collect();
            self.open_file(
                ResolvedFile::in_memory("<options>", Text::new(text.as_bytes())),
                no_span,
            );
        }
    }

    pub(super) fn execute_include(&mut self, span: Span, next: bool) {
        let name = match self.file.lexer.read_header_name() {
            Some(written) => Some(HeaderName::new(&written)),
            None => {
                let tokens = self.read_rest_of_line();
                self.expand_header_name(span, &tokens)
            }
        };
        self.file.lexer.skip_line();
        let Some(name) = name else { return };
        let Some(found) = self.find_file(&name, next, span) else {
            return self.report_fatal_error(span, format!("'{}' file not found", name.path));
        };
        let guarded = found.source.guard.get().is_some_and(|guard| self.is_defined(guard));
        if !guarded && !found.source.is_include_once.get() {
            self.open_file(found, span);
        }
    }

    /// The name that some tokens give once they are expanded.
    pub(super) fn expand_header_name(
        &mut self,
        span: Span,
        tokens: &[Token],
    ) -> Option<HeaderName> {
        let is_literal = tokens.first().is_some_and(|first| first.kind == TokenKind::Less);
        let tokens = if is_literal { tokens.to_vec() } else { self.expand_list(tokens) };
        let close = tokens.iter().position(|token| token.kind == TokenKind::Greater);
        let length = match (tokens.first().map(|first| first.kind), close) {
            (Some(TokenKind::String), _) => 1,
            (Some(TokenKind::Less), Some(close)) => close + 1,
            _ => {
                self.report_error(span, "expected \"FILE\" or <FILE>");
                return None;
            }
        };
        let mut written = Vec::new();
        for token in &tokens[..length] {
            if !written.is_empty() && token.flags.contains(TokenFlags::AFTER_SPACE) {
                written.push(b' ');
            }
            written.extend(token.spelling(&self.names));
            self.consume_fuel(token.spelling(&self.names).len(), span).then_some(())?;
        }
        Some(HeaderName::new(&written))
    }

    /// Looks among the embedded headers, beside the current file, in the `-I` directories and in
    /// the working directory. `next` is for `#include_next`.
    pub(super) fn find_file(
        &mut self,
        name: &HeaderName,
        next: bool,
        span: Span,
    ) -> Option<ResolvedFile> {
        /// What a search counts as, in steps of macro expansion.
        const STEPS_PER_SEARCH: usize = 200;
        self.consume_fuel(STEPS_PER_SEARCH, span);
        let plain = PathBuf::from(&name.path);
        let directory = self.file.path.parent().filter(|_| !name.angled && !next);
        let beside = directory.map(|directory| directory.join(&plain));
        for path in beside.iter().chain((!next).then_some(&plain)) {
            if let Some(source) = self.files.embedded.get(&normalize_path(path)) {
                return Some(ResolvedFile {
                    source: source.clone(),
                    path: path.clone(),
                    next_directory: 0,
                });
            }
        }
        if self.input.denies_file_access {
            return self.files.find_standard_header(&name.path);
        }
        let listed = self.options.include_directories.iter().enumerate();
        let listed = listed.skip(if next { self.file.next_directory } else { 0 });
        let listed =
            listed.map(|(index, directory)| (Path::new(directory).join(&plain), index + 1));
        let last = (!next).then(|| (plain.clone(), usize::MAX));
        for (path, next_directory) in
            beside.map(|path| (path, 0)).into_iter().chain(listed).chain(last)
        {
            match self.files.load_path(&path) {
                Ok(None) => {}
                Ok(Some(source)) => return Some(ResolvedFile { source, path, next_directory }),
                Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
                    self.report_limit_exceeded(Limit::SourceBytes, span);
                }
                Err(error) => self
                    .report_fatal_error(span, format!("cannot read '{}': {error}", path.display())),
            }
        }
        self.files.find_standard_header(&name.path)
    }

    /// Closes the current file, and returns whether an including file remains.
    pub(super) fn close_file(&mut self) -> bool {
        if let Some(span) = self.file.lexer.open_comment.take() {
            self.report_error(span, "unterminated comment");
        }
        for open in std::mem::take(&mut self.file.conditionals) {
            self.report_error(open.span, "unterminated conditional directive");
        }
        self.includers.pop().map(|includer| self.file = includer).is_some()
    }

    fn open_file(&mut self, found: ResolvedFile, span: Span) {
        let text = found.source.text.clone();
        self.files.inclusion_count += 1;
        if self.check_limit(Limit::IncludeDepth, self.includers.len() + 1, span)
            && self.check_limit(Limit::Inclusions, self.files.inclusion_count, span)
            && self.check_limit(
                Limit::SourceBytes,
                self.sources.next_offset() as usize + text.bytes.len(),
                span,
            )
        {
            let start = self.sources.add_file(&found.path.to_string_lossy(), text, span);
            self.includers.push(std::mem::replace(&mut self.file, OpenFile::new(found, start)));
        }
    }
}

/// The directive that an option stands for. The empty line after it ends any line splice.
fn format_as_directive(option: &MacroOption) -> String {
    let (directive, text, default) = match option {
        MacroOption::Define(text) => ("define", text, "1"),
        MacroOption::Undefine(text) => ("undef", text, ""),
    };
    let (name, body) = text.split_once('=').unwrap_or((text, default));
    format!("#{directive} {name} {body}").replace(['\n', '\r'], " ") + "\n\n"
}

/// Resolves `.` and `..` in the name of an embedded header, which no file system holds.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
