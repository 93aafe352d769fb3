//! Turns the records that a kernel's `printf` calls left in their buffer into text.
//!
//! [`vulcl_compiler::ir::printf`] describes the buffer. A kernel may have overwritten it, so
//! nothing in it is trusted. An invalid conversion is printed verbatim.

use crate::os::CStdout;
use fish_printf::Arg;
use std::io::{self, Write};
use vulcl_compiler::ir::printf::{ArgumentTag, HEADER_WORDS};

/// `CL_DEVICE_PRINTF_BUFFER_SIZE`: the bytes of text that one launch can print.
pub const OUTPUT_BYTES: usize = 4 << 20;
/// The size of the record buffer. The record of a one-digit line, two bytes of text, has 12 or 16.
pub const BUFFER_BYTES: usize = 8 * OUTPUT_BYTES + 4 * HEADER_WORDS;

/// The maximum field width and precision. Larger values are clamped.
const MAX_FIELD: usize = 1 << 16;

/// Where formats and `%s` arguments are found: the first contents of a program's variables.
#[derive(Clone, Copy)]
pub struct Strings<'a> {
    pub bytes: &'a [u8],
    /// The address of the first byte, as programs see it.
    pub address: u64,
}

impl<'a> Strings<'a> {
    /// A record has only the low word of its format's address.
    fn find_format(&self, low_word: u32) -> Option<&'a [u8]> {
        self.find_string(self.address + u64::from(low_word.wrapping_sub(self.address as u32)))
    }

    fn find_string(&self, pointer: u64) -> Option<&'a [u8]> {
        // The image omits its trailing zeros, so a string past its end is empty.
        let tail = self.bytes.get(pointer.checked_sub(self.address)? as usize..);
        tail.unwrap_or_default().split(|&byte| byte == 0).next()
    }
}

/// The header of an empty buffer of [`BUFFER_BYTES`].
pub const EMPTY_HEADER: [u8; 8] = (((BUFFER_BYTES / 4 - HEADER_WORDS) as u64) << 32).to_le_bytes();

/// The type and the bits of each component of one argument.
type Argument = (ArgumentTag, Vec<u64>);

/// Prints a buffer's records after all that the application itself has printed. Returns whether
/// records were dropped because the buffer was full.
pub fn print_records(buffer: &[u64], strings: &Strings) -> bool {
    let mut words = buffer.iter().flat_map(|&pair| [pair as u32, (pair >> 32) as u32]);
    let [claimed, capacity] = [(); HEADER_WORDS].map(|()| words.next().unwrap_or(0));
    let used_words: Vec<u32> = words.take(claimed.min(capacity) as usize).collect();
    let mut out = io::BufWriter::with_capacity(1 << 16, CStdout);
    let _ = write_records(&mut out, &used_words, strings).and_then(|()| out.flush());
    claimed > capacity
}

fn write_records(out: &mut impl Write, mut words: &[u32], strings: &Strings) -> io::Result<()> {
    let mut line = Vec::new();
    while let Some((format, arguments)) = decode_record(&mut words) {
        line.clear();
        format_record(
            &mut line,
            strings.find_format(format).unwrap_or_default(),
            &arguments,
            strings,
        );
        out.write_all(&line)?;
    }
    Ok(())
}

/// Takes one record from `words`, and returns the low word of its format and its arguments.
fn decode_record(words: &mut &[u32]) -> Option<(u32, Vec<Argument>)> {
    let tag_bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    let tags: Vec<ArgumentTag> = tag_bytes.map(ArgumentTag::from_byte).collect::<Option<_>>()?;
    let format = *words.split_off(..tags.len() / 4 + 2)?.last()?;
    let decode_argument = |tag: ArgumentTag| {
        let all =
            words.split_off(..usize::from(tag.component_count) * tag.words_per_component())?;
        let join =
            |words: &[u32]| words.iter().rfold(0, |high, &word| high << 32 | u64::from(word));
        Some((tag, all.chunks(tag.words_per_component()).map(join).collect()))
    };
    Some((format, tags.into_iter().map(decode_argument).collect::<Option<_>>()?))
}

fn format_record(
    out: &mut Vec<u8>,
    mut format: &[u8],
    mut arguments: &[Argument],
    strings: &Strings,
) {
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        out.extend(&format[..percent]);
        let start = &format[percent..];
        format = &start[1..];
        let conversion = Conversion::parse(&mut format);
        if conversion.letter == b'%' {
            out.push(b'%');
        } else if conversion.format_argument(out, &mut arguments, strings).is_none() {
            out.extend(&start[..start.len() - format.len()]);
        }
    }
    out.extend(format);
}

/// `%[flags][width][.precision][vN][length]letter`
struct Conversion<'a> {
    flags: &'a [u8],
    width: usize,
    precision: Option<usize>,
    length: &'a [u8],
    letter: u8,
}

impl<'a> Conversion<'a> {
    fn parse(text: &mut &'a [u8]) -> Conversion<'a> {
        let flags = take_while(text, |byte| b"-+ #0".contains(byte));
        let width = take_number(text);
        let precision = take_number_after(text, b".");
        // The argument itself says how many components it has.
        take_number_after(text, b"v");
        let length = take_while(text, |byte| b"hlztj".contains(byte));
        let letter = text.split_off_first().copied().unwrap_or(0);
        Conversion { flags, width, precision, length, letter }
    }

    /// Formats the next argument.
    fn format_argument(
        &self,
        out: &mut Vec<u8>,
        arguments: &mut &[Argument],
        strings: &Strings,
    ) -> Option<()> {
        b"diouxXfFeEgGaAcsp".contains(&self.letter).then_some(())?;
        let &(tag, ref components) = arguments.split_off_first()?;
        for (index, &bits) in components.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            match self.letter {
                b'c' => self.write_padded(out, &[bits as u8]),
                b'p' => self.write_padded(out, format!("{bits:#x}").as_bytes()),
                b's' => {
                    let text = strings.find_string(bits).unwrap_or(b"(null)");
                    self.write_padded(
                        out,
                        &text[..text.len().min(self.precision.unwrap_or(usize::MAX))],
                    );
                }
                _ => out.extend(self.format_number(tag, bits)?.bytes()),
            }
        }
        Some(())
    }

    fn write_padded(&self, out: &mut Vec<u8>, text: &[u8]) {
        let spaces = vec![b' '; self.width.saturating_sub(text.len())];
        let parts = if self.flags.contains(&b'-') { [text, &spaces] } else { [&spaces, text] };
        out.extend(parts.concat());
    }

    fn format_number(&self, tag: ArgumentTag, bits: u64) -> Option<String> {
        let bytes = match self.length {
            b"hh" => 1,
            b"h" => 2,
            b"" | b"hl" => 4,
            _ => 8,
        };
        let unused_bits = 64 - 8 * u32::from(tag.component_bytes.clamp(1, bytes));
        let value = match (self.letter, tag.component_bytes) {
            (b'd' | b'i', _) => Arg::SInt((bits << unused_bits) as i64 >> unused_bits, 64),
            (b'o' | b'u' | b'x' | b'X', _) => Arg::UInt(bits << unused_bits >> unused_bits),
            (_, 2) => Arg::Float(half::f16::from_bits(bits as u16).into()),
            (_, 4) => Arg::Float(f32::from_bits(bits as u32).into()),
            _ => Arg::Float(f64::from_bits(bits)),
        };
        let flags = String::from_utf8_lossy(self.flags);
        let width = if self.width > 0 { self.width.to_string() } else { String::new() };
        let precision = self.precision.map(|digits| format!(".{digits}")).unwrap_or_default();
        let format = format!("%{flags}{width}{precision}{}", self.letter as char);
        let mut text = String::new();
        fish_printf::printf_c_locale(&mut text, format.as_str(), &mut [value]).ok()?;
        Some(text)
    }
}

fn take_while<'a>(text: &mut &'a [u8], predicate: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| predicate(byte)).count());
    taken
}

fn take_number(text: &mut &[u8]) -> usize {
    let digits = take_while(text, u8::is_ascii_digit).iter();
    digits.fold(0, |number, digit| (number * 10 + usize::from(digit - b'0')).min(MAX_FIELD))
}

fn take_number_after(text: &mut &[u8], mark: &[u8]) -> Option<usize> {
    *text = text.strip_prefix(mark)?;
    Some(take_number(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each argument is its components and their size. The format is at address 100.
    fn format_arguments(format: &str, arguments: &[(&[u64], u8)]) -> String {
        let (mut tags, mut values) = (Vec::new(), Vec::new());
        for &(components, component_bytes) in arguments {
            let tag = ArgumentTag { component_count: components.len() as u8, component_bytes };
            tags.push(tag.to_byte());
            for &bits in components {
                values.extend(&[bits as u32, (bits >> 32) as u32][..tag.words_per_component()]);
            }
        }
        tags.extend([0; 4]);
        let tag_words = tags.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let buffer: Vec<u32> = tag_words.chain([100]).chain(values).collect();
        let mut out = Vec::new();
        write_records(&mut out, &buffer, &Strings { bytes: format.as_bytes(), address: 100 })
            .unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn integers_are_formatted() {
        let minus_one: (&[u64], u8) = (&[0xffff_ffff], 4);
        assert_eq!(
            format_arguments("%d %u %hhx %#o", &[minus_one; 4]),
            "-1 4294967295 ff 037777777777"
        );
        assert_eq!(format_arguments("%#v4hhx", &[(&[0xfa, 0xfb, 0, 1], 1)]), "0xfa,0xfb,0,0x1");
        assert_eq!(format_arguments("%+06ld|%-4.2i|", &[(&[42], 8), (&[7], 4)]), "+00042|07  |");
    }

    #[test]
    fn floats_are_formatted() {
        let (half, float, double) = (0x3e00, 1.5f32.to_bits().into(), 1.5f64.to_bits());
        let arguments: [(&[u64], u8); 3] = [(&[half, half], 2), (&[float], 4), (&[double], 8)];
        assert_eq!(format_arguments("%.1v2hf %e %a", &arguments), "1.5,1.5 1.500000e+00 0x1.8p+0");
    }

    #[test]
    fn strings_and_characters_are_padded() {
        assert_eq!(
            format_arguments("%5.2s|%-2c|%%\0abc", &[(&[114], 8), (&[65], 4)]),
            "   ab|A |%"
        );
    }

    #[test]
    fn invalid_conversions_are_printed_verbatim() {
        assert_eq!(format_arguments("%n %d %d %", &[(&[1], 4)]), "%n 1 %d %");
    }
}
