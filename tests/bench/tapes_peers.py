"""Times an elastic gradient against Deepwave, and Gray-Scott's against JAX, in float32. Checks that they agree.

Deepwave gets a shot of Marmousi for each core. JAX gets `jit` and `lax.scan`, with or without `checkpoint`, whichever
is the faster. Ours runs inside the same framework.
"""

import os
import sys
from pathlib import Path

import deepwave
import jax
import numpy as np
import torch

import libstencil as st
from jobs import LAYER, ORDER, Reaction
from tapes import spots
from timing import alternate, describe_device, notes, parse, spread, timed

torch.set_flush_denormal(True)
SPACING, DT, STEPS, FREQUENCY = 25.0, 2e-3, 1000, 4.0


def elastic():
    """The gradient is that of the logarithm of each shot's energy, which does not depend on a source's scale."""
    with np.load(Path(os.environ["STENCIL_TEST_DATA"], "marmousi2", "elastic_12.5m.npz")) as file:
        model = {name: np.float32(file[name][::2, ::2]) for name in ("vp", "vs", "density")}
    shots, width = torch.get_num_threads(), len(model["vp"])
    sources = [(round(x), 2) for x in np.linspace(0, width, 2 * shots + 1)[1::2]]
    receivers, wavelet = [(x, 12) for x in range(1, width - 1)], st.ricker(FREQUENCY, DT, STEPS)
    grid = st.Grid(model["vp"].shape, spacing=SPACING)
    solid = st.Elastic(grid, **model, boundary=st.Absorbing(LAYER), order=ORDER, dt=DT)
    line = solid.add_receivers(SPACING * np.array(receivers), field="pressure")

    def ours(inputs):
        for source in sources:
            solid.clear_sources()
            solid.add_sources(SPACING * np.array(source), wavelet, field="pressure")
            st.torch.run(solid, STEPS, inputs=inputs, outputs=[line])[0].double().square().sum().log().backward()

    def theirs(inputs):
        amplitudes = torch.tensor(wavelet, dtype=torch.float32).repeat(shots, 1, 1)
        found = deepwave.elastic(
            *deepwave.vpvsrho_to_lambmubuoyancy(*inputs.values()),
            SPACING,
            DT,
            sources={"pressure_rate": (amplitudes, torch.tensor(sources)[:, None])},
            receivers={"p": torch.tensor(receivers).repeat(shots, 1, 1)},
            accuracy=ORDER,
            pml_width=LAYER,
            pml_freq=FREQUENCY,
        )
        found.receivers["p"].double().square().sum((1, 2)).log().sum().backward()

    def gradient(side):
        inputs = {name: torch.tensor(values, requires_grad=True) for name, values in model.items()}
        side(inputs)
        return inputs["vp"].grad.numpy()[model["vs"] > 0]

    return [lambda: gradient(ours), lambda: gradient(theirs)]


def gray_scott(shape=(512, 512), steps=500):
    """The gradient is that of half of v's summed square at the end, by both fields and both parameters."""
    start = spots(shape)
    params = {"feed": np.float32(Reaction.feed), "kill": np.float32(Reaction.kill)}
    grid = st.Grid(shape)
    rule = st.Stencil(
        Reaction.CODE, fields={name: st.Field(grid, boundary=st.Periodic()) for name in start}, params=params
    )

    def laplace(u):
        wrapped = jax.numpy.pad(u, 1, "wrap")
        return wrapped[2:, 1:-1] + wrapped[:-2, 1:-1] + wrapped[1:-1, 2:] + wrapped[1:-1, :-2] - 4 * u

    def rolled(u):
        return sum(jax.numpy.roll(u, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * u

    def scanned(wrap, difference):
        def last(inputs):
            reaction = Reaction(None, None, steps, inputs["feed"], inputs["kill"])
            step = wrap(lambda state, _: (reaction.advance(*state, *map(difference, state)), None))
            return jax.lax.scan(step, (inputs["u"], inputs["v"]), length=steps)[0][1]

        return last

    def side(last):
        gradient = jax.jit(jax.grad(lambda inputs: (last(inputs) ** 2).sum() / 2))
        return lambda: np.array(gradient(start | params)["u"])

    rivals = [side(scanned(wrap, own)) for wrap in (lambda step: step, jax.checkpoint) for own in (laplace, rolled)]
    fastest = min(rivals, key=lambda rival: (rival(), timed(rival)[0])[1])
    return [side(lambda inputs: st.jax.run(rule, steps, inputs=inputs, outputs=["v"])[0]), fastest]


# What makes the two sides, the least ratio that is aimed at, and how far the gradients may be apart.
JOBS = {"elastic": (elastic, 3, 0.1), "gray-scott": (gray_scott, 5, 1e-3)}


def main():
    names, pairs = parse(__doc__, JOBS)
    print(f"{describe_device()}; Deepwave {deepwave.__version__}, JAX {jax.__version__}")
    print(f"Seconds, and the median and range of {pairs} ratios")
    print(f"{'job':11} libstencil   peer  ratio {'range':>14} target RMS difference")
    agreed = True
    for name in names:
        make, target, allowed = JOBS[name]
        sides = make()
        sides[0]()
        seconds, (ours, theirs) = alternate(sides, pairs, timed)
        ratios, apart = seconds[1] / seconds[0], np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
        agreed &= apart <= allowed
        print(
            f"{name:11} {np.median(seconds[0]):10.2f} {np.median(seconds[1]):6.2f} {spread(ratios)} {target:6} "
            f"{apart:14.1e}{notes(np.median(ratios) >= target, apart <= allowed)}"
        )
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
