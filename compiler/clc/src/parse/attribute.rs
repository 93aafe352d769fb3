//! `__attribute__((..))`.

use super::Parser;
use crate::feature_tests::{has_attribute, is_rejected_attribute, normalize_attribute_name};
use crate::keyword::Keyword;
use crate::limits::MAX_ALIGNMENT;
use crate::sema::{Attributes, Result, VectorSize};
use crate::token::TokenKind;
use crate::tree::Componentwise;
use crate::types::{Scalar, Type};
use crate::warning::Warning;
use vulcl_ir::{Inlining, Unroll};

/// What `aligned` without a number gives: the alignment of `long16`.
const MAX_NATURAL_ALIGNMENT: u32 = 128;

impl Parser<'_> {
    /// attributes = (`__attribute__` `(` `(` attribute? (`,` attribute?)* `)` `)`)*
    pub(super) fn parse_attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.eat_keyword(Keyword::Attribute) {
            self.parse_parenthesized(|parser| {
                parser.parse_parenthesized(|parser| {
                    loop {
                        if parser.token().is_word() {
                            parser.parse_nested(|parser| parser.parse_attribute(attributes))?;
                        }
                        if !parser.eat(TokenKind::Comma) {
                            return Ok(());
                        }
                    }
                })
            })?;
        }
        Ok(())
    }

    /// attribute = word (`(` arguments `)`)?
    fn parse_attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let token = self.advance();
        let name = normalize_attribute_name(self.sema.spelling(token.symbol));
        let has_arguments = self.at(TokenKind::LeftParen);
        match name {
            "aligned" => {
                let align = if has_arguments {
                    self.parse_parenthesized(Self::parse_alignment)?
                } else {
                    MAX_NATURAL_ALIGNMENT
                };
                attributes.aligned = attributes.aligned.max(Some(align));
            }
            "mode" => attributes.mode = Some(self.parse_parenthesized(Self::parse_machine_mode)?),
            "weak" => attributes.is_weak = true,
            "packed" => attributes.packed = true,
            "overloadable" => attributes.overloadable = true,
            "always_inline" => attributes.inlining = Inlining::Always,
            "noinline" => attributes.inlining = Inlining::Never,
            "ext_vector_type" => {
                attributes.vector = Some(VectorSize::Components(
                    self.parse_parenthesized(Self::parse_positive_constant)?.into(),
                ))
            }
            "vector_size" => {
                attributes.vector = Some(VectorSize::Bytes(
                    self.parse_parenthesized(Self::parse_positive_constant)?.into(),
                ))
            }
            "opencl_unroll_hint" => {
                attributes.unroll = Some(if has_arguments {
                    self.parse_parenthesized(Self::parse_unroll_count)?
                } else {
                    Unroll::Full
                });
            }
            "reqd_work_group_size"
            | "work_group_size_hint"
            | "vec_type_hint"
            | "reqd_sub_group_size"
            | "intel_reqd_sub_group_size" => {
                let arguments = self.parse_parenthesized(|parser| {
                    parser.parse_kernel_attribute(name, attributes)
                })?;
                attributes.kernel.texts.push(format!("{name}({arguments})"));
            }
            "intrinsic" | "componentwise" | "componentwise_mask" | "requires" | "since"
                if self.sema.dialect.in_library =>
            {
                self.parse_library_attribute(name, attributes)?;
            }
            _ if is_rejected_attribute(name) => {
                return self.sema.fail(token.span, format!("attribute '{name}' is not supported"));
            }
            _ => {
                if !has_attribute(name) {
                    let text = format!("unknown attribute '{name}' is ignored");
                    self.sema.report_warning(Warning::UnknownAttribute, token.span, &text);
                }
                if self.eat(TokenKind::LeftParen) {
                    self.skip_to_closing_paren(self.position);
                    self.expect(TokenKind::RightParen)?;
                }
            }
        }
        Ok(())
    }

    /// The argument of `mode`, as the signed integer or float type of that size.
    fn parse_machine_mode(&mut self) -> Result<Scalar> {
        let (span, name) = (self.span(), self.expect_identifier()?);
        Ok(match normalize_attribute_name(self.sema.spelling(name)) {
            "QI" | "byte" => Scalar::Char,
            "HI" => Scalar::Short,
            "SI" => Scalar::Int,
            "DI" | "word" | "pointer" => Scalar::Long,
            "HF" => Scalar::Half,
            "SF" => Scalar::Float,
            "DF" => Scalar::Double,
            mode => return self.sema.fail(span, format!("machine mode '{mode}' is not supported")),
        })
    }

    /// Returns the arguments as `CL_KERNEL_ATTRIBUTES` shows them.
    fn parse_kernel_attribute(
        &mut self,
        name: &str,
        attributes: &mut Attributes,
    ) -> Result<String> {
        let span = self.span();
        match name {
            "vec_type_hint" => match self.parse_type_name()?.ty {
                ty @ Type::Number(..) if ty != Type::BOOL => Ok(self.sema.tree.types.name(ty)),
                _ => self.sema.fail(span, "vec_type_hint takes a scalar or vector type"),
            },
            "intel_reqd_sub_group_size" => Ok(attributes
                .kernel
                .required_subgroup_size
                .insert(self.parse_positive_constant()?)
                .to_string()),
            _ => {
                let mut sizes = [self.parse_positive_constant()?; 3];
                for size in &mut sizes[1..] {
                    self.expect(TokenKind::Comma)?;
                    *size = self.parse_positive_constant()?;
                }
                if name == "reqd_work_group_size" {
                    attributes.kernel.required_local_size = Some(sizes);
                }
                Ok(sizes.map(|size| size.to_string()).join(","))
            }
        }
    }

    fn parse_library_attribute(&mut self, name: &str, attributes: &mut Attributes) -> Result<()> {
        let span = self.span();
        let text = Self::parse_text;
        match name {
            "componentwise" => attributes.traits.componentwise = Componentwise::Values,
            "componentwise_mask" => attributes.traits.componentwise = Componentwise::Mask,
            "since" => {
                attributes.availability.since =
                    self.parse_parenthesized(Self::parse_positive_constant)?
            }
            "requires" => attributes.availability.features.push(self.parse_parenthesized(text)?),
            _ => match self.parse_parenthesized(text)?.parse() {
                Ok(op) => attributes.traits.intrinsic = Some(op),
                Err(error) => {
                    return self.sema.fail(span, format!("invalid intrinsic operation: {error}"));
                }
            },
        }
        Ok(())
    }

    /// A constant from 1 up.
    fn parse_positive_constant(&mut self) -> Result<u32> {
        let span = self.span();
        match u32::try_from(self.parse_constant_expression()?) {
            Ok(count @ 1..) => Ok(count),
            _ => self.sema.fail(span, "expected a positive 32-bit integer constant"),
        }
    }

    pub(super) fn parse_alignment(&mut self) -> Result<u32> {
        let span = self.span();
        match self.parse_positive_constant()? {
            align if align.is_power_of_two() && u64::from(align) <= MAX_ALIGNMENT => Ok(align),
            _ => self
                .sema
                .fail(span, format!("alignment must be a power of two up to {MAX_ALIGNMENT}")),
        }
    }
}
