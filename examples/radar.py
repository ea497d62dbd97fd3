"""Ground radar crosses a buried metal pipe, whose echoes draw a hyperbola. It writes radar.png. Units are SI."""

import matplotlib.pyplot as plt
import numpy as np

import libstencil as st

SOIL, PIPE, RADIUS, FREQUENCY = 6.0, (1.5, 0.8), 0.1, 4e8

grid = st.Grid((401, 221), spacing=0.0075, origin=(0, -0.3))
x, depth = grid.coordinates()
pipe = np.hypot(x - PIPE[0], depth - PIPE[1]) < RADIUS
ground = st.Maxwell(
    grid, permittivity=np.where(depth > 0, SOIL, 1), conductivity=np.where(pipe, np.inf, 2e-3 * (depth > 0))
)
steps, stations = round(2.8e-8 / ground.dt), np.linspace(0.3, 2.7, 41)
traces = []
for station in stations:
    ground.reset()
    ground.clear_sources()
    for name in ("e2", "h0", "h1"):
        ground.fields[name].write(0)
    # Both antennas lie along the pipe, 10 cm apart.
    ground.add_sources([station - 0.05, -0.01], st.ricker(FREQUENCY, ground.dt, steps), field="e2")
    antenna = ground.add_receivers([station + 0.05, -0.01], field="e2")
    ground.step(steps // 2)
    if np.isclose(station, 1.2):
        snapshot, moment = ground.fields["e2"].read(), ground.time
    ground.step(steps - ground.steps)
    traces.append(antenna.traces[0])

# What most traces have in common is the direct wave and the surface.
echoes = np.array(traces) - np.median(traces, axis=0)
times = antenna.times - 1.5 / FREQUENCY
energy = echoes[len(stations) // 2] ** 2
delay = np.average(times, weights=energy * (abs(times - times[energy.argmax()]) < 1 / FREQUENCY))
print(f"the pipe's top, {PIPE[1] - RADIUS:.2f} m down, seems {delay * 299792458 / SOIL**0.5 / 2:.2f} m down")

figure, (left, right) = plt.subplots(1, 2, figsize=(12, 4.2), layout="constrained")
top = abs(snapshot).max() / 2
left.imshow(snapshot.T, cmap="RdBu_r", vmin=-top, vmax=top, extent=(0, 3, depth.max(), -0.3))
left.contour(x.ravel(), depth.ravel(), (pipe | (depth < 0)).T, [0.5], colors="black", linewidths=1)
left.set(title=f"E at {1e9 * moment:.0f} ns, with the antennas at 1.2 m", xlabel="distance (m)", ylabel="depth (m)")
top = abs(echoes).max()
right.imshow(
    echoes.T, cmap="gray", vmin=-top, vmax=top, extent=(0.3, 2.7, 1e9 * times[-1], 1e9 * times[0]), aspect="auto"
)
right.set(title="The echoes at each station", xlabel="distance (m)", ylabel="time (ns)")
figure.savefig("radar.png")
print("wrote radar.png")
