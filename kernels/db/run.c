#include "kernels/db/run.h"

#include "kernels/db/connection.h"
#include "kernels/db/rows.h"
#include "kernels/db/table.h"

static frt_status write_run(frt_db *db, const frt_db_run *run, frt_error *err)
{
    FRT_TRY(frt_db_execute(
        db, &frt_run_table,
        "DELETE FROM runs WHERE " FRT_SAME_KEY " AND plan = :plan AND solved = :solved", run, err));
    if (run->winner)
        FRT_TRY(frt_db_execute(db, &frt_run_table, "UPDATE runs SET winner = 0 WHERE " FRT_SAME_KEY,
                               run, err));
    FRT_TRY(frt_db_insert(db, &frt_run_table, "INSERT", run, err));
    frt_run_kernel_row row = {.run = frt_db_inserted_id(db)};
    for (int i = 0; i < run->nkernels; i++) {
        row.kernel = run->kernels[i];
        FRT_TRY(frt_db_insert(db, &frt_run_kernel_table, "INSERT", &row, err));
    }
    return FRT_OK;
}

frt_status frt_db_put_run(frt_db *db, const frt_db_run *run, frt_error *err)
{
    FRT_TRY(frt_db_begin(db, err));
    return frt_db_end(db, write_run(db, run, err), err);
}

static frt_status read_kernels(frt_db *db, frt_db_run *run, frt_arena *arena, frt_error *err)
{
    frt_run_kernel_row wanted = {.run = run->id};
    frt_run_kernel_row *rows = NULL;
    frt_db_run_kernel *kernels = NULL;
    FRT_TRY(frt_db_select(db, &frt_run_kernel_table, "WHERE run = :run ORDER BY rowid", &wanted,
                          arena, (void *)&rows, &run->nkernels, err));
    FRT_TRY(FRT_ARENA_ALLOC(arena, kernels, run->nkernels + 1, err));
    for (int i = 0; i < run->nkernels; i++)
        kernels[i] = rows[i].kernel;
    run->kernels = kernels;
    return FRT_OK;
}

frt_status frt_db_runs(frt_db *db, frt_arena *arena, frt_db_run **out, int *count, frt_error *err)
{
    FRT_TRY(frt_db_select(db, &frt_run_table,
                          "ORDER BY name, backend, hardware, threads, hash, precision DESC, "
                          "size_class, solved, seconds IS NULL, seconds, id",
                          NULL, arena, (void *)out, count, err));
    for (int i = 0; i < *count; i++)
        FRT_TRY(read_kernels(db, &(*out)[i], arena, err));
    return FRT_OK;
}
