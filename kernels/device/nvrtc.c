#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "kernels/device/backend.h"
#include "kernels/device/cuda_toolkit.h"
#include "kernels/device/library.h"

enum { MOST_OPTIONS = 256, MOST_ARCHITECTURES = 128, NVRTC_OUT_OF_MEMORY = 1 };

static const frt_symbol symbols[] = {
    {"nvrtcVersion", offsetof(frt_nvrtc, version)},
    {"nvrtcGetNumSupportedArchs", offsetof(frt_nvrtc, count_architectures)},
    {"nvrtcGetSupportedArchs", offsetof(frt_nvrtc, list_architectures)},
    {"nvrtcCreateProgram", offsetof(frt_nvrtc, create)},
    {"nvrtcDestroyProgram", offsetof(frt_nvrtc, destroy)},
    {"nvrtcCompileProgram", offsetof(frt_nvrtc, compile)},
    {"nvrtcGetProgramLogSize", offsetof(frt_nvrtc, log_size)},
    {"nvrtcGetProgramLog", offsetof(frt_nvrtc, log)},
    {"nvrtcGetCUBINSize", offsetof(frt_nvrtc, cubin_size)},
    {"nvrtcGetCUBIN", offsetof(frt_nvrtc, cubin)},
    {"nvrtcGetPTXSize", offsetof(frt_nvrtc, ptx_size)},
    {"nvrtcGetPTX", offsetof(frt_nvrtc, ptx)},
};

static void *open_under(const char *root, const char *file)
{
    static const char *const folders[] = {"lib64", "lib"};
    void *library = NULL;
    for (int i = 0; root && *root && !library && i < FRT_COUNT(folders); i++) {
        char path[PATH_MAX];
        frt_format(path, sizeof path, "%s/%s/%s", root, folders[i], file);
        library = frt_library_open(path);
    }
    return library;
}

void *frt_toolkit_open(const char *file)
{
    void *library = open_under(getenv("CUDA_HOME"), file);
    if (!library)
        library = open_under(getenv("CUDA_PATH"), file);
    if (!library)
        library = frt_library_open(file);
    if (!library)
        library = open_under(getenv("CONDA_PREFIX"), file);
    if (!library)
        library = open_under("/usr/local/cuda", file);
    return library;
}

/* False if this NVRTC has dropped cards so old. */
static bool choose_architecture(frt_nvrtc *nvrtc, int capability)
{
    int known[MOST_ARCHITECTURES];
    int count = 0;
    if (nvrtc->count_architectures(&count) != 0 || count > MOST_ARCHITECTURES ||
        nvrtc->list_architectures(known) != 0)
        return false;
    int best = 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= capability && known[i] > best)
            best = known[i];
    nvrtc->native = best / 10 == capability / 10;
    frt_format(nvrtc->architecture, sizeof nvrtc->architecture, "-arch=%s_%d",
               nvrtc->native ? "sm" : "compute", best);
    return best > 0;
}

static bool try_version(frt_nvrtc *nvrtc, int major, int capability)
{
    char file[32];
    frt_format(file, sizeof file, "libnvrtc.so.%d%s", major, major == 11 ? ".2" : "");
    void *library = frt_toolkit_open(file);
    if (!library ||
        frt_library_bind(library, "NVRTC", symbols, FRT_COUNT(symbols), nvrtc, NULL) != FRT_OK)
        return false;
    if (dlinfo(library, RTLD_DI_ORIGIN, nvrtc->folder) != 0)
        nvrtc->folder[0] = '\0';
    return nvrtc->version(&nvrtc->major, &nvrtc->minor) == 0 &&
           choose_architecture(nvrtc, capability);
}

frt_status frt_nvrtc_load(frt_nvrtc *nvrtc, int capability, int newest_major, frt_error *err)
{
    for (int major = newest_major; major >= FRT_OLDEST_CUDA; major--)
        if (try_version(nvrtc, major, capability))
            return FRT_OK;
    return frt_fail(err, FRT_EDEVICE,
                    "no NVRTC (libnvrtc.so) of CUDA 11.2 to %d for compute capability %d.%d; "
                    "install the CUDA toolkit or conda-forge's cuda-nvrtc, or set CUDA_HOME",
                    newest_major, capability / 10, capability % 10);
}

/* The number just before `unit`, as in "32 registers". */
static int number_before(const char *start, const char *end, const char *unit, int fallback)
{
    const char *digits = strstr(start, unit);
    if (!digits || (end && digits > end))
        return fallback;
    while (digits > start && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return (int)strtol(digits, NULL, 10);
}

frt_resources frt_ptxas_resources(const char *log, const char *entry)
{
    char heading[256];
    frt_format(heading, sizeof heading, "Compiling entry function '%s'", entry);
    const char *start = strstr(log, heading);
    if (!start)
        return (frt_resources){-1, -1, -1};
    const char *end = strstr(start + 1, "Compiling entry function");
    return (frt_resources){
        .registers = number_before(start, end, " registers", -1),
        .spill_bytes = number_before(start, end, " bytes spill stores", -1),
        .shared_bytes = number_before(start, end, " bytes smem", 0),
    };
}

static frt_status fetch(void *program, int (*size)(void *, size_t *), int (*get)(void *, char *),
                        frt_text *out, frt_error *err)
{
    size_t count = 0;
    char *bytes = NULL;
    if (size(program, &count) != 0)
        return frt_fail(err, FRT_EDEVICE, "NVRTC does not give up its output");
    FRT_TRY(FRT_ALLOC(bytes, count + 1, err));
    if (count > 0 && get(program, bytes) == 0)
        frt_text_bytes(out, bytes, count);
    free(bytes);
    return frt_text_status(out, err);
}

static frt_status list_options(const frt_nvrtc *nvrtc, const frt_code *code, const char **options,
                               int *count, frt_error *err)
{
    options[(*count)++] = nvrtc->architecture;
    if (nvrtc->native)
        options[(*count)++] = "--ptxas-options=-v";
    /* Its own cache would skip ptxas, and with it the report of resources. */
    if (nvrtc->major > 12 || (nvrtc->major == 12 && nvrtc->minor >= 9))
        options[(*count)++] = "--no-cache";
    for (const char *const *flag = code->flags; flag && *flag; flag++) {
        if (*count == MOST_OPTIONS)
            return frt_fail(err, FRT_EINPUT, "too many flags for the compiler");
        options[(*count)++] = *flag;
    }
    return FRT_OK;
}

frt_status frt_nvrtc_compile(const frt_nvrtc *nvrtc, const frt_code *code, frt_binary *out,
                             frt_error *err)
{
    const char *options[MOST_OPTIONS];
    int count = 0;
    FRT_TRY(list_options(nvrtc, code, options, &count, err));
    void *program = NULL;
    if (nvrtc->create(&program, code->source, "kernel.cu", 0, NULL, NULL) != 0)
        return frt_fail(err, FRT_EDEVICE, "NVRTC cannot create a program");

    frt_text log = {0};
    int result = nvrtc->compile(program, count, options);
    frt_status st = fetch(program, nvrtc->log_size, nvrtc->log, &log, err);
    if (st == FRT_OK && result == NVRTC_OUT_OF_MEMORY)
        st = frt_no_memory(err);
    if (st == FRT_OK && result != 0)
        st = frt_compile_failure(frt_text_string(&log), err);
    if (st == FRT_OK && nvrtc->native)
        st = fetch(program, nvrtc->cubin_size, nvrtc->cubin, &out->bytes, err);
    if (st == FRT_OK && out->bytes.length == 0)
        st = fetch(program, nvrtc->ptx_size, nvrtc->ptx, &out->bytes, err);
    out->resources = frt_ptxas_resources(frt_text_string(&log), code->entry);
    frt_text_free(&log);
    nvrtc->destroy(&program);
    return st;
}
