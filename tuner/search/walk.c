#include "tuner/search/walk.h"

#include <lauxlib.h>
#include <math.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "kernels/base/text.h"
#include "kernels/describe/state.h"

/* Where a walk keeps its Lua values on the stack, so that a step looks nothing up by name. */
enum {
    VARIANT = 1, /* the table `v` */
    WATCHED,     /* a proxy of it that notes what is read */
    DEVICE,
    NAMES,                                /* of each parameter */
    VALUES = NAMES + FRT_MAX_PARAMETERS,  /* of each parameter: from level to value */
    LEVELS = VALUES + FRT_MAX_PARAMETERS, /* and from value to level */
    CONSTRAINTS = LEVELS + FRT_MAX_PARAMETERS,
    FUNCTIONS = CONSTRAINTS + FRT_MAX_CONSTRAINTS, /* of each choice: `when`, then `values` */
    WORKING_ROOM = 32
};

static int stack_size(const frt_rules *rules)
{
    return FUNCTIONS + 2 * rules->nchoices - 1;
}

void frt_walk_check(frt_rules *rules, frt_status status, const frt_error *err)
{
    if (status != FRT_OK)
        luaL_error(rules->lua, "%s", err->message);
}

/* "file:line" of the function at `index`. */
static void place_of(lua_State *lua, int index, char place[FRT_CONSTRAINT_NAME])
{
    lua_Debug function;
    lua_pushvalue(lua, index);
    lua_getinfo(lua, ">S", &function);
    frt_format(place, FRT_CONSTRAINT_NAME, "%s:%d", function.short_src, function.linedefined);
}

static void refuse_choice(frt_rules *rules, int choice, const char *cause)
{
    const frt_fork *culprit = &rules->choices[choice];
    const char *name = rules->space->parameters[culprit->parameter].name;
    if (!culprit->conditional && !culprit->dependent)
        luaL_error(rules->lua, "choice '%s': %s", name, cause);
    char place[FRT_CONSTRAINT_NAME];
    place_of(rules->lua, FUNCTIONS + 2 * choice + culprit->dependent, place);
    luaL_error(rules->lua, "%s: choice '%s': %s", place, name, cause);
}

/* The text of the value on top of the stack. A whole number is written as an integer. */
static bool value_text(lua_State *lua, char *text, size_t size)
{
    int type = lua_type(lua, -1), whole = 0;
    if (type == LUA_TBOOLEAN || type == LUA_TSTRING) {
        const char *truth = lua_toboolean(lua, -1) ? "true" : "false";
        frt_format(text, size, "%s", type == LUA_TSTRING ? lua_tostring(lua, -1) : truth);
        return true;
    }
    double number = lua_tonumber(lua, -1);
    if (type != LUA_TNUMBER || !isfinite(number))
        return false;
    lua_Integer integer = lua_tointegerx(lua, -1, &whole);
    if (whole) {
        frt_format(text, size, "%lld", (long long)integer);
        lua_pop(lua, 1);
        lua_pushinteger(lua, integer);
        return true;
    }
    frt_format(text, size, "%.15g", number);
    if (frt_strtod(text, NULL) != number)
        frt_format(text, size, "%.17g", number);
    return true;
}

/* Pops a value of a choice, and gives its level. */
static int pop_level(frt_rules *rules, int choice)
{
    lua_State *lua = rules->lua;
    int parameter = rules->choices[choice].parameter;
    lua_pushvalue(lua, -1);
    lua_rawget(lua, LEVELS + parameter);
    int level = (int)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    if (level == FRT_ABSENT) {
        char text[2 * FRT_WORD_SIZE];
        frt_error err;
        if (!value_text(lua, text, sizeof text))
            refuse_choice(rules, choice, "a value is not a finite number, a word or a boolean");
        if (frt_parameter_intern(&rules->space->parameters[parameter], text, &level, &err))
            refuse_choice(rules, choice, err.message);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, VALUES + parameter, level);
        lua_pushvalue(lua, -1);
        lua_pushinteger(lua, level);
        lua_rawset(lua, LEVELS + parameter);
    }
    lua_pop(lua, 1);
    return level;
}

/* Pops a list of values into the choice's offer, leaving out repeats. */
static void pop_offer(frt_rules *rules, int choice)
{
    lua_State *lua = rules->lua;
    frt_offer *offer = &rules->choices[choice].offer;
    if (!lua_istable(lua, -1))
        refuse_choice(rules, choice, "its values must be a list");
    lua_Integer length = (lua_Integer)lua_rawlen(lua, -1);
    frt_error err;
    frt_walk_check(rules, FRT_RESERVE(offer->levels, offer->capacity, length + 1, &err), &err);

    int highest = FRT_ABSENT;
    offer->count = 0;
    for (lua_Integer i = 1; i <= length; i++) {
        lua_rawgeti(lua, -1, i);
        int level = pop_level(rules, choice);
        bool repeated = false;
        for (int k = 0; level <= highest && k < offer->count && !repeated; k++)
            repeated = offer->levels[k] == level;
        if (!repeated)
            offer->levels[offer->count++] = (uint16_t)level;
        highest = level > highest ? level : highest;
    }
    lua_pop(lua, 1);
}

static void call_rule(lua_State *lua, int function, int variant)
{
    lua_pushvalue(lua, function);
    lua_pushvalue(lua, variant);
    lua_pushvalue(lua, DEVICE);
    lua_call(lua, 2, 1);
}

static bool holds(lua_State *lua, int function, int variant)
{
    call_rule(lua, function, variant);
    bool truth = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return truth;
}

const frt_offer *frt_walk_offer(frt_rules *rules, int choice)
{
    const frt_fork *here = &rules->choices[choice];
    if (here->conditional && !holds(rules->lua, FUNCTIONS + 2 * choice, VARIANT))
        return NULL;
    if (rules->point.levels[here->parameter] != FRT_ABSENT)
        refuse_choice(rules, choice,
                      "an earlier choice of this name applies too; their 'when's must exclude "
                      "each other");
    if (here->dependent) {
        call_rule(rules->lua, FUNCTIONS + 2 * choice + 1, VARIANT);
        pop_offer(rules, choice);
    }
    return &here->offer;
}

void frt_walk_set(frt_rules *rules, int parameter, int level)
{
    lua_pushvalue(rules->lua, NAMES + parameter);
    lua_rawgeti(rules->lua, VALUES + parameter, level); /* nil for FRT_ABSENT */
    lua_rawset(rules->lua, VARIANT);
    rules->point.levels[parameter] = (uint16_t)level;
}

void frt_walk_reset(frt_rules *rules)
{
    for (int p = 0; p < rules->space->size.nparameters; p++)
        if (rules->point.levels[p] != FRT_ABSENT)
            frt_walk_set(rules, p, FRT_ABSENT);
}

int frt_walk_judge(frt_rules *rules, bool watch)
{
    for (int i = 0; i < rules->space->size.nconstraints; i++) {
        rules->read = 0;
        if (!holds(rules->lua, CONSTRAINTS + i, watch ? WATCHED : VARIANT))
            return i;
    }
    return -1;
}

/* The proxy's metamethods. Their upvalues are the rules and the table `v`. */

static int watch_index(lua_State *lua)
{
    frt_rules *rules = lua_touserdata(lua, lua_upvalueindex(1));
    int p =
        lua_isstring(lua, 2) ? frt_space_find_parameter(rules->space, lua_tostring(lua, 2)) : -1;
    if (p >= 0)
        rules->read |= UINT32_C(1) << p;
    lua_rawget(lua, lua_upvalueindex(2));
    return 1;
}

static int next_setting(lua_State *lua)
{
    lua_settop(lua, 2);
    return lua_next(lua, 1) ? 2 : 0;
}

static int watch_pairs(lua_State *lua)
{
    frt_rules *rules = lua_touserdata(lua, lua_upvalueindex(1));
    rules->read = UINT32_MAX;
    lua_pushcfunction(lua, next_setting);
    lua_pushvalue(lua, lua_upvalueindex(2));
    return 2;
}

static void make_variant_tables(frt_rules *rules)
{
    static const luaL_Reg methods[] = {
        {"__index", watch_index}, {"__pairs", watch_pairs}, {NULL, NULL}};
    lua_State *lua = rules->lua;
    lua_createtable(lua, 0, 2 * FRT_MAX_PARAMETERS);
    lua_replace(lua, VARIANT);
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, rules);
    lua_pushvalue(lua, VARIANT);
    luaL_setfuncs(lua, methods, 2);
    lua_setmetatable(lua, -2);
    lua_replace(lua, WATCHED);
}

static int declare_parameter(frt_rules *rules, const char *name)
{
    lua_State *lua = rules->lua;
    int parameter = frt_space_find_parameter(rules->space, name);
    if (parameter >= 0)
        return parameter;
    frt_error err;
    frt_walk_check(rules, frt_space_add_parameter(rules->space, name, &parameter, &err), &err);
    lua_pushstring(lua, name);
    lua_replace(lua, NAMES + parameter);
    lua_newtable(lua);
    lua_replace(lua, VALUES + parameter);
    lua_newtable(lua);
    lua_replace(lua, LEVELS + parameter);
    return parameter;
}

/* Pops an frt.choice. */
static void pop_choice(frt_rules *rules)
{
    lua_State *lua = rules->lua;
    int table = lua_gettop(lua), index = rules->nchoices;
    if (index == FRT_MAX_CHOICES)
        luaL_error(lua, "a space has at most %d choices", FRT_MAX_CHOICES);
    if (!lua_istable(lua, table) || lua_getfield(lua, table, "name") != LUA_TSTRING)
        luaL_error(lua, "item %d of 'space' is not an frt.choice", index + 1);
    frt_fork *choice = &rules->choices[rules->nchoices++];
    choice->parameter = declare_parameter(rules, lua_tostring(lua, -1));
    choice->conditional = lua_getfield(lua, table, "when") == LUA_TFUNCTION;
    lua_replace(lua, FUNCTIONS + 2 * index);
    choice->dependent = lua_getfield(lua, table, "values") == LUA_TFUNCTION;
    if (choice->dependent)
        lua_replace(lua, FUNCTIONS + 2 * index + 1);
    else
        pop_offer(rules, index);
    lua_settop(lua, table - 1);
}

/* Pops a rule, a { "name", rule } or an frt.constraint. */
static void pop_constraint(frt_rules *rules)
{
    lua_State *lua = rules->lua;
    frt_space_size *size = &rules->space->size;
    int item = lua_gettop(lua), index = size->nconstraints;
    if (index == FRT_MAX_CONSTRAINTS)
        luaL_error(lua, "a space has at most %d constraints", FRT_MAX_CONSTRAINTS);
    const char *name = NULL;
    if (lua_istable(lua, item)) {
        if (lua_getfield(lua, item, "name") != LUA_TNIL || lua_geti(lua, item, 1) != LUA_TNIL)
            name = lua_tostring(lua, -1);
        if (lua_getfield(lua, item, "rule") == LUA_TNIL)
            lua_geti(lua, item, (lua_Integer)lua_rawlen(lua, item));
    }
    if (!lua_isfunction(lua, -1))
        luaL_error(lua, "item %d of 'where' is neither a function nor { \"name\", function }",
                   index + 1);
    if (name)
        frt_format(size->constraints[index].name, FRT_CONSTRAINT_NAME, "%s", name);
    else
        place_of(lua, -1, size->constraints[index].name);
    lua_replace(lua, CONSTRAINTS + size->nconstraints++);
    lua_settop(lua, item - 1);
}

/* Pops a list, handing each item to `pop_item`. */
static void pop_list(frt_rules *rules, void (*pop_item)(frt_rules *), const char *what)
{
    lua_State *lua = rules->lua;
    if (!lua_isnil(lua, -1) && !lua_istable(lua, -1))
        luaL_error(lua, "'%s' must be a list, not a %s", what, luaL_typename(lua, -1));
    if (lua_istable(lua, -1)) {
        lua_Integer length = (lua_Integer)lua_rawlen(lua, -1), items = 0;
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
            items++;
        if (items != length)
            luaL_error(lua, "'%s' must be a list, with no keys and no nil in it", what);
        for (lua_Integer i = 1; i <= length; i++) {
            lua_rawgeti(lua, -1, i);
            pop_item(rules);
        }
    }
    lua_pop(lua, 1);
}

/* Whether the `where` on top of the stack is one constraint, and not a list of them. */
static bool is_one_constraint(lua_State *lua)
{
    if (!lua_istable(lua, -1))
        return lua_isfunction(lua, -1);
    bool named = lua_rawgeti(lua, -1, 1) == LUA_TSTRING;
    named |= lua_getfield(lua, -2, "rule") != LUA_TNIL;
    lua_pop(lua, 2);
    return named;
}

static int prepare(lua_State *lua)
{
    frt_rules *rules = lua_touserdata(lua, 1);
    int reference = (int)lua_tointeger(lua, 2);
    int search = FUNCTIONS + 2 * FRT_MAX_CHOICES;
    luaL_checkstack(lua, search + WORKING_ROOM, NULL);
    lua_settop(lua, search - 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, reference);

    make_variant_tables(rules);
    lua_getfield(lua, search, "device");
    lua_replace(lua, DEVICE);
    lua_getfield(lua, search, "parameters");
    pop_list(rules, pop_choice, "space");
    lua_getfield(lua, search, "where");
    if (is_one_constraint(lua))
        pop_constraint(rules);
    else
        pop_list(rules, pop_constraint, "where");

    lua_createtable(lua, stack_size(rules), 0);
    for (int i = 1; i <= stack_size(rules); i++) {
        lua_pushvalue(lua, i);
        lua_rawseti(lua, -2, i);
    }
    rules->reference = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

frt_status frt_walk_prepare(frt_rules *rules, int search, frt_error *err)
{
    lua_pushcfunction(rules->lua, prepare);
    lua_pushlightuserdata(rules->lua, rules);
    lua_pushinteger(rules->lua, search);
    return frt_lua_call(rules->lua, 2, 0, err);
}

typedef struct request {
    frt_rules *rules;
    frt_walk *walk;
    void *context;
} request;

static int run(lua_State *lua)
{
    const request *asked = lua_touserdata(lua, 1);
    frt_rules *rules = asked->rules;
    luaL_checkstack(lua, stack_size(rules) + WORKING_ROOM, NULL);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, rules->reference);
    lua_replace(lua, 1);
    for (int i = 2; i <= stack_size(rules); i++)
        lua_rawgeti(lua, 1, i);
    lua_rawgeti(lua, 1, VARIANT);
    lua_replace(lua, VARIANT);
    frt_walk_reset(rules);
    asked->walk(rules, asked->context);
    return 0;
}

frt_status frt_walk_run(frt_rules *rules, frt_walk *walk, void *context, frt_error *err)
{
    request asked = {rules, walk, context};
    lua_pushcfunction(rules->lua, run);
    lua_pushlightuserdata(rules->lua, &asked);
    return frt_lua_call(rules->lua, 1, 0, err);
}
