//! A checked unit: what semantic analysis hands to lowering.
//!
//! Nothing in it is implicit. Every conversion is a node, operators are already IR operations, and
//! statements are a flat list of labels and jumps. So lowering fails only by its size.

use crate::source::Span;
use crate::token::Symbol;
use crate::types::{Prototype, QualifiedType, Type, Types, entity};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::borrow::Cow;
use vulcl_ir::{Flags, Inlining, Linkage, Op, Signature, Unroll};

entity!(Expr, VariableId, FunctionId, Label);

pub type Exprs = SmallVec<Expr, 4>;

#[derive(Default)]
pub struct Tree {
    pub types: Types,
    pub exprs: Vec<Node>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The library function that a program gets for an operation, from one type to another.
    pub libcalls: Vec<((Op, vulcl_ir::Type, vulcl_ir::Type), FunctionId)>,
}

#[derive(Clone)]
pub struct Node {
    pub kind: ExprKind,
    /// Only an lvalue has qualifiers and an address space.
    pub ty: QualifiedType,
    pub span: Span,
}

#[derive(Clone)]
pub enum ExprKind {
    // Lvalues.
    Variable(VariableId),
    /// A compound literal: an unnamed variable, initialized each time that it is reached.
    Literal(VariableId),
    Deref(Expr),
    /// The part of an lvalue at this offset.
    Member(Expr, u64),
    /// `(array or vector lvalue, long index)`.
    Index(Expr, Expr),
    /// Private memory that holds a value, so that its parts can be reached.
    Temporary(Expr),
    /// These components of a vector. It is an lvalue if the vector is.
    Swizzle(Expr, Box<[u8]>),

    // Values.
    /// The bits of a scalar, a pointer or a handle.
    Constant(u64),
    Load(Expr),
    AddressOf(Expr),
    /// An operation on each component. A scalar operand is broadcast.
    Apply(Operation, Exprs),
    /// The same IR values as another type. One scalar fills a vector, and `void` drops all.
    Retype(Expr),
    /// The same bytes as another type.
    Reinterpret(Expr),
    /// The components of these scalars and vectors in a row.
    Vector(Exprs),
    /// `&&` or `||` on two `bool`s. The flag is the left value that short-circuits.
    ShortCircuit(bool, Expr, Expr),
    Conditional(Expr, Expr, Expr),
    /// Evaluates the first for its effects, and gives the second.
    Comma(Expr, Expr),
    Assign(Expr, Expr),
    /// Stores `result` in `lvalue`, which is evaluated once. Gives the old value if `postfix`.
    Update {
        lvalue: Expr,
        operand: Expr,
        result: Expr,
        postfix: bool,
    },
    /// Inside an update's `result`: the value of its lvalue.
    Old,
    /// Inside an update's `result`: the value of its operand.
    Operand,
    /// A componentwise function is called for each component of the arguments that have several.
    Call(FunctionId, Exprs),
    /// The format, then the arguments.
    Printf(Exprs),
    /// A statement expression and its value.
    Statements(Box<[Statement]>, Option<Expr>),
    /// The name of a function, before the call that picks its overload.
    Callee(Symbol),
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub op: Op,
    pub flags: Flags,
    /// Whether it takes its operands in reverse, as `>` does. They are still evaluated in order.
    pub reversed: bool,
}

impl From<Op> for Operation {
    fn from(op: Op) -> Operation {
        Operation { op, flags: Flags::empty(), reversed: false }
    }
}

#[derive(Clone)]
pub enum Statement {
    Evaluate(Expr),
    Initialize(VariableId),
    Label(Label),
    /// A label that a loop returns to.
    LoopHead(Label, Unroll),
    Goto(Label),
    Branch(Expr, Label, Label),
    Switch(Box<Switch>),
    Return(Option<Expr>),
}

#[derive(Clone)]
pub struct Switch {
    pub selector: Expr,
    pub cases: Vec<(u64, Label)>,
    pub default: Label,
}

pub struct Variable {
    pub name: Option<Symbol>,
    pub ty: QualifiedType,
    pub align: u32,
    pub span: Span,
    pub storage: Storage,
    pub initializer: Option<Initializer>,
    /// How often it is named for anything but to read its contents.
    pub escape_count: u32,
}

pub enum Storage {
    Private,
    /// One object for the program or, in local memory, for the work-group.
    Static {
        linkage: Linkage,
        /// `None` if it is defined elsewhere.
        contents: Option<StaticData>,
    },
}

/// The first contents of a static variable.
#[derive(Default)]
pub struct StaticData {
    /// The leading bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// `(offset, target, addend)` of each address among them.
    pub addresses: Vec<(u64, VariableId, i64)>,
}

/// What to write at which offsets, in order.
#[derive(Clone, Default)]
pub struct Initializer {
    pub parts: SmallVec<(u64, InitializerPart), 1>,
}

#[derive(Clone, Copy)]
pub enum InitializerPart {
    Zero(Type),
    Value(Expr),
}

pub struct Function {
    pub symbol: Cow<'static, str>,
    pub prototype: Prototype,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub span: Span,
    pub lowering: CallLowering,
    pub overloadable: bool,
    pub is_kernel: bool,
    pub is_static: bool,
    pub availability: Availability,
    pub definition: Option<Box<Definition>>,
}

/// How a call of a library function is lowered.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct CallLowering {
    pub intrinsic: Option<Op>,
    pub componentwise: Componentwise,
}

/// Which programs see a library function.
#[derive(Clone, Default)]
pub struct Availability {
    pub features: Vec<String>,
    pub since: u32,
}

/// Whether a scalar function also takes vectors.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Componentwise {
    #[default]
    No,
    Values,
    /// Its vector form gives -1 where the scalar form gives 1.
    Mask,
}

pub struct Definition {
    pub parameters: Vec<VariableId>,
    pub statements: Vec<Statement>,
    pub signature: Option<Signature>,
}

impl Tree {
    #[inline]
    pub fn add_expr(&mut self, node: Node) -> Expr {
        self.exprs.push(node);
        Expr::new(self.exprs.len() - 1)
    }

    /// Frees the code of the last function, whose expressions start at this index.
    pub fn discard_body(&mut self, function: FunctionId, first_expr: usize) {
        self.exprs.truncate(first_expr);
        if let Some(definition) = &mut self.functions[function].definition {
            definition.statements = Vec::new();
        }
    }

    pub fn is_object_reference(&self, mut expr: Expr) -> bool {
        while let ExprKind::Swizzle(vector, _) = self[expr].kind {
            expr = vector;
        }
        use ExprKind::*;
        matches!(
            self[expr].kind,
            Variable(_) | Literal(_) | Deref(_) | Member(..) | Index(..) | Temporary(_)
        )
    }

    pub fn as_constant(&self, expr: Expr) -> Option<u64> {
        match self[expr].kind {
            ExprKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

impl std::ops::Index<Expr> for Tree {
    type Output = Node;

    fn index(&self, expr: Expr) -> &Node {
        &self.exprs[expr.index()]
    }
}

impl Function {
    /// A function without attributes or a definition.
    pub fn new_declaration(
        symbol: Cow<'static, str>,
        prototype: Prototype,
        linkage: Linkage,
        span: Span,
    ) -> Function {
        Function {
            overloadable: symbol.contains('('),
            symbol,
            prototype,
            linkage,
            inlining: Inlining::Auto,
            span,
            lowering: CallLowering::default(),
            is_kernel: false,
            is_static: false,
            availability: Availability::default(),
            definition: None,
        }
    }

    /// The symbol less any parameter types.
    pub fn name(&self) -> &str {
        self.symbol.split_once('(').map_or(&self.symbol, |(name, _)| name)
    }
}
