/* Sends each rank its part of a mesh that rank 0 holds. */
#include <stdlib.h>
#include <string.h>

#include "solver/parallel/comm.h"
#include "solver/parallel/partition.h"

/* A part travels as its struct, then its arrays, then its boundaries' names. One walk serves to
   pack it and to unpack it. */
typedef struct parcel {
    frt_text *packed; /* or NULL when unpacking */
    const char *next;
} parcel;

static void carry(parcel *load, void *array, int64_t count, size_t size)
{
    size_t bytes = (size_t)count * size;
    if (load->packed) {
        frt_text_bytes(load->packed, array, bytes);
    } else {
        memcpy(array, load->next, bytes);
        load->next += bytes;
    }
}

static void carry_arrays(parcel *load, const frt_mesh *mesh)
{
    carry(load, mesh->coordinates, 3 * mesh->nnodes, sizeof *mesh->coordinates);
    carry(load, mesh->halo, mesh->nhalo, sizeof *mesh->halo);
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        const frt_mesh_block *block = &mesh->blocks[shape];
        carry(load, block->nodes, block->count * block->nnodes, sizeof *block->nodes);
        carry(load, block->tags, block->count, sizeof *block->tags);
        carry(load, block->position, block->count, sizeof *block->position);
        carry(load, block->curved, block->count, sizeof *block->curved);
        carry(load, block->neighbours, block->count * frt_shape_faces(shape),
              sizeof *block->neighbours);
    }
}

static void pack(const frt_mesh *mesh, frt_text *out)
{
    frt_text_bytes(out, mesh, sizeof *mesh);
    carry_arrays(&(parcel){.packed = out}, mesh);
    for (int b = 0; b < mesh->nboundaries; b++)
        frt_text_bytes(out, mesh->boundaries[b], strlen(mesh->boundaries[b]) + 1);
}

static frt_status unpack(const char *bytes, frt_mesh *out, frt_error *err)
{
    parcel load = {.next = bytes};
    carry(&load, out, 1, sizeof *out);
    out->arena = (frt_arena){0};
    out->nsets = 0;
    out->sets = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->coordinates, 3 * out->nnodes, err));
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->halo, out->nhalo, err));
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->boundaries, out->nboundaries, err));
    for (frt_shape shape = 0; shape < FRT_LINE; shape++)
        FRT_TRY(frt_mesh_reserve(out, shape, out->blocks[shape].count, err));
    carry_arrays(&load, out);
    for (int b = 0; b < out->nboundaries; b++) {
        out->boundaries[b] = frt_arena_string(&out->arena, load.next);
        if (!out->boundaries[b])
            return frt_no_memory(err);
        load.next += strlen(load.next) + 1;
    }
    return FRT_OK;
}

static frt_status pack_parts(const frt_mesh *whole, const double *costs, frt_text *packed,
                             size_t *sizes, frt_error *err)
{
    frt_partition partition = {0};
    frt_status st = frt_partition_create(whole, frt_comm_size(), costs, &partition, err);
    for (int rank = 0; rank < frt_comm_size() && st == FRT_OK; rank++) {
        frt_mesh part = {0};
        size_t before = packed->length;
        st = frt_partition_extract(whole, &partition, rank, &part, err);
        if (st == FRT_OK)
            pack(&part, packed);
        sizes[rank] = packed->length - before;
        frt_mesh_free(&part);
    }
    frt_partition_free(&partition);
    return st == FRT_OK ? frt_text_status(packed, err) : st;
}

static frt_status deliver(const frt_text *packed, const size_t *sizes, frt_mesh *out,
                          frt_error *err)
{
    size_t size = 0;
    char *bytes = NULL;
    FRT_TRY(frt_comm_scatter(sizes, &size, sizeof size, err));
    frt_status st = frt_comm_agree(FRT_ALLOC(bytes, size, err), err);
    if (st == FRT_OK)
        st = frt_comm_scatter(packed->data, bytes, size, err);
    if (st == FRT_OK)
        st = frt_comm_agree(unpack(bytes, out, err), err);
    free(bytes);
    return st;
}

/* The named sets travel once for all ranks, each as its struct and then its points. */
static void pack_sets(const frt_mesh *whole, frt_text *out)
{
    frt_text_bytes(out, &whole->nsets, sizeof whole->nsets);
    for (int i = 0; i < whole->nsets; i++) {
        const frt_mesh_set *set = &whole->sets[i];
        frt_text_bytes(out, set, sizeof *set);
        frt_text_bytes(out, set->points, 3 * (size_t)set->count * sizeof *set->points);
    }
}

static frt_status unpack_sets(const char *bytes, frt_mesh *out, frt_error *err)
{
    parcel load = {.next = bytes};
    carry(&load, &out->nsets, 1, sizeof out->nsets);
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->sets, out->nsets, err));
    for (frt_mesh_set *set = out->sets; set < out->sets + out->nsets; set++) {
        carry(&load, set, 1, sizeof *set);
        FRT_TRY(FRT_ARENA_ALLOC(&out->arena, set->points, 3 * set->count, err));
        carry(&load, set->points, 3 * set->count, sizeof *set->points);
    }
    return FRT_OK;
}

frt_status frt_mesh_distribute(frt_mesh *mesh, const double *costs, frt_error *err)
{
    if (frt_comm_size() == 1)
        return FRT_OK;
    frt_text packed = {0};
    frt_text sets = {0};
    size_t *sizes = NULL;
    pack_sets(mesh, &sets);
    frt_status st = frt_text_status(&sets, err);
    if (st == FRT_OK)
        st = FRT_ALLOC(sizes, frt_comm_size(), err);
    if (st == FRT_OK && frt_comm_rank() == 0)
        st = pack_parts(mesh, costs, &packed, sizes, err);
    frt_mesh_free(mesh);
    st = frt_comm_agree(st, err);
    if (st == FRT_OK)
        st = deliver(&packed, sizes, mesh, err);
    if (st == FRT_OK)
        st = frt_comm_share(&sets, 0, err);
    if (st == FRT_OK)
        st = frt_comm_agree(unpack_sets(sets.data, mesh, err), err);
    if (st != FRT_OK)
        frt_mesh_free(mesh);
    frt_text_free(&sets);
    frt_text_free(&packed);
    free(sizes);
    return st;
}

frt_status frt_mesh_pass(const frt_mesh *own, int from, int to, frt_mesh *copy, frt_error *err)
{
    frt_text packed = {0};
    if (frt_comm_rank() == from)
        pack(own, &packed);
    frt_status st = frt_comm_share(&packed, from, err);
    if (st == FRT_OK)
        st = frt_comm_agree(frt_comm_rank() == to ? unpack(packed.data, copy, err) : FRT_OK, err);
    frt_text_free(&packed);
    return st;
}
