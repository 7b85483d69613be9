/* The sections of a Gmsh file that may be binary: entities, nodes and elements. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "solver/mesh/gmsh.h"

static const double FARTHEST = 1e100; /* so that a Jacobian cannot overflow */

static bool going(const frt_gmsh *file)
{
    return file->in.status == FRT_OK;
}

/* Steps over the end of a text line, after which a binary file's numbers start. */
static void start_numbers(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    if (!file->binary || !going(file))
        return;
    in->at += *in->at == '\r';
    in->at += *in->at == '\n';
    in->binary = true;
}

static int64_t read_count(frt_scanner *in, int numbers_each, const char *things)
{
    return frt_scan_check_count(in, frt_scan_size(in, "a count"), numbers_each, things);
}

static int read_dimension(frt_scanner *in)
{
    int64_t ndims = frt_scan_int(in, "a dimension");
    if (ndims >= 0 && ndims <= 3)
        return (int)ndims;
    frt_scan_fail(in, "an entity has the dimension %" PRId64, ndims);
    return 0;
}

/* A group's sign only tells an orientation. */
static int32_t read_group(frt_scanner *in)
{
    int64_t group = llabs(frt_scan_int(in, "a physical tag"));
    if (group > INT32_MAX)
        frt_scan_fail(in, "the physical tag %" PRId64 " is too large", group);
    return (int32_t)group;
}

static void skip_ints(frt_scanner *in, int64_t count)
{
    for (int64_t i = 0; i < count && in->status == FRT_OK; i++)
        frt_scan_int(in, "a tag");
}

static void skip_reals(frt_scanner *in, int count)
{
    for (int i = 0; i < count; i++)
        frt_scan_real(in, "a coordinate");
}

static void read_entity(frt_gmsh *file, int ndims, bool partitioned)
{
    frt_scanner *in = &file->in;
    int64_t tag = frt_scan_int(in, "an entity's tag");
    bool between_parts = false; /* then it lists the groups of what it cuts through */
    if (partitioned) {
        between_parts = read_dimension(in) != ndims;
        skip_ints(in, 1);
        skip_ints(in, read_count(in, 1, "partitions"));
    }
    skip_reals(in, ndims == 0 ? 3 : 6);
    frt_gmsh_groups groups = {0};
    for (int64_t left = read_count(in, 1, "physical tags"); left > 0 && going(file); left--) {
        int32_t group = read_group(in);
        if (!between_parts && group != groups.numbers[0] && groups.numbers[1] == 0)
            groups.numbers[groups.numbers[0] != 0] = group;
    }
    if (ndims > 0)
        skip_ints(in, read_count(in, 1, "bounding entities"));

    frt_gmsh_entities *list = &file->entities[ndims];
    if (going(file))
        in->status = FRT_RESERVE(list->groups, list->capacity, list->tags.count + 1, in->err);
    if (going(file)) {
        list->groups[list->tags.count] = groups;
        in->status = frt_tag_table_add(&list->tags, tag, in->err);
    }
}

void frt_gmsh_read_entities(frt_gmsh *file, bool partitioned)
{
    frt_scanner *in = &file->in;
    start_numbers(file);
    if (partitioned) {
        frt_scan_size(in, "the number of partitions");
        skip_ints(in, 2 * read_count(in, 2, "ghost entities"));
    }
    int64_t counts[4];
    for (int ndims = 0; ndims < 4; ndims++)
        counts[ndims] = read_count(in, 5, "entities");
    for (int ndims = 0; ndims < 4; ndims++) {
        for (int64_t i = 0; i < counts[ndims] && going(file); i++)
            read_entity(file, ndims, partitioned);
        if (going(file))
            in->status = frt_tag_table_index(&file->entities[ndims].tags, "entities", in->err);
    }
}

static void add_node_tag(frt_gmsh *file, int64_t tag)
{
    if (going(file))
        file->in.status = frt_tag_table_add(&file->nodes, tag, file->in.err);
}

static void read_position(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    double at[3];
    for (int i = 0; i < 3; i++) {
        at[i] = frt_scan_real(in, "a coordinate");
        if (!(fabs(at[i]) <= FARTHEST))
            frt_scan_fail(in, "node %" PRId64 " has the coordinate %g",
                          file->nodes.tags[file->draft->nnodes], at[i]);
    }
    if (going(file))
        in->status = frt_draft_add_node(file->draft, at, in->err);
}

static void read_nodes_2(frt_gmsh *file, bool parametric)
{
    frt_scanner *in = &file->in;
    int64_t count = read_count(in, 4, "nodes");
    start_numbers(file);
    for (int64_t i = 0; i < count && going(file); i++) {
        frt_scan_begin_record(in);
        add_node_tag(file, frt_scan_int(in, "a node's tag"));
        read_position(file);
        if (parametric) {
            int ndims = read_dimension(in);
            skip_ints(in, 1);
            skip_reals(in, ndims == 3 ? 0 : ndims);
        }
        frt_scan_end_record(in, "a node");
    }
}

/* The first line of a section of format 4.1. Returns the number of blocks. */
static int64_t read_totals(frt_gmsh *file, int numbers_each, const char *things, int64_t *total)
{
    start_numbers(file);
    int64_t blocks = read_count(&file->in, 4, "blocks");
    *total = read_count(&file->in, numbers_each, things);
    frt_scan_size(&file->in, "the lowest tag");
    frt_scan_size(&file->in, "the highest tag");
    return blocks;
}

static void check_total(frt_gmsh *file, int64_t found, int64_t total, const char *things)
{
    if (found != total)
        frt_scan_fail(&file->in, "the section announces %" PRId64 " %s and holds %" PRId64, total,
                      things, found);
}

static void read_nodes_4(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    int64_t total = 0;
    int64_t found = 0;
    for (int64_t left = read_totals(file, 4, "nodes", &total); left > 0 && going(file); left--) {
        int ndims = read_dimension(in);
        skip_ints(in, 1);
        bool parametric = frt_scan_int(in, "0 or 1") != 0;
        int64_t count = read_count(in, 4, "nodes");
        for (int64_t i = 0; i < count && going(file); i++)
            add_node_tag(file, frt_scan_size(in, "a node's tag"));
        for (int64_t i = 0; i < count && going(file); i++) {
            frt_scan_begin_record(in);
            read_position(file);
            skip_reals(in, parametric ? ndims : 0);
            frt_scan_end_record(in, "a node");
        }
        found += count;
    }
    check_total(file, found, total, "nodes");
}

void frt_gmsh_read_nodes(frt_gmsh *file, bool parametric)
{
    if (file->version == 2)
        read_nodes_2(file, parametric);
    else
        read_nodes_4(file);
    if (going(file))
        file->in.status = frt_tag_table_index(&file->nodes, "nodes", file->in.err);
}

static void read_type(frt_gmsh *file)
{
    int64_t number = frt_scan_int(&file->in, "an element type");
    if (going(file) && (number != file->type.number || number == 0))
        file->in.status = frt_gmsh_type_find(number, &file->type, file->in.err);
}

/* Reads the nodes that end an element's record, and adds it. */
static void finish_element(frt_gmsh *file, int64_t tag, frt_gmsh_groups groups)
{
    frt_scanner *in = &file->in;
    const frt_gmsh_type *type = &file->type;
    int32_t nodes[FRT_MAX_POINTS];
    for (int i = 0; i < type->nnodes && going(file); i++) {
        int64_t node = file->version == 2 ? frt_scan_int(in, "an element's node")
                                          : frt_scan_size(in, "an element's node");
        nodes[type->places[i]] = frt_tag_table_find(&file->nodes, node);
        if (nodes[type->places[i]] < 0 && !type->point)
            frt_scan_fail(in, "element %" PRId64 " uses node %" PRId64 ", which is not in $Nodes",
                          tag, node);
    }
    frt_scan_end_record(in, "an element's nodes");
    if (!going(file) || type->point)
        return;

    int lattice = frt_shape_points(type->shape, type->order);
    for (int i = type->nnodes; i < lattice; i++)
        nodes[type->places[i]] = FRT_NO_NODE;
    frt_draft_element element = {.tag = tag,
                                 .group = groups.numbers[0],
                                 .shape = (uint8_t)type->shape,
                                 .order = (uint8_t)type->order,
                                 .edges_only = type->nnodes < lattice};
    in->status = frt_draft_add_element(file->draft, element, nodes, in->err);
    element.group = groups.numbers[1];
    if (going(file) && element.group != 0)
        in->status = frt_draft_add_element(file->draft, element, nodes, in->err);
}

static int64_t read_tag_count(frt_scanner *in)
{
    return frt_scan_check_count(in, frt_scan_int(in, "a number of tags"), 1, "tags");
}

/* The first of an element's tags is its group. */
static void finish_element_2(frt_gmsh *file, int64_t tag, int64_t ntags)
{
    frt_gmsh_groups groups = {{ntags > 0 ? read_group(&file->in) : 0}};
    skip_ints(&file->in, ntags - 1);
    finish_element(file, tag, groups);
}

static void read_elements_2(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    int64_t total = read_count(in, 2, "elements");
    int64_t found = 0;
    start_numbers(file);
    for (; !file->binary && found < total && going(file); found++) {
        frt_scan_begin_record(in);
        int64_t tag = frt_scan_int(in, "an element's tag");
        read_type(file);
        finish_element_2(file, tag, read_tag_count(in));
    }
    while (found < total && going(file)) {
        read_type(file);
        int64_t count = frt_scan_check_count(in, frt_scan_int(in, "a count"), 2, "elements");
        int64_t ntags = read_tag_count(in);
        for (int64_t i = 0; i < count && going(file); i++)
            finish_element_2(file, frt_scan_int(in, "an element's tag"), ntags);
        found += count;
    }
    check_total(file, found, total, "elements");
}

static void read_elements_4(frt_gmsh *file)
{
    frt_scanner *in = &file->in;
    int64_t total = 0;
    int64_t found = 0;
    for (int64_t left = read_totals(file, 2, "elements", &total); left > 0 && going(file); left--) {
        const frt_gmsh_entities *list = &file->entities[read_dimension(in)];
        int32_t entity = frt_tag_table_find(&list->tags, frt_scan_int(in, "an entity's tag"));
        frt_gmsh_groups groups = entity < 0 ? (frt_gmsh_groups){0} : list->groups[entity];
        read_type(file);
        int64_t count = read_count(in, 2, "elements");
        for (int64_t i = 0; i < count && going(file); i++) {
            frt_scan_begin_record(in);
            finish_element(file, frt_scan_size(in, "an element's tag"), groups);
        }
        found += count;
    }
    check_total(file, found, total, "elements");
}

void frt_gmsh_read_elements(frt_gmsh *file)
{
    if (file->version == 2)
        read_elements_2(file);
    else
        read_elements_4(file);
}
