//! The variables of a function, and the ways to reach into them.
//!
//! In a path such as `a[@3]`, `@3` stands for any index under the mask 3.

use super::Generator;
use crate::program::{Node, Role};

#[derive(Clone, Copy, PartialEq)]
pub struct Int {
    pub name: &'static str,
    pub bits: usize,
}

const CHAR: Int = Int { name: "char", bits: 8 };
pub const UCHAR: Int = Int { name: "uchar", bits: 8 };
const SHORT: Int = Int { name: "short", bits: 16 };
const USHORT: Int = Int { name: "ushort", bits: 16 };
pub const INT: Int = Int { name: "int", bits: 32 };
pub const UINT: Int = Int { name: "uint", bits: 32 };
pub const LONG: Int = Int { name: "long", bits: 64 };
pub const ULONG: Int = Int { name: "ulong", bits: 64 };
/// The common ones come more than once.
pub const INTS: [Int; 11] = [CHAR, UCHAR, SHORT, USHORT, INT, INT, UINT, UINT, UINT, LONG, ULONG];
/// The components of the vector types, which all have 16 bytes.
pub const COMPONENT_TYPES: [Int; 6] = [UCHAR, USHORT, UINT, UINT, UINT, ULONG];

const PACKED_FIELDS: [(Int, &str); 4] = [(CHAR, "b"), (UINT, "w"), (USHORT, "h"), (ULONG, "l")];

impl Int {
    /// How many fit in 16 bytes.
    pub fn component_count(self) -> usize {
        128 / self.bits
    }

    pub fn vector_type_name(self) -> String {
        format!("{}{}", self.name, self.component_count())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Private,
    Local,
    Global,
    Generic,
}

impl Space {
    pub fn pointer_to(self, target: &str) -> String {
        let qualifier = match self {
            Space::Private => "private ",
            Space::Local => "local ",
            Space::Global => "global ",
            Space::Generic => "",
        };
        format!("{qualifier}{target} *")
    }

    /// Whether a pointer of this space can be given one of `other`.
    pub fn can_point_to(self, other: Space) -> bool {
        self == other || self == Space::Generic
    }
}

/// What a function has declared. All but the nodes are paths.
#[derive(Default)]
pub struct Scope {
    pub declarations: Vec<Node>,
    /// The last lines, which fold the variables into the hash.
    pub observations: Vec<Node>,
    /// Integers that are only read.
    pub inputs: Vec<String>,
    /// Integers that are read and written, and likewise for the other types.
    pub integers: Vec<(Int, String)>,
    pub floats: Vec<String>,
    pub vectors: Vec<(Int, String)>,
    pub records: Vec<String>,
    pub packed: Vec<String>,
    pub pointers: Vec<(Space, String)>,
    /// What a pointer may be given, other pointers included.
    pub targets: Vec<(Space, String)>,
    /// How often an index is not a constant, in percent.
    pub dynamic_indices: usize,
    pub has_local_memory: bool,
    /// A statement that leaves the function, once no barrier can follow.
    pub early_exit: Option<String>,
}

impl Generator {
    pub fn declare(&mut self, text: impl Into<String>) {
        self.scope.declarations.push(Node::line(text));
    }

    pub fn declare_required(&mut self, text: impl Into<String>) {
        self.scope.declarations.push(Node::line(text).with_role(Role::Required));
    }

    pub fn declare_variables(&mut self) {
        self.scope.dynamic_indices = self.pick(&[0, 10, 50]);
        self.scope.inputs.extend(["(uint)(hash >> 7)", "in[@f]", "table[@7]"].map(str::to_owned));
        for _ in 0..2 + self.next_below(4) {
            self.declare_integer();
        }
        let kinds: [fn(&mut Self); 8] = [
            Self::declare_float,
            Self::declare_array,
            Self::declare_vector,
            Self::declare_records,
            Self::declare_packed,
            Self::declare_union,
            Self::declare_pointer,
            Self::declare_pointer_array,
        ];
        let chance = self.pick(&[0, 20, 45]);
        for declare in kinds {
            for _ in 0..2 {
                if !self.next_chance(chance) {
                    break;
                }
                declare(self);
            }
        }
    }

    /// Has every element of `path` count in the result, but for a few that are left dead.
    pub fn observe(&mut self, path: &str) {
        if self.next_chance(90) {
            let folds: Vec<_> = expand_path(path).iter().map(|at| format!("FOLD({at});")).collect();
            self.scope.observations.push(Node::line(folds.join(" ")));
        }
    }

    pub fn add_observed(&mut self, ty: Int, path: &str) {
        self.scope.integers.push((ty, path.to_owned()));
        self.observe(path);
    }

    /// The work-item's own 32 bytes of shared memory.
    pub fn add_slice(&mut self, space: Space, name: &str) {
        let scope = &mut self.scope;
        scope.integers.push((UINT, format!("{name}[@7]")));
        scope.targets.push((space, format!("({name} + 2 * (@1))")));
        scope.targets.push((space, format!("({name} + 4)")));
        if self.next_chance(40) {
            let (vector, byte) = (space.pointer_to("uint4"), space.pointer_to("uchar"));
            self.scope.vectors.push((UINT, format!("(({vector}){name})[@1]")));
            let packed = space.pointer_to("Packed");
            self.add_packed(&format!("(*({packed})(({byte}){name} + (@f)))"));
        }
    }

    pub fn add_pointer(&mut self, space: Space, path: &str) {
        self.scope.pointers.push((space, path.to_owned()));
        self.scope.targets.push((space, path.to_owned()));
        self.scope.integers.push((UINT, format!("{path}[@3]")));
        for _ in 0..2 {
            let ty = self.pick(&INTS);
            let (pointer, mask) = (space.pointer_to(ty.name), ty.component_count() - 1);
            self.scope.integers.push((ty, format!("(({pointer}){path})[@{mask:x}]")));
        }
    }

    pub fn add_record(&mut self, path: &str) {
        self.scope.records.push(path.to_owned());
        self.scope.targets.push((Space::Private, format!("{path}.words")));
        let small = [(UCHAR, "b"), (UINT, "w"), (USHORT, "h[@1]"), (SHORT, "last")];
        for (ty, field) in small.into_iter().chain([(ULONG, "l"), (UINT, "words[@3]")]) {
            self.add_observed(ty, &format!("{path}.{field}"));
        }
    }

    fn add_packed(&mut self, path: &str) {
        self.scope.packed.push(path.to_owned());
        for _ in 0..2 {
            let (ty, field) = self.pick(&PACKED_FIELDS);
            self.scope.integers.push((ty, format!("{path}.{field}")));
        }
    }

    /// A list of initial values. What is left out of an initializer is zero.
    fn generate_initializers(&mut self, ty: Int, count: usize) -> String {
        (0..count).map(|_| self.generate_integer(ty, 0)).collect::<Vec<_>>().join(", ")
    }

    fn declare_integer(&mut self) {
        let (ty, name) = (self.pick(&INTS), self.create_name("v"));
        let value = self.generate_integer(ty, 1);
        let qualifier = if self.next_chance(3) { "volatile " } else { "" };
        self.declare(format!("{qualifier}{} {name} = {value};", ty.name));
        self.add_observed(ty, &name);
    }

    fn declare_float(&mut self) {
        let (name, value) = (self.create_name("f"), self.generate_float());
        self.declare(format!("float {name} = {value};"));
        self.observe(&format!("as_uint({name})"));
        self.scope.inputs.extend([format!("as_uint({name})"), format!("(uint){name}")]);
        self.scope.floats.push(name);
    }

    fn declare_array(&mut self) {
        let (ty, name) = (self.pick(&INTS), self.create_name("a"));
        let length = if ty.bits < 32 { ty.component_count() } else { self.pick(&[4, 8]) };
        let given = 1 + self.next_below(4);
        let values = self.generate_initializers(ty, given);
        self.declare(format!("{} {name}[{length}] ALIGNED = {{ {values} }};", ty.name));
        self.add_observed(ty, &format!("{name}[@{:x}]", length - 1));
        let step = if length > ty.component_count() { " + 2 * (@1)" } else { "" };
        self.scope.targets.push((Space::Private, format!("((private uint *){name}{step})")));
    }

    fn declare_vector(&mut self) {
        let (component, name) = (self.pick(&COMPONENT_TYPES), self.create_name("w"));
        let value = self.generate_vector(component, 1);
        self.declare(format!("{} {name} = {value};", component.vector_type_name()));
        for _ in 0..2 {
            let index = self.next_below(component.component_count());
            self.scope
                .integers
                .push((component, format!("COMPONENT({name}, s{index:x}, {index})")));
        }
        self.scope
            .integers
            .push((component, format!("{name}[@{:x}]", component.component_count() - 1)));
        self.observe(&format!("as_ulong2({name})[@1]"));
        self.scope.targets.push((Space::Private, format!("((private uint *)&{name})")));
        self.scope.vectors.push((component, name));
    }

    fn declare_records(&mut self) {
        let name = self.create_name("r");
        let [w, words] = [1, 3].map(|count| self.generate_initializers(UINT, count));
        let value = format!("{{ 1, {w}, {{ 2, 3 }}, 4, {{ {words} }}, -5 }}");
        if self.next_chance(50) {
            self.declare(format!("Record {name} = {value};"));
            self.add_record(&name);
        } else {
            self.declare(format!("Record {name}[2] = {{ {value}, {{ .l = 6 }} }};"));
            self.add_record(&format!("{name}[@1]"));
        }
    }

    fn declare_packed(&mut self) {
        let (name, w, l) = (
            self.create_name("k"),
            self.generate_initializers(UINT, 1),
            self.generate_initializers(ULONG, 1),
        );
        self.declare(format!("Packed {name}[2] = {{ {{ -1, {w}, 2, 3 }}, {{ 4, 5, 6, {l} }} }};"));
        self.add_packed(&format!("{name}[@1]"));
        for (_, field) in PACKED_FIELDS {
            self.observe(&format!("{name}[@1].{field}"));
        }
    }

    fn declare_union(&mut self) {
        let (name, values) = (self.create_name("u"), self.generate_initializers(ULONG, 2));
        self.declare(format!("Punned {name} = {{ {{ {values} }} }};"));
        self.add_observed(ULONG, &format!("{name}.l[@1]"));
        for (ty, field) in [(UINT, "w[@3]"), (SHORT, "h[@7]"), (UCHAR, "b[@f]")] {
            self.scope.integers.push((ty, format!("{name}.{field}")));
        }
        self.add_packed(&format!("{name}.p"));
        self.scope.vectors.push((UINT, format!("{name}.v")));
        self.scope.targets.push((Space::Private, format!("{name}.w")));
    }

    /// The space of some target, or the generic one.
    pub fn pick_space(&mut self) -> Space {
        let (space, _) = self.pick_from(|scope| &scope.targets).expect("a slice or a parameter");
        if self.uses_generic_pointers && self.next_chance(40) { Space::Generic } else { space }
    }

    fn declare_pointer(&mut self) {
        let (space, name) = (self.pick_space(), self.create_name("p"));
        let value = self.generate_pointer(space, 1);
        self.declare(format!("{}{name} = {value};", space.pointer_to("uint")));
        self.add_pointer(space, &name);
    }

    fn declare_pointer_array(&mut self) {
        let (space, name) = (self.pick_space(), self.create_name("q"));
        let values = [self.generate_pointer(space, 0), self.generate_pointer(space, 0)].join(", ");
        self.declare(format!("{}{name}[2] = {{ {values} }};", space.pointer_to("uint")));
        self.add_pointer(space, &format!("{name}[@1]"));
    }

    /// Puts an index for each `@`.
    pub fn resolve_path(&mut self, path: &str, depth: usize) -> String {
        let Some((before, mask, after)) = split_at_index(path) else { return path.to_owned() };
        let index = if self.next_chance(self.scope.dynamic_indices) {
            let value =
                if depth == 0 { "hash".to_owned() } else { self.generate_integer(UINT, depth - 1) };
            format!("{value} & {mask}")
        } else {
            self.next_below(mask + 1).to_string()
        };
        format!("{before}{index}{}", self.resolve_path(after, depth))
    }
}

fn split_at_index(path: &str) -> Option<(&str, usize, &str)> {
    let (before, rest) = path.split_once('@')?;
    let (mask, after) = rest.split_at(1);
    Some((before, usize::from_str_radix(mask, 16).unwrap(), after))
}

fn expand_path(path: &str) -> Vec<String> {
    match split_at_index(path) {
        None => vec![path.to_owned()],
        Some((before, mask, after)) => {
            (0..=mask).flat_map(|index| expand_path(&format!("{before}{index}{after}"))).collect()
        }
    }
}
