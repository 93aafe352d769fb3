//! Changes that keep most of an input's form, so that many mutants get past the front end.

use crate::configuration::Configuration;
use crate::seeds;
use fastrand::Rng;
use std::ops::Range;
use std::sync::LazyLock;

/// Each line holds tokens that can stand for each other.
static TOKEN_CLASSES: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
    iter_data_lines(include_str!("../tokens.txt")).map(|l| l.split(' ').collect()).collect()
});

/// Each line is an expression, or a statement if it ends like one.
static TEMPLATES: LazyLock<Vec<&str>> =
    LazyLock::new(|| iter_data_lines(include_str!("../forms.txt")).collect());

static SPLICE_SOURCES: LazyLock<Vec<String>> = LazyLock::new(seeds::collect_sources);

/// How many tokens or words away something is still near.
const NEIGHBORHOOD_SIZE: usize = 60;

pub type Mutate = fn(&[u8], &mut Rng) -> Option<Vec<u8>>;

/// Changes the [`Configuration`] that opens an input, or more often the rest.
pub fn mutate_configured_input(input: &[u8], rng: &mut Rng, mutate: Mutate) -> Option<Vec<u8>> {
    let (configuration, rest) = Configuration::split_input(input)?;
    Some(match rng.u8(..10) {
        0 => (configuration ^ rng.choice(Configuration::all().iter().collect::<Vec<_>>())?)
            .prepend_to(rest),
        _ => configuration.prepend_to(&mutate(rest, rng)?),
    })
}

/// Changes a token, an expression or a statement of a source.
pub fn mutate_source(source: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let tokens = tokenize(source);
    let at = choose_index(0..tokens.len(), rng, |at| !tokens[at][0].is_ascii_whitespace())?;
    let class = find_token_class(tokens[at]);
    let name = |rng: &mut Rng| {
        let near =
            at.saturating_sub(NEIGHBORHOOD_SIZE)..tokens.len().min(at + NEIGHBORHOOD_SIZE / 4);
        Some(tokens[choose_index(near, rng, |at| is_name(tokens[at]))?])
    };
    let form = |rng: &mut Rng, is_statement: bool| {
        let fits = |at: usize| TEMPLATES[at].ends_with([';', '}', '@']) == is_statement;
        let parts =
            self::tokenize(TEMPLATES[choose_index(0..TEMPLATES.len(), rng, fits)?].as_bytes());
        let filled = parts.into_iter().map(|part| match find_token_class(part) {
            _ if part == b"$" => name(rng),
            _ if part == b"@" => Some(&b"\n"[..]),
            Some(class) if rng.u8(..4) == 0 => Some(rng.choice(class)?.as_bytes()),
            _ => Some(part),
        });
        Some(filled.collect::<Option<Vec<_>>>()?.concat())
    };
    let here = find_statement(&tokens, at);
    let (range, new): (_, Vec<u8>) = match (rng.u8(..12), class) {
        (0..4, Some(class)) => (at..at + 1, rng.choice(class)?.as_bytes().into()),
        (0..2, None) if is_name(tokens[at]) => (at..at + 1, name(rng)?.into()),
        (2..4, None) if is_name(tokens[at]) => (at..at + 1, form(rng, false)?),
        (0..7, _) => (here.start..here.start, form(rng, true)?),
        (7, _) => (here, Vec::new()),
        (8, _) => {
            let other = find_statement(&tokens, rng.usize(..tokens.len()));
            (here.start..here.start, tokens[other].concat())
        }
        (9, _) => {
            let head = ["if (", "while (", "for (int n = 0; n < 3; n++) if ("][rng.usize(..3)];
            (here.start..here.start, [head.as_bytes(), name(rng)?, b") "].concat())
        }
        _ => {
            let splice_source = self::tokenize(rng.choice(&*SPLICE_SOURCES)?.as_bytes());
            let taken =
                &splice_source[find_statement(&splice_source, rng.choice(0..splice_source.len())?)];
            let known =
                taken.iter().map(|&token| match is_name(token) && !tokens.contains(&token) {
                    true => name(rng),
                    false => Some(token),
                });
            (here.start..here.start, known.collect::<Option<Vec<_>>>()?.concat())
        }
    };
    Some([tokens[..range.start].concat(), new, tokens[range.end..].concat()].concat())
}

/// Replaces a token of a PTX template with one from a test case, or appends a test case.
pub fn mutate_ptx(template: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    static TEMPLATES: LazyLock<Vec<String>> = LazyLock::new(seeds::collect_ptx_templates);
    let (mut tokens, other) = (tokenize(template), rng.choice(&*TEMPLATES)?.as_bytes());
    if rng.u8(..4) == 0 {
        return Some([template, other].concat());
    }
    let (index, replacements) = (rng.choice(0..tokens.len())?, tokenize(other));
    let is_similar = |other: usize| {
        replacements[other][0].is_ascii_digit() == tokens[index][0].is_ascii_digit()
            && is_word(&replacements[other][0]) == is_word(&tokens[index][0])
    };
    tokens[index] = replacements[choose_index(0..replacements.len(), rng, is_similar)?];
    Some(tokens.concat())
}

/// Changes an instruction of a SPIR-V module, and keeps the lengths right.
pub fn mutate_module(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    const HEADER_WORDS: usize = 5;
    let mut words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let end = |start: usize| Some(start + (*words.get(start)? as usize >> 16).max(1));
    let starts = std::iter::successors(Some(HEADER_WORDS), |&start| end(start));
    let all: Vec<_> = starts.filter_map(|start| Some(start..end(start)?)).collect();
    let whole = &all[..all.partition_point(|instruction| instruction.end <= words.len())];
    let (own, other) = (rng.choice(whole)?.clone(), rng.choice(whole)?.clone());
    let operand = rng.choice(own.start + 1..own.end);
    let near = rng.usize(
        own.start.saturating_sub(NEIGHBORHOOD_SIZE)..words.len().min(own.end + NEIGHBORHOOD_SIZE),
    );
    let opcode = words[own.start] & 0xffff;
    let with_opcode = |opcode: u32| (own.len() as u32) << 16 | opcode & 0xffff;
    match rng.u8(..12) {
        0..3 => words[operand?] = words[near] & 0xffff,
        3 => words[operand?] = words[operand?].wrapping_add_signed(rng.i32(-4..=4)),
        4 => words[operand?] = rng.choice([0, 1, 3, 8, 16, 64, 1 << 16, 1 << 31, u32::MAX])?,
        // Kindred instructions have neighboring opcodes.
        5 | 6 => words[own.start] = with_opcode(opcode.wrapping_add_signed(rng.i32(-12..=12))),
        7 => words[own.start] = with_opcode(rng.u32(..400)),
        8 => _ = words.drain(own),
        9 => _ = words.splice(own.start..own.start, words[other].to_vec()),
        10 => {
            words.insert(own.end, words[near] & 0xffff);
            words[own.start] = words[own.start].wrapping_add(1 << 16);
        }
        _ => {
            words.remove(operand?);
            words[own.start] -= 1 << 16;
        }
    }
    Some(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn iter_data_lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("// "))
}

/// Words, runs of operator characters, and other bytes one by one.
fn tokenize(source: &[u8]) -> Vec<&[u8]> {
    let is_operator = |byte: &u8| b"+-<>=!&|#".contains(byte);
    source.chunk_by(|a, b| is_word(a) && is_word(b) || is_operator(a) && is_operator(b)).collect()
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn is_name(token: &[u8]) -> bool {
    is_word(&token[0]) && find_token_class(token).is_none()
}

fn find_token_class(token: &[u8]) -> Option<&'static [&'static str]> {
    let token = if token[0].is_ascii_digit() { b"0" } else { token };
    TOKEN_CLASSES
        .iter()
        .find(|class| class.iter().any(|word| word.as_bytes() == token))
        .map(Vec::as_slice)
}

/// The statement around token `at`, delimited by semicolons and braces.
fn find_statement(tokens: &[&[u8]], at: usize) -> Range<usize> {
    let start = tokens[..at].iter().rposition(|token| b";{}\n".contains(&token[0]));
    let (start, mut depth) = (start.map_or(0, |before| before + 1), 0);
    let length = tokens[start..].iter().position(|token| {
        depth += i32::from(b"({".contains(&token[0])) - i32::from(b")}".contains(&token[0]));
        depth <= 0 && b";}".contains(&token[0])
    });
    start..length.map_or(tokens.len(), |length| start + length + 1)
}

/// A random index that fits, if a few tries find one.
fn choose_index(range: Range<usize>, rng: &mut Rng, fits: impl Fn(usize) -> bool) -> Option<usize> {
    (0..32).map_while(|_| rng.choice(range.clone())).find(|&at| fits(at))
}
