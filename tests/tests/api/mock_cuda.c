/* A libcuda.so.1 with two devices, which logs its contexts. UUID is that of the second. */
#include <stdio.h>
#include <string.h>

static const unsigned char uuids[2][16] = {{1, 2, 3}, {UUID}};

int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = 100 + ordinal; return 0; }
int cuDeviceGetUuid(void *uuid, int device) { memcpy(uuid, uuids[device - 100], 16); return 0; }
int cuCtxPopCurrent_v2(size_t *context) { return 0; }

int cuCtxCreate_v2(size_t *context, unsigned flags, int device) {
    *context = device;
    return 0;
}

int cuCtxDestroy_v2(size_t context) {
    fprintf(stderr, "destroyed the context of CUDA device %zu\n", context);
    return 0;
}
