//! Declarators, parameter lists and type names.

use super::Parser;
use crate::keyword::Keyword;
use crate::sema::{
    Declarator, Derivation, ErrorReported, Modifiers, Parameter, Result, Specifiers, Spelling,
};
use crate::token::TokenKind;
use crate::types::{QualifiedType, Type};
use smallvec::SmallVec;

impl Parser<'_> {
    /// A declarator, with or without a name.
    pub(super) fn parse_declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        let attributes = specifiers.attributes.clone();
        let mut declarator =
            Declarator { name: None, span: self.span(), derivations: SmallVec::new(), attributes };
        if self.parse_derivations(&mut declarator).is_err()
            || matches!(specifiers.spelling, Spelling::Unknown)
        {
            declarator.name.inspect(|&name| self.sema.mark_invalid(name));
            return Err(ErrorReported);
        }
        Ok(declarator)
    }

    /// declarator = (`*` modifier*)* (name | `(` declarator `)`)? (array | parameters)* attributes
    fn parse_derivations(&mut self, declarator: &mut Declarator) -> Result<()> {
        let mut pointers = SmallVec::<Modifiers, 2>::new();
        self.parse_attributes(&mut declarator.attributes)?;
        while self.eat(TokenKind::Star) {
            let mut modifiers = Modifiers::default();
            while self.eat_modifier(&mut modifiers) || self.at_keyword(Keyword::Attribute) {
                self.parse_attributes(&mut declarator.attributes)?;
            }
            pointers.push(modifiers);
        }
        if self.at(TokenKind::Identifier) {
            declarator.span = self.span();
            declarator.name = Some(self.advance().symbol);
        } else if self.at(TokenKind::Caret) {
            return self.sema.fail(self.span(), "blocks are not supported");
        } else if self.at(TokenKind::LeftParen) && !self.at_parameter_list() {
            self.parse_nested(|parser| {
                parser.parse_parenthesized(|parser| parser.parse_derivations(declarator))
            })?;
        }
        loop {
            let derivation = match self.kind() {
                TokenKind::LeftBracket => self.parse_nested(Self::parse_array_suffix)?,
                TokenKind::LeftParen => {
                    let may_be_variadic =
                        declarator.name.is_some_and(|name| self.sema.spelling(name) == "printf");
                    Derivation::Function(
                        self.parse_nested(|parser| parser.parse_parameters(may_be_variadic))?,
                    )
                }
                _ => break,
            };
            declarator.derivations.push(derivation);
        }
        declarator.derivations.extend(pointers.into_iter().rev().map(Derivation::Pointer));
        if self.at_asm() && matches!(declarator.derivations.first(), Some(Derivation::Function(_)))
        {
            self.advance();
            declarator.attributes.asm_label = Some(self.parse_parenthesized(Self::parse_text)?);
        }
        self.parse_attributes(&mut declarator.attributes)
    }

    fn at_parameter_list(&mut self) -> bool {
        self.peek(1).kind == TokenKind::RightParen || self.starts_specifiers(self.peek(1))
    }

    /// array = `[` (modifier | `static`)* constant? `]`
    fn parse_array_suffix(&mut self) -> Result<Derivation> {
        self.advance();
        let mut modifiers = Modifiers::default();
        while self.eat_modifier(&mut modifiers) || self.eat_keyword(Keyword::Static) {}
        let length = if self.at(TokenKind::RightBracket) {
            None
        } else {
            let length = self.parse_assignment()?;
            Some(self.sema.check_array_length(length)?)
        };
        self.expect(TokenKind::RightBracket)?;
        Ok(Derivation::Array(length, modifiers))
    }

    /// parameters = `(` (`void` | specifiers declarator (`,` specifiers declarator)*)? `)`
    fn parse_parameters(&mut self, may_be_variadic: bool) -> Result<Vec<Parameter>> {
        self.advance();
        let mut parameters = Vec::new();
        while !self.at(TokenKind::RightParen) {
            if self.at(TokenKind::Ellipsis) {
                let span = self.advance().span;
                if !may_be_variadic {
                    return self.sema.fail(span, "OpenCL C has no variadic functions");
                }
                break;
            }
            let specifiers = self.parse_specifiers()?;
            if specifiers.base.ty == Type::Void
                && parameters.is_empty()
                && self.at(TokenKind::RightParen)
            {
                break;
            }
            let declarator = self.parse_declarator(&specifiers)?;
            parameters.push(self.sema.check_parameter(&specifiers, declarator)?);
            if !self.eat(TokenKind::Comma) {
                break;
            }
            if self.at(TokenKind::RightParen) {
                return self.report_expected("a parameter");
            }
        }
        self.expect(TokenKind::RightParen).map(|()| parameters)
    }

    /// type-name = specifiers declarator
    pub(super) fn parse_type_name(&mut self) -> Result<QualifiedType> {
        let specifiers = self.parse_nested(Self::parse_specifiers)?;
        let declarator = self.parse_declarator(&specifiers)?;
        if declarator.name.is_some() {
            return self.sema.fail(declarator.span, "a type name cannot contain an identifier");
        }
        Ok(self.sema.resolve_declarator(&specifiers, declarator)?.ty)
    }
}
