#include "kernels/device/library.h"

#include <dlfcn.h>
#include <string.h>

void *frt_library_open(const char *name)
{
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

frt_status frt_library_bind(void *library, const char *title, const frt_symbol *symbols, int count,
                            void *table, frt_error *err)
{
    for (int i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return frt_fail(err, FRT_EDEVICE, "%s has no %s; install a newer version", title,
                            symbols[i].name);
        memcpy((char *)table + symbols[i].offset, (void *)&address, sizeof address);
    }
    return FRT_OK;
}
