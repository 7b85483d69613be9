#include "kernels/element/rule.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "kernels/base/text.h"
#include "kernels/element/listed.h"
#include "kernels/element/points.h"

enum { MOST_CANDIDATES = 96 };

/* Points along a line of a product, as far as PyFR goes. */
static const int LONGEST_LINE[FRT_SHAPES] = {
    [FRT_LINE] = 20, [FRT_QUAD] = 14, [FRT_HEX] = 9, [FRT_PRI] = 9};

static const struct {
    const char *name;
    int least, lost_degrees; /* of twice its number of points */
} LINES[] = {{"gauss-legendre", 1, 1}, {"gauss-legendre-lobatto", 2, 3}};

/* A rule without its points: a listed one, times some copies of a line's. Either may be absent. */
typedef struct candidate {
    frt_rule rule, listed;
    const char *orbits;
    const char *line;
    int line_points, copies;
} candidate;

typedef struct candidates {
    int count;
    candidate all[MOST_CANDIDATES];
} candidates;

static void add_product(frt_shape shape, candidate it, int degree, candidates *out)
{
    it.rule = (frt_rule){.shape = shape, .count = it.orbits ? it.listed.count : 1};
    it.rule.degree = it.orbits && it.listed.degree < degree ? it.listed.degree : degree;
    for (int k = 0; k < it.copies; k++)
        it.rule.count *= it.line_points;
    frt_format(it.rule.family, sizeof it.rule.family, "%s%s%s", it.listed.family,
               it.orbits ? "~" : "", it.line);
    out->all[out->count++] = it;
}

/* A prism's triangle has the points of the same order as its line. */
static void add_products(frt_shape shape, const char *line, int points, int degree, candidates *out)
{
    candidate it = {.line = line, .line_points = points};
    it.copies = shape == FRT_PRI ? 1 : frt_shape_dimensions(shape);
    if (shape != FRT_PRI)
        add_product(shape, it, degree, out);
    while (shape == FRT_PRI && (it.orbits = frt_listed_next(FRT_TRI, it.orbits, &it.listed)))
        if (it.listed.count == frt_shape_points(FRT_TRI, points - 1) &&
            strcmp(it.listed.family, "witherden-vincent") != 0)
            add_product(shape, it, degree, out);
}

/* The first of two equals wins. */
static void list_candidates(frt_shape shape, candidates *out)
{
    for (int i = 0; i < FRT_COUNT(LINES); i++)
        for (int points = LINES[i].least; points <= LONGEST_LINE[shape]; points++)
            add_products(shape, LINES[i].name, points, 2 * points - LINES[i].lost_degrees, out);
    candidate it = {0};
    while ((it.orbits = frt_listed_next(shape, it.orbits, &it.listed))) {
        it.rule = it.listed;
        out->all[out->count++] = it;
    }
}

static bool is_of_family(const frt_rule *rule, const frt_rule_request *request)
{
    return !request->family || strcmp(request->family, rule->family) == 0;
}

static const candidate *find_best(const candidates *offered, const frt_rule_request *request)
{
    const candidate *best = NULL;
    for (const candidate *it = offered->all; it < offered->all + offered->count; it++) {
        const frt_rule *rule = &it->rule;
        if (!is_of_family(rule, request) || rule->degree < request->degree ||
            (request->count > 0 && rule->count != request->count))
            continue;
        if (!best || rule->count < best->rule.count ||
            (rule->count == best->rule.count && rule->degree > best->rule.degree))
            best = it;
    }
    return best;
}

static frt_status refuse_family(const candidates *offered, const char *family, frt_error *err)
{
    const char *names[MOST_CANDIDATES];
    int count = 0;
    frt_text list = {0};
    for (const candidate *it = offered->all; it < offered->all + offered->count; it++) {
        bool is_new = it->rule.degree != FRT_NO_WEIGHTS;
        for (int i = 0; i < count; i++)
            is_new &= strcmp(names[i], it->rule.family) != 0;
        if (is_new) {
            frt_text_add(&list, "%s%s", count > 0 ? ", " : "", it->rule.family);
            names[count++] = it->rule.family;
        }
    }
    frt_error_set(err, "a %s has no rule with weights called '%.60s'; its families are %s",
                  frt_shape_name(offered->all->rule.shape), family, frt_text_string(&list));
    frt_text_free(&list);
    return FRT_EINPUT;
}

static frt_status refuse(const candidates *offered, const frt_rule_request *request, frt_error *err)
{
    int highest = FRT_NO_WEIGHTS;
    int nearest = 0; /* of the counts of points */
    for (const candidate *it = offered->all; it < offered->all + offered->count; it++) {
        if (!is_of_family(&it->rule, request))
            continue;
        highest = it->rule.degree > highest ? it->rule.degree : highest;
        if (!nearest || abs(it->rule.count - request->count) < abs(nearest - request->count))
            nearest = it->rule.count;
    }
    if (highest == FRT_NO_WEIGHTS)
        return refuse_family(offered, request->family, err);
    const char *shape = frt_shape_name(offered->all->rule.shape);
    const char *family = request->family ? request->family : "any family";
    if (request->degree > highest)
        return frt_fail(err, FRT_EINPUT, "on a %s, %s goes up to degree %d", shape, family,
                        highest);
    if (request->degree <= 0)
        return frt_fail(err, FRT_EINPUT,
                        "on a %s, no rule of %s has %d points in all; the nearest has %d", shape,
                        family, request->count, nearest);
    const candidate *least = find_best(
        offered, &(frt_rule_request){.family = request->family, .degree = request->degree});
    return frt_fail(err, FRT_EINPUT,
                    "on a %s, no rule of %s has %d points in all and degree %d or more; the "
                    "smallest of that degree has %d",
                    shape, family, request->count, request->degree, least->rule.count);
}

/* The points so far run fastest. */
static int multiply_by_line(frt_rule *rule, int count, int axis, const frt_points *line)
{
    for (int i = line->count - 1; i >= 0; i--) {
        for (int j = 0; j < count; j++) {
            memmove(rule->at[i * count + j], rule->at[j], sizeof *rule->at);
            rule->at[i * count + j][axis] = line->at[i][0];
            rule->weights[i * count + j] = rule->weights[j] * line->weights[i];
        }
    }
    return count * line->count;
}

static frt_status build(const candidate *it, frt_rule *out, frt_error *err)
{
    *out = it->rule;
    FRT_TRY(FRT_ALLOC(out->at, out->count, err));
    FRT_TRY(FRT_ALLOC(out->weights, out->count, err));
    frt_rule listed = it->listed;
    listed.at = out->at;
    listed.weights = out->weights;
    out->weights[0] = 1;
    if (it->orbits)
        frt_listed_expand(it->orbits, &listed);
    if (!it->line)
        return FRT_OK;
    frt_points line;
    FRT_TRY(frt_points_named(1, it->line_points - 1, it->line, &line, err));
    int ndims = frt_shape_dimensions(out->shape);
    for (int axis = ndims - it->copies, count = it->orbits ? listed.count : 1; axis < ndims; axis++)
        count = multiply_by_line(out, count, axis, &line);
    return FRT_OK;
}

frt_status frt_rule_pick(frt_shape shape, const frt_rule_request *request, frt_rule *out,
                         frt_error *err)
{
    candidates offered = {0};
    *out = (frt_rule){0};
    list_candidates(shape, &offered);
    const candidate *best = find_best(&offered, request);
    return best ? build(best, out, err) : refuse(&offered, request, err);
}

void frt_rule_free(frt_rule *rule)
{
    free(rule->at);
    free(rule->weights);
    *rule = (frt_rule){0};
}
