/* Runs a launch. Blocks go one by one, and each warp runs alone to its next barrier, so a missing one shows. */
#include <algorithm>
#include <cfenv>
#include <climits>

#include "machine.h"

namespace {

void send(warp &w, uint32_t lanes, int place) {
    for (; lanes; lanes &= lanes - 1)
        w.places[__builtin_ctz(lanes)] = place;
}

/* Takes the lanes at `place` until they part, or pass the `others`. */
void advance(warp &w, uint32_t lanes, int place, int others) {
    const instruction *code = w.program->code.data();
    while (place < others) {
        const instruction &i = code[place++];
        w.active = lanes;
        if (i.guard != SINK) {
            const u64 *guard = w[i.guard];
            uint32_t holds = 0;
            for (int lane = 0; lane < LANES; lane++)
                holds |= uint32_t(guard[lane] & 1) << lane;
            w.active &= i.negated ? ~holds : holds;
        }
        if (!w.active)
            continue;
        if (i.goes == flow::onward) {
            if (i.rounding != FE_TONEAREST)
                fesetround(i.rounding);
            i.run(w, i);
            if (i.rounding != FE_TONEAREST)
                fesetround(FE_TONEAREST);
            continue;
        }
        if (i.goes == flow::branch && w.active == lanes) {
            place = i.target;
            continue;
        }
        send(w, lanes, place);
        send(w, i.goes == flow::branch ? w.active : 0, i.target);
        w.waiting |= i.goes == flow::barrier ? w.active : 0;
        w.live &= i.goes == flow::exit ? ~w.active : ~0u;
        if (i.goes == flow::indirect)
            EACH_LANE(w) {
                const uint32_t value = w[i.operands[0]][lane];
                w.places[lane] = i.targets.empty() ? int(value) : i.targets.at(value);
            }
        return;
    }
    send(w, lanes, place);
}

/* The lanes that are furthest behind go first, so those that have parted meet again. */
void run_warp(warp &w) {
    while ((w.active = w.live & ~w.waiting)) {
        int first = INT_MAX, second = INT_MAX;
        uint32_t lanes = 0;
        EACH_LANE(w) first = std::min(first, w.places[lane]);
        EACH_LANE(w) {
            lanes |= uint32_t(w.places[lane] == first) << lane;
            second = w.places[lane] == first ? second : std::min(second, w.places[lane]);
        }
        advance(w, lanes, first, second);
    }
}

void begin(warp &w, unsigned first, const unsigned block[3]) {
    const unsigned *size = w.job->block;
    w.live = w.waiting = 0;
    for (unsigned lane = 0, n = first; lane < LANES && n < size[0] * size[1] * size[2]; lane++, n++) {
        const unsigned thread[3] = {n % size[0], n / size[0] % size[1], n / size[0] / size[1]};
        for (int axis = 0; axis < 3; axis++) {
            w[TID + axis][lane] = thread[axis];
            w[NTID + axis][lane] = size[axis];
            w[CTAID + axis][lane] = block[axis];
            w[NCTAID + axis][lane] = w.job->grid[axis];
        }
        w.live |= 1u << lane;
        w.places[lane] = w.job->kernel->start;
    }
}

/* Says whether any thread waits. All must then be at one barrier. */
bool release(std::vector<warp> &warps) {
    int barrier = -1;
    for (warp &w : warps) {
        w.active = w.waiting;
        EACH_LANE(w) {
            if (barrier >= 0 && barrier != w.places[lane])
                throw refusal{CUDA_ERROR_LAUNCH_FAILED, "the threads of a block wait at different barriers"};
            barrier = w.places[lane];
        }
        w.waiting = 0;
    }
    return barrier >= 0;
}

} // namespace

void run(const launch &job) {
    static std::vector<u64> registers;
    const module &program = *job.kernel->owner;
    const size_t count = (job.block[0] * job.block[1] * job.block[2] + LANES - 1) / LANES;
    const size_t apart = program.has_barrier, files = apart ? count : 1, file = size_t(program.registers) * LANES;
    registers.resize(std::max(registers.size(), files * file));
    std::vector<char> shared(program.shared_bytes), local(files * LANES * program.local_bytes, char(0xff));
    std::vector<warp> warps;
    for (size_t n = 0; n < count; n++)
        warps.push_back({&job, &program, registers.data() + n * apart * file, shared.data(),
                         local.data() + n * apart * LANES * program.local_bytes});
    for (size_t n = 0; n < size_t(job.grid[0]) * job.grid[1] * job.grid[2]; n++) {
        const unsigned block[3] = {unsigned(n % job.grid[0]), unsigned(n / job.grid[0] % job.grid[1]),
                                   unsigned(n / job.grid[0] / job.grid[1])};
        std::fill(shared.begin(), shared.end(), char(0xff));
        for (size_t k = 0; k < count; k++) {
            begin(warps[k], k * LANES, block);
            run_warp(warps[k]);
        }
        while (release(warps))
            for (warp &w : warps)
                run_warp(w);
    }
}
