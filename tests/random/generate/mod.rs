//! Makes a random program from a seed. These rules keep it well defined:
//!
//! - Expressions have no effects, and arithmetic that could overflow is unsigned.
//! - Every variable is declared and initialized at the top of its function, so any `goto` is legal.
//! - Loops count up to a small bound, and a jump backwards uses up fuel.
//! - Indices are masked, and a pointer always has 16 bytes behind it, aligned to 8.
//! - A work-item writes only its own slices of shared memory. It reads another's between two
//!   barriers, which stand only in control flow that is the same for the whole work-group.
//!
//! Each function draws its own mix of features, so that simple and tangled ones both occur.

mod control;
mod expression;
mod memory;
mod objects;
mod statement;

use vulcl_tests::Random;

use crate::program::{GROUP_SIZE, Kernel, Node, Program, Role, SLICE_WORDS};
use objects::{Scope, Space};

const GENERAL_KERNELS: usize = 4;
/// Kernels with loops over memory. In the last, two buffer arguments are the same buffer.
const MEMORY_KERNELS: usize = 2;
const HELPERS_PER_KERNEL: usize = 3;

pub fn generate_program(seed: u64) -> Program {
    let mut random = Random(seed);
    let uses_generic_pointers = random.next_below(2) == 0;
    let input = std::array::from_fn(|_| random.next_u64() as u32);
    let kernel_count = GENERAL_KERNELS + MEMORY_KERNELS;
    let kernel = |index| {
        let generator = Generator {
            random: Random(random.next_u64()),
            name: format!("kernel{index}"),
            uses_generic_pointers,
            name_count: 0,
            helpers_left: HELPERS_PER_KERNEL,
            helpers: Vec::new(),
            functions: Vec::new(),
            scope: Scope::default(),
        };
        generator.generate_kernel(index >= GENERAL_KERNELS, index + 1 == kernel_count)
    };
    let kernels = (0..kernel_count).map(kernel).collect();
    Program { uses_generic_pointers, input, kernels }
}

/// Makes one kernel and its helpers.
struct Generator {
    random: Random,
    name: String,
    uses_generic_pointers: bool,
    name_count: usize,
    helpers_left: usize,
    /// Those that are complete, so that no call is recursive.
    helpers: Vec<Helper>,
    functions: Vec<Node>,
    /// The function being written.
    scope: Scope,
}

/// A function of `in`, two integers and a pointer.
#[derive(Clone)]
struct Helper {
    name: String,
    space: Space,
    /// Whether it also takes a `Record`, and returns that in place of its hash.
    passes_record: bool,
}

impl Generator {
    fn next_below(&mut self, limit: usize) -> usize {
        self.random.next_below(limit)
    }

    fn next_chance(&mut self, chance: usize) -> bool {
        self.next_below(100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.next_below(choices.len())].clone()
    }

    /// One of a list in the scope, unless that is empty.
    fn pick_from<T: Clone>(&mut self, list: impl Fn(&Scope) -> &Vec<T>) -> Option<T> {
        let index = self.next_below(list(&self.scope).len());
        list(&self.scope).get(index).cloned()
    }

    fn create_name(&mut self, stem: &str) -> String {
        self.name_count += 1;
        format!("{stem}{}", self.name_count)
    }

    fn generate_kernel(mut self, has_memory_loops: bool, has_aliased_buffers: bool) -> Kernel {
        let is_cooperative = self.next_chance(40);
        self.declare_work_item();
        if has_memory_loops {
            self.declare_second_slice();
        }
        if is_cooperative {
            self.declare_local_memory();
        }
        self.declare_variables();
        let mut body = if is_cooperative { self.generate_uniform_region(8) } else { Vec::new() };
        let finish = "hashes[get_global_id(0)] = hash;";
        self.scope.early_exit = Some(format!("{{ {finish} return; }}"));
        let size = if is_cooperative { 6 } else { 10 + self.next_below(30) };
        if has_memory_loops {
            for _ in 0..4 {
                body.push(self.generate_memory_loop());
                body.extend(self.generate_region(2));
            }
        } else {
            body.extend(self.generate_region(size));
        }
        let signature = format!(
            "kernel void {}(const global uint *in, global uint *data, global ulong *hashes, \
             global uint *other)",
            self.name
        );
        let function = self.finish_function(&signature, body, finish).with_role(Role::Required);
        self.functions.push(function);
        Kernel { name: self.name, functions: self.functions, has_aliased_buffers }
    }

    fn declare_work_item(&mut self) {
        self.declare_required("uint id = get_local_id(0), same = in[get_group_id(0)];");
        self.declare_required("ulong hash = get_global_id(0);");
        self.declare(format!("global uint *mine = data + get_global_id(0) * {SLICE_WORDS};"));
        self.scope.inputs.extend(["id", "same", "(in[id & 15] * (id + 1))"].map(str::to_owned));
        self.add_slice(Space::Global, "mine");
    }

    fn declare_local_memory(&mut self) {
        let words = GROUP_SIZE * SLICE_WORDS;
        self.declare_required(format!("LOCAL_VARIABLE uint tile[{words}] ALIGNED, total;"));
        self.declare_required(format!("LOCAL_VARIABLE uchar marks[{GROUP_SIZE}];"));
        self.declare_required(format!("local uint *near = tile + id * {SLICE_WORDS};"));
        self.declare_required(format!(
            "for (uint i = 0; i < {SLICE_WORDS}; i++) near[i] = in[i] + id;"
        ));
        self.declare_required(
            "marks[id] = id; if (id == 0) total = 0; barrier(CLK_LOCAL_MEM_FENCE);",
        );
        self.add_slice(Space::Local, "near");
        self.add_observed(objects::UCHAR, "marks[id]");
        self.observe("near[@7]");
        self.scope.has_local_memory = true;
    }

    /// A function to call with a pointer into `space`.
    fn select_helper(&mut self, space: Space) -> Option<Helper> {
        let known = self.helpers.iter().rfind(|helper| helper.space.can_point_to(space)).cloned();
        if self.helpers_left == 0 || known.is_some() && self.next_chance(60) {
            return known;
        }
        self.helpers_left -= 1;
        let is_generic = self.uses_generic_pointers && self.next_chance(50);
        let helper = Helper {
            name: self.create_name(&format!("{}_helper", self.name)),
            space: if is_generic { Space::Generic } else { space },
            passes_record: !self.scope.records.is_empty() && self.next_chance(50),
        };
        let caller = std::mem::take(&mut self.scope);
        let function = self.generate_helper(&helper);
        self.scope = caller;
        self.functions.push(function);
        self.helpers.push(helper.clone());
        Some(helper)
    }

    fn generate_helper(&mut self, helper: &Helper) -> Node {
        self.declare_required("ulong hash = y;");
        self.add_observed(objects::UINT, "x");
        self.add_pointer(helper.space, "p");
        let (result, parameter, finish) = if helper.passes_record {
            self.add_record("r");
            ("Record", ", Record r", "{ r.l ^= hash; return r; }")
        } else {
            ("ulong", "", "return hash;")
        };
        self.declare_variables();
        self.scope.early_exit = Some(finish.to_owned());
        let size = 3 + self.next_below(10);
        let body = self.generate_region(size);
        let attribute = if self.next_chance(30) { "__attribute__((noinline)) " } else { "" };
        let (name, pointer) = (&helper.name, helper.space.pointer_to("uint"));
        let parameters = format!("const global uint *in, uint x, ulong y, {pointer}p{parameter}");
        let signature = format!("static {attribute}{result} {name}({parameters})");
        self.finish_function(&signature, body, finish)
    }

    fn finish_function(&mut self, signature: &str, body: Vec<Node>, finish: &str) -> Node {
        let Scope { declarations, observations, .. } = std::mem::take(&mut self.scope);
        let finish = Node::line(finish).with_role(Role::Required);
        let lines = [declarations, body, observations, vec![finish]].concat();
        Node::block(format!("{signature} {{"), lines, "}")
    }
}
