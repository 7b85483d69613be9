#include "tests/support/meshes.h"

#include "kernels/element/basis.h"

typedef struct survey {
    const frt_mesh *mesh;
    frt_element elements[FRT_ELEMENT_SHAPES];
    frt_geometry *geometries[FRT_ELEMENT_SHAPES];
    test_mesh_measures found;
} survey;

/* Each flux point's normal and position, with z = 0 in two dimensions. */
typedef struct outline {
    int nfpts;
    double normals[3 * FRT_MAX_POINTS], fpts[3 * FRT_MAX_POINTS];
} outline;

static outline find_outline(const survey *work, frt_shape shape, int64_t element)
{
    outline out = {.nfpts = work->elements[shape].nfpts};
    frt_geometry_metrics(work->geometries[shape], element,
                         &(frt_metrics){.normals = out.normals, .fpts = out.fpts});
    return out;
}

static double area_at(const outline *own, int point)
{
    const double *n = &own->normals[point];
    return hypot(n[0], hypot(n[own->nfpts], n[2 * own->nfpts]));
}

static void compare_sides(survey *work, const frt_element_face *face, const outline *own,
                          const frt_neighbour *across)
{
    outline other = find_outline(work, across->shape, across->index);
    int first = work->elements[across->shape].faces[across->face].first;
    for (int p = 0; p < face->points; p++) {
        int paired = first + face->permutations[across->orientation * face->points + p];
        for (int i = 0; i < 3; i++) {
            int here = i * own->nfpts + face->first + p;
            int there = i * other.nfpts + paired;
            double sum = fabs(own->normals[here] + other.normals[there]);
            work->found.normal_mismatch =
                fmax(work->found.normal_mismatch, sum / area_at(own, face->first + p));
            work->found.gap = fmax(work->found.gap, fabs(own->fpts[here] - other.fpts[there]));
        }
    }
}

static void measure_faces(survey *work, frt_shape shape, int64_t e)
{
    const frt_element *element = &work->elements[shape];
    outline own = find_outline(work, shape, e);
    for (int f = 0; f < element->nfaces; f++) {
        const frt_element_face *face = &element->faces[f];
        const frt_neighbour *across =
            &work->mesh->blocks[shape].neighbours[e * element->nfaces + f];
        if (across->kind == FRT_BOUNDARY) {
            assert_true(across->left);
            for (int p = face->first; p < face->first + face->points; p++)
                work->found.boundary_areas[across->index] +=
                    element->face_weights[p] * area_at(&own, p);
        } else if (across->kind == FRT_INTERIOR) {
            int64_t slot = across->index * frt_shape_faces(across->shape) + across->face;
            const frt_neighbour *back = &work->mesh->blocks[across->shape].neighbours[slot];
            assert_true(back->index == e && back->shape == shape && back->face == f);
            assert_true(back->left != across->left);
            compare_sides(work, face, &own, across);
        }
    }
}

test_mesh_measures test_mesh_measure(const frt_mesh *mesh, int order)
{
    survey work = {.mesh = mesh};
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        if (mesh->blocks[shape].total == 0)
            continue;
        assert_succeeds(frt_element_create(shape, order, NULL, &work.elements[shape], &err));
        assert_succeeds(
            frt_geometry_create(mesh, &work.elements[shape], &work.geometries[shape], &err));
        assert_succeeds(frt_geometry_check(work.geometries[shape], &err));
    }
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        for (int64_t e = 0; e < mesh->blocks[shape].count; e++) {
            double jacobian[FRT_MAX_POINTS];
            frt_geometry_metrics(work.geometries[shape], e, &(frt_metrics){.jacobian = jacobian});
            for (int p = 0; p < work.elements[shape].nupts; p++)
                work.found.volume += work.elements[shape].weights[p] * jacobian[p];
            work.found.elements++;
            work.found.curved += mesh->blocks[shape].curved[e];
            measure_faces(&work, shape, e);
        }
    }
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        frt_geometry_free(work.geometries[shape]);
        frt_element_free(&work.elements[shape]);
    }
    return work.found;
}

frt_box test_box(frt_shape shape, int geometry_order, double warp)
{
    return (frt_box){.shape = shape,
                     .cells = {3, 4, 3},
                     .low = {0, -1, 1},
                     .high = {1, 1, 4},
                     .warp = warp,
                     .geometry_order = geometry_order};
}
