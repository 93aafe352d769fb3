//! Reading, writing and asking about images.

use super::library::LibraryArgument;
use super::{Translated, Translator, ValueInstruction, single_value};
use crate::instruction::Operands;
use crate::types::{ImageType, Kind};
use crate::{Id, Result, error};
use spirv::{ImageChannelDataType, ImageOperands, Op as Spv};
use vulcl_ir::{self as ir, ImageAccess, ImageDim, Op, Value, Values};

/// What OpenCL adds to SPIR-V's numbers for channel orders and types.
const FIRST_ORDER: u64 = 0x10b0;
const FIRST_TYPE: u64 = 0x10d0;

impl Translator<'_, '_, '_> {
    pub(super) fn translate_image_operation(
        &mut self,
        instruction: &ValueInstruction,
    ) -> Translated {
        let &ValueInstruction { op, ref ty, operands, .. } = instruction;
        let results = match op {
            Spv::ImageRead | Spv::ImageFetch | Spv::ImageSampleExplicitLod => {
                return self.read_image(instruction).map(Some);
            }
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => {
                self.query_image_size(operands.get(0)?)?
            }
            Spv::ImageQueryOrder | Spv::ImageQueryFormat => {
                let (_, arguments) = self.get_image_arguments(operands.get(0)?)?;
                single_value(self.query_channel_format(op, &arguments[..1])?)
            }
            Spv::ConvertHandleToImageINTEL
            | Spv::ConvertHandleToSamplerINTEL
            | Spv::ConvertHandleToSampledImageINTEL => {
                return self.decode_handle(op, operands.get(0)?).map(Some);
            }
            Spv::ImageQueryLevels => single_value(self.b.constant(ir::Type::I32, 1)),
            _ => return Ok(None),
        };
        let to = ty.component_type()?.ty;
        self.map_components([&results], |this, [result]| this.b.resize(result, to, false)).map(Some)
    }

    pub(super) fn write_image(&mut self, operands: Operands) -> Result<()> {
        let (image, mut arguments) = self.get_image_arguments(operands.get(0)?)?;
        arguments.push(self.get_coordinates(image, operands.get(1)?)?);
        let texel = self.get_argument(operands.get(2)?, true)?.values;
        let write = |this: &mut Self, suffix: &str| {
            let arguments =
                [&arguments[..], &[this.create_numeric_argument(texel.clone(), suffix != "ui")]]
                    .concat();
            this.call_once(&format!("write_image{suffix}"), &arguments, ir::Type::Void, 0)
        };
        self.dispatch_on_channel_type(
            &arguments[..1],
            self.b.ty(texel[0]),
            operands.get_optional(3),
            write,
        )
        .map(drop)
    }

    /// A handle is the image itself, and holds its sampler if it has one.
    fn decode_handle(&mut self, op: Spv, id: Id) -> Result<Values> {
        let handle = self.get_integer(id, ir::Type::I64, false)?;
        let mut parts =
            Values::from_iter((op != Spv::ConvertHandleToSamplerINTEL).then_some(handle));
        if op != Spv::ConvertHandleToImageINTEL {
            parts.push(self.call_scalar(
                "vulcl_sampler",
                &[LibraryArgument::from_scalar("ulong", handle)],
                ir::Type::I32,
            )?);
        }
        Ok(parts)
    }

    fn read_image(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let &ValueInstruction { ref ty, operands, .. } = instruction;
        let (image, mut arguments) = self.get_image_arguments(operands.get(0)?)?;
        arguments.push(self.get_coordinates(image, operands.get(1)?)?);
        let channel = ty.component_type()?.ty;
        let read = |this: &mut Self, suffix: &str| {
            let components = this.call_once(
                &format!("read_image{suffix}"),
                &arguments,
                channel,
                if image.depth { 1 } else { 4 },
            )?;
            Ok(components.iter().copied().cycle().take(ty.scalar_count as usize).collect())
        };
        self.dispatch_on_channel_type(&arguments[..1], channel, operands.get_optional(2), read)
    }

    /// Runs `access` with the suffix of the function for a channel type. Where the module does not
    /// say whether integers are signed, the image's format decides.
    fn dispatch_on_channel_type(
        &mut self,
        image: &[LibraryArgument],
        channel: ir::Type,
        mask: Option<u32>,
        access: impl Fn(&mut Self, &str) -> Result<Values>,
    ) -> Result<Values> {
        let mask = ImageOperands::from_bits_retain(mask.unwrap_or(0));
        match channel {
            ir::Type::F32 => return access(self, "f"),
            ir::Type::F16 => return access(self, "h"),
            _ if mask.contains(ImageOperands::SIGN_EXTEND) => return access(self, "i"),
            _ if mask.contains(ImageOperands::ZERO_EXTEND) => return access(self, "ui"),
            _ => {}
        }
        let format = self.query_channel_format(Spv::ImageQueryFormat, image)?;
        let signed = self.b.binary_const(Op::ULe, format, ImageChannelDataType::SignedInt32 as u64);
        let [as_signed, as_unsigned, after] = [(); 3].map(|()| self.b.body.add_block(&[]));
        self.b.branch(signed, as_signed, as_unsigned);
        let mut results = Values::new();
        for (block, suffix) in [(as_signed, "i"), (as_unsigned, "ui")] {
            self.b.block = block;
            results = access(self, suffix)?;
            self.b.jump(after, &results);
        }
        self.b.block = after;
        Ok(results.iter().map(|_| self.b.body.add_param(after, channel)).collect())
    }

    /// An image, and its sampler if it comes with one.
    fn get_image_arguments(&mut self, id: Id) -> Result<(ImageType, Vec<LibraryArgument>)> {
        let operand = self.get_operand(id)?;
        let ty = operand.ty.get_member(0).map_or(operand.ty, |image| image.ty);
        let Kind::Image(image) = ty.kind else { return Err(error!("%{id} is not an image")) };
        let access = match image.access {
            ImageAccess::ReadOnly => "",
            ImageAccess::WriteOnly => "write_only ",
            ImageAccess::ReadWrite => "read_write ",
        };
        let names = [format!("{access}{}", image.name()), "sampler_t".into()];
        Ok((
            image,
            names
                .into_iter()
                .zip(operand.values)
                .map(|(name, value)| LibraryArgument::from_scalar(name, value))
                .collect(),
        ))
    }

    /// OpenCL C gives three coordinates as a vector of four.
    fn get_coordinates(&mut self, image: ImageType, id: Id) -> Result<LibraryArgument> {
        let mut components = self.get_argument(id, true)?.values;
        let unused = self.b.constant(self.b.ty(components[0]), 0);
        components.resize(image.dim.coordinate_count().next_power_of_two(), unused);
        Ok(self.create_numeric_argument(components, true))
    }

    fn query_channel_format(&mut self, op: Spv, image: &[LibraryArgument]) -> Result<Value> {
        let (name, first) = match op {
            Spv::ImageQueryOrder => ("get_image_channel_order", FIRST_ORDER),
            _ => ("get_image_channel_data_type", FIRST_TYPE),
        };
        let number = self.call_scalar(name, image, ir::Type::I32)?;
        Ok(self.b.binary_const(Op::Sub, number, first))
    }

    fn query_image_size(&mut self, id: Id) -> Result<Values> {
        let (image, arguments) = self.get_image_arguments(id)?;
        let extents: &[&str] = match image.dim {
            ImageDim::Buffer | ImageDim::D1 => &["width"],
            ImageDim::D1Array => &["width", "array_size"],
            ImageDim::D2 => &["width", "height"],
            ImageDim::D2Array => &["width", "height", "array_size"],
            ImageDim::D3 => &["width", "height", "depth"],
        };
        let query = |&extent: &&str| {
            let returns = if extent == "array_size" { ir::Type::I64 } else { ir::Type::I32 };
            self.call_scalar(&format!("get_image_{extent}"), &arguments[..1], returns)
        };
        extents.iter().map(query).collect()
    }
}
