//! Splits a switch that has more cases than SPIR-V allows into a chain of switches.

use crate::pipeline::PassContext;
use vulcl_ir::{Body, Terminator};

const MAX_CASES: usize = 4096;

pub fn split_long_switches(body: &mut Body, _: PassContext) {
    for mut block in body.blocks.keys() {
        loop {
            let next = body.blocks.next_key();
            let Terminator::Switch { selector, cases, edges } = &mut body.blocks[block].terminator
            else {
                break;
            };
            if cases.len() <= MAX_CASES {
                break;
            }
            let rest = Terminator::Switch {
                selector: *selector,
                cases: cases.split_off(MAX_CASES),
                edges: edges.split_off(MAX_CASES),
            };
            edges.push(next.into());
            block = body.add_block(&[]);
            body.blocks[block].terminator = rest;
        }
    }
}
