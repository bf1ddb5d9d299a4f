/* energy_log_reader.h: what the readers of the three layouts of log share. Each is shown every line. */
#ifndef ANYMD_FORMAT_LOG_ENERGY_LOG_READER_H
#define ANYMD_FORMAT_LOG_ENERGY_LOG_READER_H

#include "format/log/energy_log.h"
#include "format/text.h"

typedef struct {
    md_energy_log *log;
    md_text text;
    const char *cut;  /* the end of a last line that has no line end, and so may stop within a number */
    size_t untouched; /* samples of the dynamics that came from earlier files */

    /* The record at hand, which the next one or the end of the file finishes. */
    md_log_sample record;
    md_log_layout layout;
    bool open, minimising;

    struct {
        int columns, column[MD_LOG_QUANTITIES]; /* from the last title; zero for none */
        double mass, timestep;                  /* zero until they are printed */
        bool announced;                         /* a minimisation, since the last record */
        bool at_rest;                           /* the last record */
    } namd;
    struct {
        enum { AMBER_BETWEEN, AMBER_DYNAMICS, AMBER_HEADING, AMBER_TERMS } place;
        bool summary;        /* the next block is one of averages or fluctuations */
        double summary_time; /* and so is any block of the same time */
        double printed, sum; /* the energy of a minimisation: to five digits, and from its terms */
    } amber;
    struct {
        enum { GROMACS_BETWEEN, GROMACS_HEADING, GROMACS_STEPPED, GROMACS_ENERGIES } place;
        double step, time;
        const char *names; /* the line before */
    } gromacs;
} md_log_reader;

/* A field's value; see md_log_sample. */
double md_log_number(const md_log_reader *reader, md_word word);
bool md_log_begins(const char *line, const char *prefix);

/* Finishes the record at hand and opens another, without values. */
md_status md_log_open_record(md_log_reader *reader, md_log_layout layout, double step, double time,
                             bool minimising, md_error *err);

/* `line` is the text's current line from its first character that is not blank. */
md_status md_log_namd_line(md_log_reader *reader, const char *line, md_error *err);
md_status md_log_amber_line(md_log_reader *reader, const char *line, md_error *err);
md_status md_log_gromacs_line(md_log_reader *reader, const char *line, md_error *err);

/* Gives densities to those samples whose time and potential energy are in an .edr file beside the log. */
md_status md_log_add_edr_density(md_log_sample *samples, size_t count, const char *log_path, md_error *err);

#endif
