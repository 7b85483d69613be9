/* How a product on a CPU writes C. */
#include "kernels/emit/product/cpu.h"

enum { PAGE = 4096 };

/* The builtins stand in for immintrin.h, which takes longer to compile than most kernels. */
static void write_stream_macro(const frt_cpu_frame *f)
{
    frt_text *out = f->p->out;
    int bits = frt_cpu_pack_bits(f);
    frt_snippet size = frt_snippet_of("%d", bits);
    frt_line(out, "#if defined(__clang__)");
    frt_line(out, "#define STREAM(to, value) __builtin_nontemporal_store(value, (vreal *)(to))");
    if (bits >= 128) {
        frt_line(out, "#elif defined(%s)", frt_cpu_x86_macro(f));
        frt_line(out, "#define STREAM(to, value) __builtin_ia32_movntp%c%s(to, value)",
                 f->p->real_bytes == 8 ? 'd' : 's', bits > 128 ? size.text : "");
    }
    frt_line(out, "#else");
    frt_line(out, "#define STREAM(to, value) (*(vreal *)(to) = (value))");
    frt_line(out, "#endif");
}

static void write_box_functions(const frt_cpu_frame *f)
{
    frt_text *out = f->p->out;
    const char *function = f->p->base.dialect->function;
    int line = FRT_CACHE_LINE / f->p->real_bytes;
    frt_line(out, "/* In the room from `room` on, at the same place in its page as `to`. */");
    frt_open(out, "%s real *box_for(char *room, const real *to)", function);
    frt_line(out,
             "return (real *)(room + ((unsigned long long)to - (unsigned long long)room) %% %d);",
             PAGE);
    frt_close(out);
    frt_open(out, "static void empty_box(real *to, const real *box, index_t count)");
    frt_line(out, "index_t i = 0;");
    frt_line(out, "for (; i < count && (unsigned long long)(to + i) %% %d != 0; i++)",
             FRT_CACHE_LINE);
    frt_line(out, "    to[i] = box[i];");
    frt_open(out, "for (; i + %d <= count; i += %d)", line, line);
    for (int lane = 0; lane < line; lane += f->lanes)
        frt_line(out, "const pack v%d = *(const pack *)(box + i + %d);", lane, lane);
    for (int lane = 0; lane < line; lane += f->lanes)
        frt_line(out, "STREAM(to + i + %d, v%d);", lane, lane);
    frt_close(out);
    frt_line(out, "for (; i < count; i++)");
    frt_line(out, "    to[i] = box[i];");
    frt_close(out);
}

void frt_cpu_write_store(const frt_cpu_frame *f)
{
    static const char store[] = "#define STORE(row, copy, value)";
    static const char cached[] = "*(ureal *)C_AT(row, copy) = (value)";
    frt_text *out = f->p->out;
    if (f->store == FRT_STORE_CACHED) {
        frt_line(out, "%s %s", store, cached);
        return;
    }
    write_stream_macro(f);
    if (f->store == FRT_STORE_STREAMING) {
        frt_line(out, "%s if (streams) STREAM(C_AT(row, copy), (value)); else %s", store, cached);
        return;
    }
    frt_line(out, "%s *(ureal *)(box_##row + step * STEP + (copy) * %d) = (value)", store,
             f->lanes);
    write_box_functions(f);
}

void frt_cpu_write_range(const frt_cpu_frame *f)
{
    frt_text *out = f->p->out;
    if (f->store != FRT_STORE_CACHED && f->p->base.graph->lanes == 0) {
        frt_line(out, "const index_t head = -(unsigned long long)(C + begin) %% %d / sizeof(real);",
                 FRT_CACHE_LINE);
        frt_line(out, "const index_t start = begin + head < end ? begin + head : end;");
        frt_line(out, "/* Each load of B would follow a store to the same place in a page. */");
        frt_line(out, "const int collides = (ldb | ldc) * sizeof(real) %% 1024 == 0 &&");
        frt_line(out, "    ((unsigned long long)C - (unsigned long long)B - 1) %% 1024 < 512;");
        frt_line(out, "const int streams = ldc * sizeof(real) %% sizeof(pack) == 0 && !collides;");
    } else {
        frt_line(out, "const index_t start = begin;");
        frt_line(out, "const int streams = (unsigned long long)C %% sizeof(pack) == 0;");
    }
    frt_line(out, "const index_t stop = start + (end - start) / STEP * STEP;");
}

static int64_t room_bytes(const frt_cpu_frame *f)
{
    return (int64_t)f->chunk * f->p->real_bytes + PAGE;
}

int64_t frt_cpu_box_bytes(const frt_cpu_frame *f)
{
    return f->store == FRT_STORE_BUFFERED ? f->height * room_bytes(f) : 0;
}

void frt_cpu_open_box(const frt_cpu_frame *f, const char *row, int box)
{
    if (f->store == FRT_STORE_BUFFERED)
        frt_line(f->p->out, "real *const box_%s = box_for(boxes + %lld, c_%s + first);", row,
                 (long long)box * room_bytes(f), row);
}

void frt_cpu_empty_box(const frt_cpu_frame *f, const char *row)
{
    if (f->store == FRT_STORE_BUFFERED)
        frt_line(f->p->out, "empty_box(c_%s + first, box_%s, sweep * STEP);", row, row);
}
