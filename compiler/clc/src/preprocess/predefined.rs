//! The predefined macros. A name is looked up when a source first uses it, so the rest cost nothing.

use crate::{Features, Options};
use std::f64::consts;
use vulcl_ir::{TargetQuery, Type, fence};

/// What follows the name in the macro's `#define`, if it has one.
pub(super) fn find_definition(
    name: &str,
    options: &Options,
    features: &Features,
) -> Option<String> {
    let (target, version) = (features.target(), options.version());
    let flag = |holds: bool| holds.then(|| "1".to_string());
    let body = match name {
        "kernel_exec" | "__kernel_exec" => {
            let hints = "work_group_size_hint(X, 1, 1), vec_type_hint(T)";
            return Some(format!("(X, T) __kernel __attribute__(({hints}))"));
        }
        _ if name.starts_with("cl_") || name.starts_with("cles_") => flag(features.has(name)),
        _ if !name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_') => None,
        "ATOMIC_VAR_INIT" if version >= 200 => return Some("(x) (x)".into()),
        "ATOMIC_FLAG_INIT" if version >= 200 => Some("0".into()),
        "__opencl_c_int64" => flag(true),
        _ if name.starts_with("__opencl_c_integer_dot") => flag(features.has(name)),
        _ if name.starts_with("__opencl_c_") => flag(version >= 200 && features.has(name)),
        "__OPENCL_VERSION__" => Some(target.features.opencl_version.to_string()),
        "__OPENCL_C_VERSION__" => Some(version.to_string()),
        // Programs select their inline PTX by it, so it belongs to NVIDIA's identity.
        "__NV_CL_C_VERSION" => features.has("cl_nv_compiler_options").then(|| version.to_string()),
        "__EMBEDDED_PROFILE__" => flag(target.features.embedded),
        "__IMAGE_SUPPORT__" => flag(target.features.images),
        "__FAST_RELAXED_MATH__" => flag(options.fast_relaxed_math),
        "__FINITE_MATH_ONLY__" => Some(u8::from(options.finite_math_only).to_string()),
        "FP_FAST_FMA_HALF" => flag(target.evaluate_query(TargetQuery::FusedFma(Type::F16))),
        "FP_FAST_FMAF" => flag(target.evaluate_query(TargetQuery::FusedFma(Type::F32))),
        "FP_FAST_FMA" => flag(target.evaluate_query(TargetQuery::FusedFma(Type::F64))),
        _ if name.starts_with("M_") => find_math_constant(name),
        _ if name.starts_with("CLK_") => find_enumerant(&name[4..]).map(|value| value.to_string()),
        _ if name.starts_with("DBL_") && target.features.double.is_none() => None,
        _ if name.starts_with("HALF_") && target.features.half.is_none() => None,
        _ => find_constant_macro(name).map(String::from).or_else(|| find_integer_type_macro(name)),
    };
    body.map(|body| format!(" {body}"))
}

fn find_constant_macro(name: &str) -> Option<&'static str> {
    Some(match name {
        "__vulcl__" | "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__STDC__" => "1",
        "__STDC_VERSION__" => "199901L",
        // C allows any valid date. A fixed one lets equal sources give equal programs.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "__BYTE_ORDER__" | "__ORDER_LITTLE_ENDIAN__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" | "__SIZEOF_LONG__" => "8",
        "__SIZEOF_LONG_LONG__" | "__SIZEOF_PTRDIFF_T__" | "__SIZEOF_DOUBLE__" => "8",
        "__SIZEOF_INT__" | "__SIZEOF_FLOAT__" => "4",
        "__SIZEOF_SHORT__" => "2",
        "__ATOMIC_RELAXED" => "0",
        "__ATOMIC_CONSUME" => "1",
        "__ATOMIC_ACQUIRE" => "2",
        "__ATOMIC_RELEASE" => "3",
        "__ATOMIC_ACQ_REL" => "4",
        "__ATOMIC_SEQ_CST" => "5",
        "__ROUNDING_MODE__" => "rte",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "NULL" => "((void*)0)",

        "CHAR_BIT" | "__CHAR_BIT__" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-128)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32768)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647-1)",
        "UINT_MAX" => "0xffffffff",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL-1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",

        "INFINITY" | "HUGE_VALF" => "(__builtin_inff())",
        "HUGE_VAL" => "(__builtin_inf())",
        "NAN" => "(__builtin_nanf(\"\"))",
        "HALF_RADIX" | "FLT_RADIX" | "DBL_RADIX" => "2",

        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1p-14h",
        "HALF_EPSILON" => "0x1p-10h",

        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_MAX" | "MAXFLOAT" | "__FLT_MAX__" => "0x1.fffffep127f",
        "FLT_MIN" | "__FLT_MIN__" => "0x1p-126f",
        "FLT_EPSILON" | "__FLT_EPSILON__" => "0x1p-23f",

        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_MAX" | "__DBL_MAX__" => "0x1.fffffffffffffp1023",
        "DBL_MIN" | "__DBL_MIN__" => "0x1p-1022",
        "DBL_EPSILON" | "__DBL_EPSILON__" => "0x1p-52",
        _ => return None,
    })
}

/// clang's macros for the type, maximum and width of integer types, such as `__UINT32_TYPE__`.
fn find_integer_type_macro(name: &str) -> Option<String> {
    let (name, property) = name.strip_circumfix("__", "__")?.rsplit_once('_')?;
    let unsigned_name = if name == "SIZE" { Some("INTPTR") } else { name.strip_prefix('U') };
    let (keyword, bits) =
        match unsigned_name.unwrap_or(name).replace("_LEAST", "").replace("_FAST", "").as_str() {
            "INT8" | "SCHAR" => ("char", 8),
            "INT16" | "SHRT" => ("short", 16),
            "INT32" | "INT" | "WCHAR" => ("int", 32),
            "INT64" | "LONG" | "LONG_LONG" | "INTMAX" | "INTPTR" | "PTRDIFF" => ("long", 64),
            _ => return None,
        };
    let is_signed = unsigned_name.is_none();
    let suffix =
        [if is_signed || bits < 32 { "" } else { "U" }, if bits == 64 { "L" } else { "" }].concat();
    Some(match property {
        "TYPE" if is_signed => keyword.into(),
        "TYPE" => format!("unsigned {keyword}"),
        "MAX" => format!("{}{suffix}", u64::MAX >> (64 - bits + u32::from(is_signed))),
        "WIDTH" => bits.to_string(),
        _ => return None,
    })
}

/// The `M_` constants. Without doubles, the unsuffixed ones become floats like any literal.
fn find_math_constant(name: &str) -> Option<String> {
    let (name, suffix) = match name.rsplit_once('_')? {
        (name, "F") => (name, "f"),
        (name, "H") => (name, "h"),
        _ => (name, ""),
    };
    let value = match name {
        "M_E" => consts::E,
        "M_LOG2E" => consts::LOG2_E,
        "M_LOG10E" => consts::LOG10_E,
        "M_LN2" => consts::LN_2,
        "M_LN10" => consts::LN_10,
        "M_PI" => consts::PI,
        "M_PI_2" => consts::FRAC_PI_2,
        "M_PI_4" => consts::FRAC_PI_4,
        "M_1_PI" => consts::FRAC_1_PI,
        "M_2_PI" => consts::FRAC_2_PI,
        "M_2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "M_SQRT2" => consts::SQRT_2,
        "M_SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

/// The value of a name that follows `CLK_`.
fn find_enumerant(name: &str) -> Option<u64> {
    /// The host API numbers these in order.
    const CHANNEL_ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx \
        DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
    const CHANNEL_TYPES: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 \
        UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
        UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2";
    let find = |names: &str, first: u64| {
        names.split(' ').zip(first..).find(|&(n, _)| n == name).map(|(_, value)| value)
    };
    Some(match name {
        "LOCAL_MEM_FENCE" => fence::LOCAL,
        "GLOBAL_MEM_FENCE" => fence::GLOBAL,
        "IMAGE_MEM_FENCE" => fence::IMAGE,
        "NORMALIZED_COORDS_FALSE" | "ADDRESS_NONE" => 0,
        "NORMALIZED_COORDS_TRUE" => 1,
        "ADDRESS_CLAMP_TO_EDGE" => 2,
        "ADDRESS_CLAMP" => 4,
        "ADDRESS_REPEAT" => 6,
        "ADDRESS_MIRRORED_REPEAT" => 8,
        "FILTER_NEAREST" => 0x10,
        "FILTER_LINEAR" => 0x20,
        _ => return find(CHANNEL_ORDERS, 0x10b0).or_else(|| find(CHANNEL_TYPES, 0x10d0)),
    })
}
