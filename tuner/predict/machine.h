/* The device that a prediction is for, with its ceilings and its time model. */
#ifndef FRT_PREDICT_MACHINE_H
#define FRT_PREDICT_MACHINE_H

#include "models/time_model.h"

/* The first that is not NULL decides. With none, it is the fastest device present. */
typedef struct frt_machine_request {
    const char *ceilings; /* a Lua file */
    const char *hardware; /* part of the name of a device in the database */
    const char *device; /* as --device has it. If it is not here, the database's one of its kind */
    int threads;        /* picks among a cpu's thread counts in the database; 0 is the most */
} frt_machine_request;

/* Starts as {0}. Free it whatever the status. */
typedef struct frt_machine {
    frt_device *device;
    const char *source; /* "this machine", "the database" or "a table" */
    frt_calibration calibration;
    frt_time_model *model;
} frt_machine;

/* A device of this machine that has no calibration gets the quick one. */
frt_status frt_machine_open(frt_machine *machine, frt_db *db, const frt_machine_request *request,
                            frt_error *err);

/* The cpu to compare with: the database's with most threads, or else this machine's if it has been
   calibrated. `hardware` may narrow the choice, or be NULL. FRT_UNFIT if there is none. */
frt_status frt_machine_open_cpu(frt_machine *machine, frt_db *db, const char *hardware,
                                frt_error *err);

void frt_machine_free(frt_machine *machine);

#endif
