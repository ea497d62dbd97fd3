#include "codegen/arguments.h"

static void add(stencil_arguments *arguments, stencil_argument_kind kind, int array, int level) {
    arguments->at[arguments->count++] = (stencil_argument){kind, array, level};
}

static void list_all(const stencil_arrays *arrays, bool pooled, stencil_arguments *arguments) {
    const stencil_plan *plan = arrays->plan;
    arguments->count = 0;
    for (int array = 0; array < arrays->model->array_count; array++) {
        const stencil_array_spec *spec = &arrays->model->arrays[array];
        bool image = stencil_plan_in_image(plan, spec);
        if (image && plan->image.read_write)
            add(arguments, STENCIL_WHOLE_ARGUMENT, array, STENCIL_NOW);
        for (int level = 0; level < stencil_plan_levels(plan, spec) && !spec->absent; level++)
            add(arguments,
                image    ? STENCIL_IMAGE_ARGUMENT
                : pooled ? STENCIL_POOLED_ARGUMENT
                         : STENCIL_BUFFER_ARGUMENT,
                array, level);
    }
    for (stencil_argument_kind kind = STENCIL_POOL_ARGUMENT + !pooled; kind < STENCIL_SCALAR_ARGUMENT; kind++)
        if (!plan->language || kind == STENCIL_NUMBERS_ARGUMENT || kind == STENCIL_STEP_ARGUMENT)
            add(arguments, kind, 0, 0);
    for (int s = 0; s < STENCIL_MAX_SCALARS && plan->scalars[s] && (!plan->language || s == 0); s++)
        add(arguments, STENCIL_SCALAR_ARGUMENT, 0, s);
}

void stencil_arguments_list(const stencil_arrays *arrays, const stencil_traits *device, stencil_arguments *arguments) {
    list_all(arrays, false, arguments);
    if (!arrays->plan->language && arguments->count * (int64_t)sizeof(int64_t) > device->argument_bytes)
        list_all(arrays, true, arguments);
}
