//! The integers and pointers of a loop as polynomials, so that the addresses of consecutive iterations
//! can be compared. Equal polynomials have equal values, modulo the width of their type.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use vulcl_ir::{Body, Flags, Op, Type, Value};

/// These bound the cost of an expression.
const MAX_DEPTH: u32 = 24;
const MAX_TERM_COUNT: usize = 16;
const MAX_DEGREE: usize = 4;

/// The nonzero coefficient of each product of atoms. A product is a sorted list of atom indices.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct SymbolicValue(BTreeMap<SmallVec<usize, MAX_DEGREE>, u64>);

impl SymbolicValue {
    /// `self - other` for two values of type `ty`, if that is a constant.
    pub fn get_distance(&self, other: &Self, ty: Type) -> Option<i64> {
        let ty = get_integer_type(ty);
        let difference = self.clone().add(other.negate()).truncate(ty);
        let is_constant = difference.0.keys().all(|atoms| atoms.is_empty());
        is_constant.then(|| ty.sign_extend(difference.0.into_values().sum()))
    }

    fn negate(&self) -> Self {
        self.multiply(&Self::constant(u64::MAX))
    }

    fn constant(bits: u64) -> Self {
        Self([(SmallVec::new(), bits)].into()).truncate(Type::I64)
    }

    fn add(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(atoms, coefficient)| self.add_term(atoms, coefficient));
        self.truncate(Type::I64)
    }

    fn multiply(&self, other: &Self) -> Self {
        let mut product = Self::default();
        for (left, &a) in &self.0 {
            for (right, &b) in &other.0 {
                let mut atoms: SmallVec<_, _> = left.iter().chain(right).copied().collect();
                atoms.sort_unstable();
                product.add_term(atoms, a.wrapping_mul(b));
            }
        }
        product.truncate(Type::I64)
    }

    fn add_term(&mut self, atoms: SmallVec<usize, MAX_DEGREE>, coefficient: u64) {
        let sum = self.0.entry(atoms).or_default();
        *sum = sum.wrapping_add(coefficient);
    }

    fn truncate(mut self, ty: Type) -> Self {
        self.0.values_mut().for_each(|coefficient| *coefficient &= ty.mask());
        self.0.retain(|_, coefficient| *coefficient != 0);
        self
    }

    fn is_within_limits(&self) -> bool {
        self.0.len() <= MAX_TERM_COUNT && self.0.keys().all(|atoms| atoms.len() <= MAX_DEGREE)
    }
}

/// Private and local addresses have 32 bits.
fn get_integer_type(ty: Type) -> Type {
    if matches!(ty, Type::PRIVATE | Type::LOCAL) { Type::I32 } else { ty }
}

/// A variable of a polynomial.
#[derive(PartialEq, Eq, Hash)]
enum Atom {
    /// Its bits in the current iteration.
    Value(Value),
    /// The types are those of the first operand and of the result.
    Operation(Op, [Type; 2], Vec<SymbolicValue>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Iteration {
    Current,
    Next,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Query {
    value: Value,
    iteration: Iteration,
    /// Whether the value is sign-extended to 64 bits.
    is_extended: bool,
}

pub struct SymbolicEvaluator<'a> {
    body: &'a Body,
    /// The values that differ between iterations.
    variant_values: &'a FxHashSet<Value>,
    /// What the back edge passes to each parameter of the header.
    next_values: FxHashMap<Value, Value>,
    atoms: FxHashMap<Atom, usize>,
    results: FxHashMap<Query, Option<SymbolicValue>>,
}

impl<'a> SymbolicEvaluator<'a> {
    pub fn new(
        body: &'a Body,
        variant_values: &'a FxHashSet<Value>,
        next_values: FxHashMap<Value, Value>,
    ) -> Self {
        let (atoms, results) = Default::default();
        SymbolicEvaluator { body, variant_values, next_values, atoms, results }
    }

    /// `value` in terms of the current iteration. For the next one, it must be a pure function of
    /// the header's parameters and of invariants.
    pub fn evaluate(&mut self, value: Value, iteration: Iteration) -> Option<SymbolicValue> {
        self.resolve_query(Query { value, iteration, is_extended: false }, 0)
    }

    fn resolve_query(&mut self, mut query: Query, depth: u32) -> Option<SymbolicValue> {
        let ty = get_integer_type(self.body[query.value].ty);
        query.is_extended &= ty.bits() < 64;
        if !self.variant_values.contains(&query.value) {
            query.iteration = Iteration::Current;
        }
        if let Some(result) = self.results.get(&query) {
            return result.clone();
        }
        let result = (depth < MAX_DEPTH).then(|| self.expand_value(query, depth + 1))?;
        let result = result.filter(SymbolicValue::is_within_limits);
        let result = result.map(|sum| if query.is_extended { sum } else { sum.truncate(ty) });
        self.results.insert(query, result.clone());
        result
    }

    fn expand_value(&mut self, query: Query, depth: u32) -> Option<SymbolicValue> {
        let (body, Query { value, iteration, is_extended }) = (self.body, query);
        if let (Iteration::Next, Some(&next)) = (iteration, self.next_values.get(&value)) {
            let query = Query { value: next, iteration: Iteration::Current, is_extended };
            return self.resolve_query(query, depth);
        }
        let (inst, is_variant) = (&body[value], self.variant_values.contains(&value));
        let mut expand =
            |value, is_extended| self.resolve_query(Query { value, iteration, is_extended }, depth);
        // An extension distributes over arithmetic that does not overflow.
        let is_arithmetic =
            inst.ty.is_int() && (!is_extended || inst.flags.contains(Flags::NO_SIGNED_WRAP));
        let atom = match (inst.op, &inst.args[..]) {
            (Op::Const(bits), _) => {
                return Some(SymbolicValue::constant(inst.ty.sign_extend(bits) as u64));
            }
            (Op::SExt, &[a]) => return expand(a, true),
            (Op::PtrAdd, &[a, b]) => return Some(expand(a, false)?.add(expand(b, false)?)),
            (Op::Add, &[a, b]) if is_arithmetic => {
                return Some(expand(a, is_extended)?.add(expand(b, is_extended)?));
            }
            (Op::Sub, &[a, b]) if is_arithmetic => {
                return Some(expand(a, is_extended)?.add(expand(b, is_extended)?.negate()));
            }
            (Op::Mul, &[a, b]) if is_arithmetic => {
                return Some(expand(a, is_extended)?.multiply(&expand(b, is_extended)?));
            }
            (Op::Shl, &[a, b])
                if is_arithmetic
                    && let Some(count) = body.as_constant(b)
                    && count < u64::from(inst.ty.bits() - 1) =>
            {
                return Some(
                    expand(a, is_extended)?.multiply(&SymbolicValue::constant(1 << count)),
                );
            }
            _ if is_extended => {
                Atom::Operation(Op::SExt, [inst.ty, Type::I64], vec![expand(value, false)?])
            }
            (op, args) if is_variant && op.is_pure() => {
                let operands = args.iter().map(|&arg| expand(arg, false)).collect::<Option<_>>()?;
                Atom::Operation(op, [body[*args.first()?].ty, inst.ty], operands)
            }
            _ if iteration == Iteration::Current => Atom::Value(value),
            _ => return None,
        };
        let next_index = self.atoms.len();
        let index = *self.atoms.entry(atom).or_insert(next_index);
        Some(SymbolicValue([(SmallVec::from(&[index]), 1)].into()))
    }
}
