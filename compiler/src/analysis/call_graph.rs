//! The call graph of a shader, and the size of its functions once every call is inlined.

use crate::pipeline::PassUnit;
use cranelift_entity::{EntitySet, SecondaryMap};
use vulcl_ir::{Body, Flags, FuncId, Inst, Module, Op};

/// The expanded size above which a kernel is optimized for size.
pub const MAX_EXPANDED_SIZE: u64 = 150_000;

/// The instruction count of `body` with every call inlined, as a Vulkan driver compiles it.
pub fn compute_expanded_size(body: &Body, get_callee_size: impl Fn(FuncId) -> u64) -> u64 {
    let own_size = (body.inst_count() + body.blocks.len()) as u64;
    get_callees(body).map(get_callee_size).fold(own_size, u64::saturating_add)
}

/// The callee of each call.
pub fn get_callees(body: &Body) -> impl Iterator<Item = FuncId> {
    body.insts().filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
}

#[derive(Default)]
pub struct CallGraph {
    /// The functions that the entry point reaches, callees before their callers.
    pub post_order: Vec<FuncId>,
    pub reachable: EntitySet<FuncId>,
    pub expanded_sizes: SecondaryMap<FuncId, u64>,
    /// The functions that execute an operation that several work-items must reach together.
    pub convergent: EntitySet<FuncId>,
    real_calls: EntitySet<FuncId>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        CallGraph::from_root(module, PassUnit::ENTRY_POINT)
    }

    /// The functions in `real_calls` add nothing to the sizes of their callers.
    pub fn with_real_calls(module: &Module, real_calls: &EntitySet<FuncId>) -> CallGraph {
        let mut graph = CallGraph { real_calls: real_calls.clone(), ..CallGraph::default() };
        graph.visit_function(module, PassUnit::ENTRY_POINT);
        graph
    }

    pub fn from_root(module: &Module, root: FuncId) -> CallGraph {
        let mut graph = CallGraph::default();
        graph.visit_function(module, root);
        graph
    }

    pub fn is_too_large_to_inline(&self) -> bool {
        self.expanded_sizes[PassUnit::ENTRY_POINT] > MAX_EXPANDED_SIZE
    }

    fn visit_function(&mut self, module: &Module, id: FuncId) {
        let Some(body) = module.functions[id].body.as_ref().filter(|_| self.reachable.insert(id))
        else {
            return;
        };
        get_callees(body).for_each(|callee| self.visit_function(module, callee));
        let is_convergent = |inst: &Inst| match inst.op {
            Op::Call(callee) => self.convergent.contains(callee),
            Op::Fence => inst.flags.contains(Flags::VOLATILE),
            op => op.is_convergent(),
        };
        if body.insts().any(is_convergent) {
            self.convergent.insert(id);
        }
        let get_inlined_size =
            |callee| if self.real_calls.contains(callee) { 0 } else { self.expanded_sizes[callee] };
        self.expanded_sizes[id] = compute_expanded_size(body, get_inlined_size);
        self.post_order.push(id);
    }
}
