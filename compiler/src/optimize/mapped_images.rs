//! Accesses the pixels of linear images as memory.
//!
//! A CPU's driver calls a function for each image operation, which takes several times as long as
//! the loads and conversions of a known format. The library has already clamped the coordinates.

use crate::MappedImage;
use crate::analysis::find_image_argument;
use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Body, Builder, DispatchParameter, ImageDim, ImageOp, Inst, Op, Texel, Type, Value};

pub fn access_mapped_images(body: &mut Body, cx: PassContext) {
    rewrite_insts(body, |b, value| {
        let Op::Image(op, ImageDim::D2, Texel::Float) = b.body[value].op else {
            return Rewrite::Keep;
        };
        let args = b.body[value].args.clone();
        let argument = find_image_argument(b.body, args[0], cx.get_signature());
        let images = &cx.get_variant().mapped_images;
        let Some(&image) = images.iter().find(|image| Some(image.argument) == argument) else {
            return Rewrite::Keep;
        };
        match (op, &args[1..]) {
            (ImageOp::Fetch, &[x, y]) => Rewrite::Replace(load_color(b, image, [x, y])),
            // On such a device, the library samples only the centers of pixels.
            (ImageOp::Sample, &[_, x, y]) if !cx.target.features.filters_images => {
                let position = [x, y].map(|center| build_index(b, center));
                Rewrite::Replace(load_color(b, image, position))
            }
            (ImageOp::Write, &[x, y, ref channels @ ..]) => {
                store_pixel(b, image, [x, y], &channels[..image.channel_count.into()]);
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        }
    });
}

/// The index of the pixel with this `center`, which the library has usually computed from it.
fn build_index(b: &mut Builder, center: Value) -> Value {
    if let (Op::FAdd, &[converted, _]) = (b.body[center].op, &b.body[center].args[..])
        && b.body[converted].op == Op::SToF
    {
        return b.body[converted].args[0];
    }
    b.op(Op::FToS, Type::I32, &[center])
}

/// The type that holds a whole normalized pixel.
fn get_packed_type(image: MappedImage) -> Type {
    match image.channel_count {
        1 => Type::I8,
        2 => Type::I16,
        _ => Type::I32,
    }
}

fn build_pixel_address(b: &mut Builder, image: MappedImage, [x, y]: [Value; 2]) -> Value {
    let mut get_parameter = |parameter, ty| b.op(Op::DispatchParameter(parameter), ty, &[]);
    let start = get_parameter(DispatchParameter::ImageAddress(image.argument), Type::I64);
    let pitch = get_parameter(DispatchParameter::ImageRowPitch(image.argument), Type::I32);
    let row = b.binary(Op::Mul, y, pitch);
    let column = b.binary_const(Op::Mul, x, image.get_pixel_bytes().into());
    let offset = b.binary(Op::Add, row, column);
    let offset = b.resize(offset, Type::I64, false);
    b.binary(Op::Add, start, offset)
}

fn build_float(b: &mut Builder, value: f32) -> Value {
    b.constant(Type::F32, value.to_bits().into())
}

fn load_color(b: &mut Builder, image: MappedImage, position: [Value; 2]) -> Value {
    let address = build_pixel_address(b, image, position);
    let load = Op::Load(image.get_pixel_bytes().into());
    let mut color = [0.0, 0.0, 0.0, 1.0].map(|default| build_float(b, default));
    let channels = &mut color[..image.channel_count.into()];
    if image.is_normalized {
        let pixel = b.op(load, get_packed_type(image), &[address]);
        let (pixel, scale) = (b.resize(pixel, Type::I32, false), build_float(b, 1.0 / 255.0));
        for (index, channel) in (0..).zip(channels) {
            let shifted = b.binary_const(Op::LShr, pixel, 8 * index);
            let byte = b.binary_const(Op::And, shifted, 0xff);
            let byte = b.op(Op::SToF, Type::F32, &[byte]);
            *channel = b.binary(Op::FMul, byte, scale);
        }
    } else {
        let component_count = image.channel_count;
        let pixel = b.push(Inst { component_count, ..Inst::new(load, Type::F32, &[address]) });
        channels.copy_from_slice(&b.unpack(pixel));
    }
    if image.is_bgra {
        color.swap(0, 2);
    }
    b.pack(&color)
}

/// `channels` are in memory order.
fn store_pixel(b: &mut Builder, image: MappedImage, position: [Value; 2], channels: &[Value]) {
    let pixel = if image.is_normalized {
        let [zero, one, scale] = [0.0, 1.0, 255.0].map(|value| build_float(b, value));
        let mut pixel = b.constant(Type::I32, 0);
        for (index, &channel) in (0..).zip(channels) {
            let nonnegative = b.binary(Op::FMax, channel, zero);
            let saturated = b.binary(Op::FMin, nonnegative, one);
            let scaled = b.binary(Op::FMul, saturated, scale);
            let rounded = b.op(Op::RoundToEven, Type::F32, &[scaled]);
            let byte = b.op(Op::FToS, Type::I32, &[rounded]);
            let shifted = b.binary_const(Op::Shl, byte, 8 * index);
            pixel = b.binary(Op::Or, pixel, shifted);
        }
        b.resize(pixel, get_packed_type(image), false)
    } else {
        b.pack(channels)
    };
    let address = build_pixel_address(b, image, position);
    b.op(Op::Store(image.get_pixel_bytes().into()), Type::Void, &[address, pixel]);
}
