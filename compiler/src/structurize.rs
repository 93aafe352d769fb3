//! CFG structurization: turns a reducible graph into SPIR-V's nested constructs, copying no block.
//!
//! A block with one incoming edge is nested in that branch. Any other follows its immediate
//! dominator, or the loops that it exits, so work-items reconverge before it. An edge to such a
//! block falls through to there, and the block is then *pending*. Where several blocks may be
//! pending, a selector variable identifies the target, and each block is guarded by a test of it.

use crate::analysis::find_defining_blocks;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vulcl_ir::graph::{ControlFlowGraph, Loop, Loops};
use vulcl_ir::{Block, Body, Edge, Terminator, Unroll, Value};

/// SPIR-V allows 1023 levels, and drivers recurse through them.
const MAX_NESTING_DEPTH: usize = 200;
/// The size limit of an exit block that is placed inside the loop that it exits.
const MAX_SIDE_EXIT_INSTS: usize = 16;

pub enum StructuredStatement<'a> {
    /// Reads the block's parameters and runs its instructions.
    Block(Block),
    /// Writes the target's parameters, and the selector if the target is [`Structure::selected`].
    PassBlockArguments(&'a Edge),
    If(Condition, [Statements<'a>; 2]),
    /// The first arm is the default.
    Switch(Value, Vec<(Vec<u64>, Statements<'a>)>),
    Loop(Unroll, Statements<'a>),
    Break,
    Continue,
    /// An empty list of values also represents `Unreachable`.
    Return(&'a [Value]),
}

pub type Statements<'a> = Vec<StructuredStatement<'a>>;

#[derive(Clone, Copy)]
pub enum Condition {
    Value(Value),
    Pending(Block),
}

pub struct Structure<'a> {
    pub statements: Statements<'a>,
    /// The blocks that the selector may have to name.
    pub selected: EntitySet<Block>,
    /// The values that are used outside the statement that defines them, and so need a variable.
    pub spilled: EntitySet<Value>,
}

pub fn structurize(body: &Body) -> Structure<'_> {
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let build = |placement: Placement| {
        let (selected, frames) = Default::default();
        let mut builder = Structurizer {
            body,
            graph: &graph,
            loops: &loops,
            placement: &placement,
            selected,
            open_loops: frames,
            depth: 0,
            max_depth: 0,
        };
        let mut statements = Vec::new();
        builder.append_region(body.entry(), &mut statements);
        let spilled = find_spilled_values(body, &graph, &loops, placement.is_flat);
        (Structure { statements, selected: builder.selected, spilled }, builder.max_depth)
    };
    match build(Placement::new_nested(body, &graph, &loops)) {
        (structure, ..=MAX_NESTING_DEPTH) => structure,
        _ => build(Placement::new_flat(&graph, &loops)).0,
    }
}

/// The position of each block in the statement tree.
#[derive(Default)]
struct Placement {
    /// In the branch of its one edge.
    nested: EntitySet<Block>,
    /// After a block's terminator.
    after_block: SecondaryMap<Block, Vec<Block>>,
    after_loop: SecondaryMap<Loop, Vec<Block>>,
    is_flat: bool,
}

impl Placement {
    fn new_nested(body: &Body, graph: &ControlFlowGraph, loops: &Loops) -> Placement {
        let mut incoming_edge_counts = SecondaryMap::<Block, u32>::new();
        for &from in &graph.order {
            let forward = body.blocks[from]
                .terminator
                .edges()
                .iter()
                .filter(|edge| graph.rpo_index(edge.to) > graph.rpo_index(from));
            forward
                .collect::<FxHashSet<_>>()
                .into_iter()
                .for_each(|edge| incoming_edge_counts[edge.to] += 1);
        }
        let mut placement = Placement::default();
        for &block in &graph.order[1..] {
            let dominator = graph.immediate_dominator(block).expect("only the entry has none");
            let left = loops
                .enclosing_loops(dominator)
                .take_while(|&id| !loops.contains(id, block))
                .last();
            let is_nested = incoming_edge_counts[block] == 1
                && left.is_none_or(|id| is_side_exit(body, graph, loops, id, block));
            match left {
                _ if is_nested => _ = placement.nested.insert(block),
                Some(id) => placement.after_loop[id].push(block),
                None => placement.after_block[dominator].push(block),
            }
        }
        placement
    }

    /// Places the blocks of each loop in sequence, for code that would nest too deeply.
    fn new_flat(graph: &ControlFlowGraph, loops: &Loops) -> Placement {
        let mut placement = Placement { is_flat: true, ..Placement::default() };
        for &block in &graph.order[1..] {
            let mut headers = loops.enclosing_loops(block).map(|id| loops.all[id].header);
            placement.after_block
                [headers.find(|&header| header != block).unwrap_or(graph.order[0])]
            .push(block);
        }
        placement
    }
}

/// Whether `block` is the few instructions before a `break` or `return`, rather than what follows
/// the loop. Inside the loop it needs no selector.
fn is_side_exit(
    body: &Body,
    graph: &ControlFlowGraph,
    loops: &Loops,
    id: Loop,
    block: Block,
) -> bool {
    let insts = &body.blocks[block].insts;
    let mut exit_targets = loops.all[id]
        .blocks
        .iter()
        .flat_map(|&inside| body.successors(inside))
        .filter(|&to| !loops.contains(id, to));
    graph.children(block).is_empty()
        && !graph.is_loop_header(block)
        && insts.len() <= MAX_SIDE_EXIT_INSTS
        && !insts.iter().any(|&value| body[value].op.is_convergent() || body[value].is_convergent())
        && exit_targets.next() != Some(block)
}

fn find_spilled_values(
    body: &Body,
    graph: &ControlFlowGraph,
    loops: &Loops,
    is_flat: bool,
) -> EntitySet<Value> {
    let defining_blocks = find_defining_blocks(body, graph);
    let mut spilled = EntitySet::new();
    for &block in &graph.order {
        let is_apart = |defining_block: Block| {
            is_flat || loops.innermost(defining_block).is_some_and(|id| !loops.contains(id, block))
        };
        spilled.extend(body.uses(block).filter(|&value| {
            defining_blocks[value]
                .expand()
                .is_some_and(|defining_block| defining_block != block && is_apart(defining_block))
        }));
    }
    spilled
}

/// The blocks that may be the target when control falls through the end of some statements.
type Pending = BTreeSet<Block>;

fn merge_pending(a: Pending, b: Pending) -> Pending {
    let (mut larger, smaller) = if a.len() < b.len() { (b, a) } else { (a, b) };
    larger.extend(smaller);
    larger
}

struct Structurizer<'a, 'g> {
    body: &'a Body,
    graph: &'g ControlFlowGraph,
    loops: &'g Loops,
    placement: &'g Placement,
    selected: EntitySet<Block>,
    /// The open loops, each with the targets of its breaks.
    open_loops: Vec<(Loop, Pending)>,
    depth: usize,
    max_depth: usize,
}

impl<'a> Structurizer<'a, '_> {
    /// Appends `block` and all that is placed within and after it.
    fn append_region(&mut self, block: Block, out: &mut Statements<'a>) -> Pending {
        let Some(id) = self.loops.innermost(block).filter(|&id| self.loops.all[id].header == block)
        else {
            return self.append_block(block, out);
        };
        self.open_loops.push((id, Pending::new()));
        let (mut inside, mut leaving) = self.build_arm(|this, out| this.append_block(block, out));
        if leaving.iter().any(|&to| to != block) {
            if leaving.contains(&block) {
                self.selected.extend(leaving.iter().copied());
                inside.push(StructuredStatement::If(
                    Condition::Pending(block),
                    [Vec::new(), vec![StructuredStatement::Break]],
                ));
            } else {
                inside.push(StructuredStatement::Break);
            }
        }
        leaving.remove(&block);
        out.push(StructuredStatement::Loop(self.body.blocks[block].unroll, inside));
        let (_, breaks) = self.open_loops.pop().expect("pushed above");
        self.append_pending_blocks(
            &self.placement.after_loop[id],
            merge_pending(breaks, leaving),
            out,
        )
    }

    fn append_block(&mut self, block: Block, out: &mut Statements<'a>) -> Pending {
        out.push(StructuredStatement::Block(block));
        let pending = match &self.body.blocks[block].terminator {
            Terminator::Jump(edge) => self.append_edge(edge, out),
            Terminator::Branch(_, [if_true, if_false]) if if_true == if_false => {
                self.append_edge(if_true, out)
            }
            Terminator::Branch(condition, edges) => self.append_branch(*condition, edges, out),
            Terminator::Switch { selector, cases, edges } => {
                self.append_switch(*selector, cases, edges, out)
            }
            terminator @ (Terminator::Return(_) | Terminator::Unreachable) => {
                out.push(StructuredStatement::Return(terminator.operands()));
                Pending::new()
            }
        };
        self.append_pending_blocks(&self.placement.after_block[block], pending, out)
    }

    fn append_edge(&mut self, edge: &'a Edge, out: &mut Statements<'a>) -> Pending {
        out.push(StructuredStatement::PassBlockArguments(edge));
        if self.is_target_nested(edge) {
            return self.append_region(edge.to, out);
        }
        match self.open_loops.last_mut() {
            Some((id, _)) if self.loops.all[*id].header == edge.to => {
                out.push(StructuredStatement::Continue)
            }
            Some((id, breaks)) if !self.loops.contains(*id, edge.to) => {
                breaks.insert(edge.to);
                out.push(StructuredStatement::Break);
            }
            _ => return Pending::from([edge.to]),
        }
        Pending::new()
    }

    /// Whether the target is nested at this edge, which a back edge's never is.
    fn is_target_nested(&self, edge: &Edge) -> bool {
        self.placement.nested.contains(edge.to)
            && !self.open_loops.iter().any(|&(id, _)| self.loops.all[id].header == edge.to)
    }

    /// An arm that never falls through lets the other follow the `If`, which keeps nesting shallow.
    fn append_branch(
        &mut self,
        condition: Value,
        edges: &'a [Edge; 2],
        out: &mut Statements<'a>,
    ) -> Pending {
        let size = |edge: &Edge| {
            if self.is_target_nested(edge) { self.graph.dominated(edge.to).len() } else { 0 }
        };
        let small = usize::from(size(&edges[1]) <= size(&edges[0]));
        let mut arms = [Vec::new(), Vec::new()];
        let (first, second);
        (arms[small], first) = self.build_arm(|this, out| this.append_edge(&edges[small], out));
        if first.is_empty() {
            out.push(StructuredStatement::If(Condition::Value(condition), arms));
            return self.append_edge(&edges[1 - small], out);
        }
        (arms[1 - small], second) =
            self.build_arm(|this, out| this.append_edge(&edges[1 - small], out));
        out.push(StructuredStatement::If(Condition::Value(condition), arms));
        merge_pending(first, second)
    }

    fn append_switch(
        &mut self,
        selector: Value,
        cases: &[u64],
        edges: &'a [Edge],
        out: &mut Statements<'a>,
    ) -> Pending {
        let mut targets = vec![(&edges[cases.len()], Vec::new())];
        let mut arm_indices = FxHashMap::from_iter([(targets[0].0, 0)]);
        for (&case, edge) in cases.iter().zip(edges) {
            let arm_index = *arm_indices.entry(edge).or_insert(targets.len());
            targets.extend((arm_index == targets.len()).then(|| (edge, Vec::new())));
            targets[arm_index].1.push(case);
        }
        let (mut arms, mut pending) = (Vec::new(), Pending::new());
        for (edge, cases) in targets {
            let (statements, more) = self.build_arm(|this, out| this.append_edge(edge, out));
            arms.push((cases, statements));
            pending = merge_pending(pending, more);
        }
        out.push(StructuredStatement::Switch(selector, arms));
        pending
    }

    /// Appends `blocks` in order, each under a guard unless no other can be pending.
    fn append_pending_blocks(
        &mut self,
        blocks: &[Block],
        mut pending: Pending,
        out: &mut Statements<'a>,
    ) -> Pending {
        let mut unselected: Vec<_> =
            if blocks.is_empty() { Vec::new() } else { pending.iter().copied().collect() };
        for &block in blocks {
            pending.remove(&block);
            let more = if pending.is_empty() {
                unselected.clear();
                self.append_region(block, out)
            } else {
                self.selected.extend(unselected.drain(..));
                let (guarded, more) = self.build_arm(|this, out| this.append_region(block, out));
                out.push(StructuredStatement::If(Condition::Pending(block), [guarded, Vec::new()]));
                more
            };
            unselected.extend(&more);
            pending = merge_pending(pending, more);
        }
        pending
    }

    fn build_arm(
        &mut self,
        fill: impl FnOnce(&mut Self, &mut Statements<'a>) -> Pending,
    ) -> (Statements<'a>, Pending) {
        self.depth += 1;
        self.max_depth = self.max_depth.max(self.depth);
        let mut statements = Vec::new();
        let pending = fill(self, &mut statements);
        self.depth -= 1;
        (statements, pending)
    }
}
