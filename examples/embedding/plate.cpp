// A hot spot spreads through an insulated plate, from C++.
#include <cstdio>
#include <vector>

#include <stencil/stencil.hpp>

int main() {
    const size_t rows = 200, columns = 300;
    std::vector<double> cells(rows * columns, 20);
    for (size_t i = 40; i < 60; i++)
        for (size_t j = 90; j < 110; j++)
            cells[i * columns + j] = 500;

    auto grid = stencil::make(stencil_grid_create, nullptr, STENCIL_GRID(.ndim = 2, .shape = {rows, columns}));
    auto u = stencil::make(stencil_field_create, grid,
                           STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_VALUES(cells),
                                         .boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN)));
    auto heat = stencil::make(stencil_heat_create, u, STENCIL_HEAT(.diffusivity = 1, .dt = 0.1));
    stencil::check(stencil_solver_step(heat, 1000));
    std::printf("the centre is at %.12f\n", stencil::read<double>(u)[49 * columns + 99]);
}
