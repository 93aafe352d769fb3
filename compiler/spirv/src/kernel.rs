//! The signatures of entry points. A kernel has exactly its entry point's parameters, used or not.

use crate::instruction::Operands;
use crate::limits::MAX_ARGUMENT_BYTES;
use crate::reader::{self, Reader};
use crate::types::{self, Kind, Type, get_scalar_name};
use crate::{Result, error};
use rustc_hash::FxHashSet;
use spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, StorageClass};
use vulcl_ir::{Kernel, Parameter, ParameterKind, Signature, Space};

impl Reader<'_> {
    pub fn add_kernels(&mut self) -> Result<()> {
        let mut names = FxHashSet::default();
        for entry_point in std::mem::take(&mut self.entry_points) {
            let name = entry_point.read_string(2).0;
            if !names.insert(name.clone()) {
                return Err(error!("two entry points are named '{name}'"));
            }
            let kernel = self
                .read_kernel(&name, entry_point)
                .map_err(|error| error!("kernel '{name}': {error}"))?;
            self.module.kernels.push(kernel);
        }
        Ok(())
    }

    fn read_kernel(&mut self, name: &str, entry_point: Operands) -> Result<Kernel> {
        let id = entry_point.get(1)?;
        let (function, source) = self.import_function(id)?;
        if entry_point.get(0)? != ExecutionModel::Kernel as u32 {
            return Err(error!("the execution model is not Kernel"));
        }
        if source.code.is_empty() || !matches!(source.returns.kind, Kind::Empty) {
            return Err(error!("an entry point must have a body and return void"));
        }
        let modes = self.modes.get(&id).cloned().unwrap_or_default();
        self.consume_fuel((source.parameters.len() + modes.len()) as u64)?;
        let parameters =
            source.parameters.iter().map(|parameter| self.read_kernel_parameter(parameter));
        let mut signature = Signature {
            name: name.into(),
            parameters: parameters.collect::<Result<_>>()?,
            uniform_groups: self.options.uniform_groups,
            ..Signature::default()
        };
        let bytes =
            signature.parameters.iter().map(|each| u64::from(each.kind.argument_bytes().max(1)));
        if bytes.sum::<u64>() > MAX_ARGUMENT_BYTES {
            return Err(error!("the arguments exceed the limit of {MAX_ARGUMENT_BYTES} bytes"));
        }
        modes.into_iter().try_for_each(|mode| self.apply_execution_mode(mode, &mut signature))?;
        Ok(Kernel { function, signature })
    }

    fn apply_execution_mode(&self, operands: Operands, signature: &mut Signature) -> Result<()> {
        let mode = operands.get_enumerant(0, ExecutionMode::from_u32)?;
        let size = |index| {
            let size = match mode {
                ExecutionMode::LocalSizeId | ExecutionMode::SubgroupsPerWorkgroupId => {
                    self.get_integer_constant(operands.get(index)?)?
                }
                _ => operands.get(index)?.into(),
            };
            let size = u32::try_from(size).ok().filter(|&size| size > 0);
            size.ok_or_else(|| error!("{mode:?} is out of range"))
        };
        match mode {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => {
                signature.required_local_size = Some([size(1)?, size(2)?, size(3)?]);
            }
            ExecutionMode::SubgroupSize => signature.required_subgroup_size = Some(size(1)?),
            ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId => {
                signature.required_subgroups = Some(size(1)?);
            }
            ExecutionMode::Initializer
            | ExecutionMode::Finalizer
            | ExecutionMode::RoundingModeRTZ => {
                return Err(error!("the execution mode {mode:?} is not supported"));
            }
            _ => {}
        }
        Ok(())
    }

    fn read_kernel_parameter(&self, parameter: &reader::Parameter) -> Result<Parameter> {
        let &reader::Parameter { id, ref ty, by_value } = parameter;
        let name = self.annotations.name(id).unwrap_or_default();
        let reject = || error!("parameter %{id} has a type that is invalid for a kernel");
        let aggregate = |ty: &Type| {
            let size = u32::try_from(ty.size).map_err(|_| reject())?;
            Ok(ParameterKind::Aggregate {
                size,
                align: self.annotations.get_alignment(id, ty.align),
            })
        };
        let (kind, type_name) = match ty.kind {
            Kind::Pointer(class, _) => {
                let pointee = self.get_pointee(ty)?;
                let kind = match types::map_storage_class(class) {
                    Space::Private if by_value => aggregate(&pointee)?,
                    Space::Global if class == StorageClass::UniformConstant => {
                        ParameterKind::Constant
                    }
                    Space::Global => ParameterKind::Global,
                    // Producers often call any local memory bytes, so assume the widest scalars.
                    Space::Local => ParameterKind::Local {
                        align: self.annotations.get_alignment(id, pointee.align.max(16)),
                    },
                    Space::Private | Space::Generic => return Err(reject()),
                };
                (kind, format_type_name(&pointee) + if by_value { "" } else { "*" })
            }
            Kind::Image(image @ types::ImageType { dim, depth, access }) => {
                (ParameterKind::Image { dim, depth, access }, image.name())
            }
            Kind::Sampler => (ParameterKind::Sampler, "sampler_t".into()),
            _ if ty.is_aggregate() => (aggregate(ty)?, format_type_name(ty)),
            _ => {
                let component = ty
                    .component_type()
                    .ok()
                    .filter(|component| component.ty.is_int() || component.ty.is_float());
                component
                    .filter(|component| !component.has_nonstandard_width())
                    .ok_or_else(reject)?;
                (
                    ParameterKind::Value {
                        size: ty.size as u32,
                        component_count: ty.scalar_count as u8,
                    },
                    format_type_name(ty),
                )
            }
        };
        let has = |attribute| self.annotations.has_attribute(id, attribute);
        let is_pointer = matches!(ty.kind, Kind::Pointer(..)) && !by_value;
        Ok(Parameter {
            name,
            type_name,
            kind,
            is_const: kind == ParameterKind::Constant
                || is_pointer && has(FunctionParameterAttribute::NoWrite),
            is_restrict: is_pointer && has(FunctionParameterAttribute::NoAlias),
            is_volatile: is_pointer && self.annotations.has(id, Decoration::Volatile),
        })
    }
}

/// SPIR-V keeps neither the sign of an integer nor, reliably, the name of a structure.
fn format_type_name(ty: &Type) -> String {
    match (&ty.kind, ty.component_type()) {
        (Kind::Vector(_, length), Ok(component)) => {
            format!("{}{length}", get_scalar_name(component.ty, true))
        }
        (Kind::Scalar(scalar), _) => get_scalar_name(scalar.ty, true).into(),
        (Kind::Struct { .. } | Kind::Array(..), _) => "struct".into(),
        _ => "void".into(),
    }
}
