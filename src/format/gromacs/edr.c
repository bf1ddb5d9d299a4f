#include "format/gromacs/edr.h"

#include <string.h>

enum { FILE_MARK = -55555 };

void md_edr_add_sample(md_edr_sums *sums, int64_t earlier, double value)
{
    if (!earlier) {
        *sums = (md_edr_sums){value, 0};
        return;
    }
    const double n = (double)earlier, deviation = value - sums->sum / n;
    sums->squared_deviations += deviation * deviation * n / (n + 1);
    sums->sum += value;
}

md_edr_sums md_edr_without_sample(md_edr_sums sums, int64_t earlier, double value)
{
    md_edr_sums only_last = {sums.sum - value, 0};
    md_edr_add_sample(&only_last, earlier, value);
    return (md_edr_sums){sums.sum - value, sums.squared_deviations - only_last.squared_deviations};
}

void md_edr_write_names(md_output *output, const md_edr_term *term, int count)
{
    md_put_int(output, FILE_MARK);
    md_put_int(output, MD_EDR_VERSION);
    md_put_int(output, count);
    for (int i = 0; i < count; i++) {
        md_put_bytes(output, term[i].name, strlen(term[i].name));
        md_put_bytes(output, term[i].unit, strlen(term[i].unit));
    }
}

void md_edr_write_frame(md_output *output, const md_edr_frame *frame)
{
    const bool has_sums = frame->samples > 1 && frame->samples <= INT32_MAX;
    md_put_float(output, -2e10);
    md_put_int(output, MD_EDR_FRAME_MARK);
    md_put_int(output, MD_EDR_VERSION);
    md_put_double(output, frame->time);
    md_put_long(output, frame->step);
    md_put_int(output, has_sums ? (int32_t)frame->samples : 0);
    md_put_long(output, frame->steps);
    md_put_double(output, frame->timestep);
    /* No blocks. Readers tell the precision from the fourth number. */
    const int32_t sizes[] = {frame->count, 0, 0, 4 * frame->count * (int32_t)sizeof(float), 0, 0};
    for (int i = 0; i < 6; i++)
        md_put_int(output, sizes[i]);
    for (const md_edr_term *term = frame->term; term < frame->term + frame->count; term++) {
        md_put_float(output, term->value);
        if (has_sums) {
            md_put_float(output, term->sums.squared_deviations);
            md_put_float(output, term->sums.sum);
        }
    }
}

int32_t md_edr_read_start(md_binary *in)
{
    const int32_t mark = md_get_int(in), version = md_get_int(in);
    in->failed |= mark != FILE_MARK || version != MD_EDR_VERSION;
    return (int32_t)md_get_count(in, 8);
}

void md_edr_read_name(md_binary *in, char name[MD_EDR_NAME_SIZE])
{
    char unit[16];
    md_get_string(in, name, MD_EDR_NAME_SIZE);
    md_get_string(in, unit, sizeof unit);
}
