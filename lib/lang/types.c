/* C's types, with the sizes that OpenCL gives them. */
#include <stdlib.h>

#include "lang/reader.h"

#define INTEGER(spelling, bytes, unsigned_) \
    { STENCIL_INTEGER_TYPE, spelling, bytes, bytes, .is_unsigned = (unsigned_) }
#define FLOATING(spelling, bytes) \
    { STENCIL_FLOATING_TYPE, spelling, bytes, .alignment = (bytes) }

const stencil_type stencil_void = {STENCIL_VOID_TYPE, .name = "void"};
const stencil_type stencil_bool = INTEGER("bool", 1, true);
const stencil_type stencil_char = INTEGER("signed char", 1, false);
const stencil_type stencil_uchar = INTEGER("uchar", 1, true);
const stencil_type stencil_short = INTEGER("short", 2, false);
const stencil_type stencil_ushort = INTEGER("ushort", 2, true);
const stencil_type stencil_int = INTEGER("int", 4, false);
const stencil_type stencil_uint = INTEGER("uint", 4, true);
const stencil_type stencil_int64 = INTEGER("long", 8, false);
const stencil_type stencil_uint64 = INTEGER("ulong", 8, true);
const stencil_type stencil_float = FLOATING("float", 4);
const stencil_type stencil_double = FLOATING("double", 8);

const stencil_type *stencil_type_of(const stencil_unit *unit, stencil_value_type type) {
    static const stencil_type reals[] = {FLOATING("real", 4), FLOATING("real", 8)};
    static const stencil_type wide = FLOATING("stencil_wide", 8);
    const stencil_type *const types[] = {&reals[unit->needs.setting.float64], &wide, &stencil_uchar, &stencil_int,
                                         &stencil_int64};
    return types[type];
}

const stencil_type *stencil_integer_type(int64_t size, bool is_unsigned) {
    static const stencil_type *const types[][2] = {[1] = {&stencil_char, &stencil_uchar},
                                                   [2] = {&stencil_short, &stencil_ushort},
                                                   [4] = {&stencil_int, &stencil_uint},
                                                   [8] = {&stencil_int64, &stencil_uint64}};
    return types[size][is_unsigned];
}

const stencil_type *stencil_type_provided(stencil_unit *unit, const char *name) {
    /* The first name of each also starts those of its vectors. */
    static const struct {
        const char *names;
        const stencil_type *type;
    } types[] = {{"char int8_t", &stencil_char},
                 {"uchar uint8_t", &stencil_uchar},
                 {"short int16_t", &stencil_short},
                 {"ushort uint16_t", &stencil_ushort},
                 {"int int32_t", &stencil_int},
                 {"uint uint32_t", &stencil_uint},
                 {"long int64_t ptrdiff_t intptr_t", &stencil_int64},
                 {"ulong uint64_t size_t uintptr_t", &stencil_uint64},
                 {"float", &stencil_float},
                 {"double", &stencil_double}};
    size_t stem = strcspn(name, "123468");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (stencil_is_among(name, types[i].names))
            return types[i].type;
        if (stem == strcspn(types[i].names, " ") && strncmp(name, types[i].names, stem) == 0 &&
            stencil_is_among(name + stem, "2 3 4 8 16"))
            return stencil_type_derive(unit, NULL, STENCIL_VECTOR_TYPE, types[i].type, strtol(name + stem, NULL, 10));
    }
    if (stencil_is_among(name, "bool _Bool"))
        return &stencil_bool;
    return strcmp(name, "real") == 0 ? stencil_real(unit) : strcmp(name, "void") == 0 ? &stencil_void : NULL;
}

stencil_type *stencil_type_derive(stencil_unit *unit, const stencil_token *place, stencil_type_kind kind,
                                  const stencil_type *element, int64_t length) {
    stencil_type *type = stencil_unit_allocate(unit, sizeof *type);
    *type = (stencil_type){kind, .size = 8, .alignment = 8, .element = element, .length = length};
    type->depth = element->depth + 1;
    if (type->depth > STENCIL_DEEPEST_NESTING)
        stencil_refuse(unit, place, "this type is nested over %d deep", STENCIL_DEEPEST_NESTING);
    if (kind == STENCIL_VECTOR_TYPE) {
        type->name = stencil_unit_format(unit, "%s%d", element == &stencil_char ? "char" : element->name, (int)length);
        type->size = type->alignment = element->size * (length == 3 ? 4 : length);
    } else if (kind == STENCIL_ARRAY_TYPE) {
        if (element->size == 0)
            stencil_refuse(unit, place, "the elements of an array must have a known size");
        if (length > STENCIL_LARGEST_TYPE / element->size)
            stencil_refuse(unit, place, "an array of %lld takes over %d MiB: keep so many values in a field",
                           (long long)length, STENCIL_LARGEST_TYPE >> 20);
        type->size = length * element->size;
        type->alignment = element->alignment;
    }
    return type;
}

bool stencil_type_equal(const stencil_type *a, const stencil_type *b) {
    if (a->kind != b->kind || a->kind == STENCIL_INTEGER_TYPE || a->kind == STENCIL_RECORD_TYPE)
        return a == b;
    return a->element
               ? a->length == b->length && a->to_table == b->to_table && stencil_type_equal(a->element, b->element)
               : a->size == b->size;
}

const stencil_type *stencil_type_common(const stencil_type *a, const stencil_type *b) {
    if (a->kind != b->kind)
        return a->kind > b->kind ? a : b;
    const stencil_type *larger = a->size > b->size || (a->size == b->size && !b->is_unsigned) ? a : b;
    return stencil_is_integer(larger) && larger->size < stencil_int.size ? &stencil_int : larger;
}

const char *stencil_type_noun(const stencil_type *type) {
    static const char *const nouns[] = {"nothing",   "a whole number", "a real",  "a vector",
                                        "a pointer", "an array",       "a struct"};
    return type->is_union ? "a union" : nouns[type->kind];
}
