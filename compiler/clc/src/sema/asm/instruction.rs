//! Translates PTX instructions that compute values.
//!
//! `kernels/builtins/ptx/` is the instruction table: `mad.lo.cc.u32` is `__ptx_mad_lo_cc_u32`, and
//! its prototype gives the operand types. A trailing `private bool *` receives the carry flag.

use super::{Translated, Translator};
use crate::ptx::{Instruction, Operand};
use crate::sema::BinaryOperator;
use crate::sema::overload::Resolution;
use crate::tree::{Expr, ExprKind, FunctionId, Statement};
use crate::types::{Scalar, Type};
use vulcl_ir::Op;

/// Modifiers that select what the library does anyway, or that the caller applies.
const IMPLIED_MODIFIERS: [&str; 6] = ["rn", "sync", "aligned", "uni", "ftz", "cta"];

pub(super) const UNSUPPORTED: &str = "the instruction is not supported";

impl Translator<'_, '_> {
    pub(super) fn translate_instruction(&mut self, instruction: &Instruction) -> Translated<()> {
        let words: Vec<&str> = instruction.opcode.split('.').collect();
        let operands = &instruction.operands[..];
        match (&words[..], operands) {
            (["ld" | "ldu", modifiers @ ..], [result, address]) => {
                self.translate_load(modifiers, result, address)
            }
            (["st", modifiers @ ..], [address, value]) => {
                self.translate_store(modifiers, address, value)
            }
            (["atom", modifiers @ ..], [result, address, values @ ..]) => {
                self.translate_atomic(modifiers, result, address, values)
            }
            (["red", modifiers @ ..], [address, values @ ..]) => {
                self.translate_atomic(modifiers, &Operand::Sink, address, values)
            }
            (["membar" | "fence", modifiers @ ..], []) => self.translate_fence(modifiers),
            // Hints without a Vulkan equivalent.
            (["prefetch" | "prefetchu" | "nanosleep", ..], [_]) => Ok(()),
            (["cvt", modifiers @ .., to, from], [result, source]) => {
                let value = self.translate_conversion(modifiers, to, from, source)?;
                self.write_operand(result, value)
            }
            (
                ["mov", ty] | ["cvta", "global", ty] | ["cvta", "to", "global", ty],
                [result, source],
            ) => {
                let value = self.read_operand(source, self.parse_type(ty)?)?;
                self.write_operand(result, value)
            }
            (["setp", modifiers @ .., ty], [result, sources @ ..]) => {
                let values = self.translate_comparison(modifiers, ty, sources)?;
                self.write_results(result, values)
            }
            (["set", modifiers @ .., to, ty], [result, sources @ ..]) => {
                let [is_true, _] = self.translate_comparison(modifiers, ty, sources)?;
                let value = match self.parse_type(to)? {
                    Type::FLOAT => self.sema.convert_value(is_true, Type::FLOAT),
                    Type::INT | Type::UINT => {
                        self.sema.build_operation(Op::SExt, Type::INT, &[is_true], self.span)
                    }
                    _ => return Err(UNSUPPORTED.into()),
                };
                self.write_operand(result, value)
            }
            (["bra"] | ["bra", "uni"], [Operand::Name(name)]) => {
                let label = self
                    .labels
                    .get(name)
                    .ok_or(format!("label '{name}' is not in this statement"))?;
                self.statements.push(Statement::Goto(*label));
                Ok(())
            }
            _ => self.translate_library_instruction(&words, operands),
        }
    }

    fn translate_library_instruction(
        &mut self,
        words: &[&str],
        operands: &[Operand],
    ) -> Translated<()> {
        let saturates_float = words.contains(&"sat") && words.last() == Some(&"f32");
        let name_words: Vec<_> =
            words.iter().copied().filter(|&word| word != "sat" || !saturates_float).collect();
        let name = format_function_name(&name_words);
        let (function, types, has_carry) = self.select_overload(&name, operands.len())?;
        let (results, sources) = operands.split_at(operands.len() - types.len());
        // The approximate instructions may treat denormals as OpenCL's `native_` functions do.
        let flushes = words.contains(&"ftz") && !words.contains(&"approx");
        let read = |(source, &ty)| {
            self.read_operand(source, ty).and_then(|value| self.flush_if(flushes, value))
        };
        let mut arguments = sources.iter().zip(&types).map(read).collect::<Translated<Vec<_>>>()?;
        if has_carry {
            arguments.push(self.get_carry_address(matches!(words[0], "addc" | "subc" | "madc")));
        }
        let value = self.build_call(function, &arguments)?;
        let mut value = self.flush_if(flushes, value)?;
        if saturates_float {
            value = self.call_function("saturate", &[value])?;
        }
        match results {
            [result @ Operand::Pair(_)] => {
                let predicate = self.call_function(&format!("{name}_predicate"), &arguments)?;
                self.write_results(result, [value, predicate])
            }
            _ => self.write_operand(results.first().unwrap_or(&Operand::Sink), value),
        }
    }

    /// Writes the first value to `d`, or both to `d|p`.
    fn write_results(&mut self, result: &Operand, values: [Expr; 2]) -> Translated<()> {
        let Operand::Pair(pair) = result else { return self.write_operand(result, values[0]) };
        let values = values.map(|value| self.save_value(value));
        pair.iter().zip(values).try_for_each(|(result, value)| self.write_operand(result, value))
    }

    /// The function for `operand_count` operands, its source types, and whether it takes the carry.
    fn select_overload(
        &mut self,
        name: &str,
        operand_count: usize,
    ) -> Translated<(FunctionId, Vec<Type>, bool)> {
        let overloads = self.find_overloads(&format!("__ptx_{name}"))?;
        let matching = overloads.into_iter().find_map(|id| {
            let prototype = &self.sema.tree.functions[id].prototype;
            let mut types = prototype.parameters.to_vec();
            let has_carry = types.pop_if(|ty| ty.is_pointer()).is_some();
            let result_count = usize::from(prototype.returns != Type::Void);
            (types.len() + result_count == operand_count).then_some((id, types, has_carry))
        });
        matching.ok_or(format!("{UNSUPPORTED} with {operand_count} operands"))
    }

    fn find_overloads(&mut self, name: &str) -> Translated<Vec<FunctionId>> {
        match *self.sema.find_library_candidates(name) {
            [] if self.sema.dialect.builtins.contains(name) => {
                Err(format!("{UNSUPPORTED} on this device"))
            }
            [] => Err(UNSUPPORTED.into()),
            ref overloads => Ok(overloads.to_vec()),
        }
    }

    /// Calls `__ptx_` and `name`.
    pub(super) fn call_function(&mut self, name: &str, arguments: &[Expr]) -> Translated<Expr> {
        self.call_builtin(&format!("__ptx_{name}"), arguments)
    }

    fn call_builtin(&mut self, name: &str, arguments: &[Expr]) -> Translated<Expr> {
        let overloads = self.find_overloads(name)?;
        match self.sema.resolve_overload(&overloads, arguments) {
            Resolution::One(function) => self.build_call(function, arguments),
            _ => Err(format!("{UNSUPPORTED} with these operands")),
        }
    }

    fn build_call(&mut self, function: FunctionId, arguments: &[Expr]) -> Translated<Expr> {
        self.sema.build_call(function, arguments, self.span).map_err(|_| UNSUPPORTED.into())
    }

    fn flush_if(&mut self, flushes: bool, value: Expr) -> Translated<Expr> {
        match self.sema.type_of(value) {
            Type::FLOAT if flushes => self.call_function("flush", &[value]),
            _ => Ok(value),
        }
    }

    /// The two results of `setp`: the comparison and its negation, each combined with any predicate.
    fn translate_comparison(
        &mut self,
        modifiers: &[&str],
        ty: &str,
        sources: &[Operand],
    ) -> Translated<[Expr; 2]> {
        let flushes = modifiers.contains(&"ftz");
        let (comparison, combination) =
            match (modifiers.strip_suffix(&["ftz"]).unwrap_or(modifiers), sources) {
                (&[comparison], [_, _]) => (comparison, None),
                (&[comparison, "and"], [_, _, predicate]) => {
                    (comparison, Some((Op::And, predicate)))
                }
                (&[comparison, "or"], [_, _, predicate]) => (comparison, Some((Op::Or, predicate))),
                (&[comparison, "xor"], [_, _, predicate]) => {
                    (comparison, Some((Op::Xor, predicate)))
                }
                _ => return Err(UNSUPPORTED.into()),
            };
        let source_type = self.parse_type(ty)?;
        let read = |source| {
            self.read_operand(source, source_type).and_then(|value| self.flush_if(flushes, value))
        };
        let arguments = sources[..2].iter().map(read).collect::<Translated<Vec<_>>>()?;
        let is_true =
            self.call_function(&format_function_name(&["setp", comparison, ty]), &arguments)?;
        let results = [is_true, self.sema.build_operation_with_constant(Op::Xor, is_true, 1)];
        let Some((op, predicate)) = combination else { return Ok(results) };
        let predicate = self.read_operand(predicate, Type::BOOL)?;
        Ok(results.map(|result| {
            self.sema.build_operation(op, Type::BOOL, &[result, predicate], self.span)
        }))
    }

    fn translate_conversion(
        &mut self,
        modifiers: &[&str],
        to: &str,
        from: &str,
        source: &Operand,
    ) -> Translated<Expr> {
        let (Type::Number(to, 1), Type::Number(from, 1)) =
            (self.parse_type(to)?, self.parse_type(from)?)
        else {
            return Err(UNSUPPORTED.into());
        };
        let (flushes, saturates) = (modifiers.contains(&"ftz"), modifiers.contains(&"sat"));
        let rounding: Vec<_> =
            modifiers.iter().copied().filter(|&word| word != "ftz" && word != "sat").collect();
        let (suffix, round_to_integer) = match rounding[..] {
            [] => ("", None),
            ["rn"] => ("_rte", None),
            ["rz"] => ("_rtz", None),
            ["rm"] => ("_rtn", None),
            ["rp"] => ("_rtp", None),
            ["rni"] => ("_rte", Some("rint")),
            ["rzi"] => ("_rtz", Some("trunc")),
            ["rmi"] => ("_rtn", Some("floor")),
            ["rpi"] => ("_rtp", Some("ceil")),
            _ => return Err(UNSUPPORTED.into()),
        };
        let source = self.read_operand(source, Type::Number(from, 1))?;
        let mut value = self.flush_if(flushes, source)?;
        if !to.is_float() {
            let saturation = if saturates || from.is_float() { "_sat" } else { "" };
            let result =
                self.call_builtin(&format!("convert_{}{saturation}{suffix}", to.name()), &[value])?;
            return self.replace_nan_result(value, result, from, to);
        }
        if let Some(function) = round_to_integer {
            value = self.call_builtin(function, &[value])?;
        }
        value = self.call_builtin(&format!("convert_{}{suffix}", to.name()), &[value])?;
        value = self.flush_if(flushes, value)?;
        if saturates { self.call_function("saturate", &[value]) } else { Ok(value) }
    }

    /// A NaN converts to the integer with only the top bit set if either type has 64 bits.
    fn replace_nan_result(
        &mut self,
        source: Expr,
        result: Expr,
        from: Scalar,
        to: Scalar,
    ) -> Translated<Expr> {
        if !from.is_float() || from.bytes().max(to.bytes()) < 8 {
            return Ok(result);
        }
        let (ty, span) = (Type::Number(to, 1), self.span);
        let is_nan = self
            .sema
            .check_binary(BinaryOperator::Ne, source, source, span)
            .map_err(|_| UNSUPPORTED)?;
        let is_nan = self.sema.convert_to_bool(is_nan);
        let top_bit = self.sema.build_constant(ty, 1 << (8 * to.bytes() - 1), span);
        Ok(self.sema.add_node(
            ExprKind::Apply(Op::Select.into(), [is_nan, top_bit, result].into()),
            ty,
            span,
        ))
    }
}

/// Joins the words of an opcode. The untyped `.bN` is `uN`.
pub(super) fn format_function_name(words: &[&str]) -> String {
    let words = words.iter().filter(|word| !IMPLIED_MODIFIERS.contains(word));
    let normalize = |&word: &&str| match word {
        "b16" | "b32" | "b64" => word.replace('b', "u"),
        _ => word.into(),
    };
    words.map(normalize).collect::<Vec<_>>().join("_")
}
