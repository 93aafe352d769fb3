//! Pragmas. They may occur between any two tokens, so `advance` consumes them.

use super::Parser;
use crate::limits::MAX_ALIGNMENT;
use crate::literal::{Number, parse_number};
use crate::sema::Result;
use crate::token::{Pragma, Token, TokenKind};
use crate::warning::Warning;
use vulcl_ir::Unroll;

#[derive(Default)]
pub(super) struct PragmaState {
    /// The position of an unroll pragma, and that of the token after it.
    unroll: Option<(usize, usize)>,
    /// The values that `#pragma pack(push)` saved, each with its label.
    pushed_packs: Vec<(Option<String>, Option<u32>)>,
}

impl Parser<'_> {
    pub(super) fn consume_pragmas(&mut self) {
        let mut unroll = None;
        while let TokenKind::Pragma(pragma) = self.kind() {
            let rest = &self.tokens[self.position + 1..];
            let is_last =
                |token: &Token| matches!(token.kind, TokenKind::PragmaEnd | TokenKind::End);
            let arguments = &rest[..rest.iter().position(is_last).unwrap_or(0)];
            let spellings = arguments.iter().map(|token| token.spelling(self.sema.names));
            let words: Vec<&str> =
                spellings.map(|word| std::str::from_utf8(word).unwrap_or("")).collect();
            match pragma {
                Pragma::Unroll | Pragma::NoUnroll => unroll = Some(self.position),
                Pragma::ClangLoop
                    if words.first().is_some_and(|word| word.starts_with("unroll")) =>
                {
                    unroll = Some(self.position);
                }
                Pragma::ClangLoop => {}
                Pragma::Diagnostic => self.sema.diagnostics.apply_pragma(&words),
                Pragma::ClangFp => self.apply_clang_fp_pragma(&words),
                Pragma::FloatControl => {
                    if let ["(", "precise", ")", ..] | ["(", "precise", ",", "on", ..] = words[..] {
                        self.sema.pragmas.float.allow_relaxed = false;
                    }
                }
                Pragma::FpContract => self.apply_fp_contract_pragma(&words),
                Pragma::Extension => self.apply_extension_pragma(&words),
                Pragma::Pack => self.apply_pack_pragma(&words),
            }
            self.position = (self.position + arguments.len() + 2).min(self.tokens.len() - 1);
            if let Some(unroll) = unroll {
                self.pragmas.unroll = Some((unroll, self.position));
            }
        }
    }

    fn ignore_pragma(&mut self, reason: &str) {
        let text = format!("pragma ignored: {reason}");
        self.sema.report_warning(Warning::IgnoredPragma, self.span(), &text);
    }

    fn apply_fp_contract_pragma(&mut self, words: &[&str]) {
        match words {
            ["ON" | "DEFAULT"] => self.sema.pragmas.float.allow_contraction = true,
            ["OFF"] => self.sema.pragmas.float.allow_contraction = false,
            _ => self.ignore_pragma("expected ON, OFF or DEFAULT"),
        }
    }

    fn apply_clang_fp_pragma(&mut self, words: &[&str]) {
        for clause in words.chunks(4) {
            let float = &mut self.sema.pragmas.float;
            match *clause {
                ["contract", "(", state, ")"] => float.allow_contraction = state != "off",
                ["reassociate" | "reciprocal", "(", state, ")"] => {
                    float.allow_relaxed &= state == "on"
                }
                ["eval_method", "(", "source", ")"] | ["exceptions", "(", _, ")"] => {}
                _ => {
                    let text = format!("'#pragma clang fp {}' is not supported", clause.concat());
                    self.sema.report_error(self.span(), text);
                }
            }
        }
    }

    /// What a device has is usable without being enabled.
    fn apply_extension_pragma(&mut self, words: &[&str]) {
        match *words {
            [name @ ("cl_khr_fp64" | "all"), ":", "disable"]
            | [name @ "cl_khr_fp64", ":", "enable"]
                if name == "all" || self.sema.dialect.features.has(name) =>
            {
                self.sema.pragmas.fp64 = words[2] == "enable";
            }
            [name, ":", "enable"] if !self.sema.dialect.features.has(name) => {
                self.ignore_pragma(&format!("the device has no extension '{name}'"));
            }
            [_, ":", "enable" | "disable" | "begin" | "end"] => {}
            _ => self.ignore_pragma("expected 'NAME : enable' or 'NAME : disable'"),
        }
    }

    fn apply_pack_pragma(&mut self, words: &[&str]) {
        let ["(", inside @ .., ")"] = words else {
            return self.ignore_pragma("expected parentheses");
        };
        let (mut label, mut value) = (None, None);
        for &word in inside {
            match parse_number(word) {
                _ if matches!(word, "," | "push" | "pop" | "show") => {}
                Ok(Number::Integer(integer)) => value = Some(integer.value),
                _ if word.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                    label = Some(word.to_owned())
                }
                _ => return self.ignore_pragma("expected a label or an integer constant"),
            }
        }
        if value
            .is_some_and(|align| align != 0 && !align.is_power_of_two() || align > MAX_ALIGNMENT)
        {
            return self.ignore_pragma("expected a power of two");
        }
        let (current, pushed) = (&mut self.sema.pragmas.pack, &mut self.pragmas.pushed_packs);
        match inside {
            [] => *current = None,
            ["push", ..] => pushed.push((label, *current)),
            ["pop", ..] => {
                match pushed.iter().rposition(|entry| label.is_none() || entry.0 == label) {
                    Some(index) => *current = pushed.split_off(index)[0].1,
                    None => return self.ignore_pragma("no matching 'push'"),
                }
            }
            _ => {}
        }
        if let Some(align) = value {
            *current = Some(align as u32).filter(|&align| align != 0);
        }
    }

    /// The unroll hint of a pragma that directly precedes the current token.
    pub(super) fn parse_unroll_pragma(&mut self) -> Option<Unroll> {
        let (start, after) =
            self.pragmas.unroll.take().filter(|&(_, after)| after == self.position)?;
        self.position = start + 1;
        let unroll = self.parse_unroll_arguments(self.tokens[start].kind);
        self.position = after;
        unroll.ok()
    }

    fn parse_unroll_arguments(&mut self, pragma: TokenKind) -> Result<Unroll> {
        let word =
            |parser: &Self, distance| parser.peek(distance).spelling(parser.sema.names).to_vec();
        match pragma {
            TokenKind::Pragma(Pragma::NoUnroll) => Ok(Unroll::Never),
            TokenKind::Pragma(Pragma::ClangLoop) if word(self, 0) == b"unroll_count" => {
                self.advance();
                self.parse_parenthesized(Self::parse_unroll_count)
            }
            TokenKind::Pragma(Pragma::ClangLoop) if word(self, 2) == b"disable" => {
                Ok(Unroll::Never)
            }
            TokenKind::Pragma(Pragma::Unroll) if !self.at(TokenKind::PragmaEnd) => {
                self.parse_unroll_count()
            }
            _ => Ok(Unroll::Full),
        }
    }

    pub(super) fn parse_unroll_count(&mut self) -> Result<Unroll> {
        let span = self.span();
        match self.parse_constant_expression()? {
            ..0 => self.sema.fail(span, "an unroll count cannot be negative"),
            0 | 1 => Ok(Unroll::Never),
            count => Ok(Unroll::By(count.try_into().unwrap_or(u32::MAX))),
        }
    }
}
