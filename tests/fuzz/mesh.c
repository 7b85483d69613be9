/* Gmsh files. A mesh that is accepted must also bear being measured and partitioned. */
#include "solver/mesh/geometry.h"
#include "solver/parallel/partition.h"
#include "tests/fuzz/fuzz.h"

static void measure(const frt_mesh *mesh, frt_shape shape)
{
    frt_error err = {{0}};
    frt_element element = {0};
    frt_geometry *geometry = NULL;
    if (frt_element_create(shape, 1, NULL, &element, &err) != FRT_OK ||
        frt_geometry_create(mesh, &element, &geometry, &err) != FRT_OK)
        abort();
    fuzz_check(frt_geometry_check(geometry, &err), &err);
    frt_geometry_free(geometry);
    frt_element_free(&element);
}

static void cut(const frt_mesh *mesh)
{
    frt_partition partition = {0};
    frt_mesh part = {0};
    if (frt_partition_create(mesh, 2, NULL, &partition, NULL) != FRT_OK ||
        frt_partition_extract(mesh, &partition, 1, &part, NULL) != FRT_OK)
        abort();
    frt_mesh_free(&part);
    frt_partition_free(&partition);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    frt_error err = {{0}};
    frt_mesh mesh = {0};
    frt_status st = frt_mesh_parse("fuzz.msh", text, size, NULL, &mesh, &err);
    fuzz_check(st, &err);
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        if (mesh.blocks[shape].count > 0)
            measure(&mesh, shape);
    }
    if (st == FRT_OK)
        cut(&mesh);
    frt_mesh_free(&mesh);
    free(text);
    return 0;
}
