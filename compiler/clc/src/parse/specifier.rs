//! The specifiers that open a declaration, with the bodies of structs, unions and enumerations.

use super::Parser;
use crate::keyword::Keyword;
use crate::sema::{Attributes, Member, Modifiers, Result, Specifiers, Spelling, StorageClass};
use crate::source::Span;
use crate::token::{Token, TokenKind};
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Scalar, Type};
use crate::warning::Warning;
use vulcl_ir::ImageAccess;

/// The type specifiers read so far.
#[derive(Default)]
struct TypeSpecifiers {
    named: Option<(QualifiedType, Spelling)>,
    /// `int` or `char`, which the words below may refine.
    integer: Option<Scalar>,
    is_signed: Option<bool>,
    shorts: u8,
    longs: u8,
    count: u32,
}

impl TypeSpecifiers {
    fn resolve(&self) -> Option<(QualifiedType, Spelling)> {
        let is_char = self.integer == Some(Scalar::Char);
        let counted = u32::from(self.shorts) + u32::from(self.longs);
        let integer_words =
            counted + u32::from(self.integer.is_some()) + u32::from(self.is_signed.is_some());
        let bytes = match (self.shorts, self.longs) {
            _ if self.named.is_some() => return self.named.filter(|_| self.count == 1),
            _ if integer_words != self.count || (is_char && counted > 0) => return None,
            (0, 0) if is_char => 1,
            (0, 0) => 4,
            (1, 0) => 2,
            (0, 1 | 2) => 8,
            _ => return None,
        };
        let scalar = Scalar::integer(bytes, self.is_signed != Some(false));
        Some((Type::Number(scalar, 1).into(), Spelling::Plain))
    }
}

impl Parser<'_> {
    /// Whether a token starts specifiers, and so a declaration or a type name.
    pub(super) fn starts_specifiers(&mut self, token: Token) -> bool {
        use Keyword::*;
        match token.kind {
            TokenKind::Identifier => self.sema.find_typedef(token.symbol).is_some(),
            TokenKind::Keyword(keyword) => !matches!(
                keyword,
                Alignof
                    | Asm
                    | Break
                    | Case
                    | Continue
                    | Default
                    | Do
                    | Else
                    | Extension
                    | False
                    | For
                    | GenericSelection
                    | Goto
                    | If
                    | Return
                    | Sizeof
                    | StaticAssert
                    | Switch
                    | True
                    | VecStep
                    | While
            ),
            _ => false,
        }
    }

    /// Takes one qualifier, address space or access qualifier.
    pub(super) fn eat_modifier(&mut self, modifiers: &mut Modifiers) -> bool {
        let TokenKind::Keyword(keyword) = self.kind() else { return false };
        let (mut space, mut access) = (None, None);
        match keyword {
            Keyword::Const => modifiers.qualifiers |= Qualifiers::CONST,
            Keyword::Volatile => modifiers.qualifiers |= Qualifiers::VOLATILE,
            Keyword::Restrict => modifiers.qualifiers |= Qualifiers::RESTRICT,
            Keyword::Private => space = Some(AddressSpace::Private),
            Keyword::Local => space = Some(AddressSpace::Local),
            Keyword::Global => space = Some(AddressSpace::Global),
            Keyword::Constant => space = Some(AddressSpace::Constant),
            Keyword::Generic => space = Some(AddressSpace::Generic),
            Keyword::ReadOnly => access = Some(ImageAccess::ReadOnly),
            Keyword::WriteOnly => access = Some(ImageAccess::WriteOnly),
            Keyword::ReadWrite => access = Some(ImageAccess::ReadWrite),
            _ => return false,
        }
        let span = self.advance().span;
        if replace_and_detect_conflict(&mut modifiers.space, space) {
            self.sema.report_error(span, "a type cannot be in two address spaces");
        }
        if replace_and_detect_conflict(&mut modifiers.access, access) {
            self.sema.report_error(span, "multiple access qualifiers on one image");
        }
        true
    }

    /// specifiers = (modifier | storage-class | `inline` | `kernel` | attributes | type-specifier)+
    pub(super) fn parse_specifiers(&mut self) -> Result<Specifiers> {
        let (span, start) = (self.span(), self.position);
        let (mut modifiers, mut words, mut attributes, mut storage) = Default::default();
        while self.eat_modifier(&mut modifiers)
            || self.eat_declaration_specifier(&mut storage, &mut attributes)?
            || self.eat_type_specifier(&mut words)?
        {}
        let TypeSpecifiers { count, .. } = words;
        let (base, spelling) = match words.resolve() {
            _ if count == 0 => self.recover_from_missing_type(self.position > start)?,
            Some(resolved) => resolved,
            None => return self.sema.fail(span, "invalid combination of type specifiers"),
        };
        if matches!(base.ty, Type::Number(Scalar::Double, _) | Type::Atomic(Scalar::Double)) {
            self.sema.require_arithmetic(base.ty, span)?;
        }
        let is_known = !matches!(spelling, Spelling::Unknown);
        let base = if is_known { self.sema.apply_modifiers(base, modifiers, span) } else { base };
        Ok(Specifiers { base, spelling, storage, attributes })
    }

    /// After an unknown type's name, the declaration is still read so that its name is known.
    fn recover_from_missing_type(
        &mut self,
        has_other_words: bool,
    ) -> Result<(QualifiedType, Spelling)> {
        let token = self.token();
        if !self.at_unknown_type() {
            if !has_other_words {
                return self.report_expected("a type");
            }
            self.sema.report_warning(
                Warning::ImplicitInt,
                token.span,
                "type specifier missing, defaults to 'int'",
            );
            return Ok((Type::INT.into(), Spelling::Plain));
        }
        if !self.sema.is_declared(token.symbol) {
            self.sema.report_undeclared::<()>(token.symbol, "unknown type name", token.span).ok();
        } else if !self.sema.is_invalid(token.symbol) {
            return self.report_expected("a type");
        }
        self.advance();
        Ok((Type::INT.into(), Spelling::Unknown))
    }

    /// Whether a name stands where only a type could.
    pub(super) fn at_unknown_type(&self) -> bool {
        self.at(TokenKind::Identifier)
            && (self.peek(1).is_word() || self.peek(1).kind == TokenKind::Star)
    }

    /// Takes a word that is about the declaration, and not its type.
    fn eat_declaration_specifier(
        &mut self,
        storage: &mut StorageClass,
        attributes: &mut Attributes,
    ) -> Result<bool> {
        let TokenKind::Keyword(keyword) = self.kind() else { return Ok(false) };
        let span = self.span();
        let mut set_class = |class| std::mem::replace(storage, class) != StorageClass::None;
        let is_second_class = match keyword {
            Keyword::Typedef => set_class(StorageClass::Typedef),
            Keyword::Static => set_class(StorageClass::Static),
            Keyword::Extern => set_class(StorageClass::Extern),
            Keyword::Attribute => return self.parse_attributes(attributes).map(|()| true),
            Keyword::Alignas => return self.parse_alignas(attributes).map(|()| true),
            Keyword::Auto | Keyword::Register => {
                self.sema.report_warning(
                    Warning::StorageClass,
                    span,
                    "storage class 'auto' or 'register' is not supported and is ignored",
                );
                false
            }
            Keyword::Inline | Keyword::Kernel | Keyword::Noreturn | Keyword::Extension => {
                attributes.is_inline |= keyword == Keyword::Inline;
                attributes.is_kernel |= keyword == Keyword::Kernel;
                false
            }
            _ => return Ok(false),
        };
        if is_second_class {
            self.sema.report_error(span, "multiple storage classes in one declaration");
        }
        self.advance();
        Ok(true)
    }

    fn parse_alignas(&mut self, attributes: &mut Attributes) -> Result<()> {
        self.advance();
        let align =
            self.parse_parenthesized(|parser| match parser.starts_specifiers(parser.token()) {
                true => parser.parse_type_name().map(|ty| parser.sema.tree.types.align(ty)),
                false => parser.parse_alignment(),
            })?;
        attributes.aligned = attributes.aligned.max(Some(align));
        Ok(())
    }

    fn eat_type_specifier(&mut self, words: &mut TypeSpecifiers) -> Result<bool> {
        let token = self.token();
        let plain = |ty: Type| Some((ty.into(), Spelling::Plain));
        match token.kind {
            TokenKind::Identifier if words.count == 0 => match self.sema.find_typedef(token.symbol)
            {
                Some(ty) => words.named = Some((ty, Spelling::Typedef(token.symbol))),
                None => return Ok(false),
            },
            TokenKind::Keyword(keyword) => match keyword {
                Keyword::Void => words.named = plain(Type::Void),
                Keyword::Bool => words.named = plain(Type::BOOL),
                Keyword::Half => words.named = plain(Type::Number(Scalar::Half, 1)),
                Keyword::Float => words.named = plain(Type::FLOAT),
                Keyword::Double => words.named = plain(Type::DOUBLE),
                Keyword::AutoType => words.named = Some((Type::INT.into(), Spelling::Deduced)),
                Keyword::Char => words.integer = Some(Scalar::Char),
                Keyword::Int => words.integer = Some(Scalar::Int),
                Keyword::Short => words.shorts = words.shorts.saturating_add(1),
                Keyword::Long => words.longs = words.longs.saturating_add(1),
                Keyword::Signed | Keyword::Unsigned => {
                    words.is_signed = Some(keyword == Keyword::Signed)
                }
                Keyword::Struct | Keyword::Union | Keyword::Enum | Keyword::Typeof => {
                    words.named =
                        Some(self.parse_nested(|parser| parser.parse_compound_specifier(keyword))?);
                    words.count += 1;
                    return Ok(true);
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        }
        words.count += 1;
        self.advance();
        Ok(true)
    }

    fn parse_compound_specifier(&mut self, keyword: Keyword) -> Result<(QualifiedType, Spelling)> {
        let span = self.advance().span;
        match keyword {
            Keyword::Typeof => {
                Ok((self.parse_parenthesized(Self::parse_typeof_operand)?, Spelling::Plain))
            }
            Keyword::Enum => self.parse_enum_specifier(span),
            _ => self.parse_record_specifier(keyword == Keyword::Union, span),
        }
    }

    fn parse_typeof_operand(&mut self) -> Result<QualifiedType> {
        if self.starts_specifiers(self.token()) {
            return self.parse_type_name();
        }
        let expr = self.parse_expression()?;
        self.sema.check_typeof_expression(expr)
    }

    /// record-specifier = (`struct` | `union`) attributes name? (`{` members* `}` attributes)?
    fn parse_record_specifier(
        &mut self,
        is_union: bool,
        span: Span,
    ) -> Result<(QualifiedType, Spelling)> {
        let mut attributes = Attributes::default();
        self.parse_attributes(&mut attributes)?;
        let tag =
            if self.at(TokenKind::LeftBrace) { None } else { Some(self.expect_identifier()?) };
        let is_own = matches!(self.kind(), TokenKind::LeftBrace | TokenKind::Semicolon);
        let id = self.sema.find_or_declare_record(tag, is_union, is_own, span)?;
        let pack = self.sema.pragmas.pack;
        if self.eat(TokenKind::LeftBrace) {
            let mut members = Vec::new();
            while !self.at(TokenKind::RightBrace) && !self.at_end() {
                self.parse_with_recovery(|parser| parser.parse_members(&mut members));
            }
            self.expect(TokenKind::RightBrace)?;
            self.parse_attributes(&mut attributes)?;
            self.sema.define_record(id, &members, &attributes, pack, span)?;
        }
        Ok((
            Type::Record(id).into(),
            if tag.is_some() { Spelling::Plain } else { Spelling::Untagged },
        ))
    }

    /// members = specifiers (declarator (`,` declarator)*)? `;`
    fn parse_members(&mut self, members: &mut Vec<Member>) -> Result<()> {
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        if self.at_keyword(Keyword::StaticAssert) {
            return self.parse_static_assertion();
        }
        let specifiers = self.parse_specifiers()?;
        let mut has_more =
            !self.at(TokenKind::Semicolon) || matches!(specifiers.spelling, Spelling::Untagged);
        while has_more {
            let declarator = self.parse_declarator(&specifiers)?;
            let declared = self.sema.resolve_declarator(&specifiers, declarator)?;
            let Attributes { aligned, packed, .. } = declared.attributes;
            if self.at(TokenKind::Colon) {
                return self.sema.fail(self.span(), "OpenCL C has no bit-fields");
            }
            if declared.name.is_none()
                && !(declared.ty.ty == specifiers.base.ty
                    && matches!(specifiers.spelling, Spelling::Untagged))
            {
                return self.report_expected("a member's name");
            }
            let member = Member {
                name: declared.name,
                ty: declared.ty,
                aligned,
                packed,
                span: declared.span,
            };
            self.sema.check_member(&member)?;
            members.push(member);
            has_more = self.eat(TokenKind::Comma);
        }
        // Like clang, this lets the last member go without its semicolon.
        if self.at(TokenKind::RightBrace) { Ok(()) } else { self.expect(TokenKind::Semicolon) }
    }

    /// enum-specifier = `enum` attributes name? (`{` (name (`=` constant)? `,`?)* `}` attributes)?
    fn parse_enum_specifier(&mut self, span: Span) -> Result<(QualifiedType, Spelling)> {
        let mut attributes = Attributes::default();
        self.parse_attributes(&mut attributes)?;
        let tag =
            if self.at(TokenKind::LeftBrace) { None } else { Some(self.expect_identifier()?) };
        let spelling = tag.map_or(Spelling::Plain, Spelling::Enum);
        if let (Some(tag), false) = (tag, self.eat(TokenKind::LeftBrace)) {
            return Ok((self.sema.find_enum_type(tag, span)?.into(), spelling));
        }
        let (mut enumerators, mut next) = (Vec::new(), 0);
        while !self.at(TokenKind::RightBrace) {
            let (span, name) = (self.span(), self.expect_identifier()?);
            self.parse_attributes(&mut Attributes::default())?;
            let value = self.eat(TokenKind::Equal).then(|| self.parse_conditional()).transpose()?;
            let value = self.sema.declare_enumerator(name, value, next, span);
            enumerators.push((name, value));
            next = value + 1;
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::RightBrace)?;
        self.parse_attributes(&mut attributes)?;
        if attributes.mode.is_some() || attributes.aligned.is_some() {
            let text = "attributes 'mode' and 'aligned' are not supported on an enum definition";
            return self.sema.fail(span, text);
        }
        Ok((
            self.sema.define_enumeration(tag, &enumerators, attributes.packed, span)?.into(),
            spelling,
        ))
    }
}

/// Sets `slot` to a new value, if there is one, and returns whether it held another.
fn replace_and_detect_conflict<T: Copy + PartialEq>(slot: &mut Option<T>, new: Option<T>) -> bool {
    new.is_some_and(|new| slot.replace(new).is_some_and(|old| old != new))
}
