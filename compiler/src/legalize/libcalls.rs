//! Replaces operations by calls of their library implementations (libcalls).
//!
//! These passes run after the last simplification, which could otherwise rebuild an operation that
//! they removed.

use crate::LinkedProgram;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, rewrite_insts};
use rustc_hash::FxHashMap;
use vulcl_ir::{
    Body, Builder, Flags, FuncId, Inst, Module, Op, Target, Type, TypedOperation, Value,
};

/// Adds library functions to a legalized module, each once.
pub struct Libcalls<'a> {
    module: &'a mut Module,
    target: &'a Target,
    imported: FxHashMap<String, FuncId>,
}

impl<'a> Libcalls<'a> {
    /// Calls `rewrite` on the body of each function that `module` has now.
    pub fn rewrite_module(
        module: &'a mut Module,
        target: &'a Target,
        mut rewrite: impl FnMut(&mut Libcalls, &mut Body),
    ) {
        let mut libcalls = Libcalls { module, target, imported: FxHashMap::default() };
        for id in libcalls.module.functions.keys() {
            let Some(mut body) = libcalls.module.functions[id].body.take() else { continue };
            rewrite(&mut libcalls, &mut body);
            libcalls.module.functions[id].body = Some(body);
        }
    }

    /// Appends a call that computes `operation` on `args`, if the library implements it. The
    /// operations in `nested` are replaced within that implementation.
    pub fn build_call(
        &mut self,
        b: &mut Builder,
        operation: TypedOperation,
        args: &[Value],
        nested: &[TypedOperation],
    ) -> Option<Value> {
        let id = self.import_function(operation.get_replacement_symbol("__software_")?, nested)?;
        Some(self.call_function(b, id, operation, args))
    }

    /// Appends a call that computes the double operation `op` without flushing denormals.
    pub fn build_denormal_call(&mut self, b: &mut Builder, op: Op, args: &[Value]) -> Value {
        let operation = TypedOperation::with_type(op, Type::F64);
        let symbol = operation.get_replacement_symbol("__scaled_");
        match symbol.and_then(|symbol| self.import_function(symbol, &[])) {
            Some(id) => self.call_function(b, id, operation, args),
            None => self.build_call(b, operation, args, &[]).expect("the library implements `op`"),
        }
    }

    fn call_function(
        &self,
        b: &mut Builder,
        id: FuncId,
        operation: TypedOperation,
        args: &[Value],
    ) -> Value {
        let callee = &self.module.functions[id];
        let args: Vec<_> = std::iter::zip(args, &callee.params)
            .map(|(&arg, &ty)| b.resize(arg, ty, operation.op == Op::SToF))
            .collect();
        let call = Inst::new(Op::Call(id), callee.returns, &args);
        let result = b.push(Inst { flags: Flags::PURE_CALL, ..call });
        b.resize(result, operation.result, false)
    }

    /// Replaces each instruction of `body` that performs one of `operations`.
    pub fn replace_operations(&mut self, body: &mut Body, operations: &[TypedOperation]) {
        rewrite_insts(body, |b, value| {
            let Some(operation) = find_operation(b.body, value, operations) else {
                return Rewrite::Keep;
            };
            // Implementations may use each other's operations. This keeps the calls acyclic.
            let nested: Vec<_> = operations.iter().copied().filter(|&o| o != operation).collect();
            let args = b.body[value].args.clone();
            self.build_call(b, operation, &args, &nested).map_or(Rewrite::Keep, Rewrite::Replace)
        });
    }

    fn import_function(&mut self, symbol: String, nested: &[TypedOperation]) -> Option<FuncId> {
        if let Some(&id) = self.imported.get(&symbol) {
            return Some(id);
        }
        // The replacement of an approximate function must not rely on the device's own.
        let mut target = self.target.clone();
        target.behavior.precise_functions = false;
        let mut function = LinkedProgram::compile_library_function(&symbol, &target)?;
        self.replace_operations(function.body.as_mut()?, nested);
        let id = self.module.functions.push(function);
        self.imported.insert(symbol, id);
        Some(id)
    }
}

fn find_operation(
    body: &Body,
    value: Value,
    operations: &[TypedOperation],
) -> Option<TypedOperation> {
    TypedOperation::from_inst(body, &body[value]).filter(|operation| operations.contains(operation))
}

/// Replaces the operations that failed the device's self-test.
pub fn replace_failed_operations(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    Libcalls::rewrite_module(&mut unit.module, cx.target, |libcalls, body| {
        libcalls.replace_operations(body, &cx.get_variant().replaced_operations)
    });
    Ok(false)
}

/// Inverts one bit of each result of the operations that fault injection names, as a defective
/// Vulkan driver would.
pub fn inject_operation_faults(body: &mut Body, cx: PassContext) {
    let operations = &cx.get_variant().faulty_operations;
    rewrite_insts(body, |b, value| {
        let Some(TypedOperation { result: ty, .. }) = find_operation(b.body, value, operations)
        else {
            return Rewrite::Keep;
        };
        let result = b.push(b.body[value].clone());
        let bits = if ty.is_float() { b.reinterpret(result, ty.as_int()) } else { result };
        let mask = if ty.is_float() { 1 << (ty.fraction_bits() - 1) } else { 1 };
        let corrupted = b.binary_const(Op::Xor, bits, mask);
        Rewrite::Replace(b.reinterpret(corrupted, ty))
    });
}

/// The principal types of the operations in `module`.
pub fn find_operation_types(module: &Module) -> Vec<Type> {
    let operations = module.bodies().flat_map(|(_, body)| {
        body.insts().filter_map(|inst| TypedOperation::from_inst(body, inst))
    });
    let mut types = Vec::new();
    for ty in operations.map(TypedOperation::principal_type) {
        if !types.contains(&ty) {
            types.push(ty);
        }
    }
    types
}
