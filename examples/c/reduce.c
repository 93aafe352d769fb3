/* Sums a million squares on the first OpenCL device, and checks the result.
 *
 *     cc reduce.c -o reduce -lOpenCL && ./reduce
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20, GROUP = 128, GROUPS = COUNT / GROUP };

static const char *source =
    "kernel void sum_squares(global const uint *in, global ulong *sums, local ulong *part) {\n"
    "    size_t i = get_local_id(0);\n"
    "    ulong x = in[get_global_id(0)];\n"
    "    part[i] = x * x;\n"
    "    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (i < step) part[i] += part[i + step];\n"
    "    }\n"
    "    if (i == 0) sums[get_group_id(0)] = part[0];\n"
    "}\n";

static void check_status(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", step, status);
        exit(EXIT_FAILURE);
    }
}

static cl_device_id find_first_device(void)
{
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check_status(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check_status(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL), "naming it");
    printf("Platform: %s\n", name);
    check_status(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    check_status(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming it");
    printf("Device:   %s\n", name);
    return device;
}

int main(void)
{
    static cl_uint numbers[COUNT];
    static cl_ulong sums[GROUPS];
    uint64_t expected = 0, total = 0;
    for (cl_uint i = 0; i < COUNT; i++) {
        numbers[i] = i;
        expected += (uint64_t)i * i;
    }

    cl_int status;
    cl_device_id device = find_first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_status(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check_status(status, "creating a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check_status(status, "creating the program");
    check_status(clBuildProgram(program, 0, NULL, "", NULL, NULL), "building the program");
    cl_kernel kernel = clCreateKernel(program, "sum_squares", &status);
    check_status(status, "creating the kernel");
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, &status);
    check_status(status, "creating the input");
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof sums, NULL, &status);
    check_status(status, "creating the output");

    size_t global = COUNT, local = GROUP;
    check_status(clSetKernelArg(kernel, 0, sizeof in, &in), "setting the input");
    check_status(clSetKernelArg(kernel, 1, sizeof out, &out), "setting the output");
    check_status(clSetKernelArg(kernel, 2, GROUP * sizeof(cl_ulong), NULL), "setting local memory");
    check_status(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launching");
    check_status(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL), "reading");
    for (size_t i = 0; i < GROUPS; i++)
        total += sums[i];
    printf("Sum of the first %d squares: %" PRIu64 " (%s)\n", COUNT, total,
           total == expected ? "correct" : "WRONG");

    clReleaseMemObject(out);
    clReleaseMemObject(in);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return total == expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
