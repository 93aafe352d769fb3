//! Runs lists of passes. With debug assertions, it verifies the IR after each pass.

use super::{
    FUNCTION_PASSES, FunctionCache, LEGALIZATION_PASSES, PassContext, PassUnit, VARIANT_PASSES,
};
use crate::transform_utils::compact_body;
use crate::{KernelError, RunPassError, Variant, on_large_stack};
use vulcl_ir::{Body, Function, Invariants, Module, Signature, Target};

/// A pass on a [`PassUnit`] returns whether the steps that depend on a change must run.
pub type PassResult = Result<bool, KernelError>;

pub struct Pass {
    name: &'static str,
    action: PassFunction,
    is_enabled: fn(PassContext) -> bool,
    required: Invariants,
    established: Invariants,
}

enum PassFunction {
    Function(fn(&mut Body, PassContext)),
    Iterative(fn(&mut Body, PassContext) -> bool),
    Unit(fn(&mut PassUnit, PassContext) -> PassResult),
}

/// A pass that transforms each function separately.
pub const fn function_pass(name: &'static str, run: fn(&mut Body, PassContext)) -> Pass {
    Pass::new(name, PassFunction::Function(run))
}

/// A function pass that returns whether another round of [`Step::Repeat`] may find more.
pub const fn iterative_pass(name: &'static str, run: fn(&mut Body, PassContext) -> bool) -> Pass {
    Pass::new(name, PassFunction::Iterative(run))
}

/// A pass that needs all functions, records a result or can fail.
pub const fn unit_pass(
    name: &'static str,
    run: fn(&mut PassUnit, PassContext) -> PassResult,
) -> Pass {
    Pass::new(name, PassFunction::Unit(run))
}

impl Pass {
    const fn new(name: &'static str, action: PassFunction) -> Pass {
        let none = Invariants::empty();
        Pass { name, action, is_enabled: |_| true, required: none, established: none }
    }

    pub const fn only_if(self, is_enabled: fn(PassContext) -> bool) -> Pass {
        Pass { is_enabled, ..self }
    }

    pub const fn requires(self, required: Invariants) -> Pass {
        Pass { required, ..self }
    }

    /// Every later pass must preserve these invariants.
    pub const fn establishes(self, established: Invariants) -> Pass {
        Pass { established, ..self }
    }

    fn run_if_enabled(&self, unit: &mut PassUnit, cx: PassContext) -> PassResult {
        if (self.is_enabled)(cx) { self.run(unit, cx) } else { Ok(false) }
    }

    fn run(&self, unit: &mut PassUnit, cx: PassContext) -> PassResult {
        debug_assert!(unit.invariants.contains(self.required), "{} runs too early", self.name);
        let changed = match cx.trace {
            Some(trace) => trace.time_pass(self.name, || self.transform(unit, cx))?,
            None => self.transform(unit, cx)?,
        };
        unit.invariants |= self.established;
        debug_assert_eq!(verify_unit(unit, cx), Ok(()), "after pass {}", self.name);
        cx.trace.inspect(|trace| trace.record_ir(self.name, unit, cx));
        Ok(changed)
    }

    fn transform(&self, unit: &mut PassUnit, cx: PassContext) -> PassResult {
        match self.action {
            PassFunction::Function(run) => {
                unit.module.bodies_mut().for_each(|(_, body)| run(body, cx));
                Ok(false)
            }
            PassFunction::Iterative(run) => {
                let bodies = unit.module.bodies_mut();
                Ok(bodies.map(|(_, body)| run(body, cx)).fold(false, std::ops::BitOr::bitor))
            }
            PassFunction::Unit(run) => run(unit, cx),
        }
    }
}

fn verify_unit(unit: &PassUnit, cx: PassContext) -> Result<(), String> {
    let callees = if unit.has_callees { &unit.module } else { cx.program };
    unit.module.functions.values().try_for_each(|function| callees.verify_function(function))?;
    unit.module.verify_invariants(unit.invariants)
}

pub enum Step {
    Run(Pass),
    Sequence(&'static [Step]),
    /// Runs the pass, and then the steps if it reports a change.
    IfChanged(Pass, &'static [Step]),
    /// Repeats `steps` until neither they nor `at_fixed_point` report a change.
    Repeat {
        steps: &'static [Step],
        /// Runs only after a round without a change.
        at_fixed_point: &'static [Step],
        max_rounds: usize,
        at_round_limit: &'static [Step],
    },
}

fn run_steps(steps: &[Step], unit: &mut PassUnit, cx: PassContext) -> PassResult {
    steps.iter().try_fold(false, |changed, step| Ok(run_step(step, unit, cx)? || changed))
}

fn run_step(step: &Step, unit: &mut PassUnit, cx: PassContext) -> PassResult {
    match step {
        Step::Run(pass) => pass.run_if_enabled(unit, cx),
        Step::Sequence(steps) => run_steps(steps, unit, cx),
        Step::IfChanged(pass, steps) => {
            Ok(pass.run_if_enabled(unit, cx)? && run_steps(steps, unit, cx)?)
        }
        Step::Repeat { steps, at_fixed_point, max_rounds, at_round_limit } => {
            for _ in 0..*max_rounds {
                if !run_steps(steps, unit, cx)? && !run_steps(at_fixed_point, unit, cx)? {
                    return Ok(false);
                }
            }
            run_steps(at_round_limit, unit, cx)
        }
    }
}

/// Takes a function from a front end's form to the one in which it is inlined or emitted.
pub fn optimize_function(function: Function, cx: PassContext) -> Body {
    let mut unit = PassUnit::new(function);
    run_steps(FUNCTION_PASSES, &mut unit, cx).expect("function passes cannot fail");
    std::mem::replace(unit.entry_body_mut(), Body::new(&[]))
}

/// Takes an entry point to the legalized form, with all that it calls.
pub fn run_shader_passes(entry_point: Function, cx: PassContext) -> Result<PassUnit, KernelError> {
    let mut unit = PassUnit::new(entry_point);
    run_steps(VARIANT_PASSES, &mut unit, cx)?;
    // The bounds checks are in place, so passes need no longer preserve out-of-bounds accesses.
    let target = Target { checked: false, ..cx.target.clone() };
    run_steps(LEGALIZATION_PASSES, &mut unit, PassContext { target: &target, ..cx })?;
    debug_assert_eq!(unit.invariants, Invariants::LEGAL);
    Ok(unit)
}

/// Every pass once, in the order of its first position in the pipeline.
fn collect_passes() -> Vec<&'static Pass> {
    fn add_passes(steps: &'static [Step], passes: &mut Vec<&'static Pass>) {
        for step in steps {
            if let Step::Run(pass) | Step::IfChanged(pass, _) = step
                && passes.iter().all(|other| other.name != pass.name)
            {
                passes.push(pass);
            }
            match step {
                Step::Run(_) => {}
                Step::Sequence(steps) | Step::IfChanged(_, steps) => add_passes(steps, passes),
                Step::Repeat { steps, at_fixed_point, .. } => {
                    add_passes(steps, passes);
                    add_passes(at_fixed_point, passes);
                }
            }
        }
    }
    let mut passes = Vec::new();
    add_passes(VARIANT_PASSES, &mut passes);
    add_passes(LEGALIZATION_PASSES, &mut passes);
    passes
}

pub fn get_pass_names() -> Vec<&'static str> {
    collect_passes().iter().map(|pass| pass.name).collect()
}

/// Runs the named passes on `module` whatever their conditions, and returns the text of the result.
/// The first function is the entry point, and the first kernel gives the signature.
pub fn run_named_passes(
    module: &Module,
    pass_names: &[&str],
    target: &Target,
    variant: &Variant,
) -> Result<String, RunPassError> {
    module.verify().map_err(RunPassError::InvalidInput)?;
    if module.functions.is_empty() || module.bodies().count() != module.functions.len() {
        let message = "the module must have a function, and a body for each function";
        return Err(RunPassError::InvalidInput(message.into()));
    }
    let module = &mut module.clone();
    module.bodies_mut().for_each(|(_, body)| *body = compact_body(body));
    let no_parameters = Signature::default();
    let cx = PassContext {
        program: module,
        global_offsets: &Default::default(),
        functions: &FunctionCache::from_optimized(module),
        optimize_for_size: false,
        target,
        optimize: true,
        signature: Some(module.kernels.first().map_or(&no_parameters, |kernel| &kernel.signature)),
        variant: Some(variant),
        trace: None,
    };
    let mut unit = PassUnit { module: module.clone(), has_callees: true, ..PassUnit::default() };
    let passes = collect_passes();
    for &name in pass_names {
        let pass = passes.iter().find(|pass| pass.name == name);
        let pass = pass.ok_or_else(|| RunPassError::UnknownPass(name.into()))?;
        unit.module
            .verify_invariants(pass.required)
            .map_err(|violation| RunPassError::UnmetPrecondition { pass: pass.name, violation })?;
        unit.invariants |= pass.required;
        on_large_stack(|| pass.run(&mut unit, cx))?;
    }
    Ok(unit.format_ir(cx))
}
