//! Splits unaligned loads and stores into aligned ones, and turns pointer-typed ones into integer
//! ones.

use crate::analysis::KnownBits;
use crate::analysis::get_accessed_type;
use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Body, Op, Type, Values};

pub fn split_unaligned_accesses(body: &mut Body, cx: PassContext) {
    let mut known = KnownBits::new(cx);
    rewrite_insts(body, |b, value| {
        let (Op::Load(claimed) | Op::Store(claimed)) = b.body[value].op else {
            return Rewrite::Keep;
        };
        let access = b.body[value].clone();
        let (pointer, ty) = (access.args[0], get_accessed_type(b.body, &access));
        if u32::from(claimed) >= ty.bytes() && ty.space().is_none() {
            return Rewrite::Keep;
        }
        let align = known.get_alignment(b.body, pointer).max(claimed.into());
        let piece = Type::int(align.min(ty.bytes()));
        let offsets = (0..ty.bytes()).step_by(piece.bytes() as usize);
        if let Some(&stored) = access.args.get(1) {
            for offset in offsets {
                let part = b.gather_bytes(&[stored], offset, piece);
                b.store(part, pointer, offset.into(), align, access.flags);
            }
            return Rewrite::Remove;
        }
        let parts: Values = offsets
            .map(|offset| b.load(piece, pointer, offset.into(), align, access.flags))
            .collect();
        Rewrite::Replace(b.gather_bytes(&parts, 0, ty))
    });
}
