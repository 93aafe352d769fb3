//! Replaces switches by binary searches, for `MISCOMPILES_SWITCHES_ON_ONE_VALUE`.
//!
//! NVIDIA's driver tracks in software which work-items are converged. It computes the mask of a
//! switch once for each selector, and reuses it in switches that the first one does not dominate.
//! That has been seen only in functions that the driver does not inline.

use crate::pipeline::PassContext;
use vulcl_ir::{Block, Body, Builder, Edge, Op, Terminator, Value};

pub fn lower_switches(body: &mut Body, _: PassContext) {
    for block in body.blocks.keys() {
        if let Terminator::Switch { selector, cases, mut edges } =
            body.blocks[block].terminator.clone()
        {
            let default = edges.pop().expect("a switch has a default edge");
            let mut cases = Vec::from_iter(cases.into_iter().zip(edges));
            cases.sort_by_key(|case| case.0);
            build_search(body, block, selector, &cases, &default);
        }
    }
}

/// Terminates `block` with a search of `cases`, which are sorted.
fn build_search(
    body: &mut Body,
    block: Block,
    selector: Value,
    cases: &[(u64, Edge)],
    default: &Edge,
) {
    let (op, bits, [if_true, if_false]) = match cases {
        [] => return body.blocks[block].terminator = Terminator::Jump(default.clone()),
        [(bits, edge)] => (Op::Eq, *bits, [edge.clone(), default.clone()]),
        _ => {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let edges = [lower, upper].map(|half| {
                let child = body.add_block(&[]);
                build_search(body, child, selector, half, default);
                child.into()
            });
            (Op::ULt, upper[0].0, edges)
        }
    };
    let mut b = Builder::at(block, body);
    let condition = b.binary_const(op, selector, bits);
    b.branch(condition, if_true, if_false);
}
