// Turns packed RGB bytes into luma.
__kernel void grayscale(__global uchar *gray, __global const uchar *rgb, int pixels)
{
    int i = get_global_id(0);
    if (i < pixels) {
        float luma = 0.299f * rgb[3 * i] + 0.587f * rgb[3 * i + 1] + 0.114f * rgb[3 * i + 2];
        gray[i] = convert_uchar_sat_rte(luma);
    }
}
