//! The reserved words. Their spellings are interned first, so recognizing one is a table look-up.

macro_rules! keywords {
    ($($name:ident = $($spelling:literal)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Keyword {
            $($name,)*
        }

        /// Every spelling, at the index of its symbol.
        pub(crate) const KEYWORDS: &[(&str, Keyword)] = &[$($(($spelling, Keyword::$name),)+)*];
    };
}

keywords! {
    Alignas = "_Alignas",
    Alignof = "_Alignof" | "__alignof" | "__alignof__",
    Asm = "__asm" | "__asm__",
    Attribute = "__attribute__" | "__attribute",
    Auto = "auto",
    AutoType = "__auto_type",
    Bool = "bool" | "_Bool",
    Break = "break",
    Case = "case",
    Char = "char",
    Const = "const" | "__const" | "__const__",
    Constant = "constant" | "__constant",
    Continue = "continue",
    Default = "default",
    Do = "do",
    Double = "double",
    Else = "else",
    Enum = "enum",
    Extension = "__extension__",
    Extern = "extern",
    False = "false",
    Float = "float",
    For = "for",
    Generic = "generic" | "__generic",
    GenericSelection = "_Generic",
    Global = "global" | "__global",
    Goto = "goto",
    Half = "half",
    If = "if",
    Inline = "inline" | "__inline" | "__inline__",
    Int = "int",
    Kernel = "kernel" | "__kernel",
    Local = "local" | "__local",
    Long = "long",
    Noreturn = "_Noreturn",
    Private = "private" | "__private",
    ReadOnly = "read_only" | "__read_only",
    ReadWrite = "read_write" | "__read_write",
    Register = "register",
    Restrict = "restrict" | "__restrict" | "__restrict__",
    Return = "return",
    Short = "short",
    Signed = "signed" | "__signed" | "__signed__",
    Sizeof = "sizeof",
    Static = "static",
    StaticAssert = "_Static_assert",
    Struct = "struct",
    Switch = "switch",
    True = "true",
    Typedef = "typedef",
    Typeof = "typeof" | "__typeof" | "__typeof__",
    Union = "union",
    Unsigned = "unsigned",
    VecStep = "vec_step",
    Void = "void",
    Volatile = "volatile" | "__volatile" | "__volatile__",
    While = "while",
    WriteOnly = "write_only" | "__write_only",
}
