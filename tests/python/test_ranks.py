"""Grids that are split over MPI ranks, under Open MPI's mpiexec. on_ranks.py is what they run."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import libstencil as st
import splits
from stand_in import stand_in

MPIEXEC = ["mpiexec", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none", "--timeout", "1200"]
SHARED = [check.__name__ for check in splits.CHECKS]

pytestmark = pytest.mark.skipif(
    not (
        shutil.which("mpiexec")
        and importlib.util.find_spec("mpi4py")
        and Path(st.__file__).with_name("libstencil-mpi.so").exists()
    ),
    reason="Open MPI, mpi4py or libstencil-mpi is missing",
)


def program(folder, *checks):
    """With `-m mpi4py`, a rank that fails ends the others."""
    return [sys.executable, "-m", "mpi4py", Path(__file__).with_name("on_ranks.py"), folder, *checks]


def run(command, **environment):
    settings = os.environ | {"OMPI_MCA_mpi_yield_when_idle": "1"} | environment
    result = subprocess.run(command, env=settings, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 3, *(pytest.param(ranks, marks=pytest.mark.full) for ranks in (2, 4))])
def test_ranks_give_what_one_device_does(tmp_path, ranks):
    run([*MPIEXEC, "-n", str(ranks), *program(tmp_path, *SHARED)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ranks", "check"),
    [
        (3, "check_a_refusal_on_one_rank_is_everyones"),
        (2, "check_a_failure_in_progress_is_everyones"),
        (3, "check_each_rank_may_broadcast_to_its_own_part"),
        (3, "check_a_box_is_a_ranks_own"),
        (3, "check_sources_on_cuts_and_in_a_corner"),
        (3, "check_the_hosts_messages_and_groups_stay_its_own"),
        pytest.param(3, "check_grids_may_be_collected_at_any_time_on_any_thread", marks=pytest.mark.slow),
        (3, "check_checkpoints"),
        (2, "check_derivatives"),
        (3, "check_fluids"),
        pytest.param(3, "check_warm_fluids", marks=pytest.mark.full),
        (3, "check_media"),
        pytest.param(2, "check_surveys_of_solids", marks=pytest.mark.full),
        pytest.param(6, "check_too_small_a_grid", marks=pytest.mark.slow),
    ],
)
def test_on_ranks(tmp_path, ranks, check):
    run([*MPIEXEC, "-n", str(ranks), *program(tmp_path, check)])


@pytest.mark.slow
@pytest.mark.skipif(st.Context().devices[0].kind != "cpu", reason="the device has memory of its own")
def test_a_rank_takes_about_its_share_of_memory_even_for_a_checkpoint(tmp_path):
    run([*MPIEXEC, "-n", "2", *program(tmp_path, "check_a_ranks_memory_is_its_share")])


@pytest.mark.slow
def test_ranks_on_one_device_share_its_memory_among_their_surveys(tmp_path):
    if [device.platform for device in st.devices()] != ["Portable Computing Language"]:
        pytest.skip("only PoCL can be asked for less memory")
    run([*MPIEXEC, "-n", "2", *program(tmp_path, "check_surveys_share_a_device")], POCL_MEMORY_LIMIT="1")


@pytest.mark.slow
def test_the_ranks_of_a_node_take_turns_at_its_devices(tmp_path):
    if [device.platform for device in st.devices()] != ["Portable Computing Language"]:
        pytest.skip("only PoCL can be asked for several devices")
    name = st.devices()[0].name.split("-")[0]
    run([*MPIEXEC, "-n", "3", *program(tmp_path, "check_turns_at_devices")], POCL_DEVICES=f"{name} {name}")


@pytest.mark.slow
def test_ranks_do_not_take_turns_at_an_integrated_gpu_beside_discrete_ones(tmp_path):
    run([*MPIEXEC, "-n", "3", *program(tmp_path, "check_turns_at_devices")], **stand_in("ddi"))


@pytest.mark.slow
def test_everything_works_where_mpi_takes_only_one_thread(tmp_path):
    checks = "check_a_funnelled_mpi_is_called_only_from_its_thread", "check_a_failure_in_progress_is_everyones"
    run([*MPIEXEC, "-n", "2", *program(tmp_path, *checks)], MPI4PY_RC_THREAD_LEVEL="funneled")


NETWORK = """
    ip link set lo up
    unshare --net sleep 1200 > /dev/null 2>&1 &
    other=$!
    trap 'kill $other' EXIT
    while [ "$(readlink /proc/$other/ns/net)" = "$(readlink /proc/self/ns/net)" ]; do sleep 0.01; done
    ip link add near type veth peer name far netns $other
    ip address add 192.0.2.1/24 dev near
    ip link set near up
    nsenter -t $other -n sh -ec 'ip address add 192.0.2.2/24 dev far; ip link set far up; ip link set lo up'
"""


@pytest.mark.slow
def test_two_ranks_run_over_tcp_between_network_namespaces(tmp_path):
    """Both namespaces are new, and are joined only to each other. The halos alone come to over 100 kB."""
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-ec"]
    trial = subprocess.run([*isolated, NETWORK], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"network namespaces cannot be set up: {trial.stderr}")
    launch = f"""{NETWORK}
        {" ".join(MPIEXEC)} --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include 192.0.2.0/24 \
            -n 1 "$@" : -n 1 nsenter -t $other -n "$@"
        [ "$(awk '/near:/ {{print $2}}' /proc/self/net/dev)" -gt 100000 ]
    """
    checks = program(tmp_path, "check_sources_on_cuts_and_in_a_corner")
    run([*isolated, launch, "sh", *checks], PMIX_MCA_ptl_tcp_if_include="near", PMIX_MCA_ptl_base_if_include="near")
