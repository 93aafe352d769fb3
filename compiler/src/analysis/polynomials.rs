//! Finds the double operations whose results do not depend on whether denormals are flushed.
//!
//! They are the steps of Horner's rule with constant coefficients, which is most of a math function.
//! A *polynomial in `x`* is a coefficient, or a coefficient plus a term. A *term* is `x`, or its
//! product with `x` or with a polynomial in `x`.
//!
//! - If `|x|` is below 2^-450, every term is too small to change its coefficient, flushed or not.
//! - Otherwise nothing underflows, because a nonzero polynomial is at least 2^-107 of its coefficient.

use rustc_hash::{FxHashMap, FxHashSet};
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Body, Op, Type, Value, decode_float};

/// A coefficient's magnitude lies within 2 to the power of plus and minus this.
const MAX_COEFFICIENT_EXPONENT: i32 = 150;

#[derive(Default)]
pub struct Polynomials {
    /// The variable of each polynomial that is not a constant.
    variables: FxHashMap<Value, Value>,
    /// The same for the products that are only added to coefficients.
    terms: FxHashMap<Value, Value>,
}

impl Polynomials {
    pub fn new(body: &Body, graph: &ControlFlowGraph) -> Polynomials {
        let blocks = || graph.order.iter().map(|&block| &body.blocks[block]);
        let insts = || blocks().flat_map(|block| &block.insts);
        let otherwise_used: FxHashSet<Value> = insts()
            .filter(|&&user| get_addend_of_coefficient(body, user).is_none())
            .flat_map(|&user| body[user].args.iter().copied())
            .chain(blocks().flat_map(|block| block.terminator.values()))
            .collect();
        let mut found = Polynomials::default();
        for &value in insts() {
            match (body[value].ty, body[value].op, &body[value].args[..]) {
                (Type::F64, Op::FMul, &[a, b]) if !otherwise_used.contains(&value) => {
                    let x = found.get_term_variable(body, a, b);
                    found.terms.extend(x.map(|x| (value, x)));
                }
                (Type::F64, Op::Fma, &[a, b, c]) if is_coefficient(body, c) => {
                    let x = found.get_term_variable(body, a, b);
                    found.variables.extend(x.map(|x| (value, x)));
                }
                _ => {
                    if let Some(term) = get_addend_of_coefficient(body, value) {
                        found.variables.insert(value, *found.terms.get(&term).unwrap_or(&term));
                    }
                }
            }
        }
        found
    }

    /// Whether `value` is zero or at least 2^-257 in magnitude, and right if its variable is.
    pub fn is_polynomial(&self, value: Value) -> bool {
        self.variables.contains_key(&value)
    }

    /// Whether flushing in the operation `value` changes no polynomial and no other value.
    pub fn tolerates_flushing(&self, value: Value) -> bool {
        self.is_polynomial(value) || self.terms.contains_key(&value)
    }

    fn get_term_variable(&self, body: &Body, a: Value, b: Value) -> Option<Value> {
        let is_factor = |factor, x| {
            factor == x || is_coefficient(body, factor) || self.variables.get(&factor) == Some(&x)
        };
        [(a, b), (b, a)].into_iter().find(|&(factor, x)| is_factor(factor, x)).map(|(_, x)| x)
    }
}

fn is_coefficient(body: &Body, value: Value) -> bool {
    let limit = 2f64.powi(MAX_COEFFICIENT_EXPONENT);
    let magnitude = body.as_constant(value).map(|bits| decode_float(Type::F64, bits).abs());
    magnitude.is_some_and(|magnitude| (limit.recip()..=limit).contains(&magnitude))
}

/// The other operand, if `value` is a double sum or difference with a coefficient.
fn get_addend_of_coefficient(body: &Body, value: Value) -> Option<Value> {
    match (body[value].ty, body[value].op, &body[value].args[..]) {
        (Type::F64, Op::FAdd | Op::FSub, &[a, b]) if is_coefficient(body, b) => Some(a),
        (Type::F64, Op::FAdd | Op::FSub, &[a, b]) if is_coefficient(body, a) => Some(b),
        _ => None,
    }
}
