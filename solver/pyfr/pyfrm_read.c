#include "solver/pyfr/pyfrm.h"

#ifdef FRT_HAVE_HDF5

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/mesh/draft.h"
#include "solver/mesh/faces.h"
#include "solver/pyfr/records.h"

enum { MOST_CODES = 2 * FRT_MAX_GROUPS, NAME_SIZE = FRT_GROUP_NAME_SIZE + 4 };

/* An entry of the codec: a face of a shape, a boundary, or neither. */
typedef struct code {
    char name[NAME_SIZE];
    frt_shape shape;
    int face, boundary; /* or -1 */
} code;

typedef struct reader {
    frt_h5_file in;
    frt_mesh *mesh;
    int ncodes;
    code *codes;
    char *records[FRT_ELEMENT_SHAPES];
    frt_arena scratch;
} reader;

static frt_status read_codec(reader *r, frt_error *err)
{
    hsize_t size[3];
    if (frt_h5_size(r->in.file, "codec", size) != 1 || size[0] > MOST_CODES)
        return frt_fail(err, FRT_EINPUT, "%s: not a mesh, or a damaged one", r->in.path);
    char(*names)[NAME_SIZE] = NULL;
    r->ncodes = (int)size[0];
    FRT_TRY(FRT_ARENA_ALLOC(&r->scratch, names, r->ncodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&r->scratch, r->codes, r->ncodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&r->mesh->arena, r->mesh->boundaries, r->ncodes, err));
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, NAME_SIZE);
    bool read = frt_h5_read(r->in.file, "codec", type, r->ncodes, names);
    frt_h5_close(type);
    for (int i = 0; read && i < r->ncodes; i++) {
        code *it = &r->codes[i];
        *it = (code){.face = -1, .boundary = -1};
        for (int c = 0; c + 1 < NAME_SIZE; c++)
            it->name[c] = (char)(isascii(names[i][c]) ? tolower(names[i][c]) : names[i][c]);
        for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
            for (int face = 0; face < frt_shape_faces(shape); face++) {
                char name[32];
                frt_format(name, sizeof name, "eles/%s/%d", frt_shape_name(shape), face);
                if (strcmp(name, it->name) == 0)
                    *it = (code){.shape = shape, .face = face, .boundary = -1};
            }
        }
    }
    return read ? FRT_OK : frt_native_damaged(&r->in, "codec", err);
}

static frt_element_record *record_of(const reader *r, frt_shape shape, int64_t element)
{
    size_t bytes = frt_element_record_bytes(r->mesh->blocks[shape].nnodes);
    return (frt_element_record *)(r->records[shape] + (size_t)element * bytes);
}

/* HDF5 converts no array into one of another length, so only the right order reads. */
static frt_status read_records(reader *r, frt_shape shape, const char *name, frt_error *err)
{
    frt_mesh_block *block = &r->mesh->blocks[shape];
    hid_t dataset = H5Dopen2(r->in.file, name, H5P_DEFAULT);
    hid_t stored = H5Dget_type(dataset);
    hid_t nodes = H5Tget_member_type(stored, (unsigned)H5Tget_member_index(stored, "nodes"));
    size_t nnodes = H5Tget_size(nodes) / sizeof(int64_t);
    bool is_whole =
        H5Tget_member_index(stored, "faces") >= 0 && H5Tget_member_index(stored, "curved") >= 0;
    frt_h5_close(nodes);
    frt_h5_close(stored);
    frt_h5_close(dataset);
    for (int order = 1; order <= FRT_MAX_ORDER; order++)
        if ((size_t)frt_shape_points(shape, order) == nnodes)
            block->geometry_order = order;
    if (!is_whole || nnodes == 0)
        return frt_native_damaged(&r->in, name, err);
    if (block->geometry_order == 0)
        return frt_fail(err, FRT_EINPUT, "%s: %s elements of %zu nodes are not supported",
                        r->in.path, frt_shape_name(shape), nnodes);

    block->nnodes = (int)nnodes;
    r->records[shape] =
        frt_arena_alloc(&r->scratch, (size_t)block->count, frt_element_record_bytes(block->nnodes));
    if (!r->records[shape])
        return frt_no_memory(err);
    hid_t type = frt_element_record_type(shape, block->nnodes);
    bool read = frt_h5_read(r->in.file, name, type, block->count, r->records[shape]);
    frt_h5_close(type);
    return read ? FRT_OK : frt_native_damaged(&r->in, name, err);
}

static frt_status read_elements(reader *r, frt_shape shape, frt_error *err)
{
    frt_mesh *mesh = r->mesh;
    frt_mesh_block *block = &mesh->blocks[shape];
    char name[32];
    hsize_t size[3];
    frt_format(name, sizeof name, "eles/%s", frt_shape_name(shape));
    if (frt_h5_size(r->in.file, name, size) != 1 || size[0] == 0)
        return FRT_OK;
    if (size[0] > FRT_MAX_ELEMENTS)
        return frt_fail(err, FRT_EINPUT, "%s: more elements than the limit of %d", r->in.path,
                        FRT_MAX_ELEMENTS);
    if (mesh->ndims != 0 && mesh->ndims != frt_shape_dimensions(shape))
        return frt_native_damaged(&r->in, name, err);
    mesh->ndims = frt_shape_dimensions(shape);
    block->count = block->total = (int64_t)size[0];
    FRT_TRY(read_records(r, shape, name, err));
    FRT_TRY(frt_mesh_reserve(mesh, shape, block->count, err));
    for (int64_t e = 0; e < block->count; e++) {
        const frt_element_record *record = record_of(r, shape, e);
        block->tags[e] = block->position[e] = e;
        block->curved[e] = record->curved != 0;
        for (int n = 0; n < block->nnodes; n++) {
            if (record->nodes[n] < 0 || record->nodes[n] >= mesh->nnodes)
                return frt_native_damaged(&r->in, name, err);
            block->nodes[e * block->nnodes + n] = (int32_t)record->nodes[n];
        }
    }
    return FRT_OK;
}

/* Unused rows may hold anything, so the nodes that are used get new numbers. */
static frt_status read_nodes(reader *r, frt_error *err)
{
    frt_mesh *mesh = r->mesh;
    frt_node_record *records = NULL;
    int32_t *numbers = NULL; /* from 1 */
    FRT_TRY(FRT_ARENA_ALLOC(&r->scratch, records, mesh->nnodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&r->scratch, numbers, mesh->nnodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, mesh->coordinates, 3 * mesh->nnodes, err));
    hid_t type = frt_node_record_type(mesh->ndims);
    bool read = frt_h5_read(r->in.file, "nodes", type, mesh->nnodes, records);
    frt_h5_close(type);
    mesh->nnodes = 0;
    for (frt_mesh_block *block = mesh->blocks; block < mesh->blocks + FRT_ELEMENT_SHAPES; block++) {
        for (int64_t i = 0; read && i < block->count * block->nnodes; i++) {
            int32_t node = block->nodes[i];
            for (int k = 0; numbers[node] == 0 && k < mesh->ndims; k++) {
                mesh->coordinates[3 * mesh->nnodes + k] = records[node].location[k];
                read &= isfinite(records[node].location[k]);
            }
            if (numbers[node] == 0)
                numbers[node] = (int32_t)++mesh->nnodes;
            block->nodes[i] = numbers[node] - 1;
        }
    }
    return read ? FRT_OK : frt_native_damaged(&r->in, "nodes", err);
}

static frt_status put_on_boundary(reader *r, code *it, frt_neighbour *out, frt_error *err)
{
    frt_mesh *mesh = r->mesh;
    const char *name = it->name + strlen("bc/");
    for (int b = 0; it->boundary < 0 && b < mesh->nboundaries; b++)
        if (strcmp(mesh->boundaries[b], name) == 0)
            it->boundary = b;
    if (it->boundary < 0) {
        mesh->boundaries[mesh->nboundaries] = frt_arena_string(&mesh->arena, name);
        if (!mesh->boundaries[mesh->nboundaries])
            return frt_no_memory(err);
        it->boundary = mesh->nboundaries++;
    }
    *out = (frt_neighbour){.index = it->boundary, .kind = FRT_BOUNDARY, .left = true};
    return FRT_OK;
}

/* The face that a face's record names, if that is one of the mesh's. */
static bool find_across(const reader *r, frt_face face, frt_face *out)
{
    frt_face_record across = record_of(r, face.shape, face.element)->faces[face.face];
    const code *it = across.cidx >= 0 && across.cidx < r->ncodes ? &r->codes[across.cidx] : NULL;
    if (!it || it->face < 0 || across.off < 0 || across.off >= r->mesh->blocks[it->shape].count)
        return false;
    *out = (frt_face){(int32_t)across.off, (uint8_t)it->shape, (uint8_t)it->face};
    return true;
}

static bool is_same(frt_face a, frt_face b)
{
    return a.shape == b.shape && a.element == b.element && a.face == b.face;
}

static frt_status link_face(reader *r, const frt_faces *faces, frt_face face, frt_error *err)
{
    frt_face_record across = record_of(r, face.shape, face.element)->faces[face.face];
    if (across.off == -1 && across.cidx >= 0 && across.cidx < r->ncodes &&
        strncmp(r->codes[across.cidx].name, "bc/", 3) == 0)
        return put_on_boundary(r, &r->codes[across.cidx], frt_face_neighbour(faces, face), err);
    frt_face other;
    frt_face back;
    char text[FRT_FACE_TEXT];
    if (!find_across(r, face, &other) || !find_across(r, other, &back) || !is_same(back, face) ||
        is_same(other, face))
        return frt_fail(err, FRT_EINPUT, "%s: the file is damaged: %s has no proper neighbour",
                        r->in.path, frt_face_text(faces, face, text));
    if (frt_faces_join_partners(faces, face, other))
        return FRT_OK;
    char other_text[FRT_FACE_TEXT];
    if (!frt_mesh_blame_tangled(r->mesh, err))
        frt_error_set(err,
                      "%s does not meet %s from the other side, in place or after a translation; "
                      "are the nodes of either element out of order?",
                      frt_face_text(faces, face, text), frt_face_text(faces, other, other_text));
    frt_error_prefix(err, "%s", r->in.path);
    return FRT_EINPUT;
}

static frt_status read_mesh(reader *r, const char *path, frt_text *bytes, frt_error *err)
{
    frt_mesh *mesh = r->mesh;
    FRT_TRY(frt_h5_file_load(path, bytes, &r->in, err));
    FRT_TRY(frt_native_check(&r->in, mesh->uuid, err));
    FRT_TRY(read_codec(r, err));
    hsize_t size[3];
    if (frt_h5_size(r->in.file, "nodes", size) != 1 || size[0] > FRT_MAX_NODES)
        return frt_native_damaged(&r->in, "nodes", err);
    mesh->nnodes = (int64_t)size[0];
    for (frt_shape shape = 0; shape < FRT_LINE; shape++)
        FRT_TRY(read_elements(r, shape, err));
    if (mesh->ndims == 0)
        return frt_native_damaged(&r->in, "eles", err);
    FRT_TRY(read_nodes(r, err));
    FRT_TRY(frt_pyfrm_read_sets(&r->in, mesh, err));

    frt_faces faces;
    frt_faces_start(mesh, &faces);
    for (frt_shape shape = 0; shape < FRT_LINE; shape++)
        for (int32_t e = 0; e < mesh->blocks[shape].count; e++)
            for (int f = 0; f < frt_shape_faces(shape); f++)
                FRT_TRY(link_face(r, &faces, (frt_face){e, (uint8_t)shape, (uint8_t)f}, err));
    return FRT_OK;
}

frt_status frt_pyfrm_read(const char *path, frt_text *bytes, frt_mesh *out, frt_error *err)
{
    *out = (frt_mesh){0};
    reader r = {.mesh = out};
    frt_status st = read_mesh(&r, path, bytes, err);
    frt_h5_file_close(&r.in);
    frt_arena_free(&r.scratch);
    if (st != FRT_OK)
        frt_mesh_free(out);
    return st;
}

#else

frt_status frt_pyfrm_read(const char *path, frt_text *bytes, frt_mesh *out, frt_error *err)
{
    *out = (frt_mesh){0};
    frt_text_free(bytes);
    return frt_pyfr_unbuilt(path, err);
}

#endif
