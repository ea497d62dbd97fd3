/* sin, cos and atan. */

STENCIL_DRIVER_1(sin)
STENCIL_DRIVER_1(cos)
STENCIL_DRIVER_1(atan)
