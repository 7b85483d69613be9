/* Arithmetic and addresses, with what is known folded away. */
#include <limits.h>

#include "kernels/schedule/build.h"

static frt_type scalar(frt_kind kind)
{
    return (frt_type){.kind = kind, .width = 1};
}

static frt_ref whole(frt_schedule *s, frt_kind kind, int64_t number)
{
    if (number < INT_MIN || number > INT_MAX)
        kind = FRT_INDEX;
    return frt_state(s, (frt_statement){FRT_OP_CONSTANT, scalar(kind), .number = number});
}

frt_ref frt_int(frt_schedule *s, int64_t number)
{
    return whole(s, FRT_INT, number);
}

frt_ref frt_real(frt_schedule *s, double value)
{
    double rounded = s->graph->precision == FRT_F32 ? (float)value : value;
    return frt_state(s, (frt_statement){FRT_OP_CONSTANT, frt_reals(1), .real = rounded});
}

static bool is_whole_constant(const frt_schedule *s, frt_ref value)
{
    return s->statements[value].code == FRT_OP_CONSTANT && frt_is_whole(frt_type_of(s, value));
}

bool frt_is_int(const frt_schedule *s, frt_ref value, int64_t number)
{
    return is_whole_constant(s, value) && s->statements[value].number == number;
}

frt_ref frt_lanes(frt_schedule *s, const frt_ref *lanes, int width)
{
    const frt_statement *first = &s->statements[lanes[0]];
    bool is_splat = true, is_whole_value = first->code == FRT_LANE;
    for (int i = 0; i < width; i++) {
        const frt_statement *it = &s->statements[lanes[i]];
        is_splat &= lanes[i] == lanes[0];
        is_whole_value = is_whole_value && it->code == FRT_LANE && it->number == i &&
                         it->args[0] == first->args[0];
    }
    if (width == 1)
        return lanes[0];
    if (is_whole_value && frt_type_of(s, first->args[0]).width == width)
        return first->args[0];
    frt_type type = {first->type.kind, .width = (uint8_t)width};
    return frt_state(s,
                     (frt_statement){FRT_PACK, type, .args = lanes, .nargs = is_splat ? 1 : width});
}

frt_ref frt_splat(frt_schedule *s, frt_ref value, int width)
{
    frt_type type = frt_type_of(s, value);
    if (type.width >= width)
        return value;
    type.width = (uint8_t)width;
    return frt_state(s, (frt_statement){FRT_PACK, type, FRT_ARGS(value)});
}

frt_ref frt_lane(frt_schedule *s, frt_ref value, int lane)
{
    const frt_statement *it = &s->statements[value];
    if (it->type.width == 1)
        return value;
    if (it->code == FRT_PACK)
        return it->args[it->nargs > 1 ? lane : 0];
    return frt_state(
        s, (frt_statement){FRT_LANE, scalar(it->type.kind), FRT_ARGS(value), .number = lane});
}

/* A GPU has no arithmetic on packs, so there it goes lane by lane. */
static frt_ref operate(frt_schedule *s, int code, frt_type type, const frt_ref *args, int nargs)
{
    frt_ref own[3] = {0}, lanes[FRT_MOST_LANES];
    int width = 1;
    for (int i = 0; i < nargs; i++)
        width = frt_type_of(s, args[i]).width > width ? frt_type_of(s, args[i]).width : width;
    bool by_lane = s->device->language != FRT_C;
    type.width = by_lane ? 1 : (uint8_t)width;
    for (int lane = 0; lane < width / type.width; lane++) {
        for (int i = 0; i < nargs; i++) {
            bool is_choice = code == FRT_OP_SELECT && i == 0;
            own[i] =
                by_lane ? frt_lane(s, args[i], lane) : frt_splat(s, args[i], is_choice ? 1 : width);
        }
        lanes[lane] = frt_state(s, (frt_statement){code, type, .args = own, .nargs = nargs});
    }
    return by_lane ? frt_lanes(s, lanes, width) : lanes[0];
}

frt_ref frt_unary(frt_schedule *s, int code, frt_ref a)
{
    if (code == FRT_ANY && frt_type_of(s, a).width == 1)
        return a;
    if (code == FRT_ANY)
        return frt_state(s, (frt_statement){FRT_ANY, scalar(FRT_TRUTH), FRT_ARGS(a)});
    return operate(s, code, code == FRT_IS_BLANK ? scalar(FRT_TRUTH) : frt_type_of(s, a), &a, 1);
}

int64_t frt_whole_result(int code, int64_t a, int64_t b)
{
    switch (code) {
    case FRT_OP_ADD:
        return (int64_t)((uint64_t)a + (uint64_t)b);
    case FRT_OP_SUB:
        return (int64_t)((uint64_t)a - (uint64_t)b);
    case FRT_OP_MUL:
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case FRT_OP_DIV:
        return b > 0 ? a / b : 0;
    case FRT_MOD:
        return b > 0 ? a % b : 0;
    case FRT_OP_MIN:
        return a < b ? a : b;
    case FRT_OP_MAX:
        return a > b ? a : b;
    case FRT_OP_LT:
        return a < b;
    case FRT_OP_LE:
        return a <= b;
    case FRT_AND:
        return a & b;
    case FRT_OR:
        return a | b;
    case FRT_XOR:
        return a ^ b;
    case FRT_SHIFT_RIGHT:
        return a >> (b & 63);
    case FRT_EQUAL:
        return a == b;
    default:
        return a != b;
    }
}

/* The result of an operation on whole numbers, if that needs no statement; or else 0. */
static frt_ref fold(frt_schedule *s, int code, frt_kind kind, frt_ref a, frt_ref b)
{
    if (is_whole_constant(s, a) && is_whole_constant(s, b))
        return whole(s, kind,
                     frt_whole_result(code, s->statements[a].number, s->statements[b].number));
    bool adds = code == FRT_OP_ADD || code == FRT_OR || code == FRT_XOR;
    if (frt_is_int(s, a, 0) && adds)
        return frt_convert(s, kind, b);
    if ((frt_is_int(s, b, 0) && (adds || code == FRT_OP_SUB || code == FRT_SHIFT_RIGHT)) ||
        (frt_is_int(s, b, 1) && (code == FRT_OP_MUL || code == FRT_OP_DIV)))
        return frt_convert(s, kind, a);
    if ((code == FRT_OP_MUL && (frt_is_int(s, a, 0) || frt_is_int(s, b, 0))) ||
        (code == FRT_MOD && frt_is_int(s, b, 1)))
        return whole(s, kind, 0);
    /* What is known moves outward, to end as an offset in an address. */
    const frt_statement *sum = &s->statements[a];
    if (code == FRT_OP_MUL && is_whole_constant(s, b) && sum->code == FRT_OP_ADD &&
        is_whole_constant(s, sum->args[1])) {
        frt_ref known = sum->args[1], rest = frt_mul(s, sum->args[0], b);
        return frt_add(s, rest, frt_mul(s, known, b));
    }
    return 0;
}

frt_ref frt_binary_op(frt_schedule *s, int code, frt_ref a, frt_ref b)
{
    frt_type left = frt_type_of(s, a), right = frt_type_of(s, b);
    frt_kind kind = left.kind > right.kind ? left.kind : right.kind;
    if (code == FRT_OP_LT || code == FRT_OP_LE || code == FRT_EQUAL || code == FRT_UNEQUAL)
        kind = FRT_TRUTH;
    frt_ref folded = frt_is_whole(left) ? fold(s, code, kind, a, b) : 0;
    return folded ? folded : operate(s, code, scalar(kind), (frt_ref[]){a, b}, 2);
}

frt_ref frt_select(frt_schedule *s, frt_ref truth, frt_ref a, frt_ref b)
{
    if (a == b || is_whole_constant(s, truth))
        return frt_is_int(s, truth, 0) ? b : a;
    frt_type type = frt_type_of(s, frt_type_of(s, a).kind > frt_type_of(s, b).kind ? a : b);
    return operate(s, FRT_OP_SELECT, type, (frt_ref[]){truth, a, b}, 3);
}

frt_ref frt_both(frt_schedule *s, frt_ref a, frt_ref b)
{
    a = frt_is_int(s, a, 1) ? 0 : a;
    b = frt_is_int(s, b, 1) ? 0 : b;
    return a && b ? frt_binary_op(s, FRT_AND, a, b) : a + b;
}

frt_ref frt_convert(frt_schedule *s, frt_kind kind, frt_ref value)
{
    frt_type type = frt_type_of(s, value);
    bool are_one = type.kind >= FRT_REAL && kind >= FRT_REAL && s->graph->precision == FRT_F64;
    if (type.memory == FRT_REGISTERS && (type.kind == kind || are_one))
        return value;
    if (is_whole_constant(s, value) && kind < FRT_REAL)
        return whole(s, kind, s->statements[value].number);
    return operate(s, FRT_CONVERT, scalar(kind), &value, 1);
}

frt_ref frt_opaque(frt_schedule *s, frt_ref value)
{
    return frt_state(s, (frt_statement){FRT_OPAQUE, frt_type_of(s, value), FRT_ARGS(value)});
}

frt_ref frt_term(frt_schedule *s, frt_ref sum, frt_ref coefficient, frt_ref x)
{
    const frt_statement *it = &s->statements[coefficient];
    double known = it->code == FRT_OP_CONSTANT ? it->real : 2;
    if (known == 0)
        return sum;
    if (known == -1 && sum)
        return frt_sub(s, sum, x);
    frt_ref product = known == 1 ? x : frt_mul(s, coefficient, x);
    return sum ? frt_add(s, sum, product) : product;
}

static frt_ref wide_pack(frt_schedule *s, const frt_ref *values, int count)
{
    frt_ref lanes[4];
    for (int i = 0; i < count; i++)
        lanes[i] = frt_convert(s, FRT_DOUBLE, values[i] ? values[i] : frt_real(s, 0));
    return frt_lanes(s, lanes, count);
}

void frt_multiply_tile(frt_schedule *s, int rows, int depth, const frt_ref *a, const frt_ref *b,
                       frt_ref *c)
{
    frt_ref args[3] = {wide_pack(s, c, 2 * rows)};
    args[1] = wide_pack(s, a, rows * depth);
    args[2] = wide_pack(s, b, depth);
    frt_ref sums =
        frt_state(s, (frt_statement){FRT_TILE, frt_type_of(s, args[0]), .args = args, .nargs = 3});
    for (int i = 0; i < 2 * rows; i++)
        c[i] = frt_lane(s, sums, i);
}

/* An address as one that was computed, and a number of values past that. */
static frt_ref split_address(const frt_schedule *s, frt_ref address, int64_t *offset)
{
    const frt_statement *it = &s->statements[address];
    bool has_offset = it->code == FRT_AT && is_whole_constant(s, it->args[1]);
    *offset = has_offset ? s->statements[it->args[1]].number : 0;
    return has_offset ? it->args[0] : address;
}

static frt_ref advance(frt_schedule *s, frt_ref address, frt_ref index)
{
    if (frt_is_int(s, index, 0))
        return address;
    return frt_state(s, (frt_statement){FRT_AT, frt_type_of(s, address), FRT_ARGS(address, index)});
}

/* Known offsets are added last, so that they end in the instructions that load and store. */
frt_ref frt_at(frt_schedule *s, frt_ref address, frt_ref index)
{
    int64_t offset = 0;
    address = split_address(s, address, &offset);
    for (const frt_statement *it = &s->statements[index];
         it->code == FRT_OP_ADD && is_whole_constant(s, it->args[1]); it = &s->statements[index]) {
        offset += s->statements[it->args[1]].number;
        index = it->args[0];
    }
    if (is_whole_constant(s, index))
        offset += s->statements[index].number;
    else
        address = advance(s, address, index);
    return advance(s, address, frt_int(s, offset));
}

frt_ref frt_load(frt_schedule *s, frt_ref address, frt_way way)
{
    frt_statement it = {FRT_LOAD, scalar(frt_type_of(s, address).kind), .hint = way.hint};
    frt_ref args[] = {split_address(s, address, &it.number), frt_both(s, way.when, 0)};
    it.type.width = way.width > 1 ? (uint8_t)way.width : 1;
    it.args = args;
    it.nargs = 2;
    return frt_state(s, it);
}

void frt_write(frt_schedule *s, frt_ref address, frt_ref value, frt_way way)
{
    int64_t offset = 0;
    address = split_address(s, address, &offset);
    value = frt_splat(s, value, way.width);
    frt_state(s, (frt_statement){FRT_STORE, FRT_ARGS(address, value, frt_both(s, way.when, 0)),
                                 .hint = way.hint, .number = offset});
}

void frt_prefetch(frt_schedule *s, frt_ref address, int level)
{
    int64_t offset = 0;
    address = split_address(s, address, &offset);
    frt_state(s, (frt_statement){FRT_PREFETCH, FRT_ARGS(address), .hint = level, .number = offset});
}

static frt_ref look_up(frt_schedule *s, frt_role table, int start, frt_ref index)
{
    frt_ref first = frt_past(s, frt_formal_of(s, table, 0), start);
    return frt_load(s, frt_at(s, first, index), (frt_way){0});
}

frt_ref frt_index_at(frt_schedule *s, int start, frt_ref index)
{
    return look_up(s, FRT_INDICES, start, index);
}

frt_ref frt_coef_at(frt_schedule *s, int start, frt_ref index)
{
    return look_up(s, FRT_COEFS, start, index);
}

frt_ref frt_element_offset(frt_schedule *s, int operand, frt_ref element)
{
    const frt_operand *field = &s->graph->operands[operand];
    int lanes = s->graph->lanes;
    if (lanes == 0)
        return element;
    return frt_scaled(s, frt_by(s, element, FRT_OP_DIV, lanes),
                      (int64_t)lanes * field->points * field->components,
                      frt_by(s, element, FRT_MOD, lanes));
}

frt_ref frt_row_stride(frt_schedule *s, int operand)
{
    int lanes = s->graph->lanes;
    return lanes == 0 ? frt_formal_of(s, FRT_LD, operand) : frt_int(s, lanes);
}
