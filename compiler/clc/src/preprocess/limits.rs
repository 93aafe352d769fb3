//! The limits that keep preprocessing quick and small, whatever the source.

use super::Preprocessor;
use crate::source::Span;

#[derive(Clone, Copy)]
pub(super) enum Limit {
    SourceBytes,
    IncludeDepth,
    Inclusions,
    Nesting,
    Tokens,
    /// Each token that an expansion copies counts, and each byte of a spelling that it makes.
    ExpansionSteps,
}

impl Limit {
    pub const fn maximum(self) -> usize {
        match self {
            Limit::SourceBytes => 128 << 20,
            Limit::IncludeDepth => 200,
            Limit::Inclusions => 50_000,
            Limit::Nesting => 1000,
            Limit::Tokens => 1 << 23,
            Limit::ExpansionSteps => 1 << 26,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Limit::SourceBytes => "bytes of source, before or after preprocessing",
            Limit::IncludeDepth => "nested includes",
            Limit::Inclusions => "included files",
            Limit::Nesting => "levels of nesting in macro arguments or a condition",
            Limit::Tokens => "tokens",
            Limit::ExpansionSteps => "steps of macro expansion",
        }
    }
}

impl Preprocessor<'_> {
    /// Whether an amount is within a limit. If not, the unit ends with an error.
    #[inline]
    pub(super) fn check_limit(&mut self, limit: Limit, amount: usize, span: Span) -> bool {
        let within = amount <= limit.maximum();
        if !within {
            self.report_limit_exceeded(limit, span);
        }
        within
    }

    pub(super) fn consume_fuel(&mut self, work: usize, span: Span) -> bool {
        self.step_count += work;
        self.check_limit(Limit::ExpansionSteps, self.step_count, span)
    }

    #[cold]
    pub(super) fn report_limit_exceeded(&mut self, limit: Limit, span: Span) {
        let (maximum, subject) = (limit.maximum(), limit.description());
        self.report_fatal_error(
            span,
            format!("the program exceeds the limit of {maximum} {subject}"),
        );
    }
}
