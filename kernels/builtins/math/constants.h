//! Mathematical constants, for float and for double.
//!
//! Written by generate.py. Change that script and run it again.

// NAME is the nearest value to a constant, and NAME_2 and NAME_3 are what it leaves out.

#define LN2 SELECT_BY_PRECISION(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define LN2_2 SELECT_BY_PRECISION(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)

#define LN10 SELECT_BY_PRECISION(0x1.26bb1cp1f, 0x1.26bb1bbb55516p1)

#define LOG2_E SELECT_BY_PRECISION(0x1.715476p0f, 0x1.71547652b82fep0)

#define LOG2_10 SELECT_BY_PRECISION(0x1.a934fp1f, 0x1.a934f0979a371p1)

#define LOG10_2 SELECT_BY_PRECISION(0x1.344136p-2f, 0x1.34413509f79ffp-2)
#define LOG10_2_2 SELECT_BY_PRECISION(-0x1.ec10cp-27f, -0x1.9dc1da994fd21p-59)

#define LOG10_E SELECT_BY_PRECISION(0x1.bcb7b2p-2f, 0x1.bcb7b1526e50ep-2)
#define LOG10_E_2 SELECT_BY_PRECISION(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57)

#define PI SELECT_BY_PRECISION(0x1.921fb6p1f, 0x1.921fb54442d18p1)
#define PI_2 SELECT_BY_PRECISION(-0x1.777a5cp-24f, 0x1.1a62633145c07p-53)

#define HALF_PI SELECT_BY_PRECISION(0x1.921fb6p0f, 0x1.921fb54442d18p0)
#define HALF_PI_2 SELECT_BY_PRECISION(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_3 SELECT_BY_PRECISION(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)

#define ONE_OVER_PI SELECT_BY_PRECISION(0x1.45f306p-2f, 0x1.45f306dc9c883p-2)

#define SQRT_HALF SELECT_BY_PRECISION(0x1.6a09e6p-1f, 0x1.6a09e667f3bcdp-1)

#define THIRD SELECT_BY_PRECISION(0x1.555556p-2f, 0x1.5555555555555p-2)
#define THIRD_2 SELECT_BY_PRECISION(-0x1.555556p-27f, 0x1.5555555555555p-56)

#define STIRLING_OFFSET SELECT_BY_PRECISION(0x1.acfe3ap-2f, 0x1.acfe390c97d69p-2)

// These have a short first part, so that its product with an exponent is exact.

#define SHORT_LN2 SELECT_BY_PRECISION(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define SHORT_LN2_2 SELECT_BY_PRECISION(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)

#define SHORT_LOG10_2 SELECT_BY_PRECISION(0x1.3442p-2f, 0x1.34413509f78p-2)
#define SHORT_LOG10_2_2 SELECT_BY_PRECISION(-0x1.95ec1p-19f, 0x1.fef311f12b358p-46)

/// pi / 2, times 2^63.
#define HALF_PI_FIXED 0xc90fdaa22168c234ul

// The bits of 2 / pi, 64 to a word. Word 0 is its integer part.

#define TWO_OVER_PI_WORD_float(i) ( \
    (i) == 1 ? 0xa2f9836e4e441529ul : \
    (i) == 2 ? 0xfc2757d1f534ddc0ul : \
    (i) == 3 ? 0xdb6295993c439041ul : \
    (i) == 4 ? 0xfe5163abdebbc561ul : \
    0ul)

#define TWO_OVER_PI_WORD_double(i) ( \
    (i) == 1 ? 0xa2f9836e4e441529ul : \
    (i) == 2 ? 0xfc2757d1f534ddc0ul : \
    (i) == 3 ? 0xdb6295993c439041ul : \
    (i) == 4 ? 0xfe5163abdebbc561ul : \
    (i) == 5 ? 0xb7246e3a424dd2e0ul : \
    (i) == 6 ? 0x06492eea09d1921cul : \
    (i) == 7 ? 0xfe1deb1cb129a73eul : \
    (i) == 8 ? 0xe88235f52ebb4484ul : \
    (i) == 9 ? 0xe99c7026b45f7e41ul : \
    (i) == 10 ? 0x3991d639835339f4ul : \
    (i) == 11 ? 0x9c845f8bbdf9283bul : \
    (i) == 12 ? 0x1ff897ffde05980ful : \
    (i) == 13 ? 0xef2f118b5a0a6d1ful : \
    (i) == 14 ? 0x6d367ecf27cb09b7ul : \
    (i) == 15 ? 0x4f463f669e5fea2dul : \
    (i) == 16 ? 0x7527bac7ebe5f17bul : \
    (i) == 17 ? 0x3d0739f78a5292eaul : \
    (i) == 18 ? 0x6bfb5fb11f8d5d08ul : \
    (i) == 19 ? 0x56033046fc7b6babul : \
    0ul)
