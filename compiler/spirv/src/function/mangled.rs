//! Calls of built-in functions that a producer left as imports, under their C++-style mangled names.

use super::library::LibraryArgument;
use super::{Translated, Translator, ValueInstruction};
use crate::Id;
use vulcl_ir as ir;

const SCALAR_TYPE_CODES: [(&str, &str); 14] = [
    ("v", "void"),
    ("b", "bool"),
    ("c", "char"),
    ("a", "char"),
    ("h", "uchar"),
    ("s", "short"),
    ("t", "ushort"),
    ("i", "int"),
    ("j", "uint"),
    ("l", "long"),
    ("m", "ulong"),
    ("Dh", "half"),
    ("f", "float"),
    ("d", "double"),
];

impl Translator<'_, '_, '_> {
    /// Calls the library in place of an imported function, if that is one of its own.
    pub(super) fn call_mangled(&mut self, call: &ValueInstruction, callee: Id) -> Translated {
        let symbol = self.reader.annotations.get_symbol(callee)?;
        let Some((name, parameters)) = demangle(&symbol.name).filter(|_| symbol.is_imported) else {
            return Ok(None);
        };
        let mut arguments = Vec::new();
        for (parameter, &id) in parameters.iter().zip(call.operands.words_from(1)) {
            let mut values = self.get_argument(id, false)?.values;
            if parameter.ends_with('*') {
                values[0] = self.cast_pointer(values[0], ir::Type::GENERIC);
            }
            // A vector's name gets its digits back from the number of values.
            let name = parameter.trim_end_matches(|c: char| c.is_ascii_digit());
            arguments.push(LibraryArgument::from_components(name, values));
        }
        self.has_function(name, &arguments)
            .then(|| self.call_library_function(call, name, &arguments))
            .transpose()
    }
}

/// A function's name, and its parameters as the library's symbols spell them.
fn demangle(symbol: &str) -> Option<(&str, Vec<String>)> {
    /// No built-in has a longer symbol, and the bound limits recursion.
    const MAX_SYMBOL_LENGTH: usize = 256;
    let rest = symbol.strip_prefix("_Z").filter(|_| symbol.len() <= MAX_SYMBOL_LENGTH)?;
    let mut demangler = Demangler { rest, substitutions: Vec::new() };
    let (name, mut parameters) = (demangler.parse_name()?, Vec::new());
    while !matches!(demangler.rest, "" | "v") {
        parameters.push(demangler.parse_type()?);
    }
    Some((name, parameters))
}

/// Reads the part of the Itanium C++ ABI's grammar that OpenCL C needs.
struct Demangler<'a> {
    rest: &'a str,
    /// The types that a substitution can name.
    substitutions: Vec<String>,
}

impl<'a> Demangler<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn parse_number(&mut self) -> Option<usize> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        digits.parse().ok()
    }

    fn parse_name(&mut self) -> Option<&'a str> {
        let (length, name) = (self.parse_number()?, self.rest);
        self.rest = name.get(length..)?;
        name.get(..length)
    }

    fn parse_type(&mut self) -> Option<String> {
        if let Some((_, name)) = SCALAR_TYPE_CODES.into_iter().find(|(code, _)| self.eat(code)) {
            return Some(name.into());
        }
        let ty = if self.eat("S") {
            let index = self.parse_number().map_or(Some(0), |number| number.checked_add(1))?;
            return self.eat("_").then(|| self.substitutions.get(index).cloned())?;
        } else if self.eat("P") {
            self.parse_type()? + "*"
        } else if self.eat("Dv") {
            let components = self.parse_number()?;
            self.eat("_").then(|| self.parse_type())?? + &components.to_string()
        } else if self.eat("U7_Atomic") {
            format!("atomic_{}", self.parse_type()?)
        } else if self.rest.starts_with(['U', 'V', 'K']) {
            // Symbols have neither qualifiers nor, for generic pointers, address spaces.
            if self.eat("U") {
                self.parse_name()?;
            }
            self.rest = self.rest.trim_start_matches(['V', 'K']);
            self.parse_type()?
        } else {
            match self.parse_name()? {
                "memory_order" | "memory_scope" => "uint".into(),
                "ocl_event" => "event_t".into(),
                _ => return None,
            }
        };
        self.substitutions.push(ty.clone());
        Some(ty)
    }
}

#[test]
fn clang_symbols_are_demangled() {
    let spell = |symbol| {
        demangle(symbol).map(|(name, parameters)| format!("{name}({})", parameters.join(",")))
    };
    assert_eq!(spell("_Z10atomic_minPU3AS1Vii").unwrap(), "atomic_min(int*,int)");
    assert_eq!(spell("_Z5clampDv4_hS_S_").unwrap(), "clamp(uchar4,uchar4,uchar4)");
    assert_eq!(spell("_Z11atomic_loadPU3AS4VU7_Atomicj").unwrap(), "atomic_load(atomic_uint*)");
    assert_eq!(spell("_Z12get_work_dimv").unwrap(), "get_work_dim()");
    assert_eq!(spell("_Z99f"), None);
}
