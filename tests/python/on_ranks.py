"""What test_ranks.py has every rank run: the checks that are named after a folder, from here or from splits.py."""

import functools
import gc
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from mpi4py import MPI

import libstencil as st
import random_flows
import splits

comm, folder = MPI.COMM_WORLD, Path(sys.argv[1])
LAST = comm.rank == comm.size - 1


def same_error(act, words, kind=ValueError):
    with pytest.raises(kind, match=words) as caught:
        act()
    assert len(set(comm.allgather(str(caught.value)))) == 1


def check_a_refusal_on_one_rank_is_everyones(team):
    last = f"on rank {comm.size - 1}: "
    same_error(lambda: team.grid("many" if LAST else 40), last + "each count")
    same_error(lambda: team.grid(40, spacing=-1 if LAST else 1), last + "the spacing")
    same_error(lambda: team.grid(40 + LAST), "differ in the grid's shape")
    same_error(lambda: team.grid(40, box=np.s_[:30]), "does not fit the other ranks'")
    same_error(lambda: team.grid((8, 8), box=np.s_[comm.rank : comm.rank + 1, :]), "does not fit")
    grid = team.grid((40, 10))
    same_error(lambda: st.Field(grid, "text" if LAST else 0), last)
    same_error(lambda: st.Field(grid, np.ones((3, 3) if LAST else grid.shape)), last + ".*or this rank's own")
    same_error(lambda: st.Field(grid, dtype="float64" if LAST else "float32"), "differ in the field's type")
    u = st.Field(grid, 1 if LAST else None)
    same_error(lambda: st.Field(grid, boundary=st.Dirichlet(1 + LAST)), "differ in their boundary values")
    same_error(lambda: u.set_boundary(st.Fixed(), axis=int(LAST)), "differ in their boundary values")
    same_error(lambda: st.Heat(u, diffusivity=1, source=1, power=[1, 1 + LAST]), "differ in the power")
    same_error(lambda: st.Wave(u, velocity=1, order=2 + 2 * LAST), "differ in the solver's order")
    spread = "sinc" if LAST else "multilinear"
    same_error(lambda: st.Stencil("u_next = u;", fields={"u": u}, interpolation=spread), "differ in .*interpolation")
    heat = st.Heat(u, diffusivity=1 + LAST)
    same_error(lambda: heat.step(5 + LAST), "differ in the number of steps")
    same_error(lambda: heat.step(1.5 if LAST else 1), last + "steps")
    same_error(u.sum if LAST else heat.reset, "out of step")
    same_error(lambda: heat.add_sources([99 if LAST else 3, 3], [1]), last + "source 0 .* outside")
    same_error(lambda: heat.add_receivers([3 + LAST, 3]), "differ in their receivers")
    same_error(lambda: heat.run_until(tolerance=1, max_steps=1 - LAST), last + "cannot run")
    same_error(lambda: heat.run_until(tolerance=1e9 * LAST, max_steps=4, every=2), "differ in the tolerance")
    same_error(lambda: heat.save(folder / str(comm.rank)), "one file for the whole grid")
    same_error(lambda: heat.load(folder / "absent"), "No such file", OSError)
    with pytest.raises(ZeroDivisionError if LAST else st.Error, match="division by zero"):
        heat.step(1, progress=lambda *_: 1 / (not LAST))
    heat.step(1)
    assert heat.steps == 2


def check_surveys_share_a_device(team):
    """The whole forward field would take over half of the device's 1 GiB. No step is taken."""
    survey = st.Survey(team.grid((300, 300), spacing=10), [[900, 50]] * 2, [900, 90], st.ricker(8, 1e-3, 1200), 1e-3)
    with pytest.raises((ZeroDivisionError, st.Error), match="division by zero"):
        survey.migrate(2000, lambda _: 1 / 0)
    assert 2**28 < comm.allreduce(survey.replay.memory) < 1.03 * 2**29


def check_a_failure_in_progress_is_everyones(team):
    grid = team.grid((40, 10))
    u = st.Field(grid, 1)
    heat = st.Heat(u, diffusivity=1)

    def read_too_much(*_):
        u.read(box=np.s_[:, :] if LAST else grid.local_box)

    for progress in read_too_much, lambda *_: (read_too_much(), u.sum()):
        for run in heat.step, lambda steps, **more: heat.run_until(tolerance=-1, max_steps=steps, **more):
            same_error(functools.partial(run, 1, progress=progress), "leaves this rank's part")
    assert heat.steps == 4


def check_each_rank_may_broadcast_to_its_own_part(team):
    grid, whole = team.grid((40, 10)), st.Grid((40, 10))
    own, depths = grid.local_box, np.linspace(1, 2, 10)
    levels = st.Field(grid, [comm.rank + 1]).read()
    start = np.arange(40.0)[:, np.newaxis] ** 2
    for given, expanded in (depths, depths), (depths * (comm.rank + 1), depths * levels), (comm.rank + 1, levels):
        u, expected = st.Field(grid, start[own[0]]), st.Field(whole, start)
        st.Heat(u, diffusivity=given, dt=0.01, schedule="pointwise").step(20)
        st.Heat(expected, diffusivity=expanded * np.ones(whole.shape), dt=0.01, schedule="pointwise").step(20)
        np.testing.assert_array_equal(u.read(), expected.read())


def check_a_box_is_a_ranks_own(team):
    grid = team.grid((40, 10))
    u, own = st.Field(grid, 2.0**-10, dtype="float16"), grid.local_box
    heat = st.Heat(u, diffusivity=0, dt=1)
    line = heat.add_receivers([(0, 0), (39, 9)])
    if LAST:
        u.write(1000, box=own)
        assert (u.read(box=own) == 1000).all()
        with pytest.raises(ValueError, match="leaves this rank's part"):
            u.read(box=np.s_[:, :])
    if comm.rank == 0:
        del line
    heat.step(2)
    if LAST:
        np.testing.assert_array_equal(line.traces, [[2.0**-10] * 2, [1000] * 2])


def check_the_hosts_messages_and_groups_stay_its_own(team):
    waiting = comm.irecv()
    halves = comm.Split(comm.rank % 2)
    grids = [team.grid((40, 40)), st.Grid((40, 40), comm=halves)]
    halves.Free()
    splits.assert_same(*(splits.shoot(grid, [(20, 20)]) for grid in grids), "")
    comm.send("own", comm.rank)
    assert waiting.wait() == "own"


def check_too_small_a_grid(team):
    same_error(lambda: splits.shoot(team.grid((10, 10)), [(5, 5)]), "a step reaches 8 cells, but a part has only 3")
    splits.assert_same(
        *(splits.shoot(grid((10, 10)), [(5, 5)], order=6, time_order=2) for grid in (team.grid, st.Grid)), ""
    )


def check_turns_at_devices(team):
    assert comm.allgather(team.grid(40).context.devices[0].index) == [0, 1, 0]


def check_grids_may_be_collected_at_any_time_on_any_thread(team):
    """Each communicator that is freed drops its copy of an attribute, which counts them."""
    freed = []
    key = MPI.Comm.Create_keyval(lambda *given: given[2], lambda *_: freed.append(1))
    own = comm.Dup()
    own.Set_attr(key, 1)
    grids = [st.Grid(40, comm=own) for _ in range(4)]
    kept = grids.pop()
    with ThreadPoolExecutor(1) as other:
        other.submit(grids.clear if LAST else grids.pop).result()
    gc.collect()
    assert (st.Field(kept, 1).sum(), freed) == (40, [])
    later = st.Grid(40, comm=own)
    assert len(freed) == 1
    grids.clear()
    assert (st.Field(st.Grid(30, comm=own), 1).sum(), st.Field(later, 2).sum(), len(freed)) == (30, 80, 3)


def check_a_funnelled_mpi_is_called_only_from_its_thread(team):
    assert MPI.Query_thread() == MPI.THREAD_FUNNELED
    u = st.Field(team.grid(40), 1)
    heat = st.Heat(u, diffusivity=1)
    with ThreadPoolExecutor(1) as other, pytest.raises(ValueError, match="only from the thread that started it"):
        other.submit(u.sum).result()
    assert heat.run_until(tolerance=-1, max_steps=4, every=2).steps == 4
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        heat.run_until(tolerance=-1, max_steps=10**12, progress=lambda *_: os.kill(os.getpid(), signal.SIGINT))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    survey = st.Survey(team.grid(40), [[10], [20]], [[15]], st.ricker(0.1, 0.25, 80), 0.25)
    with pytest.raises(ZeroDivisionError if LAST else st.Error, match="division by zero"):
        survey.model(1, write=lambda *_: 1 / (not LAST))
    assert abs(survey.model(1)).max(axis=(1, 2)).all()


def check_checkpoints(team):
    splits.check_checkpoints(team, folder)


def check_media(team):
    splits.check_media(team, folder)


def check_warm_fluids(team):
    splits.check_flow(team, random_flows.QUICK[3], folder)


def check_fluids(team):
    splits.check_fluids(team, folder)
    grid = team.grid((12, 6))
    same_error(lambda: st.Fluid(grid, viscosity=0.1, boundary=st.Outflow(1e-3 * LAST)), "differ in their boundaries")
    same_error(lambda: st.Fluid(grid, viscosity=0.1, solid=0 if LAST else None), "whether they give obstacles")
    flow = st.Fluid(grid, viscosity=0.1, dt=1, body_force=(1, 0))
    same_error(lambda: flow.pressure if LAST else flow.velocity, "differ in the field that they ask for")
    same_error(lambda: flow.step(1000), "has diverged", st.NotFiniteError)


def check_a_ranks_memory_is_its_share(team):
    """A wave of fourth order in time has four arrays."""

    def status(name):
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(1024 * int(line.split()[1]) for line in lines if line.startswith(name))

    grid = team.grid((4096, 8192))
    own = np.ones([part.stop - part.start for part in grid.local_box], "float32")
    for measured in False, True:
        Path("/proc/self/clear_refs").write_text("5")
        before = status("VmRSS")
        wave = st.Wave(st.Field(grid, own), velocity=own)
        wave.step(2)
        wave.save(folder / "large")
        wave.load(folder / "large")
        share = (status("VmHWM") - before) / (4 * own.nbytes)
        assert not measured or 0.9 < share < 1.25, share
        del wave


for name in sys.argv[2:]:
    (vars(splits) | globals())[name](splits.Ranks(comm))
if comm.rank == 0:
    print("done")
