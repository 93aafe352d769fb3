//! Built-in variables, which are OpenCL C's work-item functions.

use super::Translator;
use super::library::LibraryArgument;
use crate::types::Type;
use crate::{Result, error};
use spirv::BuiltIn;
use vulcl_ir::{self as ir, Values};

enum Shape {
    /// A `size_t` for each axis.
    Axes,
    Size,
    Uint,
    Ballot,
}

fn map_built_in(built_in: BuiltIn) -> Option<(&'static str, Shape)> {
    use Shape::*;
    Some(match built_in {
        BuiltIn::GlobalInvocationId => ("get_global_id", Axes),
        BuiltIn::LocalInvocationId => ("get_local_id", Axes),
        BuiltIn::WorkgroupId => ("get_group_id", Axes),
        BuiltIn::GlobalSize => ("get_global_size", Axes),
        BuiltIn::GlobalOffset => ("get_global_offset", Axes),
        BuiltIn::WorkgroupSize => ("get_local_size", Axes),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", Axes),
        BuiltIn::NumWorkgroups => ("get_num_groups", Axes),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", Size),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", Size),
        BuiltIn::WorkDim => ("get_work_dim", Uint),
        BuiltIn::SubgroupSize => ("get_sub_group_size", Uint),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", Uint),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", Uint),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", Uint),
        BuiltIn::SubgroupId => ("get_sub_group_id", Uint),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", Uint),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", Ballot),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", Ballot),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", Ballot),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", Ballot),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", Ballot),
        _ => return None,
    })
}

impl Translator<'_, '_, '_> {
    /// The value of a variable, or its first components, as a `ty`.
    pub(super) fn load_built_in(&mut self, built_in: BuiltIn, ty: &Type) -> Result<Values> {
        let (name, shape) = map_built_in(built_in)
            .ok_or_else(|| error!("the built-in {built_in:?} is not supported"))?;
        let values = match shape {
            Shape::Axes => {
                let axis = |axis| {
                    let axis =
                        LibraryArgument::from_scalar("uint", self.b.constant(ir::Type::I32, axis));
                    self.call_scalar(name, &[axis], ir::Type::I64)
                };
                (0..ty.scalar_count.min(3)).map(axis).collect::<Result<_>>()?
            }
            Shape::Size => self.call_once(name, &[], ir::Type::I64, 1)?,
            Shape::Uint => self.call_once(name, &[], ir::Type::I32, 1)?,
            Shape::Ballot => self.call_once(name, &[], ir::Type::I32, 4)?,
        };
        let components = values.into_iter().zip(ty.collect_scalars()?);
        Ok(components.map(|(value, (scalar, _))| self.b.resize(value, scalar.ty, false)).collect())
    }
}
