//! A generated program, and its text as a kernel case.

use std::fmt::Write;

/// A work-group is larger than the usual sub-groups, and no multiple of them.
pub const GROUP_SIZE: usize = 36;
pub const GROUPS: usize = 2;
/// How many words of global and of local memory belong to each work-item.
pub const SLICE_WORDS: usize = 8;
pub const INPUT_WORDS: usize = 16;

#[derive(Clone)]
pub struct Program {
    pub uses_generic_pointers: bool,
    pub input: [u32; INPUT_WORDS],
    pub kernels: Vec<Kernel>,
}

/// A kernel, after the functions that it calls.
#[derive(Clone)]
pub struct Kernel {
    pub name: String,
    pub functions: Vec<Node>,
    /// Whether its last argument is the same buffer as its second.
    pub has_aliased_buffers: bool,
}

/// A line of source, or a pair of lines around others.
#[derive(Clone)]
pub struct Node {
    pub open: String,
    pub children: Vec<Node>,
    pub close: String,
    pub role: Role,
}

/// What may be taken from a program without leaving it undefined, provided that it still compiles.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Required,
    Removable,
    /// It may also give way to its children.
    Wrapper,
}

/// What a kernel leaves in its two output buffers, as lists of numbers.
pub struct Results {
    pub hashes: String,
    pub data: String,
}

impl Node {
    pub fn line(text: impl Into<String>) -> Self {
        Self::block(text, Vec::new(), "")
    }

    pub fn block(open: impl Into<String>, children: Vec<Node>, close: impl Into<String>) -> Self {
        Self { open: open.into(), children, close: close.into(), role: Role::Removable }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    fn write(&self, depth: usize, text: &mut String) {
        // An `else` is the last child of its `if`.
        let depth = depth - usize::from(self.open.starts_with('}'));
        let indent = "  ".repeat(depth);
        writeln!(text, "{indent}{}", self.open).unwrap();
        self.children.iter().for_each(|child| child.write(depth + 1, text));
        if !self.close.is_empty() {
            writeln!(text, "{indent}{}", self.close).unwrap();
        }
    }
}

impl Program {
    /// Text that is both C and OpenCL C, after each language's own macros.
    pub fn to_source(&self) -> String {
        let mut text = include_str!("shared.h").to_owned();
        for function in self.kernels.iter().flat_map(|kernel| &kernel.functions) {
            text.push('\n');
            function.write(0, &mut text);
        }
        text
    }

    pub fn format_input(&self, separator: &str) -> String {
        self.input.map(|word| format!("{word:#x}")).join(separator)
    }

    pub fn to_case(&self, results: &[Results]) -> String {
        let (items, input) = (GROUPS * GROUP_SIZE, self.format_input(" "));
        let words = items * SLICE_WORDS;
        let version = if self.uses_generic_pointers { 30 } else { 12 };
        let mut text = format!(
            "{}{}\n/*!\n[config]\nclc_version_min: {version}\n\
             global_size: {items} 0 0\nlocal_size: {GROUP_SIZE} 0 0\n",
            include_str!("device.h"),
            self.to_source(),
        );
        for (kernel, Results { hashes, data }) in self.kernels.iter().zip(results) {
            let name = &kernel.name;
            let other = match kernel.has_aliased_buffers {
                true => "alias 1".to_owned(),
                false => format!("buffer uint[{words}] repeat {input}"),
            };
            write!(
                text,
                "\n[test]\nname: {name}\nkernel_name: {name}\n\
                 arg_in: 0 buffer uint[{INPUT_WORDS}] {input}\n\
                 arg_in: 1 buffer uint[{words}] repeat {input}\n\
                 arg_in: 3 {other}\n\
                 arg_out: 1 buffer uint[{words}] {data}\n\
                 arg_out: 2 buffer ulong[{items}] {hashes}\n"
            )
            .unwrap();
        }
        text + "!*/\n"
    }
}
