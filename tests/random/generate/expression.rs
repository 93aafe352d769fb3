//! Expressions without effects. `depth` bounds how far operators nest.

use super::Generator;
use super::objects::{COMPONENT_TYPES, INT, INTS, Int, LONG, Space, UINT, ULONG};

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const WRAPPING_OPERATORS: [&str; 8] = ["+", "+", "-", "*", "^", "^", "&", "|"];

impl Generator {
    /// A value of exactly this type, in a form that binds as tightly as a cast.
    pub fn generate_integer(&mut self, ty: Int, depth: usize) -> String {
        let (actual, text) = if depth == 0 || self.next_chance(20) {
            self.generate_operand(depth)
        } else {
            let (actual, text) = self.generate_operation(ty, depth - 1);
            (actual, format!("({text})"))
        };
        if actual == Some(ty) { text } else { format!("({}){text}", ty.name) }
    }

    /// An integer that can be assigned to.
    pub fn generate_lvalue(&mut self, depth: usize) -> Option<(Int, String)> {
        let (ty, path) = self.pick_from(|scope| &scope.integers)?;
        Some((ty, self.resolve_path(&path, depth)))
    }

    fn generate_operand(&mut self, depth: usize) -> (Option<Int>, String) {
        if self.next_chance(20) {
            return (None, self.generate_constant());
        }
        match self.generate_lvalue(depth) {
            Some((ty, place)) if self.next_chance(70) => (Some(ty), place),
            _ => {
                let input = self.pick_from(|scope| &scope.inputs).unwrap();
                (None, self.resolve_path(&input, depth))
            }
        }
    }

    /// Mostly the values that an optimizer has rules for.
    fn generate_constant(&mut self) -> String {
        let power = 1u64 << self.pick(&[1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 63]);
        let any = self.random.next_u64();
        let value = self.pick(&[0, 1, u64::MAX, any % 16, any, power, power - 1, !(power - 1)]);
        format!("{value:#x}")
    }

    /// Gives the type too, where that is known.
    fn generate_operation(&mut self, ty: Int, depth: usize) -> (Option<Int>, String) {
        let is_wide = ty.bits == 64 || self.next_chance(10);
        let (unsigned, signed) = if is_wide { (ULONG, LONG) } else { (UINT, INT) };
        let any = self.pick(&INTS);
        match self.next_below(20) {
            0..8 => {
                let operator = self.pick(&WRAPPING_OPERATORS);
                (
                    Some(unsigned),
                    self.generate_operand_pair(unsigned, depth).join(&format!(" {operator} ")),
                )
            }
            8..11 => {
                let (ty, operator) =
                    self.pick(&[(unsigned, "<<"), (unsigned, ">>"), (signed, ">>")]);
                let (value, count) =
                    (self.generate_integer(ty, depth), self.generate_shift_count(ty, depth));
                (Some(ty), format!("{value} {operator} {count}"))
            }
            11 => (None, self.generate_division(any, depth)),
            12 => (
                Some(unsigned),
                self.pick(&["~", "-"]).to_owned() + &self.generate_integer(unsigned, depth),
            ),
            13 | 14 => (Some(INT), self.generate_condition(depth)),
            15 | 16 => {
                let (test, [a, b]) =
                    (self.generate_condition(depth), self.generate_operand_pair(any, depth));
                (None, format!("{test} ? {a} : {b}"))
            }
            17 => {
                let function = self.pick(&["min", "max"]);
                (None, format!("{function}({})", self.generate_operand_pair(any, depth).join(", ")))
            }
            18 => {
                let calls = [("clz", 1), ("popcount", 1), ("mul_hi", 2), ("rotate", 2)];
                let (function, count) = self.pick(&calls);
                (
                    Some(UINT),
                    format!(
                        "{function}({})",
                        self.generate_operand_pair(UINT, depth)[..count].join(", ")
                    ),
                )
            }
            _ => (Some(any), self.generate_integer(any, depth)),
        }
    }

    fn generate_operand_pair(&mut self, ty: Int, depth: usize) -> [String; 2] {
        [self.generate_integer(ty, depth), self.generate_integer(ty, depth)]
    }

    fn generate_shift_count(&mut self, ty: Int, depth: usize) -> String {
        if self.next_chance(70) {
            let any = self.next_below(ty.bits);
            return (self.pick(&[any, any, 1, 8, 16, 24, 32, ty.bits - 1]) % ty.bits).to_string();
        }
        format!("({} & {})", self.generate_integer(UINT, depth), ty.bits - 1)
    }

    /// The divisor is neither 0 nor -1.
    fn generate_division(&mut self, ty: Int, depth: usize) -> String {
        let magnitude = match self.next_chance(50) {
            true => self.pick(&[2, 3, 4, 7, 8, 10, 256]).to_string(),
            false => format!("(({} & 1023) + 2)", self.generate_integer(INT, depth)),
        };
        let (operator, sign) = (self.pick(&["/", "%"]), self.pick(&["", "", "-"]));
        format!("{} {operator} {sign}{magnitude}", self.generate_integer(ty, depth))
    }

    /// An `int` that is 0 or 1, with no parentheses around it.
    pub fn generate_condition(&mut self, depth: usize) -> String {
        match self.next_below(12) {
            0..3 if depth > 0 => {
                let (left, right) =
                    (self.generate_condition(depth - 1), self.generate_condition(depth - 1));
                format!("({left}) {} {}({right})", self.pick(&["&&", "||"]), self.pick(&["", "!"]))
            }
            3 if !self.scope.pointers.is_empty() => {
                let space = self.pick_space();
                let (left, right) =
                    (self.generate_pointer(space, 0), self.generate_pointer(space, 0));
                format!("{left} {} {right}", self.pick(&["==", "!="]))
            }
            4..8 => {
                let value = self.generate_integer(UINT, depth);
                format!(
                    "({value} & {}) {} 0",
                    self.pick(&[1, 2, 3, 4, 12]),
                    self.pick(&["==", "!="])
                )
            }
            _ => {
                let (ty, comparison) = (self.pick(&INTS), self.pick(&COMPARISONS));
                self.generate_operand_pair(ty, depth).join(&format!(" {comparison} "))
            }
        }
    }

    /// A whole number below 2^24, so that every step is exact, fused or not.
    pub fn generate_float(&mut self) -> String {
        let [a, b, c] =
            [(); 3].map(|()| format!("(float)({} & 1023)", self.generate_integer(UINT, 0)));
        match self.pick_from(|scope| &scope.floats) {
            Some(other) if self.next_chance(50) => format!("{other} < {a} * {b} ? {c} : {other}"),
            _ => format!("{a} * {b} + {c}"),
        }
    }

    /// A pointer to `uint`, which has this space.
    pub fn generate_pointer(&mut self, space: Space, depth: usize) -> String {
        if depth > 0 && self.next_chance(40) {
            let test = self.generate_condition(depth - 1);
            let (a, b) =
                (self.generate_pointer(space, depth - 1), self.generate_pointer(space, depth - 1));
            return format!("({test} ? {a} : {b})");
        }
        let mut targets = self.scope.targets.clone();
        targets.retain(|(own, _)| space.can_point_to(*own));
        let (own, path) = self.pick(&targets);
        let mut target = self.resolve_path(&path, depth);
        if self.next_chance(5) {
            target = format!("(({})((ulong){target} + 0))", own.pointer_to("uint"));
        }
        if own == space { target } else { format!("(({}){target})", space.pointer_to("uint")) }
    }

    /// A vector of 16 bytes with components of this type.
    pub fn generate_vector(&mut self, component: Int, depth: usize) -> String {
        let ty = component.vector_type_name();
        if depth == 0 {
            return self.generate_vector_operand(component);
        }
        let (a, b) =
            (self.generate_vector(component, depth - 1), self.generate_vector_operand(component));
        match self.next_below(8) {
            0..3 => format!("({a} {} {b})", self.pick(&WRAPPING_OPERATORS)),
            3 => format!("as_{ty}({a} {} {b})", self.pick(&COMPARISONS)),
            4 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.next_below(component.bits)),
            5 | 6 => {
                let order: Vec<_> = (0..component.component_count())
                    .map(|_| self.next_below(component.component_count()))
                    .collect();
                let name: String = order.iter().map(|index| format!("{index:x}")).collect();
                let indices: Vec<_> = order.iter().map(usize::to_string).collect();
                format!("SWIZZLE({a}, s{name}, {})", indices.join(", "))
            }
            _ => {
                let other = self.pick(&COMPONENT_TYPES);
                format!("as_{ty}({})", self.generate_vector(other, depth - 1))
            }
        }
    }

    fn generate_vector_operand(&mut self, component: Int) -> String {
        let (own, text) = match self.pick_from(|scope| &scope.vectors) {
            Some((own, path)) if self.next_chance(70) => (own, self.resolve_path(&path, 0)),
            _ if self.next_chance(40) => {
                let space = self.pick_space();
                (UINT, format!("vload4(0, {})", self.generate_pointer(space, 0)))
            }
            _ => {
                let own = if component == ULONG { ULONG } else { UINT };
                let components: Vec<_> =
                    (0..own.component_count()).map(|_| self.generate_integer(own, 0)).collect();
                (own, format!("VECTOR({}, {})", own.vector_type_name(), components.join(", ")))
            }
        };
        if own == component { text } else { format!("as_{}({text})", component.vector_type_name()) }
    }
}
