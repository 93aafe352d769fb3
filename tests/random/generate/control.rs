//! Control flow: branches, loops, switches, and jumps into and out of them.

use super::Generator;
use super::objects::UINT;
use crate::program::{Node, Role};

const MAX_NESTING_DEPTH: usize = 4;

/// Statements that no jump enters or leaves, other than a return.
struct Region {
    /// Whether the whole work-group takes one path through it.
    is_uniform: bool,
    statements_left: usize,
    /// How often a statement holds others, in percent.
    branching: usize,
    /// Those before `labels_placed` are behind the statement being written.
    labels: Vec<String>,
    labels_placed: usize,
    /// The variable that bounds jumps backwards.
    fuel: String,
}

/// What is around a statement, within its region.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    can_break: bool,
    can_continue: bool,
}

impl Generator {
    pub fn generate_region(&mut self, size: usize) -> Vec<Node> {
        self.fill_region(false, size)
    }

    /// Exchanges and ordinary regions, under control flow that the work-group shares.
    pub fn generate_uniform_region(&mut self, size: usize) -> Vec<Node> {
        self.fill_region(true, size)
    }

    fn fill_region(&mut self, is_uniform: bool, size: usize) -> Vec<Node> {
        let label_count = self.pick(&[0, 0, 1, 2, 4]).min(size / 3);
        let mut region = Region {
            is_uniform,
            statements_left: size,
            branching: self.pick(&[10, 30, 45]),
            labels: (0..label_count).map(|_| self.create_name("label")).collect(),
            labels_placed: 0,
            fuel: self.create_name("fuel"),
        };
        if label_count > 0 {
            self.declare(format!("uint {} = 5;", region.fuel));
        }
        let mut nodes = Vec::new();
        while region.statements_left > 0 {
            nodes.extend(self.generate_block(&mut region, Nesting::default()));
        }
        let rest = &region.labels[region.labels_placed..];
        nodes.extend(rest.iter().map(|label| Node::line(format!("{label}:;"))));
        nodes
    }

    fn generate_block(&mut self, region: &mut Region, nesting: Nesting) -> Vec<Node> {
        let mut nodes = Vec::new();
        for _ in 0..1 + self.next_below(3) {
            let unplaced = region.labels.len() - region.labels_placed;
            if self.next_below(region.statements_left + 1) < unplaced {
                nodes.push(Node::line(format!("{}:;", region.labels[region.labels_placed])));
                region.labels_placed += 1;
            }
            nodes.extend(self.generate_statement(region, nesting));
            if region.statements_left == 0 {
                break;
            }
        }
        nodes
    }

    fn generate_statement(&mut self, region: &mut Region, nesting: Nesting) -> Vec<Node> {
        region.statements_left = region.statements_left.saturating_sub(1);
        let can_nest = region.statements_left > 0 && nesting.depth < MAX_NESTING_DEPTH;
        if can_nest && self.next_chance(region.branching) {
            let inner = Nesting { depth: nesting.depth + 1, ..nesting };
            return vec![match self.next_below(7) {
                0..3 => self.generate_branch(region, inner),
                3..6 => self.generate_counted_loop(region, inner),
                _ => self.generate_switch(region, inner),
            }];
        }
        if self.next_chance(15 + 5 * region.labels.len())
            && let Some(jump) = self.generate_jump(region, nesting)
        {
            return vec![jump];
        }
        match region.is_uniform {
            false => vec![Node::line(self.generate_simple_statement())],
            true if self.next_chance(50) => self.generate_region(4),
            true => {
                vec![Node::line(self.generate_exchange()), Node::line("same = same * 69069 + 1;")]
            }
        }
    }

    /// A `uint` that decides which way control goes.
    fn generate_selector(&mut self, region: &Region) -> String {
        match region.is_uniform {
            true => format!("(same >> {})", 8 + self.next_below(20)),
            false => self.generate_integer(UINT, 1),
        }
    }

    fn generate_branch_condition(&mut self, region: &Region) -> String {
        match region.is_uniform {
            true => format!("{} & {}", self.generate_selector(region), 1 + self.next_below(3)),
            false => self.generate_condition(1),
        }
    }

    fn generate_jump(&mut self, region: &Region, nesting: Nesting) -> Option<Node> {
        let (ahead, fuel) = (region.labels_placed, &region.fuel);
        let mut jumps: Vec<_> = (region.labels.iter().enumerate())
            .map(|(index, label)| match index < ahead {
                true => format!("{{ if ({fuel}) {{ {fuel}--; goto {label}; }} }}"),
                false => format!("goto {label};"),
            })
            .collect();
        jumps.extend(nesting.can_break.then(|| "break;".to_owned()));
        jumps.extend(nesting.can_continue.then(|| "continue;".to_owned()));
        if nesting.depth > 0 && self.next_chance(25) {
            jumps.extend(self.scope.early_exit.clone());
        }
        let jump = jumps.get(self.next_below(jumps.len()))?;
        Some(Node::line(match nesting.depth > 0 && self.next_chance(15) {
            true => jump.clone(),
            false => format!("if ({}) {jump}", self.generate_branch_condition(region)),
        }))
    }

    fn generate_branch(&mut self, region: &mut Region, nesting: Nesting) -> Node {
        let open = format!("if ({}) {{", self.generate_branch_condition(region));
        let mut children = self.generate_block(region, nesting);
        if self.next_chance(50) {
            children.push(Node::block("} else {", self.generate_block(region, nesting), ""));
        }
        Node::block(open, children, "}").with_role(Role::Wrapper)
    }

    fn generate_counted_loop(&mut self, region: &mut Region, nesting: Nesting) -> Node {
        let i = self.create_name("i");
        let ty = self.pick(&["uint", "uint", "int", "ulong", "uchar"]);
        self.declare(format!("{ty} {i} = 0;"));
        let bound = match self.next_chance(60) {
            true => (1 + self.next_below(4)).to_string(),
            false => format!("({} & 3)", self.generate_selector(region)),
        };
        let (open, close) = match self.next_below(6) {
            0..3 => (format!("for ({i} = 0; {i} < {bound}; {i}++) {{"), "}".to_owned()),
            3 => (format!("for ({i} = 0;;) {{ if (++{i} > {bound}) break;"), "}".to_owned()),
            4 => (
                format!(
                    "{i} = 0; while (({}) && {i}++ < 4) {{",
                    self.generate_branch_condition(region)
                ),
                "}".to_owned(),
            ),
            _ => (format!("{i} = 0; do {{"), format!("}} while (++{i} < {bound});")),
        };
        // Twice, so that the counter is a likely index.
        self.scope.inputs.extend([i.clone(), i]);
        let body =
            self.generate_block(region, Nesting { can_break: true, can_continue: true, ..nesting });
        Node::block(open, body, close)
    }

    fn generate_switch(&mut self, region: &mut Region, nesting: Nesting) -> Node {
        let open = format!("switch ({} & 7) {{", self.generate_selector(region));
        let mut unused: Vec<_> = (0..8).map(|value| format!("case {value}:")).collect();
        unused.extend(["default:".to_owned()]);
        let mut cases = Vec::new();
        for _ in 0..2 + self.next_below(3) {
            let labels: Vec<_> = (0..1 + self.next_below(2))
                .map(|_| unused.remove(self.next_below(unused.len())))
                .collect();
            let mut body = self.generate_block(region, Nesting { can_break: true, ..nesting });
            if self.next_chance(70) {
                body.push(Node::line("break;"));
            }
            cases.push(Node::block(labels.join(" ") + ";", body, ""));
        }
        Node::block(open, cases, "}")
    }
}
