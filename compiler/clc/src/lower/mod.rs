//! Turns a checked tree into IR. Only what an exported symbol reaches is lowered.
//!
//! The code is plain: every variable is a slot, a vector is a list of component values, and
//! short-circuit operators branch. The optimizer does the rest.

mod call;
mod expression;
mod function;
mod memory;

use crate::limits::MAX_OPERATIONS;
use crate::source::Span;
use crate::tree::{FunctionId, StaticData, Storage, Tree, VariableId};
use crate::types::{AddressSpace, Prototype, Type};
use crate::{Diagnostics, Unit};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use vulcl_ir::{self as ir, FuncId, GlobalId, Linkage, Module, SourceLocation, Space};

/// Lowers each function and variable of the library into a module of its own, which only
/// declares what it refers to.
pub fn lower_library_definitions(
    tree: &Tree,
    unit: &Unit,
) -> impl Iterator<Item = (String, Span, Module)> {
    let functions = tree.functions.iter().filter(|(_, function)| {
        function.definition.is_some()
            || (function.lowering.intrinsic.is_some() && !function.is_static)
    });
    let variables = tree.variables.iter().filter(|(_, variable)| {
        matches!(variable.storage, Storage::Static { contents: Some(_), .. })
    });
    let items = functions
        .map(|(id, function)| (Item::Function(id), function.span))
        .chain(variables.map(|(id, variable)| (Item::Variable(id), variable.span)));
    items.map(|(item, span)| {
        let mut symbols = ModuleBuilder { in_library: true, ..ModuleBuilder::new(unit) };
        symbols.define_item(tree, item);
        let name = match item {
            Item::Function(id) => tree.functions[id].symbol.to_string(),
            Item::Variable(id) => symbols.variable_symbol(tree, id),
        };
        (name, span, symbols.module)
    })
}

#[derive(Clone, Copy)]
enum Item {
    Function(FunctionId),
    Variable(VariableId),
}

/// The module under construction. A symbol is declared when it is first referred to.
pub struct ModuleBuilder<'a> {
    unit: &'a Unit,
    in_library: bool,
    module: Module,
    functions: FxHashMap<FunctionId, FuncId>,
    globals: FxHashMap<VariableId, GlobalId>,
    /// Declared, and not yet defined.
    pending: Vec<Item>,
    /// What the finished functions count against [`MAX_OPERATIONS`].
    operation_count: usize,
    /// The function in which the count exceeded the limit.
    limit_exceeded_at: Option<Span>,
}

impl<'a> ModuleBuilder<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let (module, functions, globals, pending, operations, excess) = Default::default();
        ModuleBuilder {
            unit,
            in_library: false,
            module,
            functions,
            globals,
            pending,
            operation_count: operations,
            limit_exceeded_at: excess,
        }
    }

    /// Lowers a function that was just defined, if it is exported, and returns whether it was.
    /// The others wait until something is known to call them.
    pub fn lower_if_exported(&mut self, tree: &Tree, id: FunctionId) -> bool {
        let is_exported = tree.functions[id].linkage != Linkage::Internal;
        if is_exported {
            self.define_item(tree, Item::Function(id));
        }
        is_exported
    }

    /// Lowers all else that a program's unit exports or refers to.
    pub fn finish(mut self, tree: &Tree, diagnostics: &mut Diagnostics) -> Option<Module> {
        self.module.files = self.unit.sources.file_names().to_vec();
        for (id, function) in &tree.functions {
            let Some(definition) = &function.definition else { continue };
            if let Some(signature) = definition.signature.clone() {
                let function = self.declare_function(tree, id);
                self.module.kernels.push(ir::Kernel { function, signature });
            } else if function.linkage != Linkage::Internal {
                self.declare_function(tree, id);
            }
        }
        for (id, variable) in &tree.variables {
            if let Storage::Static { linkage, contents: Some(_) } = variable.storage
                && linkage != Linkage::Internal
            {
                self.declare_global(tree, id);
            }
        }
        while let Some(item) = self.pending.pop() {
            self.define_item(tree, item);
        }
        let Some(span) = self.limit_exceeded_at else { return Some(self.module) };
        let text = format!("the program exceeds the limit of {MAX_OPERATIONS} operations");
        diagnostics.error(span, text);
        None
    }

    fn location(&self, span: Span) -> SourceLocation {
        if self.in_library { SourceLocation::default() } else { self.unit.sources.location(span) }
    }

    fn select_linkage(&self, declared: Linkage) -> Linkage {
        if self.in_library { Linkage::Weak } else { declared }
    }

    /// The source name of a user variable.
    fn source_variable_name(&self, tree: &Tree, id: VariableId) -> Option<&'a str> {
        tree.variables[id].name.filter(|_| !self.in_library).map(|name| self.unit.names.text(name))
    }

    /// The library's variables are linked by name, so they get names that no program can spell.
    fn variable_symbol(&self, tree: &Tree, id: VariableId) -> String {
        let name = tree.variables[id].name.map(|name| self.unit.names.text(name));
        match name {
            Some(name) if !self.in_library => name.into(),
            _ => format!("{}.{}", name.unwrap_or("literal"), id.index()),
        }
    }

    fn declare_function(&mut self, tree: &Tree, id: FunctionId) -> FuncId {
        if let Some(&known) = self.functions.get(&id) {
            return known;
        }
        let declared = self.module.functions.push(self.build_function_declaration(tree, id));
        self.functions.insert(id, declared);
        self.pending.push(Item::Function(id));
        declared
    }

    fn build_function_declaration(&self, tree: &Tree, id: FunctionId) -> ir::Function {
        let (types, function) = (&tree.types, &tree.functions[id]);
        let Prototype { returns, ref parameters, .. } = function.prototype;
        let result_pointer = returns.is_aggregate().then_some(ir::Type::PRIVATE);
        let returns = if returns.is_aggregate() { Type::Void } else { returns };
        let components = |&ty| std::iter::repeat_n(types.ir(ty), usize::from(ty.component_count()));
        ir::Function {
            name: function.symbol.to_string(),
            linkage: self.select_linkage(function.linkage),
            params: result_pointer
                .into_iter()
                .chain(parameters.iter().flat_map(components))
                .collect(),
            returns: types.ir(returns),
            return_component_count: returns.component_count(),
            inlining: function.inlining,
            location: self.location(function.span),
            is_library: false,
            body: None,
        }
    }

    fn declare_global(&mut self, tree: &Tree, id: VariableId) -> GlobalId {
        if let Some(&known) = self.globals.get(&id) {
            return known;
        }
        let declared = self.module.globals.push(self.build_global_declaration(tree, id));
        self.globals.insert(id, declared);
        self.pending.push(Item::Variable(id));
        declared
    }

    fn build_global_declaration(&self, tree: &Tree, id: VariableId) -> ir::Global {
        let variable = &tree.variables[id];
        let linkage = match variable.storage {
            Storage::Static { linkage, .. } => linkage,
            Storage::Private => Linkage::Internal,
        };
        let space = variable.ty.space();
        ir::Global {
            name: self.variable_symbol(tree, id),
            linkage: self.select_linkage(linkage),
            space: if space == AddressSpace::Local { Space::Local } else { Space::Global },
            read_only: space != AddressSpace::Local
                && (variable.ty.is_read_only() || space == AddressSpace::Private),
            size: tree.types.size(variable.ty.ty),
            align: variable.align,
            location: self.location(variable.span),
            init: None,
        }
    }

    /// Declares a symbol anew, as the unit may have said more of it since, and defines it.
    fn define_item(&mut self, tree: &Tree, item: Item) {
        match item {
            Item::Function(id) => {
                let (declared, declaration) =
                    (self.declare_function(tree, id), self.build_function_declaration(tree, id));
                let body = self.module.functions[declared].body.take();
                let body =
                    body.or_else(|| function::lower_body(self, tree, id, &declaration.params));
                self.module.functions[declared] = ir::Function { body, ..declaration };
            }
            Item::Variable(id) => {
                let (declared, declaration) =
                    (self.declare_global(tree, id), self.build_global_declaration(tree, id));
                let init = match &tree.variables[id].storage {
                    Storage::Static { contents: Some(contents), .. } => {
                        Some(self.lower_initializer(tree, contents))
                    }
                    _ => None,
                };
                self.module.globals[declared] = ir::Global { init, ..declaration };
            }
        }
    }

    fn lower_initializer(&mut self, tree: &Tree, contents: &StaticData) -> ir::Initializer {
        let relocate = |&(offset, target, addend): &_| ir::Relocation {
            offset,
            target: self.declare_global(tree, target),
            addend,
        };
        let relocations = contents.addresses.iter().map(relocate).collect();
        ir::Initializer { bytes: contents.bytes.clone(), relocations }
    }
}
