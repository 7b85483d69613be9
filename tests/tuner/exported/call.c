/* Calls an exported product, in C, CUDA or OpenCL, with nothing of frtune. B and C come from
   standard input, and C goes to standard output. KERNEL is the file, and M, K and N the sizes.
   DEVICE is the name of the OpenCL device. */
#include <stdio.h>
#include <stdlib.h>

#include KERNEL

static double b[K * N], c[M * N];

#if defined(__CUDACC__)
static int run(void)
{
    double *device_b, *device_c;
    return cudaMalloc(&device_b, sizeof b) || cudaMalloc(&device_c, sizeof c) ||
           cudaMemcpy(device_b, b, sizeof b, cudaMemcpyDefault) ||
           cudaMemcpy(device_c, c, sizeof c, cudaMemcpyDefault) ||
           frt_a_launch(device_b, device_c, 0, N, N, N, BETA, 0) ||
           cudaMemcpy(c, device_c, sizeof c, cudaMemcpyDefault);
}
#elif defined(CL_TARGET_OPENCL_VERSION)
#include <CL/cl.h>
#include <string.h>

static cl_device_id find_device(void)
{
    enum { MOST = 16 };
    cl_platform_id platforms[MOST];
    cl_uint nplatforms = 0;
    clGetPlatformIDs(MOST, platforms, &nplatforms);
    for (cl_uint i = 0; i < nplatforms && i < MOST; i++) {
        cl_device_id devices[MOST];
        cl_uint ndevices = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST, devices, &ndevices);
        for (cl_uint j = 0; j < ndevices && j < MOST; j++) {
            char name[256] = "";
            clGetDeviceInfo(devices[j], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strstr(name, DEVICE))
                return devices[j];
        }
    }
    return NULL;
}

static int run(void)
{
    static char text[1 << 20];
    const char *source = text;
    cl_device_id device = find_device();
    if (!device || !fread(text, 1, sizeof text - 1, fopen(KERNEL, "r")))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    int failed = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "frt_a", NULL);

    const void *arrays[] = {b, c, frt_a_coefs, frt_a_indices};
    const size_t sizes[] = {sizeof b, sizeof c, sizeof frt_a_coefs, sizeof frt_a_indices};
    const cl_long range_and_strides[] = {0, N, N, N};
    const double beta = BETA;
    cl_mem buffers[4];
    for (int i = 0; i < 4; i++) {
        buffers[i] =
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizes[i], (void *)arrays[i], NULL);
        failed |= clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
        failed |= clSetKernelArg(kernel, 4 + i, sizeof(cl_long), &range_and_strides[i]);
    }
    const size_t local = frt_a_threads, global = frt_a_blocks(N) * local;
    return failed || clSetKernelArg(kernel, 8, sizeof beta, &beta) ||
           clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL) ||
           clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof c, c, 0, NULL, NULL);
}
#else
static int run(void)
{
#ifdef CBLAS_H
    frt_a_launch(b, c, N, N, N, 1, BETA);
#else
    frt_a_launch(b, c, 0, N, N, N, BETA);
#endif
    return 0;
}
#endif

int main(void)
{
    if (!fread(b, sizeof b, 1, stdin) || !fread(c, sizeof c, 1, stdin) || run() != 0)
        return EXIT_FAILURE;
    return fwrite(c, sizeof c, 1, stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
