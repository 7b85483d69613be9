/* Pairs the faces of periodic boundaries by position, after the translation between the two. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "solver/mesh/bounds.h"
#include "solver/mesh/faces.h"

/* Corners match within this share of the pair's size, which allows for files written in single
   precision, but never further apart than a share of the face's shortest edge. */
static const double OF_SIZE = 2e-6;
static const double OF_EDGE = 0.2;
static const double ROUND_OFF = 1e-12; /* of that edge */

/* Faces are sorted along this unit vector, which no grid lines up with. */
static const double SKEW[3] = {0.7548776662, 0.5698402910, 0.3247179572};

static const char PREFIX[] = "periodic";
static const char SEPARATORS[] = "_- ";

typedef struct side_face {
    frt_face face;
    double along; /* SKEW */
    bool joined;
} side_face;

typedef struct side {
    const char *name;
    side_face *faces;
    size_t count, capacity;
    frt_bounds bounds;
} side;

/* 'l' or 'r' for a name of the form periodic_ID_l, or else 0. */
static char side_of(const char *name)
{
    size_t start = sizeof PREFIX;
    if (strlen(name) < start + 3 || strncmp(name, PREFIX, start - 1) != 0 ||
        !strchr(SEPARATORS, name[start - 1]))
        return 0;
    const char *end = name + start + strspn(name + start, "abcdefghijklmnopqrstuvwxyz0123456789");
    bool fits = end > name + start && strlen(end) == 2 && strchr(SEPARATORS, end[0]) &&
                (end[1] == 'l' || end[1] == 'r');
    return (char)(fits ? end[1] : 0);
}

static bool same_id(const char *a, const char *b)
{
    return strlen(a) == strlen(b) &&
           strncmp(a + sizeof PREFIX, b + sizeof PREFIX, strlen(a) - sizeof PREFIX - 2) == 0;
}

/* The first boundary that is that side of the same pair as `name`, or -1. */
static int find_side(const frt_mesh *mesh, const char *name, char which)
{
    for (int b = 0; b < mesh->nboundaries; b++) {
        if (same_id(name, mesh->boundaries[b]) && side_of(mesh->boundaries[b]) == which)
            return b;
    }
    return -1;
}

static double along_skew(const double *x)
{
    return SKEW[0] * x[0] + SKEW[1] * x[1] + SKEW[2] * x[2];
}

static int corner_positions(const frt_faces *faces, frt_face face, const double **corners)
{
    int32_t nodes[FRT_MAX_FACE_CORNERS];
    int count = frt_face_nodes(faces, face, nodes);
    for (int c = 0; c < count; c++)
        corners[c] = &faces->mesh->coordinates[3 * (int64_t)nodes[c]];
    return count;
}

static frt_status add_face(const frt_faces *faces, frt_face face, side *to, frt_error *err)
{
    FRT_TRY(FRT_RESERVE(to->faces, to->capacity, to->count + 1, err));
    double centre[3];
    frt_face_centre(faces, face, centre);
    to->faces[to->count++] = (side_face){.face = face, .along = along_skew(centre)};
    const double *corners[FRT_MAX_FACE_CORNERS];
    int count = corner_positions(faces, face, corners);
    for (int c = 0; c < count; c++)
        frt_bounds_add(&to->bounds, corners[c]);
    return FRT_OK;
}

static double distance(const double *a, const double *shift, const double *b)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += (a[i] + shift[i] - b[i]) * (a[i] + shift[i] - b[i]);
    return sqrt(sum);
}

static double shortest_edge(const frt_faces *faces, frt_face face)
{
    static const double none[3] = {0};
    const double *corners[FRT_MAX_FACE_CORNERS];
    int count = corner_positions(faces, face, corners);
    double shortest = INFINITY;
    for (int b = 1; b < count; b++) {
        for (int a = 0; a < b; a++)
            shortest = fmin(shortest, distance(corners[a], none, corners[b]));
    }
    return shortest;
}

static bool try_join(const frt_faces *faces, frt_face left, frt_face right, const double *shift,
                     double tolerance)
{
    const double *from[FRT_MAX_FACE_CORNERS];
    const double *to[FRT_MAX_FACE_CORNERS];
    int count = corner_positions(faces, left, from);
    if (corner_positions(faces, right, to) != count)
        return false;
    int on_right[FRT_MAX_FACE_CORNERS] = {0};
    for (int c = 0; c < count; c++) {
        while (on_right[c] < count && distance(from[c], shift, to[on_right[c]]) > tolerance)
            on_right[c]++;
        if (on_right[c] == count)
            return false;
    }
    if (!frt_faces_oppose(left, right, on_right))
        return false;
    frt_mesh *mesh = faces->mesh;
    mesh->has_gaps |= mesh->blocks[left.shape].curved[left.element] ||
                      mesh->blocks[right.shape].curved[right.element];
    for (int c = 0; c < count; c++)
        mesh->has_gaps |=
            distance(from[c], shift, to[on_right[c]]) > ROUND_OFF * shortest_edge(faces, left);
    return frt_faces_join(faces, left, right, on_right);
}

bool frt_faces_join_partners(const frt_faces *faces, frt_face a, frt_face b)
{
    int corner_on_b[FRT_MAX_FACE_CORNERS] = {0};
    if (frt_faces_share_nodes(faces, a, b, corner_on_b))
        return frt_faces_oppose(a, b, corner_on_b) && frt_faces_join(faces, a, b, corner_on_b);
    double from[3];
    double shift[3];
    frt_face_centre(faces, a, from);
    frt_face_centre(faces, b, shift);
    for (int i = 0; i < 3; i++)
        shift[i] -= from[i];
    return try_join(faces, a, b, shift, OF_EDGE * shortest_edge(faces, a));
}

static size_t first_from(const side *sorted, double along)
{
    size_t low = 0;
    size_t high = sorted->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorted->faces[middle].along < along)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void find_partner(const frt_faces *faces, side_face *left, side *right, const double *shift,
                         double size)
{
    double tolerance = fmin(OF_SIZE * size, OF_EDGE * shortest_edge(faces, left->face));
    double along = left->along + along_skew(shift);
    for (size_t i = first_from(right, along - tolerance); i < right->count; i++) {
        side_face *candidate = &right->faces[i];
        if (candidate->along > along + tolerance)
            return;
        if (!candidate->joined && try_join(faces, left->face, candidate->face, shift, tolerance)) {
            left->joined = candidate->joined = true;
            return;
        }
    }
}

/* Describes the faces of one side that found no partner. */
static void list_unjoined(const frt_faces *faces, const side *own, frt_text *out)
{
    enum { LISTED = 3 };
    size_t count = 0;
    for (size_t i = 0; i < own->count; i++)
        count += !own->faces[i].joined;
    if (count > 0)
        frt_text_add(out, "; %zu of the %zu faces of '%s' %s no partner:", count, own->count,
                     own->name, count == 1 ? "has" : "have");
    size_t listed = 0;
    for (size_t i = 0; i < own->count && listed < LISTED; i++) {
        char text[FRT_FACE_TEXT];
        if (!own->faces[i].joined)
            frt_text_add(out, "%s %s", listed++ ? "," : "",
                         frt_face_text(faces, own->faces[i].face, text));
    }
    if (count > listed)
        frt_text_add(out, ", ...");
}

static int by_along(const void *a, const void *b)
{
    double left = ((const side_face *)a)->along;
    double right = ((const side_face *)b)->along;
    return (left > right) - (left < right);
}

static frt_status join_sides(const frt_faces *faces, side *left, side *right, frt_error *err)
{
    double shift[3];
    frt_bounds all = left->bounds;
    frt_bounds_add(&all, right->bounds.low);
    frt_bounds_add(&all, right->bounds.high);
    double size = frt_bounds_size(&all);
    for (int i = 0; i < 3; i++) {
        shift[i] = (right->bounds.low[i] - left->bounds.low[i]) / 2 +
                   (right->bounds.high[i] - left->bounds.high[i]) / 2;
        size = fmax(size, fmax(fabs(all.low[i]), fabs(all.high[i])));
    }
    if (right->count > 0)
        qsort(right->faces, right->count, sizeof *right->faces, by_along);
    for (size_t i = 0; i < left->count; i++)
        find_partner(faces, &left->faces[i], right, shift, size);

    frt_text unjoined = {0};
    list_unjoined(faces, left, &unjoined);
    list_unjoined(faces, right, &unjoined);
    frt_status st = frt_text_status(&unjoined, err);
    char text[FRT_POSITION_TEXT];
    if (unjoined.length > 0)
        st = frt_fail(err, FRT_EINPUT,
                      "the periodic boundaries '%s' and '%s' do not match when moved by %s%s",
                      left->name, right->name, frt_position_text(faces->mesh->ndims, shift, text),
                      unjoined.data);
    frt_text_free(&unjoined);
    return st;
}

/* What becomes of one of the mesh's boundaries. */
typedef struct fate {
    int index; /* among the boundaries that stay, or else the first spelling of its side */
    bool periodic;
    int right;     /* on the first spelling of a left side, that of its right side; or else -1 */
    side gathered; /* on the first spelling of a side */
} fate;

static frt_status decide_fates(const frt_mesh *mesh, fate *fates, frt_error *err)
{
    int staying = 0;
    for (int b = 0; b < mesh->nboundaries; b++) {
        const char *name = mesh->boundaries[b];
        char own = side_of(name);
        fates[b] = (fate){.index = own ? find_side(mesh, name, own) : staying++,
                          .periodic = own != 0,
                          .right = -1,
                          .gathered = {.name = name, .bounds = frt_no_bounds()}};
        if (!own)
            continue;
        char opposite = own == 'l' ? 'r' : 'l';
        int partner = find_side(mesh, name, opposite);
        if (partner < 0)
            return frt_fail(err, FRT_EINPUT,
                            "the periodic boundary '%s' has no partner: no faces are in '%.*s%c'",
                            name, (int)strlen(name) - 1, name, opposite);
        if (own == 'l' && fates[b].index == b)
            fates[b].right = partner;
    }
    return FRT_OK;
}

/* Gathers the periodic faces, and renumbers the others' boundaries. */
static frt_status sort_faces(const frt_faces *faces, fate *fates, frt_error *err)
{
    for (frt_shape shape = 0; shape < FRT_LINE; shape++) {
        const frt_mesh_block *block = &faces->mesh->blocks[shape];
        int nfaces = frt_shape_faces(shape);
        for (int64_t i = 0; i < block->count * nfaces; i++) {
            frt_neighbour *across = &block->neighbours[i];
            if (across->kind != FRT_BOUNDARY)
                continue;
            const fate *own = &fates[across->index];
            frt_face face = {(int32_t)(i / nfaces), (uint8_t)shape, (uint8_t)(i % nfaces)};
            if (own->periodic)
                FRT_TRY(add_face(faces, face, &fates[own->index].gathered, err));
            else
                across->index = own->index;
        }
    }
    return FRT_OK;
}

frt_status frt_faces_join_periodic(const frt_faces *faces, frt_error *err)
{
    frt_mesh *mesh = faces->mesh;
    int count = mesh->nboundaries;
    fate *fates = NULL;
    FRT_TRY(FRT_ALLOC(fates, count, err));
    frt_status st = decide_fates(mesh, fates, err);
    if (st == FRT_OK)
        st = sort_faces(faces, fates, err);
    mesh->nboundaries = 0;
    for (int b = 0; b < count && st == FRT_OK; b++) {
        if (!fates[b].periodic)
            mesh->boundaries[mesh->nboundaries++] = mesh->boundaries[b];
        else if (fates[b].right >= 0)
            st = join_sides(faces, &fates[b].gathered, &fates[fates[b].right].gathered, err);
    }
    for (int b = 0; b < count; b++)
        free(fates[b].gathered.faces);
    free(fates);
    return st;
}
