//! The rules of the language. The parser calls semantic analysis for each construct that it recognizes,
//! and semantic analysis builds the typed tree, folding scalar constants as it goes.
//!
//! A method that returns [`ErrorReported`] has reported why, so that one mistake gives one message.

mod access;
mod asm;
mod assign;
mod call;
mod clang_builtin;
mod constant;
mod convert;
mod declare;
mod function;
mod initializer;
mod kernel;
mod literal;
mod operator;
mod overload;
mod pointer;
mod record;
mod scope;
mod special_call;
mod statement;
mod syntax;
mod variable;

pub use asm::{AsmOperand, AsmStatement};
pub use initializer::{InitializerBuilder, InitializerCursor};
pub use operator::{BinaryOperator, UnaryOperator};
pub use record::Member;
pub use statement::OpenSwitch;
pub use syntax::*;

use crate::Diagnostics;
use crate::dialect::Dialect;
use crate::source::Span;
use crate::token::{Interner, Symbol};
use crate::tree::{Expr, ExprKind, Node, Operation, Tree};
use crate::types::{QualifiedType, Scalar, Type};
use crate::warning::Warning;
use smallvec::SmallVec;
use vulcl_ir::Op;

/// An error that has been reported.
pub struct ErrorReported;

pub type Result<T> = std::result::Result<T, ErrorReported>;

/// What pragmas have set.
pub struct Pragmas {
    pub float: FloatPragmas,
    /// Before OpenCL C 1.2, a literal is a `double` only while `cl_khr_fp64` is enabled.
    pub fp64: bool,
    /// The largest alignment of a member.
    pub pack: Option<u32>,
}

/// The pragmas whose effect ends with the enclosing block.
#[derive(Clone, Copy)]
pub struct FloatPragmas {
    pub allow_contraction: bool,
    /// Whether `-cl-unsafe-math-optimizations` applies.
    pub allow_relaxed: bool,
}

pub struct Sema<'a> {
    pub tree: Tree,
    pub dialect: Dialect<'a>,
    pub names: &'a Interner,
    pub diagnostics: &'a mut Diagnostics,
    pub pragmas: Pragmas,
    scopes: scope::Scopes,
    functions: function::Functions,
    /// The function being defined.
    body: Option<statement::FunctionState>,
    /// How many labels there are.
    label_count: usize,
    /// What the unit has used of its limits.
    initializer_bytes: u64,
    range_value_count: u64,
}

impl<'a> Sema<'a> {
    pub fn new(
        dialect: Dialect<'a>,
        names: &'a Interner,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Sema {
            tree: Tree::default(),
            dialect,
            names,
            diagnostics,
            pragmas: Pragmas {
                float: FloatPragmas {
                    allow_contraction: !dialect.in_library && !dialect.options.disable_contraction,
                    allow_relaxed: dialect.options.unsafe_math,
                },
                fp64: false,
                pack: None,
            },
            scopes: scope::Scopes::new(names.symbol_count()),
            functions: function::Functions::default(),
            body: None,
            label_count: 0,
            initializer_bytes: 0,
            range_value_count: 0,
        }
    }

    /// Reports a recoverable error.
    pub fn report_error(&mut self, span: Span, text: impl Into<String>) {
        self.diagnostics.error(span, text);
    }

    /// Reports an error that ends the current statement or declaration.
    pub fn fail<T>(&mut self, span: Span, text: impl Into<String>) -> Result<T> {
        self.report_error(span, text);
        Err(ErrorReported)
    }

    pub fn report_warning(&mut self, warning: Warning, span: Span, text: &str) {
        self.diagnostics.warning(warning, span, text);
    }

    pub fn spelling(&self, name: Symbol) -> &'a str {
        self.names.text(name)
    }

    pub fn type_of(&self, expr: Expr) -> Type {
        self.tree[expr].ty.ty
    }

    pub fn span_of(&self, expr: Expr) -> Span {
        self.tree[expr].span
    }

    /// A type's name in quotes.
    fn quote_type(&self, ty: Type) -> String {
        format!("'{}'", self.tree.types.name(ty))
    }

    #[inline]
    fn add_node(&mut self, kind: ExprKind, ty: impl Into<QualifiedType>, span: Span) -> Expr {
        self.tree.add_expr(Node { kind, ty: ty.into(), span })
    }

    pub fn build_constant(&mut self, ty: Type, bits: u64, span: Span) -> Expr {
        self.add_node(ExprKind::Constant(bits & self.tree.types.ir(ty).mask()), ty, span)
    }

    /// An operation on values, or its result if they are scalar constants.
    fn build_operation(
        &mut self,
        operation: impl Into<Operation>,
        ty: Type,
        operands: &[Expr],
        span: Span,
    ) -> Expr {
        let operation = operation.into();
        let known: Option<SmallVec<u64, 3>> =
            operands.iter().map(|&operand| self.tree.as_constant(operand)).collect();
        let folded = known.and_then(|bits| self.fold_operation(operation, ty, operands[0], bits));

        match folded {
            Some(bits) if !ty.is_vector() => self.build_constant(ty, bits, span),
            _ => {
                if let Some((from, to)) =
                    self.type_of(operands[0]).component_type().zip(ty.component_type())
                {
                    self.select_libcall(operation.op, from, to);
                }
                self.add_node(ExprKind::Apply(operation, operands.into()), ty, span)
            }
        }
    }

    /// An operation on a value and a constant of its type.
    fn build_operation_with_constant(&mut self, op: Op, value: Expr, bits: u64) -> Expr {
        let (ty, span) = (self.type_of(value), self.span_of(value));
        let component = ty.component_type().map_or(ty, |scalar| Type::Number(scalar, 1));
        let constant = self.build_constant(component, bits, span);
        let ty =
            if op.is_comparison() { Type::Number(Scalar::Bool, ty.component_count()) } else { ty };
        self.build_operation(op, ty, &[value, constant], span)
    }
}
