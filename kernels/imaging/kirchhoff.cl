/* Kirchhoff's sum and its adjoint. Times are in steps, and lengths in least spacings.
 *
 * Each trace has a bank of copies. The copy at level l > 0 is smoothed with a variance of 2^(l - 2), and a cell takes
 * the one nearest to the triangle whose half-width is the change of its time from this receiver to the next. */

/* The reals of a station: its position, the distance to its neighbour, and the number of its table. The source is
 * first.
 */
enum { STENCIL_NEIGHBOUR = 3, STENCIL_TABLE, STENCIL_STATION };

#define STENCIL_SUM_ARGUMENTS \
    STENCIL_MESH_ARGUMENTS, STENCIL_GLOBAL const real *restrict tables, STENCIL_GLOBAL const real *restrict stations, \
        stencil_long traces, stencil_long times, stencil_long levels, real aperture, real earliest, \
        STENCIL_GLOBAL real *restrict banks, STENCIL_GLOBAL real *restrict image

/* What a trace has in common along one row. Entry 0 is for the source, and 1 for the receiver. */
typedef struct {
    STENCIL_GLOBAL const real *time[2];
    real depth[2], aside_squared[2];
    real taper, spread, spacing, earliest;
    int times, levels;
} stencil_ray;

STENCIL_INLINE stencil_ray stencil_ray_at(const stencil_mesh *mesh, STENCIL_GLOBAL const real *tables,
                                          STENCIL_GLOBAL const real *stations, stencil_long trace, stencil_long row,
                                          real aperture) {
    const stencil_long *size = mesh->size, i = STENCIL_NDIM == 3 ? row / size[1] : row;
    real middle[2] = {0, 0};
    stencil_ray ray;
    STENCIL_UNROLLED
    for (int end = 0; end < 2; end++) {
        STENCIL_GLOBAL const real *station = stations + end * (1 + trace) * STENCIL_STATION;
        const real x = ((real)i - station[0]) * mesh->spacing[0],
                   y = ((real)(row - i * size[1]) - station[1]) * mesh->spacing[1];
        ray.time[end] = tables + ((stencil_long)station[STENCIL_TABLE] * size[0] * size[1] + row) * size[2];
        ray.depth[end] = station[2];
        ray.aside_squared[end] = x * x + y * y;
        middle[0] += x / 2;
        middle[1] += y / 2;
    }
    const real neighbour = stations[(1 + trace) * STENCIL_STATION + STENCIL_NEIGHBOUR];
    /* The triangle's variance is a sixth of its half-width squared. The rest makes the exponent the nearest level. */
    ray.spread = neighbour * neighbour * ray.aside_squared[1] * (4 * 1.41421356f / 6);
    /* The weight falls smoothly over the aperture's last fifth. */
    const real inside = aperture == 0 ? 1 : 5 * (1 - sqrt(middle[0] * middle[0] + middle[1] * middle[1]) / aperture);
    ray.taper = inside >= 1 ? 1 : inside > 0 ? inside * inside * (3 - 2 * inside) : 0;
    ray.spacing = mesh->spacing[2];
    return ray;
}

#define STENCIL_RAY(trace, row) \
    stencil_ray ray = stencil_ray_at(&mesh, tables, stations, trace, row, aperture); \
    ray.earliest = earliest; \
    ray.times = times; \
    ray.levels = levels

/* A cell's weights on two neighbouring samples of the bank. */
typedef struct {
    int sample;
    real early, late;
} stencil_tap;

STENCIL_INLINE real stencil_floored(real x, real least) { return x > least ? x : least; }

STENCIL_INLINE bool stencil_is_recorded(const stencil_ray *ray, real time) { return time < (real)(ray->times - 1); }

STENCIL_INLINE stencil_tap stencil_tap_at(const stencil_ray *ray, int k) {
    const real down = ray->time[0][k], up = ray->time[1][k], time = down + up;
    real square[2];
    STENCIL_UNROLLED
    for (int end = 0; end < 2; end++) {
        const real z = ((real)k - ray->depth[end]) * ray->spacing;
        square[end] = stencil_floored(ray->aside_squared[end] + z * z, 0.25f);
    }
    const real spreading = STENCIL_NDIM == 3
                               ? square[0] * square[1]
                               : stencil_floored(down, ray->earliest) * stencil_floored(up, ray->earliest);
    /* Along a hyperbola, the time changes with the receiver's place by its offset times this. */
    const real slope = up / square[1];
    const int level = (stencil_float_bits((float)(ray->spread * slope * slope)) >> 23) - 127;
    const bool recorded = stencil_is_recorded(ray, time);
    const real within = recorded ? time : 0, full = ray->taper / sqrt(spreading), weight = recorded ? full : 0;
    const int sample = (int)within;
    const real late = weight * (within - (real)sample);
    const stencil_tap tap = {(level < 0             ? 0
                              : level < ray->levels ? level
                                                    : ray->levels - 1) *
                                     ray->times +
                                 sample,
                             weight - late, late};
    return tap;
}

/* The taps of up to a batch of a row's cells. Finding them apart from their use keeps that in vectors. */
#define STENCIL_BATCH (STENCIL_LANES > 1 ? 256 : 1)
typedef struct {
    int sample[STENCIL_BATCH];
    real early[STENCIL_BATCH], late[STENCIL_BATCH];
} stencil_taps;

/* Fills the taps for the next batch of the cells from `*begin` to `end`, and returns their count. On a long line most
 * echoes come after the record's end, so the batch leaves out those at both of its ends, and moves `*begin`. */
STENCIL_INLINE int stencil_find_taps(const stencil_ray *ray, int *begin, int end, stencil_taps *taps) {
    const int stop = stencil_min(*begin + STENCIL_BATCH, end);
    int first = stop, last = -1;
    STENCIL_LONG(STENCIL_LANES)
    for (int k = *begin; k < stop; k++) {
        const bool recorded = stencil_is_recorded(ray, ray->time[0][k] + ray->time[1][k]);
        const int low = recorded ? k : stop, high = recorded ? k : -1;
        first = low < first ? low : first;
        last = high > last ? high : last;
    }
    const int vectors = last < 0 ? 0 : (last - first) / STENCIL_LANES + 1;
    const int count = stencil_min(vectors * STENCIL_LANES, stop - *begin);
    first = *begin = stencil_min(first, stop - count);
    STENCIL_LONG(STENCIL_LANES)
    for (int n = 0; n < count; n++) {
        const stencil_tap tap = stencil_tap_at(ray, first + n);
        taps->sample[n] = tap.sample;
        taps->early[n] = tap.early;
        taps->late[n] = tap.late;
    }
    return count;
}

/* A work-item takes `length` cells of each of `rows` rows, which share the samples that they read. */
STENCIL_KERNEL stencil_migrate(STENCIL_SUM_ARGUMENTS, stencil_long rows, stencil_long length, STENCIL_SHARE_ARGUMENTS) {
    const stencil_mesh mesh = STENCIL_MESH;
    const stencil_long item = share_begin + stencil_thread(0);
    const stencil_long pieces = (n2 + length - 1) / length, first = item / pieces * rows;
    const int begin = item % pieces * length, end = stencil_min(begin + length, n2);
    stencil_taps taps;
    STENCIL_PLAIN
    for (stencil_long trace = 0; trace < traces && item < share_end; trace++) {
        STENCIL_GLOBAL const real *bank = banks + trace * levels * times;
        STENCIL_PLAIN
        for (stencil_long row = first; row < stencil_min(first + rows, n0 * n1); row++) {
            STENCIL_RAY(trace, row);
            STENCIL_PLAIN
            for (int batch = begin; batch < end && ray.taper != 0; batch += STENCIL_BATCH) {
                int k = batch;
                const int count = stencil_find_taps(&ray, &k, end, &taps);
                STENCIL_GLOBAL real *cells = image + row * n2 + k;
                STENCIL_LONG(STENCIL_LANES)
                for (int n = 0; n < count; n++)
                    cells[n] = stencil_mad(taps.early[n], bank[taps.sample[n]],
                                           stencil_mad(taps.late[n], (bank + 1)[taps.sample[n]], cells[n]));
            }
        }
    }
}

/* A work-item adds a share of the cells to one trace's bank, so the sums have a fixed order and need no atomics. */
STENCIL_KERNEL stencil_demigrate(STENCIL_SUM_ARGUMENTS, STENCIL_SHARE_ARGUMENTS) {
    const stencil_mesh mesh = STENCIL_MESH;
    const stencil_long trace = stencil_thread(0);
    STENCIL_GLOBAL real *bank = banks + trace * levels * times;
    stencil_taps taps;
    STENCIL_PLAIN
    for (stencil_long row = share_begin / n2; row * n2 < share_end && trace < traces; row++) {
        const int end = stencil_min(share_end - row * n2, n2);
        STENCIL_RAY(trace, row);
        STENCIL_PLAIN
        for (int batch = stencil_max(share_begin - row * n2, 0); batch < end && ray.taper != 0;
             batch += STENCIL_BATCH) {
            int k = batch;
            const int count = stencil_find_taps(&ray, &k, end, &taps);
            STENCIL_GLOBAL const real *cells = image + row * n2 + k;
            STENCIL_PLAIN
            for (int n = 0; n < count; n++) {
                bank[taps.sample[n]] += taps.early[n] * cells[n];
                (bank + 1)[taps.sample[n]] += taps.late[n] * cells[n];
            }
        }
    }
}

/* In each trace, out[n] gets the sum of taps[j] * in[n + shift + j * stride], with zeros beyond the ends. Each array
 * has its first element and its pitch between traces. A work-item takes `length` samples. */
STENCIL_KERNEL stencil_filter(STENCIL_GLOBAL const real *in, stencil_long in_first, stencil_long in_pitch,
                              STENCIL_GLOBAL real *out, stencil_long out_first, stencil_long out_pitch,
                              STENCIL_GLOBAL const real *restrict taps, stencil_long first, stencil_long count,
                              stencil_long shift, stencil_long stride, stencil_long adds, stencil_long times,
                              stencil_long length, STENCIL_SHARE_ARGUMENTS) {
    const stencil_long item = share_begin + stencil_thread(0);
    const stencil_long pieces = (times + length - 1) / length, trace = item / pieces;
    const stencil_long begin = item % pieces * length, end = stencil_min(begin + length, times);
    if (item >= share_end)
        return;
    in += in_first + trace * in_pitch;
    out += out_first + trace * out_pitch;
    for (stencil_long n = begin; n < end && !adds; n++)
        out[n] = 0;
    STENCIL_PLAIN
    for (stencil_long j = 0; j < count; j++) {
        const stencil_long away = shift + j * stride, from = stencil_max(begin, -away);
        const int samples = stencil_max(stencil_min(end, times - away) - from, 0);
        const real tap = taps[first + j];
        STENCIL_LONG(STENCIL_LANES)
        for (int n = 0; n < samples; n++)
            out[from + n] = stencil_mad(tap, in[from + away + n], out[from + n]);
    }
}
