//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::warning::WarningPolicy;

/// Tuning options of the vendors' compilers, which affect no result. A final `*` matches any suffix.
const IGNORED_OPTIONS: &str = "-O -O1 -O2 -O3 -O4 -O5 -Os -Oz -g -g0 -g1 -g2 -g3 \
    -gline-tables-only -cl-kernel-arg-info -cl-no-subgroup-ifp -cl-strict-aliasing \
    -fstrict-aliasing -fno-strict-aliasing -funroll-loops -fno-unroll-loops -finline-functions \
    -fno-inline -fno-inline-functions -cl-nv-verbose -nv-m64 -nv-line-info -fbin-* -fno-bin-* \
    -save-temps* -legacy -cl-intel-no-prera-scheduling -cl-intel-128-GRF-per-thread \
    -cl-intel-256-GRF-per-thread -cl-intel-enable-auto-large-GRF-mode \
    -cl-intel-greater-than-4GB-buffer-required -cl-intel-greater-than-2GB-buffer-required \
    -ze-opt-large-register-file -qcom-accelerate-16-bit -qcom-enable-large-buffer";
/// The same for options whose value follows `=` or is the next word.
const IGNORED_OPTIONS_WITH_VALUE: [&str; 3] =
    ["-cl-nv-maxrregcount", "-cl-nv-opt-level", "-cl-nv-arch"];

/// The call that options were given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Compiling, whether a link follows at once or not.
    Compile,
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`.
    Define(String),
    /// What follows `-U`.
    Undefine(String),
}

/// The text of an option that is not valid, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("error: {0}\n")]
pub struct OptionsError(pub String);

/// Parsed options. A flag that implies others has set them too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The words that were parsed, from which a binary restores the options.
    pub words: Vec<String>,
    pub macros: Vec<MacroOption>,
    pub include_directories: Vec<String>,
    /// `-cl-std`, as in `__OPENCL_C_VERSION__`. See [`Self::version`].
    pub standard: Option<u32>,
    pub warnings: WarningPolicy,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub opt_disable: bool,
    pub mad_enable: bool,
    /// `-ffp-contract=off`.
    pub disable_contraction: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    /// See [`Self::uniform_groups`].
    pub uniform_work_group_size: bool,
    pub create_library: bool,
    pub enable_link_options: bool,
}

impl Options {
    pub fn parse(text: &str, stage: Stage) -> Result<Options, OptionsError> {
        Options::from_words(split_words(text)?, stage)
    }

    /// Parses options that are already split and unquoted, as on a command line.
    pub fn from_words(words: Vec<String>, stage: Stage) -> Result<Options, OptionsError> {
        let mut options = Options::default();
        let mut rest = words.iter().map(String::as_str);
        while let Some(word) = rest.next() {
            // Applications often pass the same options to the compiler and the linker.
            let is_known = options.parse_compile_option(word, &mut rest)?
                || stage == Stage::Link && options.parse_link_option(word);
            if !is_known {
                let stage = if stage == Stage::Link { "link" } else { "build" };
                return Err(OptionsError(format!("unknown {stage} option '{word}'")));
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionsError("'-enable-link-options' needs '-create-library'".into()));
        }
        options.unsafe_math |= options.fast_relaxed_math;
        options.finite_math_only |= options.fast_relaxed_math;
        options.no_signed_zeros |= options.unsafe_math;
        options.mad_enable |= options.unsafe_math;
        options.denorms_are_zero |= options.unsafe_math;
        Ok(Options { words, ..options })
    }

    /// The language version: 100, 110, 120, 200, 300 or 310.
    pub fn version(&self) -> u32 {
        self.standard.unwrap_or(120)
    }

    /// Whether the global size of a launch must be a multiple of its local size.
    pub fn requires_uniform_groups(&self) -> bool {
        self.uniform_work_group_size || self.version() < 200
    }

    fn parse_link_option(&mut self, word: &str) -> bool {
        match word {
            "-create-library" => self.create_library = true,
            "-enable-link-options" => self.enable_link_options = true,
            _ => return false,
        }
        true
    }

    fn parse_compile_option<'a>(
        &mut self,
        word: &'a str,
        rest: &mut impl Iterator<Item = &'a str>,
    ) -> Result<bool, OptionsError> {
        if let Some((flag @ ("-D" | "-U" | "-I"), joined)) = word.split_at_checked(2) {
            let value = if joined.is_empty() { rest.next() } else { Some(joined) };
            let value = value.ok_or_else(|| OptionsError(format!("'{flag}' needs a value")))?;
            match flag {
                "-D" => self.macros.push(MacroOption::Define(value.into())),
                "-U" => self.macros.push(MacroOption::Undefine(value.into())),
                _ => self.include_directories.push(value.into()),
            }
            return Ok(true);
        }
        if let Some(flag) = word.strip_prefix("-W") {
            self.warnings.apply_option(flag);
            // `-Wp,-DNAME` and the like pass options to another tool.
            return Ok(!flag.contains(','));
        }
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        if IGNORED_OPTIONS_WITH_VALUE.contains(&name) {
            return Ok(!value.is_empty() || rest.next().is_some());
        }
        if let Some(name) = word.strip_prefix("-cl-std=").or(word.strip_prefix("-cl-nv-cstd=")) {
            self.standard = Some(parse_standard(name)?);
            return Ok(true);
        }
        match word {
            "-w" => self.warnings.suppress_all = true,
            "-cl-denorms-are-zero" => self.denorms_are_zero = true,
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => self.no_signed_zeros = true,
            "-cl-unsafe-math-optimizations" => self.unsafe_math = true,
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-fast-relaxed-math" | "-ffast-math" => self.fast_relaxed_math = true,
            "-ffp-contract=off" => self.disable_contraction = true,
            "-ffp-contract=on" | "-ffp-contract=fast" => self.disable_contraction = false,
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.correctly_rounded_divide_sqrt = true,
            "-cl-opt-disable" | "-O0" => self.opt_disable = true,
            "-cl-mad-enable" => self.mad_enable = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            _ => return Ok(is_ignored_option(word)),
        }
        Ok(true)
    }
}

fn is_ignored_option(word: &str) -> bool {
    IGNORED_OPTIONS.split(' ').any(|option| match option.strip_suffix('*') {
        Some(prefix) => word.starts_with(prefix),
        None => word == option,
    })
}

fn parse_standard(name: &str) -> Result<u32, OptionsError> {
    Ok(match name.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" => 100,
        "CL1.1" => 110,
        "CL1.2" => 120,
        "CL2.0" => 200,
        "CL3.0" => 300,
        "CL3.1" => 310,
        _ => {
            let known = "CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 and CL3.1";
            return Err(OptionsError(format!("'-cl-std={name}' is not one of {known}")));
        }
    })
}

/// Splits at white space outside double quotes, and drops those. A backslash is special only before
/// a quote or a space, so that paths and macro bodies keep theirs.
fn split_words(text: &str) -> Result<Vec<String>, OptionsError> {
    let (mut words, mut word, mut quoted) = (Vec::new(), None::<String>, false);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character.is_ascii_whitespace() && !quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '"' => quoted = !quoted,
            '\\' => word.push(characters.next_if(|next| matches!(next, '"' | ' ')).unwrap_or('\\')),
            _ => word.push(character),
        }
    }
    if quoted {
        return Err(OptionsError("the options have an unmatched '\"'".into()));
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_words_and_backslashes_are_preserved() {
        let text = r#"-I"a b" -I c\d -D XM2S(x)=#x -DS=\"s\" -D "T=unsigned int" -DF=f(a,b);"#;
        let options = Options::parse(text, Stage::Compile).unwrap();
        assert_eq!(options.include_directories, ["a b", r"c\d"]);
        let macros = ["XM2S(x)=#x", "S=\"s\"", "T=unsigned int", "F=f(a,b);"];
        assert_eq!(options.macros, macros.map(|text| MacroOption::Define(text.into())));
    }

    #[test]
    fn vendor_options_are_accepted_by_both_stages() {
        let text = "-cl-nv-verbose -cl-nv-maxrregcount=64 -cl-nv-opt-level 3 -fno-bin-llvmir -O5 \
            -cl-intel-256-GRF-per-thread -DN=1 -I. -Werror -cl-std=CL1.1";
        for stage in [Stage::Compile, Stage::Link] {
            assert_eq!(Options::parse(text, stage).unwrap().version(), 110);
        }
    }

    #[test]
    fn invalid_options_are_rejected() {
        for text in [
            "-create-library",
            "-D",
            "-cl-std=CL9.9",
            "-nonsense",
            "-Wp,-DX",
            "-cl-nv-opt-level",
            "-I\"open",
        ] {
            assert!(Options::parse(text, Stage::Compile).is_err(), "{text}");
        }
        for text in ["-nonsense", "-enable-link-options"] {
            assert!(Options::parse(text, Stage::Link).is_err(), "{text}");
        }
    }
}
