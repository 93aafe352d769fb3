//! The language dialect that the version, the options and the device select.

use crate::types::{AddressSpace, Scalar, Type};
use crate::{Builtins, Features, Options};

/// Which OpenCL C a unit is written in.
#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    pub version: u32,
    pub options: &'a Options,
    pub features: &'a Features,
    pub builtins: Builtins,
    /// The library has its own attributes and fewer restrictions.
    pub in_library: bool,
}

impl<'a> Dialect<'a> {
    /// The unit that has no `builtins` is the library.
    pub fn new(options: &'a Options, features: &'a Features, builtins: Option<Builtins>) -> Self {
        let (in_library, builtins) = (builtins.is_none(), builtins.unwrap_or(Builtins::NONE));
        Dialect { version: options.version(), options, features, builtins, in_library }
    }

    /// Whether the device computes in this type.
    pub fn has_scalar(&self, scalar: Scalar) -> bool {
        !scalar.is_float() || self.features.target().float_behavior(scalar.ir()).is_some()
    }

    /// The extension that arithmetic on `ty` needs, if the device lacks it.
    pub fn describe_missing_type(&self, ty: Type) -> Option<&'static str> {
        let (Type::Number(scalar, _) | Type::Atomic(scalar)) = ty else { return None };
        (!self.has_scalar(scalar)).then_some(match scalar {
            Scalar::Half => "cl_khr_fp16, which this device lacks",
            _ => "cl_khr_fp64, which this device lacks; VULCL_FP64=emulate provides it in software",
        })
    }

    /// Whether it has the generic address space and program-scope global variables.
    pub fn is_at_least_2_0(&self) -> bool {
        self.version >= 200
    }

    /// Where an unqualified pointer points.
    pub fn default_address_space(&self) -> AddressSpace {
        if self.is_at_least_2_0() { AddressSpace::Generic } else { AddressSpace::Private }
    }
}
