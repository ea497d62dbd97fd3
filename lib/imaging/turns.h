/* The devices of one process take a survey's shots side by side. Its callbacks still come one at a time, and those that
 * read or write data come in the order of the shots. */
#ifndef STENCIL_IMAGING_TURNS_H
#define STENCIL_IMAGING_TURNS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t next; /* The place of the shot whose data is due. */
    bool stopped; /* Whether a device has failed, so that its turn will never come. */
} stencil_turns;

#define STENCIL_TURNS \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, false }

/* Waits for the turn of `place`, or for any if that is negative. False means that the work has stopped. Either way, end
 * the turn. */
static inline bool stencil_turn_begin(stencil_turns *turns, int64_t place) {
    pthread_mutex_lock(&turns->lock);
    while (place >= 0 && turns->next != place && !turns->stopped)
        pthread_cond_wait(&turns->changed, &turns->lock);
    return !turns->stopped;
}

static inline void stencil_turn_end(stencil_turns *turns, int64_t place, bool stops) {
    turns->next += place >= 0;
    turns->stopped |= stops;
    pthread_cond_broadcast(&turns->changed);
    pthread_mutex_unlock(&turns->lock);
}

#endif
