//! Reads a module's declarations, and decides which functions to translate.

use crate::annotations::Annotations;
use crate::constants::Constant;
use crate::instruction::{Instruction, Operands};
use crate::limits::MAX_STEPS;
use crate::types::Type;
use crate::variables::{PendingInitializer, PrivateVariable};
use crate::{Id, Result, TranslationOptions, error, function};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, ExecutionMode, FunctionControl, FunctionParameterAttribute, Op};
use std::collections::BTreeMap;
use std::rc::Rc;
use vulcl_ir::{self as ir, FuncId, Inlining, Linkage, Module, SourceLocation};

/// A function as the module has it.
pub struct Function<'a> {
    pub returns: Rc<Type>,
    pub parameters: Vec<Parameter>,
    /// From its first label on. An imported function has none.
    pub code: &'a [Instruction<'a>],
    control: FunctionControl,
}

pub struct Parameter {
    pub id: Id,
    pub ty: Rc<Type>,
    /// Whether it points to a copy that the caller makes.
    pub by_value: bool,
}

pub struct Reader<'a> {
    pub options: TranslationOptions<'a>,
    pub annotations: Annotations<'a>,
    pub module: Module,
    pub types: FxHashMap<Id, Rc<Type>>,
    /// What each pointer type points to.
    pub pointees: FxHashMap<Id, Id>,
    /// The addresses of variables are among them.
    pub constants: FxHashMap<Id, Rc<Constant>>,
    /// Each with the type of its address.
    pub private_variables: FxHashMap<Id, (Rc<Type>, PrivateVariable)>,
    pub uninitialized: Vec<PendingInitializer>,
    /// The names of extended instruction sets, and of source files.
    pub strings: FxHashMap<Id, String>,
    pub files: FxHashMap<Id, u16>,
    pub entry_points: Vec<Operands<'a>>,
    /// By entry point, each from its mode on.
    pub modes: FxHashMap<Id, Vec<Operands<'a>>>,
    /// Whether a product and a sum may be fused. Entry points share functions, so any one forbids it.
    pub contract: bool,
    /// Library functions that are already declared.
    pub library: FxHashMap<String, FuncId>,
    functions: BTreeMap<Id, Rc<Function<'a>>>,
    declared: FxHashMap<Id, FuncId>,
    /// Declared, and not yet translated.
    pending: Vec<Id>,
    step_count: u64,
}

pub fn read_module<'a>(
    instructions: &'a [Instruction<'a>],
    options: TranslationOptions<'a>,
) -> Result<Module> {
    let mut reader = Reader::new(Annotations::read(instructions)?, options);
    reader.read_declarations(instructions)?;
    reader.initialize_variables()?;
    reader.add_kernels()?;
    for id in reader.functions.keys().copied().collect::<Vec<_>>() {
        let symbol = reader.annotations.get_symbol(id)?;
        if symbol.linkage != Linkage::Internal && !symbol.is_imported {
            reader.import_function(id)?;
        }
    }
    while let Some(id) = reader.pending.pop() {
        let (declared, source) = reader.import_function(id)?;
        let params = reader.module.functions[declared].params.clone();
        reader.module.functions[declared].body =
            Some(function::translate_function(&mut reader, &source, &params)?);
    }
    reader.module.verify().map_err(|text| error!("the module is not valid: {text}"))?;
    Ok(reader.module)
}

impl<'a> Reader<'a> {
    fn new(annotations: Annotations<'a>, options: TranslationOptions<'a>) -> Reader<'a> {
        Reader {
            options,
            annotations,
            module: Module::default(),
            types: FxHashMap::default(),
            pointees: FxHashMap::default(),
            constants: FxHashMap::default(),
            private_variables: FxHashMap::default(),
            uninitialized: Vec::new(),
            strings: FxHashMap::default(),
            files: FxHashMap::default(),
            entry_points: Vec::new(),
            modes: FxHashMap::default(),
            contract: true,
            library: FxHashMap::default(),
            functions: BTreeMap::new(),
            declared: FxHashMap::default(),
            pending: Vec::new(),
            step_count: 0,
        }
    }

    pub fn consume_fuel(&mut self, steps: u64) -> Result<()> {
        self.step_count = self.step_count.saturating_add(steps);
        match self.step_count {
            ..=MAX_STEPS => Ok(()),
            _ => Err(error!("the module exceeds the limit of {MAX_STEPS} steps of translation")),
        }
    }

    /// Declares a function in the IR when it is first asked for.
    ///
    /// As in OpenCL C, a vector is passed as its components, an aggregate as the address of a private
    /// copy, and an aggregate result through a leading address.
    pub fn import_function(&mut self, id: Id) -> Result<(FuncId, Rc<Function<'a>>)> {
        let source =
            self.functions.get(&id).ok_or_else(|| error!("%{id} is not a function"))?.clone();
        if let Some(&declared) = self.declared.get(&id) {
            return Ok((declared, source));
        }
        let mut params = Vec::from_iter(source.returns.is_aggregate().then_some(ir::Type::PRIVATE));
        for parameter in &source.parameters {
            match parameter.ty.is_aggregate() {
                true => params.push(ir::Type::PRIVATE),
                false => params
                    .extend(parameter.ty.collect_scalars()?.iter().map(|(scalar, _)| scalar.ty)),
            }
        }
        let (returns, return_components) = source.return_type();
        let symbol = self.annotations.get_symbol(id)?;
        if source.code.is_empty() != symbol.is_imported {
            return Err(error!("'{}' must either be imported or have a body", symbol.name));
        }
        // `DontInline` is ignored, because LLVM sets it on every function at -O0.
        let always = source.control.contains(FunctionControl::INLINE);
        let declared = self.module.functions.push(ir::Function {
            name: symbol.name,
            linkage: symbol.linkage,
            params,
            returns,
            return_component_count: return_components,
            inlining: if always { Inlining::Always } else { Inlining::Auto },
            is_library: false,
            location: SourceLocation::default(),
            body: None,
        });
        self.declared.insert(id, declared);
        self.pending.extend((!symbol.is_imported).then_some(id));
        Ok((declared, source))
    }

    fn read_declarations(&mut self, instructions: &'a [Instruction<'a>]) -> Result<()> {
        if !instructions.iter().any(|instruction| instruction.op == Op::MemoryModel) {
            return Err(error!("the module has no OpMemoryModel"));
        }
        let mut rest = instructions;
        while let Some(first) = rest.first() {
            let length = match first.op {
                Op::Function => self.declare_function(rest),
                _ => self.read_declaration(first).map(|()| 1),
            };
            rest = &rest[length.map_err(|error| first.add_error_context(error))?..];
        }
        Ok(())
    }

    fn read_declaration(
        &mut self,
        &Instruction { op, operands, .. }: &Instruction<'a>,
    ) -> Result<()> {
        match op {
            Op::MemoryModel if operands.get(0)? != AddressingModel::Physical64 as u32 => {
                return Err(error!("only the addressing model Physical64 is supported"));
            }
            Op::String | Op::ExtInstImport => {
                _ = self.strings.insert(operands.get(0)?, operands.read_string(1).0)
            }
            Op::EntryPoint => self.entry_points.push(operands),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.contract &= operands.get(1)? != ExecutionMode::ContractionOff as u32;
                self.modes.entry(operands.get(0)?).or_default().push(operands.skip(1));
            }
            Op::Variable => self.declare_variable(operands)?,
            // Capabilities and extensions are validated at the instructions that use them.
            _ if is_ignored_declaration(op) => {}
            _ if self.declare_type(op, operands)? || self.declare_constant(op, operands)? => {}
            _ => return Err(error!("the instruction is not supported")),
        }
        Ok(())
    }

    /// Notes the function that some instructions start with, and returns how many it has.
    fn declare_function(&mut self, instructions: &'a [Instruction<'a>]) -> Result<usize> {
        let end = instructions.iter().position(|instruction| instruction.op == Op::FunctionEnd);
        let all = &instructions[..end.ok_or_else(|| error!("OpFunctionEnd is missing"))?];
        let start = all.iter().position(|instruction| instruction.op == Op::Label);
        let (head, code) = all.split_at(start.unwrap_or(all.len()));
        let parameter = |&Instruction { operands, .. }: &Instruction| {
            let (ty, id) = (self.get_type(operands.get(0)?)?, operands.get(1)?);
            let by_value = self.annotations.has_attribute(id, FunctionParameterAttribute::ByVal);
            Ok(Parameter { id, ty, by_value })
        };
        let parameters = head.iter().filter(|instruction| instruction.op == Op::FunctionParameter);
        let operands = all[0].operands;
        let function = Function {
            returns: self.get_type(operands.get(0)?)?,
            parameters: parameters.map(parameter).collect::<Result<_>>()?,
            code,
            control: FunctionControl::from_bits_retain(operands.get(2)?),
        };
        if self.functions.insert(operands.get(1)?, Rc::new(function)).is_some() {
            return Err(error!("the function id is defined twice"));
        }
        Ok(all.len() + 1)
    }
}

impl Function<'_> {
    /// The type and the number of the values that it returns in the IR.
    pub fn return_type(&self) -> (ir::Type, u8) {
        self.returns.component_type().map_or((ir::Type::Void, 0), |component| {
            (component.ty, self.returns.scalar_count as u8)
        })
    }
}

/// Whether an instruction outside functions declares nothing that the reader needs.
fn is_ignored_declaration(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Nop | Capability
            | Extension
            | MemoryModel
            | Source
            | SourceContinued
            | SourceExtension
            | ModuleProcessed
            | Name
            | MemberName
            | Line
            | NoLine
            | Decorate
            | DecorateId
            | DecorateString
            | MemberDecorate
            | MemberDecorateString
            | DecorationGroup
            | GroupDecorate
            | GroupMemberDecorate
            | ExtInst
            | ExtInstWithForwardRefsKHR
            | AliasDomainDeclINTEL
            | AliasScopeDeclINTEL
            | AliasScopeListDeclINTEL
    )
}
