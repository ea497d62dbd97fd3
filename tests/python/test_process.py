"""The library as a guest in a process: memory, signals, threads, forks and drivers."""

import os
import re

import numpy as np
import pytest

import libstencil as st
from outside import ROOT


@pytest.mark.slow
def test_200_rounds_keep_memory_flat_and_compile_once(python):
    python("""
        import warnings
        warnings.simplefilter("ignore", st.InputWarning)

        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096

        def one_round(n):
            p = st.Field(st.Grid((700 + n % 7, 800)), boundary=st.Absorbing(20))
            wave = st.Wave(p, velocity=np.full(p.shape, 1.0 + n))
            wave.add_sources([9.5, 9.5], np.ones(4))
            line = wave.add_receivers([[12.5, 9]])
            wave.step(4)
            assert line.traces.any() and p.max() > 0
            return wave

        # Otherwise the checks' kernel would wait until it has repaid its compilation.
        one_round(0).prepare()
        first = st.Context().devices[0]
        sizes = []
        for n in range(200):
            one_round(n)
            sizes.append(resident())
        last = st.Context().devices[0]
        assert last.compilations == first.compilations > 0, last
        assert last.memory_in_use == 0, last
        # The driver's own thread may free a round's buffers a moment late, so one reading can be a round too high.
        growth = min(sizes[-20:]) - min(sizes[:20])
        assert growth < 8e6, growth
    """)


def test_solvers_of_one_kind_share_one_program(python):
    counts = python("""
        for cells in 30, 40:
            st.Heat(st.Field(st.Grid((cells, cells), spacing=cells)), diffusivity=cells).build()
            print(st.Context().devices[0].compilations)
    """)
    assert counts.split() == ["1", "1"]


def test_every_public_function_and_callback_switches_the_floating_point_mode():
    """tests/c/test_host.c tries the switch itself."""
    headers = "".join(path.read_text() for path in ROOT.glob("include/stencil/*.h"))
    sources = "".join(path.read_text() for path in ROOT.glob("lib/**/*.c"))
    public = set(re.findall(r"^STENCIL_API [^(]*?(stencil_\w+)\(", headers, re.M))
    entering = set(re.findall(r"(stencil_\w+)\([^{;]*\) {\s*STENCIL_ENTER\(\);", sources))
    assert public - entering == {"stencil_last_error", "stencil_set_last_error", "stencil_version"}
    calls = re.findall(r"(STENCIL_CALL_BACK\(\s*)?([\w.>-]*(?:progress|callback|release)\([\w.>-]*user\b)", sources)
    assert len(calls) > 5
    assert [call for wrapped, call in calls if not wrapped] == []


def test_2_to_the_40_cells_are_refused_with_their_bytes():
    with pytest.raises(MemoryError, match=f"{4 * 2**40} bytes") as refusal:
        st.Field(st.Grid(2**40))
    assert isinstance(refusal.value, st.Error)
    with pytest.raises(MemoryError, match=f"{8 * 2**120} bytes"):
        st.Field(st.Grid((2**40,) * 3), dtype="float64")


def test_1295_cubed_cells_are_refused_with_their_bytes_where_they_do_not_fit(python):
    refusal = python(
        """
        try:
            st.Field(st.Grid((1295, 1295, 1295)))
        except MemoryError as error:
            print(error)
        """,
        POCL_MEMORY_LIMIT="1",
    )
    if not refusal:
        pytest.skip("this device holds them, which the next test checks")
    assert f"{4 * 1295**3} bytes" in refusal


@pytest.mark.full
def test_1295_cubed_cells_work_where_they_fit():
    try:
        u = st.Field(st.Grid((1295, 1295, 1295)))
    except MemoryError as refusal:
        pytest.skip(str(refusal))
    u.write(7, box=np.s_[-1:, -1:, -1:])
    assert (u.sum(), u.read(box=np.s_[-1:, -1:, -2:]).tolist()) == (7, [[[0, 7]]])


def test_traces_that_cannot_fit_are_refused_with_their_bytes_before_any_step():
    receivers, steps = 106_615, 47_397
    while 8 * receivers * steps < os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"):
        steps *= 2
    heat = st.Heat(st.Field(st.Grid(9), 5), diffusivity=1)
    line = heat.add_receivers(np.full(receivers, 4))
    with pytest.raises(MemoryError, match=f"drain the traces.* {4 * receivers * steps} bytes"):
        heat.step(steps)
    heat.step(1)
    np.testing.assert_array_equal(line.traces, np.full((receivers, 1), 5))


@pytest.mark.slow
def test_a_solver_that_does_not_fit_is_refused_and_leaves_its_field(python):
    if "Portable" not in st.Context().devices[0].platform:
        pytest.skip("only PoCL can be told to offer less memory")
    output = python(
        """
        grid = st.Grid((7000, 7000))
        fields = [st.Field(grid, 3) for _ in range(5)]
        try:
            st.Heat(fields[0], diffusivity=1)
        except MemoryError as error:
            print(error, fields[0].mean())
        """,
        POCL_MEMORY_LIMIT="1",
    )
    assert "the solver needs" in output
    assert output.endswith("left 3.0")


def test_a_forked_child_is_told_to_spawn(python):
    output = python("""
        import multiprocessing, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        heat = st.Heat(st.Field(st.Grid(9), 1), diffusivity=1)
        u = heat.field
        attempts = [lambda: st.Grid(9), heat.step, heat.reset, u.read, u.sum, lambda: heat.set(source=1)]

        def attempt(index):
            try:
                attempts[index]()
            except st.Error as error:
                return "spawn" in str(error)

        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(attempt, range(len(attempts))))
        heat.step(1)
    """)
    assert output == str([True] * 6)


def test_a_fork_before_first_use_is_fine(python):
    output = python("""
        import multiprocessing

        def total(value):
            return st.Field(st.Grid(9), value).sum()

        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(total, [1, 2]))
    """)
    assert output == "[9.0, 18.0]"


def test_without_a_driver_the_error_says_what_to_install(python, tmp_path):
    program = """
        for attempt in st.devices, lambda: st.Grid(9):
            try:
                attempt()
            except st.Error as error:
                print(error)
    """
    assert python(program, OCL_ICD_VENDORS=str(tmp_path)).count("install your GPU's driver, or PoCL") == 2


RESERVE = """
    st._native.call("opencl_set_reserve", {!r})
    try:
        print(st.Field(st.Grid(9), 2).sum())
    except st.NoDeviceError as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("driver", "outcome"),
    [(b"libpocl.so.2", "18.0"), (b"libgone.so", "libgone.so: cannot open"), (b"libm.so.6", "is not an OpenCL driver")],
)
def test_a_reserve_driver_is_opened_only_when_the_loader_offers_no_device(python, tmp_path, driver, outcome):
    found = python(RESERVE.format(driver), OCL_ICD_VENDORS=str(tmp_path))
    assert outcome in found
    assert found == "18.0" or "install your GPU's driver, or PoCL" in found
    assert python(RESERVE.format(driver)) == "18.0"


def test_a_missing_add_on_gives_a_command_that_names_what_to_install():
    with pytest.raises(st.UnsupportedError, match=r"apt install libgone-dev.*\(pip install( --[a-z-]+)* \.\)"):
        st._native.load_add_on("gone", "Gone", "libgone-dev")


@pytest.mark.slow
def test_the_environment_chooses_the_device(python):
    program = """
        try:
            print(st.Context().devices[0].index)
        except ValueError as error:
            print(error)
    """
    last = st.devices()[-1]
    assert python(program, STENCIL_DEVICE=str(last.index)) == str(last.index)
    assert st.devices()[int(python(program, STENCIL_DEVICE=last.name[:9].upper()))].name[:9] == last.name[:9]
    assert "matches no device" in python(program, STENCIL_DEVICE="abacus")
    with pytest.raises(ValueError, match="there is no device 99"):
        st.Context(devices=[99])


@pytest.mark.slow
def test_another_thread_runs_during_steps_and_ctrl_c_stops_them_at_a_whole_step(python):
    """The run would take years, and only the other thread can end it."""
    python("""
        import os, signal, threading
        u = st.Field(st.Grid((300, 300)), dtype="float64", boundary=st.Periodic())
        heat = st.Heat(u, diffusivity=1, source=8, dt=0.125)
        heat.step(1)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            heat.step(10**14)
        except KeyboardInterrupt:
            assert heat.field.min() == heat.field.max() == heat.steps
    """)


@pytest.mark.slow
def test_the_number_of_threads_leaves_every_bit_alone(python):
    program = """
        import hashlib
        p = st.Field(st.Grid((700, 900)), boundary=[st.Periodic(), (st.FreeSurface(), st.Absorbing(9))])
        wave = st.Wave(p, velocity=np.random.default_rng(0).uniform(1, 2, p.shape))
        p.write(np.random.default_rng(1).normal(size=p.shape))
        wave.add_sources([350.5, 450.5], np.ones(99))
        wave.step(99)
        print(hashlib.sha256(p.read()).hexdigest())
    """
    assert len({python(program, POCL_MAX_PTHREAD_COUNT=str(threads)) for threads in (1, 3, 64)}) == 1
