//! A linked program, from which shaders are compiled on demand.

use crate::analysis::MAX_EXPANDED_SIZE;
use crate::pipeline::{self, FunctionCache, PassContext, PassTrace, PassUnit};
use crate::{
    Diagnostic, Error, ErrorKind, GlobalsImage, KernelResourceUsage, Shader, Variant,
    WorkGroupUsage, analysis, emit, entry, link, on_large_stack,
};
use cranelift_entity::SecondaryMap;
use vulcl_ir::{
    DispatchParameter, FuncId, GlobalId, Module, Op, Signature, SourceLocation, Target, Workarounds,
};

pub struct LinkedProgram {
    module: Module,
    target: Target,
    optimize: bool,
    globals: GlobalsImage,
    global_offsets: SecondaryMap<GlobalId, u64>,
    /// The functions optimized for speed, and for size.
    function_caches: [FunctionCache; 2],
    trace: Option<PassTrace>,
}

impl LinkedProgram {
    /// Links `units` and the built-ins that they use. Without `optimize`, only required passes run.
    pub(crate) fn link(
        units: Vec<Module>,
        target: &Target,
        optimize: bool,
    ) -> Result<LinkedProgram, Error> {
        let linked = link::link_units(units, target)?;
        let (mut globals, global_offsets) = link::lay_out_globals(&linked)?;
        if target.workarounds.contains(Workarounds::SPECULATES_UNIFORM_LOADS) {
            // The workaround redirects loads there.
            globals.size = globals.size.max(16);
        }
        let function_caches = [(); 2].map(|()| FunctionCache::new(&linked.module));
        Ok(LinkedProgram {
            module: linked.module,
            target: target.clone(),
            // Checked mode needs inlining to find the object of each pointer.
            optimize: optimize || target.checked,
            globals,
            global_offsets,
            function_caches,
            trace: None,
        })
    }

    /// The kernels, in the order of the indices that other methods take.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = &Signature> {
        self.module.kernels.iter().map(|kernel| &kernel.signature)
    }

    pub fn globals(&self) -> &GlobalsImage {
        &self.globals
    }

    pub fn is_checked(&self) -> bool {
        self.target.checked
    }

    /// Records in `trace` every pass that runs from now on.
    pub fn set_trace(&mut self, trace: PassTrace) {
        self.trace = Some(trace);
    }

    pub fn trace(&self) -> Option<&PassTrace> {
        self.trace.as_ref()
    }

    /// Formats a location as `file:line:column`.
    pub fn format_location(&self, location: SourceLocation) -> String {
        self.module.format_location(location)
    }

    pub fn compute_resource_usage(&self, kernel: usize) -> KernelResourceUsage {
        let function = self.module.kernels[kernel].function;
        on_large_stack(|| analysis::compute_resource_usage(&self.module, function))
    }

    /// Runs the function passes, whose results all variants of the kernel share.
    pub fn compute_work_group_usage(&self, kernel: usize) -> WorkGroupUsage {
        let function = self.module.kernels[kernel].function;
        on_large_stack(|| {
            analysis::compute_work_group_usage(function, self.create_context(function))
        })
    }

    /// A kernel's function, with the optimized body that its variants share.
    pub(crate) fn clone_optimized_kernel(&self, kernel: usize) -> vulcl_ir::Function {
        let id = self.module.kernels[kernel].function;
        let body = Some(self.create_context(id).get_optimized_function(id).body.clone());
        vulcl_ir::Function { body, ..self.module.functions[id].clone() }
    }

    pub fn compile_shader(&self, kernel: usize, variant: &Variant) -> Result<Shader, Error> {
        on_large_stack(|| {
            let unit = self.lower_kernel(kernel, variant)?;
            let uses_images = unit.insts().any(|inst| matches!(inst.op, Op::Image(..)));
            let emit = || emit::emit_module(&unit, &self.target, variant);
            Ok(Shader {
                spirv: self.trace().map_or_else(emit, |trace| trace.time_pass("emit", emit)),
                uses_images,
                image_bindings: unit.image_bindings.clone(),
                operation_types: crate::legalize::find_operation_types(&unit.module),
                layout: unit.parameter_layout,
                subgroup_size: self
                    .target
                    .features
                    .get_hardware_subgroup_size(&self.module.kernels[kernel].signature),
                scratch_bytes_per_item: unit.scratch_bytes_per_item,
                coarsening_factor: unit.coarsening.factor(),
                specializable_arguments: unit.specializable_arguments,
                is_tunable: unit.is_tunable,
                argument_effects: unit.memory_effects.arguments,
                global_variable_effects: unit.memory_effects.globals,
                unknown_pointer_effects: unit.memory_effects.unknown,
                image_handle_effects: unit.image_handle_effects,
                object_names: unit.object_names,
            })
        })
    }

    /// The text of a kernel's legalized IR.
    pub fn format_ir(&self, kernel: usize, variant: &Variant) -> Result<String, Error> {
        on_large_stack(|| Ok(self.lower_kernel(kernel, variant)?.module.to_string()))
    }

    /// A kernel is optimized for size if it would be too large otherwise.
    fn create_context(&self, kernel: FuncId) -> PassContext<'_> {
        let cx = PassContext {
            program: &self.module,
            global_offsets: &self.global_offsets,
            functions: &self.function_caches[0],
            optimize_for_size: false,
            target: &self.target,
            optimize: self.optimize,
            signature: None,
            variant: None,
            trace: self.trace(),
        };
        if cx.get_optimized_function(kernel).expanded_size <= MAX_EXPANDED_SIZE {
            return cx;
        }
        PassContext { functions: &self.function_caches[1], optimize_for_size: true, ..cx }
    }

    fn lower_kernel(&self, kernel: usize, variant: &Variant) -> Result<PassUnit, Error> {
        debug_assert!(!variant.may_coarsen_x || variant.packed_width.is_none());
        debug_assert!(variant.get_constant_bits(DispatchParameter::WorkDim).is_none());
        let kernel = &self.module.kernels[kernel];
        let function = &self.module.functions[kernel.function];
        let signature = &kernel.signature;
        let cx = PassContext {
            signature: Some(signature),
            variant: Some(variant),
            ..self.create_context(kernel.function)
        };
        let entry_point = entry::build_entry_point(kernel, function, variant);
        pipeline::run_shader_passes(entry_point, cx).map_err(|cause| {
            let kind = ErrorKind::Kernel { name: signature.name.clone(), cause };
            Diagnostic::new(&self.module, function.location, kind).into()
        })
    }
}
