//! The extended instruction set `OpenCL.std`. Its names are, for the most part, the library's.

use super::arithmetic::require_standard_width;
use super::convert::get_rounding_suffix;
use super::library::LibraryArgument;
use super::{Translated, Translator, ValueInstruction, single_value};
use crate::{Result, error};
use spirv::{Op as Spv, OpenclStd100Op as Std};
use vulcl_ir::{self as ir, Values};

impl Translator<'_, '_, '_> {
    pub(super) fn translate_extended_instruction(
        &mut self,
        instruction: &ValueInstruction,
    ) -> Translated {
        if !matches!(instruction.op, Spv::ExtInst | Spv::ExtInstWithForwardRefsKHR) {
            return Ok(None);
        }
        let set = self.reader.strings.get(&instruction.operands.get(0)?).map_or("", String::as_str);
        if set != "OpenCL.std" {
            let is_ignored = set.starts_with("NonSemantic.")
                || set.contains("DebugInfo")
                || set == "SPIRV.debug";
            return if is_ignored {
                Ok(Some(Values::new()))
            } else {
                Err(error!("the instruction set '{set}' is not supported"))
            };
        }
        let function = instruction.operands.get_enumerant(1, Std::from_u32)?;
        let call = ValueInstruction {
            ty: instruction.ty.clone(),
            operands: instruction.operands.skip(2),
            ..*instruction
        };
        Ok(Some(match function {
            Std::printf => self.translate_printf(&call)?,
            Std::prefetch => Values::new(),
            Std::vloadn | Std::vload_half | Std::vload_halfn | Std::vloada_halfn => {
                self.translate_vector_load(&call, function)?
            }
            Std::vstoren
            | Std::vstore_half
            | Std::vstore_half_r
            | Std::vstore_halfn
            | Std::vstore_halfn_r
            | Std::vstorea_halfn
            | Std::vstorea_halfn_r => self.translate_vector_store(&call, function)?,
            _ => self.call_standard_function(&call, function)?,
        }))
    }

    fn call_standard_function(&mut self, call: &ValueInstruction, function: Std) -> Result<Values> {
        let spelled = format!("{function:?}");
        let signed = !spelled.starts_with("u_")
            && !matches!(function, Std::nan | Std::shuffle | Std::shuffle2 | Std::popcount);
        let name = match function {
            Std::fclamp => "clamp",
            Std::fmax_common => "max",
            Std::fmin_common => "min",
            _ => spelled.strip_prefix("s_").or(spelled.strip_prefix("u_")).unwrap_or(&spelled),
        };
        let (result, ids) = (call.ty.component_type()?, call.operands.words_from(0));
        if !matches!(name, "min" | "max" | "clamp" | "abs" | "popcount" | "hadd" | "rhadd") {
            require_standard_width(result)?;
        }
        let mut arguments = self.get_arguments(ids, signed)?;
        if let (Some(last), Some(&id)) = (arguments.last_mut(), ids.last()) {
            match function {
                Std::frexp | Std::lgamma_r | Std::remquo => {
                    *last = self.get_pointer_argument(id, ir::Type::I32)?
                }
                Std::fract | Std::modf | Std::sincos => {
                    *last = self.get_pointer_argument(id, result.ty)?
                }
                Std::s_upsample => *last = self.get_argument(id, false)?,
                _ => {}
            }
        }
        let name = self.select_math_variant(call, name, &arguments);
        let values = self.call_library_function(call, &name, &arguments)?;
        self.map_components([&values], |this, [value]| this.truncate_to_width(value, result))
    }

    /// The form of a function that the options query for.
    fn select_math_variant(
        &self,
        call: &ValueInstruction,
        name: &str,
        arguments: &[LibraryArgument],
    ) -> String {
        let is_float =
            call.ty.component_type().is_ok_and(|component| component.ty == ir::Type::F32);
        let other = if self.reader.options.relaxed {
            Some(format!("__relaxed_{name}"))
        } else {
            (self.reader.options.exact_divide_sqrt && is_float).then(|| format!("__exact_{name}"))
        };
        other.filter(|other| self.has_function(other, arguments)).unwrap_or_else(|| name.into())
    }

    fn translate_vector_load(&mut self, call: &ValueInstruction, function: Std) -> Result<Values> {
        let element =
            if function == Std::vloadn { call.ty.component_type()?.ty } else { ir::Type::F16 };
        let offset = self.get_integer_argument(call.operands.get(0)?, ir::Type::I64, false)?;
        let arguments = [offset, self.get_pointer_argument(call.operands.get(1)?, element)?];
        self.call_library_function(
            call,
            &format_name_with_width(function, call.ty.scalar_count),
            &arguments,
        )
    }

    fn translate_vector_store(&mut self, call: &ValueInstruction, function: Std) -> Result<Values> {
        let data = self.get_argument(call.operands.get(0)?, true)?;
        let element =
            if function == Std::vstoren { self.b.ty(data.values[0]) } else { ir::Type::F16 };
        let rounding = call.operands.get_optional(3).map(get_rounding_suffix).transpose()?;
        let name =
            format_name_with_width(function, data.values.len() as u64) + rounding.unwrap_or("");
        let offset = self.get_integer_argument(call.operands.get(1)?, ir::Type::I64, false)?;
        let arguments = [data, offset, self.get_pointer_argument(call.operands.get(2)?, element)?];
        self.call_once(&name, &arguments, ir::Type::Void, 0)
    }

    fn translate_printf(&mut self, call: &ValueInstruction) -> Result<Values> {
        let format = self.get_scalar(call.operands.get(0)?)?;
        let mut arguments = Vec::new();
        for &id in call.operands.words_from(1) {
            let components = self.get_argument(id, false)?.values;
            arguments.push(self.map_components([&components], |this, [component]| {
                match this.b.ty(component) {
                    ir::Type::Bool => this.b.resize(component, ir::Type::I32, false),
                    _ => component,
                }
            })?);
        }
        Ok(single_value(ir::printf::append(&mut self.b, format, &arguments)))
    }
}

/// The name of a load or store, with the number of components in place of its `n`.
fn format_name_with_width(function: Std, components: u64) -> String {
    let spelled = format!("{function:?}");
    let stem = spelled.trim_end_matches("_r").trim_end_matches('n');
    if components == 1 { stem.into() } else { format!("{stem}{components}") }
}
