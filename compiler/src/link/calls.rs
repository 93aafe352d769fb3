//! Call graph analysis before optimization: recursion, call depth and sizes.

use crate::{Diagnostic, ErrorKind, KernelError, limits};
use cranelift_entity::SecondaryMap;
use vulcl_ir::{Body, FuncId, Module, Op};

/// The size of a function together with its transitive callees.
#[derive(Clone, Copy, Default)]
struct CallTreeSize {
    private_bytes: u64,
    depth: u32,
}

#[derive(Clone, Copy, Default)]
enum Visit {
    #[default]
    Waiting,
    Running,
    Done(CallTreeSize),
}

struct CallGraphWalker<'a> {
    module: &'a Module,
    visits: SecondaryMap<FuncId, Visit>,
}

impl CallGraphWalker<'_> {
    fn measure_function(&mut self, id: FuncId, depth: u32) -> Result<CallTreeSize, Diagnostic> {
        let module = self.module;
        let function = &module.functions[id];
        if let Visit::Done(size) = self.visits[id] {
            return Ok(size);
        }
        let Some(body) = &function.body else { return Ok(CallTreeSize::default()) };
        self.visits[id] = Visit::Running;
        let mut size = CallTreeSize::default();
        for inst in body.insts() {
            let Op::Call(callee) = inst.op else { continue };
            let fail = |kind| Err(Diagnostic::new(module, inst.location, kind));
            if let Visit::Running = self.visits[callee] {
                return fail(ErrorKind::Recursion(module.functions[callee].name.clone()));
            }
            let inner = if depth < limits::CALL_DEPTH {
                Some(self.measure_function(callee, depth + 1)?)
            } else {
                None
            };
            let Some(inner) = inner.filter(|inner| inner.depth < limits::CALL_DEPTH) else {
                return fail(ErrorKind::CallDepthExceeded);
            };

            size.private_bytes = size.private_bytes.max(inner.private_bytes);
            size.depth = size.depth.max(inner.depth + 1);
        }
        size.private_bytes +=
            body.stack_slots.values().map(|slot| u64::from(slot.size)).sum::<u64>();
        self.visits[id] = Visit::Done(size);
        Ok(size)
    }
}

/// Fails if a function is recursive or a kernel exceeds a limit.
pub fn check_call_graph(module: &Module) -> Result<(), Diagnostic> {
    let mut walker = CallGraphWalker { module, visits: SecondaryMap::new() };

    for kernel in &module.kernels {
        let required = walker.measure_function(kernel.function, 0)?.private_bytes;
        if required > limits::PRIVATE_BYTES {
            let cause =
                KernelError::PrivateMemoryExceeded { required, limit: limits::PRIVATE_BYTES };
            let kind = ErrorKind::Kernel { name: kernel.signature.name.clone(), cause };
            return Err(Diagnostic::new(module, module.functions[kernel.function].location, kind));
        }
    }
    Ok(())
}

pub fn compute_private_bytes(module: &Module, kernel: FuncId) -> u64 {
    let mut walker = CallGraphWalker { module, visits: SecondaryMap::new() };
    walker.measure_function(kernel, 0).unwrap_or_default().private_bytes
}

/// The callee of each call in `body`.
pub fn iter_callees(body: &Body) -> impl Iterator<Item = FuncId> {
    body.values.values().filter_map(|inst| match inst.op {
        Op::Call(callee) => Some(callee),
        _ => None,
    })
}

/// The callers of each function, once for each call.
pub fn collect_callers(module: &Module) -> SecondaryMap<FuncId, Vec<FuncId>> {
    let mut callers = SecondaryMap::<FuncId, Vec<FuncId>>::new();
    for (id, body) in module.bodies() {
        iter_callees(body).for_each(|callee| callers[callee].push(id));
    }
    callers
}
