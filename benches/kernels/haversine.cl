// Great-circle distances to one place, weighted by a decay, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void haversine(__global double *out, __global const double2 *places, double2 home)
{
    size_t i = get_global_id(0);
    double2 p = places[i];
    double a = sin((p.x - home.x) / 2), b = sin((p.y - home.y) / 2);
    double angle = 2 * asin(sqrt(a * a + cos(p.x) * cos(home.x) * b * b));
    out[i] = 6371.0 * angle * exp(-angle) + log(1.0 + angle);
}
