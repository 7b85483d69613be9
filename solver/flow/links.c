/* Gives every face its slots. A slot is in the point order of the side that writes it, and slots
   follow the order of their writers. */
#include <string.h>

#include "solver/flow/domain.h"

int frt_link_table_named(const char *name)
{
    static const char *const names[FRT_LINK_TABLES] = {
        [FRT_MINE] = "mine",   [FRT_THEIRS] = "theirs",     [FRT_DONOR] = "donor",
        [FRT_OWNER] = "owner", [FRT_OUTGOING] = "outgoing",
    };
    for (int table = 0; table < FRT_LINK_TABLES; table++) {
        if (strcmp(names[table], name) == 0)
            return table;
    }
    return -1;
}

/* One face of one element, and its entry in its group's tables. */
typedef struct side {
    frt_halo_face face;
    const frt_neighbour *neighbour;
    frt_link *const *links;
    int64_t entry;
    int points;
    bool owns;
} side;

static side side_of(const frt_domain *domain, frt_shape shape, int32_t element, int face)
{
    frt_place place = domain->places[shape][element];
    const frt_group *group = &domain->groups[place.group];
    const frt_neighbour *neighbour = frt_domain_neighbour(domain, shape, element, face);
    return (side){
        .face = {.element = element, .shape = shape, .face = face},
        .neighbour = neighbour,
        .links = group->links,
        .entry = (int64_t)place.index * group->nfaces + face,
        .points = domain->elements[shape].faces[face].points,
        .owns = frt_domain_owns(domain, neighbour),
    };
}

typedef void side_visitor(frt_domain *domain, const side *it, void *context);

static void visit_group(frt_domain *domain, const frt_group *group, side_visitor *visit,
                        void *context)
{
    for (int64_t i = 0; i < group->count * group->nfaces; i++) {
        int32_t element = group->elements[i / group->nfaces];
        side it = side_of(domain, group->shape, element, (int)(i % group->nfaces));
        visit(domain, &it, context);
    }
}

static void visit_sides(frt_domain *domain, side_visitor *visit, void *context)
{
    for (int g = 0; g < domain->ngroups && !domain->groups[g].is_patch; g++)
        visit_group(domain, &domain->groups[g], visit, context);
}

static int64_t new_slot(frt_domain *domain, const side *it)
{
    domain->slot_points += it->points;
    return domain->slot_points - it->points;
}

static void link_own_boundary(frt_domain *domain, const side *it, void *context)
{
    (void)context;
    if (it->neighbour->kind == FRT_BOUNDARY)
        it->links[FRT_MINE][it->entry] = frt_link_make(new_slot(domain, it), 0, 0);
}

static void link_ghost(frt_domain *domain, const side *it, void *context)
{
    (void)context;
    if (it->neighbour->kind == FRT_BOUNDARY)
        it->links[FRT_THEIRS][it->entry] = frt_link_make(new_slot(domain, it), 0, 0);
}

typedef struct numbering {
    bool owners, others; /* the sides that get slots */
    int64_t *next;       /* for each group across a face */
} numbering;

/* The group across an interior face for which this side gets a slot; or else -1. */
static int group_across(const frt_domain *domain, const side *it, const numbering *n)
{
    const frt_neighbour *across = it->neighbour;
    if (across->kind != FRT_INTERIOR || !(it->owns ? n->owners : n->others))
        return -1;
    return domain->places[across->shape][across->index].group;
}

static void count_interior(frt_domain *domain, const side *it, void *context)
{
    const numbering *n = context;
    if (group_across(domain, it, n) >= 0)
        n->next[group_across(domain, it, n)] += it->points;
}

static void link_interior(frt_domain *domain, const side *it, void *context)
{
    const numbering *n = context;
    int group = group_across(domain, it, n);
    if (group < 0)
        return;
    int64_t slot = n->next[group];
    n->next[group] += it->points;
    side other = side_of(domain, it->neighbour->shape, it->neighbour->index, it->neighbour->face);
    it->links[FRT_MINE][it->entry] = frt_link_make(slot, 0, 0);
    other.links[FRT_THEIRS][other.entry] = frt_link_make(slot, other.neighbour->orientation, 0);
}

/* The slots between each two groups lie together, so that a launch on either leaves no gaps in the
   memory that it touches. */
static void number_slots(frt_domain *domain, numbering n)
{
    for (int g = 0; g < domain->ngroups; g++) {
        memset(n.next, 0, domain->ngroups * sizeof *n.next);
        visit_group(domain, &domain->groups[g], count_interior, &n);
        for (int other = 0; other < domain->ngroups; other++) {
            int64_t points = n.next[other];
            n.next[other] = domain->slot_points;
            domain->slot_points += points;
        }
        visit_group(domain, &domain->groups[g], link_interior, &n);
    }
}

/* With one slot, owners and the others write different arrays, so both start at one place. */
static frt_status link_interiors(frt_domain *domain, frt_error *err)
{
    int64_t *next = NULL, first = domain->slot_points;
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, next, domain->ngroups, err));
    number_slots(domain, (numbering){true, !domain->has_one_slot, next});
    if (domain->has_one_slot) {
        domain->slot_points = first;
        number_slots(domain, (numbering){false, true, next});
    }
    return FRT_OK;
}

/* Links the faces that this side owns, or those that it does not, to new slots. */
static void link_halo(frt_domain *domain, const frt_halo_face *faces, int64_t count,
                      frt_link_table table, bool owned)
{
    for (int64_t i = 0; i < count; i++) {
        side it = side_of(domain, faces[i].shape, faces[i].element, faces[i].face);
        int orientation = table == FRT_THEIRS ? it.neighbour->orientation : 0;
        if (it.owns == owned)
            it.links[table][it.entry] = frt_link_make(new_slot(domain, &it), orientation, 0);
    }
}

static frt_status link_peers(frt_domain *domain, frt_error *err)
{
    const frt_mesh *mesh = domain->mesh;
    int most = mesh->nhalo > 0 ? mesh->halo[mesh->nhalo - 1].rank + 1 : 0;
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, domain->peers, most, err));
    for (int64_t first = 0, end = 0; first < mesh->nhalo; first = end) {
        const frt_halo_face *faces = &mesh->halo[first];
        while (end < mesh->nhalo && mesh->halo[end].rank == faces->rank)
            end++;
        frt_peer *peer = &domain->peers[domain->npeers++];
        *peer = (frt_peer){.rank = faces->rank, .sent = domain->slot_points};
        link_halo(domain, faces, end - first, FRT_MINE, true);
        peer->owned_points = domain->slot_points - peer->sent;
        link_halo(domain, faces, end - first, FRT_MINE, false);
        peer->points = domain->slot_points - peer->sent;
        peer->received = domain->slot_points;
        link_halo(domain, faces, end - first, FRT_THEIRS, false);
        link_halo(domain, faces, end - first, FRT_THEIRS, true);
    }
    return FRT_OK;
}

static bool is_in_relay(const frt_domain *domain, const side *it)
{
    const frt_neighbour *across = it->neighbour;
    int group = domain->places[it->face.shape][it->face.element].group;
    return domain->groups[group].is_relayed && across->kind == FRT_INTERIOR &&
           domain->places[across->shape][across->index].group == group;
}

static void finish_links(frt_domain *domain, const side *it, void *context)
{
    (void)context;
    bool on_boundary = it->neighbour->kind == FRT_BOUNDARY;
    bool sends = !domain->has_one_slot || !it->owns || on_boundary;
    unsigned set = it->owns * FRT_OWNS | on_boundary * FRT_ON_BOUNDARY | sends * FRT_SENDS_STATE;
    frt_link flags = frt_link_make(0, 0, set | is_in_relay(domain, it) * FRT_IN_RELAY);
    frt_link mine = it->links[FRT_MINE][it->entry] | flags;
    frt_link theirs = it->links[FRT_THEIRS][it->entry] | flags;
    it->links[FRT_MINE][it->entry] = mine;
    it->links[FRT_THEIRS][it->entry] = theirs;
    it->links[FRT_DONOR][it->entry] = it->owns ? theirs : mine;
    it->links[FRT_OWNER][it->entry] = it->owns ? mine : theirs;
    it->links[FRT_OUTGOING][it->entry] = sends ? mine : flags;
}

static frt_status allocate_links(frt_domain *domain, frt_group *group, frt_error *err)
{
    for (int table = 0; table < FRT_LINK_TABLES; table++)
        FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, group->links[table], group->count * group->nfaces,
                                err));
    return FRT_OK;
}

/* `context` holds a patch for each boundary and shape. Until they have room, this only counts. */
static void add_to_patch(frt_domain *domain, const side *it, void *context)
{
    (void)domain;
    if (it->neighbour->kind != FRT_BOUNDARY)
        return;
    frt_shape shape = frt_shape_of_face(it->face.shape, it->face.face);
    frt_group *patch = (frt_group *)context + (int64_t)it->neighbour->index * FRT_SHAPES + shape;
    if (patch->faces) {
        patch->faces[patch->count] = it->face;
        for (int table = 0; table < FRT_LINK_TABLES; table++)
            patch->links[table][patch->count] = it->links[table][it->entry];
    }
    patch->count++;
}

static frt_status make_patches(frt_domain *domain, frt_error *err)
{
    int count = domain->mesh->nboundaries * FRT_SHAPES;
    frt_group *patches = NULL;
    FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, patches, count, err));
    visit_sides(domain, add_to_patch, patches);
    for (int p = 0; p < count; p++) {
        frt_group *patch = &patches[p];
        patch->is_patch = true;
        patch->boundary = p / FRT_SHAPES;
        patch->shape = p % FRT_SHAPES;
        patch->nfaces = 1;
        FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, patch->faces, patch->count, err));
        FRT_TRY(allocate_links(domain, patch, err));
        patch->count = 0;
    }
    visit_sides(domain, add_to_patch, patches);
    for (int p = 0; p < count; p++) {
        if (patches[p].count > 0)
            domain->groups[domain->ngroups++] = patches[p];
    }
    return FRT_OK;
}

frt_status frt_domain_link(frt_domain *domain, frt_error *err)
{
    for (int g = 0; g < domain->ngroups; g++)
        FRT_TRY(allocate_links(domain, &domain->groups[g], err));
    visit_sides(domain, link_own_boundary, NULL);
    domain->boundary_points = domain->slot_points;
    visit_sides(domain, link_ghost, NULL);
    FRT_TRY(link_interiors(domain, err));
    FRT_TRY(link_peers(domain, err));
    visit_sides(domain, finish_links, NULL);
    return domain->boundary_points > 0 ? make_patches(domain, err) : FRT_OK;
}
