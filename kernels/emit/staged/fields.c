/* Loads and stores of fields. */
#include "kernels/emit/staged/emitter.h"

/* The real that holds the access's component at a point of element `e`. */
static frt_snippet locate(frt_emitter *em, const frt_access *access, const char *point)
{
    const frt_operand *field = &em->graph->operands[access->operand];
    frt_snippet name = frt_operand_name(&em->w, access->operand);
    int lanes = em->graph->lanes;
    int64_t rows = (int64_t)field->points * field->components;
    int64_t row = (int64_t)field->points * access->component;
    if (field->points == 1)
        point = "0";
    if (lanes == 0)
        return frt_snippet_of("%s[(%s + %lld) * ld_%d + e]", name.text, point, (long long)row,
                              access->operand);

    frt_snippet element = frt_snippet_of("e * %lld", (long long)rows);
    if (lanes > 1 && !(em->options.vectors && lanes == em->options.elements))
        element = frt_snippet_of("e / %d * %lld + e %% %d", lanes, (long long)rows * lanes, lanes);
    frt_snippet at =
        frt_let(em, "index_t", frt_snippet_of("%s + %s * %d", element.text, point, lanes));
    return frt_snippet_of("%s[%s + %lld]", name.text, at.text, (long long)row * lanes);
}

frt_snippet frt_field_read(frt_emitter *em, const frt_access *access, const char *point)
{
    frt_snippet place;
    if (frt_find_in_stash(em, access->operand, frt_snippet_of("%d", access->component).text,
                          &place))
        return place;
    place = locate(em, access, point);
    if (!em->options.vectors)
        return place;
    if (em->graph->lanes == 0)
        return frt_snippet_of("load_some(&%s, count)", place.text);
    return frt_snippet_of("(*(const ureal *)&%s)", place.text);
}

static void write_vector_store(frt_emitter *em, const frt_store *store, frt_snippet place)
{
    frt_snippet value = frt_snippet_of("v%d", store->value);
    frt_snippet guard = {""};
    if (store->when >= 0 && em->graph->nodes[store->when].points == 0)
        guard = frt_snippet_of("if (v%d[0] != 0) ", store->when);
    else if (store->when >= 0)
        value = frt_snippet_of("blend(v%d != 0, v%d, %s)", store->when, store->value,
                               frt_field_read(em, &store->access, "i").text);
    if (em->graph->lanes == 0)
        frt_line(em->out, "%sstore_some(&%s, %s, count);", guard.text, place.text, value.text);
    else
        frt_line(em->out, "%s*(ureal *)&%s = %s;", guard.text, place.text, value.text);
}

void frt_write_field_store(frt_emitter *em, const frt_store *store)
{
    frt_snippet place = locate(em, &store->access, "i");
    if (em->options.vectors)
        write_vector_store(em, store, place);
    else if (store->when >= 0)
        frt_line(em->out, "if (live && v%d != 0) %s = v%d;", store->when, place.text, store->value);
    else
        frt_line(em->out, "if (live) %s = v%d;", place.text, store->value);
}

/* Rows end where the elements do, so the last vector of a row-major field is a part of one. */
void frt_write_field_helpers(const frt_emitter *em)
{
    if (!em->options.vectors || em->graph->lanes != 0)
        return;
    frt_text *out = em->out;
    frt_open(out, "%s value load_some(const real *from, int count)", em->w.dialect->function);
    frt_line(out, "if (count == %d) return *(const ureal *)from;", em->options.elements);
    frt_line(out, "value some = {0};");
    frt_line(out, "__builtin_memcpy(&some, from, count * sizeof(real));");
    frt_line(out, "return some;");
    frt_close(out);
    frt_open(out, "%s void store_some(real *to, value some, int count)", em->w.dialect->function);
    frt_line(out, "if (count == %d) *(ureal *)to = some;", em->options.elements);
    frt_line(out, "else __builtin_memcpy(to, &some, count * sizeof(real));");
    frt_close(out);
}
