//! The built-in functions that need custom type checking: `as_T`, `convert_T`, `printf`, and the
//! address space queries.

use super::scope::find_builtin_type;
use super::{Result, Sema};
use crate::source::Span;
use crate::tree::{Expr, ExprKind, Exprs};
use crate::types::{AddressSpace, QualifiedType, Scalar, Type};
use vulcl_ir::Op;

impl Sema<'_> {
    /// Checks a call with arguments that are already values, if the name is special.
    pub(super) fn check_special_call(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Option<Result<Expr>> {
        if let Some(name) = name.strip_prefix("__builtin_") {
            return self.check_clang_builtin(name, arguments, span);
        }
        if name == "printf" {
            return Some(self.check_printf(arguments, span));
        }
        let &[argument] = arguments else { return None };
        if let Some(ty) = name.strip_prefix("as_").and_then(find_builtin_type) {
            return Some(self.check_reinterpret_cast(argument, ty.ty, span));
        }
        if let Some((ty, suffix)) = name.strip_prefix("convert_").and_then(Type::parse_name_prefix)
        {
            let library_name = format!("convert_{}{suffix}", ty.component_type()?.name());
            let exists = !self.find_library_candidates(&library_name).is_empty();
            return exists
                .then(|| self.check_explicit_conversion(&library_name, argument, ty, span));
        }
        let space = match name {
            "to_global" => AddressSpace::Global,
            "to_local" => AddressSpace::Local,
            "to_private" => AddressSpace::Private,
            _ => return None,
        };
        self.dialect
            .is_at_least_2_0()
            .then(|| self.check_address_space_query(argument, space, span))
    }

    fn check_explicit_conversion(
        &mut self,
        name: &str,
        argument: Expr,
        to: Type,
        span: Span,
    ) -> Result<Expr> {
        let from = self.type_of(argument);
        if from.component_count() != to.component_count() && from.component_count() != 1 {
            let (from, to) = (self.quote_type(from), self.quote_type(to));
            return self
                .fail(span, format!("cannot convert {from} to {to}: the component counts differ"));
        }
        let result = self.call_library(name, &[argument], span)?;
        self.convert_implicitly(result, to)
    }

    /// The pointer if it points into `space`, and otherwise null.
    fn check_address_space_query(
        &mut self,
        pointer: Expr,
        space: AddressSpace,
        span: Span,
    ) -> Result<Expr> {
        let Some(pointee) = self.tree.types.pointee(self.type_of(pointer)) else {
            return self.fail(span, format!("'to_{}' takes a pointer", space.name()));
        };
        let [generic, ty] = [AddressSpace::Generic, space]
            .map(|space| self.tree.types.pointer_to(pointee.in_space(space)));
        let pointer = self.convert_implicitly(pointer, generic)?;
        let (first, again) = self.evaluate_once(pointer)?;
        let inside = self.build_operation(Op::InSpace(space.ir()), Type::BOOL, &[first], span);
        let (narrowed, null) = (self.convert_value(again, ty), self.build_constant(ty, 0, span));
        Ok(self.add_node(ExprKind::Conditional(inside, narrowed, null), ty, span))
    }

    fn check_printf(&mut self, arguments: &[Expr], span: Span) -> Result<Expr> {
        let Some((&format, rest)) = arguments.split_first() else {
            return self.fail(span, "'printf' requires a format argument");
        };
        let character = QualifiedType::from(Type::CHAR).in_space(AddressSpace::Constant);
        let string = self.tree.types.pointer_to(character);
        let mut values = Exprs::from(&[self.convert_implicitly(format, string)?]);
        for &argument in rest {
            values.push(match self.type_of(argument) {
                Type::Number(Scalar::Half, 1) => self.convert_value(argument, Type::FLOAT),
                Type::Number(..) | Type::Pointer(_) => self.promote_integer(argument),
                ty => {
                    return self.fail(
                        self.span_of(argument),
                        format!(
                            "'printf' does not accept an argument of type {}",
                            self.quote_type(ty)
                        ),
                    );
                }
            });
        }
        Ok(self.add_node(ExprKind::Printf(values), Type::INT, span))
    }
}
