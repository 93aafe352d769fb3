//! Finds the values that differ between the work-items of one thread, and their divergent regions.

use super::factor::Axes;
use crate::analysis::{DivergenceSource, Uniformity, Users, find_base_pointer, find_values};
use cranelift_entity::{EntitySet, SecondaryMap};
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{Block, Body, Flags, ImageOp, Inst, Op, Terminator, Type, Value};

/// The blocks from a divergent branch to the block where its paths reconverge.
#[derive(Clone)]
pub struct DivergentRegion {
    pub blocks: Vec<Block>,
    pub join: Block,
    /// The axes on which any of its values varies.
    pub axes: Axes,
}

/// A divergent branch that starts no region is one that seldom diverges, such as a bounds check,
/// and that precedes every store. If it does diverge, the thread takes the serial fallback: it
/// starts again, and runs its work-items one after another.
#[derive(Clone, Default)]
pub struct CoarseningPlan {
    /// On each axis. A local object is divergent if its contents are.
    uniformity: [Uniformity; 2],
    /// By the block of the branch. The work-items run a region one after another.
    pub regions: SecondaryMap<Block, Option<DivergentRegion>>,
    /// For each block, the axes of the enclosing regions.
    divergent_axes: SecondaryMap<Block, Axes>,
}

impl CoarseningPlan {
    /// A serial fallback is allowed only if the kernel does not depend on its work-group shape.
    pub fn new(
        body: &Body,
        graph: &ControlFlowGraph,
        loops: &Loops,
        axes: Axes,
        allows_fallback: bool,
    ) -> Option<CoarseningPlan> {
        if !is_coarsenable(body) {
            return None;
        }
        let users = Users::new(body);
        let fallback_branches = if allows_fallback {
            find_fallback_branches(body, graph, loops, &users)
        } else {
            EntitySet::new()
        };
        let mut plan = CoarseningPlan::default();
        for axis in (0..2).filter(|&axis| axes[usize::from(axis)]) {
            let source = DivergenceSource::WorkGroupsOnAxis(axis);
            plan.uniformity[usize::from(axis)] = Uniformity::new(body, &users, source);
        }
        loop {
            for &block in graph.order.iter().filter(|&&block| !fallback_branches.contains(block)) {
                plan.update_region(body, graph, block)?;
            }
            let sources = [0, 1].map(|axis| plan.find_new_sources(body, axis));
            if sources.iter().all(Vec::is_empty) {
                return Some(plan);
            }
            for (sources, uniformity) in sources.into_iter().zip(&mut plan.uniformity) {
                uniformity.add_sources(&users, sources);
            }
        }
    }

    /// The axes on which the work-items differ in `value`.
    pub fn get_varying_axes(&self, value: Value) -> Axes {
        self.uniformity.each_ref().map(|uniformity| uniformity.is_divergent(value))
    }

    /// The axes of the divergent regions around `block`, if there are any.
    pub fn get_divergent_axes(&self, block: Block) -> Option<Axes> {
        Some(self.divergent_axes[block]).filter(|axes| axes.contains(&true))
    }

    /// Creates a region for the terminator of `block` if it is divergent. `None` if it has no join.
    fn update_region(&mut self, body: &Body, graph: &ControlFlowGraph, block: Block) -> Option<()> {
        let terminator = &body.blocks[block].terminator;
        let is_divergent =
            terminator.operands().iter().any(|&test| self.get_varying_axes(test).contains(&true));
        if !is_divergent || self.get_divergent_axes(block).is_some() {
            self.regions[block] = None;
            return Some(());
        }
        let mut region = self.regions[block]
            .take()
            .or_else(|| DivergentRegion::from_branch(body, graph, block))?;
        let varies = |uniformity: &Uniformity| {
            region.used_values(body, terminator).any(|value| uniformity.is_divergent(value))
        };
        region.axes = self.uniformity.each_ref().map(varies);
        region.blocks.iter().for_each(|&inside| self.divergent_axes[inside] = region.axes);
        self.regions[block] = Some(region);
        Some(())
    }

    /// The values that newly become divergent on `axis`: results of regions, and stored local
    /// objects.
    fn find_new_sources(&self, body: &Body, axis: usize) -> Vec<Value> {
        let uniformity = &self.uniformity[axis];
        let regions = self.regions.values().flatten().filter(|region| region.axes[axis]);
        let results = regions.flat_map(|region| body.blocks[region.join].params.iter().copied());
        let stores = body.blocks.iter().flat_map(|(block, data)| {
            data.insts.iter().filter(move |&&value| {
                matches!(body[value].op, Op::Store(_))
                    && (self.divergent_axes[block][axis] || uniformity.is_divergent(value))
            })
        });
        let objects = stores.filter_map(|&store| get_local_object(body, body[store].args[0]));
        results.chain(objects).filter(|&value| !uniformity.is_divergent(value)).collect()
    }
}

impl DivergentRegion {
    /// Includes the values of the `terminator` that starts the region.
    pub fn used_values(&self, body: &Body, terminator: &Terminator) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| body.uses(block)).chain(terminator.values())
    }

    fn from_branch(
        body: &Body,
        graph: &ControlFlowGraph,
        branch: Block,
    ) -> Option<DivergentRegion> {
        let mut targets = graph.dominated(branch).iter().flat_map(|&block| body.successors(block));
        let outside_target = targets
            .find(|&to| !graph.dominates(branch, to))
            .filter(|&to| !graph.dominates(to, branch));
        graph.children(branch).iter().chain(&outside_target).find_map(|&join| {
            let is_inside = |block: Block| {
                block != branch && graph.dominates(branch, block) && !graph.dominates(join, block)
            };
            let blocks: Vec<_> =
                graph.dominated(branch).iter().copied().filter(|&block| is_inside(block)).collect();
            let stays = |&block: &Block| {
                let mut successors = body.successors(block).peekable();
                successors.peek().is_some() && successors.all(|to| to == join || is_inside(to))
            };
            let is_convergent = |&block: &Block| {
                body.blocks[block].insts.iter().any(|&value| body[value].is_convergent())
            };
            (stays(&branch) && blocks.iter().all(stays) && !blocks.iter().any(is_convergent))
                .then_some(DivergentRegion { blocks, join, axes: [false; 2] })
        })
    }
}

/// Whether work-groups cannot observe each other, and each local access names its object.
fn is_coarsenable(body: &Body) -> bool {
    let is_local = |value: &Value| body[*value].ty == Type::LOCAL;
    let is_plain = |inst: &Inst| {
        let is_addressing = matches!(inst.op, Op::PtrAdd | Op::Load(_) | Op::Store(_));
        !inst.flags.contains(Flags::VOLATILE)
            && (!matches!(inst.op, Op::Atomic(_) | Op::Call(_)) || !inst.has_side_effects())
            && !inst.args[usize::from(is_addressing)..].iter().any(is_local)
            && (inst.ty != Type::LOCAL || inst.op == Op::PtrAdd)
    };
    body.stack_slots.is_empty()
        && body.insts().all(is_plain)
        && !body
            .values
            .values()
            .any(|inst| inst.op.uses_subgroups() || inst.op == Op::Param && inst.ty == Type::LOCAL)
}

fn get_local_object(body: &Body, pointer: Value) -> Option<Value> {
    let base = find_base_pointer(body, pointer);
    (body[base].ty == Type::LOCAL).then_some(base)
}

/// The branches that precede every store, are outside loops and do not depend on loaded values.
fn find_fallback_branches(
    body: &Body,
    graph: &ControlFlowGraph,
    loops: &Loops,
    users: &Users,
) -> EntitySet<Block> {
    let mut loaded = EntitySet::new();
    let reads = |op| {
        matches!(op, Op::Load(_) | Op::Image(ImageOp::Fetch | ImageOp::Sample | ImageOp::Read, ..))
    };
    users.propagate(find_values(body, reads), &mut loaded);
    let writes = |&block: &Block| {
        body.blocks[block].insts.iter().any(|&value| body[value].has_side_effects())
    };
    let (mut worklist, mut after_write): (Vec<_>, _) =
        (graph.order.iter().copied().filter(writes).collect(), EntitySet::new());
    while let Some(block) = worklist.pop() {
        if after_write.insert(block) {
            worklist.extend(body.successors(block));
        }
    }
    let mut branches = EntitySet::new();
    branches.extend(graph.order.iter().copied().filter(|&block| {
        let is_on_data =
            body.blocks[block].terminator.operands().iter().any(|&test| loaded.contains(test));
        !is_on_data && !after_write.contains(block) && loops.innermost(block).is_none()
    }));
    branches
}
