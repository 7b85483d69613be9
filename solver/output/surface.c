#include "solver/output/surface.h"

#include "kernels/element/basis.h"

int frt_surface_geometry_order(const frt_mesh *mesh)
{
    int order = 1;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        if (mesh->blocks[shape].geometry_order > order)
            order = mesh->blocks[shape].geometry_order;
    return order;
}

static bool is_among(const frt_neighbour *across, const int *boundaries, int count)
{
    for (int i = 0; across->kind == FRT_BOUNDARY && i < count; i++)
        if (across->index == boundaries[i])
            return true;
    return false;
}

/* It only counts them until they have room. */
static void list_faces(const frt_mesh *mesh, const frt_selection *elements, const int *boundaries,
                       int count, frt_surface *out)
{
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        int nfaces = frt_shape_faces(shape);
        for (int64_t i = 0; i < elements[shape].count * nfaces; i++) {
            int64_t element = frt_selected(&elements[shape], i / nfaces);
            frt_face face = {(int32_t)element, (uint8_t)shape, (uint8_t)(i % nfaces)};
            if (!is_among(&mesh->blocks[shape].neighbours[element * nfaces + face.face], boundaries,
                          count))
                continue;
            frt_shape own = frt_shape_of_face(shape, face.face);
            if (out->faces[own])
                out->faces[own][out->mesh.blocks[own].count++] = face;
            else
                out->mesh.blocks[own].total++;
        }
    }
}

/* Each cell gets nodes of its own, from its element's map. */
static void add_nodes(const frt_mesh *mesh, const frt_basis *nodes, frt_shape shape, int64_t cell,
                      frt_surface *out)
{
    const frt_mesh_block *block = &out->mesh.blocks[shape];
    frt_face face = out->faces[shape][cell];
    int steps[FRT_MAX_POINTS][3];
    frt_shape_lattice(shape, block->geometry_order, steps);
    for (int n = 0; n < block->nnodes; n++) {
        long double on_face[3];
        long double at[3];
        long double shares[FRT_MAX_POINTS];
        frt_lattice_point(shape, block->geometry_order, steps[n], on_face);
        frt_face_point(face.shape, face.face, on_face, at);
        frt_basis_evaluate(nodes, at, FRT_VALUE, shares);
        double *x = &out->mesh.coordinates[3 * out->mesh.nnodes];
        block->nodes[cell * block->nnodes + n] = (int32_t)out->mesh.nnodes++;
        for (int j = 0; j < mesh->blocks[face.shape].nnodes; j++)
            for (int k = 0; k < 3; k++)
                x[k] += (double)shares[j] * frt_mesh_node(mesh, face.shape, face.element, j)[k];
    }
}

static frt_status place_cells(const frt_mesh *mesh, frt_shape of, frt_surface *out, frt_error *err)
{
    frt_basis *nodes = NULL;
    FRT_TRY(frt_basis_on_lattice(of, mesh->blocks[of].geometry_order, &nodes, err));
    for (int shape = 0; shape < FRT_SHAPES; shape++)
        for (int64_t cell = 0; cell < out->mesh.blocks[shape].count; cell++)
            if (out->faces[shape][cell].shape == of)
                add_nodes(mesh, nodes, shape, cell, out);
    frt_basis_free(nodes);
    return FRT_OK;
}

frt_status frt_surface_create(const frt_mesh *mesh, const frt_selection *elements,
                              const int *boundaries, int count, frt_surface *out, frt_error *err)
{
    *out = (frt_surface){.mesh.ndims = mesh->ndims};
    list_faces(mesh, elements, boundaries, count, out);
    int64_t nnodes = 0;
    for (int shape = 0; shape < FRT_SHAPES; shape++) {
        frt_mesh_block *block = &out->mesh.blocks[shape];
        block->geometry_order = frt_surface_geometry_order(mesh);
        block->nnodes = frt_shape_points(shape, block->geometry_order);
        nnodes += block->total * block->nnodes;
        FRT_TRY(FRT_ARENA_ALLOC(&out->arena, block->nodes, block->total * block->nnodes, err));
        FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->faces[shape], block->total, err));
    }
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->mesh.coordinates, 3 * nnodes, err));
    list_faces(mesh, elements, boundaries, count, out);
    for (frt_shape shape = 0; shape < FRT_LINE; shape++)
        if (mesh->blocks[shape].count > 0)
            FRT_TRY(place_cells(mesh, shape, out, err));
    return FRT_OK;
}

void frt_surface_free(frt_surface *surface)
{
    frt_arena_free(&surface->arena);
    *surface = (frt_surface){0};
}
