/* A team copies its elements' links and per-element values to shared memory at the start. Later
   phases then find them there, and do not each begin with a wait for memory. */
#include "kernels/emit/staged/emitter.h"

enum { ALIGNMENT = 16, MOST_ITEMS = 64 /* of one operand in one element */ };

static int items_of(const frt_graph *graph, int operand)
{
    const frt_operand *it = &graph->operands[operand];
    return it->kind == FRT_LINKS ? graph->nfaces : it->components;
}

static bool reads(const frt_access *access, bool is_load, int operand)
{
    return is_load ? access->operand == operand : access->faces != 0 && access->links == operand;
}

static bool is_read_after_a_barrier(const frt_emitter *em, int operand)
{
    const frt_graph *graph = em->graph;
    const frt_schedule *schedule = &em->schedule;
    bool found = false;
    for (int p = 0; p < schedule->nphases; p++) {
        for (int i = 0; i < graph->nnodes && schedule->phases[p].step > 0; i++) {
            const frt_node *node = &graph->nodes[i];
            found |= schedule->phases[p].computes[i] &&
                     reads(&node->access, node->op == FRT_OP_LOAD, operand);
        }
    }
    for (int s = 0; s < graph->nstores; s++)
        found |= schedule->phases[schedule->store_phase[s]].step > 0 &&
                 reads(&graph->stores[s].access, false, operand);
    return found;
}

static bool is_worth_stashing(const frt_emitter *em, int operand)
{
    const frt_operand *it = &em->graph->operands[operand];
    bool is_small = it->kind == FRT_LINKS || (it->kind == FRT_FIELD && it->points == 1);
    return em->options.stash && is_small && !it->written &&
           items_of(em->graph, operand) <= MOST_ITEMS && is_read_after_a_barrier(em, operand);
}

int frt_plan_stash(frt_emitter *em)
{
    size_t real_bytes = frt_real_bytes(em->graph->precision);
    size_t end = em->schedule.buffer_size * real_bytes;
    for (int i = 0; i < em->graph->noperands; i++) {
        em->stash[i] = -1;
        if (!is_worth_stashing(em, i))
            continue;
        size_t size = em->graph->operands[i].kind == FRT_LINKS ? sizeof(frt_link) : real_bytes;
        end = (end + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        em->stash[i] = (int)(end / real_bytes);
        end += size * em->options.elements * items_of(em->graph, i);
    }
    return (int)(end / real_bytes);
}

static const char *type_of(const frt_emitter *em, int operand)
{
    return em->graph->operands[operand].kind == FRT_LINKS ? "index_t" : "real";
}

void frt_write_stash_loads(frt_emitter *em)
{
    for (int i = 0; i < em->graph->noperands; i++) {
        int items = items_of(em->graph, i);
        if (em->stash[i] < 0)
            continue;
        const char *shared = em->w.dialect->shared;
        frt_line(em->out, "%s%s *stash%d = (%s%s *)(buf + %d);", shared, type_of(em, i), i, shared,
                 type_of(em, i), em->stash[i]);
        for (int r = 0; r < frt_rounds(em, items); r++)
            frt_line(em->out,
                     "const %s small%d_%d = %s[first * %d + min(tid + %d, last * %d + %d)];",
                     type_of(em, i), i, r, frt_operand_name(&em->w, i).text, items,
                     r * em->options.threads, items, items - 1);
    }
}

bool frt_write_stash_stores(frt_emitter *em)
{
    bool any = false;
    for (int i = 0; i < em->graph->noperands; i++) {
        int items = items_of(em->graph, i);
        for (int r = 0; r < frt_rounds(em, items) && em->stash[i] >= 0; r++) {
            int done = r * em->options.threads;
            frt_line(em->out, "if (tid < %d) stash%d[tid + %d] = small%d_%d;",
                     em->options.elements * items - done, i, done, i, r);
            any = true;
        }
    }
    return any;
}

bool frt_find_in_stash(const frt_emitter *em, int operand, const char *item, frt_snippet *out)
{
    if (!em->stash_is_ready || em->stash[operand] < 0)
        return false;
    *out = frt_snippet_of("stash%d[(live ? el : last) * %d + %s]", operand,
                          items_of(em->graph, operand), item);
    return true;
}
