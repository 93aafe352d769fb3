//! The scalar operations that a device executes, each with its types.
//!
//! This is the list that the device's self-test checks. The table below expands to an exhaustive
//! match, so a new [`Op`] does not compile until it has a row, or is declared not to be scalar
//! arithmetic.

use crate::{Body, Inst, Op, Type};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt;

/// An arithmetic, conversion or bit operation on particular types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypedOperation {
    pub op: Op,
    /// The type of the last operand.
    pub operand: Type,
    pub result: Type,
}

/// Every numeric type. An operation's replacement uses only its own types and `I32`, `I64` and
/// `F32`, and of those three only the ones that come no later than its own.
pub const NUMERIC_TYPES: [Type; 7] =
    [Type::I32, Type::I64, Type::F32, Type::I16, Type::I8, Type::F64, Type::F16];

/// The operand and result types that an operation accepts.
#[derive(Clone, Copy)]
enum Typing {
    Integer,
    /// Integers and `Bool`.
    Bitwise,
    Word,
    WordOrLong,
    Float,
    Single,
    Equality,
    IntegerOrder,
    FloatOrder,
    Any,
    Narrowing,
    Widening,
    FloatToInteger,
    IntegerToFloat,
    FloatToFloat,
    Reinterpretation,
}

impl Typing {
    fn accepts(self, operand: Type, result: Type) -> bool {
        let (is_same, is_test) = (operand == result, result == Type::Bool);
        match self {
            Typing::Integer => is_same && operand.is_int(),
            Typing::Bitwise => is_same && !operand.is_float(),
            Typing::Word => is_same && operand == Type::I32,
            Typing::WordOrLong => is_same && matches!(operand, Type::I32 | Type::I64),
            Typing::Float => is_same && operand.is_float(),
            Typing::Single => is_same && operand == Type::F32,
            Typing::Equality => is_test && !operand.is_float(),
            Typing::IntegerOrder => is_test && operand.is_int(),
            Typing::FloatOrder => is_test && operand.is_float(),
            Typing::Any => is_same,
            Typing::Narrowing => {
                operand.is_int() && result.is_int() && result.bits() < operand.bits()
            }
            Typing::Widening => {
                !operand.is_float() && result.is_int() && result.bits() > operand.bits()
            }
            Typing::FloatToInteger => operand.is_float() && result.is_int(),
            Typing::IntegerToFloat => operand.is_int() && result.is_float(),
            Typing::FloatToFloat => operand.is_float() && result.is_float() && !is_same,
            Typing::Reinterpretation => !is_same && operand.bits() == result.bits(),
        }
    }
}

struct Row {
    typing: Typing,
    operand_count: usize,
    /// The name of the replacement after `__software_`.
    replacement: Option<&'static str>,
}

macro_rules! define_table {
    (
        $($op:ident: $typing:ident($count:literal) $(=> $replacement:literal)?,)*
        ; $other:pat
    ) => {
        const SCALAR_OPS: &[Op] = &[$(Op::$op),*];

        fn get_row(op: Op) -> Option<Row> {
            use Op::*;
            match op {
                $($op => Some(Row {
                    typing: Typing::$typing,
                    operand_count: $count,
                    replacement: None$(.or(Some($replacement)))?,
                }),)*
                $other => None,
            }
        }
    };
}

define_table! {
    Add: Integer(2) => "add",
    Sub: Integer(2) => "subtract",
    Mul: Integer(2) => "multiply",
    UDiv: Integer(2) => "unsigned_divide",
    SDiv: Integer(2) => "signed_divide",
    URem: Integer(2) => "unsigned_remainder",
    SRem: Integer(2),
    UMulHi: WordOrLong(2) => "unsigned_multiply_high",
    SMulHi: Word(2) => "signed_multiply_high",
    UMin: Integer(2) => "unsigned_min",
    UMax: Integer(2) => "unsigned_max",
    SMin: Integer(2) => "signed_min",
    SMax: Integer(2) => "signed_max",
    And: Bitwise(2) => "and",
    Or: Bitwise(2) => "or",
    Xor: Bitwise(2) => "xor",
    Shl: Integer(2) => "shift_left",
    LShr: Integer(2) => "shift_right_unsigned",
    AShr: Integer(2) => "shift_right_signed",
    PopCount: Word(1) => "popcount",
    HighestBit: Word(1) => "highest_bit",
    BitReverse: Word(1) => "bit_reverse",
    UDot: Word(2) => "unsigned_dot",
    SDot: Word(2) => "signed_dot",
    SUDot: Word(2) => "mixed_dot",
    FAdd: Float(2) => "add",
    FSub: Float(2) => "subtract",
    FMul: Float(2) => "multiply",
    FDiv: Float(2) => "divide",
    FNeg: Float(1) => "negate",
    FAbs: Float(1) => "abs",
    Fma: Float(3) => "fma",
    FMin: Float(2) => "min",
    FMax: Float(2) => "max",
    Floor: Float(1) => "floor",
    Ceil: Float(1) => "ceil",
    RoundToZero: Float(1) => "trunc",
    RoundToEven: Float(1) => "rint",
    Sqrt: Float(1) => "sqrt",
    Rsqrt: Float(1) => "rsqrt",
    Exp2: Single(1) => "exp2",
    Log2: Single(1) => "log2",
    Sin: Single(1) => "sin",
    Cos: Single(1) => "cos",
    Eq: Equality(2) => "equal",
    Ne: Equality(2) => "not_equal",
    ULt: IntegerOrder(2) => "unsigned_less",
    ULe: IntegerOrder(2) => "unsigned_less_equal",
    SLt: IntegerOrder(2) => "signed_less",
    SLe: IntegerOrder(2) => "signed_less_equal",
    FEq: FloatOrder(2) => "equal",
    FNe: FloatOrder(2) => "not_equal",
    FLt: FloatOrder(2) => "less",
    FLe: FloatOrder(2) => "less_equal",
    Select: Any(3),
    Trunc: Narrowing(1),
    ZExt: Widening(1),
    SExt: Widening(1),
    FToU: FloatToInteger(1) => "to_integer",
    FToS: FloatToInteger(1) => "to_integer",
    UToF: IntegerToFloat(1) => "unsigned_to_",
    SToF: IntegerToFloat(1) => "signed_to_",
    FConvert: FloatToFloat(1) => "convert_to_",
    Bitcast: Reinterpretation(1),
    ; Param | Const(_) | Undef | StackSlot(_) | Global(_) | DispatchParameter(_) | Builtin(_)
        | Target(_) | PushConstant(_) | PtrToInt | IntToPtr | SpaceCast | InSpace(_) | PtrAdd
        | Extract(_) | Pack | Load(_) | Store(_) | Atomic(_) | LoadElement(_) | StoreElement(_)
        | AtomicElement(..) | Fence | Barrier | SubgroupBarrier | Subgroup(_) | Image(..) | Call(_)
}

impl TypedOperation {
    /// `op` with operands and a result of type `ty`.
    pub fn with_type(op: Op, ty: Type) -> TypedOperation {
        TypedOperation { op, operand: ty, result: ty }
    }

    /// The operation that `inst` performs, if it is scalar arithmetic.
    pub fn from_inst(body: &Body, inst: &Inst) -> Option<TypedOperation> {
        get_row(inst.op)?;
        Some(TypedOperation { op: inst.op, operand: body[*inst.args.last()?].ty, result: inst.ty })
    }

    /// Every operation on every type.
    pub fn all() -> impl Iterator<Item = TypedOperation> {
        let types = || NUMERIC_TYPES.into_iter().chain([Type::Bool]);
        let pairs = move || types().flat_map(move |from| types().map(move |to| (from, to)));
        SCALAR_OPS
            .iter()
            .flat_map(move |&op| {
                pairs().map(move |(operand, result)| TypedOperation { op, operand, result })
            })
            .filter(|operation| operation.row().typing.accepts(operation.operand, operation.result))
    }

    fn row(self) -> Row {
        get_row(self.op).expect("an operation has a row in the table")
    }

    pub fn operand_types(self) -> SmallVec<Type, 3> {
        match self.op {
            Op::Select => SmallVec::from([Type::Bool, self.operand, self.operand]),
            _ => SmallVec::from_elem(self.operand, self.row().operand_count),
        }
    }

    /// The one of its types that comes last in [`NUMERIC_TYPES`], with which it is tested.
    pub fn principal_type(self) -> Type {
        let mut types = NUMERIC_TYPES.into_iter();
        types.rfind(|&ty| ty == self.operand || ty == self.result).unwrap_or(Type::I32)
    }

    /// The symbol of the library function with `prefix` that can replace it. The library need not
    /// define it. The integer side of a conversion is 64 bits wide there.
    pub fn get_replacement_symbol(self, prefix: &str) -> Option<String> {
        let name = self.row().replacement?;
        let suffix = if name.ends_with('_') { get_source_name(self.result) } else { "" };
        let operand = if matches!(self.op, Op::UToF | Op::SToF) { Type::I64 } else { self.operand };
        let parameters = vec![get_source_name(operand); self.row().operand_count];
        Some(format!("{prefix}{name}{suffix}({})", parameters.join(",")))
    }
}

/// The name of `ty` in OpenCL C.
fn get_source_name(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "uchar",
        Type::I16 => "ushort",
        Type::I32 => "uint",
        Type::I64 => "ulong",
        Type::F16 => "half",
        Type::F32 => "float",
        Type::F64 => "double",
        _ => "bool",
    }
}

/// `Floor.F64`, or with two types `FConvert.F64.F16`.
impl fmt::Display for TypedOperation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}.{:?}", self.op, self.operand)?;
        if self.result != self.operand && !self.op.is_comparison() {
            write!(formatter, ".{:?}", self.result)?;
        }
        Ok(())
    }
}
