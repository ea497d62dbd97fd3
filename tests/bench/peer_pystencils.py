"""Gray-Scott on pystencils: OpenMP on all cores, this CPU's vectors, aligned rows, and the faster kind of store."""

import numpy as np
import pystencils as ps

from timing import timed

VERSION = ps.__version__
LINE = 16  # The float32 values in a cache line.


def padded(shape):
    """Zeros with a ghost cell on each side, in which every row's first inner cell starts a cache line."""
    rows, columns = (n + 2 for n in shape)
    pitch = -(-columns // LINE) * LINE
    memory = np.zeros(rows * pitch + LINE, np.float32)
    first = (-1 - memory.ctypes.data // memory.itemsize) % LINE
    return memory[first : first + rows * pitch].reshape(rows, pitch)[:, :columns]


def laplace(f):
    return f[1, 0] + f[-1, 0] + f[0, 1] + f[0, -1] - 4 * f[0, 0]


class PystencilsReaction:
    """The ghost cells stay at zero, which costs nothing. The rates and the shape are literals."""

    def __init__(self, job):
        self.job = job
        self.arrays = {name: padded(job.u.shape) for name in ("u", "v", "u_next", "v_next")}
        self.restart()
        kernels = [self._compile(streaming) for streaming in (False, True)]
        self.kernel = min(kernels * 3, key=lambda kernel: timed(lambda: self._step(kernel, 8))[0])

    def _compile(self, streaming):
        u, v, *written = (ps.Field.create_from_numpy_array(*item) for item in self.arrays.items())
        values = self.job.advance(u.center, v.center, laplace(u), laplace(v))
        update = [ps.Assignment(field.center, value) for field, value in zip(written, values, strict=True)]
        config = ps.CreateKernelConfig(target=ps.Target.CurrentCPU, default_dtype="float32", ghost_layers=1)
        config.cpu.openmp.enable = True
        vectors = config.cpu.vectorize
        vectors.enable = vectors.assume_aligned = vectors.assume_inner_stride_one = True
        vectors.use_nontemporal_stores = streaming
        return ps.create_kernel(ps.simp.sympy_cse(ps.AssignmentCollection(update)), config).compile()

    def _step(self, kernel, steps):
        arrays = self.arrays
        for _ in range(steps):
            kernel(**arrays)
            arrays.update(u=arrays["u_next"], v=arrays["v_next"], u_next=arrays["u"], v_next=arrays["v"])

    def restart(self):
        self.arrays["u"][1:-1, 1:-1], self.arrays["v"][1:-1, 1:-1] = self.job.u, self.job.v

    def run(self):
        self._step(self.kernel, self.job.steps)

    def field(self):
        return np.array([self.arrays[name][1:-1, 1:-1] for name in "uv"])
