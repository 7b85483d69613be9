#include "solver/flow/watcher.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/element/basis.h"
#include "solver/mesh/bounds.h"
#include "solver/output/cells.h"
#include "solver/output/surface.h"

/* Gathering an element costs several times what reading it does, so an integral that wants more of
   a group than one element in so many runs on all of it. */
enum { SPARSE_REGION = 8 };

static frt_status to_faces(const frt_case *setup, const frt_element *element, frt_watcher *out,
                           frt_error *err)
{
    frt_point_sets sets = setup->points;
    for (int shape = 0; shape < FRT_SHAPES; shape++)
        if (out->plugin->rules[shape].family)
            sets.face_rules[shape] = out->plugin->rules[shape];
    frt_element *faces = &out->faces[element->shape];
    FRT_TRY(frt_element_create(element->shape, element->order, &sets, faces, err));
    return frt_element_interpolation(element, faces->fpts, faces->nfpts,
                                     &out->targets[element->shape], err);
}

/* As if the lattice of each face were its flux points, with weights of 1. */
static frt_status to_face_cells(const frt_mesh *mesh, const frt_element *element, frt_watcher *out,
                                frt_error *err)
{
    frt_shape shape = element->shape;
    int order = frt_surface_geometry_order(mesh);
    order = element->order > order ? element->order : order;
    frt_element *faces = &out->faces[shape];
    *faces = (frt_element){.shape = shape, .ndims = element->ndims, .nfaces = element->nfaces};
    FRT_TRY(FRT_ALLOC(faces->fpts, 3 * FRT_MAX_FLUX_POINTS, err));
    FRT_TRY(FRT_ALLOC(faces->face_weights, FRT_MAX_FLUX_POINTS, err));
    for (int f = 0; f < faces->nfaces; f++) {
        frt_element_face *face = &faces->faces[f];
        int steps[FRT_MAX_POINTS][3];
        *face = (frt_element_face){.shape = element->faces[f].shape, .first = faces->nfpts};
        face->points = frt_shape_lattice(face->shape, order, steps);
        memcpy(face->normal, element->faces[f].normal, sizeof face->normal);
        for (int p = 0; p < face->points; p++) {
            long double on_face[3];
            long double at[3];
            frt_lattice_point(face->shape, order, steps[p], on_face);
            frt_face_point(shape, f, on_face, at);
            for (int k = 0; k < faces->ndims; k++)
                faces->fpts[faces->nfpts * faces->ndims + k] = (double)at[k];
            faces->face_weights[faces->nfpts++] = 1;
        }
    }
    return frt_element_interpolation(element, faces->fpts, faces->nfpts, &out->targets[shape], err);
}

static frt_status find_targets(const frt_case *setup, const frt_domain *domain, frt_shape shape,
                               frt_watcher *out, frt_error *err)
{
    const frt_plugin_setup *plugin = out->plugin;
    const frt_element *element = &domain->elements[shape];
    if (plugin->nwalls > 0)
        return to_face_cells(domain->mesh, element, out, err);
    if ((plugin->kind == FRT_PLUGIN_WRITER && plugin->vtu) || plugin->kind == FRT_PLUGIN_EXPORT)
        return frt_cells_interpolation(domain->mesh, element, &out->targets[shape], err);
    if (frt_plugin_is_on_faces(plugin))
        return to_faces(setup, element, out, err);
    if (!plugin->rules[shape].family)
        return FRT_OK;
    FRT_TRY(frt_rule_pick(shape, &plugin->rules[shape], &out->rules[shape], err));
    return frt_basis_on_rule(element->basis, &out->rules[shape], &out->targets[shape], err);
}

/* Whether it needs only the elements on a boundary. */
static bool keeps_to_boundary(const frt_plugin_setup *plugin)
{
    return plugin->kind == FRT_PLUGIN_FLUIDFORCE || plugin->kind == FRT_PLUGIN_STEERING ||
           (plugin->kind == FRT_PLUGIN_FWH && plugin->has_region && !plugin->region);
}

static bool touches(const frt_domain *domain, frt_shape shape, int64_t element, int boundary)
{
    for (int face = 0; face < domain->elements[shape].nfaces; face++) {
        const frt_neighbour *across = frt_domain_neighbour(domain, shape, element, face);
        if (across->kind == FRT_BOUNDARY && across->index == boundary)
            return true;
    }
    return false;
}

static bool may_reach(const frt_mesh *mesh, frt_shape shape, int64_t element,
                      const frt_plugin_setup *plugin)
{
    frt_bounds reach = frt_element_reach(mesh, shape, element);
    for (int b = 0; b < plugin->nboxes; b++) {
        bool overlaps = true;
        for (int i = 0; i < mesh->ndims; i++)
            overlaps &= reach.low[i] <= plugin->boxes[b].high[i] &&
                        reach.high[i] >= plugin->boxes[b].low[i];
        if (overlaps)
            return true;
    }
    return false;
}

/* Lists the group's members that the watcher needs, unless `out` is NULL. Returns how many. */
static int64_t choose_members(const frt_domain *domain, const frt_watcher *watcher, int parent,
                              const frt_watched *out)
{
    const frt_plugin_setup *plugin = watcher->plugin;
    const frt_group *group = &domain->groups[parent];
    int64_t count = 0;
    for (int i = 0; watcher->locations && i < plugin->npoints; i++) {
        const frt_location *at = &watcher->locations[i];
        if (!at->found || domain->places[at->shape][at->element].group != parent)
            continue;
        if (out) {
            out->members[count] = domain->places[at->shape][at->element].index;
            out->samples[count] = i;
        }
        count++;
    }
    for (int32_t i = 0; plugin->kind != FRT_PLUGIN_SAMPLER && i < group->count; i++) {
        bool needed = keeps_to_boundary(plugin)
                          ? touches(domain, group->shape, group->elements[i], plugin->boundary)
                          : may_reach(domain->mesh, group->shape, group->elements[i], plugin);
        if (needed && out)
            out->members[count] = i;
        count += needed;
    }
    return count;
}

static frt_status make_subset(frt_domain *domain, const frt_watcher *watcher, int64_t count,
                              frt_watched *it, frt_error *err)
{
    const frt_group *parent = &domain->groups[it->parent];
    frt_group *subset = &domain->groups[it->group];
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, it->members, count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, it->samples, watcher->locations ? count : 0, err));
    choose_members(domain, watcher, it->parent, it);

    *subset = *parent;
    subset->count = count;
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, subset->elements, count, err));
    for (int64_t i = 0; i < count; i++)
        subset->elements[i] = parent->elements[it->members[i]];
    size_t nfaces = (size_t)parent->nfaces;
    for (int table = 0; table < FRT_LINK_TABLES; table++) {
        FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, subset->links[table], count * nfaces, err));
        for (int64_t i = 0; i < count; i++)
            memcpy(subset->links[table] + i * nfaces,
                   parent->links[table] + it->members[i] * nfaces, nfaces * sizeof(frt_link));
    }
    return FRT_OK;
}

/* For a subset of every group. */
static frt_status make_room(frt_domain *domain, int nsubsets, frt_error *err)
{
    frt_group *groups = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, groups, 2 * domain->ngroups + nsubsets, err));
    memcpy(groups, domain->groups, (size_t)(domain->ngroups + nsubsets) * sizeof *groups);
    domain->groups = groups;
    return FRT_OK;
}

static frt_status choose_groups(frt_domain *domain, int *nsubsets, frt_watcher *out, frt_error *err)
{
    const frt_plugin_setup *plugin = out->plugin;
    bool gathers = plugin && (plugin->kind == FRT_PLUGIN_SAMPLER || keeps_to_boundary(plugin));
    bool chooses = gathers || (plugin && plugin->nboxes > 0);
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, out->groups, domain->ngroups, err));
    if (chooses)
        FRT_TRY(make_room(domain, *nsubsets, err));
    for (int g = 0; g < domain->ngroups && !domain->groups[g].is_patch; g++) {
        int64_t all = domain->groups[g].count;
        int64_t count = chooses ? choose_members(domain, out, g, NULL) : all;
        if (count == 0)
            continue;
        frt_watched *it = &out->groups[out->ngroups++];
        it->group = it->parent = g;
        /* A subset has only the state and du/dt. */
        if (chooses && !plugin->wants_unfiltered && (gathers || count <= all / SPARSE_REGION)) {
            it->group = domain->ngroups + (*nsubsets)++;
            FRT_TRY(make_subset(domain, out, count, it, err));
        }
    }
    return FRT_OK;
}

frt_status frt_watcher_create(const frt_case *setup, const frt_plugin_setup *plugin,
                              frt_domain *domain, int *nsubsets, frt_watcher *out, frt_error *err)
{
    out->plugin = plugin;
    if (plugin && plugin->kind == FRT_PLUGIN_SAMPLER) {
        FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, out->locations, plugin->npoints, err));
        FRT_TRY(
            frt_mesh_locate(domain->mesh, plugin->points, plugin->npoints, out->locations, err));
    }
    FRT_TRY(choose_groups(domain, nsubsets, out, err));
    for (int i = 0; plugin && i < out->ngroups; i++) {
        frt_shape shape = domain->groups[out->groups[i].group].shape;
        if (!out->targets[shape].values)
            FRT_TRY(find_targets(setup, domain, shape, out, err));
    }
    return FRT_OK;
}

void frt_watcher_free(frt_watcher *watcher)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        frt_matrix_free(&watcher->targets[shape]);
        frt_rule_free(&watcher->rules[shape]);
        frt_element_free(&watcher->faces[shape]);
    }
}
