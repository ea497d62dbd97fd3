"""A hot spot spreads through an insulated plate, from Python."""

import numpy as np

import libstencil as st

u = st.Field(st.Grid((200, 300)), 20, dtype="float64", boundary=st.Neumann())
u.write(500, box=np.s_[40:60, 90:110])
st.Heat(u, diffusivity=1, dt=0.1).step(1000)
print(f"the centre is at {u.read()[49, 99]:.12f}")
