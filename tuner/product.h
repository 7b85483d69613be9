/* The description of C = alpha A B + beta C, from lua/kernels/product.lua. */
#ifndef FRT_TUNER_PRODUCT_H
#define FRT_TUNER_PRODUCT_H

#include "kernels/describe/description.h"

/* The graph's operands. */
enum { FRT_PRODUCT_B, FRT_PRODUCT_C };

/* An alpha other than 1, and a beta other than 0 and 1, become scalars of the graph that hold
   these values. So frt_binding_start passes them on, and all such values share one tuning. */
typedef struct frt_product_problem {
    const char *name;
    const frt_matrix *matrix; /* copied */
    double alpha, beta;       /* with beta = 0, C is never read */
    int lanes;                /* 0 is row-major: see frt_field_index */
} frt_product_problem;

/* What an operator's kernel is called: its file's name without folder or suffix, cut to fit. */
void frt_product_name(const char *name_or_path, char name[FRT_NAME_SIZE]);

/* Every variant is right for any pointers, any ld and any number of columns. In Lua, the same
   kernel is require("kernels.product") { name =, matrix =, alpha =, beta =, lanes = }. */
frt_status frt_product_describe(lua_State *lua, const frt_product_problem *problem,
                                const frt_device_info *device, frt_precision precision,
                                frt_description *out, frt_error *err);

#endif
