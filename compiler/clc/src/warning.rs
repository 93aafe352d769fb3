//! The warnings, their `-W` names, and the policy that options and pragmas set for them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Warning {
    PointerSign,
    IncompatiblePointerTypes,
    DiscardedQualifiers,
    IntConversion,
    DistinctPointerTypes,
    ExcessInitializers,
    ImplicitInt,
    StorageClass,
    Multicharacter,
    DoubleConstant,
    UnknownAttribute,
    IgnoredPragma,
    MacroRedefined,
    Directive,
}

/// The `-W` names of each [`Warning`], in order. They are clang's, where clang has the warning.
const NAMES: [&[&str]; 14] = [
    &["pointer-sign"],
    &["incompatible-pointer-types"],
    &["incompatible-pointer-types-discards-qualifiers", "incompatible-pointer-types"],
    &["int-conversion", "pointer-integer-compare", "conditional-type-mismatch"],
    &["compare-distinct-pointer-types", "pointer-type-mismatch"],
    &["excess-initializers"],
    &["implicit-int"],
    &["register", "deprecated-register"],
    &["multichar", "four-char-constants"],
    &["double-constant"],
    &["unknown-attributes", "attributes", "ignored-attributes"],
    &["ignored-pragmas", "pragmas", "unknown-pragmas"],
    &["macro-redefined"],
    &["#warnings", "cpp", "#pragma-messages"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Ignored,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Override {
    is_disabled: bool,
    /// `None` follows `-Werror`.
    is_error: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WarningPolicy {
    /// `-w`.
    pub(crate) suppress_all: bool,
    /// `-Werror`.
    as_errors: bool,
    overrides: [Override; NAMES.len()],
}

impl Warning {
    pub fn name(self) -> &'static str {
        NAMES[self as usize][0]
    }
}

impl WarningPolicy {
    pub(crate) fn get_level(&self, warning: Warning) -> Level {
        let Override { is_disabled, is_error } = self.overrides[warning as usize];
        match is_error.unwrap_or(self.as_errors) {
            _ if self.suppress_all || is_disabled => Level::Ignored,
            true => Level::Error,
            false => Level::Warning,
        }
    }

    /// Applies the option `-W` followed by `flag`. Names of warnings that do not exist are ignored.
    pub(crate) fn apply_option(&mut self, flag: &str) {
        if flag == "error" || flag == "no-error" {
            self.as_errors = flag == "error";
        } else if let Some(name) = flag.strip_prefix("error=") {
            self.set_level(name, Level::Error);
        } else if let Some(name) = flag.strip_prefix("no-error=") {
            self.find_overrides(name).for_each(|entry| entry.is_error = Some(false));
        } else {
            let disabled = flag.strip_prefix("no-");
            let entries = self.find_overrides(disabled.unwrap_or(flag));
            entries.for_each(|entry| entry.is_disabled = disabled.is_some());
        }
    }

    pub(crate) fn set_level(&mut self, name: &str, level: Level) {
        let (is_disabled, is_error) = (level == Level::Ignored, Some(level == Level::Error));
        self.find_overrides(name).for_each(|entry| *entry = Override { is_disabled, is_error });
    }

    fn find_overrides(&mut self, name: &str) -> impl Iterator<Item = &mut Override> {
        let matches = move |names: &[&str]| name == "everything" || names.contains(&name);
        let entries = self.overrides.iter_mut().zip(NAMES);
        entries.filter_map(move |(entry, names)| matches(names).then_some(entry))
    }
}
