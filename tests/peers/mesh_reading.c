/* mesh_reading [CELLS]: the time to read, connect and check a periodic box of CELLS^3 warped
   hexahedra, from a Gmsh 2.2 text file in memory. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/text.h"
#include "solver/mesh/box.h"
#include "solver/mesh/geometry.h"

/* Gmsh goes round a quadrilateral, where the lattice goes row by row. */
static int from_gmsh(int corner)
{
    return corner & 2 ? corner ^ 1 : corner;
}

static void write_element(const frt_mesh_block *block, int64_t e, int64_t *tag, frt_text *out)
{
    const int32_t *nodes = &block->nodes[8 * e];
    for (int f = 0; f < 6; f++) {
        if (block->neighbours[6 * e + f].kind != FRT_BOUNDARY)
            continue;
        frt_text_add(out, "\n%ld 3 2 %d 1", (long)++*tag, block->neighbours[6 * e + f].index + 1);
        for (int c = 0; c < 4; c++)
            frt_text_add(out, " %d", nodes[frt_face_corners(FRT_HEX, f)[from_gmsh(c)]] + 1);
    }
    frt_text_add(out, "\n%ld 5 2 7 1", (long)++*tag);
    for (int c = 0; c < 8; c++)
        frt_text_add(out, " %d", nodes[from_gmsh(c)] + 1);
}

/* The box's sides are called xlow, xhigh and so on. */
static void write_mesh(const frt_mesh *mesh, long cells, frt_text *out)
{
    frt_line(out, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n6");
    for (int b = 0; b < 6; b++) {
        const char *side = mesh->boundaries[b];
        frt_line(out, "2 %d \"periodic_%c_%c\"", b + 1, side[0], side[1] == 'l' ? 'l' : 'r');
    }
    frt_line(out, "$EndPhysicalNames\n$Nodes\n%ld", (long)mesh->nnodes);
    for (long n = 0; n < mesh->nnodes; n++) {
        const double *x = &mesh->coordinates[3 * n];
        frt_line(out, "%ld %.16g %.16g %.16g", n + 1, x[0], x[1], x[2]);
    }
    frt_text_add(out, "$EndNodes\n$Elements\n%ld", (cells + 6) * cells * cells);
    for (int64_t e = 0, tag = 0; e < mesh->blocks[FRT_HEX].count; e++)
        write_element(&mesh->blocks[FRT_HEX], e, &tag, out);
    frt_line(out, "\n$EndElements");
}

static frt_status time_reading(const frt_text *file, frt_error *err)
{
    frt_mesh mesh = {0};
    frt_element element = {0};
    frt_geometry *geometry = NULL;
    double began = frt_now();
    frt_status st = frt_mesh_parse("box.msh", file->data, file->length, NULL, &mesh, err);
    double connected = frt_now();
    if (st == FRT_OK)
        st = frt_element_create(FRT_HEX, 3, NULL, &element, err);
    if (st == FRT_OK)
        st = frt_geometry_create(&mesh, &element, &geometry, err);
    if (st == FRT_OK)
        st = frt_geometry_check(geometry, err);
    if (st == FRT_OK)
        printf("%ld hexahedra, %.0f MB: %.2f s to read and connect, %.2f s to check\n",
               (long)mesh.blocks[FRT_HEX].count, 1e-6 * (double)file->length, connected - began,
               frt_now() - connected);
    frt_geometry_free(geometry);
    frt_element_free(&element);
    frt_mesh_free(&mesh);
    return st;
}

int main(int argc, char **argv)
{
    int cells = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100;
    frt_box box = {
        .shape = FRT_HEX, .cells = {cells, cells, cells}, .high = {1, 1, 1}, .warp = 0.2};
    frt_mesh mesh = {0};
    frt_text file = {0};
    frt_error err;
    frt_status st = frt_mesh_box(&box, &mesh, &err);
    if (st == FRT_OK) {
        write_mesh(&mesh, cells, &file);
        st = frt_text_status(&file, &err);
    }
    frt_mesh_free(&mesh);
    if (st == FRT_OK)
        st = time_reading(&file, &err);
    if (st != FRT_OK)
        fprintf(stderr, "%s\n", err.message);
    frt_text_free(&file);
    return st != FRT_OK;
}
