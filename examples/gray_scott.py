"""Two chemicals react and diffuse, and three drops grow into a maze. It writes gray_scott.png."""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

RATES = {"feed": 0.037, "kill": 0.06}
CODE = """
real r = u(0, 0) * v(0, 0) * v(0, 0);
u_next = u(0, 0) + dt * (0.16 * laplace(u) - r + feed * (1 - u(0, 0)));
v_next = v(0, 0) + dt * (0.08 * laplace(v) + r - (feed + kill) * v(0, 0));
"""


def build() -> st.Stencil:
    grid = st.Grid((256, 256))
    x, y = grid.coordinates()
    drops = sum(np.hypot(x - i, y - j) < 8 for i, j in [(70, 80), (110, 180), (190, 120)])
    u = st.Field(grid, 1 - drops / 2, boundary=st.Periodic())
    v = st.Field(grid, drops / 4, boundary=st.Periodic())
    return st.Stencil(CODE, fields={"u": u, "v": v}, params=RATES, dt=1.0)


if __name__ == "__main__":
    rule = build()
    figure, panels = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
    for panel, steps in zip(panels, (1000, 3000, 10000), strict=True):
        rule.step(steps - rule.steps)
        image = panel.imshow(rule.fields["v"].read(), cmap="magma", vmin=0, vmax=0.4)
        panel.set_title(f"t = {rule.time:g}")

    # The reaction only turns u into v, so a settled pattern loses as much as it is fed.
    fed = st.reduce("feed * (1 - u)", fields=rule.fields, params=RATES)
    removed = st.reduce("(feed + kill) * v", fields=rule.fields, params=RATES)
    v = rule.fields["v"]
    print(f"after {rule.steps} steps: v from {v.min():.3f} to {v.max():.3f}, fed {fed:.1f}, removed {removed:.1f}")

    figure.colorbar(image, ax=panels, label="concentration of v")
    figure.savefig("gray_scott.png")
    print("wrote gray_scott.png")
