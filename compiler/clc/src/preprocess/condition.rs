//! Evaluates the expression of an `#if`, in 64-bit integers.

use super::{Limit, Preprocessor};
use crate::literal;
use crate::source::Span;
use crate::token::{Token, TokenKind};

#[derive(Clone, Copy)]
struct ConditionValue {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for ConditionValue {
    fn from(is_true: bool) -> ConditionValue {
        ConditionValue { bits: is_true.into(), unsigned: false }
    }
}

/// `None` follows an error.
type Evaluated = Option<ConditionValue>;

struct ConditionEvaluator<'a, 'b> {
    preprocessor: &'a mut Preprocessor<'b>,
    rest: &'a [Token],
    directive: Span,
    depth: usize,
}

impl Preprocessor<'_> {
    /// Whether the rest of the line holds.
    pub(super) fn evaluate_condition(&mut self, directive: Span) -> bool {
        let tokens = self.read_rest_of_line();
        self.in_condition = true;
        let tokens = self.expand_list(&tokens);
        self.in_condition = false;
        let mut evaluator =
            ConditionEvaluator { preprocessor: self, rest: &tokens, directive, depth: 0 };
        let value = evaluator.evaluate_expression(0, true);
        if value.is_some() && !evaluator.rest.is_empty() {
            evaluator.report_expected("an operator");
        }
        value.is_some_and(|value| value.bits != 0)
    }
}

const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn get_precedence(operator: TokenKind) -> Option<u8> {
    use TokenKind::*;
    Some(match operator {
        Comma => 1,
        Question => CONDITIONAL,
        PipePipe => 3,
        AmpAmp => 4,
        Pipe => 5,
        Caret => 6,
        Amp => 7,
        EqualEqual | BangEqual => 8,
        Less | Greater | LessEqual | GreaterEqual => 9,
        ShiftLeft | ShiftRight => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => return None,
    })
}

impl ConditionEvaluator<'_, '_> {
    /// Reads operators that bind at least as tightly as `min_precedence`. `live` is false where `&&`, `||`
    /// or `?:` discards the value.
    fn evaluate_expression(&mut self, min_precedence: u8, live: bool) -> Evaluated {
        self.depth += 1;
        self.preprocessor.check_limit(Limit::Nesting, self.depth, self.directive).then_some(())?;
        let mut left = self.evaluate_operand(live)?;
        while let Some((operator, rest)) = self.rest.split_first()
            && let Some(level) =
                get_precedence(operator.kind).filter(|&level| level >= min_precedence)
        {
            self.rest = rest;
            let is_true = left.bits != 0;
            left = match operator.kind {
                TokenKind::Question => self.evaluate_conditional(is_true, live)?,
                TokenKind::AmpAmp => (is_true
                    & (self.evaluate_expression(level + 1, live && is_true)?.bits != 0))
                    .into(),
                TokenKind::PipePipe => (is_true
                    | (self.evaluate_expression(level + 1, live && !is_true)?.bits != 0))
                    .into(),
                kind => match apply_binary_operator(
                    kind,
                    left,
                    self.evaluate_expression(level + 1, live)?,
                ) {
                    None if live => {
                        return self.fail(operator.span, "division by zero in a condition".into());
                    }
                    value => value.unwrap_or(left),
                },
            };
        }
        self.depth -= 1;
        Some(left)
    }

    fn evaluate_conditional(&mut self, is_true: bool, live: bool) -> Evaluated {
        let if_true = self.evaluate_expression(0, live && is_true)?;
        self.expect(TokenKind::Colon, "':'")?;
        let if_false = self.evaluate_expression(CONDITIONAL, live && !is_true)?;
        let bits = if is_true { if_true.bits } else { if_false.bits };
        Some(ConditionValue { bits, unsigned: if_true.unsigned || if_false.unsigned })
    }

    fn evaluate_operand(&mut self, live: bool) -> Evaluated {
        use TokenKind::*;
        let starts_operand = |token: &&Token| {
            matches!(
                token.kind,
                Identifier | Number | Character | LeftParen | Plus | Minus | Tilde | Bang
            )
        };
        let Some(&token) = self.rest.first().filter(starts_operand) else {
            return self.report_expected("a value");
        };
        self.rest = &self.rest[1..];
        let spelling = token.spelling(&self.preprocessor.names);
        let literal = match token.kind {
            Identifier => Some((spelling == b"true").into()),
            Number => parse_integer(self.preprocessor.names.text(token.symbol)),
            Character => parse_character(spelling),
            LeftParen => {
                let value = self.evaluate_expression(0, live)?;
                return self.expect(RightParen, "')'").map(|()| value);
            }
            operator => {
                let value = self.evaluate_expression(UNARY, live)?;
                Some(match operator {
                    Minus => ConditionValue { bits: value.bits.wrapping_neg(), ..value },
                    Tilde => ConditionValue { bits: !value.bits, ..value },
                    Bang => (value.bits == 0).into(),
                    _ => value,
                })
            }
        };
        literal.or_else(|| {
            let text = format!(
                "{} is not a valid integer constant",
                self.preprocessor.format_token(token)
            );
            self.fail(token.span, text)
        })
    }

    fn expect(&mut self, kind: TokenKind, shown: &str) -> Option<()> {
        match self.rest.split_first() {
            Some((next, rest)) if next.kind == kind => self.rest = rest,
            _ => _ = self.report_expected(shown)?,
        }
        Some(())
    }

    fn report_expected(&mut self, what: &str) -> Evaluated {
        let span = self.rest.first().map_or(self.directive, |next| next.span);
        self.fail(span, format!("expected {what} in the condition"))
    }

    fn fail(&mut self, span: Span, text: String) -> Evaluated {
        self.preprocessor.report_error(span, text);
        None
    }
}

/// Gives `None` for a division by zero.
fn apply_binary_operator(
    operator: TokenKind,
    left: ConditionValue,
    right: ConditionValue,
) -> Option<ConditionValue> {
    use TokenKind::*;
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let unsigned = left.unsigned || right.unsigned && !is_shift;
    let widen = |bits: u64| if unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let (a, b) = (widen(left.bits), widen(right.bits));
    let wide = match operator {
        EqualEqual => return Some((a == b).into()),
        BangEqual => return Some((a != b).into()),
        Less => return Some((a < b).into()),
        Greater => return Some((a > b).into()),
        LessEqual => return Some((a <= b).into()),
        GreaterEqual => return Some((a >= b).into()),
        Pipe => a | b,
        Caret => a ^ b,
        Amp => a & b,
        ShiftLeft => a << right.bits.min(64),
        ShiftRight => a >> right.bits.min(64),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        Percent => a.checked_rem(b)?,
        _ => return Some(right),
    };
    Some(ConditionValue { bits: wide as u64, unsigned })
}

fn parse_integer(spelling: &str) -> Option<ConditionValue> {
    let literal::Number::Integer(integer) = literal::parse_number(spelling).ok()? else {
        return None;
    };
    let bits = integer.value;
    Some(ConditionValue { bits, unsigned: integer.is_unsigned || bits > i64::MAX as u64 })
}

fn parse_character(spelling: &[u8]) -> Option<ConditionValue> {
    Some(ConditionValue {
        bits: literal::parse_character(spelling).ok()?.value as u64,
        unsigned: false,
    })
}
