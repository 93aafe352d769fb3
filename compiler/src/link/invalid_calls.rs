//! Removes the calls that OpenCL forbids, where an optimizing compiler would: recursive calls, and
//! calls of undefined functions. It runs only if a kernel reaches such a call in the call graph.
//!
//! A function is *invalid* if it is undefined or recursive, or calls an invalid one. First tail
//! recursion becomes loops. Then each invalid function that a kernel reaches is cloned for the
//! constant arguments of the call, and optimized. A call that is still invalid is an error.

use super::calls::{collect_callers, iter_callees};
use super::tail_calls::eliminate_tail_recursion;
use crate::pipeline::{self, FunctionCache, PassContext};
use crate::transform_utils::{Copier, Rewrite, compact_body, rewrite_insts};
use crate::{Diagnostic, ErrorKind, limits};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use vulcl_ir::{
    Body, Builder, FuncId, Function, Linkage, Module, Op, SourceLocation, Target, Terminator,
    Values, reserved_symbols,
};

/// The operations that all clones and inlined copies may have in total.
const MAX_CLONED_OPERATIONS: usize = 1 << 21;

/// Redirects the kernels of `module` to functions without invalid calls.
pub fn remove_invalid_calls(module: &mut Module, target: &Target) -> Result<(), Diagnostic> {
    let optimizer = Optimizer::new(module, target);
    let mut specializer = Specializer {
        optimizer: &optimizer,
        sources: SecondaryMap::new(),
        clone_ids: FxHashMap::default(),
        clones: Vec::new(),
        operation_count: 0,
    };
    specializer.eliminate_tail_calls();
    let specialize = |kernel: &vulcl_ir::Kernel| {
        let function = &module.functions[kernel.function];
        specializer.specialize(
            kernel.function,
            vec![None; function.params.len()],
            function.location,
            0,
        )
    };
    let entries = module.kernels.iter().map(specialize).collect::<Result<Vec<_>, _>>()?;
    for clone in specializer.clones {
        module.functions.push(clone);
    }
    module.kernels.iter_mut().zip(entries).for_each(|(kernel, id)| kernel.function = id);
    Ok(())
}

fn find_valid_functions(module: &Module) -> EntitySet<FuncId> {
    let (callers, mut valid) = (collect_callers(module), EntitySet::new());
    let mut pending_calls = SecondaryMap::<FuncId, usize>::new();
    module.bodies().for_each(|(id, body)| pending_calls[id] = iter_callees(body).count());
    let mut worklist: Vec<_> =
        module.bodies().map(|(id, _)| id).filter(|&id| pending_calls[id] == 0).collect();
    while let Some(id) = worklist.pop() {
        valid.insert(id);
        for &caller in &callers[id] {
            pending_calls[caller] -= 1;
            worklist.extend((pending_calls[caller] == 0).then_some(caller));
        }
    }
    valid
}

/// Runs the function passes, with inlining of valid functions only.
struct Optimizer<'a> {
    module: &'a Module,
    target: &'a Target,
    valid: EntitySet<FuncId>,
    functions: FunctionCache,
}

impl<'a> Optimizer<'a> {
    fn new(module: &'a Module, target: &'a Target) -> Self {
        let (valid, mut functions) = (find_valid_functions(module), FunctionCache::new(module));
        for (id, function) in module.functions.iter().filter(|&(id, _)| !valid.contains(id)) {
            // Inlining this body leaves the call as it is.
            let body = build_wrapper(function, |b, arguments| {
                b.push_vector_op(
                    Op::Call(id),
                    function.returns,
                    function.return_component_count,
                    &arguments,
                )
            });
            functions.substitute_body(id, body);
        }
        Optimizer { module, target, valid, functions }
    }
    fn optimize_body(&self, id: FuncId, body: Body) -> Body {
        let cx = PassContext {
            program: self.module,
            global_offsets: &SecondaryMap::new(),
            functions: &self.functions,
            optimize_for_size: false,
            target: self.target,
            optimize: true,
            signature: None,
            variant: None,
            trace: None,
        };
        let function =
            Function { body: Some(body), ..self.module.functions[id].clone_declaration() };
        pipeline::optimize_function(function, cx)
    }
}

/// A body with the type of `function`, which returns what `build` makes of its parameters.
fn build_wrapper(function: &Function, build: impl FnOnce(&mut Builder, Values) -> Values) -> Body {
    let mut body = Body::new(&function.params);
    let parameters = Values::from(body.params());
    let mut b = Builder::new(&mut body);
    let results = build(&mut b, parameters);
    b.terminate(Terminator::Return(results));
    body
}

fn inline_function(
    b: &mut Builder,
    function: &Function,
    body: &Body,
    arguments: &[vulcl_ir::Value],
) -> Values {
    let returns = vec![function.returns; function.return_component_count.into()];
    Copier::between_functions(body, b.location).inline_body(b, arguments, &returns)
}

/// The bits of each argument that is constant.
type ConstantArguments = Vec<Option<u64>>;

struct Specializer<'a> {
    optimizer: &'a Optimizer<'a>,
    /// The compact body of each invalid function, without its tail recursion.
    sources: SecondaryMap<FuncId, Option<Body>>,
    /// `None` while the clone is being built.
    clone_ids: FxHashMap<(FuncId, ConstantArguments), Option<FuncId>>,
    clones: Vec<Function>,
    operation_count: usize,
}

impl Specializer<'_> {
    /// Eliminates functions from their cycles one by one: each takes in the earlier members, so that
    /// mutual recursion becomes the self-recursion of the last.
    fn eliminate_tail_calls(&mut self) {
        let Optimizer { module, valid, .. } = self.optimizer;
        let mut cycle_members = EntitySet::new();
        for (id, body) in module.bodies().filter(|&(id, _)| !valid.contains(id)) {
            let mut body = self.optimizer.optimize_body(id, body.clone());
            while self.inline_cycle_members(&mut body, &cycle_members) {
                body = self.optimizer.optimize_body(id, body);
            }
            eliminate_tail_recursion(&mut body, id);
            let body = compact_body(&body);
            let is_later = |callee: FuncId| {
                callee > id && !valid.contains(callee) && module.functions[callee].body.is_some()
            };
            if iter_callees(&body).any(is_later) && iter_callees(&body).all(|callee| callee != id) {
                cycle_members.insert(id);
            }
            self.sources[id] = Some(body);
        }
    }

    fn inline_cycle_members(&mut self, body: &mut Body, members: &EntitySet<FuncId>) -> bool {
        let count_before = self.operation_count;
        rewrite_insts(body, |b, call| match b.body[call].op {
            Op::Call(id)
                if members.contains(id) && self.operation_count < MAX_CLONED_OPERATIONS / 8 =>
            {
                let (callee, arguments) = (
                    self.sources[id].as_ref().expect("callees are processed before their callers"),
                    b.body[call].args.clone(),
                );
                self.operation_count += callee.values.len() + 1;
                match &inline_function(b, &self.optimizer.module.functions[id], callee, &arguments)
                    [..]
                {
                    [] => Rewrite::Remove,
                    results => Rewrite::Replace(b.pack(results)),
                }
            }
            _ => Rewrite::Keep,
        });
        self.operation_count != count_before
    }

    /// A valid function that does what a call of `id` at `location` does with these `constants`.
    fn specialize(
        &mut self,
        id: FuncId,
        constants: ConstantArguments,
        location: SourceLocation,
        depth: u32,
    ) -> Result<FuncId, Diagnostic> {
        let module = self.optimizer.module;
        let function = &module.functions[id];
        if self.optimizer.valid.contains(id) {
            return Ok(id);
        }
        let Some(source) = &self.sources[id] else {
            let kind = match function.name.strip_prefix(reserved_symbols::DEFERRED_ERROR_PREFIX) {
                Some(message) => ErrorKind::Deferred(message.into()),
                None => ErrorKind::UndefinedSymbol(function.name.clone()),
            };
            return Err(Diagnostic::new(module, function.location, kind));
        };
        let key = (id, constants);
        let is_within_limits =
            depth < limits::CALL_DEPTH && self.operation_count < MAX_CLONED_OPERATIONS;
        match self.clone_ids.get(&key) {
            Some(&Some(clone)) => return Ok(clone),
            None if is_within_limits => {}
            _ => {
                return Err(Diagnostic::new(
                    module,
                    location,
                    ErrorKind::Recursion(function.name.clone()),
                ));
            }
        }
        self.operation_count += source.values.len() + 16;
        let body = build_wrapper(function, |b, parameters| {
            let select = |(&parameter, constant): (_, &Option<u64>)| {
                constant.map_or(parameter, |bits| b.constant(b.ty(parameter), bits))
            };
            let arguments: Values = parameters.iter().zip(&key.1).map(select).collect();
            inline_function(b, function, source, &arguments)
        });
        let mut body = self.optimizer.optimize_body(id, body);
        self.clone_ids.insert(key.clone(), None);
        for value in body.values.keys() {
            if let Op::Call(callee) = body[value].op {
                let constants =
                    body[value].args.iter().map(|&argument| body.as_constant(argument)).collect();
                body[value].op = Op::Call(self.specialize(
                    callee,
                    constants,
                    body[value].location,
                    depth + 1,
                )?);
            }
        }
        let clone = FuncId::new(module.functions.len() + self.clones.len());
        self.clones.push(Function {
            linkage: Linkage::Internal,
            body: Some(body),
            ..function.clone_declaration()
        });
        self.clone_ids.insert(key, Some(clone));
        Ok(clone)
    }
}
