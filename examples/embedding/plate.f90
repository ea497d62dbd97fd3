! A hot spot spreads through an insulated plate, from Fortran.
program plate
    use, intrinsic :: iso_c_binding
    use stencil
    implicit none
    integer, parameter :: nx = 300, ny = 200
    real(c_double), target :: temperature(nx, ny)
    type(stencil_array), target :: start
    type(stencil_boundary), target :: insulated
    type(c_ptr) :: grid = c_null_ptr, u = c_null_ptr, heat = c_null_ptr

    temperature = 20
    temperature(91:110, 41:60) = 500
    start = stencil_array_of(temperature)
    insulated = stencil_boundary(kind=STENCIL_NEUMANN)

    ! The axis that varies fastest comes last.
    call check(stencil_grid_create(c_null_ptr, stencil_grid_options(ndim=2, shape=[ny, nx, 0]), grid))
    call check(stencil_field_create( &
        grid, stencil_field_options(dtype=STENCIL_F64, values=c_loc(start), boundary=c_loc(insulated)), u))
    call check(stencil_heat_create(u, stencil_heat_options(diffusivity=1, dt=0.1d0), heat))
    call check(stencil_solver_step(heat, 1000_c_int64_t))
    call check(stencil_field_read(u, dtype=STENCIL_F64, data=temperature, bytes=c_sizeof(temperature)))
    print "(a, f0.12)", "the centre is at ", temperature(100, 50)

    call stencil_solver_release(heat)
    call stencil_field_release(u)
    call stencil_grid_release(grid)

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status /= STENCIL_OK) error stop stencil_string(stencil_last_error())
    end subroutine

end program
