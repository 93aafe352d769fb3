//! Chooses among overloads.
//!
//! A call that clang accepts gets clang's choice: the overload that is no worse on any argument and
//! better on one. Where clang finds none, the overload nearest to the usual arithmetic conversions
//! is taken, so `max(1u, 0)` is unsigned and `sqrt(2)` is a `float`. Unlike in clang, an
//! incompatible pointer never selects among overloads.

use super::Sema;
use crate::tree::{Componentwise, Expr, Function, FunctionId};
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Scalar, Type};
use smallvec::SmallVec;

/// The rank of an implicit conversion, as in C++.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ConversionRank {
    Exact,
    Promotion,
    Conversion,
    /// See [`Sema::tolerates_incompatible_pointers`].
    IncompatiblePointer,
}

/// A rank, and a finer cost for calls that ranks leave ambiguous.
type ConversionCost = (ConversionRank, u32);

struct ViableCandidate {
    function: FunctionId,
    ranks: SmallVec<ConversionRank, 8>,
    /// The sum of the costs. Ties prefer a user function, then an explicit vector overload.
    cost: (u32, bool, bool),
}

pub(super) enum Resolution {
    One(FunctionId),
    None,
    Ambiguous,
}

fn rank_scalar_conversion(from: Scalar, to: Scalar) -> ConversionCost {
    let steps = (from as u32).abs_diff(to as u32);
    match (from, to) {
        _ if from == to => (ConversionRank::Exact, 0),
        (_, Scalar::Int) if from < Scalar::Int => (ConversionRank::Promotion, 1),
        (Scalar::Float, Scalar::Double) => (ConversionRank::Promotion, 1),
        (_, Scalar::Half | Scalar::Bool) => (ConversionRank::Conversion, 200 + steps),
        _ if from < to => (ConversionRank::Conversion, 10 + steps),
        _ => (ConversionRank::Conversion, 100 + steps),
    }
}

impl Sema<'_> {
    /// How many times a call runs a function: once, unless it is componentwise and is given vectors.
    pub(super) fn count_call_components(&self, function: &Function, arguments: &[Expr]) -> u8 {
        let widths = arguments.iter().map(|&argument| self.type_of(argument).component_count());
        match function.lowering.componentwise {
            Componentwise::No => 1,
            _ => widths.max().unwrap_or(1).max(1),
        }
    }

    pub(super) fn resolve_overload(
        &self,
        candidates: &[FunctionId],
        arguments: &[Expr],
    ) -> Resolution {
        let types: SmallVec<Type, 4> = arguments.iter().map(|&value| self.type_of(value)).collect();
        let is_exact = |&&id: &&FunctionId| self.tree.functions[id].prototype.parameters == types;
        if let Some(&exact) = candidates.iter().find(is_exact) {
            return Resolution::One(exact);
        }
        let viable: SmallVec<ViableCandidate, 8> = candidates
            .iter()
            .filter_map(|&function| self.rank_candidate(function, arguments))
            .collect();
        let is_tolerated = |candidate: &&ViableCandidate| {
            self.tolerates_incompatible_pointers(candidate, &viable, &types)
        };
        let viable: SmallVec<&ViableCandidate, 8> = viable.iter().filter(is_tolerated).collect();
        let rank_sum =
            |viable: &ViableCandidate| viable.ranks.iter().map(|&rank| rank as u32).sum::<u32>();
        let Some(best) = viable.iter().min_by_key(|viable| (rank_sum(viable), viable.cost)) else {
            return Resolution::None;
        };
        let is_no_worse_than =
            |other: &ViableCandidate| best.ranks.iter().zip(&other.ranks).all(|(a, b)| a <= b);
        let dominates = viable.iter().copied().all(is_no_worse_than);
        let finalists = || viable.iter().filter(|other| !dominates || other.ranks == best.ranks);
        let winner = finalists().min_by_key(|finalist| finalist.cost).unwrap_or(best);
        match finalists().filter(|finalist| finalist.cost == winner.cost).count() {
            1 => Resolution::One(winner.function),
            _ => Resolution::Ambiguous,
        }
    }

    /// A function that is not overloadable takes any pointer, with a warning. An overload does so
    /// only if all `viable` candidates have the same pointee type there, and of the argument's size.
    fn tolerates_incompatible_pointers(
        &self,
        candidate: &ViableCandidate,
        viable: &[ViableCandidate],
        argument_types: &[Type],
    ) -> bool {
        let (types, functions) = (&self.tree.types, &self.tree.functions);
        let get_pointee = |ty: Type| types.pointee(ty).map_or(Type::Void, |pointee| pointee.ty);
        let is_determined = |index: usize| {
            let get_expected = |candidate: &ViableCandidate| {
                get_pointee(functions[candidate.function].prototype.parameters[index])
            };
            let expected = get_expected(candidate);
            types.size(expected) == types.size(get_pointee(argument_types[index]))
                && viable.iter().all(|other| get_expected(other) == expected)
        };
        let is_incompatible =
            |&index: &usize| candidate.ranks[index] == ConversionRank::IncompatiblePointer;
        !functions[candidate.function].overloadable
            || (0..argument_types.len()).filter(is_incompatible).all(is_determined)
    }

    fn rank_candidate(&self, id: FunctionId, arguments: &[Expr]) -> Option<ViableCandidate> {
        let function = &self.tree.functions[id];
        let parameters = &function.prototype.parameters;
        if parameters.len() != arguments.len() {
            return None;
        }
        let (width, is_builtin) =
            (self.count_call_components(function, arguments), self.is_builtin(id));
        let mut viable = ViableCandidate {
            function: id,
            ranks: SmallVec::new(),
            cost: (0, is_builtin, width > 1),
        };
        for (&argument, &parameter) in arguments.iter().zip(parameters) {
            let (rank, cost) = self.rank_argument(argument, parameter, width, is_builtin)?;
            viable.ranks.push(rank);
            viable.cost.0 = viable.cost.0.saturating_add(cost);
        }
        Some(viable)
    }

    fn rank_argument(
        &self,
        argument: Expr,
        to: Type,
        width: u8,
        is_builtin: bool,
    ) -> Option<ConversionCost> {
        let (from, types) = (self.type_of(argument), &self.tree.types);
        match (from, to) {
            (Type::Number(a, 1), Type::Number(b, 1)) => Some(rank_scalar_conversion(a, b)),
            (Type::Number(a, 1), Type::Number(b, _)) => {
                Some((ConversionRank::Conversion, 1000 + rank_scalar_conversion(a, b).1))
            }
            (Type::Number(a, m), Type::Number(b, n)) => {
                let components = if width > 1 && n == 1 { width } else { n };
                (a == b && m == components).then_some((ConversionRank::Exact, 0))
            }
            (_, Type::Pointer(_)) if self.is_null_pointer_constant(argument) => {
                Some((ConversionRank::Conversion, 10))
            }
            (Type::Pointer(_), Type::Pointer(_)) => {
                let (from, mut to) = (types.pointee(from)?, types.pointee(to)?);
                if width > 1 {
                    to.ty = Some(Type::Number(to.ty.component_type()?, width))
                        .filter(|&ty| ty == from.ty)?;
                }
                self.rank_pointer_conversion(from, to, is_builtin)
            }
            _ if from == to && from != Type::Void => Some((ConversionRank::Exact, 0)),
            (Type::Pointer(_), Type::BOOL) => Some((ConversionRank::Conversion, 200)),
            (_, Type::Sampler) if from.is_integer() => Some((ConversionRank::Conversion, 10)),
            (_, Type::Event) if from.is_integer() && self.is_null_pointer_constant(argument) => {
                Some((ConversionRank::Conversion, 10))
            }
            _ => None,
        }
    }

    fn rank_pointer_conversion(
        &self,
        from: QualifiedType,
        to: QualifiedType,
        is_builtin: bool,
    ) -> Option<ConversionCost> {
        let reads_any_space =
            is_builtin && to.space() == AddressSpace::Generic && to.has(Qualifiers::CONST);
        if !self.is_space_convertible(from.space(), to.space()) && !reads_any_space {
            return None;
        }
        let is_same = self.tree.types.are_compatible(from.ty, to.ty);
        let changes = u32::from(from.space != to.space)
            + ((from.qualifiers ^ to.qualifiers) & Qualifiers::CV).bits().count_ones();
        Some(match (self.diagnose_pointee_mismatch(from, to), is_same) {
            (None, true) => (ConversionRank::Exact, changes),
            (None, false) => (ConversionRank::Conversion, 10 + changes),
            (Some(_), true) => (ConversionRank::Conversion, 100 + changes),
            (Some(_), false) => (ConversionRank::IncompatiblePointer, 10_000 + changes),
        })
    }
}
