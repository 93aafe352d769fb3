//! Links single functions that come from no program: library functions and the driver's own IR.

use crate::{Error, LinkedProgram, on_large_stack};
use vulcl_ir::{
    Body, Function, Inlining, Kernel, Linkage, Module, Parameter, ParameterKind, Signature, Target,
    Type,
};

impl LinkedProgram {
    /// A program of one kernel, whose parameters are all global pointers. It is not optimized.
    pub fn from_kernel_body(
        name: &str,
        body: Body,
        target: &Target,
    ) -> Result<LinkedProgram, Error> {
        let pointer = Parameter {
            name: String::new(),
            type_name: String::new(),
            kind: ParameterKind::Global,
            is_const: false,
            is_restrict: false,
            is_volatile: false,
        };
        let (parameters, mut module) = (vec![pointer; body.params().len()], Module::default());
        let function = module.functions.push(Function {
            name: name.into(),
            linkage: Linkage::External,
            params: vec![Type::GLOBAL; parameters.len()],
            returns: Type::Void,
            return_component_count: 0,
            inlining: Inlining::Always,
            location: Default::default(),
            is_library: false,
            body: Some(body),
        });
        let signature = Signature { name: name.into(), parameters, ..Signature::default() };
        module.kernels.push(Kernel { function, signature });
        on_large_stack(|| LinkedProgram::link(vec![module], target, false))
    }

    /// The library function `symbol`, optimized and with its callees inlined. `None` if the library
    /// does not define it.
    pub(crate) fn compile_library_function(symbol: &str, target: &Target) -> Option<Function> {
        let mut module = vulcl_library::load_definition(symbol)?;
        // Linking resolves what the kernels reach.
        let (function, _) = module.bodies().next()?;
        module.kernels.push(Kernel { function, signature: Signature::default() });
        let program = LinkedProgram::link(vec![module], target, true).expect("the library links");
        Some(program.clone_optimized_kernel(0))
    }
}
