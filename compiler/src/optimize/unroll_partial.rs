//! Unrolls short counted loops by a factor, which Vulkan drivers do not.
//!
//! A GPU thread then has the loads of all those iterations in flight at once, and a CPU pays the
//! overhead of a uniform loop less often. The unrolled loop runs while a full set of iterations
//! remains, and the original one is the remainder loop.

use super::loop_alignment::AlignedLoads;
use crate::analysis::{
    CountedLoop, DivergenceSource, KnownBits, Uniformity, Users, get_incoming_edges,
};
use crate::pipeline::PassContext;
use crate::transform_utils::{Copier, add_block_like, redirect_edges};
use vulcl_ir::graph::{ControlFlowGraph, LoopData, Loops};
use vulcl_ir::{Block, Body, Builder, Edge, Inst, Op, Terminator, Type, Unroll, Value};

const DEFAULT_FACTOR: usize = 8;
/// The size limits of one unrolled loop: by default, and where a pragma gives the factor.
const DEFAULT_SIZE_LIMIT: usize = 256;
const PRAGMA_SIZE_LIMIT: usize = 4096;
/// The default growth limit of one function. More code would overflow the instruction cache.
const MAX_FUNCTION_GROWTH: usize = 2048;
/// The same limits on a CPU, whose driver takes milliseconds to compile each load.
const CPU_SIZE_LIMIT: usize = 128;
const MAX_CPU_FUNCTION_GROWTH: usize = 512;

pub fn unroll_partially(body: &mut Body, cx: PassContext) {
    let (is_cpu, multiplier) = (cx.target.tuning.cpu, choose_multiplier(cx));
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let loop_count = loops.innermost_loops().count().max(1);
    let (max_size, max_growth, source) = match is_cpu {
        true => (CPU_SIZE_LIMIT, MAX_CPU_FUNCTION_GROWTH, DivergenceSource::WorkItemIds),
        false => (DEFAULT_SIZE_LIMIT, MAX_FUNCTION_GROWTH, DivergenceSource::BuiltinsAndMemory),
    };
    let size_limit = max_size.min(max_growth / loop_count);
    let (mut plans, mut uniformity, mut known_bits) = (Vec::new(), None, KnownBits::new(cx));
    for id in loops.innermost_loops() {
        let data = &loops.all[id];
        let Some(factor) = choose_factor(body, data, size_limit, multiplier) else { continue };
        let Some(counted) = CountedLoop::new(body, &graph, &loops, id) else { continue };
        if has_low_trip_count(body, &counted) {
            body.blocks[data.header].unroll = Unroll::Never;
            continue;
        }
        // The factor is a divisor in the counter's type, so it must be representable there.
        let factor = factor.min(1 << (body[counted.counter].ty.bits().min(16) - 1));
        let entering_blocks = loops.entering_blocks(&graph, id).collect();
        let uniformity =
            uniformity.get_or_insert_with(|| Uniformity::new(body, &Users::new(body), source));
        // A CPU gains only on uniform loops, and has no vector loads to align.
        if is_cpu && [counted.counter, counted.limit].iter().any(|&v| uniformity.is_divergent(v)) {
            continue;
        }
        let aligned_loads = find_initial_value(body, &graph, data.header, counted.counter_index)
            .filter(|_| !is_cpu)
            .and_then(|initial| {
                AlignedLoads::find(
                    body,
                    &data.blocks,
                    (&counted, initial),
                    factor,
                    (uniformity, &mut known_bits),
                )
            });
        plans.push(UnrollPlan {
            blocks: &data.blocks,
            entering_blocks,
            counted,
            factor,
            aligned_loads,
        });
    }
    if !plans.is_empty() {
        let snapshot = body.clone();
        let mut copier = Copier::within_function(&snapshot);
        plans.iter().for_each(|plan| plan.unroll_loop(body, &mut copier));
    }
}

/// A GPU unrolls more in specialized variants of small launches: low occupancy needs more loads in
/// flight, and the variant compiles in the background.
fn choose_multiplier(cx: PassContext) -> usize {
    let Some(variant) = cx.variant.filter(|_| !cx.target.tuning.cpu) else { return 1 };
    let is_aggressive = !variant.may_coarsen_x && !variant.specialized_arguments.is_empty();
    variant.code_options.unroll_multiplier.map_or(if is_aggressive { 4 } else { 1 }, usize::from)
}

/// The counter's value on entry, if it is the same on all edges. It looks through a preheader.
fn find_initial_value(
    body: &Body,
    graph: &ControlFlowGraph,
    header: Block,
    index: usize,
) -> Option<Value> {
    let edges =
        get_incoming_edges(body, graph, header).filter(|&(from, _)| !graph.dominates(header, from));
    let mut values = edges.map(|(from, edge)| {
        let value = edge.args[index];
        let param_index = body.blocks[from].params.iter().position(|&param| param == value);
        let is_preheader = !graph.is_loop_header(from) && graph.children(from) == [header];
        param_index
            .filter(|_| is_preheader)
            .and_then(|index| find_initial_value(body, graph, from, index))
            .unwrap_or(value)
    });
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

/// A power of two above one.
fn choose_factor(
    body: &Body,
    data: &LoopData,
    size_limit: usize,
    multiplier: usize,
) -> Option<usize> {
    let insts = data.blocks.iter().flat_map(|&block| &body.blocks[block].insts).map(|&v| &body[v]);
    let size = insts.clone().map(Inst::estimated_size).sum::<usize>().max(1);
    let factor = match body.blocks[data.header].unroll {
        Unroll::Never => 0,
        Unroll::By(factor) => (PRAGMA_SIZE_LIMIT / size).min(factor as usize),
        Unroll::Auto | Unroll::Full => {
            (multiplier * size_limit / size).min(multiplier * DEFAULT_FACTOR)
        }
    };
    // Indexing private memory takes much code, and has no latency to hide.
    let prevents_unrolling =
        |inst: &Inst| inst.is_convergent() || inst.op == Op::PtrAdd && inst.ty == Type::PRIVATE;
    (factor >= 2 && !insts.clone().any(prevents_unrolling)).then(|| 1 << factor.ilog2())
}

/// Whether the loop likely ends within half the default factor, as where a work-group loads a tile
/// and its halo.
fn has_low_trip_count(body: &Body, counted: &CountedLoop) -> bool {
    let constants = body.as_constant(counted.limit).zip(body.as_constant(counted.step));
    let trip_count = constants.filter(|&(_, step)| step > 1).map(|(limit, step)| limit / step);
    !counted.counts_down
        && trip_count.is_some_and(|count| (1..DEFAULT_FACTOR as u64 / 2).contains(&count))
}

struct UnrollPlan<'a> {
    /// The header is first.
    blocks: &'a [Block],
    entering_blocks: Vec<Block>,
    counted: CountedLoop,
    factor: usize,
    aligned_loads: Option<AlignedLoads>,
}

impl UnrollPlan<'_> {
    fn unroll_loop(&self, body: &mut Body, copier: &mut Copier) {
        let header = self.blocks[0];
        let mut entry = self.build_unrolled_loop(body, copier, None);
        if let Some(loads) = &self.aligned_loads {
            let versions = [self.build_unrolled_loop(body, copier, Some(loads)), entry];
            entry = add_block_like(body, header);
            let mut b = Builder::at(entry, body);
            let (is_aligned, params) =
                (loads.build_condition(&mut b), b.body.blocks[entry].params.clone());
            b.branch(is_aligned, Edge::new(versions[0], &params), Edge::new(versions[1], &params));
        }
        redirect_edges(body, &self.entering_blocks, header, entry);
        body.blocks[header].unroll = Unroll::Never;
    }

    /// Returns the header of a new loop that exits to the original one.
    fn build_unrolled_loop(
        &self,
        body: &mut Body,
        copier: &mut Copier,
        aligned_loads: Option<&AlignedLoads>,
    ) -> Block {
        let header = self.blocks[0];
        let unrolled_header = add_block_like(body, header);
        let mut next = unrolled_header;
        for iteration in (0..self.factor).rev() {
            let copies = copier.copy_blocks(body, self.blocks);
            aligned_loads.inspect(|loads| loads.mark_aligned(body, copies[1], iteration));
            let header_copy = &mut body.blocks[copies[0]];
            let body_edge = header_copy.terminator.edges()[self.counted.body_edge].clone();
            (header_copy.terminator, header_copy.unroll) =
                (Terminator::Jump(body_edge), Unroll::Auto);
            redirect_edges(body, &copies, copies[0], next);
            next = copies[0];
        }
        copier.unmap_blocks(self.blocks);
        let mut b = Builder::at(unrolled_header, body);
        let condition = self.build_loop_condition(&mut b);
        let params = b.body.blocks[unrolled_header].params.clone();
        b.branch(condition, Edge::new(next, &params), Edge::new(header, &params));
        body.blocks[unrolled_header].unroll = Unroll::Never;
        unrolled_header
    }

    /// Tests that the original condition holds and the limit is at least `factor` steps away.
    /// Given the first, the distance cannot overflow.
    fn build_loop_condition(&self, b: &mut Builder) -> Value {
        let CountedLoop { body_edge, counter_index, limit, step, counts_down, .. } = self.counted;
        let counter = b.body.blocks[b.block].params[counter_index];
        let mut test = b.body[b.body.blocks[self.blocks[0]].terminator.operands()[0]].clone();
        for arg in test.args.iter_mut().filter(|arg| **arg == self.counted.counter) {
            *arg = counter;
        }
        let test = b.push(test);
        let continues = if body_edge == 0 { test } else { b.not(test) };
        let (high, low) = if counts_down { (counter, limit) } else { (limit, counter) };
        let distance = b.binary(Op::Sub, high, low);
        let max_step = b.binary_const(Op::UDiv, distance, self.factor as u64);
        let has_enough_iterations = b.binary(Op::ULe, step, max_step);
        b.binary(Op::And, continues, has_enough_iterations)
    }
}
