//! The errors of the linker and the back end.

use crate::limits;
use vulcl_ir::{Module, SourceLocation, Space};

/// The errors of a failed step. It displays as lines of a build log.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.iter().map(|diagnostic| format!("{diagnostic}\n")).collect::<String>())]
pub struct Error(pub Vec<Diagnostic>);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}error: {kind}", location.as_ref().map_or(String::new(), |at| format!("{at}: ")))]
pub struct Diagnostic {
    /// As `file:line:column`.
    pub location: Option<String>,
    pub kind: ErrorKind,
}

impl Diagnostic {
    pub(crate) fn new(module: &Module, location: SourceLocation, kind: ErrorKind) -> Diagnostic {
        Diagnostic { location: location.is_known().then(|| module.format_location(location)), kind }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error(vec![diagnostic])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("'{0}' is declared with a different type in another translation unit")]
    TypeMismatch(String),
    #[error("'{0}' is declared in a different address space in another translation unit")]
    AddressSpaceMismatch(String),
    #[error("'{0}' is defined more than once")]
    DuplicateDefinition(String),
    #[error("'{0}' is used but never defined")]
    UndefinedSymbol(String),
    #[error(
        "recursive call of '{0}': OpenCL does not allow recursion, except in tail position or where constant arguments end it"
    )]
    Recursion(String),
    /// An error that a front end reports only if a kernel reaches the construct.
    #[error("{0}")]
    Deferred(String),
    #[error("the call depth exceeds the limit of {}", limits::CALL_DEPTH)]
    CallDepthExceeded,
    #[error("'{name}' exceeds the limit of {limit} bytes of {} memory",
        if *space == Space::Local { "local" } else { "program-scope" })]
    VariableTooLarge { name: String, space: Space, limit: u64 },
    #[error("kernel '{name}' {cause}")]
    Kernel { name: String, cause: KernelError },
}

/// Why one kernel cannot be compiled. The message follows the kernel's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KernelError {
    #[error("exceeds the limit of {} operations after inlining", limits::INLINED_OPERATIONS)]
    TooManyOperations,
    #[error("exceeds the limit of {} variables in memory", limits::VARIABLE_COUNT)]
    TooManyVariables,
    #[error("needs {required} bytes of private memory, which exceeds the limit of {limit}")]
    PrivateMemoryExceeded { required: u64, limit: u64 },
    #[error("needs {required} bytes of local memory, which exceeds the device's limit of {limit}")]
    LocalMemoryExceeded { required: u64, limit: u64 },
    #[error("nests loops deeper than the limit of {}", limits::LOOP_DEPTH)]
    LoopDepthExceeded,
    #[error("uses {0}, which the device lacks")]
    MissingFeature(&'static str),
}

/// Why passes cannot run on a module that was parsed from text.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RunPassError {
    #[error("unknown pass '{0}'; the passes are: {names}", names = crate::get_pass_names().join(", "))]
    UnknownPass(String),
    #[error("{0}")]
    InvalidInput(String),
    #[error("a precondition of pass '{pass}' does not hold: {violation}")]
    UnmetPrecondition { pass: &'static str, violation: String },
    #[error("the kernel {0}")]
    Kernel(#[from] KernelError),
}
