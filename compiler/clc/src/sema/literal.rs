//! Gives numbers, characters and strings their values and types.

use super::{Result, Sema};
use crate::literal::{self, Integer, Number};
use crate::source::Span;
use crate::token::Token;
use crate::tree::{Expr, ExprKind, StaticData, Storage};
use crate::types::{AddressSpace, QualifiedType, Scalar, Type};
use crate::warning::Warning;
use vulcl_ir::Linkage;

impl Sema<'_> {
    pub fn check_number_literal(&mut self, token: Token) -> Result<Expr> {
        let text = self.spelling(token.symbol);
        match literal::parse_number(text) {
            Ok(Number::Integer(integer)) => Ok(self.build_integer_literal(integer, token.span)),
            Ok(Number::Float { is_hex }) => self.check_float_literal(text, is_hex, token.span),
            Err(problem) => self.fail(token.span, problem),
        }
    }

    fn build_integer_literal(&mut self, integer: Integer, span: Span) -> Expr {
        let Integer { value, is_decimal, is_unsigned, is_long } = integer;
        let ty = match value {
            ..=0x7fff_ffff if !is_long && !is_unsigned => Type::INT,
            ..=0xffff_ffff if !is_long && (is_unsigned || !is_decimal) => Type::UINT,
            ..=0x7fff_ffff_ffff_ffff if !is_unsigned => Type::LONG,
            _ => Type::ULONG,
        };
        self.build_constant(ty, value, span)
    }

    fn check_float_literal(&mut self, text: &str, is_hex: bool, span: Span) -> Result<Expr> {
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let scalar = match &text[digits.len()..] {
            "f" | "F" => Scalar::Float,
            "h" | "H" => Scalar::Half,
            "" | "l" | "L" => self.select_unsuffixed_float_type(span),
            _ => return self.fail(span, format!("invalid floating-point constant '{text}'")),
        };
        let ty = Type::Number(scalar, 1);
        self.require_arithmetic(ty, span)?;
        match literal::parse_float(digits, is_hex, scalar) {
            Some(bits) => Ok(self.build_constant(ty, bits, span)),
            None => self.fail(span, format!("invalid floating-point constant '{text}'")),
        }
    }

    fn select_unsuffixed_float_type(&mut self, span: Span) -> Scalar {
        let dialect = self.dialect;
        if dialect.options.single_precision_constant {
            return Scalar::Float;
        }
        if dialect.has_scalar(Scalar::Double) && (dialect.version >= 120 || self.pragmas.fp64) {
            return Scalar::Double;
        }
        self.report_warning(
            Warning::DoubleConstant,
            span,
            "a double constant needs cl_khr_fp64, so it is converted to float",
        );
        Scalar::Float
    }

    pub fn check_character_literal(&mut self, token: Token) -> Result<Expr> {
        let character = literal::parse_character(self.names.bytes(token.symbol));
        let character = character.or_else(|problem| self.fail(token.span, problem))?;
        if character.is_multicharacter {
            self.report_warning(
                Warning::Multicharacter,
                token.span,
                "multi-character character constant",
            );
        }
        Ok(self.build_constant(Type::INT, character.value as u64, token.span))
    }

    /// The bytes of one string literal.
    pub fn decode_string_literal(&mut self, token: Token) -> Result<Vec<u8>> {
        let bytes = literal::parse_string(self.names.bytes(token.symbol));
        bytes.or_else(|problem| self.fail(token.span, problem))
    }

    /// An array in constant memory that holds these bytes and a zero.
    pub fn build_string_literal(&mut self, bytes: Vec<u8>, span: Span) -> Expr {
        let character = QualifiedType::from(Type::CHAR).in_space(AddressSpace::Constant);
        let ty = self.tree.types.array_of(character, Some(bytes.len() as u64 + 1));
        let contents = Some(StaticData { bytes, addresses: Vec::new() });
        let id = self.add_variable(
            None,
            ty,
            Storage::Static { linkage: Linkage::Internal, contents },
            span,
        );
        self.add_node(ExprKind::Variable(id), ty, span)
    }

    pub(super) fn is_string_literal(&self, expr: Expr) -> bool {
        matches!(self.tree[expr].kind, ExprKind::Variable(id) if self.tree.variables[id].name.is_none())
    }
}
