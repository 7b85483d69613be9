#include "kernels/device/backend.h"

#ifdef FRT_HAVE_OPENCL

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/device/host.h"
#include "kernels/device/library.h"
#include "kernels/device/opencl_device.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, NVIDIA_VENDOR = 0x10de };

/* From the extension cl_nv_device_attribute_query. */
enum { NV_CAPABILITY_MAJOR = 0x4000, NV_CAPABILITY_MINOR = 0x4001 };

frt_opencl_api frt_cl;

#define SYMBOL(name)                                                                               \
    {                                                                                              \
        "cl" #name, offsetof(frt_opencl_api, name)                                                 \
    }
static const frt_symbol symbols[] = {
    SYMBOL(GetPlatformIDs),
    SYMBOL(GetPlatformInfo),
    SYMBOL(GetDeviceIDs),
    SYMBOL(GetDeviceInfo),
    SYMBOL(CreateContext),
    SYMBOL(ReleaseContext),
    SYMBOL(CreateCommandQueue),
    SYMBOL(ReleaseCommandQueue),
    SYMBOL(Finish),
    SYMBOL(Flush),
    SYMBOL(CreateBuffer),
    SYMBOL(CreateSubBuffer),
    SYMBOL(ReleaseMemObject),
    SYMBOL(EnqueueMapBuffer),
    SYMBOL(EnqueueUnmapMemObject),
    SYMBOL(EnqueueFillBuffer),
    SYMBOL(EnqueueReadBuffer),
    SYMBOL(EnqueueWriteBuffer),
    SYMBOL(EnqueueCopyBuffer),
    SYMBOL(EnqueueMarkerWithWaitList),
    SYMBOL(EnqueueBarrierWithWaitList),
    SYMBOL(ReleaseEvent),
    SYMBOL(CreateProgramWithSource),
    SYMBOL(CreateProgramWithBinary),
    SYMBOL(BuildProgram),
    SYMBOL(GetProgramInfo),
    SYMBOL(GetProgramBuildInfo),
    SYMBOL(ReleaseProgram),
    SYMBOL(CreateKernel),
    SYMBOL(ReleaseKernel),
    SYMBOL(GetKernelWorkGroupInfo),
    SYMBOL(SetKernelArg),
    SYMBOL(EnqueueNDRangeKernel),
};

/* Every device of every platform, the GPUs first. */
static struct {
    frt_status status;
    frt_error error;
    cl_device_id ids[MOST_DEVICES];
    int count, gpus;
} found;

frt_status frt_opencl_check(cl_int result, const char *doing, frt_error *err)
{
    if (result == CL_SUCCESS)
        return FRT_OK;
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY ||
        result == CL_INVALID_BUFFER_SIZE)
        return frt_fail(err, FRT_ENOMEM, "%s: out of memory (OpenCL error %d)", doing, result);
    return frt_fail(err, FRT_EDEVICE, "%s: OpenCL error %d", doing, result);
}

static void add_devices(const cl_platform_id *platforms, cl_uint nplatforms, cl_device_type type)
{
    for (cl_uint i = 0; i < nplatforms && i < MOST_PLATFORMS && found.count < MOST_DEVICES; i++) {
        cl_uint room = (cl_uint)(MOST_DEVICES - found.count);
        cl_uint count = 0;
        if (frt_cl.GetDeviceIDs(platforms[i], type, room, found.ids + found.count, &count) == 0)
            found.count += (int)(count < room ? count : room);
    }
}

/* Some loaders cut this list of drivers short in place, which would hide all but its first from
   worker processes. */
static cl_uint list_platforms(cl_platform_id platforms[MOST_PLATFORMS])
{
    char *drivers = getenv("OCL_ICD_FILENAMES");
    char *whole = drivers ? strdup(drivers) : NULL;
    cl_uint count = 0;
    if (frt_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    if (whole && strcmp(whole, drivers) != 0)
        memcpy(drivers, whole, strlen(whole) + 1);
    free(whole);
    return count;
}

static frt_status find_devices(frt_error *err)
{
    void *library = frt_library_open("libOpenCL.so.1");
    if (!library)
        return frt_fail(err, FRT_EDEVICE,
                        "no OpenCL loader (libOpenCL.so.1); install ocl-icd-libopencl1");
    FRT_TRY(frt_library_bind(library, "OpenCL", symbols, FRT_COUNT(symbols), &frt_cl, err));
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = list_platforms(platforms);
    add_devices(platforms, count, CL_DEVICE_TYPE_GPU);
    found.gpus = found.count;
    add_devices(platforms, count, CL_DEVICE_TYPE_ACCELERATOR);
    add_devices(platforms, count, CL_DEVICE_TYPE_CPU);
    if (found.count == 0)
        return frt_fail(err, FRT_EDEVICE,
                        "no OpenCL device; install your GPU's OpenCL driver, or pocl-opencl-icd "
                        "to run on the processor");
    return FRT_OK;
}

static void load(void)
{
    found.status = find_devices(&found.error);
}

frt_status frt_opencl_count(int *count, frt_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *count = found.count;
    return found.status == FRT_OK ? FRT_OK : frt_fail(err, found.status, "%s", found.error.message);
}

/* Each gives 0, or an empty text, for what the device does not report. */
static int ask_int(cl_device_id id, cl_device_info name)
{
    cl_uint value = 0;
    frt_cl.GetDeviceInfo(id, name, sizeof value, &value, NULL);
    return (int)value;
}

static size_t ask_size(cl_device_id id, cl_device_info name)
{
    cl_ulong value = 0;
    frt_cl.GetDeviceInfo(id, name, sizeof value, &value, NULL);
    return value;
}

static void ask_text(cl_device_id id, cl_device_info name, char *text, size_t size)
{
    char whole[1024] = "";
    frt_cl.GetDeviceInfo(id, name, sizeof whole - 1, whole, NULL);
    frt_format(text, size, "%s", whole);
}

static void describe_toolchain(frt_device *device, cl_device_id id)
{
    frt_device_info *info = &device->info;
    cl_platform_id platform = NULL;
    char platform_name[256] = "";
    char language[64];
    frt_cl.GetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void *)&platform, NULL);
    frt_cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name,
                           NULL);
    ask_text(id, CL_DEVICE_OPENCL_C_VERSION, language, sizeof language);
    ask_text(id, CL_DRIVER_VERSION, info->driver, sizeof info->driver);
    frt_format(info->compiler, sizeof info->compiler, "%s, %s", platform_name, language);
    frt_hash_string(&device->target, info->name);
    frt_hash_string(&device->target, info->driver);
}

static void describe(frt_device *device, cl_device_id id, bool is_gpu)
{
    frt_device_info *info = &device->info;
    if (is_gpu) {
        info->cache_bytes[1] = ask_size(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    } else {
        frt_device_info host = {0};
        frt_host_describe(&host, &device->target);
        memcpy(info->cache_bytes, host.cache_bytes, sizeof host.cache_bytes);
    }
    ask_text(id, CL_DEVICE_NAME, info->name, sizeof info->name);
    describe_toolchain(device, id);
    info->language = FRT_OPENCL;
    info->is_gpu = is_gpu;
    info->is_nvidia = ask_int(id, CL_DEVICE_VENDOR_ID) == NVIDIA_VENDOR &&
                      strncmp(info->compiler, "NVIDIA", strlen("NVIDIA")) == 0;
    info->has_f64 = ask_size(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    info->units = ask_int(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->max_block = (int)ask_size(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    info->max_shared = ask_size(id, CL_DEVICE_LOCAL_MEM_SIZE);
    info->memory_bytes = ask_size(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    if (info->is_nvidia) {
        /* NVIDIA's OpenCL reports the sum of the L1 caches, and nothing of L2 or of occupancy. */
        info->capability = 10 * ask_int(id, NV_CAPABILITY_MAJOR) + ask_int(id, NV_CAPABILITY_MINOR);
        frt_cuda_describe_typical_units(info);
    }
}

frt_status frt_opencl_open(frt_device *device, int index, frt_error *err)
{
    /* PoCL would compile each kernel a second time at its first launch, for that launch's shape. */
    if (!device->guest)
        setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    int count = 0;
    FRT_TRY(frt_opencl_count(&count, err));
    if (index == FRT_ANY_DEVICE)
        index = found.gpus > 0 ? frt_host_local_rank() % found.gpus : 0;
    if (index >= count)
        return frt_fail(err, FRT_EINPUT, "no device %d; the last is opencl:%d", index, count - 1);

    frt_opencl_device *opencl = (frt_opencl_device *)device;
    opencl->id = found.ids[index];
    frt_format(device->info.spec, sizeof device->info.spec, "opencl:%d", index);
    describe(device, opencl->id, index < found.gpus);

    cl_int result = CL_SUCCESS;
    opencl->context = frt_cl.CreateContext(NULL, 1, &opencl->id, NULL, NULL, &result);
    if (result == CL_SUCCESS)
        opencl->queue = frt_cl.CreateCommandQueue(opencl->context, opencl->id, 0, &result);
    if (result == CL_SUCCESS)
        opencl->aside = frt_cl.CreateCommandQueue(opencl->context, opencl->id, 0, &result);
    return frt_opencl_check(result, "starting the device", err);
}

static void close_queue(cl_command_queue queue)
{
    if (queue) {
        frt_cl.Finish(queue);
        frt_cl.ReleaseCommandQueue(queue);
    }
}

void frt_opencl_close(frt_device *device)
{
    frt_opencl_device *opencl = (frt_opencl_device *)device;
    close_queue(opencl->aside);
    close_queue(opencl->queue);
    if (opencl->context)
        frt_cl.ReleaseContext(opencl->context);
}

#else

static frt_status absent_count(int *count, frt_error *err)
{
    *count = 0;
    return frt_fail(err, FRT_EDEVICE,
                    "frtune was built without OpenCL; install ocl-icd-opencl-dev and build again");
}

static frt_status absent_open(frt_device *device, int index, frt_error *err)
{
    (void)device;
    return absent_count(&index, err);
}

const frt_backend frt_opencl = {
    .name = "opencl",
    .device_size = sizeof(frt_device),
    .count = absent_count,
    .open = absent_open,
};

#endif
