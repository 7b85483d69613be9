/* Tells lua/plans about the case, the elements and the groups. */
#include <string.h>

#include "solver/flow/plan_parts.h"

static void set_number(lua_State *lua, const char *key, double value)
{
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, key);
}

static void set_points(lua_State *lua, const char *key, const double *points, int count, int ndims)
{
    lua_createtable(lua, ndims, 0);
    for (int k = 0; k < ndims; k++) {
        frt_lua_push_numbers(lua, points + k, count, ndims);
        lua_rawseti(lua, -2, k + 1);
    }
    lua_setfield(lua, -2, key);
}

static void append(lua_State *lua)
{
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

/* Their operators are short lines, and their metric terms come from a few numbers. */
static double cheap_share(const frt_domain *domain, int64_t points)
{
    double cheap = 0;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        const frt_mesh_block *block = &domain->mesh->blocks[shape];
        bool can_be =
            (shape == FRT_QUAD || shape == FRT_HEX) && domain->straight[shape] != FRT_STORED;
        for (int64_t e = 0; e < block->count && can_be; e++)
            cheap += !block->curved[e] * domain->elements[shape].nupts;
    }
    return points > 0 ? cheap / (double)points : 0;
}

void frt_push_plan_table(const frt_case *setup, const frt_domain *domain,
                         const frt_device_info *device)
{
    bool has_corners = false;
    int most_points = 0;
    int64_t points = 0;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        points += domain->mesh->blocks[shape].count * domain->elements[shape].nupts;
        has_corners |= domain->straight[shape] == FRT_CORNERS;
        if (domain->elements[shape].nupts > most_points)
            most_points = domain->elements[shape].nupts;
    }

    lua_State *lua = setup->lua;
    lua_newtable(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, setup->physics);
    lua_setfield(lua, -2, "physics");
    frt_lua_push_device(lua, device);
    lua_setfield(lua, -2, "device");
    frt_lua_set_string(lua, "precision", frt_precision_name(setup->precision));
    frt_lua_set_integer(lua, "order", setup->order);
    frt_lua_set_integer(lua, "stages", setup->scheme.stages);
    frt_lua_set_boolean(lua, "classical", setup->scheme.classical);
    frt_lua_set_boolean(lua, "shu_osher", setup->scheme.shu_osher);
    frt_lua_set_boolean(lua, "adaptive", setup->adaptive);
    frt_lua_set_boolean(lua, "uniform_norm", setup->uniform_norm);
    set_number(lua, "atol", setup->atol);
    set_number(lua, "rtol", setup->rtol);
    set_number(lua, "tstart", setup->tstart);
    set_number(lua, "element_size", domain->element_size);
    frt_lua_set_boolean(lua, "has_corners", has_corners);
    set_number(lua, "cheap_share", cheap_share(domain, points));
    frt_lua_set_boolean(lua, "has_boundary", domain->mesh->nboundaries > 0);
    frt_lua_set_boolean(lua, "has_gaps",
                        domain->mesh->has_gaps || domain->mesh->blocks[FRT_PYR].geometry_order > 1);
    frt_lua_set_integer(lua, "most_points", most_points);
    frt_lua_set_integer(lua, "points", points);
}

static void push_face(lua_State *lua, const frt_element_face *face, int ndims)
{
    lua_newtable(lua);
    frt_lua_set_string(lua, "name", frt_shape_name(face->shape));
    frt_lua_set_integer(lua, "first", face->first);
    frt_lua_set_integer(lua, "points", face->points);
    frt_lua_push_numbers(lua, face->normal, ndims, 1);
    lua_setfield(lua, -2, "normal");
    lua_newtable(lua);
    for (int o = 0; o < face->orientations; o++) {
        lua_newtable(lua);
        for (int p = 0; p < face->points; p++) {
            lua_pushinteger(lua, face->permutations[o * face->points + p] + 1);
            append(lua);
        }
        append(lua);
    }
    lua_setfield(lua, -2, "permutations");
}

static frt_status set_matrix(lua_State *lua, const char *key, const frt_matrix *matrix,
                             frt_error *err)
{
    FRT_TRY(frt_lua_push_matrix(lua, matrix, err));
    lua_setfield(lua, -2, key);
    return FRT_OK;
}

static frt_status push_operators(lua_State *lua, const frt_element *element, frt_error *err)
{
    static const char *const operators[] = {"m0", "m3", "m4", "m6", "m132"};
    lua_newtable(lua);
    frt_lua_set_string(lua, "name", frt_shape_name(element->shape));
    frt_lua_set_integer(lua, "ndims", element->ndims);
    frt_lua_set_integer(lua, "order", element->order);
    frt_lua_set_integer(lua, "nupts", element->nupts);
    set_points(lua, "upts", element->upts, element->nupts, element->ndims);
    set_points(lua, "fpts", element->fpts, element->nfpts, element->ndims);
    frt_lua_push_numbers(lua, element->weights, element->nupts, 1);
    lua_setfield(lua, -2, "weights");
    lua_newtable(lua);
    for (int f = 0; f < element->nfaces; f++) {
        push_face(lua, &element->faces[f], element->ndims);
        append(lua);
    }
    lua_setfield(lua, -2, "faces");

    frt_status st = FRT_OK;
    for (int i = 0; i < FRT_COUNT(operators) && st == FRT_OK; i++) {
        frt_matrix matrix = {0};
        st = frt_element_operator(element, operators[i], &matrix, err);
        if (st == FRT_OK)
            st = set_matrix(lua, operators[i], &matrix, err);
        frt_matrix_free(&matrix);
    }
    return st;
}

/* An element whose flux points are those of rules also has itself without them, as `nodal`;
   but a pyramid's values on a face are not determined by so few. */
static frt_status push_element(const frt_case *setup, const frt_domain *domain, frt_shape shape,
                               frt_error *err)
{
    lua_State *lua = setup->lua;
    FRT_TRY(push_operators(lua, &domain->elements[shape], err));
    frt_lua_set_string(lua, "set", setup->points.solution[shape]);
    frt_lua_set_integer(lua, "geometry_order", domain->mesh->blocks[shape].geometry_order);
    FRT_TRY(set_matrix(lua, "node_map", frt_geometry_node_map(domain->geometry[shape]), err));
    if (domain->elements[shape].faces->basis || shape == FRT_PYR)
        return FRT_OK;
    frt_point_sets sets = setup->points;
    memset(sets.face_rules, 0, sizeof sets.face_rules);
    frt_element nodal = {0};
    FRT_TRY(frt_element_create(shape, setup->order, &sets, &nodal, err));
    frt_status st = push_operators(lua, &nodal, err);
    frt_element_free(&nodal);
    if (st == FRT_OK)
        lua_setfield(lua, -2, "nodal");
    return st;
}

static void set_faces(lua_State *lua, const char *key, int nfaces, unsigned faces)
{
    lua_newtable(lua);
    for (int f = 0; f < nfaces; f++) {
        if (faces >> f & 1) {
            lua_pushinteger(lua, f + 1);
            append(lua);
        }
    }
    lua_setfield(lua, -2, key);
}

/* `element` is where the group's element is on the stack. */
static void push_group(lua_State *lua, const frt_domain *domain, int id, int element)
{
    static const char *const kinds[] = {
        [FRT_AFFINE] = "affine", [FRT_CORNERS] = "corners", [FRT_STORED] = "stored"};
    const frt_group *group = &domain->groups[id];
    lua_newtable(lua);
    frt_lua_set_integer(lua, "id", id);
    lua_pushvalue(lua, element);
    lua_setfield(lua, -2, "element");
    frt_lua_set_string(lua, "geometry", kinds[group->geometry]);
    frt_lua_set_boolean(lua, "has_halo", group->has_halo);
    frt_lua_set_boolean(lua, "has_boundary", group->has_boundary);
    frt_lua_set_boolean(lua, "is_relayed", group->is_relayed);
    if (group->is_forced)
        frt_lua_set_integer(lua, "eddies", domain->most_eddies);
    if (group->owned >= 0) {
        set_faces(lua, "owned", group->nfaces, group->owned);
        set_faces(lua, "not_owned", group->nfaces, ~group->owned);
    }
}

static void push_patch(lua_State *lua, const frt_domain *domain, int id)
{
    const frt_group *patch = &domain->groups[id];
    const frt_element *element = &domain->elements[patch->faces->shape];
    lua_newtable(lua);
    frt_lua_set_integer(lua, "id", id);
    frt_lua_set_string(lua, "name", domain->mesh->boundaries[patch->boundary]);
    frt_lua_set_string(lua, "shape", frt_shape_name(patch->shape));
    push_face(lua, &element->faces[patch->faces->face], element->ndims);
    lua_setfield(lua, -2, "face");
}

frt_status frt_add_groups_to_plan_table(const frt_case *setup, const frt_domain *domain,
                                        frt_error *err)
{
    lua_State *lua = setup->lua;
    int table = lua_gettop(lua);
    int id = 0;
    lua_newtable(lua);
    while (id < domain->ngroups && !domain->groups[id].is_patch) {
        frt_shape shape = domain->groups[id].shape;
        FRT_TRY(push_element(setup, domain, shape, err));
        lua_insert(lua, -2);
        for (; id < domain->ngroups && !domain->groups[id].is_patch &&
               domain->groups[id].shape == shape;
             id++) {
            push_group(lua, domain, id, lua_gettop(lua) - 1);
            append(lua);
        }
    }
    lua_setfield(lua, table, "groups");
    lua_newtable(lua);
    for (; id < domain->ngroups; id++) {
        push_patch(lua, domain, id);
        append(lua);
    }
    lua_setfield(lua, table, "patches");
    lua_settop(lua, table);
    return FRT_OK;
}

/* With the plan's groups on top. A subset has its parent's fields, but for its number. */
static void push_watched(lua_State *lua, const frt_watched *it)
{
    lua_rawgeti(lua, -1, it->parent + 1);
    if (!it->members)
        return;
    lua_newtable(lua);
    frt_lua_set_integer(lua, "id", it->group);
    lua_pushvalue(lua, -2);
    lua_setfield(lua, -2, "parent");
    lua_newtable(lua);
    lua_rotate(lua, -3, -1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

static frt_status set_targets(lua_State *lua, const frt_watcher *watcher, frt_error *err)
{
    lua_newtable(lua);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        if (!watcher->targets[shape].values)
            continue;
        lua_newtable(lua);
        FRT_TRY(set_matrix(lua, "matrix", &watcher->targets[shape], err));
        lua_newtable(lua);
        for (int q = 0; q < watcher->rules[shape].count; q++) {
            lua_pushnumber(lua, (double)watcher->rules[shape].weights[q]);
            append(lua);
        }
        lua_setfield(lua, -2, "weights");
        lua_setfield(lua, -2, frt_shape_name(shape));
    }
    lua_setfield(lua, -2, "targets");
    return FRT_OK;
}

frt_status frt_add_watchers_to_plan_table(const frt_plan *plan, frt_error *err)
{
    lua_State *lua = plan->setup->lua;
    int table = lua_gettop(lua);
    lua_newtable(lua);
    for (int w = 0; w < plan->nwatchers; w++) {
        const frt_watcher *watcher = &plan->watchers[w];
        lua_newtable(lua);
        FRT_TRY(set_targets(lua, watcher, err));
        if (watcher->plugin) {
            lua_rawgeti(lua, LUA_REGISTRYINDEX, watcher->plugin->watch);
            lua_setfield(lua, -2, "watch");
        } else {
            frt_lua_set_string(lua, "name", w == FRT_NAN_WATCHER ? "finite" : "error");
        }
        if (watcher->groups) {
            lua_newtable(lua);
            lua_getfield(lua, table, "groups");
            for (int i = 0; i < watcher->ngroups; i++) {
                push_watched(lua, &watcher->groups[i]);
                lua_rawseti(lua, -3, i + 1);
            }
            lua_pop(lua, 1);
            lua_setfield(lua, -2, "groups");
        }
        append(lua);
    }
    lua_setfield(lua, table, "watchers");
    return FRT_OK;
}
