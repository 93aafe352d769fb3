//! Chooses the coarsening factor on each axis.

use super::factor::{Axes, CoarseningFactor};
use super::plan::CoarseningPlan;
use super::{Coarsening, ReplicatedObject};
use crate::Variant;
use crate::pipeline::PassContext;
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{Block, Body, DispatchParameter, Op, Signature, Type, Value};

/// The size limit of the coarsened code, where the work-items share loads.
const MAX_COARSENED_INSTS: usize = 4096;
/// The size limit where they only overlap their loads, and on a CPU, whose compiler is slow.
const MAX_STREAMING_INSTS: usize = 1200;
/// The bytes that a thread of a loop-free kernel should load, to saturate the memory system.
const BYTES_IN_FLIGHT: usize = 64;
/// Doubling the factor halves the thread count, so it must reduce the loads by this ratio.
const MIN_LOAD_REDUCTION: f64 = 1.08;
/// A barrier in a loop, which a thread's work-items share, costs as much as loading this many bytes.
const BARRIER_BYTES: usize = 8;
/// The weight of an instruction for each loop around it.
const ASSUMED_TRIP_COUNT: f64 = 16.0;

/// The most loop-carried 32-bit registers: of one thread, and of a work-group.
const THREAD_REGISTERS: usize = 72;
const GROUP_REGISTERS: usize = 32 << 10;
/// A work-group may use the larger of these. More local memory would reduce occupancy.
const LOCAL_BYTES: u64 = 16 << 10;
const LOCAL_BYTES_PER_ITEM: u64 = 24;

/// The factor that minimizes the loads per work-item, or else that keeps enough loads in flight.
pub fn choose_coarsening(
    body: &Body,
    signature: &Signature,
    variant: &Variant,
    cx: PassContext,
) -> Option<(CoarseningPlan, Coarsening)> {
    if body.inst_count() > MAX_COARSENED_INSTS / 2 {
        return None;
    }
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let locals = find_local_objects(body, signature, variant, cx)?;
    // An axis of size one has no bounds guard.
    let allows_coarsening = |axis: usize| {
        (axis == 0 || variant.may_coarsen_y)
            && !(variant.has_bounds_guard && variant.local_size[axis] == 1)
    };
    let mut best: Option<(f64, CoarseningPlan, Coarsening)> = None;
    let choices = [[true, false], [false, true], [true, true]].into_iter();
    for axes in choices.filter(|axes| (0..2).all(|axis| !axes[axis] || allows_coarsening(axis))) {
        let Some(plan) = CoarseningPlan::new(body, &graph, &loops, axes, variant.has_bounds_guard)
        else {
            continue;
        };
        let cost_model = CostModel { body, loops: &loops, plan: &plan, variant, cx };
        for factor in enumerate_factors(axes) {
            let copies = |&(leaf, distance): &(Value, u64)| ReplicatedObject {
                leaf: body[leaf].op,
                count: factor.restrict_to(plan.get_varying_axes(leaf)).item_count(),
                distance,
            };
            let coarsening = Coarsening { factor, locals: locals.iter().map(copies).collect() };
            if let Some(speedup) = cost_model
                .estimate_speedup(factor)
                .filter(|_| cost_model.fits_resources(&coarsening))
                && best.as_ref().is_none_or(|best| speedup > best.0)
            {
                best = Some((speedup, plan.clone(), coarsening));
            }
        }
    }
    best.map(|(_, plan, coarsening)| (plan, coarsening))
}

fn enumerate_factors(axes: Axes) -> impl Iterator<Item = CoarseningFactor> {
    let [widths, heights] = axes.map(|is_coarsened| if is_coarsened { &[2, 4][..] } else { &[1] });
    widths.iter().flat_map(move |&x| heights.iter().map(move |&y| CoarseningFactor([x, y])))
}

/// Each local object, with the stride that its replicas would have.
fn find_local_objects(
    body: &Body,
    signature: &Signature,
    variant: &Variant,
    cx: PassContext,
) -> Option<Vec<(Value, u64)>> {
    let leaves = body.values.iter().filter(|(_, inst)| inst.op.is_leaf() && inst.ty == Type::LOCAL);
    let bytes = |op| match op {
        Op::Global(id) if cx.program.globals[id].align <= 128 => Some(cx.program.globals[id].size),
        Op::DispatchParameter(DispatchParameter::Argument(index, _)) => {
            Some(variant.get_local_argument_layout(signature, index).0)
        }
        _ => None,
    };
    leaves.map(|(leaf, inst)| Some((leaf, bytes(inst.op)?.next_multiple_of(128)))).collect()
}

struct CostModel<'a> {
    body: &'a Body,
    loops: &'a Loops,
    plan: &'a CoarseningPlan,
    variant: &'a Variant,
    cx: PassContext<'a>,
}

impl CostModel<'_> {
    /// The estimated speedup over one work-item per thread, if there is one.
    fn estimate_speedup(&self, factor: CoarseningFactor) -> Option<f64> {
        if let Some(requested) = self.variant.code_options.coarsening_factor {
            return (factor.0 == requested).then_some(1.0);
        }
        let doublings = factor.item_count().ilog2() as i32;
        let saving = self.estimate_bytes_per_item(CoarseningFactor::ONE)
            / self.estimate_bytes_per_item(factor);
        let shared = saving / MIN_LOAD_REDUCTION.powi(doublings);
        if self.is_streaming(factor) {
            Some(shared.max(1.0) * MIN_LOAD_REDUCTION.powi(doublings))
        } else {
            (shared > 1.0).then_some(shared)
        }
    }

    fn estimate_bytes_per_item(&self, factor: CoarseningFactor) -> f64 {
        let weighted = self.insts().map(|(block, value)| {
            let bytes = match self.body[value].op {
                Op::Load(_) => {
                    self.count_copies(block, value, factor) * self.get_value_bytes(value).max(4)
                }
                Op::Barrier
                    if !self.cx.target.tuning.cpu && self.loops.innermost(block).is_some() =>
                {
                    BARRIER_BYTES
                }
                _ => 0,
            };
            bytes as f64 * ASSUMED_TRIP_COUNT.powi(self.loops.enclosing_loops(block).count() as i32)
        });
        weighted.sum::<f64>() / factor.item_count() as f64
    }

    /// Whether a thread needs this factor to have enough loads in flight. Replicated calls would
    /// cost more occupancy than that gains.
    fn is_streaming(&self, factor: CoarseningFactor) -> bool {
        let divergent_loads = self.loads().map(|(_, load)| load).filter(|&load| {
            self.plan.get_varying_axes(load)[0]
                && self.body[self.body[load].args[0]].ty == Type::GLOBAL
        });
        self.loops.all.is_empty()
            && self.body.insts().all(|inst| !matches!(inst.op, Op::Call(_)))
            && factor.0[1] == 1
            && factor.item_count() * self.body.inst_count() <= MAX_STREAMING_INSTS
            && factor.item_count()
                * divergent_loads.map(|load| self.get_value_bytes(load)).sum::<usize>()
                <= BYTES_IN_FLIGHT
    }

    fn fits_resources(&self, Coarsening { factor, locals }: &Coarsening) -> bool {
        let threads = self.variant.local_size.iter().product::<u32>() as usize;
        let local_budget =
            LOCAL_BYTES.max(LOCAL_BYTES_PER_ITEM * (threads * factor.item_count()) as u64);
        let local_bytes: u64 = locals.iter().map(ReplicatedObject::total_bytes).sum();
        let weight = |(block, value)| {
            self.count_copies(block, value, *factor) * self.body[value].estimated_size()
        };
        let edges = self.body.blocks.iter().map(|(block, data)| {
            let axes = self.plan.regions[block]
                .as_ref()
                .map(|region| region.axes)
                .or(self.plan.get_divergent_axes(block));
            data.terminator.edges().len()
                * axes.map_or(1, |axes| factor.restrict_to(axes).item_count())
        });
        let insts: usize = self.insts().map(weight).chain(edges).sum();
        let carried = |header: Block| -> usize {
            let words = |&param| {
                self.count_copies(header, param, *factor) * self.get_value_bytes(param).div_ceil(4)
            };
            self.body.blocks[header].params.iter().map(words).sum()
        };
        let registers = THREAD_REGISTERS.min(GROUP_REGISTERS / threads);
        local_bytes <= local_budget.min(self.cx.target.features.local_memory_bytes.into())
            && insts
                <= if self.cx.target.tuning.cpu { MAX_STREAMING_INSTS } else { MAX_COARSENED_INSTS }
            && self.loops.all.values().all(|data| carried(data.header) <= registers)
    }

    fn count_copies(&self, block: Block, value: Value, factor: CoarseningFactor) -> usize {
        factor
            .restrict_to(
                self.plan.get_divergent_axes(block).unwrap_or(self.plan.get_varying_axes(value)),
            )
            .item_count()
    }

    fn get_value_bytes(&self, value: Value) -> usize {
        self.body[value].ty.bytes() as usize
    }

    fn insts(&self) -> impl Iterator<Item = (Block, Value)> {
        let blocks = self.body.blocks.iter();
        blocks.flat_map(|(block, data)| data.insts.iter().map(move |&value| (block, value)))
    }

    fn loads(&self) -> impl Iterator<Item = (Block, Value)> {
        self.insts().filter(|&(_, value)| matches!(self.body[value].op, Op::Load(_)))
    }
}
