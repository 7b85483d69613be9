#include "solver/mesh/mesh.h"

#include <lzma.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/file.h"
#include "solver/mesh/gmsh.h"

static const uint64_t LARGEST_FILE = (uint64_t)32 << 30; /* also once unpacked */
static const uint64_t XZ_MEMORY = (uint64_t)2 << 30;
enum { LARGEST_XZ_RATIO = 1000 }; /* meshes pack by 5 to 50 */

static const char XZ_MAGIC[] = "\xfd"
                               "7zXZ";

/* Files that are given as meshes by mistake. */
static const struct {
    const char *magic, *advice;
} OTHER_FORMATS[] = {
    {"\x1f\x8b", "gzip files are not read; unpack it, or pack it with xz"},
    {"\x89HDF", "this is an HDF5 file, such as a .pyfrm; give the Gmsh .msh that it was made from"},
    {"\xff\xfe", "the file is in UTF-16; save it as UTF-8"},
    {"\xfe\xff", "the file is in UTF-16; save it as UTF-8"},
};

static bool starts_with(const char *bytes, const char *magic)
{
    return strncmp(bytes, magic, strlen(magic)) == 0;
}

/* From the index at the end of the file, so that one too large is refused before any work. */
static bool unpacked_size(const char *bytes, size_t count, uint64_t *size)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_index *index = NULL;
    lzma_ret result = lzma_file_info_decoder(&stream, &index, XZ_MEMORY, count);
    stream.next_in = (const uint8_t *)bytes;
    stream.avail_in = count;
    if (result == LZMA_OK)
        result = lzma_code(&stream, LZMA_RUN);
    if (result == LZMA_STREAM_END)
        *size = lzma_index_uncompressed_size(index);
    lzma_index_end(index, NULL);
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

static frt_status damaged_xz(const char *path, frt_error *err)
{
    return frt_fail(err, FRT_EINPUT, "%s: the xz data is cut off or damaged", path);
}

static frt_status parse_xz(const char *path, const char *bytes, size_t count, frt_draft *out,
                           frt_error *err)
{
    uint64_t size = 0;
    if (!unpacked_size(bytes, count, &size))
        return damaged_xz(path, err);
    if (size > LARGEST_FILE || size / LARGEST_XZ_RATIO > count)
        return frt_fail(err, FRT_EINPUT,
                        "%s: it unpacks to %zu bytes; the limits are %d GiB and %d times its size",
                        path, (size_t)size, (int)(LARGEST_FILE >> 30), LARGEST_XZ_RATIO);
    char *plain = NULL;
    FRT_TRY(FRT_ALLOC(plain, size + 1, err));
    uint64_t memory = XZ_MEMORY;
    size_t used = 0;
    size_t length = 0;
    lzma_ret result =
        lzma_stream_buffer_decode(&memory, LZMA_CONCATENATED, NULL, (const uint8_t *)bytes, &used,
                                  count, (uint8_t *)plain, &length, size);
    frt_status st =
        result == LZMA_OK ? frt_gmsh_parse(path, plain, length, out, err) : damaged_xz(path, err);
    free(plain);
    return st;
}

static frt_status parse(const char *path, const char *bytes, size_t count, frt_draft *out,
                        frt_error *err)
{
    for (int i = 0; i < FRT_COUNT(OTHER_FORMATS); i++) {
        if (starts_with(bytes, OTHER_FORMATS[i].magic))
            return frt_fail(err, FRT_EINPUT, "%s: %s", path, OTHER_FORMATS[i].advice);
    }
    if (starts_with(bytes, XZ_MAGIC))
        return parse_xz(path, bytes, count, out, err);
    return frt_gmsh_parse(path, bytes, count, out, err);
}

typedef struct file_warnings {
    const char *path;
    const frt_warnings *outer;
} file_warnings;

static void warn_with_path(void *context, const char *message)
{
    const file_warnings *file = context;
    frt_warn(file->outer, "%s: %s", file->path, message);
}

static frt_status finish(const char *path, frt_draft *draft, const frt_warnings *warnings,
                         frt_mesh *out, frt_error *err)
{
    file_warnings file = {path, warnings};
    frt_status st = frt_draft_finish(draft, &(frt_warnings){warn_with_path, &file}, out, err);
    if (st != FRT_OK)
        frt_error_prefix(err, "%s", path);
    return st;
}

frt_status frt_mesh_parse(const char *path, const char *bytes, size_t count,
                          const frt_warnings *warnings, frt_mesh *out, frt_error *err)
{
    frt_draft draft = {0};
    *out = (frt_mesh){0};
    frt_status st = parse(path, bytes, count, &draft, err);
    if (st == FRT_OK)
        st = finish(path, &draft, warnings, out, err);
    frt_draft_free(&draft);
    return st;
}

frt_status frt_mesh_read(const char *path, const frt_warnings *warnings, frt_mesh *out,
                         frt_error *err)
{
    frt_text file = {0};
    frt_draft draft = {0};
    *out = (frt_mesh){0};
    frt_status st = frt_file_read(path, LARGEST_FILE, &file, err);
    if (st == FRT_OK)
        st = parse(path, frt_text_string(&file), file.length, &draft, err);
    frt_text_free(&file); /* before connecting, which needs the most memory */
    if (st == FRT_OK)
        st = finish(path, &draft, warnings, out, err);
    frt_draft_free(&draft);
    return st;
}

void frt_mesh_free(frt_mesh *mesh)
{
    frt_arena_free(&mesh->arena);
    *mesh = (frt_mesh){0};
}

frt_status frt_mesh_reserve(frt_mesh *mesh, frt_shape shape, int64_t count, frt_error *err)
{
    frt_mesh_block *block = &mesh->blocks[shape];
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, block->nodes, count * block->nnodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, block->tags, count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, block->position, count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, block->curved, count, err));
    return FRT_ARENA_ALLOC(&mesh->arena, block->neighbours, count * frt_shape_faces(shape), err);
}

const char *frt_position_text(int ndims, const double *at, char text[FRT_POSITION_TEXT])
{
    if (ndims == 2)
        frt_format(text, FRT_POSITION_TEXT, "(%.7g, %.7g)", at[0], at[1]);
    else
        frt_format(text, FRT_POSITION_TEXT, "(%.7g, %.7g, %.7g)", at[0], at[1], at[2]);
    return text;
}
