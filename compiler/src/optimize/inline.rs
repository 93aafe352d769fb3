//! Replaces calls by their callees, which are optimized first.
//!
//! Inlining enables SROA and address space inference, so it is the default. Beyond a size limit
//! calls remain. A kernel that is still too large is optimized again for size, and
//! `merge-calls` then handles its calls.

use crate::analysis::compute_expanded_size;
use crate::pipeline::PassContext;
use crate::transform_utils::{Copier, Rewrite, rewrite_insts};
use vulcl_ir::{Body, Flags, Function, Inlining, Op, Type};

/// A callee this small costs no more than its call.
const ALWAYS_INLINE_SIZE: usize = 12;
/// The size up to which a caller grows.
const MAX_CALLER_SIZE: usize = 100_000;
/// The size limit of an inlined callee when optimizing for size.
const MAX_SMALL_CALLEE_SIZE: u64 = 64;
/// Folding is unlikely to shrink a function this large so far that it is optimized for speed.
const MAX_EXPANDED_CALLER_SIZE: u64 = 1 << 20;
/// Passes replicate a pure call as if it were small, so its callee must be.
const MAX_PURE_FUNCTION_SIZE: usize = 400;
/// The limit of a SPIR-V function.
const MAX_PARAMS: usize = 255;

pub fn inline_calls(body: &mut Body, cx: PassContext) {
    let mut size = body.inst_count();
    let get_size = |callee| cx.get_optimized_function(callee).expanded_size;
    let inlines_large_callees =
        !cx.optimize_for_size && compute_expanded_size(body, get_size) <= MAX_EXPANDED_CALLER_SIZE;
    rewrite_insts(body, |b, call| {
        let Op::Call(id) = b.body[call].op else { return Rewrite::Keep };
        let (function, callee) = (&cx.program.functions[id], &cx.get_optimized_function(id).body);
        let growth = callee.inst_count() + callee.blocks.len();
        let fits = size + growth <= MAX_CALLER_SIZE
            && (inlines_large_callees || get_size(id) <= MAX_SMALL_CALLEE_SIZE);
        let is_profitable = growth <= ALWAYS_INLINE_SIZE || fits && should_inline(function, cx);
        // Only then can a descriptor be traced to a kernel argument.
        let binds_image = !cx.target.features.descriptor_indexing
            && callee.insts().any(|inst| matches!(inst.op, Op::Image(..)));
        if !is_profitable && !binds_image && function.params.len() <= MAX_PARAMS {
            b.body[call].flags.set(Flags::PURE_CALL, is_pure_function(callee));
            return Rewrite::Keep;
        }
        size += growth;
        let (args, returns) = (
            b.body[call].args.clone(),
            vec![function.returns; function.return_component_count.into()],
        );
        let results = Copier::between_functions(callee, b.location).inline_body(b, &args, &returns);
        if results.is_empty() { Rewrite::Remove } else { Rewrite::Replace(b.pack(&results)) }
    });
}

fn should_inline(function: &Function, cx: PassContext) -> bool {
    let takes_private_memory =
        function.params.iter().any(|ty| matches!(*ty, Type::PRIVATE | Type::GENERIC));

    match function.inlining {
        Inlining::Always => true,
        Inlining::Auto => cx.optimize || function.is_library,
        Inlining::Never => cx.optimize && takes_private_memory,
    }
}

/// `callee` is compact.
fn is_pure_function(callee: &Body) -> bool {
    callee.values.len() + callee.blocks.len() <= MAX_PURE_FUNCTION_SIZE
        && callee.values.values().all(|inst| match inst.op {
            Op::Builtin(_) | Op::Global(_) | Op::StackSlot(_) => false,
            op => op.is_pure() || op == Op::Param,
        })
}
