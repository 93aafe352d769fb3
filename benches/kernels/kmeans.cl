// Finds the squared distance from each point to its nearest centroid.
__kernel void nearest(__global float *distances, __global const float *points,
                      __global const float *centroids, int count, int clusters, int features)
{
    int p = get_global_id(0);
    float best = FLT_MAX;
    for (int c = 0; c < clusters; c++) {
        float sum = 0.0f;
        for (int f = 0; f < features; f++) {
            float d = points[f * count + p] - centroids[c * features + f];
            sum += d * d;
        }
        if (sum < best)
            best = sum;
    }
    distances[p] = best;
}
