//! Validation of kernel parameters, and the signature that the host sees.

use super::{Declaration, KernelAttributes, Parameter, Sema, Spelling};
use crate::tree::FunctionId;
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Scalar, Type};
use vulcl_ir::{self as ir, ImageAccess, ParameterKind, Signature};

/// Programs cast local memory of small types to vectors.
const MIN_LOCAL_ALIGNMENT: u32 = 16;

impl Sema<'_> {
    pub(super) fn build_kernel_signature(
        &mut self,
        id: FunctionId,
        declared: &Declaration,
        attributes: KernelAttributes,
    ) -> Signature {
        let function = &self.tree.functions[id];
        let name = function.name().to_owned();
        if function.is_static {
            self.report_error(declared.span, "a kernel cannot be static");
        } else if function.prototype.returns != Type::Void {
            self.report_error(declared.span, "a kernel must return void");
        }
        Signature {
            name,
            parameters: declared
                .parameters
                .iter()
                .map(|parameter| self.check_kernel_parameter(parameter))
                .collect(),
            required_local_size: attributes.required_local_size,
            required_subgroup_size: attributes.required_subgroup_size,
            uses_intel_subgroups: false,
            required_subgroups: None,
            attributes: attributes.texts.join(" "),
            uniform_groups: self.dialect.options.requires_uniform_groups(),
        }
    }

    /// The type in `ty`, if any, whose size or meaning the host cannot know.
    pub(super) fn find_forbidden_parameter_type(&self, ty: QualifiedType) -> Option<&'static str> {
        match ty.ty {
            _ if ty.has(Qualifiers::POINTER_SIZED) => {
                Some("size_t, ptrdiff_t, intptr_t or uintptr_t")
            }
            Type::Number(Scalar::Bool, _) => Some("bool"),
            Type::Event => Some("event_t"),
            Type::Record(id) => self.tree.types.records[id].forbidden_kernel_parameter_type,
            _ => None,
        }
    }

    fn check_kernel_parameter(&mut self, parameter: &Parameter) -> ir::Parameter {
        let Parameter { name, span, ty, .. } = *parameter;
        if let Some(forbidden) = self.find_forbidden_parameter_type(ty) {
            let verb = if ty.ty.is_aggregate() { "hold a member of" } else { "have" };
            self.report_error(span, format!("a kernel parameter cannot {verb} type {forbidden}"));
        }
        let kind = self.classify_parameter(ty.ty).unwrap_or_else(|problem| {
            self.diagnostics.error(span, problem);
            ParameterKind::Global
        });
        let pointee = self.tree.types.pointee(ty.ty);
        ir::Parameter {
            name: name.map_or("", |name| self.spelling(name)).into(),
            type_name: self.format_parameter_type(parameter),
            kind,
            is_const: pointee.is_some_and(QualifiedType::is_read_only),
            is_restrict: pointee.is_some() && ty.has(Qualifiers::RESTRICT),
            is_volatile: pointee.is_some_and(|pointee| pointee.has(Qualifiers::VOLATILE)),
        }
    }

    fn classify_parameter(&self, ty: Type) -> Result<ParameterKind, &'static str> {
        let types = &self.tree.types;
        let (size, align) = (types.size(ty) as u32, types.layout(ty).align);
        let Some(pointee) = types.pointee(ty) else {
            return Ok(match ty {
                Type::Image(image)
                    if image.access == ImageAccess::ReadWrite
                        && !self.dialect.is_at_least_2_0() =>
                {
                    return Err("a read_write image needs -cl-std=CL2.0 or later");
                }
                Type::Image(image) => ParameterKind::Image {
                    dim: image.dim,
                    depth: image.depth,
                    access: image.access,
                },
                Type::Sampler => ParameterKind::Sampler,
                Type::Record(_) => ParameterKind::Aggregate { size, align },
                _ => ParameterKind::Value { size, component_count: ty.component_count() },
            });
        };
        match pointee.space() {
            _ if pointee.ty.is_pointer() && !self.dialect.is_at_least_2_0() => {
                Err("a kernel parameter cannot be a pointer to a pointer before -cl-std=CL2.0")
            }
            AddressSpace::Global => Ok(ParameterKind::Global),
            AddressSpace::Constant => Ok(ParameterKind::Constant),
            AddressSpace::Local => {
                Ok(ParameterKind::Local { align: types.align(pointee).max(MIN_LOCAL_ALIGNMENT) })
            }
            _ => Err(
                "a kernel's pointer parameter must point to the global, constant or local address space",
            ),
        }
    }

    /// The type as it was written, without qualifiers.
    fn format_parameter_type(&self, parameter: &Parameter) -> String {
        let (types, (base, spelling)) = (&self.tree.types, parameter.base);
        let (mut ty, mut stars) = (parameter.ty.ty, 0);
        while let Some(pointee) = types.pointee(ty).filter(|_| stars == 0 || ty != base) {
            (ty, stars) = (pointee.ty, stars + 1);
        }
        let name = match (spelling, ty) {
            (Spelling::Typedef(name), _) if ty == base => self.spelling(name).into(),
            (Spelling::Enum(tag), _) if ty == base => format!("enum {}", self.spelling(tag)),
            (_, Type::Image(image)) => image.name().into(),
            _ => types.name(ty),
        };
        name + &"*".repeat(stars)
    }
}
