//! Name lookup in nested scopes, and the names that the language predeclares.

use super::{Result, Sema};
use crate::source::Span;
use crate::token::Symbol;
use crate::tree::VariableId;
use crate::types::{ImageType, QualifiedType, Qualifiers, RecordId, Scalar, Type};
use cranelift_entity::SecondaryMap;
use vulcl_ir::{order, scope};

#[derive(Clone, Copy)]
pub enum Binding {
    Variable(VariableId),
    Typedef(QualifiedType),
    Enumerator(Scalar, u64),
    Function,
    /// Its declaration had an error, so diagnostics for its uses are suppressed.
    Invalid,
    /// It may still be a built-in function.
    Undeclared,
}

#[derive(Clone, Copy)]
pub enum Tag {
    Record(RecordId),
    Enum(Scalar),
}

/// One name space. Lookup is one index operation, since inner entries temporarily replace outer ones.
pub struct ScopedTable<T: Copy> {
    /// Each meaning with the depth of its scope.
    entries: SecondaryMap<Symbol, Option<(T, usize)>>,
    shadowed: Vec<(Symbol, Option<(T, usize)>)>,
    /// The length of `hidden` when each open scope began.
    scope_starts: Vec<usize>,
}

impl<T: Copy> ScopedTable<T> {
    fn new(capacity: usize) -> Self {
        ScopedTable {
            entries: SecondaryMap::with_capacity(capacity),
            shadowed: Vec::new(),
            scope_starts: vec![0],
        }
    }

    pub fn get(&self, name: Symbol) -> Option<T> {
        self.entries[name].map(|(binding, _)| binding)
    }

    /// The meaning that the innermost scope itself gives.
    pub fn get_in_current_scope(&self, name: Symbol) -> Option<T> {
        let here = self.entries[name].filter(|&(_, depth)| depth == self.scope_starts.len());
        here.map(|(binding, _)| binding)
    }

    pub fn set(&mut self, name: Symbol, binding: T) {
        self.shadowed.push((name, self.entries[name].replace((binding, self.scope_starts.len()))));
    }

    fn pop_scope(&mut self) {
        let mark = self.scope_starts.pop().unwrap_or(0);
        for (name, binding) in self.shadowed.drain(mark..).rev() {
            self.entries[name] = binding;
        }
    }
}

pub struct Scopes {
    pub names: ScopedTable<Binding>,
    pub tags: ScopedTable<Tag>,
    /// The variables with linkage, which outlive the scopes that declare them.
    pub linked: rustc_hash::FxHashMap<Symbol, VariableId>,
}

impl Scopes {
    pub fn new(symbols: usize) -> Scopes {
        Scopes {
            names: ScopedTable::new(symbols),
            tags: ScopedTable::new(0),
            linked: Default::default(),
        }
    }

    /// 0 at file scope, and 1 in a function's outermost block.
    pub fn depth(&self) -> usize {
        self.names.scope_starts.len() - 1
    }
}

impl Sema<'_> {
    pub fn enter_scope(&mut self) {
        let Scopes { names, tags, .. } = &mut self.scopes;
        names.scope_starts.push(names.shadowed.len());
        tags.scope_starts.push(tags.shadowed.len());
    }

    pub fn leave_scope(&mut self) {
        self.scopes.names.pop_scope();
        self.scopes.tags.pop_scope();
    }

    /// Predeclared names are found on first use, in a scope outside the file's. So a program may
    /// define them anew.
    pub(super) fn look_up_name(&mut self, name: Symbol) -> Binding {
        self.scopes.names.get(name).unwrap_or_else(|| {
            let binding =
                find_predeclared_name(self.spelling(name), self.dialect.is_at_least_2_0());
            self.scopes.names.entries[name] = Some((binding, 0));
            binding
        })
    }

    pub fn find_typedef(&mut self, name: Symbol) -> Option<QualifiedType> {
        match self.look_up_name(name) {
            Binding::Typedef(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn is_declared(&mut self, name: Symbol) -> bool {
        !matches!(self.look_up_name(name), Binding::Undeclared)
    }

    pub fn is_invalid(&mut self, name: Symbol) -> bool {
        matches!(self.look_up_name(name), Binding::Invalid)
    }

    /// Declares a name that the current scope must not have yet.
    pub(super) fn bind_name(&mut self, name: Symbol, binding: Binding, span: Span) -> Result<()> {
        let earlier = self.scopes.names.get_in_current_scope(name);
        self.scopes.names.set(name, binding);
        match earlier {
            None | Some(Binding::Invalid) => Ok(()),
            Some(earlier) => {
                let failure = self.fail(span, format!("redefinition of '{}'", self.spelling(name)));
                if let Binding::Variable(id) = earlier {
                    self.diagnostics
                        .note(self.tree.variables[id].span, "previous definition is here");
                }
                failure
            }
        }
    }

    /// Reports a name that nothing declares. `what` opens the message.
    pub fn report_undeclared<T>(&mut self, name: Symbol, what: &str, span: Span) -> Result<T> {
        let text = self.spelling(name);
        match find_unsupported_feature(text) {
            Some(feature) => self.fail(span, format!("'{text}': {feature} not supported")),
            None => self.fail(span, format!("{what} '{text}'")),
        }
    }

    /// Suppresses diagnostics for uses of `name` after an error in its declaration.
    pub fn mark_invalid(&mut self, name: Symbol) {
        if self.scopes.names.get_in_current_scope(name).is_none() {
            self.scopes.names.set(name, Binding::Invalid);
        }
    }
}

/// The types that the language names without a keyword, in every version.
pub(super) fn find_builtin_type(name: &str) -> Option<QualifiedType> {
    let pointer_sized =
        |ty: Type| QualifiedType::from(ty).with_qualifiers(Qualifiers::POINTER_SIZED);
    Some(match name {
        "size_t" | "uintptr_t" => pointer_sized(Type::ULONG),
        "ptrdiff_t" | "intptr_t" => pointer_sized(Type::LONG),
        "sampler_t" => Type::Sampler.into(),
        "event_t" => Type::Event.into(),
        "cl_mem_fence_flags" => Type::UINT.into(),
        _ => match Type::parse_name_prefix(name) {
            Some((ty, "")) => ty.into(),
            _ => Type::Image(ImageType::from_name(name)?).into(),
        },
    })
}

fn find_predeclared_name(name: &str, is_at_least_2_0: bool) -> Binding {
    if let Some(ty) = find_builtin_type(name) {
        return Binding::Typedef(ty);
    }
    let atomic = |scalar| Binding::Typedef(Type::Atomic(scalar).into());
    let enumerator = |value| Binding::Enumerator(Scalar::Int, value);
    match name {
        // The sub-group barriers take a scope in every version.
        "memory_scope" => Binding::Typedef(Type::UINT.into()),
        "memory_scope_work_item" => enumerator(scope::WORK_ITEM),
        "memory_scope_work_group" => enumerator(scope::WORK_GROUP),
        "memory_scope_device" => enumerator(scope::DEVICE),
        "memory_scope_all_devices" | "memory_scope_all_svm_devices" => {
            enumerator(scope::ALL_DEVICES)
        }
        "memory_scope_sub_group" => enumerator(scope::SUB_GROUP),
        _ if !is_at_least_2_0 => Binding::Undeclared,
        "memory_order" => Binding::Typedef(Type::UINT.into()),
        "memory_order_relaxed" => enumerator(order::RELAXED),
        "memory_order_acquire" => enumerator(order::ACQUIRE),
        "memory_order_release" => enumerator(order::RELEASE),
        "memory_order_acq_rel" => enumerator(order::ACQ_REL),
        "memory_order_seq_cst" => enumerator(order::SEQ_CST),
        "atomic_int" | "atomic_flag" => atomic(Scalar::Int),
        "atomic_uint" => atomic(Scalar::Uint),
        "atomic_long" | "atomic_intptr_t" | "atomic_ptrdiff_t" => atomic(Scalar::Long),
        "atomic_ulong" | "atomic_uintptr_t" | "atomic_size_t" => atomic(Scalar::Ulong),
        "atomic_float" => atomic(Scalar::Float),
        "atomic_double" => atomic(Scalar::Double),
        _ => Binding::Undeclared,
    }
}

/// The feature that a name belongs to, if it is one that no device here has.
fn find_unsupported_feature(name: &str) -> Option<&'static str> {
    match name {
        "pipe" | "reserve_id_t" | "read_pipe" | "write_pipe" => Some("pipes are"),
        "queue_t"
        | "ndrange_t"
        | "clk_event_t"
        | "kernel_enqueue_flags_t"
        | "enqueue_kernel"
        | "enqueue_marker"
        | "get_default_queue"
        | "create_user_event"
        | "ndrange_1D"
        | "ndrange_2D"
        | "ndrange_3D" => Some("device-side enqueue is"),
        _ if name.starts_with("image2d") && name.contains("_msaa_") => {
            Some("multisampled images are")
        }
        _ => None,
    }
}
