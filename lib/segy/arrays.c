#include "segy/arrays.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/options.h"

stencil_status stencil_segy_check_ndim(int ndim) {
    if (ndim != 2 && ndim != 3)
        return stencil_fail(STENCIL_INVALID, "ndim is %d: SEG-Y holds 2 axes (x, depth) or 3 (x, y, depth)", ndim);
    return STENCIL_OK;
}

stencil_status stencil_segy_check_room(const void *output, uint64_t bytes, int64_t count, size_t each) {
    if (!output)
        return stencil_fail(STENCIL_INVALID, "the output is NULL");
    if (bytes != (uint64_t)count * each)
        return stencil_fail(STENCIL_INVALID, "the output has %" PRIu64 " bytes, but %" PRId64 " values take %" PRIu64,
                            bytes, count, (uint64_t)count * each);
    return STENCIL_OK;
}

stencil_status stencil_segy_view(const stencil_array *theirs, const char *name, int ndim, const int64_t shape[3],
                                 stencil_dtype dtype, stencil_view *view) {
    stencil_array array;
    if (!theirs)
        return stencil_fail(STENCIL_INVALID, "%s is missing", name);
    STENCIL_TRY(stencil_options_read(theirs, &array, sizeof array, name));
    if (array.field)
        return stencil_fail(STENCIL_INVALID, "%s is a field: read it into memory first", name);
    STENCIL_TRY(stencil_view_of_array(&array, name, ndim, shape, view));
    stencil_status status = stencil_view_check(view, name, STENCIL_FINITE, STENCIL_F64, NULL);
    if (status == STENCIL_OK && dtype == STENCIL_F32 && view->dtype == STENCIL_F64 &&
        stencil_view_check(view, name, STENCIL_FINITE, dtype, NULL) != STENCIL_OK)
        return stencil_fail(STENCIL_INVALID, "%s has values too large for the file's float32: scale them down", name);
    return status;
}
