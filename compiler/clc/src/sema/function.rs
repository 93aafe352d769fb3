//! Declarations and definitions of functions.

use super::scope::Binding;
use super::statement::FunctionState;
use super::{
    Attributes, Declaration, ErrorReported, KernelAttributes, Parameter, Result, Sema, StorageClass,
};
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::{
    Componentwise, Definition, Function, FunctionId, Statement, Storage, VariableId,
};
use crate::types::{AddressSpace, Prototype, PrototypeId, QualifiedType, Type};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vulcl_ir::{Inlining, Linkage};

#[derive(Default)]
pub struct Functions {
    /// The functions that this translation unit declares.
    pub by_name: FxHashMap<Symbol, Vec<FunctionId>>,
    /// Those of the library that have been decoded.
    pub builtins: FxHashMap<String, Rc<[FunctionId]>>,
    by_symbol: FxHashMap<String, FunctionId>,
    kernel_attributes: FxHashMap<FunctionId, KernelAttributes>,
}

impl Sema<'_> {
    pub fn declare_function(
        &mut self,
        name: Symbol,
        prototype: PrototypeId,
        declared: &Declaration,
    ) -> Result<FunctionId> {
        let Declaration { span, ref attributes, .. } = *declared;
        let (text, prototype) =
            (self.spelling(name), self.tree.types.prototypes[prototype].clone());
        if text == "main" {
            let what = if attributes.is_kernel { "kernel" } else { "function" };
            self.report_error(span, format!("a {what} cannot be called 'main'"));
        }
        if !matches!(self.scopes.names.get_in_current_scope(name), Some(Binding::Function)) {
            self.bind_name(name, Binding::Function, span)?;
        }
        let overloadable =
            (attributes.overloadable || self.dialect.in_library) && !attributes.is_kernel;
        let overload = self.mangle_overload(text, &prototype);
        let symbols = &self.functions.by_symbol;
        let known = symbols.get(&overload).or(symbols.get(text).filter(|_| !overloadable));
        let id = match known {
            Some(&id) => self.check_redeclaration(id, &prototype, span)?,
            None => self.add_function(
                name,
                if overloadable { overload } else { text.into() },
                prototype,
                declared,
            ),
        };
        self.merge_attributes(id, declared);
        Ok(id)
    }

    /// `name(type,type)`. The library never overloads on qualifiers, and leaves them out.
    fn mangle_overload(&mut self, name: &str, prototype: &Prototype) -> String {
        let type_name = |&ty: &Type| match self.tree.types.pointee(ty) {
            Some(pointee) if self.dialect.in_library => {
                let plain = self
                    .tree
                    .types
                    .pointer_to(QualifiedType::from(pointee.ty).in_space(pointee.space()));
                self.tree.types.name(plain)
            }
            _ => self.tree.types.name(ty),
        };
        format!(
            "{name}({})",
            prototype.parameters.iter().map(type_name).collect::<Vec<_>>().join(",")
        )
    }

    fn add_function(
        &mut self,
        name: Symbol,
        symbol: String,
        prototype: Prototype,
        declared: &Declaration,
    ) -> FunctionId {
        let function = Function::new_declaration(
            symbol.clone().into(),
            prototype,
            Linkage::Internal,
            declared.span,
        );
        let is_static = declared.storage == StorageClass::Static;
        let id = self.tree.functions.push(Function { is_static, ..function });
        self.functions.by_symbol.insert(symbol, id);
        self.functions.by_name.entry(name).or_default().push(id);
        id
    }

    fn check_redeclaration(
        &mut self,
        id: FunctionId,
        prototype: &Prototype,
        span: Span,
    ) -> Result<FunctionId> {
        let (types, earlier) = (&self.tree.types, &self.tree.functions[id]);
        if types.have_compatible_parameters(&earlier.prototype, prototype)
            && types.are_compatible(earlier.prototype.returns, prototype.returns)
        {
            return Ok(id);
        }
        let text = format!("conflicting types for '{}'", earlier.name());
        self.diagnostics.error(span, text).note(earlier.span, "previous declaration is here");
        Err(ErrorReported)
    }

    /// A function that is only ever declared `inline` belongs to its unit. One that is also declared
    /// without `inline` has weak linkage.
    fn merge_attributes(&mut self, id: FunctionId, declared: &Declaration) {
        let Attributes {
            is_kernel, is_inline, inlining, traits, ref availability, ref kernel, ..
        } = declared.attributes;
        let function = &mut self.tree.functions[id];
        let is_first = function.span == declared.span;
        function.is_kernel |= is_kernel;
        let is_private =
            is_inline && declared.storage != StorageClass::Extern && !function.is_kernel;
        function.linkage = match function.linkage {
            _ if function.is_static => Linkage::Internal,
            _ if declared.attributes.is_weak => Linkage::Weak,
            Linkage::Internal if is_private => Linkage::Internal,
            Linkage::Internal if is_first && !is_inline => Linkage::External,
            Linkage::External if !is_inline => Linkage::External,
            _ => Linkage::Weak,
        };
        if let Some(label) = &declared.attributes.asm_label {
            function.symbol = label.clone().into();
        }
        if inlining != Inlining::Auto {
            function.inlining = inlining;
        }
        function.lowering.intrinsic = function.lowering.intrinsic.or(traits.intrinsic);
        if traits.componentwise != Componentwise::No {
            function.lowering.componentwise = traits.componentwise;
        }
        function.availability.features.extend_from_slice(&availability.features);
        function.availability.since = function.availability.since.max(availability.since);
        if !kernel.texts.is_empty() {
            self.functions.kernel_attributes.entry(id).or_default().merge(kernel);
        }
    }

    /// Opens the scope of a function's parameters and outermost block.
    pub fn begin_function(&mut self, id: FunctionId, declared: &Declaration) -> Result<()> {
        let (function, span) = (&self.tree.functions[id], declared.span);
        if function.definition.is_some() {
            let text = format!("redefinition of '{}'", function.name());
            self.diagnostics.error(span, text).note(function.span, "previous definition is here");
            return Err(ErrorReported);
        }
        let (returns, is_kernel) = (function.prototype.returns, function.is_kernel);
        if function.prototype.parameters.len() != declared.parameters.len() {
            return self.fail(span, "a function's definition must list its parameters");
        }
        if returns != Type::Void {
            self.require_private_object(returns, span)?;
        }
        for parameter in &declared.parameters {
            self.require_private_object(parameter.ty.ty, parameter.span)?;
        }
        let attributes = self.functions.kernel_attributes.remove(&id).unwrap_or_default();
        let signature = is_kernel.then(|| self.build_kernel_signature(id, declared, attributes));
        let function = &mut self.tree.functions[id];
        function.span = span;
        // With external linkage it would also replace the library's internal calls.
        if function.overloadable && self.dialect.builtins.has_overload_with_symbol(function) {
            (function.is_static, function.linkage) = (true, Linkage::Internal);
        }
        self.enter_scope();
        let first_variable = self.tree.variables.next_key();
        let parameters =
            declared.parameters.iter().map(|parameter| self.declare_parameter(parameter)).collect();
        self.body = Some(FunctionState::new(
            id,
            first_variable,
            Definition { parameters, statements: Vec::new(), signature },
        ));
        Ok(())
    }

    fn declare_parameter(&mut self, &Parameter { name, span, ty, .. }: &Parameter) -> VariableId {
        let id =
            self.add_variable(name, ty.in_space(AddressSpace::Private), Storage::Private, span);
        name.map(|name| self.bind_name(name, Binding::Variable(id), span));
        id
    }

    pub fn end_function(&mut self) {
        self.leave_scope();
        let Some(body) = self.body.take() else { return };
        self.check_jumps(&body);
        for index in body.first_variable.index()..self.tree.variables.len() {
            self.promote_to_constant_memory(VariableId::new(index));
        }
        self.tree.functions[body.function].definition = Some(Box::new(body.definition));
    }

    /// Gives each undefined function that repeats a built-in's prototype a weak definition that
    /// calls the built-in. Another unit's definition still overrides it.
    pub fn define_redeclared_builtins(&mut self) {
        let declared = self.functions.by_name.values().flatten().copied();
        let is_unresolved = |&id: &FunctionId| {
            let function = &self.tree.functions[id];
            function.definition.is_none()
                && !self.dialect.builtins.has_overload_with_symbol(function)
        };
        let mut unresolved: Vec<_> =
            declared.filter(is_unresolved).filter(|_| !self.dialect.in_library).collect();
        unresolved.sort_by_key(|id| id.index());
        for id in unresolved {
            // A prototype that matches no built-in stays undefined, without a diagnostic.
            let diagnostics = std::mem::take(self.diagnostics);
            if let Some(definition) = self.build_forwarding_definition(id) {
                let function = &mut self.tree.functions[id];
                function.definition = Some(Box::new(definition));
                function.linkage =
                    if function.is_static { Linkage::Internal } else { Linkage::Weak };
            }
            *self.diagnostics = diagnostics;
        }
    }

    fn build_forwarding_definition(&mut self, id: FunctionId) -> Option<Definition> {
        let function = &self.tree.functions[id];
        let (name, prototype, span) =
            (function.name().to_owned(), function.prototype.clone(), function.span);
        let parameters: Vec<_> =
            prototype.parameters.iter().map(|&ty| self.add_temporary(ty, span)).collect();
        let load = |&parameter: &VariableId| self.load_variable(parameter, span);
        let arguments: Vec<_> = parameters.iter().map(load).collect();
        let call = self.check_builtin_call(&name, &arguments, span)?.ok()?;
        let result = match prototype.returns {
            Type::Void => self.check_cast(call, Type::Void, span),
            returns => self.convert_implicitly(call, returns),
        };
        Some(Definition {
            parameters,
            statements: vec![Statement::Return(Some(result.ok()?))],
            signature: None,
        })
    }

    pub(super) fn is_in_kernel(&self) -> bool {
        self.body.as_ref().is_some_and(|body| self.tree.functions[body.function].is_kernel)
    }

    pub(super) fn current_function_name(&self) -> &str {
        self.body.as_ref().map_or("", |body| self.tree.functions[body.function].name())
    }
}

impl KernelAttributes {
    fn merge(&mut self, later: &KernelAttributes) {
        self.required_local_size = later.required_local_size.or(self.required_local_size);
        self.required_subgroup_size = later.required_subgroup_size.or(self.required_subgroup_size);
        let name = |text: &String| text.split('(').next().map(str::to_owned);
        for text in &later.texts {
            self.texts.retain(|earlier| name(earlier) != name(text));
            self.texts.push(text.clone());
        }
    }
}
