#include "support/gromacs_job.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

int enter_gromacs_folder(void **unused)
{
    char data[PATH_MAX];
    if (!realpath("tests/data/gromacs", data) || symlink(data, scratch_path("data")) != 0)
        return -1;
    return enter_scratch_folder(unused);
}

md_status run_chains_job(const char *mdp, const char *flags, md_error *err)
{
    char line[400];
    scratch_file("run.mdp", mdp);
    snprintf(line, sizeof line,
             "gromacs -f run -c data/chains -p data/chains -nobackup --device host --threads 1 %s", flags);
    return run_command(line, err);
}

void read_edr_frame(edr_frame *frame, const char *path, int64_t step)
{
    md_binary in;
    md_error err;
    bool found = false;
    assert_ok(md_binary_open(&in, path, &err));
    *frame = (edr_frame){.count = md_edr_read_start(&in)};
    assert_in_range(frame->count, 1, MOST_EDR_TERMS);
    for (int t = 0; t < frame->count; t++)
        md_edr_read_name(&in, frame->term[t].name);
    for (; in.left && !in.failed; frame->frames++) {
        md_skip_bytes(&in, 20);
        const bool wanted = md_get_long(&in) == step;
        const int32_t samples = md_get_int(&in);
        const int64_t steps = md_get_long(&in);
        md_skip_bytes(&in, 8);
        assert_int_equal(md_get_int(&in), frame->count);
        md_skip_bytes(&in, 20);
        if (!wanted) {
            md_skip_bytes(&in, (uint64_t)frame->count * (samples ? 12 : 4));
            continue;
        }
        found = true, frame->steps = steps, frame->samples = samples;
        for (md_edr_term *term = frame->term; term < frame->term + frame->count; term++) {
            term->value = md_get_float(&in);
            term->sums.squared_deviations = samples ? md_get_float(&in) : 0;
            term->sums.sum = samples ? md_get_float(&in) : 0;
        }
    }
    assert_true(found && !in.failed);
    md_binary_close(&in);
}

const md_edr_term *edr_term(const edr_frame *frame, const char *name)
{
    for (int t = 0; t < frame->count; t++)
        if (strcmp(frame->term[t].name, name) == 0)
            return &frame->term[t];
    fail_at(__FILE__, __LINE__, "the file has no term %s", name);
}

double edr_value_at(int64_t step, const char *name)
{
    edr_frame frame;
    read_edr_frame(&frame, "ener.edr", step);
    return edr_term(&frame, name)->value;
}
