//! Errors and warnings, and the build log that shows them.
//!
//! A message opens with clang's `file:line:column: error:` line, which editors and programs parse.

use crate::options::Options;
use crate::preprocess::Unit;
use crate::source::{SourceMap, Span};
use crate::warning::{Level as WarningLevel, Warning, WarningPolicy};
use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt::Write;

/// Later errors are dropped, and the compiler may stop.
const MAX_ERRORS: usize = 20;
/// Later warnings are dropped.
const MAX_WARNINGS: usize = 50;
/// A longer trace of macros or includes loses its middle.
const MAX_TRACE_LENGTH: usize = 6;
/// How many bytes of a long line are shown on either side of the location.
const CONTEXT_BYTES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug)]
struct Message {
    severity: Severity,
    span: Span,
    text: String,
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    policy: WarningPolicy,
    /// The policies that `#pragma clang diagnostic push` saved.
    saved_policies: Vec<WarningPolicy>,
    messages: Vec<Message>,
    error_count: usize,
    warning_count: usize,
    /// Whether the last error or warning was dropped, and so its notes are too.
    is_suppressing_notes: bool,
}

impl Diagnostics {
    pub fn new(options: &Options) -> Diagnostics {
        Diagnostics { policy: options.warnings, ..Diagnostics::default() }
    }

    pub fn error(&mut self, span: Span, text: impl Into<String>) -> &mut Self {
        self.is_suppressing_notes = self.has_reached_error_limit();
        self.error_count += 1;
        self.push_message(Severity::Error, span, text)
    }

    pub(crate) fn warning(&mut self, warning: Warning, span: Span, text: &str) -> &mut Self {
        let (level, text) =
            (self.policy.get_level(warning), format!("{text} [-W{}]", warning.name()));
        if level == WarningLevel::Error {
            return self.error(span, text);
        }
        self.is_suppressing_notes =
            level == WarningLevel::Ignored || self.warning_count >= MAX_WARNINGS;
        self.warning_count += usize::from(level == WarningLevel::Warning);
        self.push_message(Severity::Warning, span, text)
    }

    /// Applies `#pragma clang diagnostic`, given the spellings of its arguments.
    pub(crate) fn apply_pragma(&mut self, arguments: &[&str]) {
        let (level, option) = match *arguments {
            ["push"] => return self.saved_policies.push(self.policy),
            ["pop"] => return self.policy = self.saved_policies.pop().unwrap_or(self.policy),
            ["ignored", option] => (WarningLevel::Ignored, option),
            ["warning", option] => (WarningLevel::Warning, option),
            ["error" | "fatal", option] => (WarningLevel::Error, option),
            _ => return,
        };
        if let Some(name) = option.trim_matches('"').strip_prefix("-W") {
            self.policy.set_level(name, level);
        }
    }

    /// Restores the policy of `options`. The parser applies the pragmas again, in its own order.
    pub(crate) fn reset_policy(&mut self, options: &Options) {
        (self.policy, self.saved_policies) = (options.warnings, Vec::new());
    }

    /// Adds to the last error or warning.
    pub fn note(&mut self, span: Span, text: impl Into<String>) -> &mut Self {
        self.push_message(Severity::Note, span, text)
    }

    /// How many errors were reported, shown or not.
    pub fn error_count(&self) -> usize {
        self.error_count
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    /// Whether [`MAX_ERRORS`] is reached, so that compilation should stop.
    pub fn has_reached_error_limit(&self) -> bool {
        self.error_count >= MAX_ERRORS
    }

    /// The build log. With `color` it has terminal escapes.
    pub fn render(&self, unit: &Unit, color: bool) -> String {
        let mut log = LogWriter { sources: &unit.sources, color, text: String::new() };
        for message in &self.messages {
            let root = unit.sources.root_offset(message.span);
            log.write_message(message.severity, root, &message.text);
            if message.severity == Severity::Note {
                continue;
            }
            for (name, offset) in
                truncate_trace(unit.sources.macro_trace(message.span)).into_iter().rev()
            {
                let text = format!("expanded from macro '{}'", unit.names.text(name));
                log.write_message(Severity::Note, offset, &text);
            }
            for offset in truncate_trace(unit.sources.include_trace(root)) {
                log.write_header(Severity::Note, offset, "in a file included from here");
            }
        }
        if self.has_reached_error_limit() {
            log.write_header(Severity::Note, 0, &format!("stopped after {MAX_ERRORS} errors"));
        }
        log.text
    }

    fn push_message(
        &mut self,
        severity: Severity,
        span: Span,
        text: impl Into<String>,
    ) -> &mut Self {
        if !self.is_suppressing_notes {
            self.messages.push(Message { severity, span, text: text.into() });
        }
        self
    }
}

fn truncate_trace<T>(trace: impl Iterator<Item = T>) -> Vec<T> {
    let mut trace: Vec<T> = trace.collect();
    if trace.len() > MAX_TRACE_LENGTH {
        trace.drain(MAX_TRACE_LENGTH / 2..trace.len() - MAX_TRACE_LENGTH / 2);
    }
    trace
}

struct LogWriter<'a> {
    sources: &'a SourceMap,
    color: bool,
    text: String,
}

impl LogWriter<'_> {
    fn write_message(&mut self, severity: Severity, offset: u32, text: &str) {
        self.write_header(severity, offset, text);
        self.write_snippet(severity, offset);
    }

    fn write_header(&mut self, severity: Severity, offset: u32, text: &str) {
        let (label, color) = match severity {
            Severity::Error => ("error", AnsiColor::BrightRed),
            Severity::Warning => ("warning", AnsiColor::Yellow),
            Severity::Note => ("note", AnsiColor::BrightGreen),
        };
        if offset != 0 {
            let position = self.sources.location_at(offset);
            let file = &self.sources.file_names()[usize::from(position.file)];
            let _ = write!(self.text, "{file}:{}:{}: ", position.line, position.column);
        }
        let style = if self.color { color.on_default().bold() } else { Style::new() };
        // The log reaches programs as a C string.
        let _ = writeln!(self.text, "{style}{label}:{style:#} {}", text.replace('\0', "\\0"));
    }

    fn write_snippet(&mut self, severity: Severity, offset: u32) {
        let Some((before, after)) = self.sources.line_text(offset) else { return };
        let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let after = String::from_utf8_lossy(&after[..after.len().min(CONTEXT_BYTES)]);
        let word = after.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(after.len());
        let snippet = Snippet::source(format!("{before}{after}"))
            .line_start(self.sources.location_at(offset).line as usize)
            .annotation(AnnotationKind::Primary.span(before.len()..before.len() + word));
        let level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let renderer = if self.color { Renderer::styled() } else { Renderer::plain() };
        self.text += &renderer.render(&[Group::with_level(level).element(snippet)]);
        self.text.push('\n');
    }
}
