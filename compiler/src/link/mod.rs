//! Links translation units, and the built-ins that their kernels reach, into one module.

mod calls;
mod carry_flag;
mod globals;
mod invalid_calls;
mod tail_calls;

pub use calls::compute_private_bytes;
pub use globals::{GlobalsImage, lay_out_globals};

use crate::analysis::CallGraph;
use crate::{Diagnostic, Error, ErrorKind};
use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;
use vulcl_ir::{
    FuncId, Function, Global, GlobalId, Kernel, Linkage, Module, Op, SourceLocation, Target,
};

pub struct Linked {
    pub module: Module,
    /// The variables that some kernel can reach.
    pub live_globals: EntitySet<GlobalId>,
}

pub fn link_units(units: Vec<Module>, target: &Target) -> Result<Linked, Error> {
    let mut linker = Linker::default();
    units.into_iter().for_each(|unit| linker.add_unit(unit));
    carry_flag::allocate_carry_flags(&mut linker.module);
    let live_globals = linker.resolve_symbols();
    if linker.errors.is_empty() {
        let Linker { module, errors, has_undefined_functions, .. } = &mut linker;
        let mut result = calls::check_call_graph(module);
        if *has_undefined_functions
            || matches!(result, Err(Diagnostic { kind: ErrorKind::Recursion(_), .. }))
        {
            result = invalid_calls::remove_invalid_calls(module, target)
                .and_then(|()| calls::check_call_graph(module));
        }
        errors.extend(result.err());
    }
    if linker.errors.is_empty() {
        mark_intel_subgroup_kernels(&mut linker.module);
        Ok(Linked { module: linker.module, live_globals })
    } else {
        Err(Error(linker.errors))
    }
}

fn mark_intel_subgroup_kernels(module: &mut Module) {
    let is_intel_function =
        |function: &Function| function.is_library && function.name.starts_with("intel_sub_group_");
    if !module.functions.values().any(is_intel_function) {
        return;
    }
    for index in 0..module.kernels.len() {
        let reached = CallGraph::from_root(module, module.kernels[index].function).post_order;
        module.kernels[index].signature.uses_intel_subgroups =
            reached.iter().any(|&id| is_intel_function(&module.functions[id]));
    }
}

#[derive(Default)]
struct Linker {
    module: Module,
    functions: FxHashMap<String, FuncId>,
    globals: FxHashMap<String, GlobalId>,
    kernels: EntitySet<FuncId>,
    /// Whether a kernel reaches one, which is an error unless the call is dead.
    has_undefined_functions: bool,
    errors: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
enum LinkedSymbol {
    Function(FuncId),
    Global(GlobalId),
}

impl Linker {
    fn add_unit(&mut self, unit: Module) {
        debug_assert_eq!(unit.verify(), Ok(()));
        let first_file = self.module.files.len() as u16;
        let relocate =
            |location: &mut SourceLocation| location.file = location.file.wrapping_add(first_file);
        self.module.files.extend(unit.files);
        let functions: PrimaryMap<FuncId, _> =
            unit.functions.values().map(|f| self.declare_function(f)).collect();
        let globals: PrimaryMap<GlobalId, _> =
            unit.globals.values().map(|g| self.declare_global(g)).collect();

        for (id, mut function) in unit.functions {
            relocate(&mut function.location);
            if let Some(body) = &mut function.body {
                body.update_insts(|inst| {
                    relocate(&mut inst.location);
                    match &mut inst.op {
                        Op::Call(callee) => *callee = functions[*callee],
                        Op::Global(global) => *global = globals[*global],
                        _ => {}
                    }
                });
            }
            self.define_function(functions[id], function);
        }
        for (id, mut global) in unit.globals {
            relocate(&mut global.location);
            for relocation in global.init.iter_mut().flat_map(|init| &mut init.relocations) {
                relocation.target = globals[relocation.target];
            }
            self.define_global(globals[id], global);
        }
        for kernel in unit.kernels {
            let function = functions[kernel.function];
            if self.kernels.insert(function) {
                self.module.kernels.push(Kernel { function, ..kernel });
            }
        }
    }

    fn declare_function(&mut self, function: &Function) -> FuncId {
        let mut declare = || self.module.functions.push(function.clone_declaration());
        match function.linkage {
            Linkage::Internal => declare(),
            _ => *self.functions.entry(function.name.clone()).or_insert_with(declare),
        }
    }

    fn declare_global(&mut self, global: &Global) -> GlobalId {
        let mut declare = || {
            self.module.globals.push(Global { name: global.name.clone(), init: None, ..*global })
        };
        match global.linkage {
            Linkage::Internal => declare(),
            _ => *self.globals.entry(global.name.clone()).or_insert_with(declare),
        }
    }

    fn define_function(&mut self, id: FuncId, new: Function) {
        let old = &self.module.functions[id];
        if (&old.params, old.returns, old.return_component_count)
            != (&new.params, new.returns, new.return_component_count)
        {
            self.report_error(new.location, ErrorKind::TypeMismatch(new.name));
        } else if self.overrides_definition(
            old.body.as_ref().map(|_| old.linkage),
            new.body.as_ref().map(|_| new.linkage),
            &new.name,
            new.location,
        ) || self.module.functions[id].body.is_none()
        {
            self.module.functions[id] = new;
        }
    }

    fn define_global(&mut self, id: GlobalId, new: Global) {
        let old = &self.module.globals[id];
        if old.space != new.space {
            self.report_error(new.location, ErrorKind::AddressSpaceMismatch(new.name));
        } else if self.overrides_definition(
            old.init.as_ref().map(|_| old.linkage),
            new.init.as_ref().map(|_| new.linkage),
            &new.name,
            new.location,
        ) || self.module.globals[id].init.is_none()
        {
            self.module.globals[id] = new;
        }
    }

    /// Whether a new definition replaces the old one. `None` is a declaration.
    fn overrides_definition(
        &mut self,
        old: Option<Linkage>,
        new: Option<Linkage>,
        name: &str,
        location: SourceLocation,
    ) -> bool {
        if (old, new) == (Some(Linkage::External), Some(Linkage::External)) {
            self.report_error(location, ErrorKind::DuplicateDefinition(name.into()));
        }
        (old, new) == (Some(Linkage::Weak), Some(Linkage::External))
    }

    /// Visits the symbols that kernels reach, and takes undefined ones from the built-in library.
    fn resolve_symbols(&mut self) -> EntitySet<GlobalId> {
        let (mut functions, mut globals) = (EntitySet::new(), EntitySet::new());
        let mut worklist: Vec<_> = self
            .module
            .kernels
            .iter()
            .map(|kernel| LinkedSymbol::Function(kernel.function))
            .collect();
        while let Some(symbol) = worklist.pop() {
            match symbol {
                LinkedSymbol::Function(id) if functions.insert(id) => {
                    self.require_definition(symbol);
                    let insts =
                        self.module.functions[id].body.iter().flat_map(|body| body.values.values());
                    worklist.extend(insts.filter_map(|inst| match inst.op {
                        Op::Call(callee) => Some(LinkedSymbol::Function(callee)),
                        Op::Global(global) => Some(LinkedSymbol::Global(global)),
                        _ => None,
                    }));
                }
                LinkedSymbol::Global(id) if globals.insert(id) => {
                    self.require_definition(symbol);
                    let relocations =
                        self.module.globals[id].init.iter().flat_map(|init| &init.relocations);
                    worklist.extend(
                        relocations.map(|relocation| LinkedSymbol::Global(relocation.target)),
                    );
                }
                _ => {}
            }
        }
        globals
    }

    fn require_definition(&mut self, symbol: LinkedSymbol) {
        let Some((name, location)) = self.find_undefined(symbol) else { return };
        if let Some(mut definition) = vulcl_library::load_definition(&name) {
            definition.functions.values_mut().for_each(|function| function.is_library = true);
            self.add_unit(definition);
        }
        match symbol {
            _ if self.find_undefined(symbol).is_none() => {}
            LinkedSymbol::Function(_) => self.has_undefined_functions = true,
            LinkedSymbol::Global(_) => {
                self.report_error(location, ErrorKind::UndefinedSymbol(name))
            }
        }
    }

    fn find_undefined(&self, symbol: LinkedSymbol) -> Option<(String, SourceLocation)> {
        match symbol {
            LinkedSymbol::Function(id) => {
                let function = &self.module.functions[id];
                function.body.is_none().then(|| (function.name.clone(), function.location))
            }
            LinkedSymbol::Global(id) => {
                let global = &self.module.globals[id];
                global.init.is_none().then(|| (global.name.clone(), global.location))
            }
        }
    }

    fn report_error(&mut self, location: SourceLocation, kind: ErrorKind) {
        self.errors.push(Diagnostic::new(&self.module, location, kind));
    }
}
