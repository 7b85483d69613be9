/* frtune: tuned flux reconstruction kernels. */
#ifndef FRTUNE_H
#define FRTUNE_H

#define FRT_VERSION "0.1.0"

typedef enum frt_status {
    FRT_OK,
    FRT_UNFIT,   /* this variant does not suit this kernel or device; another may */
    FRT_EINPUT,  /* bad input or usage */
    FRT_EDEVICE, /* a device, its driver or its compiler failed or is missing */
    FRT_ENOMEM,  /* out of host or device memory */
    FRT_EIO,     /* a file could not be written */
    FRT_ERUN     /* the run itself failed: a wrong result, a NaN, an interrupt */
} frt_status;

/* Holds the place and the cause whenever a function returns anything but FRT_OK. */
typedef struct frt_error {
    char message[2048];
} frt_error;

typedef enum frt_precision { FRT_F64, FRT_F32 } frt_precision;

#endif
