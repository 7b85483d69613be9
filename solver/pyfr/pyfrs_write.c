#include "solver/pyfr/pyfrs.h"

#ifdef FRT_HAVE_HDF5

#include "kernels/element/basis.h"
#include "solver/h5/element_file.h"
#include "solver/pyfr/records.h"

enum { VALUES, INDICES };

static void add_shape(const frt_pyfrs_content *content, const frt_file_plan *plan, frt_shape shape)
{
    const frt_element *element = &content->points[shape];
    int ndims = element->ndims;
    double points[3 * FRT_MAX_POINTS];
    for (int i = 0; i < element->nupts * ndims; i++)
        points[i] = element->upts[content->places[shape][i / ndims] * ndims + i % ndims];
    char stem[32];
    char name[48];
    frt_format(stem, sizeof stem, "%s/p%d-%s", content->prefix, element->order,
               frt_shape_name(shape));
    frt_h5_put(plan->frame, frt_add_column(plan, shape, VALUES, stem), "pts", H5T_NATIVE_DOUBLE, 2,
               (hsize_t[]){(hsize_t)element->nupts, (hsize_t)ndims}, points);
    frt_format(name, sizeof name, "%s-idxs", stem);
    if (content->elements)
        frt_add_column(plan, shape, INDICES, name);

    /* The rank that held each element. Nothing writes it, which leaves zeros. */
    frt_format(name, sizeof name, "%s-parts", stem);
    frt_h5_add_room(plan->frame, name, H5T_NATIVE_INT32, 1, &(hsize_t){(hsize_t)plan->rows[shape]});
}

static void describe(const void *context, const frt_file_plan *plan)
{
    const frt_pyfrs_content *content = context;
    frt_h5_frame *out = plan->frame;
    frt_native_begin(out, content->uuid);
    frt_h5_add_text(out, "config", content->config);
    frt_h5_add_text(out, "stats", content->stats);
    if (content->controller) {
        frt_h5_add_group(out, "intg");
        frt_h5_add_dataset(out, "intg/pi", H5T_NATIVE_DOUBLE, 1, &(hsize_t){2},
                           content->controller);
    }
    if (content->ncourses > 0)
        frt_h5_add_group(out, "bcs");
    for (int i = 0; i < content->ncourses; i++) {
        char name[FRT_COURSE_NAME_SIZE];
        frt_format(name, sizeof name, FRT_COURSE_NAME, content->courses[i].boundary);
        frt_add_records(out, name, frt_course_record_type(), 0, NULL, &content->courses[i]);
    }
    frt_h5_add_group(out, content->prefix);
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++)
        if (plan->rows[shape] > 0)
            add_shape(content, plan, shape);
}

frt_status frt_pyfrs_start(frt_writing *writing, const char *path, const frt_pyfrs_content *content,
                           frt_error *err)
{
    frt_column columns[2] = {{content->precision, content->nfields, .values = content->values}};
    for (int shape = 0; shape < FRT_ELEMENT_SHAPES; shape++) {
        columns[VALUES].points[shape] = content->points[shape].nupts;
        columns[VALUES].places[shape] = content->places[shape];
    }
    frt_element_file file = {.mesh = content->mesh,
                             .elements = content->elements,
                             .ncolumns = content->elements ? 2 : 1,
                             .columns = columns,
                             .describe = describe,
                             .context = content};
    return frt_element_file_start(writing, path, &file, err);
}

#else

frt_status frt_pyfrs_start(frt_writing *writing, const char *path, const frt_pyfrs_content *content,
                           frt_error *err)
{
    (void)writing, (void)content;
    return frt_pyfr_unbuilt(path, err);
}

#endif
