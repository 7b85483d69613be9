/* The integrate and fluidforce plugins: sums over the volume, and over a boundary. */
#include <math.h>
#include <stdlib.h>

#include "solver/mesh/geometry.h"
#include "solver/parallel/comm.h"
#include "solver/run/state.h"

/* A quadrature rule on the elements of one shape. Its points are those of another element. Their
   positions are exact, while metric terms are interpolated from the solution's own. */
typedef struct rule {
    const frt_element *own;
    frt_element other;
    frt_geometry *own_geometry, *other_geometry;
    const double *rows; /* to the rule's points */
    double *metrics, *positions;
} rule;

static frt_status rule_create(const frt_run *run, frt_plugin *plugin, frt_shape shape, rule *out,
                              frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    const frt_element *other = &out->other;
    int ndims = run->mesh->ndims;
    out->own = &run->elements[shape];
    FRT_TRY(frt_element_create(shape, setup->quadrature_order[shape], &setup->quadrature_points,
                               &out->other, err));
    FRT_TRY(frt_geometry_create(run->mesh, out->own, &out->own_geometry, err));
    FRT_TRY(frt_geometry_create(run->mesh, other, &out->other_geometry, err));
    bool on_faces = setup->kind == FRT_PLUGIN_FLUIDFORCE;
    int count = on_faces ? other->nfpts : other->nupts;
    FRT_TRY(FRT_ALLOC(out->metrics, ndims * ndims * out->own->nupts, err));
    FRT_TRY(FRT_ALLOC(out->positions, ndims * count, err));
    return frt_probe_rows(&plugin->probe, out->own, on_faces ? other->fpts : other->upts, count,
                          &out->rows, err);
}

static void rule_free(rule *quadrature)
{
    frt_geometry_free(quadrature->own_geometry);
    frt_geometry_free(quadrature->other_geometry);
    frt_element_free(&quadrature->other);
    free(quadrature->metrics);
    free(quadrature->positions);
}

static double metric_at(const rule *quadrature, int component, int point)
{
    size_t nupts = (size_t)quadrature->own->nupts;
    double sum = 0;
    for (size_t j = 0; j < nupts; j++)
        sum += quadrature->rows[point * nupts + j] * quadrature->metrics[component * nupts + j];
    return sum;
}

/* Adds the rule's points from `first` on, and gives their facts with the positions filled in. */
static frt_status add_patch(frt_probe *probe, const rule *quadrature, int64_t element, int first,
                            int count, int stride, double **facts, frt_error *err)
{
    const frt_element *own = quadrature->own;
    frt_patch patch = {
        .shape = own->shape,
        .element = element,
        .npoints = count,
        .nupts = own->nupts,
        .rows = quadrature->rows + (size_t)first * own->nupts,
    };
    FRT_TRY(frt_probe_add(probe, patch, facts, err));
    for (int point = 0; point < count; point++)
        for (int i = 0; i < own->ndims; i++)
            (*facts)[point * probe->nfacts + i] = quadrature->positions[i * stride + first + point];
    return FRT_OK;
}

static frt_status add_volume(frt_probe *probe, const rule *quadrature, int64_t element,
                             frt_error *err)
{
    const frt_element *other = &quadrature->other;
    frt_geometry_metrics(quadrature->own_geometry, element,
                         &(frt_metrics){.jacobian = quadrature->metrics});
    frt_geometry_metrics(quadrature->other_geometry, element,
                         &(frt_metrics){.upts = quadrature->positions});
    double *facts = NULL;
    FRT_TRY(add_patch(probe, quadrature, element, 0, other->nupts, other->nupts, &facts, err));
    for (int point = 0; point < other->nupts; point++, facts += probe->nfacts)
        facts[other->ndims] = other->weights[point] * metric_at(quadrature, 0, point);
    return FRT_OK;
}

static frt_status add_face(frt_probe *probe, const rule *quadrature, int64_t element, int index,
                           frt_error *err)
{
    const frt_element *other = &quadrature->other;
    const frt_element_face *face = &other->faces[index];
    int ndims = other->ndims;
    frt_geometry_metrics(quadrature->own_geometry, element,
                         &(frt_metrics){.smats = quadrature->metrics});
    frt_geometry_metrics(quadrature->other_geometry, element,
                         &(frt_metrics){.fpts = quadrature->positions});
    double *facts = NULL;
    FRT_TRY(add_patch(probe, quadrature, element, face->first, face->points, other->nfpts, &facts,
                      err));
    for (int point = face->first; point < face->first + face->points; point++) {
        for (int i = 0; i < ndims; i++) {
            double normal = 0;
            for (int k = 0; k < ndims; k++)
                normal += face->normal[k] * metric_at(quadrature, k * ndims + i, point);
            facts[ndims + i] = other->face_weights[point] * normal;
        }
        facts += probe->nfacts;
    }
    return FRT_OK;
}

static frt_status add_element(frt_plugin *plugin, const frt_mesh_block *block,
                              const rule *quadrature, int64_t element, frt_error *err)
{
    if (plugin->setup->kind == FRT_PLUGIN_INTEGRATE)
        return add_volume(&plugin->probe, quadrature, element, err);
    int nfaces = quadrature->own->nfaces;
    for (int face = 0; face < nfaces; face++) {
        const frt_neighbour *across = &block->neighbours[element * nfaces + face];
        if (across->kind == FRT_BOUNDARY && across->index == plugin->setup->boundary)
            FRT_TRY(add_face(&plugin->probe, quadrature, element, face, err));
    }
    return FRT_OK;
}

frt_status frt_totals_prepare(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    int ndims = run->mesh->ndims;
    plugin->probe.nfacts = setup->kind == FRT_PLUGIN_FLUIDFORCE ? 2 * ndims : ndims + 1;
    frt_status st = FRT_ALLOC(plugin->values, setup->nvalues + 1, err);
    for (int shape = 0; st == FRT_OK && setup->kernel && shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &run->mesh->blocks[shape];
        if (block->count == 0)
            continue;
        rule quadrature = {0};
        st = rule_create(run, plugin, shape, &quadrature, err);
        for (int64_t element = 0; st == FRT_OK && element < block->count; element++)
            st = add_element(plugin, block, &quadrature, element, err);
        rule_free(&quadrature);
    }
    return st;
}

static void add_up(void *totals, int64_t point, int value, double number)
{
    (void)point;
    ((double *)totals)[value] += number;
}

static void keep_largest(void *totals, int64_t point, int value, double number)
{
    (void)point;
    double *largest = (double *)totals + value;
    if (number > *largest || isnan(number))
        *largest = number;
}

frt_status frt_totals_write(const frt_run *run, frt_plugin *plugin, frt_error *err)
{
    const frt_plugin_setup *setup = plugin->setup;
    double *totals = plugin->values + 1;
    bool largest = isinf(setup->norm);
    for (int v = 0; v < setup->nvalues; v++)
        totals[v] = setup->kernel ? 0 : run->integrals[setup->first_integrand + v];
    if (setup->kernel) {
        frt_status st = frt_probe_run(&plugin->probe, run->flow, run->clock.t,
                                      largest ? keep_largest : add_up, totals, err);
        FRT_TRY(frt_comm_agree(st, err));
        frt_comm_reduce(totals, setup->nvalues, largest ? FRT_COMM_MAX : FRT_COMM_SUM);
    }
    for (int v = 0; setup->norm > 0 && !largest && v < setup->nvalues; v++)
        totals[v] = pow(totals[v], 1 / setup->norm);

    plugin->values[0] = run->clock.t;
    plugin->has_values = true;
    for (int v = 0; v <= setup->nvalues; v++)
        frt_rows_number(&plugin->rows, plugin->values[v]);
    return frt_rows_end(&plugin->rows, err);
}
