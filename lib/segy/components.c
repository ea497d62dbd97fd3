#include "segy/components.h"

#include <inttypes.h>

#include "base/error.h"

enum { SEISMIC = 1, LAST_CODE = 41 };

/* Codes 2 to 10 are dead and dummy traces, timing and signatures, and 18 to 22 are a vibrator's own signals. Those of
 * sensors are 11 to 17, and in revision 2 from 27. Any other counts as plain seismic data. */
static int component_of(int code) {
    if ((code >= 2 && code <= 10) || (code >= 18 && code <= 22))
        return 0;
    return (code >= 11 && code <= 17) || (code >= 27 && code <= LAST_CODE) ? code : SEISMIC;
}

static stencil_phrase list(const bool present[LAST_CODE + 1]) {
    static const char *const names[LAST_CODE + 1] = {[SEISMIC] = "seismic", [11] = "pressure", "vertical",
                                                     "crossline",           "inline",          "rotated_vertical",
                                                     "transverse",          "radial"};
    stencil_phrase text = {""};
    for (int code = 1; code <= LAST_CODE; code++)
        if (present[code])
            text = stencil_phrase_format("%s%s%d (%s)", text.text, *text.text ? ", " : "", code,
                                         names[code] ? names[code] : "other");
    return text;
}

stencil_status stencil_segy_component_keep(const stencil_segy_input *input, int64_t component,
                                           stencil_segy_header *headers, int64_t *count) {
    bool present[LAST_CODE + 1] = {false};
    int kinds = 0;
    *count = 0;
    for (int i = 0; i < input->traces; i++) {
        int own = component_of(headers[i].kind);
        kinds += own && !present[own];
        present[own] = true;
        if (component > 0 ? own == component || headers[i].kind == component : own != 0)
            headers[(*count)++] = headers[i];
    }
    if (!*count && !kinds)
        return stencil_fail(STENCIL_INVALID, "%s has only dead, dummy and auxiliary traces, by bytes 29-30",
                            input->path);
    if (!*count)
        return stencil_fail(STENCIL_INVALID, "%s has no component %" PRId64 ": by bytes 29-30, it has %s", input->path,
                            component, list(present).text);
    if (!component && kinds > 1)
        return stencil_fail(STENCIL_INVALID, "%s mixes the components %s, by bytes 29-30: choose one with component",
                            input->path, list(present).text);
    return STENCIL_OK;
}
