/* A rank's own elements lie scattered in the file. So the ranks first trade them, and each writes
   one stretch of every dataset. Rank 0 adds the frame last. */
#ifdef FRT_HAVE_HDF5

#include "solver/h5/element_file.h"

#include <stdlib.h>
#include <string.h>

#include "solver/h5/checksum.h"
#include "solver/parallel/comm.h"

enum { SPARE_BYTES = 4096 };

typedef struct stretch {
    frt_selection own;
    int64_t first, count;
    size_t width; /* of a row: the element's position, and then its columns */
    double *rows; /* from all ranks, sorted; NULL on one rank */
} stretch;

/* Lists of datasets run by shape, and then by column. */
typedef struct job {
    const frt_mesh *mesh;
    int ncolumns;
    frt_column *columns;
    bool has_checksums;
    stretch stretches[FRT_ELEMENT_SHAPES];
    int64_t totals[FRT_ELEMENT_SHAPES];
    size_t *starts; /* of each dataset in the file, and then its end */
    uint64_t *sums;
    frt_h5_frame frame; /* on rank 0 */
    hid_t *rooms;
    size_t front; /* the bytes ahead of all rooms */
    frt_arena arena;
} job;

static size_t width_of(const frt_column *column, frt_shape shape)
{
    return column->values.get ? (size_t)column->components * (size_t)column->points[shape] : 1;
}

static void own_row(const job *out, frt_shape shape, int64_t index, double *row)
{
    int64_t element = frt_selected(&out->stretches[shape].own, index);
    double *next = row + 1;
    row[0] = (double)out->mesh->blocks[shape].position[element];
    for (const frt_column *it = out->columns; it < out->columns + out->ncolumns; it++) {
        *next = row[0];
        if (it->values.get)
            it->values.get(it->values.context, shape, element, next);
        next += width_of(it, shape);
    }
}

/* Trading */

/* A rank's elements are in the order of the file, so those for each other rank lie together. */
static void count_by_rank(const job *out, frt_shape shape, int *counts)
{
    const frt_mesh_block *block = &out->mesh->blocks[shape];
    const stretch *it = &out->stretches[shape];
    for (int64_t i = 0; i < it->own.count; i++)
        counts[block->position[frt_selected(&it->own, i)] * frt_comm_size() / block->total]++;
}

static int by_position(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static frt_status deal_rows(job *out, frt_shape shape, const int *counts, frt_error *err)
{
    stretch *it = &out->stretches[shape];
    double *sent = NULL;
    frt_status st = FRT_ALLOC(sent, (size_t)it->own.count * it->width, err);
    if (st == FRT_OK)
        st = FRT_ARENA_ALLOC(&out->arena, it->rows, (size_t)it->count * it->width, err);
    st = frt_comm_agree(st, err);
#pragma omp parallel for if (it->own.count > 1024)
    for (int64_t i = 0; i < (st == FRT_OK ? it->own.count : 0); i++)
        own_row(out, shape, i, sent + (size_t)i * it->width);
    if (st == FRT_OK)
        st = frt_comm_deal(sent, counts, it->width * sizeof *sent, it->rows, err);
    if (st == FRT_OK)
        qsort(it->rows, (size_t)it->count, it->width * sizeof *sent, by_position);
    free(sent);
    return st;
}

static frt_status trade(job *out, frt_shape shape, frt_error *err)
{
    stretch *it = &out->stretches[shape];
    int ranks = frt_comm_size();
    int *counts = NULL;
    int64_t *received = NULL;
    frt_status st = FRT_ARENA_ALLOC(&out->arena, counts, ranks, err);
    if (st == FRT_OK)
        st = FRT_ARENA_ALLOC(&out->arena, received, ranks, err);
    FRT_TRY(frt_comm_agree(st, err));
    FRT_TRY(st);
    count_by_rank(out, shape, counts);
    for (int rank = 0; rank < ranks; rank++)
        received[rank] = counts[rank];
    frt_comm_reduce_int(received, ranks, FRT_COMM_SUM);
    it->count = received[frt_comm_rank()];
    out->totals[shape] = 0;
    for (int rank = 0; rank < ranks; rank++) {
        it->first += rank < frt_comm_rank() ? received[rank] : 0;
        out->totals[shape] += received[rank];
    }
    return deal_rows(out, shape, counts, err);
}

/* The rooms' values */

static size_t number_bytes(const frt_column *column)
{
    return column->values.get ? frt_real_bytes(column->precision) : sizeof(int64_t);
}

static void store(const frt_column *column, frt_shape shape, const double *values, void *to)
{
    const int *places = column->places[shape];
    size_t points = (size_t)column->points[shape];
    if (!column->values.get)
        memcpy(to, &(int64_t){(int64_t)*values}, sizeof(int64_t));
    for (size_t first = 0; column->values.get && first < width_of(column, shape); first += points)
        for (size_t p = 0; p < points; p++)
            frt_real_set(to, column->precision, first + p,
                         values[first + (places ? (size_t)places[p] : p)]);
}

/* Each column has a part of the piece's bytes, with room for doubles. */
static void write_piece(void *context, const frt_piece *piece, frt_shared_file *file)
{
    job *out = context;
    frt_shape shape = piece->shape;
    const stretch *own = &out->stretches[shape];
    size_t count = (size_t)piece->count;
    size_t first = (size_t)(own->first + piece->first);
    for (size_t i = 0; i < count; i++) {
        size_t index = (size_t)piece->first + i;
        if (!own->rows)
            own_row(out, shape, (int64_t)index, piece->row);
        const double *row = (own->rows ? own->rows + index * own->width : piece->row) + 1;
        double *part = piece->bytes;
        for (int c = 0; c < out->ncolumns; c++) {
            const frt_column *column = &out->columns[c];
            size_t width = width_of(column, shape);
            store(column, shape, row, (char *)part + i * width * number_bytes(column));
            uint64_t sum = frt_sum_values(row, (int64_t)((first + i) * width),
                                          out->has_checksums ? (int64_t)width : 0);
#pragma omp atomic
            out->sums[shape * out->ncolumns + c] += sum;
            row += width;
            part += count * width;
        }
    }
    const double *part = piece->bytes;
    for (int c = 0; c < out->ncolumns; c++) {
        size_t width = width_of(&out->columns[c], shape);
        size_t bytes = width * number_bytes(&out->columns[c]);
        frt_shared_write(file, out->starts[shape * out->ncolumns + c] + first * bytes, part,
                         count * bytes);
        part += count * width;
    }
}

/* The frame */

hid_t frt_add_column(const frt_file_plan *plan, frt_shape shape, int column, const char *name)
{
    const frt_column *it = &plan->columns[column];
    hsize_t size[3] = {(hsize_t)plan->rows[shape], (hsize_t)it->components,
                       (hsize_t)it->points[shape]};
    hid_t real = it->precision == FRT_F64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
    hid_t *room = &plan->rooms[shape * plan->ncolumns + column];
    *room = it->values.get ? frt_h5_add_room(plan->frame, name, real, 3, size)
                           : frt_h5_add_room(plan->frame, name, H5T_NATIVE_INT64, 1, size);
    return *room;
}

static int count_datasets(const job *out)
{
    return FRT_ELEMENT_SHAPES * out->ncolumns;
}

static void build(job *out, const frt_element_file *file, size_t block)
{
    frt_h5_frame *frame = &out->frame;
    frt_h5_frame_open(frame, block);
    file->describe(file->context,
                   &(frt_file_plan){frame, out->columns, out->ncolumns, out->totals, out->rooms});
    for (int i = 0; out->has_checksums && i <= count_datasets(out); i++) {
        hid_t owner = i < count_datasets(out) ? out->rooms[i] : frame->file;
        if (owner > 0)
            frt_h5_put(frame, owner, "checksum", H5T_NATIVE_UINT64, 0, NULL, &(uint64_t){0});
    }
}

/* A rehearsal finds how much room HDF5's records take. */
static frt_status make_frame(job *out, const frt_element_file *file, frt_error *err)
{
    frt_h5_frame *frame = &out->frame;
    frt_h5_reporting reporting = frt_h5_silence();
    build(out, file, 0);
    frt_h5_frame_close(frame);
    free(frame->image);
    build(out, file, frame->image_bytes + SPARE_BYTES);

    hsize_t bytes = 0;
    frame->failed |= H5Fget_filesize(frame->file, &bytes) < 0;
    out->front = out->starts[count_datasets(out)] = (size_t)bytes;
    for (int i = 0; i < count_datasets(out); i++) {
        haddr_t start = out->rooms[i] > 0 ? H5Dget_offset(out->rooms[i]) : bytes;
        frame->failed |= start == HADDR_UNDEF;
        out->starts[i] = (size_t)start;
        out->front = start < out->front ? (size_t)start : out->front;
    }
    frt_h5_restore(reporting);
    return frt_h5_frame_status(frame, err);
}

static void set_checksum(frt_h5_frame *frame, hid_t owner, uint64_t sum)
{
    hid_t attribute = H5Aopen(owner, "checksum", H5P_DEFAULT);
    frame->failed |= H5Awrite(attribute, H5T_NATIVE_UINT64, &sum) < 0;
    frt_h5_close(attribute);
}

static void set_checksums(job *out)
{
    for (int i = 0; i < count_datasets(out); i++)
        if (out->rooms[i] > 0)
            set_checksum(&out->frame, out->rooms[i], out->sums[i]);
    uint64_t sum = 0;
    out->frame.failed |= !frt_sum_attributes(out->frame.file, &sum);
    set_checksum(&out->frame, out->frame.file, sum);
}

static frt_status write_frame(void *context, frt_shared_file *file, frt_error *err)
{
    job *out = context;
    for (int i = 0; out->has_checksums && i < count_datasets(out); i++)
        out->sums[i] = frt_sum_over_ranks(out->sums[i]);
    if (frt_comm_rank() != 0)
        return FRT_OK;
    frt_h5_reporting reporting = frt_h5_silence();
    if (out->has_checksums)
        set_checksums(out);
    frt_h5_frame_close(&out->frame);
    frt_h5_restore(reporting);
    out->frame.failed |= out->frame.image_bytes > out->front;
    FRT_TRY(frt_h5_frame_status(&out->frame, err));
    frt_shared_write(file, 0, out->frame.image, out->frame.image_bytes);
    return FRT_OK;
}

static void release(void *context)
{
    job *out = context;
    if (!out)
        return;
    frt_h5_reporting reporting = frt_h5_silence();
    frt_h5_frame_close(&out->frame);
    frt_h5_restore(reporting);
    free(out->frame.image);
    frt_arena_free(&out->arena);
    free(out);
}

static frt_status prepare(const frt_element_file *file, frt_content *content, frt_error *err)
{
    job *out = NULL;
    FRT_TRY(FRT_ALLOC(out, 1, err));
    content->context = out;
    *out = (job){file->mesh, file->ncolumns, .has_checksums = file->has_checksums};
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->columns, out->ncolumns, err));
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->starts, count_datasets(out) + 1, err));
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->sums, count_datasets(out), err));
    FRT_TRY(FRT_ARENA_ALLOC(&out->arena, out->rooms, count_datasets(out), err));
    memcpy(out->columns, file->columns, (size_t)out->ncolumns * sizeof *out->columns);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        stretch *it = &out->stretches[shape];
        it->own = file->elements ? file->elements[shape]
                                 : (frt_selection){shape, file->mesh->blocks[shape].count, NULL};
        out->totals[shape] = it->count = it->own.count;
        it->width = 1;
        for (int c = 0; c < out->ncolumns; c++)
            it->width += width_of(&out->columns[c], shape);
        if (it->width > content->row_values)
            content->row_values = it->width;
    }
    content->element_bytes = content->row_values * sizeof(double);
    return FRT_OK;
}

static frt_status arrange(job *out, const frt_element_file *file, frt_content *content,
                          frt_error *err)
{
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        if (frt_comm_size() > 1 && out->mesh->blocks[shape].total > 0)
            FRT_TRY(trade(out, shape, err));
        content->counts[shape] = out->stretches[shape].count;
    }
    FRT_TRY(frt_comm_agree(frt_comm_rank() == 0 ? make_frame(out, file, err) : FRT_OK, err));
    frt_comm_broadcast(out->starts, (size_t)(count_datasets(out) + 1) * sizeof *out->starts, 0);
    content->bytes = out->starts[count_datasets(out)];
    return FRT_OK;
}

frt_status frt_element_file_start(frt_writing *writing, const char *path,
                                  const frt_element_file *file, frt_error *err)
{
    frt_content content = {.write = write_piece, .seal = write_frame, .release = release};
    frt_status st = frt_comm_agree(prepare(file, &content, err), err);
    if (st == FRT_OK)
        st = arrange(content.context, file, &content, err);
    if (st == FRT_OK)
        return frt_writing_add(writing, path, &content, err);
    release(content.context);
    return st;
}

#endif
