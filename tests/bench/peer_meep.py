"""Runs maxwell.py's job on Meep's ranks, and prints the seconds of its steps and its trace."""

import json
import math
import sys
import time

import meep as mp


def ricker(t):
    x = math.pi * (job["frequency"] * t - 1.5)
    return (1 - 2 * x * x) * math.exp(-x * x)


job = json.loads(sys.argv[1])
(top, soil), (middle, radius, ball) = job["ground"], job["ball"]
size = job["cells"] + 2 * job["layer"]
mp.verbosity(0)
mp.set_zero_subnormals(True)
simulation = mp.Simulation(
    cell_size=(size, size, size),
    resolution=1,
    Courant=job["dt"],
    boundary_layers=[mp.PML(job["layer"])],
    eps_averaging=False,
    geometry=[
        mp.Block((mp.inf, mp.inf, size), center=(0, 0, top - size / 2), material=mp.Medium(epsilon=soil)),
        mp.Sphere(radius, center=middle, material=mp.Medium(epsilon=ball)),
    ],
    sources=[mp.Source(mp.CustomSource(ricker), mp.Ez, center=job["source"])],
)
simulation.init_sim()
# The first steps allocate the fields and connect the chunks.
for _ in range(2):
    simulation.fields.step()
simulation.restart_fields()
trace = []
began = time.perf_counter()
for _ in range(job["steps"]):
    trace.append(simulation.get_field_point(mp.Ez, mp.Vector3(*job["receiver"])).real)
    simulation.fields.step()
if mp.am_master():
    print(json.dumps({"seconds": time.perf_counter() - began, "trace": trace, "version": mp.__version__}))
