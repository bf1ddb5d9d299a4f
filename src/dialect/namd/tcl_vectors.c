#include "dialect/namd/tcl_vectors.h"

#include "model/units.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "terms/geometry_kernel.h"

int namd_tcl_fail(Tcl_Interp *tcl, const char *format, ...)
{
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    Tcl_SetObjResult(tcl, Tcl_NewStringObj(text, -1));
    return TCL_ERROR;
}

int namd_tcl_usage(Tcl_Interp *tcl, Tcl_Obj *const words[], const char *arguments)
{
    Tcl_WrongNumArgs(tcl, 1, words, arguments);
    return TCL_ERROR;
}

bool namd_tcl_read_vector(Tcl_Interp *tcl, Tcl_Obj *list, md_vec *vector)
{
    int count;
    Tcl_Obj **parts;
    if (Tcl_ListObjGetElements(tcl, list, &count, &parts) != TCL_OK)
        return false;
    bool read = count == 3;
    for (int d = 0; read && d < 3; d++)
        read = Tcl_GetDoubleFromObj(tcl, parts[d], &vector->at[d]) == TCL_OK;
    if (!read)
        namd_tcl_fail(tcl, "expected three numbers but got \"%.80s\"", Tcl_GetString(list));
    return read;
}

Tcl_Obj *namd_tcl_vector(md_vec vector)
{
    return Tcl_NewListObj(
        3, (Tcl_Obj *[]){Tcl_NewDoubleObj(vector.x), Tcl_NewDoubleObj(vector.y), Tcl_NewDoubleObj(vector.z)});
}

/* Vectors have any length. The result is the first plus `factor` times each other; or, of one, that multiple.
 */
static int combine(Tcl_Interp *tcl, int count, Tcl_Obj *const vectors[], double factor)
{
    Tcl_Obj *result = Tcl_NewListObj(0, NULL), **parts;
    int size = 0, code = Tcl_ListObjLength(tcl, vectors[0], &size);
    Tcl_IncrRefCount(result);
    for (int d = 0; code == TCL_OK && d < size; d++) {
        double sum = 0, value = 0;
        for (int v = 0, length; code == TCL_OK && v < count; v++) {
            if ((code = Tcl_ListObjGetElements(tcl, vectors[v], &length, &parts)) == TCL_OK)
                code = length == size ? Tcl_GetDoubleFromObj(tcl, parts[d], &value)
                                      : namd_tcl_fail(tcl, "the vectors have different lengths");
            sum += v || count == 1 ? factor * value : value;
        }
        Tcl_ListObjAppendElement(tcl, result, Tcl_NewDoubleObj(sum));
    }
    if (code == TCL_OK)
        Tcl_SetObjResult(tcl, result);
    Tcl_DecrRefCount(result);
    return code;
}

static int add(void *unused, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    (void)unused;
    return count < 3 ? namd_tcl_usage(tcl, words, "vector vector ?...?")
                     : combine(tcl, count - 1, words + 1, 1);
}

static int subtract(void *unused, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    (void)unused;
    return count != 3 ? namd_tcl_usage(tcl, words, "vector vector") : combine(tcl, 2, words + 1, -1);
}

/* The number may come first or last. */
static int scale(void *unused, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    (void)unused;
    double factor;
    for (int number = 1; count == 3 && number <= 2; number++)
        if (Tcl_GetDoubleFromObj(NULL, words[number], &factor) == TCL_OK)
            return combine(tcl, 1, &words[3 - number], factor);
    return namd_tcl_usage(tcl, words, "number vector");
}

typedef enum { LENGTH, SUM, MEAN, DEVIATION } summary;

static int summarise(void *kind, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    int size;
    Tcl_Obj **parts;
    double sum = 0, squares = 0, mean = 0, spread = 0, value;
    if (count != 2)
        return namd_tcl_usage(tcl, words, "vector");
    if (Tcl_ListObjGetElements(tcl, words[1], &size, &parts) != TCL_OK)
        return TCL_ERROR;
    for (int d = 0; d < size; d++) {
        if (Tcl_GetDoubleFromObj(tcl, parts[d], &value) != TCL_OK)
            return TCL_ERROR;
        sum += value, squares += value * value;
        spread += (value - mean) * (value - sum / (d + 1));
        mean = sum / (d + 1);
    }
    const double results[] = {sqrt(squares), sum, mean, size ? sqrt(spread / size) : 0};
    Tcl_SetObjResult(tcl, Tcl_NewDoubleObj(results[*(const summary *)kind]));
    return TCL_OK;
}

typedef struct {
    const char *name;
    int points;
    bool gradient;
} measure;

/* Angles are in degrees, but their gradients in radians. */
static int measure_points(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    const measure *m = context;
    md_vec point[4] = {0};
    if (count != 1 + m->points)
        return namd_tcl_fail(tcl, "%s takes %d positions", m->name, m->points);
    for (int p = 0; p < m->points; p++)
        if (!namd_tcl_read_vector(tcl, words[1 + p], &point[p]))
            return TCL_ERROR;
    const coordinate c = coordinate_of(point, m->points);
    Tcl_Obj *result =
        m->gradient ? Tcl_NewListObj(0, NULL) : Tcl_NewDoubleObj(c.value * (m->points > 2 ? 180 / MD_PI : 1));
    for (int p = 0; m->gradient && p < m->points; p++)
        Tcl_ListObjAppendElement(tcl, result, namd_tcl_vector(c.gradient[p]));
    Tcl_SetObjResult(tcl, result);
    return TCL_OK;
}

void namd_add_vector_commands(Tcl_Interp *tcl)
{
    static const measure measures[] = {{"getbond", 2, false},
                                       {"getangle", 3, false},
                                       {"getdihedral", 4, false},
                                       {"anglegrad", 3, true},
                                       {"dihedralgrad", 4, true}};
    static const summary kinds[] = {LENGTH, SUM, MEAN, DEVIATION};
    static const char *const summaries[] = {"veclength", "vecsum", "vecmean", "vecstddev"};
    Tcl_CreateObjCommand(tcl, "vecadd", add, NULL, NULL);
    Tcl_CreateObjCommand(tcl, "vecsub", subtract, NULL, NULL);
    Tcl_CreateObjCommand(tcl, "vecscale", scale, NULL, NULL);
    for (size_t s = 0; s < sizeof kinds / sizeof *kinds; s++)
        Tcl_CreateObjCommand(tcl, summaries[s], summarise, (void *)&kinds[s], NULL);
    for (size_t m = 0; m < sizeof measures / sizeof *measures; m++)
        Tcl_CreateObjCommand(tcl, measures[m].name, measure_points, (void *)&measures[m], NULL);
}
