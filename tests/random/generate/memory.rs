//! Loops over memory, in the shapes that promotion, forwarding, loop versioning and load
//! scheduling transform.

use super::Generator;
use super::objects::{Space, UINT};
use crate::program::{Node, SLICE_WORDS};

impl Generator {
    /// Declares the work-item's slice of the buffer that may alias `data`, and makes accesses to
    /// slices more frequent.
    pub fn declare_second_slice(&mut self) {
        self.declare_required(format!(
            "global uint *second = other + get_global_id(0) * {SLICE_WORDS};"
        ));
        self.add_slice(Space::Global, "second");
        self.observe("second[@7]");
        let paths = ["mine[@7]", "second[@7]"].map(|path| (UINT, path.to_owned()));
        self.scope.integers.extend(paths.iter().cycle().take(8).cloned());
    }

    pub fn generate_memory_loop(&mut self) -> Node {
        let counter = self.create_name("i");
        self.declare(format!("int {counter} = 0;"));
        let (trip_count, max_trip_count) = self.pick(&[
            ("in[1] % 7", 6),
            ("in[2] % 13", 12),
            ("(id + same) & 3", 3),
            ("in[3] & 1", 1),
        ]);
        let body = (0..1 + self.next_below(4)).map(|_| match self.next_below(4) {
            0 if max_trip_count + 2 <= SLICE_WORDS => self.generate_recurrence(&counter),
            _ => self.generate_memory_statement(&counter),
        });
        let body = body.map(Node::line).collect();
        Node::block(
            format!("for ({counter} = 0; {counter} < (int)({trip_count}); {counter}++) {{"),
            body,
            "}",
        )
    }

    fn generate_memory_statement(&mut self, counter: &str) -> String {
        let [target, source] = [(); 2].map(|()| self.generate_slice_element(counter));
        let row = self.pick(&["0", "1", "(int)(in[0] & 3)", "(int)(id & 1) * 4"]);
        let (element, gather) =
            (format!("in[{row} + {counter}]"), format!("in[in[{counter}] & 15]"));
        let term = self.pick(&[source, element, gather, counter.to_owned()]);
        match self.next_below(8) {
            0 => format!("if ({}) {target} += {term};", self.generate_condition(1)),
            1 => format!("if (({term} & 3) == 0) break;"),
            2 => format!("{target} = {term};"),
            3 => format!("FOLD({term});"),
            4 => self.generate_simple_statement(),
            _ => format!("{target} = {target} * 3 + {term};"),
        }
    }

    /// A statement that may read what an earlier iteration stored.
    fn generate_recurrence(&mut self, counter: &str) -> String {
        let (slice, term) = (self.pick_slice(), self.generate_slice_element(counter));
        let term = self.pick(&[term, format!("in[{counter}]")]);
        let index = self.pick(&["(I + N) & 7", "I + N", "I + N", "7 - N - I", "(uint)I + N"]);
        let select_element =
            |offset: usize| index.replace('I', counter).replace('N', &offset.to_string());
        let [first, second, third] = [0, 1, 2].map(|n| format!("{slice}[{}]", select_element(n)));
        self.pick(&[
            format!("{second} = {first} * 5 + {term};"),
            format!("{third} = {second} ^ {first} * 3 + {term};"),
            format!("{third} += {term}; FOLD({second});"),
            format!("FOLD({first}); {second} = {term}; {first}++;"),
        ])
    }

    fn pick_slice(&mut self) -> &'static str {
        let slices = ["mine", "second", "second", "near"];
        self.pick(&slices[..3 + usize::from(self.scope.has_local_memory)])
    }

    fn generate_slice_element(&mut self, counter: &str) -> String {
        let slice = self.pick_slice();
        match self.next_below(12) {
            0 => format!("{slice}[{counter} & 7]"),
            1 => format!("{slice}[in[4] & 7]"),
            _ => format!("{slice}[{}]", self.next_below(3)),
        }
    }
}
