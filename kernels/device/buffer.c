/* Buffers and copies: the checks that every back end shares. */
#include <string.h>

#include "kernels/device/backend.h"
#include "kernels/device/host.h"

const char *frt_placement_name(frt_placement placement)
{
    static const char *const names[] = {
        [FRT_ON_DEVICE] = "device", [FRT_PINNED] = "pinned", [FRT_PAGEABLE] = "pageable",
        [FRT_MANAGED] = "managed",  [FRT_MAPPED] = "mapped",
    };
    return names[placement];
}

frt_status frt_buffer_create(frt_device *device, size_t bytes, frt_placement placement,
                             frt_buffer *out, frt_error *err)
{
    *out = (frt_buffer){0};
    FRT_TRY(frt_device_require_hardware(device, err));
    /* An empty buffer still has a handle to give a kernel. */
    frt_buffer buffer = {.bytes = bytes > 0 ? bytes : 1, .placement = placement};
    if (placement == FRT_PAGEABLE)
        FRT_TRY(frt_host_allocate(&buffer, err));
    else
        FRT_TRY(device->backend->allocate(device, &buffer, err));
    buffer.bytes = bytes;
    *out = buffer;
    return FRT_OK;
}

void frt_buffer_free(frt_device *device, frt_buffer *buffer)
{
    bool owned = buffer->handle && (!buffer->is_view || device->backend->view);
    if (owned && buffer->placement == FRT_PAGEABLE)
        frt_host_release(buffer);
    else if (owned)
        device->backend->release(device, buffer);
    *buffer = (frt_buffer){0};
}

frt_status frt_buffer_zero(frt_device *device, const frt_buffer *buffer, frt_error *err)
{
    if (buffer->bytes == 0)
        return FRT_OK;
    if (buffer->placement != FRT_PAGEABLE && buffer->placement != FRT_PINNED)
        return device->backend->zero(device, buffer, err);
    FRT_TRY(frt_device_finish(device, err));
    memset(buffer->host, 0, buffer->bytes);
    return FRT_OK;
}

static frt_status check_bounds(const frt_buffer *buffer, size_t offset, size_t bytes,
                               frt_error *err)
{
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return frt_fail(err, FRT_EINPUT, "%zu bytes at %zu overrun a buffer of %zu", bytes, offset,
                        buffer->bytes);
    return FRT_OK;
}

frt_status frt_buffer_view(frt_device *device, const frt_buffer *buffer, size_t offset,
                           size_t bytes, frt_buffer *out, frt_error *err)
{
    *out = (frt_buffer){0};
    FRT_TRY(check_bounds(buffer, offset, bytes, err));
    frt_buffer view = {.bytes = bytes, .placement = buffer->placement, .is_view = true};
    if (device->backend->view) {
        FRT_TRY(device->backend->view(buffer, offset, &view, err));
    } else {
        view.handle = (char *)buffer->handle + offset;
        view.host = buffer->host ? (char *)buffer->host + offset : NULL;
    }
    *out = view;
    return FRT_OK;
}

static frt_status start_copy(frt_device *device, const frt_copy *copy, frt_error *err)
{
    FRT_TRY(frt_device_require_hardware(device, err));
    FRT_TRY(check_bounds(copy->to, copy->to_offset, copy->bytes, err));
    FRT_TRY(check_bounds(copy->from, copy->from_offset, copy->bytes, err));
    if (copy->bytes == 0)
        return FRT_OK;
    FRT_TRY(device->backend->copy(device, copy, err));
    if (copy->to->placement == FRT_PAGEABLE || copy->from->placement == FRT_PAGEABLE)
        return copy->aside ? frt_aside_wait(device, err) : device->backend->finish(device, err);
    return FRT_OK;
}

frt_status frt_buffer_copy(frt_device *device, const frt_buffer *to, size_t to_offset,
                           const frt_buffer *from, size_t from_offset, size_t bytes, frt_error *err)
{
    frt_copy copy = {to, from, to_offset, from_offset, bytes, false};
    return start_copy(device, &copy, err);
}

frt_status frt_aside_copy(frt_device *device, const frt_buffer *to, size_t to_offset,
                          const frt_buffer *from, size_t from_offset, size_t bytes, frt_error *err)
{
    frt_copy copy = {to, from, to_offset, from_offset, bytes, true};
    return start_copy(device, &copy, err);
}

static frt_buffer plain_memory(void *address, size_t bytes)
{
    return (frt_buffer){
        .handle = address, .host = address, .bytes = bytes, .placement = FRT_PAGEABLE};
}

frt_status frt_buffer_write(frt_device *device, const frt_buffer *to, size_t offset,
                            const void *from, size_t bytes, frt_error *err)
{
    frt_buffer source = plain_memory((void *)from, bytes);
    return frt_buffer_copy(device, to, offset, &source, 0, bytes, err);
}

frt_status frt_buffer_read(frt_device *device, const frt_buffer *from, size_t offset, void *to,
                           size_t bytes, frt_error *err)
{
    frt_buffer target = plain_memory(to, bytes);
    return frt_buffer_copy(device, &target, 0, from, offset, bytes, err);
}

static frt_status aside(frt_device *device, frt_aside_step step, frt_error *err)
{
    FRT_TRY(frt_device_require_hardware(device, err));
    return device->backend->aside ? device->backend->aside(device, step, err) : FRT_OK;
}

frt_status frt_aside_fork(frt_device *device, frt_error *err)
{
    return aside(device, FRT_ASIDE_FORK, err);
}

frt_status frt_aside_wait(frt_device *device, frt_error *err)
{
    return aside(device, FRT_ASIDE_WAIT, err);
}

frt_status frt_aside_join(frt_device *device, frt_error *err)
{
    return aside(device, FRT_ASIDE_JOIN, err);
}
