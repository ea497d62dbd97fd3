// C++17 over the C interface: handles that release themselves, exceptions, and containers as arrays.
// Every call of stencil.h takes these handles as they are.
#ifndef STENCIL_STENCIL_HPP
#define STENCIL_STENCIL_HPP

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <stencil/stencil.h>

namespace stencil {

// ---- Failures ----

class error : public std::runtime_error {
  public:
    explicit error(stencil_status failure) : std::runtime_error(stencil_last_error()), status(failure) {}
    stencil_status status;
};

inline void check(stencil_status status) {
    if (status != STENCIL_OK)
        throw error(status);
}

// ---- Handles ----

template <typename T> struct release;

// Owns what a call has made. It moves, and does not copy.
template <typename T> class handle : public std::unique_ptr<T, release<T>> {
  public:
    using std::unique_ptr<T, stencil::release<T>>::unique_ptr;
    operator T *() const &noexcept { return this->get(); }
    operator T *() const && = delete; // The pointer would outlive its owner.
};

// For the types of other headers: STENCIL_OWNED(stencil_segy_model, segy_model), inside this namespace. The deleted
// overload keeps a handle from being released twice.
#define STENCIL_OWNED(type, name) \
    template <> struct release<type> { \
        void operator()(type *made) const noexcept { ::type##_release(made); } \
    }; \
    void type##_release(const handle<type> &) = delete; \
    using name = handle<type>

STENCIL_OWNED(stencil_context, context);
STENCIL_OWNED(stencil_grid, grid);
STENCIL_OWNED(stencil_field, field);
STENCIL_OWNED(stencil_solver, solver);
STENCIL_OWNED(stencil_receivers, receivers);
STENCIL_OWNED(stencil_recorder, recorder);
STENCIL_OWNED(stencil_snapshots, snapshots);
STENCIL_OWNED(stencil_formula, formula);
STENCIL_OWNED(stencil_tape, tape);
STENCIL_OWNED(stencil_survey, survey);
STENCIL_OWNED(stencil_build, build);
STENCIL_OWNED(stencil_table, table);
STENCIL_OWNED(stencil_tensor, tensor);
STENCIL_OWNED(stencil_export, exported);

// Makes any call whose last parameter gives a handle, and returns that: make(stencil_heat_create, u, options).
template <typename... Parameters, typename... Arguments>
auto make(stencil_status (*call)(Parameters...), const Arguments &...arguments) {
    using made = std::remove_pointer_t<std::tuple_element_t<sizeof...(Parameters) - 1, std::tuple<Parameters...>>>;
    made pointer = nullptr;
    check(call(arguments..., &pointer));
    return handle<std::remove_pointer_t<made>>(pointer);
}

// ---- Containers ----

template <typename T> constexpr stencil_dtype dtype_of() {
    constexpr bool bytes = std::is_same_v<T, std::uint8_t> || std::is_same_v<T, bool>;
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, std::int32_t> || bytes,
                  "An array holds float, double, int32_t, uint8_t or bool");
    return bytes ? STENCIL_U8 : std::is_integral_v<T> ? STENCIL_I32 : sizeof(T) == 4 ? STENCIL_F32 : STENCIL_F64;
}

// Describes anything with std::data and std::size, such as a vector, an array or a span. It copies nothing.
template <typename Container> stencil_array view(const Container &values) {
    using element = std::remove_cv_t<std::remove_pointer_t<decltype(std::data(values))>>;
    stencil_array array{};
    array.size = sizeof array;
    // With no data, an array would be the number 0 everywhere.
    array.data = std::size(values) ? static_cast<const void *>(std::data(values)) : "";
    array.bytes = static_cast<std::uint64_t>(std::size(values)) * sizeof(element);
    array.dtype = dtype_of<element>();
    return array;
}
template <typename Container> stencil_array view(const Container &&) = delete; // The view would outlive it.

// As STENCIL_FLOATS, for a container.
#define STENCIL_VALUES(container) stencil_keep<stencil_array>({::stencil::view(container)}, [] {})

template <typename Container>
void write(stencil_field *into, const Container &values, const stencil_box *box = nullptr) {
    const stencil_array array = view(values);
    check(stencil_field_write(into, box, &array));
}

// The cells, in C order.
template <typename T> std::vector<T> read(const stencil_field *from, const stencil_box *box = nullptr) {
    stencil_grid_options info{};
    info.size = sizeof info;
    const grid whole = make(stencil_field_get_grid, from);
    check(stencil_grid_get_info(whole, &info));
    std::size_t count = 1;
    for (std::int64_t axis = 0; axis < info.ndim; axis++) {
        const std::int64_t cells = box ? box->shape[axis] : info.shape[axis];
        count *= cells < 0 || cells > info.shape[axis] ? 0 : static_cast<std::size_t>(cells);
    }
    std::vector<T> values(count);
    T spare; // A bad box is then refused for what it is, and not for a null pointer.
    check(stencil_field_read(from, box, dtype_of<T>(), count ? values.data() : &spare, count * sizeof(T)));
    return values;
}

// The traces, one after another.
template <typename T> std::vector<T> read(const stencil_receivers *from) {
    std::int64_t count = 0, samples = 0;
    check(stencil_receivers_get_shape(from, &count, &samples));
    std::vector<T> values(static_cast<std::size_t>(count * samples));
    if (!values.empty())
        check(stencil_receivers_read(from, dtype_of<T>(), values.data(), values.size() * sizeof(T)));
    return values;
}

} // namespace stencil

#endif
