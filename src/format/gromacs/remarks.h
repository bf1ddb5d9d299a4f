/* remarks.h: what there is to say about a job's input, gathered so that its user hears all of it at once. */
#ifndef ANYMD_FORMAT_GROMACS_REMARKS_H
#define ANYMD_FORMAT_GROMACS_REMARKS_H

#include "model/error.h"

#include <stddef.h>

typedef enum {
    MD_REMARK_WARNING, /* grompp warns of it too */
    MD_REMARK_SLIP,    /* the same, and it is most likely a slip of the pen */
    MD_REMARK_REFUSAL, /* the job asks for something that we lack */
    MD_REMARK_KINDS
} md_remark_kind;

enum { MD_REMARKS_KEPT = 20, MD_REMARK_LENGTH = 512 };

/* Zero it to start. All are counted, and the first of each kind are kept. */
typedef struct {
    size_t count[MD_REMARK_KINDS];
    char text[MD_REMARK_KINDS][MD_REMARKS_KEPT][MD_REMARK_LENGTH];
} md_remarks;

/* A refusal that is there already is not added again. */
void md_remarks_add(md_remarks *remarks, md_remark_kind kind, const md_error *said);

/* `fail` is a macro that locates a message, such as md_text_fail, and the rest are its arguments. Among them,
 * `&said` takes the place of the error. */
#define md_remark(remarks, kind, fail, ...)                                                                  \
    do {                                                                                                     \
        md_error said;                                                                                       \
        (void)fail(__VA_ARGS__);                                                                             \
        md_remarks_add(remarks, kind, &said);                                                                \
    } while (0)

/* Fails with those of one kind, a line each, and then with `ending` unless that is NULL. */
md_status md_remarks_fail(const md_remarks *remarks, md_remark_kind kind, const char *ending, md_error *err);

#endif
