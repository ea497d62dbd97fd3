/* PTX's arithmetic. A register holds 64 bits, of which an instruction takes as many as its type has. */
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>
#include <type_traits>

#include "machine.h"

namespace {

using std::string;
using words_t = std::vector<string>;
#define ALWAYS inline __attribute__((always_inline))

template <class T> ALWAYS T get(u64 bits, bool flushes) {
    T value;
    memcpy(&value, &bits, sizeof value);
    if constexpr (std::is_same_v<T, float>)
        return flushes && !(bits & 0x7f800000) ? std::copysign(0.f, value) : value;
    return value;
}

/* A GPU has one NaN in float32. */
template <class T> ALWAYS u64 put(T value, bool flushes) {
    if constexpr (std::is_floating_point_v<T>) {
        std::conditional_t<sizeof(T) == 4, uint32_t, u64> bits;
        memcpy(&bits, &value, sizeof value);
        if (sizeof(T) == 4)
            return value != value ? 0x7fffffff : flushes && !(bits & 0x7f800000) ? bits & 0x80000000 : bits;
        return bits;
    } else {
        return u64(value);
    }
}

/* A handler that gives the value of an expression in a, b and c, of type T, and their bits x, y, z and v. */
#define OPERATION(...) \
    [](warp &w, const instruction &i) { \
        const int *o = i.operands.data(), last = int(i.operands.size()) - 1; \
        u64 *to = w[o[0]]; \
        const u64 *xs = w[o[1]], *ys = w[o[std::min(2, last)]], *zs = w[o[std::min(3, last)]], *vs = w[o[last]]; \
        const bool flushes = i.flushes; \
        EACH_LANE(w) { \
            [[maybe_unused]] const u64 x = xs[lane], y = ys[lane], z = zs[lane], v = vs[lane]; \
            [[maybe_unused]] const T a = get<T>(x, flushes), b = get<T>(y, flushes), c = get<T>(z, flushes); \
            to[lane] = put(__VA_ARGS__, flushes); \
        } \
    }
#define ON(opcode, ...) \
    if (name == opcode) \
    return OPERATION(__VA_ARGS__)

bool has(const words_t &words, const char *word) { return std::find(words.begin(), words.end(), word) != words.end(); }

/* A mode has a bit for each of less, equal, greater and unordered. */
template <class T> ALWAYS bool compare(T a, T b, int mode) { return mode >> (a < b ? 0 : a == b ? 1 : a > b ? 2 : 3) & 1; }

int comparison(const string &word) {
    static const std::map<string, int> modes = {
        {"lt", 1},   {"eq", 2},   {"le", 3},   {"gt", 4},   {"ne", 5},   {"ge", 6}, {"num", 7}, {"nan", 8}, {"ltu", 9},
        {"equ", 10}, {"leu", 11}, {"gtu", 12}, {"neu", 13}, {"geu", 14}, {"lo", 1}, {"ls", 3},  {"hi", 4},  {"hs", 6}};
    return modes.at(word);
}

/* Minus zero is the lesser, and any NaN is passed over. */
template <class T> T least(T a, T b) { return a == b ? (std::signbit(a) ? a : b) : a < b || b != b ? a : b; }

template <class T> handler floating(const string &name) {
    ON("add", a + b);
    ON("sub", a - b);
    ON("mul", a * b);
    ON("div", a / b);
    ON("fma", std::fma(a, b, c));
    ON("mad", std::fma(a, b, c));
    ON("neg", -a);
    ON("abs", std::fabs(a));
    ON("min", least(a, b));
    ON("max", -least(-a, -b));
    ON("copysign", std::copysign(b, a));
    ON("sqrt", std::sqrt(a));
    ON("rcp", 1 / a);
    ON("rsqrt", T(1 / std::sqrt(double(a))));
    ON("ex2", std::exp2(a));
    ON("lg2", std::log2(a));
    ON("sin", std::sin(a));
    ON("cos", std::cos(a));
    ON("tanh", std::tanh(a));
    ON("setp", compare(a, b, i.mode));
    ON("testp.finite", std::isfinite(a));
    ON("testp.infinite", std::isinf(a));
    ON("testp.notanumber", std::isnan(a));
    return nullptr;
}

template <class T> T extract(T a, unsigned start, unsigned length) {
    constexpr unsigned bits = 8 * sizeof(T);
    length = std::min(length, bits - std::min(start, bits - 1));
    return length ? T(T(u64(a >> std::min(start, bits - 1)) << (bits - length)) >> (bits - length)) : 0;
}

u64 insert(u64 field, u64 into, unsigned start, unsigned length) {
    u64 mask = start > 63 ? 0 : (length > 63 ? ~u64(0) : (u64(1) << length) - 1) << start;
    return (into & ~mask) | (field << (start & 63) & mask);
}

uint32_t permute(u64 both, unsigned choice) {
    uint32_t result = 0;
    for (int n = 0; n < 4; n++, choice >>= 4) {
        uint8_t byte = both >> 8 * (choice & 7);
        result |= uint32_t(choice & 8 ? (byte & 128 ? 255 : 0) : byte) << 8 * n;
    }
    return result;
}

u64 reverse(u64 value, int bits) {
    u64 result = 0;
    for (int n = 0; n < bits; n++)
        result = result << 1 | (value >> n & 1);
    return result;
}

/* A mode has 1 to take the carry, 2 to leave one, and 4 to subtract. */
template <class U> U carried(U a, U b, u64 &carry, int mode) {
    unsigned __int128 taken = mode & 1 ? carry : 0, wide = a;
    wide = mode & 4 ? wide - b - taken : wide + b + taken;
    carry = mode & 2 ? u64(wide >> 8 * sizeof(U)) & 1 : carry;
    return U(wide);
}

template <class T> handler integer(const string &name) {
    using U = std::make_unsigned_t<T>;
    using wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
    constexpr unsigned bits = 8 * sizeof(T);
    ON("mul.hi", T(wide(a) * b >> bits));
    ON("mul.wide", u64(a) * u64(b));
    ON("mad.hi", u64(wide(a) * b >> bits) + z);
    ON("mad.wide", u64(a) * u64(b) + z);
    ON("div", b == 0 ? T(-1) : b == T(-1) && std::is_signed_v<T> ? T(0 - U(a)) : T(a / b));
    ON("rem", b == 0 ? a : b == T(-1) && std::is_signed_v<T> ? T(0) : T(a % b));
    ON("abs", a < 0 ? 0 - u64(a) : u64(a));
    ON("min", std::min(a, b));
    ON("max", std::max(a, b));
    ON("shr", uint32_t(y) >= bits ? T(a < 0 ? -1 : 0) : T(a >> uint32_t(y)));
    ON("setp", compare(a, b, i.mode));
    if constexpr (bits >= 32) {
        ON("bfe", extract(a, uint8_t(y), uint8_t(z)));
        ON("popc", __builtin_popcountll(U(a)));
        ON("clz", a ? __builtin_clzll(U(a)) - (64 - bits) : bits);
        ON("brev", reverse(x, bits));
        ON("bfind", (a < 0 ? T(~a) : a) ? 63 - __builtin_clzll(U(a < 0 ? ~a : a)) : -1);
        ON("bfind.shiftamt", (a < 0 ? T(~a) : a) ? int(__builtin_clzll(U(a < 0 ? ~a : a)) - (64 - bits)) : -1);
        ON("add.cc", carried<U>(a, b, w[CARRY][lane], i.mode));
        ON("mad.lo.cc", carried<U>(U(x * y), c, w[CARRY][lane], i.mode));
        ON("mad.hi.cc", carried<U>(U(wide(a) * b >> bits), c, w[CARRY][lane], i.mode));
    }
    return nullptr;
}

/* Those whose low bits do not depend on the type. */
handler untyped(const string &name) {
    using T = u64;
    ON("add", x + y);
    ON("sub", x - y);
    ON("mul.lo", x * y);
    ON("mad.lo", x * y + z);
    ON("neg", 0 - x);
    ON("and", x & y);
    ON("or", x | y);
    ON("xor", x ^ y);
    ON("not", ~x);
    ON("shl", uint32_t(y) > 63 ? 0 : x << uint32_t(y));
    ON("bfi", insert(x, y, uint8_t(z), uint8_t(v)));
    ON("prmt", permute(y << 32 | uint32_t(x), unsigned(z)));
    ON("shf.l.wrap", (y << 32 | uint32_t(x)) << (z & 31) >> 32);
    ON("shf.r.wrap", (y << 32 | uint32_t(x)) >> (z & 31));
    ON("shf.l.clamp", (y << 32 | uint32_t(x)) << std::min(uint32_t(z), 32u) >> 32);
    ON("shf.r.clamp", (y << 32 | uint32_t(x)) >> std::min(uint32_t(z), 32u));
    return nullptr;
}

handler moving(const string &name) {
    using T = u64;
    ON("mov", x + i.offset);
    ON("cvta", x + i.offset);
    ON("selp", z & 1 ? x : y);
    return nullptr;
}

/* `mode` is the bits of a piece. */
void pack(warp &w, const instruction &i) {
    EACH_LANE(w) {
        u64 whole = 0;
        for (size_t n = 1; n < i.operands.size(); n++)
            whole = insert(w[i.operands[n]][lane], whole, (n - 1) * i.mode, i.mode);
        w[i.operands[0]][lane] = whole;
    }
}

void unpack(warp &w, const instruction &i) {
    EACH_LANE(w) {
        u64 whole = w[i.operands.back()][lane];
        for (size_t n = 0; n + 1 < i.operands.size(); n++)
            w[i.operands[n]][lane] = whole >> n * i.mode;
    }
}

uint16_t narrow(double value) {
    const uint16_t sign = std::signbit(value) ? 0x8000 : 0;
    if (value != value || std::fabs(value) >= 65520)
        return value != value ? 0x7fff : sign | 0x7c00;
    int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
    return sign | uint16_t(((exponent + 14) << 10) + std::fabs(std::nearbyint(std::ldexp(value, 10 - exponent))));
}

/* A `mode` of 1 rounds to a whole number. Conversions from floating types to integers saturate. */
template <class To, class From> ALWAYS To convert(From value, const instruction &i) {
    using limits = std::numeric_limits<To>;
    if constexpr (std::is_floating_point_v<From>) {
        value = i.mode ? std::nearbyint(value) : value;
        if constexpr (std::is_integral_v<To>)
            return value != value ? 0 : value <= From(limits::min()) ? limits::min() : value >= From(limits::max()) ? limits::max() : To(value);
        else if (i.saturates)
            return value > 0 ? To(std::min(value, From(1))) : 0;
    } else if constexpr (std::is_integral_v<To>) {
        if (i.saturates)
            return To(std::clamp<__int128>(value, limits::min(), limits::max()));
    }
    return To(value);
}

template <class F> handler with_integer(const string &type, F choose) {
    const bool is_signed = type[0] == 's';
    switch (atoi(type.c_str() + 1)) {
    case 8: return is_signed ? choose(int8_t()) : choose(uint8_t());
    case 16: return is_signed ? choose(int16_t()) : choose(uint16_t());
    case 32: return is_signed ? choose(int32_t()) : choose(uint32_t());
    case 64: return is_signed ? choose(int64_t()) : choose(u64());
    default: return nullptr;
    }
}

template <class F> handler with_type(const string &type, F choose) {
    return type == "f32" ? choose(float()) : type == "f64" ? choose(double()) : type[0] == 'f' ? nullptr : with_integer(type, choose);
}

template <class To, class T> handler converter() { return OPERATION(convert<To>(a, i)); }

handler conversion(const string &to, const string &from) {
    if (to == "f32" && from == "f16") {
        using T = uint16_t;
        return OPERATION(widen(a));
    }
    if (to == "f16" && from == "f32") {
        using T = float;
        return OPERATION(narrow(a));
    }
    return with_type(to, [&](auto result) {
        return with_type(from, [](auto value) { return converter<decltype(result), decltype(value)>(); });
    });
}

/* The opcode, with the words that choose another operation. */
string operation(const words_t &words, instruction &made) {
    string name = words[0];
    bool takes_carry = name == "addc" || name == "subc" || name == "madc";
    if (takes_carry || has(words, "cc")) {
        made.mode = takes_carry | 2 * has(words, "cc") | 4 * (name[0] == 's');
        return name[0] != 'm' ? "add.cc" : has(words, "hi") ? "mad.hi.cc" : "mad.lo.cc";
    }
    if (name == "setp") {
        made.mode = comparison(words[1]);
        return made.operands.size() == 3 ? name : "";
    }
    for (size_t n = 1; n + 1 < words.size(); n++)
        if (!has({"rn", "rz", "rm", "rp", "ftz", "approx", "full"}, words[n].c_str()))
            name += "." + words[n];
    return name;
}

handler choose(instruction &made, const words_t &words, int packed) {
    const string &type = words.back();
    if (words[0] == "mov" && packed >= 0) {
        made.mode = atoi(type.c_str() + 1) / int(made.operands.size() - 1);
        return packed ? pack : unpack;
    }
    if (handler found = moving(words[0]))
        return found;
    if (words[0] == "cvt") {
        made.mode = has(words, "rni") || has(words, "rzi") || has(words, "rmi") || has(words, "rpi");
        return conversion(words[words.size() - 2], type);
    }
    const string name = operation(words, made);
    if (type[0] == 'f')
        return type == "f32" ? floating<float>(name) : type == "f64" ? floating<double>(name) : nullptr;
    if (handler found = untyped(name))
        return found;
    return with_integer(type, [&](auto value) -> handler {
        if constexpr (sizeof value > 1)
            return integer<decltype(value)>(name);
        return nullptr;
    });
}

} // namespace

float widen(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                      : std::ldexp(float(fraction + (exponent ? 1024 : 0)), std::max(exponent, 1) - 25);
    return bits & 0x8000 ? -size : size;
}

void decode(instruction &made, const words_t &words, int packed) {
    made.flushes = has(words, "ftz");
    made.saturates = has(words, "sat");
    made.rounding = has(words, "rz") || has(words, "rzi")   ? FE_TOWARDZERO
                    : has(words, "rm") || has(words, "rmi") ? FE_DOWNWARD
                    : has(words, "rp") || has(words, "rpi") ? FE_UPWARD
                                                            : FE_TONEAREST;
    if (has({"ld", "ldu", "st", "tex", "sust", "trap"}, words[0].c_str()))
        decode_access(made, words);
    else
        made.run = choose(made, words, packed);
    if (!made.run)
        throw refusal{CUDA_ERROR_INVALID_PTX, "the stand-in lacks the instruction " + made.text};
}
