//! Shrinks a failing program, by taking away one part after another.

use std::ops::Range;

use crate::program::{Node, Program, Role};

/// Goes on until `fails` holds for no smaller program.
pub fn minimize_program(mut program: Program, fails: impl Fn(&Program) -> bool) -> Program {
    let mut alone = program
        .kernels
        .iter()
        .map(|kernel| Program { kernels: vec![kernel.clone()], ..program.clone() });
    if let Some(single) = alone.find(&fails) {
        program = single;
    }
    loop {
        let before = program.to_source().len();
        for kernel in 0..program.kernels.len() {
            shrink_children(&mut program, kernel, &mut Vec::new(), &fails);
        }
        if program.to_source().len() == before {
            shrink_expressions(&mut program, 0, &mut Vec::new(), &fails);
        }
        if program.to_source().len() == before {
            return program;
        }
    }
}

/// The children of the node that `path` leads to.
fn get_children_mut<'a>(
    program: &'a mut Program,
    kernel: usize,
    path: &[usize],
) -> &'a mut Vec<Node> {
    let top = &mut program.kernels[kernel].functions;
    path.iter().fold(top, |nodes, &index| &mut nodes[index].children)
}

/// Works backwards, so that uses go before their declarations.
fn shrink_children(
    program: &mut Program,
    kernel: usize,
    path: &mut Vec<usize>,
    fails: &impl Fn(&Program) -> bool,
) {
    for index in (0..get_children_mut(program, kernel, path).len()).rev() {
        let replace = |program: &mut Program, path: &[usize], nodes: Vec<Node>| {
            let mut candidate = program.clone();
            get_children_mut(&mut candidate, kernel, path).splice(index..=index, nodes);
            fails(&candidate).then(|| *program = candidate).is_some()
        };
        let role = get_children_mut(program, kernel, path)[index].role;
        if role != Role::Required && replace(program, path, Vec::new()) {
            continue;
        }
        path.push(index);
        shrink_children(program, kernel, path, fails);
        let inside = get_children_mut(program, kernel, path).clone();
        path.pop();
        if role == Role::Wrapper {
            replace(program, path, inside);
        }
    }
}

/// Tries a one in place of each part in parentheses, since a one is safe as an index or a divisor.
fn shrink_expressions(
    program: &mut Program,
    kernel: usize,
    path: &mut Vec<usize>,
    fails: &impl Fn(&Program) -> bool,
) {
    for index in 0..get_children_mut(program, kernel, path).len() {
        let mut from = 0;
        while get_children_mut(program, kernel, path)[index].role != Role::Required
            && let Some(part) =
                find_next_operand(&get_children_mut(program, kernel, path)[index].open, from)
        {
            from = part.start;
            let mut candidate = program.clone();
            get_children_mut(&mut candidate, kernel, path)[index].open.replace_range(part, "1u");
            if fails(&candidate) {
                *program = candidate;
            }
        }
        path.push(index);
        shrink_expressions(program, kernel, path, fails);
        path.pop();
    }
}

/// The inside of the next parentheses that hold an operation. Casts have no operator but a `*`.
fn find_next_operand(line: &str, from: usize) -> Option<Range<usize>> {
    line[from..].match_indices('(').find_map(|(at, _)| {
        let (start, mut depth) = (from + at + 1, 1);
        let length = line[start..].find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        })?;
        let inside = &line[start..start + length];
        (inside.contains(['(', '[', '&', '+']) && !inside.contains(';'))
            .then_some(start..start + length)
    })
}
