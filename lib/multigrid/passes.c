/* Runs a pass where its level is, and carries vectors between levels and between parts. */
#include <string.h>

#include "base/error.h"
#include "tables.h"

typedef double real;
typedef double stencil_wide;
#define STENCIL_PASSES_ON_HOST
#define STENCIL_GLOBAL
#define STENCIL_INLINE static inline __attribute__((always_inline))
#define STENCIL_PLAIN
#define STENCIL_VECTORISED(lanes)
#include "multigrid/levels.h"

enum { NODES_OF_AN_ITEM = 8192 };

stencil_status stencil_level_run(stencil_multigrid *multigrid, const stencil_level *level, stencil_task task,
                                 double results[STENCIL_PASS_RESULTS]) {
    const stencil_list *of = level->of;
    const stencil_list lists[] = {of[STENCIL_WEIGHTS],
                                  of[STENCIL_STARTS],
                                  of[STENCIL_TARGETS],
                                  task.from,
                                  task.to,
                                  of[STENCIL_GROUND],
                                  of[STENCIL_INVERSE],
                                  task.a,
                                  task.b,
                                  task.c,
                                  task.x,
                                  task.y};
    stencil_workers *workers = &multigrid->workers;
    stencil_pass pass = level->shape;
    pass.task = task.task;
    if (task.count)
        pass = (stencil_pass){task.task, 0, task.count, .pitch = {task.words}};
    if (level->on_host) {
        double unwanted[STENCIL_PASS_RESULTS];
        const stencil_operands operands = {lists[0].host,   lists[1].host, lists[2].host,  lists[3].host,
                                           lists[4].host,   lists[5].host, lists[6].host,  lists[7].host,
                                           lists[8].host,   lists[9].host, lists[10].host, lists[11].host,
                                           task.total.host, task.factor,   task.other};
        const stencil_share all = {pass.first, pass.first + pass.count, 1};
        stencil_pass_run(&pass, &operands, pass.length != 0, all, results ? results : unwanted);
        return STENCIL_OK;
    }
    stencil_kernel_pass_value(workers->kernel, &pass, sizeof pass);
    for (size_t n = 0; n < sizeof lists / sizeof *lists; n++)
        stencil_kernel_pass_memory(workers->kernel, lists[n].memory);
    stencil_kernel_pass_memory(workers->kernel, task.total.memory);
    stencil_workers_pass_real(workers, workers->dtype, task.factor);
    stencil_workers_pass_real(workers, stencil_wide_dtype(workers->grid), task.other);
    STENCIL_TRY(stencil_workers_launch(workers, pass.count, NODES_OF_AN_ITEM));
    return results ? stencil_workers_collect(workers, STENCIL_PASS_RESULTS, STENCIL_PASS_SUMS, results) : STENCIL_OK;
}

/* Waits, so that nothing is still reading the host's parcel either. */
static stencil_status fetch_parcel(const stencil_multigrid *multigrid, int64_t bytes) {
    const stencil_list *parcel = &multigrid->parcel;
    size_t length = (size_t)bytes;
    STENCIL_TRY(bytes ? stencil_memory_fetch(parcel->memory, 0, length, length, 1, parcel->host) : STENCIL_OK);
    return stencil_context_await(multigrid->workers.grid->context, 0);
}

static stencil_status exchange(stencil_multigrid *multigrid, const stencil_level *level, stencil_list vector,
                               int64_t element) {
    const stencil_team *team = multigrid->workers.grid->team;
    const stencil_links *links = &level->links;
    const stencil_list *of = level->of;
    const stencil_list parcel = multigrid->parcel;
    const int64_t sent = links->sent_starts[6];
    const int64_t received = links->received_starts[6];
    const int64_t words = element / (int64_t)sizeof(int32_t);
    const stencil_task moves[] = {
        {PASS_MOVE, vector, .x = vector, .from = of[STENCIL_ORIGINALS], .to = of[STENCIL_COPIES],
         .count = links->wrapped, .words = words},
        {PASS_MOVE, vector, .x = parcel, .from = of[STENCIL_SENT], .count = sent, .words = words},
        {PASS_MOVE, parcel, .x = vector, .to = of[STENCIL_RECEIVED], .count = received, .words = words}};
    STENCIL_TRY(links->wrapped ? stencil_level_run(multigrid, level, moves[0], NULL) : STENCIL_OK);
    if (!team || level->on_host)
        return STENCIL_OK;
    char *arrived = (char *)parcel.host + sent * element;
    size_t bytes = (size_t)(received * element);
    STENCIL_TRY(sent ? stencil_level_run(multigrid, level, moves[1], NULL) : STENCIL_OK);
    STENCIL_TRY(fetch_parcel(multigrid, sent * element));
    STENCIL_TRY(stencil_links_shift(team, links, parcel.host, arrived, element));
    STENCIL_TRY(received ? stencil_memory_put(parcel.memory, 0, bytes, bytes, 1, arrived) : STENCIL_OK);
    return received ? stencil_level_run(multigrid, level, moves[2], NULL) : STENCIL_OK;
}

stencil_status stencil_level_exchange(stencil_multigrid *multigrid, const stencil_level *level, stencil_list vector) {
    return exchange(multigrid, level, vector, (int64_t)stencil_dtype_bytes(multigrid->workers.dtype));
}

stencil_status stencil_list_borrow(const stencil_multigrid *multigrid, stencil_memory *vector, stencil_list *list) {
    *list = (stencil_list){.memory = vector};
    return multigrid->levels->on_host
               ? stencil_memory_map(vector, 0, stencil_memory_bytes(vector), STENCIL_MODIFY, &list->host)
               : STENCIL_OK;
}

stencil_status stencil_list_give_back(stencil_list *list, stencil_status status) {
    stencil_status unmapped = list->host ? stencil_memory_unmap(list->memory, list->host) : STENCIL_OK;
    list->host = NULL;
    return status == STENCIL_OK ? unmapped : status;
}

stencil_status stencil_multigrid_surround(stencil_multigrid *multigrid, stencil_memory *vector) {
    stencil_list list;
    int64_t element = (int64_t)stencil_dtype_bytes(stencil_wide_dtype(multigrid->workers.grid));
    if (!multigrid->workers.grid->team && !multigrid->levels->links.wrapped)
        return STENCIL_OK;
    STENCIL_TRY(stencil_list_borrow(multigrid, vector, &list));
    return stencil_list_give_back(&list, exchange(multigrid, multigrid->levels, list, element));
}

static stencil_view parcel_of(const stencil_multigrid *multigrid, const stencil_level *level) {
    return stencil_view_dense(multigrid->parcel.host, multigrid->workers.dtype, 1, (int64_t[]){1, 1, level->groups});
}

stencil_status stencil_level_restrict(stencil_multigrid *multigrid, const stencil_level *level, stencil_list vector,
                                      int to) {
    bool leaves = level[1].on_host && !level->on_host;
    const stencil_task task = {PASS_RESTRICT,
                               vector,
                               .x = leaves ? multigrid->parcel : level[1].of[to],
                               .from = level->of[STENCIL_CHILDREN],
                               .to = level->of[STENCIL_FAMILIES],
                               .count = level->groups};
    STENCIL_TRY(level->groups ? stencil_level_run(multigrid, level, task, NULL) : STENCIL_OK);
    if (!leaves)
        return STENCIL_OK;
    stencil_view parcel = parcel_of(multigrid, level);
    double *sums = level[1].of[to].host;
    STENCIL_TRY(fetch_parcel(multigrid, level->groups * parcel.stride[2]));
    memset(sums, 0, (size_t)level[1].length * sizeof *sums);
    stencil_view_load(&parcel, (int64_t[3]){0}, level->groups, sums + multigrid->offset);
    return stencil_team_sum(multigrid->workers.grid->team, sums, level[1].length);
}

stencil_status stencil_level_prolong(stencil_multigrid *multigrid, const stencil_level *level, stencil_list vector) {
    stencil_list solution = level[1].of[STENCIL_SOLUTION];
    if (level[1].on_host && !level->on_host && level->groups) {
        stencil_view parcel = parcel_of(multigrid, level);
        size_t bytes = (size_t)(level->groups * parcel.stride[2]);
        stencil_view_store(&parcel, (int64_t[3]){0}, level->groups, (double *)solution.host + multigrid->offset);
        solution = multigrid->parcel;
        STENCIL_TRY(stencil_memory_put(solution.memory, 0, bytes, bytes, 1, solution.host));
    }
    return stencil_level_run(multigrid, level,
                             (stencil_task){PASS_PROLONG, solution, .x = vector, .from = level->of[STENCIL_PARENTS]},
                             NULL);
}
