#include "solver/mesh/draft.h"

#include <stdlib.h>
#include <string.h>

#include "solver/mesh/bounds.h"
#include "solver/mesh/geometry.h"

frt_status frt_draft_add_node(frt_draft *draft, const double at[3], frt_error *err)
{
    if (draft->nnodes == FRT_MAX_NODES)
        return frt_fail(err, FRT_EINPUT, "more nodes than the limit of %d", FRT_MAX_NODES);
    FRT_TRY(
        FRT_RESERVE(draft->coordinates, draft->coordinates_capacity, 3 * (draft->nnodes + 1), err));
    memcpy(&draft->coordinates[3 * draft->nnodes++], at, 3 * sizeof *at);
    return FRT_OK;
}

frt_status frt_draft_add_name(frt_draft *draft, int ndims, int32_t group, const char *text,
                              frt_error *err)
{
    if (draft->nnames == FRT_MAX_GROUPS)
        return frt_fail(err, FRT_EINPUT, "more named groups than the limit of %d", FRT_MAX_GROUPS);
    if (strlen(text) >= FRT_GROUP_NAME_SIZE)
        return frt_fail(err, FRT_EINPUT, "the name '%.40s...' is longer than %d characters", text,
                        FRT_GROUP_NAME_SIZE - 1);
    FRT_TRY(FRT_RESERVE(draft->names, draft->names_capacity, draft->nnames + 1, err));
    frt_draft_name *name = &draft->names[draft->nnames++];
    *name = (frt_draft_name){.ndims = ndims, .group = group};
    for (int i = 0; text[i]; i++)
        name->text[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
    return FRT_OK;
}

/* A group that takes an entity with a minus sign lists its elements' nodes in another order. */
static bool repeats_last(const frt_draft *draft, const frt_draft_element *element,
                         const int32_t *nodes, size_t count)
{
    if (draft->nelements == 0)
        return false;
    const frt_draft_element *last = &draft->elements[draft->nelements - 1];
    if (last->shape != element->shape || last->order != element->order ||
        last->group == element->group)
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t twin = 0;
        while (twin < count && nodes[twin] != draft->nodes[last->first + i])
            twin++;
        if (twin == count)
            return false;
    }
    return true;
}

frt_status frt_draft_add_element(frt_draft *draft, frt_draft_element element, const int32_t *nodes,
                                 frt_error *err)
{
    if (draft->nelements == FRT_MAX_ELEMENTS)
        return frt_fail(err, FRT_EINPUT, "more elements than the limit of %d", FRT_MAX_ELEMENTS);
    FRT_TRY(FRT_RESERVE(draft->elements, draft->elements_capacity, draft->nelements + 1, err));
    size_t count = (size_t)frt_shape_points(element.shape, element.order);
    if (repeats_last(draft, &element, nodes, count)) {
        element.first = draft->nodes_used - count;
    } else {
        FRT_TRY(FRT_RESERVE(draft->nodes, draft->nodes_capacity, draft->nodes_used + count, err));
        element.first = draft->nodes_used;
        memcpy(&draft->nodes[element.first], nodes, count * sizeof *nodes);
        draft->nodes_used += count;
    }
    draft->elements[draft->nelements++] = element;
    return FRT_OK;
}

void frt_draft_free(frt_draft *draft)
{
    free(draft->coordinates);
    free(draft->elements);
    free(draft->nodes);
    free(draft->names);
    *draft = (frt_draft){0};
}

/* An element that is in several groups counts once. */
static bool in_domain(const frt_draft *draft, size_t index, int ndims)
{
    const frt_draft_element *element = &draft->elements[index];
    return frt_shape_dimensions(element->shape) == ndims &&
           (index == 0 || element[-1].first != element->first);
}

static frt_status size_blocks(const frt_draft *draft, frt_mesh *mesh, frt_error *err)
{
    for (size_t i = 0; i < draft->nelements; i++) {
        if (frt_shape_dimensions(draft->elements[i].shape) > mesh->ndims)
            mesh->ndims = frt_shape_dimensions(draft->elements[i].shape);
    }
    if (mesh->ndims < 2)
        return frt_fail(err, FRT_EINPUT,
                        "there are no surface or volume elements; Gmsh saves only physical groups, "
                        "so the domain needs one too");
    for (size_t i = 0; i < draft->nelements; i++) {
        if (!in_domain(draft, i, mesh->ndims))
            continue;
        frt_mesh_block *block = &mesh->blocks[draft->elements[i].shape];
        block->total++;
        if (draft->elements[i].order > block->geometry_order)
            block->geometry_order = draft->elements[i].order;
    }
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        frt_mesh_block *block = &mesh->blocks[shape];
        if (block->total == 0)
            continue;
        block->nnodes = frt_shape_points(shape, block->geometry_order);
        FRT_TRY(frt_mesh_reserve(mesh, shape, block->total, err));
    }
    return FRT_OK;
}

static frt_status fill_blocks(frt_draft *draft, frt_mesh *mesh, frt_error *err)
{
    for (size_t i = 0; i < draft->nelements; i++) {
        if (!in_domain(draft, i, mesh->ndims))
            continue;
        const frt_draft_element *element = &draft->elements[i];
        frt_mesh_block *block = &mesh->blocks[element->shape];
        FRT_TRY(frt_draft_complete(draft, element, block->geometry_order,
                                   &block->nodes[block->count * block->nnodes], err));
        block->tags[block->count] = element->tag;
        block->position[block->count] = block->count;
        block->count++;
    }
    mesh->nnodes = (int64_t)draft->nnodes;
    FRT_TRY(FRT_ARENA_ALLOC(&mesh->arena, mesh->coordinates, 3 * mesh->nnodes, err));
    memcpy(mesh->coordinates, draft->coordinates, 3 * draft->nnodes * sizeof(double));
    return FRT_OK;
}

/* Drops z. Returns whether the elements lay in a plane of constant z. */
static bool flatten(frt_mesh *mesh)
{
    frt_bounds bounds = frt_no_bounds();
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        for (int64_t e = 0; e < mesh->blocks[shape].count; e++)
            frt_bounds_add_element(&bounds, mesh, shape, e);
    }
    for (int64_t i = 0; i < mesh->nnodes; i++)
        mesh->coordinates[3 * i + 2] = 0;
    return bounds.high[2] - bounds.low[2] <= 1e-6 * frt_bounds_size(&bounds);
}

bool frt_mesh_blame_tangled(const frt_mesh *mesh, frt_error *err)
{
    bool found = false;
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        if (mesh->blocks[shape].count == 0)
            continue;
        frt_element element = {0};
        frt_geometry *geometry = NULL;
        int order = mesh->blocks[shape].geometry_order;
        if (frt_element_create(shape, order < 3 ? 3 : order, NULL, &element, NULL) == FRT_OK &&
            frt_geometry_create(mesh, &element, &geometry, NULL) == FRT_OK)
            found |= frt_geometry_check(geometry, err) != FRT_OK;
        frt_geometry_free(geometry);
        frt_element_free(&element);
    }
    return found;
}

static frt_status finish(frt_draft *draft, const frt_warnings *warnings, frt_mesh *mesh,
                         frt_error *err)
{
    FRT_TRY(size_blocks(draft, mesh, err));
    FRT_TRY(fill_blocks(draft, mesh, err));
    bool flat = mesh->ndims == 3 || flatten(mesh);
    FRT_TRY(frt_mesh_orient(mesh, err));
    frt_mesh_straighten(mesh);
    frt_status st = frt_mesh_connect(mesh, draft, warnings, err);
    if (st == FRT_EINPUT)
        frt_mesh_blame_tangled(mesh, err);
    if (!flat)
        frt_warn(warnings, "there are no volume elements, and the surface is not parallel to the "
                           "x-y plane: its z is ignored (does the volume have a physical group?)");
    return st;
}

frt_status frt_draft_finish(frt_draft *draft, const frt_warnings *warnings, frt_mesh *out,
                            frt_error *err)
{
    *out = (frt_mesh){0};
    frt_status st = finish(draft, warnings, out, err);
    if (st != FRT_OK)
        frt_mesh_free(out);
    return st;
}
