//! Reads and writes the operands of PTX instructions. Registers are untyped bits: an access of
//! another type reinterprets them, and one of another size truncates or extends them.

use super::{Translated, Translator};
use crate::ptx::Operand;
use crate::tree::{Expr, ExprKind, Statement, VariableId};
use crate::types::{Scalar, Type};
use vulcl_ir::Op;

impl Translator<'_, '_> {
    pub(super) fn parse_type(&self, name: &str) -> Translated<Type> {
        let (scalar, component_count) = match name {
            "pred" => (Scalar::Bool, 1),
            "s8" => (Scalar::Char, 1),
            "u8" | "b8" => (Scalar::Uchar, 1),
            "s16" => (Scalar::Short, 1),
            "u16" | "b16" => (Scalar::Ushort, 1),
            "s32" => (Scalar::Int, 1),
            "u32" | "b32" => (Scalar::Uint, 1),
            "s64" => (Scalar::Long, 1),
            "u64" | "b64" => (Scalar::Ulong, 1),
            "f16" => (Scalar::Half, 1),
            "f16x2" => (Scalar::Half, 2),
            "f32" => (Scalar::Float, 1),
            "f64" => (Scalar::Double, 1),
            _ => return Err(format!("type '.{name}' is not supported")),
        };
        match self.sema.dialect.has_scalar(scalar) {
            true => Ok(Type::Number(scalar, component_count)),
            false => Err(format!("the device does not support type '.{name}'")),
        }
    }

    pub(super) fn find_register(&mut self, name: &str) -> Option<VariableId> {
        if let Some(index) = name.strip_prefix('%').and_then(|digits| digits.parse::<usize>().ok())
        {
            return self.operands.get(index).copied();
        }
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let index: Option<u64> = name[prefix.len()..].parse().ok();
        let (depth, ty) =
            self.get_scopes().iter().enumerate().rev().find_map(|(depth, scope)| {
                match (scope.declarations.get(name), scope.declarations.get(prefix)) {
                    (Some(&(ty, None)), _) => Some((depth, ty)),
                    (_, Some(&(ty, Some(count)))) if index? < count => Some((depth, ty)),
                    _ => None,
                }
            })?;
        let known = self.get_scopes()[depth].variables.get(name).copied();
        let register = known.unwrap_or_else(|| self.sema.add_temporary(ty, self.span));
        self.get_scopes()[depth].variables.insert(name.into(), register);
        Some(register)
    }

    pub(super) fn read_operand(&mut self, operand: &Operand, ty: Type) -> Translated<Expr> {
        let span = self.span;
        let is_float = matches!(ty, Type::Number(scalar, 1) if scalar.is_float());
        let (literal_type, bits) = match operand {
            &Operand::Integer(bits) => (Type::LONG, bits),
            &Operand::Float(bits) => (Type::FLOAT, bits.into()),
            &Operand::Double(bits) => (Type::DOUBLE, bits),
            Operand::Name(name) => {
                let value = match self.find_register(name) {
                    Some(register) => self.sema.load_variable(register, span),
                    None => self.read_special_register(name)?,
                };
                return self.coerce_value(value, ty);
            }
            Operand::Not(predicate) => {
                let value = self.read_operand(predicate, Type::BOOL)?;
                let negated = self.sema.build_operation_with_constant(Op::Xor, value, 1);
                return self.coerce_value(negated, ty);
            }
            Operand::Vector(parts) => {
                let scalar = self.select_part_type(ty, parts.len())?;
                let read = |part| self.read_operand(part, Type::Number(scalar, 1));
                let values = parts.iter().map(read).collect::<Translated<_>>()?;
                let vector_type = Type::Number(scalar, parts.len() as u8);
                let vector = self.sema.add_node(ExprKind::Vector(values), vector_type, span);
                return self.coerce_value(vector, ty);
            }
            _ => return Err("a source operand must be a register or a constant".into()),
        };
        let literal = self.sema.build_constant(literal_type, bits, span);
        if is_float {
            Ok(self.sema.convert_value(literal, ty))
        } else {
            self.coerce_value(literal, ty)
        }
    }

    fn read_special_register(&mut self, name: &str) -> Translated<Expr> {
        let function = format!("special{}", name.replace(['%', '.'], "_"));
        self.call_function(&function, &[]).map_err(|cause| format!("register '{name}': {cause}"))
    }

    pub(super) fn write_operand(&mut self, operand: &Operand, value: Expr) -> Translated<()> {
        match operand {
            Operand::Name(name) => {
                let register = self.find_register(name);
                self.write_register(
                    register.ok_or(format!("register '{name}' is not declared"))?,
                    value,
                )
            }
            Operand::Vector(parts) => {
                let scalar = self.select_part_type(self.sema.type_of(value), parts.len())?;
                let vector = self.coerce_value(value, Type::Number(scalar, parts.len() as u8))?;
                let vector = self.save_value(vector);
                parts.iter().zip(0..).try_for_each(|(part, index)| {
                    let component = self.sema.build_swizzle(vector, vec![index], self.span);
                    self.write_operand(part, component)
                })
            }
            Operand::Sink => {
                self.statements.push(Statement::Evaluate(value));
                Ok(())
            }
            _ => Err("a destination operand must be a register".into()),
        }
    }

    pub(super) fn write_register(&mut self, register: VariableId, value: Expr) -> Translated<()> {
        let value = self.coerce_value(value, self.sema.tree.variables[register].ty.ty)?;
        let assignment = self.sema.assign_variable(register, value, self.span);
        self.statements.push(Statement::Evaluate(assignment));
        Ok(())
    }

    /// Evaluates `value` now, and returns an expression that repeats the result.
    pub(super) fn save_value(&mut self, value: Expr) -> Expr {
        let temporary = self.sema.add_temporary(self.sema.type_of(value), self.span);
        let assignment = self.sema.assign_variable(temporary, value, self.span);
        self.statements.push(Statement::Evaluate(assignment));
        self.sema.load_variable(temporary, self.span)
    }

    /// The type of each of the `count` parts of a vector operand of type `ty`.
    fn select_part_type(&self, ty: Type, count: usize) -> Translated<Scalar> {
        let size = self.sema.tree.types.size(ty) as usize;
        match (ty, count) {
            (Type::Number(scalar, length), 2 | 4) if usize::from(length) == count => Ok(scalar),
            (Type::Number(_, 1), 2 | 4) if size >= count => {
                Ok(Scalar::integer((size / count) as u32, false))
            }
            _ => Err(format!("{count} registers cannot hold {}", self.sema.quote_type(ty))),
        }
    }

    /// Converts the bits of `value` to type `to`. A signed integer extends with its sign.
    pub(super) fn coerce_value(&mut self, value: Expr, to: Type) -> Translated<Expr> {
        let (from, types) = (self.sema.type_of(value), &self.sema.tree.types);
        let find_bits_type = |ty: Type| match ty {
            _ if ty.is_integer() => Some(ty),
            Type::Pointer(_) => Some(Type::ULONG),
            Type::Number(..) if types.size(ty) <= 8 => {
                Some(Type::Number(Scalar::integer(types.size(ty) as u32, false), 1))
            }
            _ => None,
        };
        let (from_bits, to_bits) = match (find_bits_type(from), find_bits_type(to)) {
            _ if from == to => return Ok(value),
            (Some(from_bits), Some(to_bits)) => (from_bits, to_bits),
            _ => {
                let (from, to) = (self.sema.quote_type(from), self.sema.quote_type(to));
                return Err(format!("an operand of type {from} cannot be used as {to}"));
            }
        };
        let bits = self.reinterpret_value(value, from_bits);
        let bits = self.sema.convert_value(bits, to_bits);
        Ok(self.reinterpret_value(bits, to))
    }

    fn reinterpret_value(&mut self, value: Expr, to: Type) -> Expr {
        match self.sema.tree.as_constant(value) {
            _ if self.sema.type_of(value) == to => value,
            Some(bits) if matches!(to, Type::Number(_, 1)) => {
                self.sema.build_constant(to, bits, self.span)
            }
            _ => self.sema.add_node(ExprKind::Reinterpret(value), to, self.span),
        }
    }
}
