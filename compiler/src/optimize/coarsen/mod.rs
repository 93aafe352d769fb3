//! Thread coarsening: one work-group runs several of the program's, interleaved by instruction.
//!
//! A short kernel on a large GPU is bound by memory latency, with one or two loads in flight per
//! thread. Coarsening multiplies those, shares each barrier, and computes once what is uniform
//! among a thread's work-items, such as a tile of a matrix. OpenCL allows any interleaving of
//! work-groups, so the result is the same.

mod build;
mod cost_model;
mod factor;
mod plan;

use crate::pipeline::{PassContext, PassResult, PassUnit};
use factor::CoarseningFactor;
use vulcl_ir::Op;

/// The coarsening factor of a shader, and the local objects that it replicates.
#[derive(Default)]
pub struct Coarsening {
    factor: CoarseningFactor,
    locals: Vec<ReplicatedObject>,
}

/// A local object with one replica for each work-group that stores different values in it.
struct ReplicatedObject {
    leaf: Op,
    count: usize,
    distance: u64,
}

impl Coarsening {
    /// On axes 0 and 1. A thread's work-items are one work-group apart.
    pub fn factor(&self) -> [u32; 2] {
        self.factor.0
    }

    /// The total size of the replicas of the object at `leaf`, if it has several.
    pub fn get_replicated_bytes(&self, leaf: Op) -> Option<u64> {
        self.find_object(leaf).filter(|copies| copies.count > 1).map(ReplicatedObject::total_bytes)
    }

    fn find_object(&self, leaf: Op) -> Option<&ReplicatedObject> {
        self.locals.iter().find(|copies| copies.leaf == leaf)
    }
}

impl ReplicatedObject {
    fn total_bytes(&self) -> u64 {
        self.distance * self.count as u64
    }
}

/// Coarsens the entry point, whose body must be compact, if the cost model finds a gain.
pub fn coarsen_threads(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let (body, variant) = (unit.entry_body_mut(), cx.get_variant());
    let choice = cost_model::choose_coarsening(body, cx.get_signature(), variant, cx);
    let Some((plan, coarsening)) = choice else { return Ok(false) };
    *body = build::build_coarsened_body(body, &plan, &coarsening, variant.local_size);
    unit.coarsening = coarsening;
    Ok(true)
}
