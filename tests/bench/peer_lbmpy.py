"""D3Q19 on lbmpy: OpenMP on all cores, this CPU's vectors, aligned rows, and the same collision as libstencil's."""

import warnings

import lbmpy
import numpy as np
import pystencils as ps
from lbmpy.advanced_streaming import LBMPeriodicityHandling, Timestep
from lbmpy.boundaries import UBB, LatticeBoltzmannBoundaryHandling, NoSlip
from lbmpy.macroscopic_value_kernels import macroscopic_values_getter, macroscopic_values_setter

VERSION = lbmpy.__version__


def configure(streaming_stores):
    config = ps.CreateKernelConfig(target=ps.Target.CurrentCPU, default_dtype="float32", ghost_layers=1)
    config.cpu.openmp.enable = True
    vectors = config.cpu.vectorize
    vectors.enable = vectors.assume_aligned = vectors.assume_inner_stride_one = True
    vectors.use_nontemporal_stores = streaming_stores
    return config


class LbmpyFlow:
    """`pattern` is "pull", on two arrays, or one of lbmpy's that work in place. Its axes are ours, reversed."""

    def __init__(self, job, pattern="pull", streaming_stores=False):
        self.job, self.pattern, self.in_place = job, pattern, pattern != "pull"
        data = self.data = ps.create_data_handling(job.shape[::-1], periodicity=job.periodic, default_layout="fzyx")
        names = ["f", "f_next"][: 2 - self.in_place]
        arrays = [data.add_array(name, 19, dtype=np.float32, alignment=64) for name in names]
        velocity = data.add_array("u", 3, dtype=np.float32)
        self.times = [Timestep.EVEN, Timestep.ODD] if self.in_place else [Timestep.BOTH]
        self.kernels = []
        for time in self.times:
            physics = lbmpy.LBMConfig(
                stencil=lbmpy.LBStencil(lbmpy.Stencil.D3Q19),
                method=lbmpy.Method.TRT,
                relaxation_rates=job.rates,
                compressible=False,
                continuous_equilibrium=False,
                streaming_pattern=pattern,
                timestep=time,
            )
            choices = lbmpy.LBMOptimisation(
                cse_global=True, symbolic_field=arrays[0], symbolic_temporary_field=arrays[-1]
            )
            rule = lbmpy.create_lb_update_rule(lbm_config=physics, lbm_optimisation=choices)
            self.kernels.append(ps.create_kernel(rule, configure(streaming_stores)).compile())
        same = {"streaming_pattern": pattern, "previous_timestep": self.times[-1]}
        self.setter, self.getter = (
            ps.create_kernel(equations, default_dtype="float32", ghost_layers=1).compile()
            for equations in (
                macroscopic_values_setter(rule.method, 1.0, velocity.center_vector, arrays[0], **same),
                macroscopic_values_getter(rule.method, None, velocity.center_vector, arrays[0], **same),
            )
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About its own use of pystencils.
            self.sides = self._make_sides(rule.method)

    def _make_sides(self, method):
        if self.job.periodic:
            return LBMPeriodicityHandling(method.stencil, self.data, "f", streaming_pattern=self.pattern)
        sides = LatticeBoltzmannBoundaryHandling(method, self.data, "f", self.pattern, default_dtype="float32")
        sides.set_boundary(UBB(self.job.lid[::-1], data_type="float32"), np.s_[:, -1, :])
        for wall in np.s_[:, 0, :], np.s_[0, :, :], np.s_[-1, :, :], np.s_[:, :, 0], np.s_[:, :, -1]:
            sides.set_boundary(NoSlip(), wall)
        sides.prepare()
        return sides

    def restart(self):
        self.data.cpu_arrays["u"][1:-1, 1:-1, 1:-1] = self.job.velocity[::-1].T
        self.data.run_kernel(self.setter)

    def run(self):
        for step in range(self.job.steps):
            self.sides(self.times[(step - 1) % len(self.times)])
            self.data.run_kernel(self.kernels[step % len(self.times)])
            if not self.in_place:
                self.data.swap("f", "f_next")

    def field(self):
        self.data.run_kernel(self.getter)
        return self.data.cpu_arrays["u"][1:-1, 1:-1, 1:-1].T[::-1]
