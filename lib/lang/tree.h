/* What the front end makes of a text: types, symbols, and one kind of node for expressions and statements. Conversions
 * that C makes by itself have no node. */
#ifndef STENCIL_LANG_TREE_H
#define STENCIL_LANG_TREE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct stencil_token stencil_token;
typedef struct stencil_type stencil_type;
typedef struct stencil_symbol stencil_symbol;
typedef struct stencil_node stencil_node;

/* A list that grows. */
typedef struct {
    stencil_node **at;
    int count, capacity;
} stencil_nodes;

typedef enum {
    STENCIL_VOID_TYPE,
    STENCIL_INTEGER_TYPE,
    STENCIL_FLOATING_TYPE,
    STENCIL_VECTOR_TYPE, /* One of OpenCL's. */
    STENCIL_POINTER_TYPE,
    STENCIL_ARRAY_TYPE,
    STENCIL_RECORD_TYPE /* A struct or a union. */
} stencil_type_kind;

struct stencil_type {
    stencil_type_kind kind;
    const char *name;        /* As kernels spell it. A record's is its tag, or the first name that it was given. */
    int64_t size, alignment; /* The size is 0 while the type is incomplete. */
    bool is_unsigned, is_union;
    bool to_table; /* A pointer's. OpenCL keeps tables in an address space of their own. */
    const stencil_type *element;
    int64_t length;
    stencil_symbol *members;
    int depth;          /* Of the types within it. */
    int number;         /* A record's, which tells it from others of its name. */
    stencil_type *next; /* The record that was completed after it. */
};

typedef enum {
    STENCIL_LOCAL_SYMBOL, /* A variable or an argument. */
    STENCIL_TABLE_SYMBOL, /* A variable outside any function, which is only read. */
    STENCIL_FUNCTION_SYMBOL,
    STENCIL_TYPE_SYMBOL,
    STENCIL_TAG_SYMBOL,
    STENCIL_ENUMERATOR_SYMBOL,
    STENCIL_MEMBER_SYMBOL,
    /* These are given to a body. */
    STENCIL_OPERAND_SYMBOL,  /* u */
    STENCIL_NEXT_SYMBOL,     /* u_next */
    STENCIL_PREVIOUS_SYMBOL, /* u_prev */
    STENCIL_VALUE_SYMBOL     /* dt */
} stencil_symbol_kind;

struct stencil_symbol {
    stencil_symbol_kind kind;
    const char *name;
    const stencil_type *type; /* A function's is that of its result. */
    const stencil_token *token;
    int number;          /* A variable's slot in its function, or the place of a member, an operand or a value. */
    stencil_node *value; /* An initialiser, an enumerator's number or a function's statements. */
    bool is_const, assigned, addressed;
    stencil_symbol *next; /* Among a record's members, a function's arguments, or the definitions that bodies need. */

    /* A function's: */
    stencil_symbol *arguments;
    int argument_count, slot_count;
    bool external; /* Whether the kernel's own text defines it. */

    /* For the passes of this folder: */
    int scope;
    stencil_symbol *hidden, *earlier; /* What had its name, and what was declared before it. */
    enum { STENCIL_UNSEEN, STENCIL_ENTERED, STENCIL_NEEDED } progress;
    int64_t nodes, bytes; /* Of a function, with its calls inlined. */
    bool has_labels;
    void *spare_facts;
    unsigned taint;             /* The axes, a bit each, whose stretched derivatives a variable may follow from. */
    bool needed;                /* Whether a layer's correction reads it. */
    stencil_symbol *shadows[3]; /* The variables for what each axis's layer changes in it. */
};

/* The binary ones have the order of stencil_operators. */
typedef enum {
    STENCIL_TIMES,
    STENCIL_OVER,
    STENCIL_MODULO,
    STENCIL_PLUS,
    STENCIL_MINUS,
    STENCIL_LEFT,
    STENCIL_RIGHT,
    STENCIL_LESS,
    STENCIL_MORE,
    STENCIL_AT_MOST,
    STENCIL_AT_LEAST,
    STENCIL_EQUAL,
    STENCIL_UNEQUAL,
    STENCIL_BOTH_BITS,
    STENCIL_ONE_BIT,
    STENCIL_ANY_BIT,
    STENCIL_AND,
    STENCIL_OR,
    STENCIL_COMMA,
    STENCIL_NOT,
    STENCIL_INVERT,
    STENCIL_ADDRESS,
    STENCIL_POINTED,
    STENCIL_BECOMES
} stencil_operator;

/* The higher a level, the more tightly it binds. */
enum {
    STENCIL_COMMA_LEVEL = 1,
    STENCIL_ASSIGNMENT_LEVEL,
    STENCIL_CHOICE_LEVEL,
    STENCIL_PREFIX_LEVEL = 14,
    STENCIL_SUFFIX_LEVEL
};

typedef struct {
    const char *text;
    int level;
} stencil_operator_form;

extern const stencil_operator_form stencil_operators[STENCIL_BECOMES + 1];

/* Each comment gives the node's parts. */
typedef enum {
    STENCIL_NUMBER_NODE,     /* `value` or `fraction`, and `text` unless it was worked out. */
    STENCIL_NAME_NODE,       /* `symbol` */
    STENCIL_READ_NODE,       /* Of the operand `symbol`: its component if it has any, and then the offsets. */
    STENCIL_UNARY_NODE,      /* op a */
    STENCIL_BINARY_NODE,     /* a op b */
    STENCIL_ASSIGNMENT_NODE, /* a op= b. A prefix ++ or -- has `text`. */
    STENCIL_POSTFIX_NODE,    /* a++ or a--, with b as 1. */
    STENCIL_CHOICE_NODE,     /* a ? b : c */
    STENCIL_CAST_NODE,       /* (type)a, where a may be a list. */
    STENCIL_CALL_NODE,       /* The arguments, for `symbol` or else for the provided function `text`. */
    STENCIL_MEMBER_NODE,     /* a.text, and `symbol` unless a is a vector. */
    STENCIL_SUBSCRIPT_NODE,  /* a[b]. With `op` as &, only its address is taken, so b may be the length. */
    STENCIL_LIST_NODE,       /* Each element or member in its place. NULL is zero. */
    STENCIL_DIFFERENCE_NODE, /* The weighted sum of `symbol`. `value` is its axis and thrice its form, or -1 for
                                laplace. */

    STENCIL_BLOCK_NODE,       /* Statements, of which any may be an expression. */
    STENCIL_DECLARATION_NODE, /* Of `symbol`: its initialiser, or NULL. */
    STENCIL_IF_NODE,          /* The condition, and two statements of which the second may be NULL. */
    STENCIL_FOR_NODE,         /* The condition, the statement, the step and the start. All but one may be NULL. */
    STENCIL_DO_NODE,          /* The condition and the statement. */
    STENCIL_SWITCH_NODE,      /* The value and a block. */
    STENCIL_CASE_NODE,        /* Its number, or NULL for the default. */
    STENCIL_BREAK_NODE,
    STENCIL_CONTINUE_NODE,
    STENCIL_RETURN_NODE, /* The value, or NULL. */
    STENCIL_GOTO_NODE,   /* `text` */
    STENCIL_LABEL_NODE   /* `text` */
} stencil_node_kind;

/* The provided functions that passes must tell apart. */
typedef enum {
    STENCIL_PLAIN_CALL,
    STENCIL_MIN_CALL, /* These four have a version for each type. */
    STENCIL_MAX_CALL,
    STENCIL_ABS_CALL,
    STENCIL_CLAMP_CALL,
    STENCIL_COORD_CALL, /* These take an axis. */
    STENCIL_INDEX_CALL,
    STENCIL_SPACING_CALL,
    STENCIL_AXIS_CALL /* The axis itself. */
} stencil_call_kind;

struct stencil_node {
    stencil_node_kind kind;
    stencil_operator op;
    stencil_call_kind call;
    int depth;
    const stencil_type *type;
    const stencil_token *token;
    const char *text;
    stencil_symbol *symbol;
    stencil_nodes parts;
    stencil_node **stretch; /* Optional, of a difference: what each axis's layer adds to it, or NULL. */
    int64_t value;
    double fraction;
    int check;     /* Not zero: the number of the check that this division or subscript needs when it runs. */
    bool known;    /* Whether it is a whole number, and always `value`. */
    bool constant; /* Whether a compiler can work it out. */
    bool effects;  /* Whether it may change anything. */
    bool regroups; /* Whether it is a product whose first factor may join a factor before it. */
    bool unrolled, unbounded; /* A loop: whether it should be unrolled, and whether its turns could not be counted. */
};

/* How many values a subscript of an array or a vector may have. */
static inline int64_t stencil_subscript_count(const stencil_node *node) {
    return node->parts.at[0]->type->length + (node->op == STENCIL_ADDRESS);
}

#endif
