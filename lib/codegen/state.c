/* Prints a kernel's arguments, and the part of its state that holds the arrays. */
#include "codegen/page.h"

bool stencil_page_is_uniform(const stencil_page *page, int array) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    return (page->plan->rereads || stencil_model_streams(page->model)) && spec->axes == 0 && !spec->components;
}

bool stencil_page_is_scaled(const stencil_page *page, int array) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    return spec->dtype == STENCIL_F16 ||
           (stencil_model_has_unit(page->model) && spec->role != STENCIL_COEFFICIENT && !spec->recording);
}

static bool is_constant(const stencil_page *page, int array) {
    return page->model->arrays[array].role == STENCIL_COEFFICIENT;
}

static stencil_phrase pointer_to(const stencil_page *page, int array) {
    return stencil_phrase_format("STENCIL_GLOBAL %s%s *", is_constant(page, array) ? "const " : "",
                                 stencil_dtype_spelling(page->model->arrays[array].dtype));
}

static void declare_image(const stencil_page *page, const stencil_argument *argument, bool typed) {
    const char *level = stencil_level_name(page, argument->array, argument->level);
    bool writes = argument->level > page->model->arrays[argument->array].usage.remembered;
    if (argument->kind == STENCIL_WHOLE_ARGUMENT)
        stencil_page_add(page, argument->array, "%sstencil_image_@", typed ? "STENCIL_WHOLE_IMAGE " : "");
    else
        stencil_page_add(page, argument->array, "%sstencil_image_%s_@",
                         !typed   ? ""
                         : writes ? "STENCIL_WRITTEN_IMAGE "
                                  : "STENCIL_READ_IMAGE ",
                         level);
}

static void declare(const stencil_page *page, const stencil_argument *argument) {
    static const char *const others[] = {
        [STENCIL_POOL_ARGUMENT] = "STENCIL_GLOBAL char *pool, STENCIL_GLOBAL const ulong *restrict offsets",
        [STENCIL_NUMBERS_ARGUMENT] = "STENCIL_GLOBAL const real *restrict numbers",
        [STENCIL_WALLS_ARGUMENT] = "STENCIL_GLOBAL const stencil_walls *restrict walls",
        [STENCIL_GEOMETRY_ARGUMENT] = "STENCIL_GLOBAL const stencil_geometry *restrict geometry",
        [STENCIL_SERIES_ARGUMENT] = "STENCIL_GLOBAL const real *restrict series",
        [STENCIL_FAULTS_ARGUMENT] = "STENCIL_GLOBAL int *restrict faults",
        [STENCIL_SOURCES_ARGUMENT] = "STENCIL_GLOBAL const stencil_runs *restrict sources",
        [STENCIL_AMOUNTS_ARGUMENT] = "STENCIL_GLOBAL const real *restrict amounts",
        [STENCIL_RECEIVERS_ARGUMENT] = "STENCIL_GLOBAL const stencil_runs *restrict receivers",
        [STENCIL_RECORDS_ARGUMENT] = "STENCIL_GLOBAL real *restrict records",
        [STENCIL_STEP_ARGUMENT] = "stencil_long step",
        [STENCIL_ROW_ARGUMENT] = "stencil_long row"};
    int array = argument->array;
    if (argument->kind == STENCIL_BUFFER_ARGUMENT)
        stencil_page_add(page, array, "%s%s%s_@", pointer_to(page, array).text,
                         is_constant(page, array) || page->plan->language ? "restrict " : "",
                         stencil_level_name(page, array, argument->level));
    else if (argument->kind == STENCIL_SCALAR_ARGUMENT)
        stencil_text_add(page->out, "stencil_long %s", page->plan->scalars[argument->level]);
    else if (others[argument->kind])
        stencil_text_add(page->out, "%s", others[argument->kind]);
    else
        declare_image(page, argument, true);
}

static void print_arguments(const stencil_page *page) {
    const stencil_argument *end = page->arguments->at + page->arguments->count;
    const char *separator = "";
    stencil_text_add(page->out, "#define STENCIL_ARGUMENTS");
    for (const stencil_argument *argument = page->arguments->at; argument < end; argument++)
        if (argument->kind != STENCIL_POOLED_ARGUMENT) {
            stencil_text_add(page->out, "%s \\\n    ", separator);
            declare(page, argument);
            separator = ",";
        }
    for (int typed = 0; typed < 2; typed++) {
        stencil_text_add(page->out, "\n#define STENCIL_%s", typed ? "IMAGE_PARAMETERS" : "IMAGES");
        for (const stencil_argument *argument = page->arguments->at; argument < end; argument++)
            if (argument->kind == STENCIL_IMAGE_ARGUMENT || argument->kind == STENCIL_WHOLE_ARGUMENT) {
                stencil_text_add(page->out, " \\\n    , ");
                declare_image(page, argument, typed);
            }
    }
}

static bool is_buffer(const stencil_argument *argument) {
    return argument->kind == STENCIL_BUFFER_ARGUMENT || argument->kind == STENCIL_POOLED_ARGUMENT;
}

/* An array that has one level has it as its next one too. */
static bool is_both(const stencil_page *page, int array) {
    return !is_constant(page, array) && stencil_plan_levels(page->plan, &page->model->arrays[array]) == 1;
}

static void print_members(const stencil_page *page) {
    stencil_text_add(page->out, "\n#define STENCIL_ARRAY_MEMBERS");
    for (const stencil_argument *argument = page->arguments->at;
         argument < page->arguments->at + page->arguments->count; argument++)
        if (is_buffer(argument))
            stencil_page_add(page, argument->array, " \\\n    %s%s_@%s;", pointer_to(page, argument->array).text,
                             stencil_level_name(page, argument->array, argument->level),
                             is_both(page, argument->array) ? ", *next_@" : "");
    for (int array = 0; array < page->model->array_count; array++) {
        const stencil_array_spec *spec = &page->model->arrays[array];
        if (stencil_array_is_written_field(spec))
            stencil_page_add(page, array, " \\\n    STENCIL_GLOBAL const stencil_walls *walls_@;");
        if (!spec->absent && stencil_page_is_uniform(page, array))
            stencil_page_add(page, array, " \\\n    %s uniform_@;", stencil_dtype_spelling(spec->dtype));
        if (stencil_page_is_scaled(page, array))
            stencil_page_add(page, array, " \\\n    real scale_@, unscale_@;");
    }
}

static void take_array(const stencil_page *page, int array) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    int scale = stencil_numbers_scale(page->model, array);
    if (stencil_array_is_written_field(spec) && page->plan->language)
        stencil_page_add(page, array, " \\\n    launched.walls_@ = &stencil_walls_%d.head;", array);
    else if (stencil_array_is_written_field(spec))
        stencil_page_add(page, array, " \\\n    launched.walls_@ = walls + %d;",
                         stencil_model_fields_before(page->model, array));
    if (!spec->absent && stencil_page_is_uniform(page, array))
        stencil_page_add(page, array, " \\\n    launched.uniform_@ = launched.now_@[geometry->place[%d].origin[0]];",
                         array);
    if (spec->dtype == STENCIL_F16 && (page->plan->language || stencil_model_has_unit(page->model)))
        stencil_page_add(page, array, " \\\n    launched.scale_@ = launched.unscale_@ = 1;");
    else if (spec->dtype == STENCIL_F16)
        stencil_page_add(page, array, " \\\n    launched.scale_@ = numbers[%d], launched.unscale_@ = numbers[%d];",
                         scale, scale + 1);
    else if (stencil_page_is_scaled(page, array))
        stencil_page_add(page, array,
                         " \\\n    launched.scale_@ = launched.per_unit, launched.unscale_@ = launched.unit;");
}

static void print_taking(const stencil_page *page) {
    int pooled = 0;
    stencil_text_add(page->out, "\n#define STENCIL_TAKE_ARRAYS");
    for (const stencil_argument *argument = page->arguments->at;
         argument < page->arguments->at + page->arguments->count; argument++) {
        if (!is_buffer(argument))
            continue;
        int array = argument->array;
        const char *level = stencil_level_name(page, array, argument->level);
        stencil_page_add(page, array, " \\\n    launched.%s_@ = %s", level,
                         is_both(page, array) ? "launched.next_@ = " : "");
        if (argument->kind == STENCIL_POOLED_ARGUMENT)
            stencil_text_add(page->out, "(%s)(pool + offsets[%d]);", pointer_to(page, array).text, pooled++);
        else
            stencil_page_add(page, array, "%s_@;", level);
    }
    if (stencil_model_has_unit(page->model) && !page->plan->language)
        stencil_text_add(page->out, " \\\n    launched.unit = numbers[%d], launched.per_unit = numbers[%d];",
                         stencil_numbers_scale(page->model, 0), stencil_numbers_scale(page->model, 0) + 1);
    else
        stencil_text_add(page->out, " \\\n    launched.unit = launched.per_unit = 1;");
    for (int array = 0; array < page->model->array_count; array++)
        take_array(page, array);
    for (int number = 0; number < page->model->number_count; number++)
        stencil_text_add(page->out, "%slaunched.number[%d] = numbers[%d];", number % 3 ? " " : " \\\n    ", number,
                         3 + number);
}

/* A direct array's two buffers change places after each stage that writes them. */
static void print_turning(const stencil_page *page) {
    const stencil_model *model = page->model;
    stencil_text_add(page->out, "\n#define STENCIL_TURN_LEVELS");
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (spec->role == STENCIL_HISTORY)
            stencil_page_add(page, array,
                             " \\\n    state.next_@ = state.now_@ += (stencil_long)state.series[%d] * %d * "
                             "state.geometry->place[%d].length;",
                             model->own.count ? stencil_model_recorder_column(model, model->recorder_count) : 0,
                             spec->components ? spec->components : 1, array);
        if (spec->usage.in_place || stencil_plan_writes_back(page->plan, spec))
            continue;
        stencil_text_add(page->out, " \\\n    if ((steps * %d",
                         stencil_set_count(&spec->usage.writers, model->stage_count));
        for (int stage = 0; stage < model->stage_count - 1; stage++)
            if (stencil_model_writes(model, stage, array))
                stencil_text_add(page->out, " + (stage > %d)", stage);
        stencil_page_add(page, array, ") & 1) state.now_@ = launched->next_@, state.next_@ = launched->now_@;");
    }
    stencil_text_add(page->out, "\n");
}

void stencil_page_print_state(const stencil_page *page) {
    print_arguments(page);
    print_members(page);
    print_taking(page);
    print_turning(page);
}
