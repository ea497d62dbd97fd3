/* Feeds damaged, deep and huge code to the front end and its printer, which CI runs under AddressSanitizer. */
#include <pthread.h>
#include <stdio.h>

#include "check.h"
#include "codegen/print.h"
#include "draws.h"
#include "lang/code.h"

enum { LONGEST = 1 << 13 };

static const char *const preambles[] = {
    "#define TWICE(x) ((x) + (x))\n#define JOIN(a, ...) a##__VA_ARGS__\n#if defined(TWICE) && 1 < 2 ? 3 : 1 / 0\n"
    "#define FAR(i, j) (u(i, j) * 2)\n#elif 0\n#error no\n#else\n#undef TWICE\n#endif\n"
    "enum side { LOW, HIGH = 1 << 2 };\ntypedef struct pair { real x[2]; union { int n; float f; } as; } pair;\n"
    "static const real k[][2] = {{1, 2}, [2] = {.5e-1, 0x1p3}};\nconst pair one = {.as.n = 07, .x = {1}};\n"
    "real f(real x, int n);\nstatic inline void g(pair *p, real w[2]) { p->x[1] = *w; w[1]++; }\n"
    "real f(real x, int n) { switch (n) { case LOW: return x; case 1: x *= 2; default: break; } return sin(x); }\n",
    "#define TWICE(x) 2 * x\n#define JOIN(a, b) a##b\n#define FAR u\nenum { LOW, HIGH };\n"
    "typedef struct { real x[2]; } pair;\nreal k[3][2] = {1, 2, 3};\npair one = {0};\n"
    "void g(pair *p, real *w) { while (*w < 3) *w += 1; }\nreal f(real x, long n) { return n ? x : -x; }\n"};

static const char *const stages[] = {
    "real sum = 0;\nfor (int i = -1; i <= 1; i++) for (int j = 0; j < 2; ++j) sum += k[i + 1][j] * u(i, -j);\n"
    "JOIN(u, _next) = TWICE(sum) + laplace(FAR) * diff(u, 1) - u_prev / dt + t * gain; n_next = n(1, 0) % (n | 1);",
    "pair p = one; real w[2] = {u, coord(0)}; g(&p, w); /* note */\nint m = index(1) / n; // more\n"
    "do { if (m > 3 && !(n & 1)) continue; else m--; } while (m++ < 2);\nif (n) goto end; u_next = f(p.x[m], HIGH);\n"
    "end: n_next = (unsigned char)sizeof(pair) << 2 ^ ~m;",
    "float4 v = (float4)(u, 1, 2, 3); v.xy = v.zw * vload2(0, one.x).x + abs(shuffle(v, (uint2)(n))).y;"
    " if (u < 0) return;\n"
    "u_next = u > 1 ? min(v.x, n) : clamp(((pair){{1, 2}}).x[n & 1], -1, spacing(0)), n_next += 1ULL;"};

/* Whether the front end takes the code. It may refuse it only as bad. */
static bool is_taken(const char *preamble, const char *text, stencil_part_kind kind) {
    stencil_writing writing = {{.ndim = 2, .order = 4, .radius = -1, .float64 = draw(2)},
                               .field_count = 2,
                               .parameter_count = 1,
                               .part_count = 1,
                               .fields = {"u", "n"},
                               .parameters = {"gain"},
                               .types = {STENCIL_REAL_VALUE, STENCIL_INT_VALUE},
                               .preamble = preamble,
                               .parts = {text},
                               .kinds = {kind}};
    stencil_code *code = NULL;
    stencil_text out = {0};
    stencil_status status = stencil_code_create(&writing, &code);
    if (status != STENCIL_OK) {
        assert_refused(status, "");
        return false;
    }
    stencil_print_definitions(&out, code->unit, NULL);
    stencil_print_body(&out, code->bodies[0]);
    assert_ok(stencil_text_check(&out));
    free(out.data);
    stencil_code_release(code);
    return true;
}

/* The next place at which a token may start. */
static size_t find_edge(const char *text, size_t at) {
    return at + strspn(text + at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
}

/* What is put into a text, with a | after each. */
static const char pieces[] =
    "||(|)|{|}|[|]|;|,|*|&|-|/|%|<<|=|?|:|.|->|++|##|#|\n|\\\n|/*|'|\"|\xC3| 0| 1| -1| 9| 1e99| 0x| 4000000000|"
    " 9223372036854775807| u| n| int| real| void| const| __constant| struct| union| enum| typedef| sizeof| float4| if|"
    " else| for| while| case| break| return| goto| pair| laplace|\n#define |\n#if |\n#endif\n| ...| TWICE| JOIN| k| f|"
    " one| bool| abs| upsample| shuffle| vload2| vstore2| select| as_int| nan| INT_MAX|";

static const char *draw_piece(void) {
    const char *piece = pieces;
    size_t count = 0;
    for (const char *c = pieces; *c; c++)
        count += *c == '|';
    for (size_t skipped = draw(count); skipped > 0; skipped--)
        piece = strchr(piece, '|') + 1;
    return piece;
}

static void damage(char text[LONGEST]) {
    const char *donor = draw(2) ? PICK(stages) : PICK(preambles);
    size_t from = find_edge(donor, draw(strlen(donor)));
    size_t length = strlen(text);
    size_t at = find_edge(text, draw(length + 1));
    size_t end = draw(2) || at == length ? at : find_edge(text, at + 1 + draw(draw(8) ? 1 : length - at));
    bool listed = draw(3);
    const char *piece = listed ? draw_piece() : donor + from;
    size_t added = listed ? strcspn(piece, "|") : strnlen(piece, draw(64));
    memmove(text + at + added, text + end, length - end + 1);
    for (size_t n = 0; n < added; n++)
        text[at + n] = piece[n];
}

TEST(any_text_is_refused_or_printed) {
    static char texts[2][LONGEST];
    long rounds = 20000 * effort, taken = 0;
    for (size_t i = 0; i < 6; i++)
        if (!is_taken(preambles[i % 2], stages[i / 2], STENCIL_STATEMENTS))
            fail_msg("%s", stencil_last_error());
    for (long round = 0; round < rounds; round++) {
        bool formula = !draw(8);
        (void)snprintf(texts[0], LONGEST, "%s", PICK(preambles));
        (void)snprintf(texts[1], LONGEST, "%s", formula ? "f(u(1, -1), n) + k[n][1] * laplace(u)" : PICK(stages));
        for (uint64_t changes = 1 + draw(1 + draw(4)); changes > 0; changes--)
            damage(PICK(texts));
        taken += is_taken(texts[0], texts[1], formula ? STENCIL_EXPRESSION : STENCIL_STATEMENTS);
    }
    print_message("%ld of %ld texts were taken\n", taken, rounds);
    assert_in_range(taken, rounds / 50, rounds / 2);
}

/* `before` and `after` are repeated around the middle. In them, @ is their count so far, and $ is one less. */
typedef struct {
    const char *start, *before, *middle, *after, *end;
    int count;
    const char *stage; /* Not NULL: the rest is the preamble. */
} pattern;

static void repeat(stencil_text *text, const char *piece, int count) {
    for (int n = 1; n <= count; n++)
        for (const char *c = piece; *c; c++)
            if (*c == '@' || *c == '$')
                stencil_text_add(text, "%d", n - (*c == '$'));
            else
                stencil_text_add(text, "%c", *c);
}

static const pattern excessive[] = {
    {"u_next = ", "(", "u", ")", ";", 100000, NULL},
    {"u_next = ", "- ", "u", "", ";", 100000, NULL},
    {"u_next = ", "(real)", "u", "", ";", 100000, NULL},
    {"u_next = ", "u + ", "u", "", ";", 200000, NULL},
    {"u_next = ", "n ? 1 : ", "u", "", ";", 100000, NULL},
    {"u_next = ", "n && ", "u", "", ";", 100000, NULL},
    {"", "u_next = ", "u", "", ";", 100000, NULL},
    {"", "{", "u_next = 1;", "}", "", 100000, NULL},
    {"", "if (n) ", "u_next = 1;", "", "", 100000, NULL},
    {"", "if (n == @) u_next = 1; else ", "u_next = 1;", "", "", 20000, NULL},
    {"", "a@: ", "u_next = 1;", "", "", 100000, NULL},
    {"real ", "*", "p", "", "; u_next = 1;", 500000, NULL},
    {"real p", "[1]", "", "", "; u_next = 1;", 200000, NULL},
    {"", "for (int i@ = 0; i@ < 8; i@++) ", "u_next += 1;", "", "", 150, NULL},
    {"", "u_next = 1;", "", "", "", 100000, NULL},
    {"#define A0 u\n", "#define A@ A$ + A$\n", "", "", "", 60, "u_next = A60;"},
    {"#define A0(x) x\n", "#define A@(x) A$(A$(x))\n", "", "", "", 60, "u_next = A60(u);"},
    {"#define A(x) x\n#define B ", "A(", "u", ")", "", 100000, "u_next = B;"},
    {"#define A0(x) x\n", "#define A@(x) A$(x##x)\n", "", "", "", 60, "u_next = A60(u);"},
    {"#if ", "!(", "1", ")", "\n#endif", 100000, "u_next = 1;"},
    {"real f0(real x) { return x; }\n", "real f@(real x) { return f$(x) + f$(x); }\n", "", "", "", 60,
     "u_next = f60(u);"},
    {"real f0(real x) { return x; }\n", "real f@(real x) { return f$(x); }\n", "", "", "", 20000,
     "u_next = f20000(u);"},
    {"typedef int t0;\n", "typedef struct { t$ a, b; } t@;\n", "", "", "", 60, "t60 x; u_next = 1;"},
    {"typedef int t0;\n", "typedef t$ t@[1];\n", "", "", "", 30000, "t30000 x = {1}; u_next = 1;"},
    {"typedef int t0;\n", "typedef struct { t$ a; } t@;\n", "", "", "", 25000, "t25000 x = {1}; u_next = 1;"},
    {"", "real k@[] = {[500000] = 1};\n", "", "", "", 20000, "u_next = 1;"},
    {"real k[] = {[4000000000000] = 1};", "", "", "", "", 0, "u_next = 1;"},
};

static void *refuse_all(void *taken) {
    for (const pattern *p = excessive; p < excessive + sizeof excessive / sizeof *excessive; p++) {
        stencil_text text = {0};
        stencil_text_add(&text, "%s", p->start);
        repeat(&text, p->before, p->count);
        stencil_text_add(&text, "%s", p->middle);
        repeat(&text, p->after, p->count);
        stencil_text_add(&text, "%s", p->end);
        if (is_taken(p->stage ? text.data : NULL, p->stage ? p->stage : text.data, STENCIL_STATEMENTS))
            stencil_text_add(taken, "%s\n", p->before);
        free(text.data);
    }
    return NULL;
}

/* A sanitizer's frames are several times as large. */
#ifdef __SANITIZE_ADDRESS__
enum { STACK_BYTES = 16 << 20 };
#else
enum { STACK_BYTES = 2 << 20 };
#endif

TEST(deep_or_huge_code_is_refused_within_a_small_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    stencil_text taken = {0};
    assert_int_equal(pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, STACK_BYTES), 0);
    assert_int_equal(pthread_create(&thread, &attributes, refuse_all, &taken) || pthread_join(thread, NULL), 0);
    assert_int_equal(pthread_attr_destroy(&attributes), 0);
    assert_string_equal(taken.data ? taken.data : "", "");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_is_refused_or_printed),
        cmocka_unit_test(deep_or_huge_code_is_refused_within_a_small_stack),
    };
    read_effort_and_seed(count, arguments);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
