/* A stand-in for PLUMED's kernel library, with the habits that matter to an engine. Its input is
 * "PACE n", and perhaps "COMMITTOR step". Each hill stiffens a spring between atoms 0 and 3, from the next
 * step on. It adds none at the first step that it sees, reads HILLS when it restarts, and leaves COLVAR in
 * its buffer. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *context;
    void (*call)(void *context, int code, const char *message, const void *details);
} exception_handler;

typedef struct {
    const char *input;
    bool restarts, has_updated;
    long step, pace, last_step, hills, newest_hill;
    const double *position, *mass, *charge, *box;
    double *force, *virial, bias;
    int *stop;
    FILE *hills_file, *colvar;
} mock;

static void *create(void)
{
    return calloc(1, sizeof(mock));
}

static void finalize(void *object)
{
    mock *m = object;
    if (m->hills_file)
        fclose(m->hills_file);
    if (m->colvar)
        fclose(m->colvar);
    free(m);
}

static bool begin(mock *m)
{
    char text[200] = "";
    FILE *file = fopen(m->input, "r");
    if (!file)
        return false;
    const bool read = fgets(text, sizeof text, file) && strncmp(text, "PACE ", 5) == 0;
    fclose(file);
    if (!read)
        return false;
    const char *committor = strstr(text, "COMMITTOR ");
    m->pace = strtol(text + 5, NULL, 10), m->last_step = committor ? strtol(committor + 10, NULL, 10) : -1;
    if (m->restarts && (file = fopen("HILLS", "r"))) {
        while (fgets(text, sizeof text, file))
            m->hills++, m->newest_hill = strtol(text, NULL, 10);
        fclose(file);
    }
    m->hills_file = fopen("HILLS", m->restarts ? "a" : "w");
    m->colvar = fopen("COLVAR", m->restarts ? "a" : "w");
    return m->hills_file && m->colvar;
}

static void calculate(mock *m)
{
    const double k = 0.5 * (double)(1 + m->hills - (m->hills && m->newest_hill == m->step));
    m->bias = 0;
    for (int d = 0; d < 3; d++) {
        const double arm = m->position[9 + d] - m->position[d];
        m->bias += k * arm * arm;
        m->force[d] += 2 * k * arm, m->force[9 + d] -= 2 * k * arm;
        for (int e = 0; e < 3; e++)
            m->virial[3 * e + d] += 2 * k * arm * (m->position[9 + e] - m->position[e]);
    }
}

static void update(mock *m)
{
    fprintf(m->colvar, "%ld %a mass %.0f charge %.1f height %.1f\n", m->step, m->bias, m->mass[3],
            m->charge[3], m->box[8]);
    if (m->has_updated && m->step % m->pace == 0) {
        fprintf(m->hills_file, "%ld\n", m->step);
        fflush(m->hills_file);
        m->hills++, m->newest_hill = m->step;
    }
    m->has_updated = true;
    *m->stop = m->step == m->last_step;
}

static void command(void *object, const char *name, const void *argument, exception_handler on_error)
{
    static const int atoms[] = {0, 3};
    mock *m = object;
    void *value = (void *)argument;
#define IS(word) (strcmp(name, word) == 0)
    if (IS("setPlumedDat"))
        m->input = value;
    else if (IS("setRestart"))
        m->restarts = *(int *)value;
    else if (IS("init") && !begin(m))
        on_error.call(on_error.context, 20200, "\n(core/File.cpp:1) void read()\nERROR\nI cannot understand",
                      NULL);
    else if (IS("setStepLong"))
        m->step = *(long *)value;
    else if (IS("createFullList"))
        *(int *)value = 2;
    else if (IS("getFullList"))
        *(const int **)value = atoms;
    else if (IS("setPositions"))
        m->position = value;
    else if (IS("setMasses"))
        m->mass = value;
    else if (IS("setCharges"))
        m->charge = value;
    else if (IS("setBox"))
        m->box = value;
    else if (IS("setForces"))
        m->force = value;
    else if (IS("setVirial"))
        m->virial = value;
    else if (IS("setStopFlag"))
        m->stop = value;
    else if (IS("performCalcNoUpdate"))
        calculate(m);
    else if (IS("getBias"))
        *(double *)value = m->bias;
    else if (IS("update"))
        update(m);
}

const struct {
    int version;
    void *(*create)(void);
    void (*throwing_command)(void);
    void (*finalize)(void *object);
    void (*command)(void *object, const char *name, const void *argument, exception_handler on_error);
} plumed_symbol_table = {2, create, NULL, finalize, command};
