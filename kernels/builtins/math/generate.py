"""Writes constants.h and polynomials.cl beside this script. Needs mpmath."""

from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from mpmath import mp, mpf

mp.prec = 256

Function = Callable[[mpf], mpf]
NOTICE = "//! Written by generate.py. Change that script and run it again."


@dataclass(frozen=True)
class Format:
    name: str
    precision: int
    exponent_bits: int
    suffix: str

    def round(self, x: mpf, spare_bits: int = 0) -> mpf:
        """The nearest value whose lowest `spare_bits` are zero."""
        return mp.fadd(x, 0, prec=self.precision - spare_bits)

    def literal(self, x: mpf) -> str:
        significand, exponent = float(self.round(x)).hex().split("p")
        return f"{significand.rstrip('0').rstrip('.')}p{int(exponent)}{self.suffix}"


FLOAT = Format("float", 24, 8, "f")
DOUBLE = Format("double", 53, 11, "")


@dataclass(frozen=True)
class Fit:
    """An approximation of `target`. Its error times `weight` is the caller's relative error."""

    name: str
    formula: str
    target: Function
    weight: Function
    interval: tuple[float, float]
    terms: dict[Format, int]


def find_alternating_peaks(errors: list[mpf], count: int) -> list[int]:
    """Where the error peaks with alternating signs, less the smaller ends beyond `count`."""
    peaks = [0]
    for i, error in enumerate(errors):
        if error * errors[peaks[-1]] < 0:
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def fit_minimax(fit: Fit, fmt: Format) -> tuple[list[mpf], mpf]:
    """Remez exchange on a grid: the rounded coefficients, highest first, and their worst error."""
    terms = fit.terms[fmt]
    low, high = map(mpf, fit.interval)
    size = 32 * (terms + 1)
    grid = [low + (high - low) * mp.sinpi((i + mpf(0.5)) / (2 * size)) ** 2 for i in range(size)]
    samples = [(x, fit.target(x), abs(fit.weight(x))) for x in grid]

    def errors(coefficients: list[mpf]) -> list[mpf]:
        return [(mp.polyval(coefficients, x) - y) * weight for x, y, weight in samples]

    peaks = list(range(16, size, 32))
    for _ in range(12):
        nodes = [samples[i] for i in peaks]
        rows = [
            [x**k for k in reversed(range(terms))] + [(-1) ** i / weight]
            for i, (x, _, weight) in enumerate(nodes)
        ]
        coefficients = list(mp.lu_solve(rows, [y for _, y, _ in nodes]))[:terms]
        previous, peaks = peaks, find_alternating_peaks(errors(coefficients), terms + 1)
        if peaks == previous:
            break
    rounded = [fmt.round(c) for c in coefficients]
    return rounded, max(map(abs, errors(rounded)))


def create_odd_series_fit(name: str, f: Function, limit: float, terms: dict[Format, int]) -> Fit:
    """f(x) = x + x^3 P(x^2), for |x| up to `limit`."""
    return Fit(
        name,
        f"{name}(r) = r + r^3 P(r^2)",
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
        (0, limit * limit),
        terms,
    )


def create_erf_tail_fit(limit: float, terms: int, fmt: Format) -> Fit:
    # The floor under the weight keeps the far end small enough for erf to round to one.
    floor = mpf(2) ** (5 - fmt.precision)
    return Fit(
        "erf_tail",
        "log(erfc(1 + x)) = P(x)",
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x) + floor,
        (0, limit - 1),
        {fmt: terms},
    )


def create_erfc_fit(limit: float, terms: int, fmt: Format) -> Fit:
    def target(x: mpf) -> mpf:
        a = 2 * (1 + x) / (1 - x)
        return mp.erfc(a) * mp.exp(a * a) * (a + 2)

    formula = "erfc(a) = exp(-a^2) P((a - 2) / (a + 2)) / (a + 2)"
    interval = (-0.6, (limit - 2) / (limit + 2))
    return Fit("erfc", formula, target, lambda x: 1 / target(x), interval, {fmt: terms})


def compute_stirling_remainder(z: mpf) -> mpf:
    a = 1 / mp.sqrt(z)
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def map_term_counts(float_terms: int, double_terms: int) -> dict[Format, int]:
    return {FLOAT: float_terms, DOUBLE: double_terms}


FITS = [
    Fit(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.exp(x),
        (-0.347, 0.347),
        map_term_counts(5, 10),
    ),
    Fit(
        "expm1",
        "expm1(x) = x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        (-0.347, 0.41),
        map_term_counts(6, 11),
    ),
    Fit(
        "log",
        "log(1 + x) = x + x^2 P(x)",
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / mp.log1p(x),
        (-0.25, 0.5),
        {FLOAT: 8},
    ),
    create_odd_series_fit("atanh", mp.atanh, 0.2, {DOUBLE: 8}),
    Fit(
        "extended_atanh",
        "atanh(r) = r + r^3 / 3 + r^5 P(r^2)",
        lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z**2,
        (0, 0.0295),
        map_term_counts(3, 7),
    ),
    create_odd_series_fit("sin", mp.sin, 0.8, map_term_counts(3, 6)),
    Fit(
        "cos",
        "cos(r) = 1 - r^2 / 2 + r^4 P(r^2)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
        (0, 0.64),
        map_term_counts(3, 6),
    ),
    create_odd_series_fit("asin", mp.asin, 0.5, map_term_counts(5, 12)),
    create_odd_series_fit("atan", mp.atan, 0.5, map_term_counts(5, 12)),
    create_odd_series_fit("sinh", mp.sinh, 1, map_term_counts(3, 7)),
    create_odd_series_fit("tanh", mp.tanh, 0.6, map_term_counts(4, 11)),
    Fit(
        "erf",
        "erf(r) = r + r P(r^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        (0, 1),
        map_term_counts(6, 12),
    ),
    create_erf_tail_fit(4, 6, FLOAT),
    create_erf_tail_fit(6, 17, DOUBLE),
    create_erfc_fit(10.5, 9, FLOAT),
    create_erfc_fit(27.5, 22, DOUBLE),
    Fit(
        "gamma",
        "1 / gamma(1 + x) = 1 + x P(x)",
        lambda x: (mp.rgamma(1 + x) - 1) / x,
        lambda x: mp.gamma(1 + x),
        (-0.5, 0.5),
        map_term_counts(8, 16),
    ),
    Fit(
        "stirling",
        "lgamma(a) = (a - 1/2) log(a) - a + log(2 pi) / 2 + P(1 / a^2) / a",
        compute_stirling_remainder,
        mp.sqrt,
        (0, 1 / 256),
        map_term_counts(2, 5),
    ),
]


def format_polynomial(fit: Fit, fmt: Format) -> str:
    coefficients, error = fit_minimax(fit, fmt)
    first, *rest = map(fmt.literal, coefficients)
    low, high = fit.interval
    lines = [
        f"/// {fit.formula}",
        f"/// P takes [{low:.4g}, {high:.4g}]. Error 2^{float(mp.log(error, 2)):.1f}.",
        f"static {fmt.name} {fit.name}_polynomial({fmt.name} x) {{",
        f"    {fmt.name} p = {first};",
        *(f"    p = __fma(p, x, {c});" for c in rest),
        "    return p;",
        "}",
    ]
    return "\n".join(lines)


def format_constant(name: str, value: mpf, parts: int = 1, short: bool = False) -> str:
    """Macros that sum to `value`. A short first part times any exponent is exact."""
    literals = []
    for fmt in (FLOAT, DOUBLE):
        rest = value
        for index in range(parts):
            part = fmt.round(rest, fmt.exponent_bits if short and index == 0 else 0)
            literals.append(fmt.literal(part))
            rest -= part
    suffixes = ["", "_2", "_3"][:parts]
    return "\n".join(
        f"#define {name}{suffix} SELECT_BY_PRECISION({literals[i]}, {literals[parts + i]})"
        for i, suffix in enumerate(suffixes)
    )


def format_two_over_pi_words(name: str, count: int) -> str:
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * count))
    words = [bits >> 64 * (count - i) & (2**64 - 1) for i in range(1, count + 1)]
    cases = [f"    (i) == {i} ? 0x{word:016x}ul : \\" for i, word in enumerate(words, 1)]
    return "\n".join([f"#define {name}(i) ( \\", *cases, "    0ul)"])


def format_constants() -> list[str]:
    return [
        "// NAME is the nearest value to a constant, and NAME_2 and NAME_3 are what it leaves out.",
        format_constant("LN2", mp.ln2, 2),
        format_constant("LN10", mp.ln10),
        format_constant("LOG2_E", 1 / mp.ln2),
        format_constant("LOG2_10", mp.ln10 / mp.ln2),
        format_constant("LOG10_2", mp.ln2 / mp.ln10, 2),
        format_constant("LOG10_E", 1 / mp.ln10, 2),
        format_constant("PI", mp.pi, 2),
        format_constant("HALF_PI", mp.pi / 2, 3),
        format_constant("ONE_OVER_PI", 1 / mp.pi),
        format_constant("SQRT_HALF", mp.sqrt(0.5)),
        format_constant("THIRD", mpf(1) / 3, 2),
        format_constant("STIRLING_OFFSET", (mp.log(2 * mp.pi) - 1) / 2),
        "// These have a short first part, so that its product with an exponent is exact.",
        format_constant("SHORT_LN2", mp.ln2, 2, short=True),
        format_constant("SHORT_LOG10_2", mp.ln2 / mp.ln10, 2, short=True),
        "/// pi / 2, times 2^63.\n" f"#define HALF_PI_FIXED 0x{int(mp.ldexp(mp.pi, 62)):x}ul",
        "// The bits of 2 / pi, 64 to a word. Word 0 is its integer part.",
        format_two_over_pi_words("TWO_OVER_PI_WORD_float", 4),
        format_two_over_pi_words("TWO_OVER_PI_WORD_double", 19),
    ]


def write_source_file(name: str, summary: str, sections: list[str]) -> None:
    header = f"//! {summary}\n//!\n{NOTICE}"
    Path(__file__).with_name(name).write_text("\n\n".join([header, *sections]) + "\n")


def main() -> None:
    write_source_file("constants.h", "Mathematical constants, for float and for double.", format_constants())
    polynomials = [format_polynomial(fit, fmt) for fit in FITS for fmt in fit.terms]
    write_source_file("polynomials.cl", "Minimax polynomials P, with their relative errors.", polynomials)


if __name__ == "__main__":
    main()
