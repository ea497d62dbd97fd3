"""A small network inside a reaction-diffusion rule learns the reaction from two pictures. It writes network.png.

It needs PyTorch, whose optimiser trains the weights through all the steps between the pictures.
"""

import matplotlib.pyplot as plt
import numpy as np
import torch

import libstencil as st

NEURONS, STEPS = 4, 40
grid = st.Grid((64, 64))
x, y = (2 * np.pi / 64 * along for along in grid.coordinates())
start = 0.6 * np.sin(2 * x + np.cos(y)) + 0.5 * np.cos(3 * y - np.sin(x))


def rule(reaction: str, params: dict[str, float]) -> st.Stencil:
    u = st.Field(grid, start, boundary=st.Periodic())
    return st.Stencil(f"u_next = u + dt * (0.5 * laplace(u) + {reaction});", fields={"u": u}, params=params, dt=0.05)


nature = rule("u * (1 - u * u) + 0.15", {})
nature.step(STEPS)
seen = torch.from_numpy(nature.field.read())

names = [f"{kind}{n}" for kind in "abc" for n in range(NEURONS)]
student = rule(" + ".join(f"c{n} * tanh(a{n} * u + b{n})" for n in range(NEURONS)), dict.fromkeys(names, 0.0))
weights = torch.stack([torch.ones(NEURONS), torch.linspace(-1.5, 1.5, NEURONS), torch.zeros(NEURONS)]).requires_grad_()
optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe", tolerance_change=1e-12)


def predict() -> torch.Tensor:
    (end,) = st.torch.run(student, STEPS, inputs=dict(zip(names, weights.ravel(), strict=True)), outputs=["u"])
    return end


def closure() -> torch.Tensor:
    optimiser.zero_grad()
    loss = (predict() - seen).square().mean()
    loss.backward()
    return loss


optimiser.step(closure)
levels = torch.linspace(-1, 1, 101)
a, b, c = weights.detach()
learnt, true = torch.tanh(levels[:, None] * a + b) @ c, levels * (1 - levels**2) + 0.15
print(f"the learnt reaction is within {(learnt - true).abs().max():.4f} of the true one")

figure, panels = plt.subplots(1, 4, figsize=(13, 3.4), layout="constrained")
pictures = {"The start": start, f"{STEPS} steps later": seen, "With the network": predict().detach()}
for panel, (title, picture) in zip(panels, pictures.items(), strict=False):
    panel.imshow(picture.T, "RdBu_r", vmin=-1.1, vmax=1.1, origin="lower")
    panel.set(title=title, xticks=[], yticks=[])
panels[3].plot(levels, true, "k", label="true")
panels[3].plot(levels[::5], learnt[::5], "o", label="learnt")
panels[3].set(title="The reaction", xlabel="u")
panels[3].legend()
figure.savefig("network.png")
print("wrote network.png")
