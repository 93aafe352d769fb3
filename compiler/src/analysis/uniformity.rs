//! Uniformity analysis: which values may differ between work-items.
//!
//! Divergence starts at a set of sources and follows data dependences, through block parameters too.
//! A client that cares for control dependence adds the affected parameters as further sources.

use super::Users;
use cranelift_entity::EntitySet;
use vulcl_ir::{Body, Builtin, Flags, Inst, Op, Value};

/// What makes a value divergent.
#[derive(Clone, Copy)]
pub enum DivergenceSource {
    /// Anything but constants and dispatch parameters. The other values are provably the same in
    /// the whole dispatch, whatever the control flow.
    Any,
    /// Built-in variables and memory. Loop counters can then be uniform.
    BuiltinsAndMemory,
    /// The ids that differ within a work-group.
    WorkItemIds,
    /// The ids that differ between the work-groups on this axis.
    WorkGroupsOnAxis(u8),
    /// Atomics and volatile loads, which observe other work-items as they run.
    SharedMemoryPolling,
}

impl DivergenceSource {
    fn includes(self, inst: &Inst) -> bool {
        match (self, inst.op) {
            (Self::Any | Self::BuiltinsAndMemory, Op::Builtin(_)) => true,
            (Self::Any, op) => !op.is_pure(),
            (Self::BuiltinsAndMemory, op) => !op.is_pure() && op != Op::Param,
            (Self::WorkItemIds, Op::Builtin(Builtin::LocalId(_) | Builtin::GlobalId(_))) => true,
            (
                Self::WorkGroupsOnAxis(axis),
                Op::Builtin(Builtin::GlobalId(id_axis) | Builtin::GroupId(id_axis)),
            ) => axis == id_axis,
            (Self::SharedMemoryPolling, op) => {
                matches!(op, Op::Atomic(_)) || inst.flags.contains(Flags::VOLATILE)
            }
            _ => false,
        }
    }
}

/// The default has no divergent value.
#[derive(Clone, Default)]
pub struct Uniformity {
    divergent: EntitySet<Value>,
}

impl Uniformity {
    pub fn new(body: &Body, users: &Users, source: DivergenceSource) -> Uniformity {
        let sources = body.values.keys().filter(|&value| source.includes(&body[value]));
        let mut uniformity = Uniformity::default();
        uniformity.add_sources(users, sources.collect());
        uniformity
    }

    pub fn add_sources(&mut self, users: &Users, sources: Vec<Value>) {
        users.propagate(sources, &mut self.divergent);
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent.contains(value)
    }
}
