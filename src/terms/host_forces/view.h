/* view.h: the mail through which the host is asked for forces. Atoms have the device's numbers. */
#ifndef ANYMD_TERMS_HOST_FORCES_VIEW_H
#define ANYMD_TERMS_HOST_FORCES_VIEW_H

#include "offload/types.h"

enum { MD_HOST_FORCES = 4 }; /* sources at a time */

typedef struct {
    md_vec force;
    int32_t atom, has_lever;
} md_mailed_push;

typedef struct {
    /* The device's question. The host lowers `asked`, and the device `answered`. */
    _Alignas(128) uint32_t asked;
    int64_t step;
    md_vec edge[3];

    /* The host's answer. */
    _Alignas(128) uint32_t answered; /* 1 + the number of pushes, or MD_MAIL_FAILED */
    int32_t wanted;                  /* atoms, in the next question */
    int32_t energy_word[MD_HOST_FORCES];
    double energy[MD_HOST_FORCES], virial[9];
} md_mail;

#define MD_MAIL_FAILED UINT32_MAX

typedef struct {
    GLOBAL md_mail *mail; /* NULL if there are no such forces */
    GLOBAL int32_t *atom;
    GLOBAL md_vec *position;
    GLOBAL md_mailed_push *push;
} md_host_forces_view;

#endif
