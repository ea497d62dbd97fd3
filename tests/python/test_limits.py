"""Past each limit in docs/limits.md, a call is refused at once, with little memory to spare."""

import pytest

# A request that is worked on before it is refused would run into the caps, and fail in another way.
PRELUDE = """
import resource
grid = st.Grid((9, 9))
u = st.Field(grid)
wave = st.Wave(u, velocity=1, order=2)
wave.step(1)
def many(*shape):
    return np.broadcast_to(1.0, shape)
def fields(count):
    return {f"f{n}": st.Field(grid) for n in range(count)}
def rule(code="u_next = u;", **options):
    st.Stencil(code, **{"fields": {"u": u}} | options)
taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + (256 << 20), -1))
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + 20, -1))
try:
    %s
except st.Error as error:
    print(error)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("st.Grid((2, 2, 2, 2))", "1, 2 or 3 axes"),
        ("st.Grid(2**56 + 1)", "from 1 to 2^56"),
        ("st.Field(st.Grid((2**56,) * 3))", "allows at most"),
        ("st.Field(grid, boundary=st.Absorbing(10**15))", "cells"),
        ("st.Wave(u, velocity=1, order=18)", "from 2 to 16"),
        ("rule('u_next = u(9, 0);')", "8"),
        ("rule(radius=10**9)", "8"),
        ("rule('f0_next = 1;', fields=fields(129))", "128"),
        ("rule(params={f'p{n}': 0 for n in range(65)})", "64"),
        ("rule(['u_next = u;'] * 65)", "64"),
        ("rule('u_next = u;' + ' ' * 2**20)", "1048576 bytes"),
        ("rule('u_next = ' + '(' * 10**5 + 'u' + ')' * 10**5 + ';')", "100"),
        ("st.reduce('u + ' * 10**6 + 'u', fields={'u': u})", "1048576 bytes"),
        ("wave.add_receivers(many(10**11, 2))", "half of the host's memory"),
        ("wave.add_sources(many(10**11, 2), [1.0])", "half of the host's memory"),
        ("wave.add_sources([1, 1], many(10**12))", "half of the host's memory"),
        ("line = wave.add_receivers([1, 1]); wave.step(10**12)", "half of the host's memory"),
        ("st.Survey(grid, many(10**11, 2), [(1, 1)], [1.0], 0.1)", "2147483647"),
        ("st.Survey(grid, [(1, 1)], many(10**11, 2), [1.0], 0.1)", "2147483647"),
        ("st.Context(devices=[0] * 33)", "32"),
        ("u.render(width=16385)", "16384"),
    ],
)
def test_a_request_past_a_limit_is_refused_with_that_limit(python, call, cause):
    assert cause in python(PRELUDE % call)


@pytest.mark.slow
def test_a_request_within_the_limits_that_the_system_refuses_is_an_error(python):
    assert "memory" in python(PRELUDE % "st.Field(st.Grid(2**27))")
