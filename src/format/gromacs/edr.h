/* edr.h: GROMACS's energy file. It is written in single precision, and each call appends to a stream. */
#ifndef ANYMD_FORMAT_GROMACS_EDR_H
#define ANYMD_FORMAT_GROMACS_EDR_H

#include "format/gromacs/binary.h"

enum { MD_EDR_VERSION = 5, MD_EDR_FRAME_MARK = -7777777, MD_EDR_NAME_SIZE = 144 };

/* Of the samples since the frame before. */
typedef struct {
    double sum, squared_deviations; /* from their mean */
} md_edr_sums;

/* `earlier` samples are in the sums already; with none, they start afresh. */
void md_edr_add_sample(md_edr_sums *sums, int64_t earlier, double value);
/* The sums as they were before that. */
md_edr_sums md_edr_without_sample(md_edr_sums sums, int64_t earlier, double value);

/* All the samples of one term. */
typedef struct {
    md_edr_sums since_frame;
    double over_run;
} md_edr_history;

typedef struct {
    char name[MD_EDR_NAME_SIZE];
    const char *unit;
    double value; /* in that unit */
    md_edr_sums sums;
} md_edr_term;

typedef struct {
    int64_t step;
    int64_t steps, samples; /* since the frame before */
    double time, timestep;
    const md_edr_term *term;
    int count;
} md_edr_frame;

void md_edr_write_names(md_output *output, const md_edr_term *term, int count);
void md_edr_write_frame(md_output *output, const md_edr_frame *frame);

/* Reads the file's start, and gives the number of terms, whose names then follow one by one. */
int32_t md_edr_read_start(md_binary *in);
void md_edr_read_name(md_binary *in, char name[MD_EDR_NAME_SIZE]);

#endif
