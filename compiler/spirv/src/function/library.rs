//! Calls into the built-in library, whose symbols spell their parameters as OpenCL C does.

use super::{Translator, ValueInstruction, count_components, single_value};
use crate::types::get_scalar_name;
use crate::{Id, Result, error};
use vulcl_ir::{self as ir, FuncId, Inlining, Linkage, Op, Value, Values};

#[derive(Clone)]
pub(super) struct LibraryArgument {
    /// How a symbol spells the type of one component.
    name: String,
    pub values: Values,
    /// How far a pointer moves from one component's call to the next.
    stride: u64,
}

impl LibraryArgument {
    pub fn from_scalar(name: impl Into<String>, value: Value) -> LibraryArgument {
        LibraryArgument::from_components(name, single_value(value))
    }

    pub fn from_components(name: impl Into<String>, values: Values) -> LibraryArgument {
        LibraryArgument { name: name.into(), values, stride: 0 }
    }
}

fn mangle_symbol(name: &str, arguments: &[LibraryArgument], whole: bool) -> String {
    let spell = |argument: &LibraryArgument| match argument.values.len() {
        components @ 2.. if whole => format!("{}{components}", argument.name),
        _ => argument.name.clone(),
    };
    format!("{name}({})", arguments.iter().map(spell).collect::<Vec<_>>().join(","))
}

impl Translator<'_, '_, '_> {
    /// A scalar or vector whose integers are of the given signedness.
    pub(super) fn create_numeric_argument(&self, values: Values, signed: bool) -> LibraryArgument {
        let ty = values.first().map_or(ir::Type::Void, |&component| self.b.ty(component));
        LibraryArgument::from_components(get_scalar_name(ty, signed), values)
    }

    pub(super) fn get_argument(&mut self, id: Id, signed: bool) -> Result<LibraryArgument> {
        let operand = self.get_operand(id)?;
        let scalar = operand.ty.component_type()?;
        let values = self.map_components([&operand.values], |this, [value]| {
            this.sign_extend_from_width(value, scalar, signed)
        })?;
        Ok(self.create_numeric_argument(values, signed))
    }

    pub(super) fn get_arguments(
        &mut self,
        ids: &[Id],
        signed: bool,
    ) -> Result<Vec<LibraryArgument>> {
        ids.iter().map(|&id| self.get_argument(id, signed)).collect()
    }

    /// An integer of any width, as one of type `ty`.
    pub(super) fn get_integer_argument(
        &mut self,
        id: Id,
        ty: ir::Type,
        signed: bool,
    ) -> Result<LibraryArgument> {
        Ok(LibraryArgument::from_scalar(
            get_scalar_name(ty, signed),
            self.get_integer(id, ty, signed)?,
        ))
    }

    /// A pointer of any space, as a generic one to signed numbers of type `pointee`.
    pub(super) fn get_pointer_argument(
        &mut self,
        id: Id,
        pointee: ir::Type,
    ) -> Result<LibraryArgument> {
        let pointer = self.get_scalar(id)?;
        let values = single_value(self.cast_pointer(pointer, ir::Type::GENERIC));
        Ok(LibraryArgument {
            name: format!("{}*", get_scalar_name(pointee, true)),
            values,
            stride: pointee.bytes().into(),
        })
    }

    /// Computes an instruction by the function that takes the same operands.
    pub(super) fn translate_as_libcall(
        &mut self,
        instruction: &ValueInstruction,
        name: &str,
        signed: bool,
    ) -> Result<Values> {
        let arguments = self.get_arguments(instruction.operands.words_from(0), signed)?;
        self.call_library_function(instruction, name, &arguments)
    }

    /// Calls the function that gives an instruction's result: once if the library has it for whole
    /// vectors, and otherwise for each component.
    pub(super) fn call_library_function(
        &mut self,
        instruction: &ValueInstruction,
        name: &str,
        arguments: &[LibraryArgument],
    ) -> Result<Values> {
        let returns =
            instruction.ty.component_type().map_or(ir::Type::Void, |component| component.ty);
        match (self.reader.options.in_library)(&mangle_symbol(name, arguments, true)) {
            true => self.call_once(name, arguments, returns, instruction.ty.scalar_count as u8),
            false => self.call_per_component(name, arguments, returns),
        }
    }

    /// Whether the library has a function for whole vectors or for their components.
    pub(super) fn has_function(&self, name: &str, arguments: &[LibraryArgument]) -> bool {
        [true, false]
            .into_iter()
            .any(|whole| (self.reader.options.in_library)(&mangle_symbol(name, arguments, whole)))
    }

    pub(super) fn call_once(
        &mut self,
        name: &str,
        arguments: &[LibraryArgument],
        returns: ir::Type,
        components: u8,
    ) -> Result<Values> {
        let values: Values =
            arguments.iter().flat_map(|argument| argument.values.clone()).collect();
        let components = if returns == ir::Type::Void { 0 } else { components };
        let callee = self.import_library_function(
            mangle_symbol(name, arguments, true),
            &values,
            returns,
            components,
        )?;
        Ok(self.b.push_vector_op(Op::Call(callee), returns, components, &values))
    }

    /// Calls a function that returns one scalar.
    pub(super) fn call_scalar(
        &mut self,
        name: &str,
        arguments: &[LibraryArgument],
        returns: ir::Type,
    ) -> Result<Value> {
        let result = self.call_once(name, arguments, returns, 1)?;
        result.first().copied().ok_or_else(|| error!("expected a result"))
    }

    pub(super) fn call_per_component(
        &mut self,
        name: &str,
        arguments: &[LibraryArgument],
        returns: ir::Type,
    ) -> Result<Values> {
        let components = count_components(arguments.iter().map(|argument| &argument.values))?;
        let firsts: Values = arguments.iter().map(|argument| argument.values[0]).collect();
        let callee = self.import_library_function(
            mangle_symbol(name, arguments, false),
            &firsts,
            returns,
            (returns != ir::Type::Void).into(),
        )?;
        let call = |component: usize| {
            let of_component = |LibraryArgument { values, stride, .. }: &LibraryArgument| {
                self.b.offset(values[component % values.len()], component as u64 * stride)
            };
            let values: Values = arguments.iter().map(of_component).collect();
            self.b.op(Op::Call(callee), returns, &values)
        };
        let results: Values = (0..components).map(call).collect();
        Ok(if returns == ir::Type::Void { Values::new() } else { results })
    }

    /// Declares a function of the library. The linker checks the declaration.
    fn import_library_function(
        &mut self,
        symbol: String,
        arguments: &[Value],
        returns: ir::Type,
        components: u8,
    ) -> Result<FuncId> {
        if let Some(&known) = self.reader.library.get(&symbol) {
            return Ok(known);
        }
        if !(self.reader.options.in_library)(&symbol) {
            return Err(error!("OpenCL has no function {symbol}"));
        }
        let declared = self.reader.module.functions.push(ir::Function {
            name: symbol.clone(),
            linkage: Linkage::Weak,
            params: arguments.iter().map(|&argument| self.b.ty(argument)).collect(),
            returns,
            return_component_count: components,
            inlining: Inlining::Auto,
            is_library: false,
            location: ir::SourceLocation::default(),
            body: None,
        });
        self.reader.library.insert(symbol, declared);
        Ok(declared)
    }
}
