// A hot spot spreads through an insulated plate, from C++, with handles that release themselves.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

#include <stencil/stencil.h>

static void check(stencil_status status) {
    if (status != STENCIL_OK)
        throw std::runtime_error(stencil_last_error());
}

template <typename Handle, typename Create, typename... Arguments>
static auto make(Create create, void (*release)(Handle *), Arguments... arguments) {
    Handle *handle = nullptr;
    check(create(arguments..., &handle));
    return std::unique_ptr<Handle, decltype(release)>(handle, release);
}

int main() {
    const int rows = 200, columns = 300;
    std::vector<double> cells(rows * columns, 20);
    for (int i = 40; i < 60; i++)
        for (int j = 90; j < 110; j++)
            cells[i * columns + j] = 500;

    auto grid =
        make(stencil_grid_create, stencil_grid_release, nullptr, STENCIL_GRID(.ndim = 2, .shape = {rows, columns}));
    auto u = make(stencil_field_create, stencil_field_release, grid.get(),
                  STENCIL_FIELD(.dtype = STENCIL_F64, .values = STENCIL_DOUBLES(cells.data(), cells.size()),
                                .boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN)));
    auto heat = make(stencil_heat_create, stencil_solver_release, u.get(), STENCIL_HEAT(.diffusivity = 1, .dt = 0.1));
    check(stencil_solver_step(heat.get(), 1000));
    check(stencil_field_read(u.get(), nullptr, STENCIL_F64, cells.data(), cells.size() * sizeof(double)));
    std::printf("the centre is at %.12f\n", cells[49 * columns + 99]);
}
