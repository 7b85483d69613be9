#include "solver/pyfr/pyfrm.h"

#ifdef FRT_HAVE_HDF5

#include <stdlib.h>
#include <string.h>

#include "kernels/element/basis.h"
#include "solver/mesh/draft.h"
#include "solver/mesh/faces.h"
#include "solver/pyfr/records.h"

enum { NAME_SIZE = FRT_GROUP_NAME_SIZE + 4 };

typedef struct writer {
    const frt_mesh *mesh;
    frt_h5_frame frame;
    int first_face[FRT_ELEMENT_SHAPES], first_boundary; /* in the codec */
    frt_arena scratch;
} writer;

static frt_status add_codec(writer *w, frt_error *err)
{
    const frt_mesh *mesh = w->mesh;
    char(*names)[NAME_SIZE] = NULL;
    int count = 0;
    FRT_TRY(FRT_ARENA_ALLOC(&w->scratch, names,
                            FRT_ELEMENT_SHAPES * (1 + FRT_MAX_FACES) + mesh->nboundaries, err));
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        if (mesh->blocks[shape].count == 0)
            continue;
        frt_format(names[count++], NAME_SIZE, "eles/%s", frt_shape_name(shape));
        w->first_face[shape] = count;
        for (int f = 0; f < frt_shape_faces(shape); f++)
            frt_format(names[count++], NAME_SIZE, "eles/%s/%d", frt_shape_name(shape), f);
    }
    w->first_boundary = count;
    for (int b = 0; b < mesh->nboundaries; b++)
        frt_format(names[count++], NAME_SIZE, "bc/%s", mesh->boundaries[b]);
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, NAME_SIZE);
    frt_h5_add_dataset(&w->frame, "codec", type, 1, &(hsize_t){(hsize_t)count}, names);
    frt_h5_close(type);
    return FRT_OK;
}

static frt_status add_nodes(writer *w, frt_error *err)
{
    const frt_mesh *mesh = w->mesh;
    frt_node_record *records = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&w->scratch, records, mesh->nnodes, err));
    for (int64_t n = 0; n < mesh->nnodes; n++)
        memcpy(records[n].location, &mesh->coordinates[3 * n], sizeof records->location);
    for (const frt_mesh_block *it = mesh->blocks; it < mesh->blocks + FRT_ELEMENT_SHAPES; it++)
        for (int64_t i = 0; i < it->count * it->nnodes; i++)
            records[it->nodes[i]].valency++;
    frt_add_records(&w->frame, "nodes", frt_node_record_type(mesh->ndims), 1,
                    &(hsize_t){(hsize_t)mesh->nnodes}, records);
    return FRT_OK;
}

static frt_face_record record_across(const writer *w, const frt_neighbour *across)
{
    if (across->kind == FRT_BOUNDARY)
        return (frt_face_record){(int16_t)(w->first_boundary + across->index), -1};
    return (frt_face_record){(int16_t)(w->first_face[across->shape] + across->face), across->index};
}

static void put_lattice(writer *w, frt_shape shape, hid_t owner)
{
    const frt_mesh_block *block = &w->mesh->blocks[shape];
    int ndims = w->mesh->ndims;
    int steps[FRT_MAX_POINTS][3];
    double points[3 * FRT_MAX_POINTS];
    frt_shape_lattice(shape, block->geometry_order, steps);
    for (int n = 0; n < block->nnodes; n++) {
        long double at[3];
        frt_lattice_point(shape, block->geometry_order, steps[n], at);
        for (int k = 0; k < ndims; k++)
            points[n * ndims + k] = (double)at[k];
    }
    frt_h5_put(&w->frame, owner, "pts", H5T_NATIVE_DOUBLE, 2,
               (hsize_t[]){(hsize_t)block->nnodes, (hsize_t)ndims}, points);
}

static frt_status add_elements(writer *w, frt_shape shape, frt_error *err)
{
    const frt_mesh_block *block = &w->mesh->blocks[shape];
    size_t bytes = frt_element_record_bytes(block->nnodes);
    int nfaces = frt_shape_faces(shape);
    char *records = frt_calloc((size_t)block->count, bytes);
    if (!records)
        return frt_no_memory(err);
    for (int64_t e = 0; e < block->count; e++) {
        frt_element_record *record = (frt_element_record *)(records + (size_t)e * bytes);
        record->curved = block->curved[e] ? 1 : 0;
        for (int n = 0; n < block->nnodes; n++)
            record->nodes[n] = block->nodes[e * block->nnodes + n];
        for (int f = 0; f < nfaces; f++)
            record->faces[f] = record_across(w, &block->neighbours[e * nfaces + f]);
    }
    char name[32];
    frt_format(name, sizeof name, "eles/%s", frt_shape_name(shape));
    put_lattice(w, shape,
                frt_add_records(&w->frame, name, frt_element_record_type(shape, block->nnodes), 1,
                                &(hsize_t){(hsize_t)block->count}, records));
    free(records);
    return FRT_OK;
}

/* Lists the pairs of faces that do not share their nodes, unless `out` is NULL. Returns how many.
 */
static hsize_t list_periodic(const writer *w, frt_face_record *out)
{
    frt_faces faces;
    frt_faces_start((frt_mesh *)w->mesh, &faces);
    hsize_t count = 0;
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        const frt_mesh_block *block = &w->mesh->blocks[shape];
        int nfaces = frt_shape_faces(shape);
        for (int64_t i = 0; i < block->count * nfaces; i++) {
            const frt_neighbour *across = &block->neighbours[i];
            frt_face own = {(int32_t)(i / nfaces), (uint8_t)shape, (uint8_t)(i % nfaces)};
            frt_face other = {across->index, across->shape, across->face};
            int corners[FRT_MAX_FACE_CORNERS];
            if (across->kind != FRT_INTERIOR || !across->left ||
                frt_faces_share_nodes(&faces, own, other, corners))
                continue;
            if (out) {
                out[2 * count] = record_across(w, frt_face_neighbour(&faces, other));
                out[2 * count + 1] = record_across(w, across);
            }
            count++;
        }
    }
    return count;
}

static frt_status add_periodic(writer *w, frt_error *err)
{
    hsize_t size[2] = {list_periodic(w, NULL), 2};
    frt_face_record *pairs = NULL;
    if (size[0] == 0)
        return FRT_OK;
    FRT_TRY(FRT_ARENA_ALLOC(&w->scratch, pairs, 2 * size[0], err));
    list_periodic(w, pairs);
    frt_h5_add_group(&w->frame, "periodic");
    frt_add_records(&w->frame, "periodic/0", frt_face_record_type(), 2, size, pairs);
    return FRT_OK;
}

/* Shapes go by name, and curved elements come first. */
static frt_status add_partitioning(writer *w, frt_error *err)
{
    const frt_mesh *mesh = w->mesh;
    int64_t regions[1 + FRT_ELEMENT_SHAPES] = {0};
    hsize_t nregions = 1;
    int64_t count = 0;
    int64_t *elements = NULL;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        count += mesh->blocks[shape].count;
    FRT_TRY(FRT_ARENA_ALLOC(&w->scratch, elements, count, err));
    count = 0;
    for (const frt_mesh_block *it = mesh->blocks; it < mesh->blocks + FRT_ELEMENT_SHAPES; it++) {
        for (int curved = 1; curved >= 0; curved--)
            for (int64_t e = 0; e < it->count; e++)
                if (it->curved[e] == curved)
                    elements[count++] = e;
        if (it->count > 0)
            regions[nregions++] = count;
    }
    frt_h5_add_group(&w->frame, "partitionings");
    frt_h5_add_group(&w->frame, "partitionings/1");
    hid_t dataset = frt_h5_add_dataset(&w->frame, "partitionings/1/eles", H5T_NATIVE_INT64, 1,
                                       &(hsize_t){(hsize_t)count}, elements);
    frt_h5_put(&w->frame, dataset, "regions", H5T_NATIVE_INT64, 2, (hsize_t[]){1, nregions},
               regions);
    return FRT_OK;
}

static frt_status add_mesh(writer *w, frt_error *err)
{
    char uuid[FRT_UUID_SIZE];
    frt_mesh_uuid(w->mesh, uuid);
    frt_native_begin(&w->frame, uuid);
    FRT_TRY(add_codec(w, err));
    FRT_TRY(add_nodes(w, err));
    frt_h5_add_group(&w->frame, "eles");
    for (frt_shape shape = 0; shape < FRT_LINE; shape++)
        if (w->mesh->blocks[shape].count > 0)
            FRT_TRY(add_elements(w, shape, err));
    FRT_TRY(add_periodic(w, err));
    return add_partitioning(w, err);
}

frt_status frt_pyfrm_write(const frt_mesh *mesh, const char *path, const frt_keeping *keeping,
                           frt_error *err)
{
    writer w = {.mesh = mesh};
    frt_h5_reporting reporting = frt_h5_silence();
    frt_h5_frame_open(&w.frame, 0);
    frt_status st = add_mesh(&w, err);
    frt_h5_frame_close(&w.frame);
    frt_h5_restore(reporting);
    frt_arena_free(&w.scratch);
    if (st == FRT_OK)
        st = frt_h5_frame_save(&w.frame, path, keeping, err);
    free(w.frame.image);
    return st;
}

#else

frt_status frt_pyfrm_write(const frt_mesh *mesh, const char *path, const frt_keeping *keeping,
                           frt_error *err)
{
    (void)mesh, (void)keeping;
    return frt_pyfr_unbuilt(path, err);
}

#endif
