//! Parses the template of an `asm` statement as PTX.

use super::{Instruction, Operand, PtxStatement};
use crate::limits::MAX_PTX_NESTING;
use crate::literal::{Number, parse_number};

type Result<T> = std::result::Result<T, String>;

/// The binary operators of constant expressions, from the lowest precedence to the highest.
const OPERATORS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*"]];

/// `operand_names` has the `[name]` of each operand of the statement, if it has one.
pub fn parse_template(template: &str, operand_names: &[Option<&str>]) -> Result<Vec<PtxStatement>> {
    let mut text = template.replace("%%", "\0").replace("%=", "");
    for (index, name) in operand_names.iter().enumerate() {
        if let Some(name) = name {
            text = text.replace(&format!("%[{name}]"), &format!("%{index}"));
        }
    }
    let text = text.replace('\0', "%");
    let (mut parser, mut statements) = (Parser { rest: &text, depth: 0 }, Vec::new());
    while !parser.skip_space().is_empty() {
        parser.parse_statement(&mut statements)?;
    }
    Ok(statements)
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Skips white space and comments, and returns the remaining text.
    fn skip_space(&mut self) -> &'a str {
        loop {
            self.rest = self.rest.trim_start();
            let (comment, terminator) = match self.rest.split_at_checked(2) {
                Some(("//", comment)) => (comment, "\n"),
                Some(("/*", comment)) => (comment, "*/"),
                _ => return self.rest,
            };
            self.rest = comment.split_once(terminator).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_space().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.report_expected(&format!("'{token}'")) }
    }

    fn report_expected<T>(&self, expected: &str) -> Result<T> {
        let found: String = self.rest.chars().take_while(|&c| c != '\n').take(24).collect();
        Err(format!("expected {expected} before '{found}'"))
    }

    /// A name, an opcode, a directive or a number.
    fn parse_word(&mut self) -> Result<&'a str> {
        let (bytes, mut length) = (self.skip_space().as_bytes(), 0);
        let is_decimal = !matches!(bytes, [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..])
            && bytes.first().is_some_and(u8::is_ascii_digit);
        loop {
            length += match bytes[length..] {
                [b'e' | b'E', b'+' | b'-', ..] if is_decimal => 2,
                [b':', b':', ..] => 2,
                [byte, ..] if byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte) => 1,
                _ if length == 0 => return self.report_expected("a name or a number"),
                _ => break,
            };
        }
        let word;
        (word, self.rest) = self.rest.split_at(length);
        Ok(word)
    }

    fn parse_statement(&mut self, statements: &mut Vec<PtxStatement>) -> Result<()> {
        if self.eat(";") {
            return Ok(());
        }
        let statement = if self.eat("{") {
            PtxStatement::OpenScope
        } else if self.eat("}") {
            PtxStatement::CloseScope
        } else if self.eat(".reg") {
            return self.parse_registers(statements);
        } else {
            let guard = self.eat("@").then(|| self.parse_predicate()).transpose()?;
            let word = self.parse_word()?.to_owned();
            if guard.is_none() && self.eat(":") {
                PtxStatement::Label(word)
            } else {
                let operands =
                    self.parse_operands().map_err(|cause| format!("'{word}': {cause}"))?;
                PtxStatement::Instruction(Instruction { guard, opcode: word, operands })
            }
        };
        statements.push(statement);
        Ok(())
    }

    fn parse_registers(&mut self, statements: &mut Vec<PtxStatement>) -> Result<()> {
        self.expect(".")?;
        let ty = self.parse_word()?;
        loop {
            let (name, mut count) = (self.parse_word()?.into(), None);
            if self.eat("<") {
                count = Some(self.parse_unary()?);
                self.expect(">")?;
            }
            statements.push(PtxStatement::Register { ty: ty.into(), name, count });
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn parse_predicate(&mut self) -> Result<Operand> {
        let is_negated = self.eat("!");
        let predicate = Operand::Name(self.parse_word()?.into());
        Ok(if is_negated { Operand::Not(predicate.into()) } else { predicate })
    }

    fn parse_operands(&mut self) -> Result<Vec<Operand>> {
        let operands = if self.skip_space().starts_with(';') {
            Vec::new()
        } else {
            self.parse_list(Self::parse_operand)?
        };
        self.expect(";").map(|()| operands)
    }

    fn parse_list(&mut self, parse: fn(&mut Self) -> Result<Operand>) -> Result<Vec<Operand>> {
        let mut operands = vec![parse(self)?];
        while self.eat(",") {
            operands.push(parse(self)?);
        }
        Ok(operands)
    }

    fn parse_operand(&mut self) -> Result<Operand> {
        if self.eat("{") {
            let parts = self.parse_list(Self::parse_scalar)?;
            return self.expect("}").map(|()| Operand::Vector(parts));
        }
        if self.eat("[") {
            let base = self.parse_scalar()?;
            let has_offset = self.eat("+") || self.rest.starts_with('-');
            let offset = if has_offset { self.parse_scalar()? } else { Operand::Integer(0) };
            return self.expect("]").map(|()| Operand::Address([base, offset].into()));
        }
        let first = self.parse_scalar()?;
        Ok(if self.eat("|") { Operand::Pair([first, self.parse_scalar()?].into()) } else { first })
    }

    fn parse_scalar(&mut self) -> Result<Operand> {
        let start = self.skip_space();
        if !start.starts_with(|c: char| c.is_ascii_digit() || "(-+~".contains(c)) {
            return Ok(match self.parse_predicate()? {
                Operand::Name(name) if name == "_" => Operand::Sink,
                Operand::Name(name) if name == "WARP_SZ" => Operand::Integer(32),
                operand => operand,
            });
        }
        let is_negative = self.eat("-");
        let word = self.parse_word().unwrap_or("");
        let float = match word.split_at_checked(2) {
            Some(("0f" | "0F", digits)) => u32::from_str_radix(digits, 16).ok().map(Operand::Float),
            Some(("0d" | "0D", digits)) => {
                u64::from_str_radix(digits, 16).ok().map(Operand::Double)
            }
            _ if word.bytes().all(|byte| byte.is_ascii_digit()) => None,
            _ => word.parse().ok().map(|value: f64| Operand::Double(value.to_bits())),
        };
        Ok(match float {
            Some(Operand::Float(bits)) => Operand::Float(bits ^ u32::from(is_negative) << 31),
            Some(Operand::Double(bits)) => Operand::Double(bits ^ u64::from(is_negative) << 63),
            _ => {
                self.rest = start;
                Operand::Integer(self.parse_binary(0)?)
            }
        })
    }

    /// Evaluates an integer expression whose operators have at least this index in [`OPERATORS`].
    fn parse_binary(&mut self, level: usize) -> Result<u64> {
        let Some(operators) = OPERATORS.get(level) else { return self.parse_unary() };
        let mut left = self.parse_binary(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.parse_binary(level + 1)?;
            left = match operator {
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "<<" => left.wrapping_shl(right as u32),
                ">>" => (left as i64).wrapping_shr(right as u32) as u64,
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                _ => left.wrapping_mul(right),
            };
        }
        Ok(left)
    }

    fn parse_unary(&mut self) -> Result<u64> {
        if self.depth == MAX_PTX_NESTING {
            return Err(format!("an expression exceeds the limit of {MAX_PTX_NESTING} levels"));
        }
        self.depth += 1;
        let value = if self.eat("-") {
            self.parse_unary()?.wrapping_neg()
        } else if self.eat("~") {
            !self.parse_unary()?
        } else if self.eat("+") {
            self.parse_unary()?
        } else if self.eat("(") {
            let value = self.parse_binary(0)?;
            self.expect(")").map(|()| value)?
        } else {
            let word = self.parse_word()?;
            match parse_number(word) {
                Ok(Number::Integer(integer)) => integer.value,
                _ => return Err(format!("'{word}' is not an integer constant")),
            }
        };
        self.depth -= 1;
        Ok(value)
    }
}
