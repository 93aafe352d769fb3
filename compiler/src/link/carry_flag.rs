//! Gives the carry flag of inline PTX its storage.
//!
//! The flag is a stack slot of each function that uses it. If a carry chain crosses functions, it is
//! a slot of the kernel instead, whose address the functions take as a last parameter.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;
use vulcl_ir::reserved_symbols::{CARRY_FLAG, INHERITED_CARRY_FLAG};
use vulcl_ir::{FuncId, Inst, Module, Op, Type};

pub fn allocate_carry_flags(module: &mut Module) {
    let find_functions = |name| -> Vec<_> {
        module.functions.keys().filter(|&id| module.functions[id].name == name).collect()
    };
    let mut worklist = find_functions(INHERITED_CARRY_FLAG);
    let crosses_functions = !worklist.is_empty();
    worklist.extend(find_functions(CARRY_FLAG));
    if worklist.is_empty() {
        return;
    }
    let accessors: FxHashSet<FuncId> = worklist.iter().copied().collect();
    let kernels: FxHashSet<FuncId> = module.kernels.iter().map(|kernel| kernel.function).collect();
    let callers = super::calls::collect_callers(module);
    let (mut users, mut takes_parameter) = (EntitySet::new(), EntitySet::new());
    while let Some(callee) = worklist.pop() {
        for &caller in &callers[callee] {
            if users.insert(caller) && crosses_functions && !kernels.contains(&caller) {
                takes_parameter.insert(caller);
                worklist.push(caller);
            }
        }
    }
    for (id, function) in module.functions.iter_mut().filter(|&(id, _)| users.contains(id)) {
        let body = function.body.as_mut().expect("a caller has a body");
        let flag = if takes_parameter.contains(id) {
            function.params.push(Type::PRIVATE);
            body.add_param(body.entry(), Type::PRIVATE)
        } else {
            body.add_stack_slot(1, 1)
        };
        let zero = body.constant(Type::I64, 0);
        body.update_insts(|inst| match inst.op {
            Op::Call(callee) if accessors.contains(&callee) => {
                *inst = Inst::new(Op::PtrAdd, Type::PRIVATE, &[flag, zero]);
            }
            Op::Call(callee) if takes_parameter.contains(callee) => inst.args.push(flag),
            _ => {}
        });
    }
}
