//! Variables: address space, linkage and initial value.

use super::constant::InitializerError;
use super::scope::Binding;
use super::{Declaration, ErrorReported, InitializerBuilder, Result, Sema, StorageClass};
use crate::limits::MAX_INITIALIZER_BYTES;
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::{Expr, ExprKind, Statement, StaticData, Storage, Variable, VariableId};
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Type};
use vulcl_ir::Linkage;

/// A private table of more bytes that never changes is kept in constant memory.
const MAX_PRIVATE_TABLE_BYTES: u64 = 64;

impl Sema<'_> {
    pub(super) fn add_variable(
        &mut self,
        name: Option<Symbol>,
        ty: QualifiedType,
        storage: Storage,
        span: Span,
    ) -> VariableId {
        let id = self.tree.variables.push(Variable {
            name,
            ty,
            align: 1,
            span,
            storage,
            initializer: None,
            escape_count: 0,
        });
        self.set_type(id, ty);
        id
    }

    /// Adds an unnamed private variable.
    pub(super) fn add_temporary(&mut self, ty: Type, span: Span) -> VariableId {
        let ty = QualifiedType::from(ty).in_space(AddressSpace::Private);
        self.add_variable(None, ty, Storage::Private, span)
    }

    pub(super) fn load_variable(&mut self, id: VariableId, span: Span) -> Expr {
        let ty = self.tree.variables[id].ty;
        let lvalue = self.add_node(ExprKind::Variable(id), ty, span);
        self.add_node(ExprKind::Load(lvalue), ty.ty, span)
    }

    /// `value` has the variable's type.
    pub(super) fn assign_variable(&mut self, id: VariableId, value: Expr, span: Span) -> Expr {
        let ty = self.tree.variables[id].ty;
        let lvalue = self.add_node(ExprKind::Variable(id), ty, span);
        self.add_node(ExprKind::Assign(lvalue, value), ty.ty, span)
    }

    fn set_type(&mut self, id: VariableId, ty: QualifiedType) {
        let (types, variable) = (&self.tree.types, &mut self.tree.variables[id]);
        variable.ty = ty;
        variable.align = variable.align.max(types.align(ty));
    }

    pub fn declare_variable(
        &mut self,
        name: Symbol,
        declared: &Declaration,
        is_initialized: bool,
    ) -> Result<VariableId> {
        let Declaration { ty, span, storage, .. } = *declared;
        let is_linked = self.scopes.depth() == 0 || storage == StorageClass::Extern;
        let is_definition = is_initialized || storage != StorageClass::Extern;
        let space = if is_linked {
            self.check_static_address_space(ty, span)
        } else {
            self.check_block_address_space(declared)
        };
        let ty = ty.in_space(space);
        if is_definition {
            self.require_object(ty, is_initialized, span)?;
        }
        match space {
            AddressSpace::Local if is_initialized => {
                return self.fail(span, "a local variable cannot have an initializer");
            }
            AddressSpace::Constant if is_definition && !is_initialized => {
                self.report_error(
                    span,
                    "a variable in the constant address space must be initialized",
                );
            }
            _ if is_linked && is_initialized && self.scopes.depth() > 0 => {
                return self.fail(span, "an extern variable in a block cannot have an initializer");
            }
            _ if declared.attributes.is_kernel => {
                self.report_error(span, "only a function can be a kernel")
            }
            _ => {}
        }
        let id = if is_linked {
            self.merge_linked_declaration(name, ty, declared, is_initialized)?
        } else {
            let id = self.add_variable(Some(name), ty, select_block_storage(space), span);
            self.bind_name(name, Binding::Variable(id), span)?;
            id
        };
        let variable = &mut self.tree.variables[id];
        variable.align = variable.align.max(declared.attributes.aligned.unwrap_or(1));
        if let (Storage::Static { contents: contents @ None, .. }, true) =
            (&mut variable.storage, is_definition && !is_initialized)
        {
            *contents = Some(StaticData::default());
        }
        Ok(id)
    }

    /// An initializer may still give an array its length.
    fn require_object(
        &mut self,
        ty: QualifiedType,
        is_initialized: bool,
        span: Span,
    ) -> Result<()> {
        match ty.space() {
            _ if is_initialized && matches!(self.tree.types.as_array(ty), Some((_, None))) => {
                Ok(())
            }
            AddressSpace::Private => self.require_private_object(ty.ty, span),
            _ => self.require_complete(ty.ty, span),
        }
    }

    /// The address space of a variable that lasts as long as the program.
    fn check_static_address_space(&mut self, ty: QualifiedType, span: Span) -> AddressSpace {
        let is_at_least_2_0 = self.dialect.is_at_least_2_0();
        let problem = match (self.tree.types.innermost_element_type(ty).ty, ty.space) {
            (Type::Image(_) | Type::Event, _) => {
                "an image or event cannot be a program-scope variable"
            }
            (Type::Sampler, None) | (_, Some(AddressSpace::Constant)) => {
                return AddressSpace::Constant;
            }
            (Type::Sampler, _) => "a program-scope sampler must be in the constant address space",
            (_, None | Some(AddressSpace::Global)) if is_at_least_2_0 => {
                return AddressSpace::Global;
            }
            _ if is_at_least_2_0 => {
                "a program-scope or static variable must be in the global or constant address space"
            }
            _ => "this variable must be in the constant address space before -cl-std=CL2.0",
        };
        self.report_error(span, problem);
        AddressSpace::Global
    }

    fn check_block_address_space(&mut self, declared: &Declaration) -> AddressSpace {
        let Declaration { ty, span, .. } = *declared;
        if declared.storage == StorageClass::Static {
            // Without global variables, a table that is `static const` can only mean a private one.
            let is_table =
                !self.dialect.is_at_least_2_0() && ty.space.is_none() && ty.has(Qualifiers::CONST);
            return if is_table {
                AddressSpace::Private
            } else {
                self.check_static_address_space(ty, span)
            };
        }
        let problem = match ty.space() {
            AddressSpace::Local if self.dialect.in_library => return AddressSpace::Local,
            AddressSpace::Local if !self.is_in_kernel() => {
                "a local variable can only be declared in a kernel"
            }
            AddressSpace::Local if self.scopes.depth() > 1 => {
                "a local variable can only be declared in the outermost block of a kernel"
            }
            AddressSpace::Global | AddressSpace::Generic => {
                let name = ty.space().name();
                self.report_error(
                    span,
                    format!("an automatic variable cannot be in the {name} address space"),
                );
                return AddressSpace::Private;
            }
            space => return space,
        };
        self.report_error(span, problem);
        AddressSpace::Local
    }

    /// Joins a declaration with earlier ones of its name.
    fn merge_linked_declaration(
        &mut self,
        name: Symbol,
        ty: QualifiedType,
        declared: &Declaration,
        is_initialized: bool,
    ) -> Result<VariableId> {
        let (span, text) = (declared.span, self.spelling(name));
        let id = match self.scopes.linked.get(&name) {
            Some(&id) => id,
            None => {
                let linkage = match ty.ty {
                    _ if declared.storage == StorageClass::Static => Linkage::Internal,
                    // Headers define samplers, so each unit of a program may.
                    Type::Sampler => Linkage::Weak,
                    _ if declared.attributes.is_weak => Linkage::Weak,
                    _ => Linkage::External,
                };
                let id = self.add_variable(
                    Some(name),
                    ty,
                    Storage::Static { linkage, contents: None },
                    span,
                );
                *self.scopes.linked.entry(name).or_insert(id)
            }
        };
        let earlier = &self.tree.variables[id];
        let problem = if !self.tree.types.are_compatible(earlier.ty.ty, ty.ty)
            || earlier.ty.space != ty.space
        {
            Some("conflicting types for")
        } else {
            (is_initialized && earlier.initializer.is_some()).then_some("redefinition of")
        };
        if let Some(problem) = problem {
            let previous = earlier.span;
            self.diagnostics
                .error(span, format!("{problem} '{text}'"))
                .note(previous, "previous declaration is here");
            return Err(ErrorReported);
        }
        if self.tree.types.is_complete(ty.ty) {
            self.set_type(id, ty);
        }
        match self.scopes.names.get_in_current_scope(name) {
            Some(Binding::Variable(bound)) if bound == id => Ok(id),
            _ => self.bind_name(name, Binding::Variable(id), span).map(|()| id),
        }
    }

    /// Gives a variable what its initializer wrote, and an array its length.
    fn set_initializer(&mut self, id: VariableId, builder: InitializerBuilder) -> Result<()> {
        let Variable { ty, span, .. } = self.tree.variables[id];
        if let Some((element, None)) = self.tree.types.as_array(ty) {
            let complete = self.build_array_type(element, Some(builder.length), span)?;
            self.require_object(complete, true, span)?;
            self.set_type(id, complete);
        }
        let ty = self.tree.variables[id].ty.ty;
        let mut initializer = builder.finish(ty, self.tree.types.size(ty));
        if let Storage::Static { linkage, .. } = self.tree.variables[id].storage {
            let contents = match self.evaluate_initializer(&initializer) {
                Ok(contents) => Some(contents),
                Err(InitializerError::NotConstant(value)) => {
                    let text = "initializer is not a compile-time constant";
                    return self.report_not_constant(value, text);
                }
                Err(InitializerError::TooLarge) => {
                    let text = format!(
                        "a program's initializers may fill at most {MAX_INITIALIZER_BYTES} bytes"
                    );
                    return self.fail(span, text);
                }
            };
            self.tree.variables[id].storage = Storage::Static { linkage, contents };
            if ty.is_aggregate() {
                initializer = Default::default();
            }
        }
        self.tree.variables[id].initializer = Some(initializer);
        Ok(())
    }

    pub fn initialize_variable(
        &mut self,
        id: VariableId,
        builder: InitializerBuilder,
    ) -> Result<()> {
        self.set_initializer(id, builder)?;
        if let Storage::Private = self.tree.variables[id].storage {
            self.emit_statement(Statement::Initialize(id));
        }
        Ok(())
    }

    /// The variable of a compound literal.
    pub fn declare_compound_literal(
        &mut self,
        ty: QualifiedType,
        span: Span,
    ) -> Result<VariableId> {
        let default = match (&self.body, self.dialect.is_at_least_2_0()) {
            (Some(_), _) => AddressSpace::Private,
            (None, true) => AddressSpace::Global,
            (None, false) => AddressSpace::Constant,
        };
        let space = ty.space.filter(|&space| space == AddressSpace::Constant).unwrap_or(default);
        let ty = ty.in_space(space);
        self.require_object(ty, true, span)?;
        Ok(self.add_variable(None, ty, select_block_storage(space), span))
    }

    pub fn finish_compound_literal(
        &mut self,
        id: VariableId,
        builder: InitializerBuilder,
    ) -> Result<Expr> {
        self.set_initializer(id, builder)?;
        let Variable { ty, span, .. } = self.tree.variables[id];
        Ok(self.add_node(ExprKind::Literal(id), ty, span))
    }

    /// Moves a private table that is only ever read to constant memory, where no work-item need
    /// build it. Its address was never taken, so no pointer's type changes.
    pub(super) fn promote_to_constant_memory(&mut self, id: VariableId) {
        let variable = &mut self.tree.variables[id];
        let is_table = matches!(variable.storage, Storage::Private)
            && variable.name.is_some()
            && variable.escape_count == 0
            && variable.ty.ty.is_aggregate()
            && !variable.ty.has(Qualifiers::VOLATILE)
            && self.tree.types.size(variable.ty.ty) > MAX_PRIVATE_TABLE_BYTES;
        let Some(initializer) = variable.initializer.take_if(|_| is_table) else { return };
        let contents = self.evaluate_initializer(&initializer);
        let variable = &mut self.tree.variables[id];
        match contents {
            Ok(contents) => {
                variable.storage =
                    Storage::Static { linkage: Linkage::Internal, contents: Some(contents) }
            }
            Err(_) => variable.initializer = Some(initializer),
        }
    }
}

fn select_block_storage(space: AddressSpace) -> Storage {
    match space {
        AddressSpace::Private => Storage::Private,
        _ => Storage::Static { linkage: Linkage::Internal, contents: None },
    }
}
