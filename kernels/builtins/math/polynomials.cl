//! Minimax polynomials P, with their relative errors.
//!
//! Written by generate.py. Change that script and run it again.

/// exp(x) = 1 + x + x^2 P(x)
/// P takes [-0.347, 0.347]. Error 2^-27.8.
static float exp_polynomial(float x) {
    float p = 0x1.6a221p-10f;
    p = __fma(p, x, 0x1.123a88p-7f);
    p = __fma(p, x, 0x1.5558f6p-5f);
    p = __fma(p, x, 0x1.55549p-3f);
    p = __fma(p, x, 0x1.fffffcp-2f);
    return p;
}

/// exp(x) = 1 + x + x^2 P(x)
/// P takes [-0.347, 0.347]. Error 2^-56.6.
static double exp_polynomial(double x) {
    double p = 0x1.ad7f4d6683594p-26;
    p = __fma(p, x, 0x1.28ade64115f2p-22);
    p = __fma(p, x, 0x1.71df2628010aap-19);
    p = __fma(p, x, 0x1.a019999503ab9p-16);
    p = __fma(p, x, 0x1.a01a0129a29bbp-13);
    p = __fma(p, x, 0x1.6c16c18453be3p-10);
    p = __fma(p, x, 0x1.1111111127ef2p-7);
    p = __fma(p, x, 0x1.55555555507cbp-5);
    p = __fma(p, x, 0x1.55555555554f9p-3);
    p = __fma(p, x, 0x1.000000000000ap-1);
    return p;
}

/// expm1(x) = x + x^2 P(x)
/// P takes [-0.347, 0.41]. Error 2^-28.1.
static float expm1_polynomial(float x) {
    float p = 0x1.ab46eep-13f;
    p = __fma(p, x, 0x1.6d99a4p-10f);
    p = __fma(p, x, 0x1.110a62p-7f);
    p = __fma(p, x, 0x1.555486p-5f);
    p = __fma(p, x, 0x1.555558p-3f);
    p = __fma(p, x, 0x1p-1f);
    return p;
}

/// expm1(x) = x + x^2 P(x)
/// P takes [-0.347, 0.41]. Error 2^-57.0.
static double expm1_polynomial(double x) {
    double p = 0x1.275f517fae246p-29;
    p = __fma(p, x, 0x1.af6a032a1424p-26);
    p = __fma(p, x, 0x1.27df8d07b4d48p-22);
    p = __fma(p, x, 0x1.71ddf09b63d3fp-19);
    p = __fma(p, x, 0x1.a01a043609372p-16);
    p = __fma(p, x, 0x1.a01a01b382e44p-13);
    p = __fma(p, x, 0x1.6c16c16b8e744p-10);
    p = __fma(p, x, 0x1.111111110ec1ap-7);
    p = __fma(p, x, 0x1.55555555556b7p-5);
    p = __fma(p, x, 0x1.555555555555bp-3);
    p = __fma(p, x, 0x1p-1);
    return p;
}

/// log(1 + x) = x + x^2 P(x)
/// P takes [-0.25, 0.5]. Error 2^-24.8.
static float log_polynomial(float x) {
    float p = 0x1.bb754ap-5f;
    p = __fma(p, x, -0x1.ee47b4p-4f);
    p = __fma(p, x, 0x1.32deb6p-3f);
    p = __fma(p, x, -0x1.5887ecp-3f);
    p = __fma(p, x, 0x1.99216ep-3f);
    p = __fma(p, x, -0x1.ffddap-3f);
    p = __fma(p, x, 0x1.5555e6p-2f);
    p = __fma(p, x, -0x1.000014p-1f);
    return p;
}

/// atanh(r) = r + r^3 P(r^2)
/// P takes [0, 0.04]. Error 2^-61.1.
static double atanh_polynomial(double x) {
    double p = 0x1.1b656c7a184b2p-4;
    p = __fma(p, x, 0x1.0dcfc9df8ae36p-4);
    p = __fma(p, x, 0x1.3b3580049c05fp-4);
    p = __fma(p, x, 0x1.745c4cde08b3ap-4);
    p = __fma(p, x, 0x1.c71c748709af2p-4);
    p = __fma(p, x, 0x1.24924921ee513p-3);
    p = __fma(p, x, 0x1.999999999c0ccp-3);
    p = __fma(p, x, 0x1.555555555554fp-2);
    return p;
}

/// atanh(r) = r + r^3 / 3 + r^5 P(r^2)
/// P takes [0, 0.0295]. Error 2^-36.4.
static float extended_atanh_polynomial(float x) {
    float p = 0x1.dfaab8p-4f;
    p = __fma(p, x, 0x1.245252p-3f);
    p = __fma(p, x, 0x1.999ap-3f);
    return p;
}

/// atanh(r) = r + r^3 / 3 + r^5 P(r^2)
/// P takes [0, 0.0295]. Error 2^-66.2.
static double extended_atanh_polynomial(double x) {
    double p = 0x1.0e532128fb31cp-4;
    p = __fma(p, x, 0x1.0f7e31036cf4cp-4);
    p = __fma(p, x, 0x1.3b1efe5a3e8c6p-4);
    p = __fma(p, x, 0x1.745ce9813fb23p-4);
    p = __fma(p, x, 0x1.c71c722e79f18p-4);
    p = __fma(p, x, 0x1.2492492457191p-3);
    p = __fma(p, x, 0x1.9999999999b36p-3);
    return p;
}

/// sin(r) = r + r^3 P(r^2)
/// P takes [0, 0.64]. Error 2^-26.8.
static float sin_polynomial(float x) {
    float p = -0x1.99025ap-13f;
    p = __fma(p, x, 0x1.11067ap-7f);
    p = __fma(p, x, -0x1.555544p-3f);
    return p;
}

/// sin(r) = r + r^3 P(r^2)
/// P takes [0, 0.64]. Error 2^-56.9.
static double sin_polynomial(double x) {
    double p = 0x1.5d6d7cdffb535p-33;
    p = __fma(p, x, -0x1.ae5de56a8f3bcp-26);
    p = __fma(p, x, 0x1.71de34d42d415p-19);
    p = __fma(p, x, -0x1.a01a019b5671ap-13);
    p = __fma(p, x, 0x1.111111110f2afp-7);
    p = __fma(p, x, -0x1.5555555555545p-3);
    return p;
}

/// cos(r) = 1 - r^2 / 2 + r^4 P(r^2)
/// P takes [0, 0.64]. Error 2^-30.2.
static float cos_polynomial(float x) {
    float p = 0x1.99afbp-16f;
    p = __fma(p, x, -0x1.6c0b62p-10f);
    p = __fma(p, x, 0x1.555548p-5f);
    return p;
}

/// cos(r) = 1 - r^2 / 2 + r^4 P(r^2)
/// P takes [0, 0.64]. Error 2^-62.0.
static double cos_polynomial(double x) {
    double p = -0x1.8f7e675f2aedcp-37;
    p = __fma(p, x, 0x1.1ee98e4118b8fp-29);
    p = __fma(p, x, -0x1.27e4f77f4d841p-22);
    p = __fma(p, x, 0x1.a01a019bf0919p-16);
    p = __fma(p, x, -0x1.6c16c16c149b5p-10);
    p = __fma(p, x, 0x1.5555555555548p-5);
    return p;
}

/// asin(r) = r + r^3 P(r^2)
/// P takes [0, 0.25]. Error 2^-27.4.
static float asin_polynomial(float x) {
    float p = 0x1.596cccp-5f;
    p = __fma(p, x, 0x1.8c28aep-6f);
    p = __fma(p, x, 0x1.747e3cp-5f);
    p = __fma(p, x, 0x1.3301e6p-4f);
    p = __fma(p, x, 0x1.5555c8p-3f);
    return p;
}

/// asin(r) = r + r^3 P(r^2)
/// P takes [0, 0.25]. Error 2^-55.9.
static double asin_polynomial(double x) {
    double p = 0x1.056cec6ced5acp-5;
    p = __fma(p, x, -0x1.09d1b09b04102p-6);
    p = __fma(p, x, 0x1.3ff3b74ac8868p-6);
    p = __fma(p, x, 0x1.abd0c6b65aee4p-8);
    p = __fma(p, x, 0x1.8ec2d15a376afp-7);
    p = __fma(p, x, 0x1.c6fdc89a96997p-7);
    p = __fma(p, x, 0x1.1c6be146009cap-6);
    p = __fma(p, x, 0x1.6e89f44722e99p-6);
    p = __fma(p, x, 0x1.f1c72c38a6aadp-6);
    p = __fma(p, x, 0x1.6db6db427b7aap-5);
    p = __fma(p, x, 0x1.333333336e7efp-4);
    p = __fma(p, x, 0x1.555555555539p-3);
    return p;
}

/// atan(r) = r + r^3 P(r^2)
/// P takes [0, 0.25]. Error 2^-26.8.
static float atan_polynomial(float x) {
    float p = -0x1.a477e4p-5f;
    p = __fma(p, x, 0x1.a027fp-4f);
    p = __fma(p, x, -0x1.224deep-3f);
    p = __fma(p, x, 0x1.997b56p-3f);
    p = __fma(p, x, -0x1.555512p-2f);
    return p;
}

/// atan(r) = r + r^3 P(r^2)
/// P takes [0, 0.25]. Error 2^-57.3.
static double atan_polynomial(double x) {
    double p = 0x1.4b85c377ad139p-7;
    p = __fma(p, x, -0x1.c1812efddc3bap-6);
    p = __fma(p, x, 0x1.56f63fbbdb643p-5);
    p = __fma(p, x, -0x1.a39896b60fee3p-5);
    p = __fma(p, x, 0x1.dfe98424e7c7fp-5);
    p = __fma(p, x, -0x1.10f320220d381p-4);
    p = __fma(p, x, 0x1.3b113dddfcdbp-4);
    p = __fma(p, x, -0x1.745cf4cd50834p-4);
    p = __fma(p, x, 0x1.c71c709101d43p-4);
    p = __fma(p, x, -0x1.249249215e3c3p-3);
    p = __fma(p, x, 0x1.9999999991157p-3);
    p = __fma(p, x, -0x1.5555555555516p-2);
    return p;
}

/// sinh(r) = r + r^3 P(r^2)
/// P takes [0, 1]. Error 2^-25.2.
static float sinh_polynomial(float x) {
    float p = 0x1.ab3c3ep-13f;
    p = __fma(p, x, 0x1.10f77cp-7f);
    p = __fma(p, x, 0x1.555598p-3f);
    return p;
}

/// sinh(r) = r + r^3 P(r^2)
/// P takes [0, 1]. Error 2^-56.6.
static double sinh_polynomial(double x) {
    double p = 0x1.b4c7553dc266fp-41;
    p = __fma(p, x, 0x1.611a5630a6864p-33);
    p = __fma(p, x, 0x1.ae64671ae3e6fp-26);
    p = __fma(p, x, 0x1.71de3a465b682p-19);
    p = __fma(p, x, 0x1.a01a01a028996p-13);
    p = __fma(p, x, 0x1.11111111110a6p-7);
    p = __fma(p, x, 0x1.5555555555556p-3);
    return p;
}

/// tanh(r) = r + r^3 P(r^2)
/// P takes [0, 0.36]. Error 2^-23.5.
static float tanh_polynomial(float x) {
    float p = 0x1.ff98dp-7f;
    p = __fma(p, x, -0x1.abb836p-5f);
    p = __fma(p, x, 0x1.10a714p-3f);
    p = __fma(p, x, -0x1.555368p-2f);
    return p;
}

/// tanh(r) = r + r^3 P(r^2)
/// P takes [0, 0.36]. Error 2^-56.7.
static double tanh_polynomial(double x) {
    double p = -0x1.2035f0c3f20dcp-16;
    p = __fma(p, x, 0x1.4caaa1f9c5c9fp-14);
    p = __fma(p, x, -0x1.e32d4f2713e0dp-13);
    p = __fma(p, x, 0x1.33db16abc5525p-11);
    p = __fma(p, x, -0x1.7d79d9584d91ap-10);
    p = __fma(p, x, 0x1.d6d0c61d97491p-9);
    p = __fma(p, x, -0x1.226e22927ffp-7);
    p = __fma(p, x, 0x1.664f47f0129fbp-6);
    p = __fma(p, x, -0x1.ba1ba1b7808c6p-5);
    p = __fma(p, x, 0x1.111111110e1adp-3);
    p = __fma(p, x, -0x1.555555555553p-2);
    return p;
}

/// erf(r) = r + r P(r^2)
/// P takes [0, 1]. Error 2^-24.3.
static float erf_polynomial(float x) {
    float p = -0x1.273fdcp-11f;
    p = __fma(p, x, 0x1.4246ep-8f);
    p = __fma(p, x, -0x1.b5a35ep-6f);
    p = __fma(p, x, 0x1.ce0942p-4f);
    p = __fma(p, x, -0x1.812674p-2f);
    p = __fma(p, x, 0x1.06eba2p-3f);
    return p;
}

/// erf(r) = r + r P(r^2)
/// P takes [0, 1]. Error 2^-54.6.
static double erf_polynomial(double x) {
    double p = -0x1.abadae7d0f1aep-31;
    p = __fma(p, x, 0x1.d71ad75321279p-27);
    p = __fma(p, x, -0x1.5c071e367100cp-23);
    p = __fma(p, x, 0x1.b97fd24cba995p-20);
    p = __fma(p, x, -0x1.f4ca4d433b2e9p-17);
    p = __fma(p, x, 0x1.f9a2baa5d765ep-14);
    p = __fma(p, x, -0x1.c02db03db1b8ep-11);
    p = __fma(p, x, 0x1.565bccf92a19bp-8);
    p = __fma(p, x, -0x1.b82ce311fa8a7p-6);
    p = __fma(p, x, 0x1.ce2f21a040d13p-4);
    p = __fma(p, x, -0x1.812746b0379bdp-2);
    p = __fma(p, x, 0x1.06eba8214db68p-3);
    return p;
}

/// log(erfc(1 + x)) = P(x)
/// P takes [0, 3]. Error 2^-25.1.
static float erf_tail_polynomial(float x) {
    float p = -0x1.115392p-10f;
    p = __fma(p, x, 0x1.1f139cp-7f);
    p = __fma(p, x, -0x1.4e5cd4p-5f);
    p = __fma(p, x, -0x1.afc38ep-1f);
    p = __fma(p, x, -0x1.51c934p1f);
    p = __fma(p, x, -0x1.d97fc2p0f);
    return p;
}

/// log(erfc(1 + x)) = P(x)
/// P takes [0, 5]. Error 2^-54.7.
static double erf_tail_polynomial(double x) {
    double p = 0x1.321be3ae58912p-36;
    p = __fma(p, x, -0x1.8ea41aa8ebaafp-32);
    p = __fma(p, x, 0x1.b78c890aaa65ep-29);
    p = __fma(p, x, -0x1.db2bbd30c9149p-27);
    p = __fma(p, x, 0x1.0c79a8314a70fp-27);
    p = __fma(p, x, 0x1.3f4a5cb5c0f6p-22);
    p = __fma(p, x, -0x1.2ed5995100a15p-19);
    p = __fma(p, x, 0x1.489e6e0a8c7ccp-17);
    p = __fma(p, x, -0x1.c9ca624f08691p-16);
    p = __fma(p, x, 0x1.b9ef0aaf79318p-16);
    p = __fma(p, x, 0x1.f1a792187c1e5p-13);
    p = __fma(p, x, -0x1.033f37eb42eb3p-9);
    p = __fma(p, x, 0x1.48c9d2280c9fdp-7);
    p = __fma(p, x, -0x1.5477f091bcfdep-5);
    p = __fma(p, x, -0x1.afabc11a310c8p-1);
    p = __fma(p, x, -0x1.51c9b0006c1a9p1);
    p = __fma(p, x, -0x1.d97fbf27aa2a2p0);
    return p;
}

/// erfc(a) = exp(-a^2) P((a - 2) / (a + 2)) / (a + 2)
/// P takes [-0.6, 0.68]. Error 2^-24.6.
static float erfc_polynomial(float x) {
    float p = -0x1.ef2dccp-12f;
    p = __fma(p, x, -0x1.a538a8p-11f);
    p = __fma(p, x, 0x1.899b7p-9f);
    p = __fma(p, x, 0x1.a816dap-8f);
    p = __fma(p, x, -0x1.602b82p-6f);
    p = __fma(p, x, -0x1.2a87a8p-5f);
    p = __fma(p, x, 0x1.1e2dacp-2f);
    p = __fma(p, x, -0x1.5fd386p-1f);
    p = __fma(p, x, 0x1.058672p0f);
    return p;
}

/// erfc(a) = exp(-a^2) P((a - 2) / (a + 2)) / (a + 2)
/// P takes [-0.6, 0.8644]. Error 2^-53.2.
static double erfc_polynomial(double x) {
    double p = -0x1.48237014fdb5ap-25;
    p = __fma(p, x, 0x1.4a2597b6aea8ap-22);
    p = __fma(p, x, -0x1.d89ebc815a9a9p-23);
    p = __fma(p, x, -0x1.112df7a5b88a8p-20);
    p = __fma(p, x, 0x1.15a515178b8edp-24);
    p = __fma(p, x, 0x1.34920e4317e27p-19);
    p = __fma(p, x, 0x1.db32560a5a49fp-19);
    p = __fma(p, x, -0x1.4b9877a67c8a1p-20);
    p = __fma(p, x, -0x1.0d93ca758607bp-16);
    p = __fma(p, x, -0x1.6b99b18c8dea1p-16);
    p = __fma(p, x, 0x1.1e577c96409cdp-15);
    p = __fma(p, x, 0x1.2ef87a27ad1dcp-13);
    p = __fma(p, x, 0x1.2058e9231fbebp-15);
    p = __fma(p, x, -0x1.5ba43055cd21p-11);
    p = __fma(p, x, -0x1.b6fc009b98b8cp-11);
    p = __fma(p, x, 0x1.9517bb5d89a86p-9);
    p = __fma(p, x, 0x1.a89eb00352974p-8);
    p = __fma(p, x, -0x1.606e4155216c7p-6);
    p = __fma(p, x, -0x1.2a88e61085057p-5);
    p = __fma(p, x, 0x1.1e2deea6b1175p-2);
    p = __fma(p, x, -0x1.5fd386754efecp-1);
    p = __fma(p, x, 0x1.058671b52c776p0);
    return p;
}

/// 1 / gamma(1 + x) = 1 + x P(x)
/// P takes [-0.5, 0.5]. Error 2^-25.8.
static float gamma_polynomial(float x) {
    float p = -0x1.17408ap-10f;
    p = __fma(p, x, 0x1.d1d24p-8f);
    p = __fma(p, x, -0x1.3c2394p-7f);
    p = __fma(p, x, -0x1.598a4cp-5f);
    p = __fma(p, x, 0x1.55138p-3f);
    p = __fma(p, x, -0x1.5817c2p-5f);
    p = __fma(p, x, -0x1.4fcf42p-1f);
    p = __fma(p, x, 0x1.2788dp-1f);
    return p;
}

/// 1 / gamma(1 + x) = 1 + x P(x)
/// P takes [-0.5, 0.5]. Error 2^-55.2.
static double gamma_polynomial(double x) {
    double p = 0x1.6658b41db145cp-28;
    p = __fma(p, x, 0x1.533202a18a903p-28);
    p = __fma(p, x, -0x1.b9e82abbda982p-23);
    p = __fma(p, x, 0x1.30460f1a9d996p-20);
    p = __fma(p, x, -0x1.4fa9f95227b94p-20);
    p = __fma(p, x, -0x1.51cefb1d0d631p-16);
    p = __fma(p, x, 0x1.0c8a77a209038p-13);
    p = __fma(p, x, -0x1.c364fcc88afc9p-13);
    p = __fma(p, x, -0x1.317112ca8d8d3p-10);
    p = __fma(p, x, 0x1.d919c5271daep-8);
    p = __fma(p, x, -0x1.3b4af28489e5fp-7);
    p = __fma(p, x, -0x1.59af103c332f3p-5);
    p = __fma(p, x, 0x1.5512320b43fe1p-3);
    p = __fma(p, x, -0x1.5815e8fa27072p-5);
    p = __fma(p, x, -0x1.4fcf4026afa2ep-1);
    p = __fma(p, x, 0x1.2788cfc6fb619p-1);
    return p;
}

/// lgamma(a) = (a - 1/2) log(a) - a + log(2 pi) / 2 + P(1 / a^2) / a
/// P takes [0, 0.003906]. Error 2^-32.9.
static float stirling_polynomial(float x) {
    float p = -0x1.6b9524p-9f;
    p = __fma(p, x, 0x1.555554p-4f);
    return p;
}

/// lgamma(a) = (a - 1/2) log(a) - a + log(2 pi) / 2 + P(1 / a^2) / a
/// P takes [0, 0.003906]. Error 2^-62.7.
static double stirling_polynomial(double x) {
    double p = 0x1.aec475bf48ea6p-11;
    p = __fma(p, x, -0x1.3809096a1704cp-11);
    p = __fma(p, x, 0x1.a019fd10c22ccp-11);
    p = __fma(p, x, -0x1.6c16c16be2cc2p-9);
    p = __fma(p, x, 0x1.5555555555554p-4);
    return p;
}
