// The electrostatic potential at each particle, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double x, y, z, charge;
} Particle;

__kernel void potential(__global double *out, __global const Particle *particles, int n)
{
    int i = get_global_id(0);
    Particle me = particles[i];
    double sum = 0.0;
    for (int j = 0; j < n; j++) {
        if (j == i)
            continue;
        double dx = particles[j].x - me.x, dy = particles[j].y - me.y, dz = particles[j].z - me.z;
        sum += particles[j].charge / sqrt(dx * dx + dy * dy + dz * dz);
    }
    out[i] = sum;
}
