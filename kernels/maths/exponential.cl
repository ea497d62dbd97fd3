/* exp, log, pow and tanh. */

STENCIL_DRIVER_1(exp)
STENCIL_DRIVER_1(log)
STENCIL_DRIVER_1(tanh)
STENCIL_DRIVER_2(pow)
