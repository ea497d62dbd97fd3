// stencil.hpp, as a program outside the tree uses it.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <stencil/stencil.hpp>

#define EXPECT(claim) ((claim) ? (void)0 : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #claim), std::exit(1)))

template <typename, typename = void> constexpr bool is_viewed = false;
template <typename T> constexpr bool is_viewed<T, decltype(void(stencil::view(std::declval<T>())))> = true;
static_assert(is_viewed<std::vector<float> &> && !is_viewed<std::vector<float>>);

template <typename, typename = void> constexpr bool is_released = false;
template <typename T> constexpr bool is_released<T, decltype(stencil_field_release(std::declval<T>()))> = true;
static_assert(is_released<stencil_field *> && !is_released<stencil::field &>);

static_assert(std::is_convertible_v<stencil::field &, const stencil_field *>);
static_assert(!std::is_convertible_v<stencil::field, stencil_field *>);
static_assert(!std::is_copy_constructible_v<stencil::field> && std::is_nothrow_move_constructible_v<stencil::field>);

template <typename Call> static bool is_refused(const char *words, Call call) {
    try {
        call();
    } catch (const stencil::error &refusal) {
        return refusal.status == STENCIL_INVALID && std::strstr(refusal.what(), words);
    }
    return false;
}

static std::uint64_t bytes_in_use(const stencil::context &context) {
    stencil_device_info info{};
    info.size = sizeof info;
    stencil::check(stencil_context_get_device(context, &info));
    return info.memory_in_use;
}

static void take_containers(const stencil::grid &grid) {
    const std::array<std::int32_t, 6> counts = {1, 2, 3, 4, 5, 6};
    const stencil_field_options *options = STENCIL_FIELD(.values = STENCIL_VALUES(counts));
    const stencil::field u = stencil::make(stencil_field_create, grid, options);
    EXPECT((stencil::read<double>(u) == std::vector<double>{1, 2, 3, 4, 5, 6}));

    const bool marks[] = {true, false};
    stencil::write(u, marks, STENCIL_BOX(.start = {0, 2}, .shape = {2, 1}));
    EXPECT((stencil::read<float>(u, STENCIL_BOX(.start = {0, 1}, .shape = {2, 2})) == std::vector<float>{2, 1, 5, 0}));

    EXPECT(is_refused("bytes", [&] { stencil::write(u, std::vector<float>(5)); }));
    EXPECT(is_refused("bytes", [&] { stencil::write(u, std::vector<float>()); }));
    EXPECT(is_refused("box", [&] { stencil::read<float>(u, STENCIL_BOX(.shape = {-1, 1L << 60})); }));
    EXPECT((stencil::read<std::uint8_t>(u) == std::vector<std::uint8_t>{1, 2, 1, 4, 5, 0}));
}

static void record_traces(const stencil::grid &grid) {
    auto u =
        stencil::make(stencil_field_create, grid, STENCIL_FIELD(.boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN)));
    EXPECT(is_refused("diffusivity", [&] { stencil::make(stencil_heat_create, u, STENCIL_HEAT(.diffusivity = -1)); }));

    stencil::solver heat;
    heat =
        stencil::make(stencil_heat_create, u, STENCIL_HEAT(.diffusivity = 1, .source = STENCIL_NUMBER(8), .dt = 0.125));
    u.reset(); // The solver keeps it.
    const std::vector<double> positions = {0, 0, 1, 2};
    auto probes = stencil::make(stencil_solver_add_receivers, heat,
                                STENCIL_RECEIVERS(.count = 2, .positions = STENCIL_VALUES(positions)));
    EXPECT(stencil::read<float>(probes).empty());
    stencil::check(stencil_solver_step(heat, 3));
    EXPECT((stencil::read<float>(probes) == std::vector<float>{0, 1, 2, 0, 1, 2}));
}

int main() {
    const auto context = stencil::make(stencil_context_create, nullptr);
    const std::uint64_t before = bytes_in_use(context);
    for (auto use : {take_containers, record_traces})
        use(stencil::make(stencil_grid_create, context, STENCIL_GRID(.ndim = 2, .shape = {2, 3})));
    EXPECT(bytes_in_use(context) == before);
}
