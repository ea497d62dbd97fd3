"""du/dt = laplace(atan u), beside ordinary diffusion. It writes nonlinear_diffusion.png.

The diffusivity is 1 / (1 + u^2), so a low block blurs as usual, while a tall one keeps its top and wears at the edges.
"""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

STEPS = 1500
# The first stage takes atan once for each cell. In a single stage, each cell would take it five times.
STAGES = ["w_next = atan(u(0, 0));", "u_next = u(0, 0) + dt * laplace(w);"]


def build() -> st.Stencil:
    grid = st.Grid.from_bounds([(-1, 1), (-2, 2)], (200, 400))
    y, x = grid.coordinates()
    blocks = sum(top * (np.maximum(abs(x - at), abs(y)) < 0.35) for at, top in [(-1.2, 0.5), (0, 3), (1.2, 8)])
    u = st.Field(grid, blocks, boundary=st.Neumann(0))
    w = st.Field(grid, boundary=st.Neumann(0))
    # The diffusivity is at most 1, so the heat equation's limit on dt, h^2 / 4, holds.
    return st.Stencil(STAGES, fields={"u": u, "w": w}, dt=0.2 * grid.spacing[0] ** 2)


if __name__ == "__main__":
    rule = build()
    u = rule.fields["u"]
    linear = st.Field(u.grid, u, boundary=st.Neumann(0))
    start, before = u.read(), u.mean()
    rule.step(STEPS)
    st.Heat(linear, diffusivity=1.0, dt=rule.dt).step(STEPS)
    print(f"the mean went from {before:.6f} to {u.mean():.6f}")
    print(f"the peak went from {start.max():.2f} to {u.max():.2f}, and with ordinary diffusion to {linear.max():.2f}")

    figure, (above, below) = plt.subplots(2, sharex=True, figsize=(8, 7), layout="constrained")
    image = above.imshow(u.read(), cmap="inferno", extent=(-2, 2, 1, -1))
    above.set(title=f"du/dt = laplace(atan u), at t = {rule.time:g}", ylabel="y")
    figure.colorbar(image, label="u")
    x, middle = u.grid.coordinates()[1].ravel(), u.shape[0] // 2
    below.plot(x, start[middle], color="silver", label="start")
    below.plot(x, linear.read()[middle], "--", label="laplace(u)")
    below.plot(x, u.read()[middle], label="laplace(atan u)")
    below.set(xlabel="x", ylabel="u along y = 0")
    below.legend()
    figure.savefig("nonlinear_diffusion.png")
    print("wrote nonlinear_diffusion.png")
