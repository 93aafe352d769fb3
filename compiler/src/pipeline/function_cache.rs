//! The functions of a program after the function passes, each optimized when it is first needed.

use super::{PassContext, optimize_function};
use crate::analysis::compute_expanded_size;
use cranelift_entity::PrimaryMap;
use std::sync::OnceLock;
use vulcl_ir::{Body, FuncId, Module};

pub struct OptimizedFunction {
    pub body: Body,
    /// The instruction count with every remaining call inlined.
    pub expanded_size: u64,
}

pub struct FunctionCache(PrimaryMap<FuncId, OnceLock<OptimizedFunction>>);

impl FunctionCache {
    pub fn new(program: &Module) -> FunctionCache {
        FunctionCache(program.functions.keys().map(|_| OnceLock::new()).collect())
    }

    /// Substitutes `body` for the function `id`, whose callees are then never visited.
    pub fn substitute_body(&mut self, id: FuncId, body: Body) {
        let expanded_size = compute_expanded_size(&body, |_| 0);
        self.0[id] = OnceLock::from(OptimizedFunction { body, expanded_size });
    }

    /// For a module whose functions are all defined, and count as optimized already.
    pub fn from_optimized(program: &Module) -> FunctionCache {
        let functions = program.bodies().map(|(_, body)| {
            let expanded_size = compute_expanded_size(body, |_| 0);
            OnceLock::from(OptimizedFunction { body: body.clone(), expanded_size })
        });
        FunctionCache(functions.collect())
    }
}

impl<'a> PassContext<'a> {
    /// One of the program's functions after the function passes. Its body is compact.
    pub fn get_optimized_function(self, id: FuncId) -> &'a OptimizedFunction {
        self.functions.0[id].get_or_init(|| {
            // All kernels and variants share the result.
            let cx = PassContext { signature: None, variant: None, ..self };
            let body = optimize_function(self.program.functions[id].clone(), cx);
            let get_size = |callee| self.get_optimized_function(callee).expanded_size;
            OptimizedFunction { expanded_size: compute_expanded_size(&body, get_size), body }
        })
    }
}
