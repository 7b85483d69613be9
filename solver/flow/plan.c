/* Asks lua/plans for a plan's routines, and traces their kernels. */
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "solver/flow/eddies.h"
#include "solver/flow/moves.h"
#include "solver/flow/plan_parts.h"
#include "solver/flow/relay.h"

frt_status frt_plan_list(const frt_case *setup, const frt_mesh *mesh, const frt_device_info *device,
                         bool is_exported, frt_plan_names *out, frt_error *err)
{
    lua_State *lua = setup->lua;
    int top = lua_gettop(lua);
    frt_domain domain = {0};
    out->count = 0;
    frt_status st = frt_domain_start(&domain, mesh, setup->order, &setup->points, err);
    double relay_share = 0;
    if (st == FRT_OK)
        st = frt_relay_share(&domain, &relay_share, err);
    if (st == FRT_OK) {
        frt_push_plan_table(setup, &domain, device);
        lua_pushnumber(lua, relay_share);
        lua_pushboolean(lua, is_exported);
        st = frt_lua_call_module(lua, "plans", "list", 3, 1, err);
    }
    while (st == FRT_OK && out->count < FRT_MAX_PLANS &&
           lua_rawgeti(lua, top + 1, out->count + 1) == LUA_TSTRING) {
        frt_format(out->names[out->count++], FRT_NAME_SIZE, "%s", lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    lua_settop(lua, top);
    frt_domain_free(&domain);
    return st;
}

/* Of the table on top of the stack. */
static bool field_is(lua_State *lua, const char *key, const char *value)
{
    bool equal =
        lua_getfield(lua, -1, key) == LUA_TSTRING && strcmp(lua_tostring(lua, -1), value) == 0;
    lua_pop(lua, 1);
    return equal;
}

static frt_status choose_watchers(frt_plan *plan, frt_error *err)
{
    const frt_case *setup = plan->setup;
    int count = FRT_PLUGIN_WATCHERS + setup->nplugins;
    int nsubsets = 0;
    FRT_TRY(FRT_ARENA_ALLOC(&plan->domain.arena, plan->watchers, count, err));
    plan->nwatchers = count;
    for (int w = 0; w < count; w++) {
        const frt_plugin_setup *plugin =
            w < FRT_PLUGIN_WATCHERS ? NULL : &setup->plugins[w - FRT_PLUGIN_WATCHERS];
        if (plugin ? plugin->watch : w == FRT_NAN_WATCHER || setup->adaptive)
            FRT_TRY(frt_watcher_create(setup, plugin, &plan->domain, &nsubsets, &plan->watchers[w],
                                       err));
    }
    return FRT_OK;
}

/* With the plan's table on top. */
static frt_status arrange(frt_plan *plan, frt_error *err)
{
    lua_State *lua = plan->setup->lua;
    lua_pushvalue(lua, -1);
    lua_pushstring(lua, plan->name);
    FRT_TRY(frt_lua_call_module(lua, "plans", "configure", 2, 0, err));
    plan->is_fused = field_is(lua, "kind", "fused");
    plan->domain.has_one_slot = frt_lua_get_boolean(lua, "has_one_slot");
    plan->domain.relays = frt_lua_get_boolean(lua, "relays");
    plan->domain.right_owns = plan->setup->viscous && plan->setup->ldg_beta < 0;
    plan->domain.has_seams = plan->setup->viscous && plan->setup->ldg_beta != 0.5 &&
                             plan->domain.mesh->blocks[FRT_PYR].geometry_order > 1;

    frt_grouping grouping = FRT_GROUP_COMMON;
    if (!field_is(lua, "grouping", "common"))
        grouping = field_is(lua, "grouping", "all") ? FRT_GROUP_ALL : FRT_GROUP_NONE;
    FRT_TRY(frt_eddies_mark(plan->setup, &plan->domain, err));
    FRT_TRY(frt_domain_group(&plan->domain, grouping, err));
    FRT_TRY(frt_domain_link(&plan->domain, err));
    FRT_TRY(frt_add_groups_to_plan_table(plan->setup, &plan->domain, err));
    FRT_TRY(choose_watchers(plan, err));
    return frt_add_watchers_to_plan_table(plan, err);
}

typedef struct reader {
    frt_plan *plan;
    const frt_device_info *device;
    int known; /* where on the stack a table maps each frt.kernel to its number */
} reader;

/* The number of the kernel on top of the stack, which is traced if it is new. */
static frt_status enter_kernel(const reader *r, int routine, int *number, frt_error *err)
{
    frt_plan *plan = r->plan;
    lua_State *lua = plan->setup->lua;
    lua_pushvalue(lua, -1);
    bool is_new = lua_rawget(lua, r->known) == LUA_TNIL;
    *number = is_new ? plan->nkernels : (int)lua_tointeger(lua, -1);
    if (!is_new)
        return FRT_OK;

    lua_pop(lua, 1);
    lua_pushvalue(lua, -1);
    lua_pushinteger(lua, *number);
    lua_rawset(lua, r->known);
    FRT_TRY(FRT_RESERVE(plan->kernels, plan->kernels_capacity, plan->nkernels + 1, err));
    frt_plan_kernel *kernel = &plan->kernels[plan->nkernels++];
    kernel->every_stage = routine == FRT_STAGE;
    /* The initial condition is worked out in double precision, and then rounded. */
    bool in_double = routine == FRT_INITIAL && r->device->has_f64;
    return frt_describe(lua, r->device, in_double ? FRT_F64 : plan->setup->precision,
                        &kernel->description, err);
}

/* How often a routine runs for each stage. Files are rare, and so are looks for NaNs in a large
   case. */
static double frequency(const frt_plan *plan, int routine)
{
    if (routine == FRT_FILTER)
        return 1 / (double)(plan->setup->filter_steps * plan->setup->scheme.stages);
    if (routine < FRT_WATCHING)
        return routine == FRT_STAGE;
    const frt_plugin_setup *plugin = plan->watchers[routine - FRT_WATCHING].plugin;
    double steps = plugin ? (double)plugin->nsteps : routine == FRT_WATCHING + FRT_ERROR_WATCHER;
    return steps > 0 ? 1 / (steps * plan->setup->scheme.stages) : 0;
}

static void count_launch(frt_plan *plan, int routine, const frt_task *task, bool is_closing)
{
    frt_plan_kernel *kernel = &plan->kernels[task->kernel];
    const frt_group *group = &plan->domain.groups[task->group];
    kernel->visits += is_closing ? 0 : frequency(plan, routine) * (double)group->count;
    if (routine == FRT_STAGE || !kernel->every_stage)
        kernel->elements += group->count;
    if (group->count <= kernel->extent.elements)
        return;
    kernel->extent = (frt_extent){
        .elements = group->count,
        .slot_points = plan->domain.slot_points,
    };
    const frt_graph *graph = &kernel->description.graph;
    for (int i = 0; i < graph->noperands; i++) {
        int table = frt_link_table_named(graph->operands[i].name);
        kernel->links[i] = table >= 0 ? group->links[table] : NULL;
    }
}

static frt_status read_task(const reader *r, int routine, frt_task *task, frt_error *err)
{
    lua_State *lua = r->plan->setup->lua;
    if (frt_lua_get_boolean(lua, "meet")) {
        task->kind = FRT_MEET;
        return FRT_OK;
    }
    if (!frt_lua_get_boolean(lua, "kernel")) {
        task->kind = frt_lua_get_boolean(lua, "send") ? FRT_SEND : FRT_AWAIT;
        task->is_flux = field_is(lua, task->kind == FRT_SEND ? "send" : "await", "flux");
        return FRT_OK;
    }
    task->group = (int)frt_lua_get_integer(lua, "on");
    task->branch = (int)frt_lua_get_integer(lua, "branch") % FRT_BRANCHES;
    bool is_closing = frt_lua_get_boolean(lua, "closing");
    r->plan->routines[routine].closing += is_closing;
    lua_getfield(lua, -1, "kernel");
    FRT_TRY(enter_kernel(r, routine, &task->kernel, err));
    count_launch(r->plan, routine, task, is_closing);
    return FRT_OK;
}

/* The move under `key` of the routine on top of the stack, whose first launch reads so many
   numbers. */
static frt_status read_move(const reader *r, int routine, const char *key, int64_t numbers,
                            int *number, frt_error *err)
{
    lua_State *lua = r->plan->setup->lua;
    int top = lua_gettop(lua);
    *number = -1;
    if (lua_getfield(lua, top, key) == LUA_TTABLE) {
        FRT_TRY(enter_kernel(r, routine, number, err));
        frt_plan_kernel *kernel = &r->plan->kernels[*number];
        const frt_graph *graph = &kernel->description.graph;
        int64_t elements = frt_move_elements(graph, 1 + numbers / frt_move_terms(graph));
        kernel->elements += elements;
        kernel->visits += frequency(r->plan, routine) * (double)elements;
        if (elements > kernel->extent.elements)
            kernel->extent.elements = elements;
    }
    lua_settop(lua, top);
    return FRT_OK;
}

static frt_status read_moves(const reader *r, int routine, frt_error *err)
{
    const frt_plan *plan = r->plan;
    frt_watcher *watcher = &plan->watchers[routine - FRT_WATCHING];
    int64_t gathered = 0;
    int64_t terms = 0;
    for (const frt_watched *it = watcher->groups; it && it < watcher->groups + watcher->ngroups;
         it++) {
        const frt_group *group = &plan->domain.groups[it->group];
        if (it->members)
            gathered +=
                group->count * plan->domain.elements[group->shape].nupts * plan->setup->nvars;
        terms += group->count * (watcher->plugin ? watcher->plugin->nvalues : 1);
    }
    FRT_TRY(read_move(r, routine, "gather", gathered, &watcher->gather, err));
    return read_move(r, routine, "finisher", terms, &watcher->finisher, err);
}

static frt_status read_routines(frt_plan *plan, const frt_device_info *device, frt_error *err)
{
    lua_State *lua = plan->setup->lua;
    FRT_TRY(frt_lua_call_module(lua, "plans", "routines", 1, 1, err));
    int routines = lua_gettop(lua);
    lua_newtable(lua);
    reader r = {plan, device, lua_gettop(lua)};
    int count = FRT_WATCHING + plan->nwatchers;
    FRT_TRY(FRT_ARENA_ALLOC(&plan->domain.arena, plan->routines, count, err));
    for (int id = 0; id < count; id++) {
        frt_routine *routine = &plan->routines[id];
        lua_rawgeti(lua, routines, id + 1);
        int list = lua_gettop(lua);
        routine->count = (int)lua_rawlen(lua, list);
        FRT_TRY(FRT_ARENA_ALLOC(&plan->domain.arena, routine->tasks, routine->count, err));
        for (int i = 0; i < routine->count; i++) {
            lua_rawgeti(lua, list, i + 1);
            FRT_TRY(read_task(&r, id, &routine->tasks[i], err));
            lua_settop(lua, list);
        }
        if (id >= FRT_WATCHING)
            FRT_TRY(read_moves(&r, id, err));
        lua_pop(lua, 1);
    }
    return FRT_OK;
}

frt_status frt_plan_create(const frt_case *setup, const frt_mesh *mesh,
                           const frt_device_info *device, const char *name, frt_plan **out,
                           frt_error *err)
{
    FRT_TRY(FRT_ALLOC(*out, 1, err));
    frt_plan *plan = *out;
    plan->setup = setup;
    frt_format(plan->name, sizeof plan->name, "%s", name);

    int top = lua_gettop(setup->lua);
    frt_status st = frt_domain_start(&plan->domain, mesh, setup->order, &setup->points, err);
    if (st == FRT_OK) {
        frt_push_plan_table(setup, &plan->domain, device);
        st = arrange(plan, err);
    }
    if (st == FRT_OK)
        st = read_routines(plan, device, err);
    lua_settop(setup->lua, top);
    if (st != FRT_OK) {
        frt_plan_free(plan);
        *out = NULL;
    }
    return st;
}

void frt_plan_free(frt_plan *plan)
{
    if (!plan)
        return;
    for (int i = 0; i < plan->nkernels; i++)
        frt_description_free(&plan->kernels[i].description);
    free(plan->kernels);
    for (int w = 0; w < plan->nwatchers; w++)
        frt_watcher_free(&plan->watchers[w]);
    frt_domain_free(&plan->domain);
    free(plan);
}

const char *frt_plan_name(const frt_plan *plan)
{
    return plan->name;
}

int frt_plan_kernel_count(const frt_plan *plan)
{
    return plan->nkernels;
}

const frt_plan_kernel *frt_plan_kernel_at(const frt_plan *plan, int index)
{
    return &plan->kernels[index];
}

/* With one slot, each face sends either its state or its flux. */
frt_plan_trade frt_plan_stage_trade(const frt_plan *plan)
{
    frt_plan_trade trade = {.share = plan->domain.has_one_slot ? 0.5 : 1};
    for (int i = 0; i < plan->routines[FRT_STAGE].count; i++)
        trade.exchanges += plan->routines[FRT_STAGE].tasks[i].kind == FRT_SEND;
    return trade;
}

const frt_element *frt_plan_element(const frt_plan *plan, frt_shape shape)
{
    return plan->domain.elements[shape].nupts > 0 ? &plan->domain.elements[shape] : NULL;
}

int64_t frt_plan_dofs(const frt_plan *plan)
{
    int64_t points = 0;
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        points += plan->domain.mesh->blocks[shape].total * plan->domain.elements[shape].nupts;
    return points * plan->setup->nvars;
}
