//! Reads a case: a file of OpenCL C that describes its tests in a `/*! ... !*/` comment.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use vulcl_tests::{ImageShape, sys};

use crate::values::{Tolerance, Type, Values, parse_integer};

#[derive(Default)]
pub struct Case {
    pub source: Vec<u8>,
    /// Whether the source is SPIR-V assembly, and not OpenCL C.
    pub is_assembly: bool,
    pub build_options: String,
    /// The range of OpenCL C versions that the source is written for: 12 is 1.2.
    pub min_version: Option<u32>,
    pub max_version: Option<u32>,
    pub needs_images: bool,
    pub needs_extensions: Vec<String>,
    pub expects_build_failure: bool,
    pub expected_log_texts: Vec<String>,
    /// What `[config]` gives every test to start from.
    defaults: Test,
    pub tests: Vec<Test>,
}

#[derive(Clone, Default)]
pub struct Test {
    pub name: String,
    pub kernel: String,
    pub dimensions: Option<usize>,
    pub global_size: Vec<usize>,
    pub local_size: Vec<usize>,
    pub global_offset: Vec<usize>,
    pub inputs: Vec<(u32, Argument)>,
    pub outputs: Vec<(u32, Argument)>,
    pub expects_mismatch: bool,
    expected_output: String,
}

#[derive(Clone)]
pub enum Argument {
    Value(Values),
    Buffer(Values),
    /// A size with no value: local memory, or a null buffer.
    Size(usize),
    /// The buffer of an earlier argument, by its index.
    Alias(u32),
    Image {
        values: Values,
        format: (u32, u32),
        shape: ImageShape,
    },
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

impl Case {
    pub fn read(path: &Path) -> Result<Self> {
        let source = std::fs::read(path)?;
        let is_assembly = path.extension().is_some_and(|extension| extension == "spvasm");
        let mut text = String::from_utf8_lossy(&source).into_owned();
        if is_assembly {
            text = text.replace("\n;", "\n");
        }
        let (_, rest) = text.split_once("/*!").context("the case has no /*! comment")?;
        let (header, _) = rest.split_once("!*/").context("the /*! comment has no end")?;
        let mut case = Self { source, is_assembly, ..Self::default() };
        for line in split_logical_lines(header) {
            case.read_line(&line).with_context(|| format!("in the line {line:.80}"))?;
        }
        Ok(case)
    }

    pub fn expected_output(&self) -> String {
        self.tests.iter().map(|test| test.expected_output.as_str()).collect()
    }

    fn read_line(&mut self, line: &str) -> Result<()> {
        match line {
            "[config]" => return Ok(()),
            "[test]" => {
                self.tests.push(self.defaults.clone());
                return Ok(());
            }
            _ => {}
        }
        let (key, value) = line.split_once(':').context("expected KEY: VALUE")?;
        let (key, value) = (key.trim(), value.trim());
        match key {
            "build_options" => self.build_options = value.to_owned(),
            "clc_version_min" => self.min_version = Some(value.parse()?),
            "clc_version_max" => self.max_version = Some(value.parse()?),
            "need_image_support" => self.needs_images = parse_bool(value)?,
            "require_device_extensions" => {
                self.needs_extensions.extend(value.split_whitespace().map(str::to_owned));
            }
            "expect_build_fail" => self.expects_build_failure = parse_bool(value)?,
            "expect_log" => self.expected_log_texts.push(strip_quotes(value).to_owned()),
            _ => self.tests.last_mut().unwrap_or(&mut self.defaults).set(key, value)?,
        }
        Ok(())
    }
}

impl Test {
    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "name" => self.name = value.to_owned(),
            "kernel_name" => self.kernel = value.to_owned(),
            "dimensions" => self.dimensions = Some(value.parse()?),
            "global_size" => self.global_size = parse_sizes(value)?,
            "local_size" => self.local_size = parse_sizes(value)?,
            "global_offset" => self.global_offset = parse_sizes(value)?,
            "arg_in" => self.inputs.push(parse_argument(value)?),
            "arg_out" => self.outputs.push(parse_argument(value)?),
            "expect_test_fail" => self.expects_mismatch = parse_bool(value)?,
            "expect_output" => self.expected_output += &format!("{}\n", strip_quotes(value)),
            _ => bail!("unknown key"),
        }
        Ok(())
    }
}

/// Drops comments and blank lines, and joins continued ones. Expected text is taken as it stands.
fn split_logical_lines(header: &str) -> Vec<String> {
    let mut lines = vec![String::new()];
    for line in header.lines().map(str::trim) {
        let is_text = line.starts_with("expect_log") || line.starts_with("expect_output");
        let line = if is_text { line } else { line.split('#').next().unwrap_or_default().trim() };
        let continued = line.strip_suffix('\\').filter(|_| !is_text);
        let last = lines.len() - 1;
        match continued {
            Some(start) => lines[last] += &format!("{start} "),
            None => {
                lines[last] += line;
                lines.push(String::new());
            }
        }
    }
    lines.retain(|line| !line.is_empty());
    lines
}

fn strip_quotes(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

fn parse_bool(word: &str) -> Result<bool> {
    parse_keyword(word, &[("true", true), ("1", true), ("false", false), ("0", false)])
}

fn parse_keyword<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    Ok(found.with_context(|| format!("unexpected {word:?}"))?.1)
}

fn parse_sizes(text: &str) -> Result<Vec<usize>> {
    let words = text.split_whitespace().filter(|word| !word.eq_ignore_ascii_case("null"));
    words.map(|word| Ok(parse_integer(word)?.try_into()?)).collect()
}

fn parse_argument(text: &str) -> Result<(u32, Argument)> {
    let words: Vec<_> = text.split_whitespace().collect();
    let [index, words @ ..] = &words[..] else { bail!("expected an index") };
    let (words, tolerance) = match words {
        [words @ .., "tolerance", ulps, "ulp"] => (words, Tolerance::Ulps(ulps.parse()?)),
        [words @ .., "tolerance", amount] => (words, Tolerance::Absolute(amount.parse()?)),
        _ => (words, Tolerance::Exact),
    };
    let argument = match words {
        ["buffer", _, "NULL" | "null"] => Argument::Size(size_of::<sys::cl_mem>()),
        ["buffer", array, words @ ..] => {
            let (element, length) = parse_array_type(array)?;
            Argument::Buffer(Values::parse(element, length, words, tolerance)?)
        }
        ["alias", index] => Argument::Alias(index.parse()?),
        ["local", array] => {
            let (element, length) = parse_array_type(array)?;
            Argument::Size(element.size() * length)
        }
        ["image", element, words @ ..] => parse_image(element.parse()?, words, tolerance)?,
        ["sampler", words @ ..] => parse_sampler(&Properties::new(words))?,
        [element, words @ ..] => {
            Argument::Value(Values::parse(element.parse()?, 1, words, tolerance)?)
        }
        [] => bail!("expected a type"),
    };
    Ok((index.parse()?, argument))
}

fn parse_array_type(text: &str) -> Result<(Type, usize)> {
    let parts = text.strip_suffix(']').and_then(|rest| rest.split_once('['));
    let (element, length) = parts.context("expected TYPE[LENGTH]")?;
    Ok((element.parse()?, length.parse()?))
}

/// Pairs of a name and a value.
struct Properties<'a>(HashMap<&'a str, &'a str>);

impl<'a> Properties<'a> {
    fn new(words: &[&'a str]) -> Self {
        Self(words.as_chunks::<2>().0.iter().map(|pair| (pair[0], pair[1])).collect())
    }

    fn get(&self, name: &str) -> Result<&str> {
        self.0.get(name).copied().with_context(|| format!("{name} is missing"))
    }
}

/// Pairs each name with its `CL_` constant.
macro_rules! constants {
    ($prefix:literal: $($name:ident)*) => {
        &[$((&stringify!($name)[$prefix.len()..], sys::ext::$name)),*]
    };
}

fn parse_sampler(properties: &Properties) -> Result<Argument> {
    let modes = constants!("CL_ADDRESS_": CL_ADDRESS_NONE CL_ADDRESS_CLAMP_TO_EDGE CL_ADDRESS_CLAMP
        CL_ADDRESS_REPEAT CL_ADDRESS_MIRRORED_REPEAT);
    let filters = constants!("CL_FILTER_": CL_FILTER_NEAREST CL_FILTER_LINEAR);
    Ok(Argument::Sampler {
        normalized: parse_bool(properties.get("normalized_coords")?)?,
        addressing: parse_keyword(properties.get("addressing_mode")?, modes)?,
        filter: parse_keyword(properties.get("filter_mode")?, filters)?,
    })
}

fn parse_image(element: Type, words: &[&str], tolerance: Tolerance) -> Result<Argument> {
    let orders = constants!("CL_": CL_R CL_A CL_RG CL_RA CL_RGB CL_RGBA CL_BGRA CL_ARGB CL_ABGR
        CL_INTENSITY CL_LUMINANCE CL_DEPTH CL_sRGBA CL_sBGRA);
    let channels = constants!("CL_": CL_SNORM_INT8 CL_SNORM_INT16 CL_UNORM_INT8 CL_UNORM_INT16
        CL_UNORM_SHORT_565 CL_UNORM_SHORT_555 CL_UNORM_INT_101010 CL_SIGNED_INT8 CL_SIGNED_INT16
        CL_SIGNED_INT32 CL_UNSIGNED_INT8 CL_UNSIGNED_INT16 CL_UNSIGNED_INT32 CL_HALF_FLOAT CL_FLOAT);
    let first_property = words.iter().position(|word| word.starts_with("image_"));
    let (words, properties) = words.split_at(first_property.context("image_type is missing")?);
    let properties = Properties::new(properties);
    let format = (
        parse_keyword(properties.get("image_channel_order")?, orders)?,
        parse_keyword(properties.get("image_channel_data_type")?, channels)?,
    );
    let shape = parse_image_shape(&properties)?;
    let values = Values::parse(element, shape.region.iter().product(), words, tolerance)?;
    Ok(Argument::Image { values, format, shape })
}

fn parse_image_shape(properties: &Properties) -> Result<ImageShape> {
    let kinds: [(_, (_, &[_])); 5] = [
        ("1d", (sys::CL_MEM_OBJECT_IMAGE1D, &["width"])),
        ("1d_array", (sys::CL_MEM_OBJECT_IMAGE1D_ARRAY, &["width", "array_size"])),
        ("2d", (sys::CL_MEM_OBJECT_IMAGE2D, &["width", "height"])),
        ("2d_array", (sys::CL_MEM_OBJECT_IMAGE2D_ARRAY, &["width", "height", "array_size"])),
        ("3d", (sys::CL_MEM_OBJECT_IMAGE3D, &["width", "height", "depth"])),
    ];
    let (kind, axes) = parse_keyword(properties.get("image_type")?, &kinds)?;
    let mut region = [1; 3];
    for (size, axis) in region.iter_mut().zip(axes) {
        *size = properties.get(&format!("image_{axis}"))?.parse()?;
        ensure!(*size > 0, "image_{axis} is zero");
    }
    Ok(ImageShape { kind, region })
}
