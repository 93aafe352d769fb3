//! Tokens, and the table of their spellings.

use crate::keyword::{KEYWORDS, Keyword};
use crate::source::Span;
use cranelift_entity::EntityRef;
use hashbrown::HashTable;
use std::hash::Hasher;

/// An interned spelling. Symbols are dense, so a `SecondaryMap` can hold a fact about each.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
cranelift_entity::entity_impl!(Symbol, "symbol");

impl Symbol {
    pub fn keyword(self) -> Option<Keyword> {
        KEYWORDS.get(self.index()).map(|&(_, keyword)| keyword)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: TokenFlags,
    /// The spelling of a word, a literal or a stray character, as written but for line splices.
    pub symbol: Symbol,
    pub span: Span,
}

bitflags::bitflags! {
    /// What the preprocessor remembers of a token's surroundings.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct TokenFlags: u8 {
        const AFTER_SPACE = 1;
        /// A macro's name met within its own expansion. It is never expanded again.
        const PAINTED = 2;
        const DIGRAPH = 4;
    }
}

/// A pragma that the parser acts on. Macros in its arguments are expanded, but for `OPENCL` ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pragma {
    Unroll,
    NoUnroll,
    ClangLoop,
    FpContract,
    Extension,
    Pack,
    Diagnostic,
    ClangFp,
    FloatControl,
}

impl Pragma {
    /// The words between `#pragma` and the arguments.
    pub fn words(self) -> &'static str {
        match self {
            Pragma::Unroll => "unroll",
            Pragma::NoUnroll => "nounroll",
            Pragma::ClangLoop => "clang loop",
            Pragma::FpContract => "OPENCL FP_CONTRACT",
            Pragma::Extension => "OPENCL EXTENSION",
            Pragma::Pack => "pack",
            Pragma::Diagnostic => "clang diagnostic",
            Pragma::ClangFp => "clang fp",
            Pragma::FloatControl => "float_control",
        }
    }
}

macro_rules! token_kinds {
    ($($name:ident = $spelling:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            Identifier,
            /// Made from an identifier as it leaves the preprocessor.
            Keyword(Keyword),
            /// A preprocessing number, which may be no valid constant.
            Number,
            /// With its quotes, escapes and any prefix.
            Character,
            /// Likewise. Neighboring strings are not joined yet.
            String,
            /// Opens a pragma. Its arguments follow, and then `PragmaEnd`.
            Pragma(Pragma),
            PragmaEnd,
            /// A character that starts no token. The parser never sees one.
            Stray,
            /// The last token of every unit.
            End,
            $(#[doc = concat!("`", $spelling, "`")] $name,)*
        }

        impl TokenKind {
            /// The spelling, if this is a punctuator.
            pub fn punctuator(self) -> Option<&'static str> {
                match self {
                    $(TokenKind::$name => Some($spelling),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    LeftParen = "(", RightParen = ")", LeftBracket = "[", RightBracket = "]",
    LeftBrace = "{", RightBrace = "}",
    Dot = ".", Arrow = "->", Ellipsis = "...", Comma = ",", Semicolon = ";", Colon = ":",
    Question = "?", Tilde = "~", Bang = "!", PlusPlus = "++", MinusMinus = "--",
    Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%",
    Amp = "&", Pipe = "|", Caret = "^", ShiftLeft = "<<", ShiftRight = ">>",
    AmpAmp = "&&", PipePipe = "||",
    Less = "<", Greater = ">", LessEqual = "<=", GreaterEqual = ">=",
    EqualEqual = "==", BangEqual = "!=",
    Equal = "=", PlusEqual = "+=", MinusEqual = "-=", StarEqual = "*=", SlashEqual = "/=",
    PercentEqual = "%=", AmpEqual = "&=", PipeEqual = "|=", CaretEqual = "^=",
    ShiftLeftEqual = "<<=", ShiftRightEqual = ">>=",
    Hash = "#", HashHash = "##",
}

impl Token {
    /// A token that has no spelling of its own.
    pub fn new(kind: TokenKind, span: Span) -> Token {
        Token { kind, flags: TokenFlags::empty(), symbol: Symbol::default(), span }
    }

    /// Whether it is an identifier or a keyword.
    pub fn is_word(self) -> bool {
        matches!(self.kind, TokenKind::Identifier | TokenKind::Keyword(_))
    }

    #[inline]
    pub fn spelling(self, names: &Interner) -> &[u8] {
        let fixed = match self.kind {
            TokenKind::Pragma(_) => "#pragma",
            TokenKind::PragmaEnd | TokenKind::End => "",
            kind => match kind.punctuator() {
                Some(text) if !self.flags.contains(TokenFlags::DIGRAPH) => text,
                _ => return names.bytes(self.symbol),
            },
        };
        fixed.as_bytes()
    }
}

/// Gives equal spellings one symbol.
#[derive(Clone)]
pub struct Interner {
    text: Vec<u8>,
    /// Symbol `n` is the text from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<u32>,
    /// Each symbol with its hash, which avoids most comparisons and all rehashing.
    table: HashTable<(Symbol, u32)>,
}

impl Default for Interner {
    fn default() -> Interner {
        let mut names = Interner {
            text: Vec::with_capacity(2048),
            bounds: vec![0],
            table: HashTable::with_capacity(4 * KEYWORDS.len()),
        };
        for (spelling, _) in KEYWORDS {
            names.intern(spelling);
        }
        names
    }
}

impl Interner {
    pub fn intern(&mut self, spelling: impl AsRef<[u8]>) -> Symbol {
        let spelling = spelling.as_ref();
        let hash = hash_spelling(spelling);
        self.find(spelling, hash).unwrap_or_else(|| {
            let symbol = Symbol::new(self.symbol_count());
            self.text.extend_from_slice(spelling);
            self.bounds.push(self.text.len() as u32);
            self.table
                .insert_unique(widen_hash(hash), (symbol, hash), |&(_, hash)| widen_hash(hash));
            symbol
        })
    }

    /// The symbol of a spelling, if it has one.
    pub fn get(&self, spelling: impl AsRef<[u8]>) -> Option<Symbol> {
        self.find(spelling.as_ref(), hash_spelling(spelling.as_ref()))
    }

    /// Interns a token's spelling. A universal character name in an identifier equals its character.
    #[inline]
    pub(crate) fn intern_token(&mut self, kind: TokenKind, spelling: &[u8]) -> Symbol {
        if kind == TokenKind::Identifier && spelling.contains(&b'\\') {
            return self.intern(crate::literal::decode_escapes(spelling).unwrap_or_default());
        }
        self.intern(spelling)
    }

    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.text[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    /// The spelling of a word or number. Those are always UTF-8, which other literals need not be.
    pub fn text(&self, symbol: Symbol) -> &str {
        std::str::from_utf8(self.bytes(symbol)).unwrap_or("\u{fffd}")
    }

    /// How many symbols there are.
    pub fn symbol_count(&self) -> usize {
        self.bounds.len() - 1
    }

    fn find(&self, spelling: &[u8], hash: u32) -> Option<Symbol> {
        let same = |&(symbol, other): &_| other == hash && self.bytes(symbol) == spelling;
        self.table.find(widen_hash(hash), same).map(|&(symbol, _)| symbol)
    }
}

fn hash_spelling(spelling: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(spelling);
    hasher.finish() as u32
}

/// The table reads both ends of a hash.
fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
