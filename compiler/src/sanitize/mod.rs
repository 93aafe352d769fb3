//! Checked mode: a bounds check on each memory access. `docs/checked-mode.md` has the guarantees.
//!
//! It runs on optimized code, where most pointers derive from one object. Each pointer gets a
//! shadow of its offset in that object and the object's size, as in Nagarakatte et al.,
//! "SoftBound", and the optimizer then removes the checks that cannot fail. A pointer from memory
//! or from an integer is untracked, and is looked up among all live objects when it is used.

mod access;
mod indices;
mod prologue;
mod shadow;
mod violation;

pub use indices::clamp_indices;
pub use violation::{AccessKind, MemoryViolation, PointerOrigin};

use crate::pipeline::{PassContext, PassResult, PassUnit, optimize_function};
use shadow::Objects;
use vulcl_ir::{Body, FuncId, Inst, Module, Space, Type};

/// The functions of `kernels/builtins/check.cl`, each added to the module only if it is needed.
#[derive(Clone, Copy)]
struct Helpers {
    report: FuncId,
    in_allocation: Option<FuncId>,
    in_variable: Option<FuncId>,
}

/// Also records the names of the objects that violations can mention.
pub fn instrument_module(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let module = &mut unit.module;
    let functions: Vec<_> = module.functions.keys().collect();
    let helpers = Helpers::add_to_module(module, cx);
    let mut objects = Objects::new(cx.get_signature(), cx, cx.get_variant());
    let locals = prologue::find_local_objects(module);
    for (index, &id) in functions.iter().enumerate() {
        let function = &mut module.functions[id];
        let Some(body) = &mut function.body else { continue };
        let is_entry = index == 0;
        let variables = prologue::collect_variables(body, if is_entry { &locals } else { &[] });
        let shadows = shadow::Shadows::new(body, &mut objects);
        let frame = helpers
            .in_variable
            .map(|_| prologue::VariableList::new(body, variables.len(), is_entry));
        access::check_accesses(body, shadows, helpers, frame.map(|frame| frame.address));
        prologue::insert_prologue(body, &variables, frame, &mut objects);
        function.params = body.params().iter().map(|&param| body[param].ty).collect();
    }
    unit.object_names = objects.into_names();
    Ok(true)
}

impl Helpers {
    fn add_to_module(module: &mut Module, cx: PassContext) -> Helpers {
        let has_untracked =
            |space: Space| module.bodies().any(|(_, body)| has_untracked_pointer(body, space));
        let may_be_global = has_untracked(Space::Global) || has_untracked(Space::Generic);
        let may_be_variable = has_untracked(Space::Private)
            || has_untracked(Space::Local)
            || has_untracked(Space::Generic);
        let mut add = |symbol: &str| {
            let library =
                vulcl_library::load_definition(symbol).expect("the library has the helper");
            let mut function = library
                .functions
                .into_iter()
                .next()
                .expect("the library module starts with the requested function")
                .1;
            // A helper calls only intrinsics, and its own indices need no clamping.
            let target = vulcl_ir::Target { checked: false, ..cx.target.clone() };
            function.body =
                Some(optimize_function(function.clone(), PassContext { target: &target, ..cx }));
            module.functions.push(function)
        };
        Helpers {
            report: add("__check_report(uint,ulong,ulong,uint,ulong,ulong)"),
            in_allocation: may_be_global.then(|| add("__check_in_allocation(ulong,ulong)")),
            in_variable: may_be_variable
                .then(|| add("__check_in_variable(ulong,ulong,private ulong*)")),
        }
    }
}

/// Whether a body makes a pointer whose object is unknown.
fn has_untracked_pointer(body: &Body, space: Space) -> bool {
    body.insts()
        .any(|inst: &Inst| inst.ty == Type::Ptr(space) && !shadow::preserves_provenance(inst.op))
}
