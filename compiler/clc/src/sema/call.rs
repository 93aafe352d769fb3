//! Calls of a program's functions and of the built-in library.

use super::overload::Resolution;
use super::{Result, Sema};
use crate::interpreter::interpret_call;
use crate::source::Span;
use crate::tree::{Componentwise, Expr, ExprKind, Exprs, FunctionId};
use crate::types::{Scalar, Type};
use std::rc::Rc;
use vulcl_ir::Op;

/// How many candidates a failed call lists.
const MAX_CANDIDATE_NOTES: usize = 3;

impl Sema<'_> {
    pub fn check_call(&mut self, callee: Expr, arguments: &[Expr]) -> Result<Expr> {
        let span = self.span_of(callee);
        let ExprKind::Callee(name) = self.tree[callee].kind else {
            return self
                .fail(span, format!("cannot call {}", self.quote_type(self.type_of(callee))));
        };
        let arguments = arguments
            .iter()
            .map(|&argument| self.convert_to_rvalue(argument))
            .collect::<Result<Exprs>>()?;
        let text = self.spelling(name);
        // A `__builtin_` name is reserved, even if the program declares it.
        if text.starts_with("__builtin_")
            && let Some(result) = self.check_builtin_call(text, &arguments, span)
        {
            return result.map(|call| self.fold_builtin_call(call));
        }
        let own = self.functions.by_name.get(&name).map_or(&[][..], Vec::as_slice);
        // A non-overloadable function shadows the built-in in every call for which it is viable.
        if let [only] = *own
            && !self.tree.functions[only].overloadable
            && (!matches!(self.resolve_overload(own, &arguments), Resolution::None)
                || !self.dialect.builtins.contains(text))
        {
            return self.build_call(only, &arguments, span);
        }
        if (self.dialect.in_library
            || matches!(self.resolve_overload(own, &arguments), Resolution::None))
            && let Some(result) = self.check_special_call(text, &arguments, span)
        {
            return result;
        }
        let candidates = self.find_candidates(text);
        if candidates.is_empty() && !self.dialect.builtins.contains(text) {
            return self.report_undeclared(name, "use of undeclared function", span);
        }
        self.resolve_call(text, &candidates, &arguments, span)
    }

    /// Calls the built-in `name` with rvalue `arguments`, ignoring the program's own functions.
    /// Returns `None` if there is no such built-in.
    pub(super) fn check_builtin_call(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Option<Result<Expr>> {
        self.check_special_call(name, arguments, span).or_else(|| {
            self.dialect.builtins.contains(name).then(|| self.call_library(name, arguments, span))
        })
    }

    /// Calls the library function `name` with rvalue `arguments`.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Result<Expr> {
        let candidates = self.find_library_candidates(name);
        self.resolve_call(name, &candidates, arguments, span)
    }

    /// Replaces a call of a library function on constants with its result.
    fn fold_builtin_call(&mut self, call: Expr) -> Expr {
        let (ty, span) = (self.type_of(call), self.span_of(call));
        let ExprKind::Call(function, ref arguments) = self.tree[call].kind else { return call };
        let arguments: Option<Vec<u64>> =
            arguments.iter().map(|&argument| self.tree.as_constant(argument)).collect();
        let symbol = &self.tree.functions[function].symbol;
        match arguments
            .and_then(|arguments| interpret_call(&self.dialect, symbol, &arguments))
            .as_deref()
        {
            Some(&[bits]) => self.build_constant(ty, bits, span),
            _ => call,
        }
    }

    fn resolve_call(
        &mut self,
        name: &str,
        candidates: &[FunctionId],
        arguments: &[Expr],
        span: Span,
    ) -> Result<Expr> {
        let problem = match self.resolve_overload(candidates, arguments) {
            Resolution::One(function) => {
                let function =
                    self.select_math_variant(name, function, arguments).unwrap_or(function);
                return self.build_call(function, arguments, span);
            }
            Resolution::None
                if candidates.is_empty()
                    && let Some(requirement) =
                        self.dialect.builtins.find_missing_requirement(name, &self.dialect) =>
            {
                return self.fail(span, format!("'{name}' needs {requirement}"));
            }
            Resolution::None => "no matching function for call to",
            Resolution::Ambiguous => "ambiguous call to",
        };
        let types = self.format_type_list(arguments.iter().map(|&argument| self.type_of(argument)));
        let failure = self.fail(span, format!("{problem} '{name}({types})'"));
        for &candidate in candidates.iter().take(MAX_CANDIDATE_NOTES) {
            let function = &self.tree.functions[candidate];
            let types = self.format_type_list(function.prototype.parameters.iter().copied());
            self.diagnostics.note(function.span, format!("a candidate is '{name}({types})'"));
        }
        failure
    }

    fn format_type_list(&self, types: impl Iterator<Item = Type>) -> String {
        types.map(|ty| self.tree.types.name(ty)).collect::<Vec<_>>().join(", ")
    }

    /// The unit's functions of a name, then the library's.
    fn find_candidates(&mut self, name: &str) -> Rc<[FunctionId]> {
        let builtins = self.find_builtin_overloads(name);
        match self.names.get(name).and_then(|name| self.functions.by_name.get(&name)) {
            Some(own) => own.iter().chain(&*builtins).copied().collect(),
            None => builtins,
        }
    }

    /// The library's functions of a name. While the library is compiled, those are the unit's.
    pub(super) fn find_library_candidates(&mut self, name: &str) -> Rc<[FunctionId]> {
        if self.dialect.in_library {
            self.find_candidates(name)
        } else {
            self.find_builtin_overloads(name)
        }
    }

    fn find_builtin_overloads(&mut self, name: &str) -> Rc<[FunctionId]> {
        if let Some(known) = self.functions.builtins.get(name) {
            return known.clone();
        }
        let overloads =
            self.dialect.builtins.declare_overloads(name, &self.dialect, &mut self.tree.types);
        let ids: Rc<[_]> =
            overloads.into_iter().map(|function| self.tree.functions.push(function)).collect();
        self.functions.builtins.insert(name.into(), ids.clone());
        ids
    }

    /// Whether a function belongs to the library.
    pub(super) fn is_builtin(&self, function: FunctionId) -> bool {
        self.dialect.in_library || self.tree.functions[function].span == Span::default()
    }

    /// The variant that the math options substitute for the built-in `chosen`.
    fn select_math_variant(
        &mut self,
        name: &str,
        chosen: FunctionId,
        arguments: &[Expr],
    ) -> Option<FunctionId> {
        let options = self.dialect.options;
        let other = if options.unsafe_math {
            format!("__relaxed_{name}")
        } else if options.correctly_rounded_divide_sqrt && name == "sqrt" {
            "__exact_sqrt".into()
        } else {
            return None;
        };
        let others = self.find_builtin_overloads(&other);
        let (tree, prototype) = (&self.tree, &self.tree.functions[chosen].prototype);
        let has_same_signature = |&other: &FunctionId| {
            let (other, chosen) = (&tree.functions[other], &tree.functions[chosen]);
            tree.types.have_compatible_parameters(&other.prototype, prototype)
                && self.count_call_components(other, arguments)
                    == self.count_call_components(chosen, arguments)
        };
        others.iter().copied().find(has_same_signature).filter(|_| self.is_builtin(chosen))
    }

    /// Has the library do an operation whose device form falls short of OpenCL's.
    pub(super) fn select_libcall(&mut self, op: Op, from: Scalar, to: Scalar) {
        let options = self.dialect.options;
        let name = match (op, from, to) {
            (Op::FDiv, ..) if self.pragmas.float.allow_relaxed => return,
            (Op::FDiv, Scalar::Float, _) if options.correctly_rounded_divide_sqrt => {
                "__exact_divide"
            }
            (Op::FDiv, ..) => "__divide",
            // Devices round twice, by way of `float`.
            (Op::FConvert, Scalar::Double, Scalar::Half) => "convert_half",
            _ => return,
        };
        let key = (op, from.ir(), to.ir());
        if self.tree.libcalls.iter().any(|entry| entry.0 == key) {
            return;
        }
        let overloads = self.find_builtin_overloads(name);
        let fits = |&&id: &&FunctionId| {
            self.tree.functions[id].prototype.parameters.first() == Some(&Type::Number(from, 1))
        };
        if let Some(&function) = overloads.iter().find(fits) {
            self.tree.libcalls.push((key, function));
        }
    }

    pub(super) fn build_call(
        &mut self,
        id: FunctionId,
        arguments: &[Expr],
        span: Span,
    ) -> Result<Expr> {
        let function = &self.tree.functions[id];
        let (prototype, declared_at) = (function.prototype.clone(), function.span);
        let (width, componentwise) =
            (self.count_call_components(function, arguments), function.lowering.componentwise);
        if prototype.parameters.len() != arguments.len() {
            let (name, expected, given) =
                (function.name(), prototype.parameters.len(), arguments.len());
            let failure = self.fail(
                span,
                format!("wrong number of arguments: '{name}' takes {expected}, not {given}"),
            );
            self.diagnostics.note(declared_at, "the function is declared here");
            return failure;
        }
        let is_builtin = self.is_builtin(id);
        let convert = |(&argument, &to): (&Expr, &Type)| {
            self.convert_argument(argument, to, width, is_builtin)
        };
        let arguments =
            arguments.iter().zip(&prototype.parameters).map(convert).collect::<Result<_>>()?;
        let first = prototype.parameters.first().and_then(|ty| ty.component_type());
        let ty = match (prototype.returns, first) {
            (_, Some(first)) if width > 1 && componentwise == Componentwise::Mask => {
                Type::Number(first.mask_type(), width)
            }
            (Type::Number(scalar, 1), _) => Type::Number(scalar, width),
            (Type::Record(_), _) => {
                self.require_private_object(prototype.returns, span).map(|()| prototype.returns)?
            }
            (returns, _) => returns,
        };
        Ok(self.add_node(ExprKind::Call(id, arguments), ty, span))
    }

    fn convert_argument(
        &mut self,
        value: Expr,
        to: Type,
        width: u8,
        is_builtin: bool,
    ) -> Result<Expr> {
        let (from, span, types) = (self.type_of(value), self.span_of(value), &self.tree.types);
        match types.pointee(from).zip(types.pointee(to)) {
            // Overload resolution has checked the address space and the component count.
            Some((source, target)) if is_builtin => {
                if let Some(mismatch) =
                    self.diagnose_pointee_mismatch(source, target).filter(|_| width == 1)
                {
                    self.warn_about_conversion(from, to, mismatch, span);
                }
                Ok(self.convert_value(value, to))
            }
            _ if width > 1 && from.is_vector() => Ok(value),
            _ => {
                if to.is_aggregate() {
                    self.require_private_object(to, span)?;
                }
                self.convert_implicitly(value, to)
            }
        }
    }
}
