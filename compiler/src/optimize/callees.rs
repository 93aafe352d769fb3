//! Maintains the set of functions that a shader contains.

use crate::analysis::CallGraph;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use cranelift_entity::SecondaryMap;
use vulcl_ir::{Body, FuncId, Op};

/// Copies into the unit the functions that its entry point still calls, directly or not.
pub fn import_callees(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let entry_point = unit.module.functions[PassUnit::ENTRY_POINT].clone_declaration();
    let body = unit.module.functions[PassUnit::ENTRY_POINT].body.take();
    let functions = &mut unit.module.functions;
    functions.clear();
    let mut imported = SecondaryMap::<FuncId, Option<FuncId>>::new();
    let mut worklist =
        vec![(functions.push(entry_point), body.expect("the entry point has a body"))];
    while let Some((caller, mut body)) = worklist.pop() {
        body.update_insts(|inst| {
            let Op::Call(callee) = &mut inst.op else { return };
            *callee = *imported[*callee].get_or_insert_with(|| {
                let id = functions.push(cx.program.functions[*callee].clone_declaration());
                worklist.push((id, cx.get_optimized_function(*callee).body.clone()));
                id
            });
        });
        functions[caller].body = Some(body);
    }
    unit.has_callees = true;
    Ok(false)
}

/// Empties the functions that have no caller left, so that the shader does not ask for the
/// dispatch parameters that only they use.
pub fn clear_uncalled_functions(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let called = CallGraph::new(&unit.module).reachable;
    for (_, function) in unit.module.functions.iter_mut().filter(|&(id, _)| !called.contains(id)) {
        function.body = Some(Body::new(&function.params));
    }
    Ok(false)
}
