//! Statements that hold no others: assignments, calls and exchanges between work-items.

use super::Generator;
use super::objects::{UINT, ULONG};
use crate::program::{GROUP_SIZE, SLICE_WORDS};

impl Generator {
    /// What one work-item does on its own.
    pub fn generate_simple_statement(&mut self) -> String {
        let special = match self.next_below(24) {
            0..3 => Some(self.generate_trace()),
            3..5 => self.generate_call(),
            5..7 => self.assign_pointer(),
            7..9 => self.assign_vector(),
            9 => self.assign_float(),
            10 => self.generate_struct_copy(|scope| &scope.records),
            11 => self.generate_struct_copy(|scope| &scope.packed),
            12 => Some(self.store_vector()),
            13 => Some(self.assign_in_condition()),
            14 if self.scope.has_local_memory => {
                Some(format!("atomic_add(&total, {});", self.generate_integer(UINT, 1)))
            }
            _ => None,
        };
        special.unwrap_or_else(|| self.generate_assignment() + ";")
    }

    /// Makes the path taken count in the result.
    fn generate_trace(&mut self) -> String {
        format!("FOLD({});", self.generate_integer(ULONG, 1))
    }

    fn generate_assignment(&mut self) -> String {
        let (ty, lvalue) = self.generate_lvalue(1).expect("a variable");
        let depth = 1 + self.next_below(3);
        // A signed type takes only the operators that cannot overflow.
        let operators = ["=", "=", "^=", "^=", "|=", "&=", "+=", "+=", "+=", "-="];
        let operator = self.pick(&operators[..if ty.name.starts_with('u') { 10 } else { 5 }]);
        format!("{lvalue} {operator} {}", self.generate_integer(ty, depth))
    }

    fn assign_in_condition(&mut self) -> String {
        let (test, assignment) = (self.generate_condition(1), self.generate_assignment());
        format!(
            "if (({test}) {} (({assignment}) & 1)) {}",
            self.pick(&["&&", "||"]),
            self.generate_trace()
        )
    }

    fn assign_pointer(&mut self) -> Option<String> {
        let (space, path) = self.pick_from(|scope| &scope.pointers)?;
        Some(format!("{} = {};", self.resolve_path(&path, 1), self.generate_pointer(space, 1)))
    }

    fn assign_vector(&mut self) -> Option<String> {
        let (component, path) = self.pick_from(|scope| &scope.vectors)?;
        let (ty, value, lvalue) = (
            component.vector_type_name(),
            self.generate_vector(component, 2),
            self.resolve_path(&path, 1),
        );
        Some(format!("{{ {ty} t = {value}; {lvalue} {} t; }}", self.pick(&["=", "+=", "^="])))
    }

    fn assign_float(&mut self) -> Option<String> {
        let name = self.pick_from(|scope| &scope.floats)?;
        Some(format!("{name} = {};", self.generate_float()))
    }

    fn store_vector(&mut self) -> String {
        let (value, space) = (self.generate_vector(UINT, 1), self.pick_space());
        format!("{{ uint4 t = {value}; vstore4(t, 0, {}); }}", self.generate_pointer(space, 0))
    }

    /// Goes through a temporary, since the two structs may overlap.
    fn generate_struct_copy(&mut self, list: fn(&super::Scope) -> &Vec<String>) -> Option<String> {
        let [to, from] = [self.pick_from(list)?, self.pick_from(list)?];
        let ty = if self.scope.records.contains(&to) { "Record" } else { "Packed" };
        let (to, from) = (self.resolve_path(&to, 1), self.resolve_path(&from, 1));
        Some(format!("{{ {ty} t = {from}; {to} = t; }}"))
    }

    fn generate_call(&mut self) -> Option<String> {
        let (space, _) = self.pick_from(|scope| &scope.targets)?;
        let helper = self.select_helper(space)?;
        let (x, y) = (self.generate_integer(UINT, 1), self.generate_integer(ULONG, 0));
        let call =
            format!("{}(in, {x}, {y}, {}", helper.name, self.generate_pointer(helper.space, 1));
        if !helper.passes_record {
            return Some(format!("FOLD({call}));"));
        }
        let path = self.pick_from(|scope| &scope.records)?;
        let (to, from) = (self.resolve_path(&path, 0), self.resolve_path(&path, 0));
        Some(format!("{{ Record t = {call}, {from}); {to} = t; }}"))
    }

    /// The whole work-group reads what others have written.
    pub fn generate_exchange(&mut self) -> String {
        let words = GROUP_SIZE * SLICE_WORDS;
        let index = format!("(id * {} + same)", 1 + self.next_below(40));
        let (fence, value) = match self.next_below(6) {
            0 | 1 => return format!("FOLD(peek(tile + {index} % {words}));"),
            2 => ("LOCAL", format!("tile[{index} % {words}]")),
            3 => ("LOCAL", format!("marks[{index} % {GROUP_SIZE}]")),
            4 => ("LOCAL", "total".to_owned()),
            _ => ("GLOBAL", format!("data[get_group_id(0) * {words} + {index} % {words}]")),
        };
        let barrier = format!("barrier(CLK_{fence}_MEM_FENCE);");
        format!("{barrier} FOLD({value}); {barrier}")
    }
}
