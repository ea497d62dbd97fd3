/* Born's source. `scatter` holds -c^2 dm. The wavelet has been differenced twice, so `incident` is the second
 * difference in time of the background field. */
u_next = stencil_mad(scatter, incident, u_next);
