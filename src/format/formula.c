#include "format/formula.h"

#include "model/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_DEPTH = 100, MOST_NODES = 20000 };

/* The first failure sticks, and every later node is then number 0. */
typedef struct {
    md_system *system;
    const char *at;
    md_formula_names *names;
    void *context;
    int32_t argument; /* `a`, within the definition of a function */
    bool defining;
    int depth, nodes;
    md_status status;
    md_error *err;
} parser;

/* Functions in terms of simpler ones. */
static const struct {
    const char *name, *definition;
} derived[] = {{"cos", "sin(a + _pi/2)"},
               {"tan", "sin(a)/cos(a)"},
               {"asin", "atan2(a, sqrt(1 - a*a))"},
               {"acos", "atan2(sqrt(1 - a*a), a)"},
               {"atan", "atan2(a, 1)"},
               {"exp", "_e^a"},
               {"sinh", "(exp(a) - exp(-a))/2"},
               {"cosh", "(exp(a) + exp(-a))/2"},
               {"tanh", "1 - 2/(exp(2*min(a, 300)) + 1)"},
               {"asinh", "ln(a + sqrt(a*a + 1))"},
               {"acosh", "ln(a + sqrt(a*a - 1))"},
               {"atanh", "ln((1 + a)/(1 - a))/2"},
               {"log", "ln(a)"},
               {"log2", "ln(a)/ln(2)"},
               {"log10", "ln(a)/ln(10)"},
               {"sqrt", "a^0.5"},
               {"abs", "max(a, -a)"}};

static int32_t fail(parser *p, const char *expected)
{
    if (p->status == MD_OK)
        p->status = *p->at ? md_fail(p->err, MD_BAD_INPUT, "expected %s at \"%.40s\"", expected, p->at)
                           : md_fail(p->err, MD_BAD_INPUT, "expected %s at its end", expected);
    return 0;
}

static int32_t node(parser *p, md_variable variable)
{
    if (++p->nodes > MOST_NODES)
        return fail(p, "a shorter expression");
    if (p->status == MD_OK)
        p->status = md_list_push(&p->system->variables, p->err, variable);
    return p->status == MD_OK ? (int32_t)p->system->variables.count - 1 : 0;
}

static int32_t constant(parser *p, double value)
{
    return node(p, (md_variable){MD_VARIABLE_CLOCK, .parameter = {value}});
}

static int32_t of_two(parser *p, md_variable_form form, int32_t a, int32_t b)
{
    return node(p, (md_variable){form, 2, .operand = {a, b}});
}

static int32_t weighted_sum(parser *p, double of_a, int32_t a, double of_b, int32_t b)
{
    return node(p, (md_variable){MD_VARIABLE_SUM, 2, {a, b}, .parameter = {of_a, of_b}});
}

static int32_t scaled(parser *p, double factor, int32_t a)
{
    return weighted_sum(p, factor, a, 0, a);
}

static bool takes(parser *p, char symbol)
{
    while (isspace((unsigned char)*p->at))
        p->at++;
    const bool found = p->status == MD_OK && *p->at == symbol;
    p->at += found;
    return found;
}

static int32_t read_sum(parser *p);

static int32_t read_definition(parser *p, const char *definition, int32_t a)
{
    const parser outer = *p;
    p->at = definition, p->argument = a, p->defining = true;
    const int32_t value = read_sum(p);
    p->at = outer.at, p->argument = outer.argument, p->defining = outer.defining;
    return value;
}

/* min, max, sum or avg, once the first argument has been read. */
static int32_t read_series(parser *p, md_word name, int32_t value)
{
    const double sign = md_word_is(name, "max") ? -1 : 1;
    const bool adds = md_word_is(name, "sum") || md_word_is(name, "avg");
    int count = 1;
    for (value = scaled(p, sign, value); takes(p, ','); count++) {
        const int32_t next = scaled(p, sign, read_sum(p));
        value = adds ? weighted_sum(p, 1, value, 1, next) : of_two(p, MD_VARIABLE_LEAST, value, next);
    }
    return scaled(p, md_word_is(name, "avg") ? 1.0 / count : sign, value);
}

static int32_t read_call(parser *p, md_word name)
{
    const int32_t a = read_sum(p);
    if (md_word_is(name, "sin") || md_word_is(name, "ln"))
        return node(p, (md_variable){md_word_is(name, "sin") ? MD_VARIABLE_SINE : MD_VARIABLE_LOGARITHM, 1,
                                     .operand = {a}});
    if (md_word_is(name, "atan2"))
        return takes(p, ',') ? of_two(p, MD_VARIABLE_ARCTANGENT, a, read_sum(p))
                             : fail(p, "a second argument");
    if (md_word_is(name, "min") || md_word_is(name, "max") || md_word_is(name, "sum") ||
        md_word_is(name, "avg"))
        return read_series(p, name, a);
    for (size_t f = 0; f < sizeof derived / sizeof *derived; f++)
        if (md_word_is(name, derived[f].name))
            return read_definition(p, derived[f].definition, a);
    p->at = name.at;
    return fail(p, "a function that is supported");
}

static int32_t read_number(parser *p)
{
    md_word word = {p->at, strspn(p->at, "0123456789.")};
    double value;
    if (word.length && tolower((unsigned char)word.at[word.length]) == 'e') {
        word.length += 1 + (word.at[word.length + 1] == '-' || word.at[word.length + 1] == '+');
        word.length += strspn(word.at + word.length, "0123456789");
    }
    if (!md_word_real(word, &value))
        return fail(p, "a number, a name or a bracket");
    p->at += word.length;
    return constant(p, value);
}

static int32_t read_operand(parser *p)
{
    md_word name = {0};
    if (!takes(p, '(')) {
        if (!isalpha((unsigned char)*p->at) && *p->at != '_')
            return read_number(p);
        for (name.at = p->at; isalnum((unsigned char)*p->at) || *p->at == '_'; p->at++)
            name.length++;
    }
    if (!name.length || takes(p, '(')) {
        const int32_t value = name.length ? read_call(p, name) : read_sum(p);
        return takes(p, ')') ? value : fail(p, "a closing bracket");
    }
    int32_t variable;
    double factor;
    if (md_word_is(name, "_pi") || md_word_is(name, "_e"))
        return constant(p, md_word_is(name, "_pi") ? MD_PI : exp(1));
    if (p->defining)
        return p->argument;
    if (p->names(p->context, name, &variable, &factor))
        return scaled(p, factor, variable);
    p->at = name.at;
    return fail(p, "a name that is known here");
}

/* A power binds tighter than a sign, and goes from right to left. */
static int32_t read_factor(parser *p)
{
    if (++p->depth > MOST_DEPTH)
        return fail(p, "fewer brackets");
    int32_t value;
    if (takes(p, '-')) {
        value = scaled(p, -1, read_factor(p));
    } else {
        (void)takes(p, '+');
        value = read_operand(p);
        value = takes(p, '^') ? of_two(p, MD_VARIABLE_POWER, value, read_factor(p)) : value;
    }
    p->depth--;
    return value;
}

static int32_t read_product(parser *p)
{
    int32_t value = read_factor(p);
    for (bool divides; (divides = takes(p, '/')) || takes(p, '*');) {
        int32_t next = read_factor(p);
        next = divides ? of_two(p, MD_VARIABLE_POWER, next, constant(p, -1)) : next;
        value = of_two(p, MD_VARIABLE_PRODUCT, value, next);
    }
    return value;
}

static int32_t read_sum(parser *p)
{
    int32_t value = read_product(p);
    for (bool minus; (minus = takes(p, '-')) || takes(p, '+');)
        value = weighted_sum(p, 1, value, minus ? -1 : 1, read_product(p));
    return value;
}

md_status md_formula_read(md_system *system, const char *text, md_formula_names *names, void *context,
                          md_error *err)
{
    parser p = {system, text, names, context, .err = err};
    (void)read_sum(&p);
    if (!takes(&p, '\0'))
        (void)fail(&p, "one of + - * / ^");
    return p.status;
}
