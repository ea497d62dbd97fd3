/* The names in a solver's program. */
#include "codegen/page.h"

#include <string.h>

#include "codegen/print.h"

static const char *find_name(const stencil_model *model, int array) {
    const stencil_draft *all = model->code ? stencil_code_all_operands(model->code) : NULL;
    for (int f = 0; all && f < all->operand_count; f++)
        if (model->field_arrays[f] == array)
            return all->operands[f].name;
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        for (int b = 0; b < STENCIL_MAX_BINDINGS; b++)
            if (update->bindings[b].name && update->bindings[b].array == array)
                return update->bindings[b].name;
    return model->arrays[array].name ? model->arrays[array].name : "array";
}

stencil_phrase stencil_array_tag(const stencil_model *model, int array) {
    return stencil_phrase_format("%s_%d", stencil_print_name(find_name(model, array)).text, array);
}

void stencil_page_add(const stencil_page *page, int array, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    page->out->failed |= stencil_format_list(text, sizeof text, format, arguments) >= (int)sizeof text;
    va_end(arguments);
    stencil_phrase tag = stencil_array_tag(page->model, array);
    for (const char *at = text; *at;) {
        int length = (int)strcspn(at, "@");
        stencil_text_add(page->out, "%.*s%s", length, at, at[length] ? tag.text : "");
        at += length + (at[length] != 0);
    }
}

const char *stencil_level_name(const stencil_page *page, int array, int level) {
    static const char *const names[] = {"now", "prev", "next"};
    bool two = stencil_plan_levels(page->plan, &page->model->arrays[array]) == 2;
    return names[two && level == STENCIL_PREVIOUS ? STENCIL_SPARE : level];
}
