/* Frees what a survey keeps from call to call. */
#include <stdlib.h>

#include "imaging/tables.h"

void stencil_forward_store_release(stencil_survey *survey) {
    stencil_forward_store *store = &survey->store;
    stencil_solver_release(survey->forward);
    stencil_solver_release(survey->adjoint);
    survey->forward = survey->adjoint = NULL;
    for (int64_t h = 0; store->histories && h < store->history_count; h++)
        stencil_memory_release(store->histories[h]);
    for (int64_t c = 0; store->checkpoints && c <= store->plan.checkpoints; c++)
        stencil_saved_release(&store->checkpoints[c]);
    free(store->histories);
    free(store->checkpoints);
    *store = (stencil_forward_store){0};
}

void stencil_eikonal_release(stencil_eikonal *eikonal) {
    stencil_memory *memories[] = {eikonal->medium, eikonal->tau, eikonal->table, eikonal->places};
    for (size_t i = 0; i < sizeof memories / sizeof(stencil_memory *); i++)
        stencil_memory_release(memories[i]);
    stencil_kernel_release(eikonal->kernels[0]);
    stencil_kernel_release(eikonal->kernels[1]);
    free(eikonal->slowness);
}

void stencil_time_tables_release(stencil_survey *survey) {
    stencil_time_tables *tables = survey->tables;
    if (!tables)
        return;
    stencil_memory *memories[] = {tables->times, tables->stations, tables->samples,
                                  tables->banks, tables->taps,     tables->image};
    for (size_t i = 0; i < sizeof memories / sizeof(stencil_memory *); i++)
        stencil_memory_release(memories[i]);
    for (int k = 0; k < STENCIL_KIRCHHOFF_KERNELS; k++)
        stencil_kernel_release(tables->kernels[k]);
    stencil_eikonal_release(&tables->eikonal);
    void *owned[] = {tables->station_of, tables->table_of, tables->holder, tables->last_wanted, tables};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    survey->tables = NULL;
}
