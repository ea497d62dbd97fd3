"""Seeded random C, which a stencil and the host's compiler both take. Nothing in it overflows or rounds.

A divisor stands in SAFE() and a subscript in INSIDE(). Those do nothing in a stencil. On the host they note the line
of a fault, and go on with the same harmless value as a kernel does.
"""

import subprocess
from typing import NamedTuple

import numpy as np

from outside import run

SHAPE = (5, 9)
PREAMBLE = """
#define TWICE(x) ((x) + (x))
#define JOIN(x, y) x##y
#define FIRST(x, ...) (x)
#define LOOSE 1 + 2
#if defined(TWICE) && LOOSE * 2 == 5
enum { SMALL = 3, NEXT, LARGE = SMALL << 2 };
#else
enum { SMALL, NEXT, LARGE };
#endif
typedef struct { short low; int parts[2]; } pair;
static const int table[] = {3, -1, 0, 2, [5] = 7};
const unsigned char square[2][3] = {{1, 2}, {200, 0, 4}};
static int step_towards(int from, int to) { if (from == to) return 0; return from < to ? 1 : -1; }
static void swap(int *first, int *second) { int kept = *first; *first = *second; *second = kept; }
static pair split(int whole) { return (pair){.parts = {whole % 5, whole / 1000}, .low = whole & 15}; }
"""
KERNEL_MACROS = "#define SAFE(x) (x)\n#define INSIDE(x, length) (x)\n"
START = (
    "int i = m, j = 2; long l = m(0, 1) * 3; unsigned k = b; unsigned char c = b(0, 0); short s = -5;"
    " bool yes = m > 1; real x = a; int w[4] = {1, m}; pair p = split(m + 7);"
)
END = "n_next = (i + 3U * j + 5U * l + 7 * k + 11 * c + 13 * s + yes + w[0] - w[3] + p.parts[1]) >> 1; r_next = x;"
HOST = """
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
typedef double real;
static int row, column, reach, faults[1 << 14], ms[%(rows)d][%(columns)d], bs[%(rows)d][%(columns)d];
static real as[%(rows)d][%(columns)d];
static int move(int from, int by, int length) {
    reach = by > reach ? by : -by > reach ? -by : reach;
    return (from + by + 8 * length) %% length;
}
#define READ(array, down, along) array[move(row, down, %(rows)d)][move(column, along, %(columns)d)]
#define m(...) READ(ms, __VA_ARGS__)
#define a(...) READ(as, __VA_ARGS__)
#define b(...) (unsigned char)READ(bs, __VA_ARGS__)
#define index(axis) (axis ? column : row)
#define SAFE(x) ({ __typeof__(+(x)) d_ = (x); faults[__LINE__] |= !d_; d_ ? d_ : 1; })
#define INSIDE(x, length) ({ unsigned long n_ = (x); faults[__LINE__] |= n_ >= length; n_ < length ? n_ : 0; })
#define min(x, y) ({ __typeof__((x) + (y)) p_ = (x), q_ = (y); q_ < p_ ? q_ : p_; })
#define max(x, y) ({ __typeof__((x) + (y)) p_ = (x), q_ = (y); q_ > p_ ? q_ : p_; })
%(preamble)s
static void cell(int which, int m, real a, unsigned char b) {
    int n_next = 0;
    real r_next = 0;
#line 1
%(code)s
    printf("%%d %%.17g ", n_next, r_next);
}
int main(void) {
    for (row = 0; row < %(rows)d; row++)
        for (column = 0; column < %(columns)d; column++)
            scanf("%%d %%lf %%d", &ms[row][column], &as[row][column], &bs[row][column]);
    for (int which = 0; which < %(count)d; which++) {
        for (row = reach = 0; row < %(rows)d; row++)
            for (column = 0; column < %(columns)d; column++)
                cell(which, m(0, 0), a(0, 0), b(0, 0));
        printf("%%d", reach);
        for (int line = 0; line < 1 << 14; faults[line++] = 0)
            if (faults[line])
                printf(" %%d", line);
        printf("\\n");
    }
}
"""

CHOICE, UNARY, ATOM = 2, 13, 14
LEVELS = {"||": 3, "&&": 4, "|": 5, "^": 6, "&": 7, "==": 8, "!=": 8, "<": 9, ">": 9, "<=": 9, ">=": 9}
LEVELS |= {"<<": 10, ">>": 10, "+": 11, "-": 11, "*": 12, "/": 12, "%": 12}
HELD = 1 << 20  # No signed variable passes this.


class Term(NamedTuple):
    text: str
    bound: int  # On its size. One from 2^31 on is of an unsigned type, which may wrap.
    level: int = ATOM

    def within(self, level):
        return self.text if self.level >= level else f"({self.text})"


def unsigned(term):
    return Term(f"(unsigned){term.within(UNARY)}", 1 << 32, UNARY)


def combine(left, operator, right, bound):
    level = LEVELS[operator]
    # The front end refuses a chain of comparisons.
    least = 10 if level in (8, 9) else level
    return Term(f"{left.within(least)} {operator} {right.within(max(least, level + 1))}", bound, level)


class Writer:
    def __init__(self, *seed):
        self.rng, self.counters = np.random.default_rng(seed), []

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def atom(self):
        number = int(self.rng.integers(0, 9))
        if self.rng.random() < 0.3:
            return Term(self.pick(f"{number}", f"0x{number}", f"0{number % 8}", f"{number}L", "NEXT", "LARGE"), 12)
        if self.counters and self.rng.random() < 0.4:
            return Term(self.pick(*self.counters), 100)
        wide = [Term(text, HELD) for text in ("i", "j", "l", "w[1]", "*(w + 2)", "p.parts[0]", "JOIN(, j)")]
        narrow = [Term(text, 1 << 15) for text in ("c", "s", "yes", "m", "b", "p.low", "index(1)")]
        return self.pick(*wide, *narrow, Term("k", 1 << 32), Term(f"{number}U", 1 << 32))

    def small(self, depth):
        """Often within a table, and sometimes only just."""
        term, limit = self.whole(depth), Term(str(self.rng.integers(2, 7)), 7)
        return self.pick(
            combine(term, self.pick("&", "%"), limit, max(term.bound, 7) if term.bound >> 31 else 7),
            combine(unsigned(term), "%", limit, 1 << 32),
            Term(f"min(max({term.text}, 0), {limit.text})", 1 << 32 if term.bound >> 31 else 7),
            Term(self.pick("j", *self.counters), HELD),
        )

    def offset(self):
        term = self.pick("0", "1", "-2", *self.counters, *self.counters)
        return self.pick(term, f"-({term})", f"({term}) / 2", f"({term}) % 2", f"table[({term}) & 3]", "m & 1")

    def binary(self, depth):
        operator, left, right = self.pick(*LEVELS), self.whole(depth), self.whole(depth)
        if operator in ("<<", ">>"):
            left = unsigned(left) if operator == "<<" else left
            return combine(left, operator, combine(right, "&", Term("7", 7), 7), left.bound)
        if LEVELS[operator] in (3, 4, 8, 9):
            return combine(left, operator, right, 1)
        if operator in "/%":
            odd = combine(right, "|", Term("1", 1), right.bound)
            right = Term(f"SAFE({self.pick(odd, odd, odd, right).text})", right.bound)
        bound = left.bound * right.bound if operator == "*" else 2 * (left.bound + right.bound)
        if max(bound, left.bound, right.bound) >> 31:
            return combine(unsigned(left), operator, unsigned(right), 1 << 32)
        return combine(left, operator, right, bound)

    def whole(self, depth):
        kind = self.rng.integers(14) if depth else 0
        if kind < 2:
            return self.atom()
        if kind < 8:
            return self.binary(depth - 1)
        term = self.whole(depth - 1)
        if kind == 8:
            operator = self.pick("-", "~", "!", "+")
            return Term(f"{operator} {term.within(UNARY)}", term.bound + 1, UNARY)
        if kind == 9:
            narrow = self.pick("short", "unsigned char", "signed char", "bool", "uint16_t")
            return Term(f"({narrow}){term.within(UNARY)}", 1 << 16, UNARY)
        if kind == 10:
            sides = [term, self.whole(depth - 1)]
            first, second = map(unsigned, sides) if max(side.bound for side in sides) >> 31 else sides
            text = f"{self.whole(depth - 1).within(3)} ? {first.text} : {second.within(CHOICE)}"
            return Term(text, max(first.bound, second.bound), CHOICE)
        if kind == 11:
            name, length = self.pick(("table", 6), ("table", 6), ("w", 4), ("square[yes]", 3))
            return Term(f"{name}[INSIDE({self.small(depth - 1).text}, {length})]", HELD)
        return self.pick(
            Term(f"m({self.offset()}, {self.offset()})", 9),
            Term(f"step_towards({term.text}, j)", 1),
            Term(f"FIRST({term.text}, 1, 2)", term.bound),
            Term(f"TWICE((short)({term.text}))", 1 << 17),
            Term(f"({self.real(depth - 1)} > x)", 1),
            Term("(int)x", 100),
        )

    def real(self, depth):
        atom = self.pick("x", "a", "0.5", "1.25e1", ".125", "(real)c", f"a({self.offset()}, {self.offset()})")
        if not depth:
            return atom
        inner = self.real(depth - 1)
        return self.pick(
            f"{inner} + {atom}",
            f"{atom} - ({inner})",
            f"({inner}) * {atom}",
            f"-({inner}) / 4",
            f"fabs({inner})",
            f"max({inner}, s)",
            f"({self.whole(depth - 1).within(3)} ? {inner} : s)",
        )

    def assignment(self):
        term, name = self.whole(3), self.pick("i", "j", "j", "l", "w[0]", "w[3]", "p.parts[1]")
        held = term.text if term.bound < HELD // 2 else self.pick(f"(short)({term.text})", f"(int)({term.text}) % 9")
        return self.pick(
            f"{name} = {held};",
            f"{name} = {self.rng.integers(-1, 7)};",
            f"{name} {self.pick('+=', '-=')} (signed char)({term.text});",
            f"{name} {self.pick('/=', '%=')} SAFE({self.pick('j', 'c | 1', 's', 'm + 5')});",
            self.pick(f"{name}++;", f"--{name};", "swap(&i, &w[3]);", "p = split(j);", "j = s--, yes = !yes;"),
            f"k {self.pick('=', '+=', '*=', '^=', '|=')} {unsigned(term).text};",
            f"{self.pick('c', 's', 'yes')} {self.pick('=', '^=', '&=')} {term.text};",
            f"x = fmin(fmax(floor(8 * ({self.real(3)})) / 8, -99), 99);",
        )

    def loop(self, depth):
        name, first, last = f"n{len(self.counters)}", self.rng.integers(-3, 2), self.rng.integers(0, 4)
        self.counters.append(name)
        body = self.block(depth)
        leap = [f"if ({self.whole(1).text}) {self.pick('break', 'continue')};"][: self.rng.integers(2)]
        self.counters.pop()
        return self.pick(
            [f"for (int {name} = {first}; {name} <= {last}; {name}++) {{", *leap, *body, "}"],
            [f"for (int {name} = {last}; {name} > {first}; {name} -= 2) {{", *body, *leap, "}"],
            [f"for (int {name} = 0; {name} < (m & 3); ++{name}) {{", *body, *leap, "}"],
            [f"{{ int {name} = {first}; while ({name}++ < {last}) {{", *leap, *body, "} }"],
            [f"{{ int {name} = {last}; do {{", *body, *leap, f"}} while (--{name} > 0); }}"],
        )

    def statement(self, depth):
        kind = self.rng.integers(9) if depth else 0
        if kind < 4:
            return [self.assignment()]
        if kind < 6:
            return self.loop(depth - 1)
        first, second = self.block(depth - 1), self.block(depth - 1)
        if kind < 8:
            guard = f"j {self.pick('<', '>=', '!=', '==')} {self.rng.integers(0, 6)}"
            condition = self.pick(self.whole(2).text, guard, f"j >= 0 && {guard}", f"!(j-- < 1 || {guard})")
            return [f"if ({condition}) {{", *first, "} else {", *second, "}"]
        ending = self.pick("break;", "", "default: s++;")
        return [
            f"switch ({self.small(1).text}) {{ case 0: case SMALL: {{",
            *first,
            f"}} {ending} case 1: {{",
            *second,
            "} }",
        ]

    def block(self, depth):
        return [line for _ in range(self.rng.integers(1, 3)) for line in self.statement(depth)]

    def snippet(self):
        return "\n".join(["{ " + START, *self.block(2), *self.block(2), END + " }"])


def join(snippets):
    """One stage, in which the parameter `which` picks a snippet."""
    return "\n".join(f"if (which == {number}) {snippet}" for number, snippet in enumerate(snippets))


class Outcome(NamedTuple):
    whole: np.ndarray
    real: np.ndarray
    reach: int
    faulty_lines: list


def run_on_host(snippets, m, a, b, folder):
    sizes = {"rows": SHAPE[0], "columns": SHAPE[1], "count": len(snippets)}
    (folder / "host.c").write_text(HOST % (sizes | {"preamble": PREAMBLE, "code": join(snippets)}))
    run("gcc", "-w", "-fsanitize=undefined", "-fno-sanitize-recover", "host.c", "-lm", "-o", "host", cwd=folder)
    cells = " ".join(f"{whole} {real} {byte}" for whole, real, byte in zip(m.flat, a.flat, b.flat, strict=True))
    lines = subprocess.run([folder / "host"], input=cells, stdout=subprocess.PIPE, text=True, check=True).stdout
    for line in lines.splitlines():
        values, rest = np.split(np.array(line.split(), float), [2 * m.size])
        yield Outcome(values[::2].reshape(SHAPE), values[1::2].reshape(SHAPE), int(rest[0]), list(rest[1:]))
