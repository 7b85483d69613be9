/* NumPy's .npy files, versions 1 to 3: a short Python dictionary, then the raw values. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "kernels/element/matrix_formats.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_SIZE = 6, LONGEST_HEADER = 4096, ALIGNMENT = 64 };

static const bool HOST_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

typedef struct layout {
    char kind; /* f, i, u or b */
    int size;  /* bytes to a value */
    bool big_endian, fortran_order;
    int64_t rows, cols;
    size_t offset; /* of the values */
} layout;

static uint64_t load_bits(const char *bytes, int size, bool big_endian)
{
    uint64_t bits = 0;
    if (size == sizeof bits && big_endian == HOST_IS_BIG_ENDIAN) {
        memcpy(&bits, bytes, sizeof bits);
        return bits;
    }
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
    return bits;
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        magnitude = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

static double load_value(const char *bytes, const layout *type)
{
    uint64_t bits = load_bits(bytes, type->size, type->big_endian);
    if (type->kind == 'f' && type->size == 8) {
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (type->kind == 'f' && type->size == 4) {
        uint32_t narrow = (uint32_t)bits;
        float value = 0;
        memcpy(&value, &narrow, sizeof value);
        return value;
    }
    if (type->kind == 'f')
        return from_half(bits);
    uint64_t sign = (uint64_t)1 << (8 * type->size - 1);
    if (type->kind == 'i' && (bits & sign))
        return -(double)((~bits & (sign - 1)) + 1);
    return (double)bits;
}

/* The text of a key's value, or "" if the key is missing. */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\" ");
    return *at == ':' ? at + 1 + strspn(at + 1, " ") : "";
}

static frt_status read_type(const char *header, layout *out, frt_error *err)
{
    static const char *const TYPES[] = {"f8", "f4", "f2", "i8", "i4", "i2",
                                        "i1", "u8", "u4", "u2", "u1", "b1"};
    const char *text = find_value(header, "descr");
    if (*text != '\'' && *text != '"')
        return frt_fail(err, FRT_EINPUT, "the header gives no plain type of number");
    text++;
    out->big_endian = *text == '>' || (*text != '<' && HOST_IS_BIG_ENDIAN);
    const char *code = text + strspn(text, "<>=|");
    for (int i = 0; i < FRT_COUNT(TYPES); i++) {
        if (strcspn(code, "'\"") == 2 && strncmp(code, TYPES[i], 2) == 0) {
            out->kind = code[0];
            out->size = code[1] - '0';
            return FRT_OK;
        }
    }
    return frt_fail(err, FRT_EINPUT,
                    "values of type '%.*s' are not supported, only integers and floats of up to 64 "
                    "bits",
                    (int)strcspn(text, "'\"\n"), text);
}

static frt_status read_shape(const char *header, layout *out, frt_error *err)
{
    const char *at = find_value(header, "shape");
    if (*at != '(')
        return frt_fail(err, FRT_EINPUT, "the header gives no shape");
    int64_t sides[2] = {1, 1};
    int ndims = 0;
    for (at += 1 + strspn(at + 1, " "); *at != ')'; ndims++) {
        char *end = NULL;
        int64_t side = strtoll(at, &end, 10);
        if (end == at)
            return frt_fail(err, FRT_EINPUT, "the header's shape is damaged");
        if (ndims < 2)
            sides[ndims] = side;
        at = end + strspn(end, "L, "); /* Python 2 wrote 3L */
    }
    if (ndims < 1 || ndims > 2)
        return frt_fail(err, FRT_EINPUT, "the array has %d dimensions; a matrix has 1 or 2", ndims);
    out->rows = sides[0];
    out->cols = sides[1];
    return FRT_OK;
}

static frt_status read_header(const frt_matrix_source *source, layout *out, frt_error *err)
{
    if (source->count < MAGIC_SIZE + 6)
        return frt_fail(err, FRT_EINPUT, "the file is cut off in its header");
    int version = (unsigned char)source->bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return frt_fail(err, FRT_EINPUT, ".npy version %d is not supported, only 1 to 3", version);
    int length_size = version == 1 ? 2 : 4;
    size_t start = MAGIC_SIZE + 2 + (size_t)length_size;
    size_t length = load_bits(source->bytes + MAGIC_SIZE + 2, length_size, false);
    if (length > source->count - start)
        return frt_fail(err, FRT_EINPUT, "the file is cut off in its header");
    out->offset = start + length;

    char header[LONGEST_HEADER] = {0}; /* anything longer is padding, or not a matrix */
    memcpy(header, source->bytes + start, length < sizeof header ? length : sizeof header - 1);
    FRT_TRY(read_type(header, out, err));
    const char *order = find_value(header, "fortran_order");
    out->fortran_order = strncmp(order, "True", 4) == 0;
    if (!out->fortran_order && strncmp(order, "False", 5) != 0)
        return frt_fail(err, FRT_EINPUT, "the header gives no fortran_order");
    return read_shape(header, out, err);
}

static frt_status read_values(const frt_matrix_source *source, const layout *type, frt_matrix *out,
                              frt_error *err)
{
    size_t row_step = (size_t)type->size * (type->fortran_order ? 1 : (size_t)type->cols);
    size_t col_step = (size_t)type->size * (type->fortran_order ? (size_t)type->rows : 1);
    for (int row = 0; row < out->rows; row++) {
        const char *bytes = source->bytes + type->offset + row * row_step;
        for (int col = 0; col < out->cols; col++) {
            double value = load_value(bytes + col * col_step, type);
            if (source->use == FRT_AS_OPERATOR && !isfinite(value))
                return frt_fail(err, FRT_EINPUT,
                                "entry [%d, %d] is not finite, as an operator's entries must be",
                                row, col);
            *frt_matrix_at(out, row, col) = value;
        }
    }
    return FRT_OK;
}

static frt_status read_matrix(const frt_matrix_source *source, frt_matrix *out, frt_error *err)
{
    layout type = {0};
    FRT_TRY(read_header(source, &type, err));
    FRT_TRY(frt_matrix_check_size(source, type.rows, type.cols, err));
    size_t needed = (size_t)(type.rows * type.cols) * (size_t)type.size;
    size_t held = source->count - type.offset;
    if (held != needed)
        return frt_fail(err, FRT_EINPUT,
                        "the file is %s: %" PRId64 " x %" PRId64
                        " values take %zu bytes, and it has %zu",
                        held < needed ? "cut off" : "too long", type.rows, type.cols, needed, held);
    FRT_TRY(frt_matrix_create((int)type.rows, (int)type.cols, out, err));
    return read_values(source, &type, out, err);
}

bool frt_npy_recognise(const frt_matrix_source *source)
{
    return source->count >= MAGIC_SIZE && memcmp(source->bytes, MAGIC, MAGIC_SIZE) == 0;
}

frt_status frt_npy_parse(const frt_matrix_source *source, frt_matrix *out, frt_error *err)
{
    frt_status st = read_matrix(source, out, err);
    if (st != FRT_OK)
        frt_error_prefix(err, "%s", source->path);
    return st;
}

void frt_npy_format(const frt_matrix *matrix, frt_precision precision, frt_text *out)
{
    enum { PREFIX = MAGIC_SIZE + 4, HEADER = 2 * ALIGNMENT - PREFIX };
    char dictionary[HEADER];
    frt_format(dictionary, sizeof dictionary,
               "{'descr': '%cf%zu', 'fortran_order': False, 'shape': (%d, %d), }",
               HOST_IS_BIG_ENDIAN ? '>' : '<', frt_real_bytes(precision), matrix->rows,
               matrix->cols);
    const unsigned char version_and_length[] = {1, 0, HEADER, 0};
    frt_text_bytes(out, MAGIC, MAGIC_SIZE);
    frt_text_bytes(out, version_and_length, sizeof version_and_length);
    frt_text_add(out, "%-*s\n", HEADER - 1, dictionary);

    size_t count = (size_t)matrix->rows * (size_t)matrix->cols;
    if (precision == FRT_F64) {
        frt_text_bytes(out, matrix->values, count * sizeof(double));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        float value = (float)matrix->values[i];
        frt_text_bytes(out, &value, sizeof value);
    }
}
