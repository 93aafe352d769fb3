//! What passes read, and what they change.

use super::{FunctionCache, PassTrace};
use crate::analysis::MemoryEffects;
use crate::optimize::Coarsening;
use crate::{ModRef, ParameterLayout, Variant};
use cranelift_entity::{EntitySet, SecondaryMap};
use vulcl_ir::{Body, FuncId, Function, GlobalId, Inst, Invariants, Module, Signature, Target};

/// The read-only inputs of a pass.
#[derive(Clone, Copy)]
pub struct PassContext<'a> {
    /// The linked program, which declares the globals and the callees.
    pub program: &'a Module,
    /// Of each program-scope variable in the program's allocation.
    pub global_offsets: &'a SecondaryMap<GlobalId, u64>,
    pub functions: &'a FunctionCache,
    /// Whether only small functions are inlined. It must not vary between users of one cache.
    pub optimize_for_size: bool,
    pub target: &'a Target,
    /// False under `-cl-opt-disable`.
    pub optimize: bool,
    /// `None` while a function is optimized for all kernels and variants.
    pub signature: Option<&'a Signature>,
    /// Likewise.
    pub variant: Option<&'a Variant>,
    pub trace: Option<&'a PassTrace>,
}

impl<'a> PassContext<'a> {
    /// For the passes that run only on a shader.
    pub fn get_signature(self) -> &'a Signature {
        self.signature.expect("a shader's context has a signature")
    }

    /// For the passes that run only on a shader.
    pub fn get_variant(self) -> &'a Variant {
        self.variant.expect("a shader's context has a variant")
    }
}

/// The functions that passes transform, with the results that passes record.
#[derive(Default)]
pub struct PassUnit {
    /// Its first function is the shader's entry point, or the one function that is optimized.
    /// Globals are those of [`PassContext::program`].
    pub module: Module,
    /// Whether calls refer to the functions of [`Self::module`], and not to the program's.
    pub has_callees: bool,
    /// What the passes so far have established.
    pub invariants: Invariants,
    pub specializable_arguments: Vec<u16>,
    pub is_tunable: bool,
    pub coarsening: Coarsening,
    /// In checked mode, the names of the objects that a violation can mention, by their ids.
    pub object_names: Vec<(u32, String)>,
    /// Whether the code relies on a sub-group executing in lockstep.
    pub assumes_lockstep: bool,
    /// The functions that the Vulkan driver must not inline.
    pub real_calls: EntitySet<FuncId>,
    pub scratch_bytes_per_item: u32,
    pub memory_effects: MemoryEffects,
    pub image_handle_effects: ModRef,
    pub image_bindings: Vec<crate::ImageBinding>,
    pub parameter_layout: ParameterLayout,
}

impl PassUnit {
    pub const ENTRY_POINT: FuncId = FuncId::FIRST;

    pub fn new(function: Function) -> PassUnit {
        let mut unit = PassUnit::default();
        unit.module.functions.push(function);
        unit
    }

    pub fn entry_body_mut(&mut self) -> &mut Body {
        self.module.functions[PassUnit::ENTRY_POINT]
            .body
            .as_mut()
            .expect("the entry point is defined")
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.module.bodies().flat_map(|(_, body)| body.insts())
    }

    /// The text form, with the program's globals and the kernel's parameters.
    pub fn format_ir(&self, cx: PassContext) -> String {
        let kernel = |signature: &Signature| vulcl_ir::Kernel {
            function: PassUnit::ENTRY_POINT,
            signature: signature.clone(),
        };
        let has_pointers = !self.invariants.contains(Invariants::NO_POINTERS);
        let globals = if has_pointers { cx.program.globals.clone() } else { Default::default() };
        let kernels = cx.signature.map(kernel).into_iter().collect();
        Module { globals, kernels, ..self.module.clone() }.to_string()
    }
}
