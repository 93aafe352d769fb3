//! Control-flow analyses: block order, predecessors, dominators and loops.
//!
//! Dominators follow Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".

use crate::{Block, Body, entity};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

const UNREACHABLE: u32 = u32::MAX;

#[derive(Clone)]
struct BlockNode {
    rpo_index: u32,
    /// Once per edge, in order.
    predecessors: SmallVec<Block, 2>,
    dominator: Option<Block>,
    children: SmallVec<Block, 2>,
    /// The blocks that it dominates, as a range of [`ControlFlowGraph::tree_order`].
    subtree: std::ops::Range<u32>,
}

/// The reachable blocks of a body and their dominator tree. It does not track later changes.
pub struct ControlFlowGraph {
    /// Reverse post-order: a block comes after its predecessors, except along back edges.
    pub order: Vec<Block>,
    /// A pre-order of the dominator tree, which also has definitions before uses.
    pub tree_order: Vec<Block>,
    nodes: SecondaryMap<Block, BlockNode>,
}

impl ControlFlowGraph {
    pub fn new(body: &Body) -> ControlFlowGraph {
        let (predecessors, children) = Default::default();
        let unreached = BlockNode {
            rpo_index: UNREACHABLE,
            predecessors,
            dominator: None,
            children,
            subtree: 0..0,
        };
        let mut nodes = SecondaryMap::with_default(unreached);
        nodes.resize(body.blocks.len());
        let order = compute_reverse_post_order(body);
        for (index, &block) in order.iter().enumerate() {
            nodes[block].rpo_index = index as u32;
            for successor in body.successors(block) {
                nodes[successor].predecessors.push(block);
            }
        }
        let mut graph = ControlFlowGraph { order, tree_order: Vec::new(), nodes };
        graph.find_dominators();
        graph.number_dominator_tree();
        graph
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rpo_index(block) != UNREACHABLE
    }

    /// A block's index in [`Self::order`].
    pub fn rpo_index(&self, block: Block) -> u32 {
        self.nodes[block].rpo_index
    }

    /// The source of each edge that leads to `block`.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    /// Whether a back edge leads to `block`.
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors(block)
            .last()
            .is_some_and(|&last| self.rpo_index(last) >= self.rpo_index(block))
    }

    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block].dominator
    }

    /// The blocks that `block` dominates immediately, in order.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.nodes[block].children
    }

    /// The blocks that `block` dominates, itself first.
    pub fn dominated(&self, block: Block) -> &[Block] {
        let subtree = &self.nodes[block].subtree;
        &self.tree_order[subtree.start as usize..subtree.end as usize]
    }

    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        self.nodes[upper].subtree.contains(&self.nodes[lower].subtree.start)
    }

    pub fn find_common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let deeper = if self.rpo_index(a) > self.rpo_index(b) { &mut a } else { &mut b };
            *deeper = self.nodes[*deeper].dominator.expect("only the entry has no dominator");
        }
        a
    }

    fn find_dominators(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 1..self.order.len() {
                let block = self.order[index];
                let is_known = |&from: &Block| {
                    self.rpo_index(from) == 0 || self.nodes[from].dominator.is_some()
                };
                // Deepest first, so that a long chain of exits to one block is walked once.
                let known = self.predecessors(block).iter().rev().copied().filter(is_known);
                let dominator = known.reduce(|a, b| self.find_common_dominator(a, b));
                changed |=
                    std::mem::replace(&mut self.nodes[block].dominator, dominator) != dominator;
            }
        }
    }

    fn number_dominator_tree(&mut self) {
        let mut sizes = SecondaryMap::with_default(1u32);
        for &block in self.order.iter().rev() {
            if let Some(dominator) = self.nodes[block].dominator {
                sizes[dominator] += sizes[block];
            }
        }
        self.tree_order = self.order.clone();
        for &block in &self.order {
            let start = self.nodes[block].dominator.map_or(0, |dominator| {
                let parent = &self.nodes[dominator];
                let start = parent
                    .children
                    .last()
                    .map_or(parent.subtree.start + 1, |&sibling| self.nodes[sibling].subtree.end);
                self.nodes[dominator].children.push(block);
                start
            });
            self.nodes[block].subtree = start..start + sizes[block];
            self.tree_order[start as usize] = block;
        }
    }
}

fn compute_reverse_post_order(body: &Body) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::with_capacity(body.blocks.len());
    let mut order = Vec::new();
    let mut path = vec![(body.entry(), body.successors(body.entry()))];
    while let Some((block, successors)) = path.last_mut() {
        match successors.next_back() {
            Some(next) if seen[next] => {}
            Some(next) => {
                seen[next] = true;
                path.push((next, body.successors(next)));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

entity!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// Its blocks and those of inner loops, in order.
    pub blocks: Vec<Block>,
}

/// The natural loops of a reducible graph, inner before outer.
pub struct Loops {
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Loops {
    pub fn new(graph: &ControlFlowGraph) -> Loops {
        let mut loops = Loops { all: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in graph.order.iter().rev().filter(|&&block| graph.is_loop_header(block)) {
            loops.discover_loop(graph, header);
        }
        for &block in &graph.order {
            let mut enclosing = loops.innermost[block];
            while let Some(id) = enclosing {
                loops.all[id].blocks.push(block);
                enclosing = loops.all[id].parent;
            }
        }
        loops
    }

    /// Walks back from the latches, stepping over inner loops.
    fn discover_loop(&mut self, graph: &ControlFlowGraph, header: Block) {
        let id = self.all.push(LoopData { header, parent: None, blocks: Vec::new() });
        self.innermost[header] = Some(id);
        let mut worklist: Vec<_> = graph
            .predecessors(header)
            .iter()
            .copied()
            .filter(|&from| graph.dominates(header, from))
            .collect();
        while let Some(block) = worklist.pop() {
            match self.enclosing_loops(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    worklist.extend(graph.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.all[inner].parent = Some(id);
                    worklist.extend(graph.predecessors(self.all[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// The loops that contain `block`, innermost first.
    pub fn enclosing_loops(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that contain no other loop.
    pub fn innermost_loops(&self) -> impl Iterator<Item = Loop> {
        self.all.keys().filter(|&id| {
            self.all[id].blocks.iter().all(|&block| self.innermost[block] == Some(id))
        })
    }

    /// The blocks of a loop that have a successor outside it, in order.
    pub fn exiting_blocks(&self, body: &Body, id: Loop) -> impl Iterator<Item = Block> {
        let blocks = self.all[id].blocks.iter().copied();
        blocks.filter(move |&block| body.successors(block).any(|to| !self.contains(id, to)))
    }

    /// The predecessors of a loop's header that are outside the loop.
    pub fn entering_blocks(
        &self,
        graph: &ControlFlowGraph,
        id: Loop,
    ) -> impl Iterator<Item = Block> {
        let predecessors = graph.predecessors(self.all[id].header).iter().copied();
        predecessors.filter(move |&block| !self.contains(id, block))
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.enclosing_loops(block).any(|other| other == id)
    }
}
