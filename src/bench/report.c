#include "bench/report.h"

#include "bench/comparison.h"
#include "page/chart.h"

#include <string.h>

enum { MOST_WITH_VALUES = 2 }; /* devices; more would write over each other */

typedef struct {
    char name[640], remark[96];
    md_point speed[MD_BENCH_MAX_SIZES], share[MD_BENCH_MAX_SIZES];
} entry;

typedef struct {
    const md_bench_results *results;
    int64_t common; /* atoms */
    entry entry[MD_BENCH_MAX_DEVICES];
    md_series speed[MD_BENCH_MAX_DEVICES], share[MD_BENCH_MAX_DEVICES];
} report;

static md_numeral three_digits(double value)
{
    return md_numeral_of(value, md_decimals_for(value, 3));
}

static md_numeral count_of(int64_t count)
{
    return md_numeral_of((double)count, 0);
}

/* Devices of one name are told apart by their builds, or failing that by their files. */
static void describe(report *r, size_t d)
{
    const md_bench_device *device = &r->results->at[d];
    entry *e = &r->entry[d];
    const md_bench_build build = md_bench_build_of(device);
    bool twin = false, rival = device->portable;
    for (size_t other = 0; other < r->results->count; other++)
        if (other != d && strcmp(r->results->at[other].name, device->name) == 0)
            *(strcmp(md_bench_build_of(&r->results->at[other]).text, build.text) == 0 ? &twin : &rival) =
                true;
    char name[384];
    snprintf(name, sizeof name, "%s%s%s", device->name, rival ? ": " : "", rival ? build.text : "");
    if (twin)
        snprintf(e->name, sizeof e->name, "%zu. %s%s%.200s", d + 1, name, device->file ? " in " : "",
                 device->file ? device->file : "");
    else
        snprintf(e->name, sizeof e->name, "%s", name);
    for (int s = 0; s < device->size_count; s++) {
        const md_bench_size *size = &device->size[s];
        e->speed[s] = (md_point){(double)size->atoms, md_bench_ns_per_day(size)};
        e->share[s] = (md_point){(double)size->atoms, 100 * md_bench_shares_of(device, size).arithmetic};
    }
    const char *remark = device->failure[0] ? "failed" : NULL;
    r->speed[d] = (md_series){e->name, remark, (int)d, e->speed, device->size_count};
    r->share[d] = (md_series){e->name, remark, (int)d, e->share, device->size_count};
}

static md_chart speed_chart(const report *r)
{
    return (md_chart){.title = "Simulation speed",
                      .subtitle = "ns/day; TIP3P water, PME, 9 \u00c5 cutoff, 2 fs steps",
                      .x_title = "Atoms",
                      .x.logarithmic = true,
                      .y.logarithmic = true,
                      .show_values = r->results->count <= MOST_WITH_VALUES,
                      .series = r->speed,
                      .count = r->results->count};
}

static void write_standings(md_output *page, const report *r)
{
    md_output_printf(
        page, "<h2>Speed against the best known on each device</h2><div class=\"wide\"><table><thead><tr>"
              "<th>Device</th><th>Build</th><th>Speed</th><th>Atoms</th><th>\u00b5s per step</th>"
              "<th>Best known</th></tr></thead><tbody>\n");
    for (size_t d = 0; d < r->results->count; d++) {
        const md_bench_device *device = &r->results->at[d];
        const md_bench_standing standing = md_bench_standing_of(r->results, device);
        md_output_printf(page, "<tr>");
        md_page_element(page, "th", device->name);
        md_page_element(page, "td class=\"words\"", md_bench_build_of(device).text);
        if (standing.size)
            md_output_printf(page, "<td><b>%s%%</b></td><td>%s</td><td>%s</td><td>%s</td></tr>\n",
                             three_digits(standing.percent).text, count_of(standing.size->atoms).text,
                             three_digits(standing.size->us_per_step).text, three_digits(standing.best).text);
        else
            md_output_printf(page, "<td class=\"failed\">failed</td></tr>\n");
    }
    md_output_printf(page, "</tbody></table></div>\n");
}

static void write_contest(md_output *page, const md_bench_contest *contest)
{
    md_output_printf(page, "<h2>");
    md_page_text(page, contest->title);
    md_output_printf(page, "</h2><div class=\"wide\"><table><thead><tr><th>\u00b5s per step at %s atoms</th>",
                     count_of(contest->atoms).text);
    for (int side = 0; side < 2; side++)
        md_page_element(page, "th", contest->build[side].text);
    md_output_printf(page, "<th>Times as long</th></tr></thead><tbody>\n");
    for (const md_bench_row *row = contest->row; row < contest->row + contest->rows; row++)
        md_output_printf(page, "<tr><th>%s</th><td>%s</td><td>%s</td><td>%s</td></tr>\n", row->name,
                         three_digits(row->time[0]).text, three_digits(row->time[1]).text,
                         three_digits(row->time[0] / row->time[1]).text);
    md_output_printf(page, "</tbody></table></div>\n");
}

static void write_score(md_output *page, const report *r)
{
    const size_t devices = md_bench_scored_count(r->results);
    size_t failed = 0;
    for (size_t d = 0; d < r->results->count; d++)
        failed += md_bench_is_scored(r->results, &r->results->at[d]) && r->results->at[d].failure[0];
    md_output_printf(page, "<h2>Use of the hardware</h2><p><b>%.1f%% portability score.</b> ",
                     100 * md_bench_score(r->results, r->common));
    if (failed)
        md_output_printf(page, "The score is zero because %zu of %zu devices failed.", failed, devices);
    else if (!r->common)
        md_output_printf(page, "The score is zero because no size was timed on every device.");
    else
        md_output_printf(
            page,
            "The harmonic mean, over %zu device%s, of the share of its own arithmetic ceiling that each "
            "turns "
            "into useful work at %s atoms, the largest size that all have timed. It would be zero "
            "if any had failed its checks.",
            devices, devices == 1 ? "" : "s", count_of(r->common).text);
    md_output_printf(page, "</p>\n");
}

static void write_devices(md_output *page, const report *r)
{
    md_output_printf(page,
                     "<h2>Devices</h2><div class=\"wide\"><table><thead><tr><th>Device</th><th>Checks</th>"
                     "<th>Share reached</th><th>Arithmetic ceiling, GFLOP/s</th>"
                     "<th>Bandwidth ceiling, GB/s</th><th>anymd</th><th>Date</th></tr></thead><tbody>\n");
    for (size_t d = 0; d < r->results->count; d++) {
        const md_bench_device *device = &r->results->at[d];
        const md_bench_size *size = md_bench_find_size(device, r->common);
        md_output_printf(page, "<tr>");
        md_page_element(page, "th", r->entry[d].name);
        if (device->failure[0]) {
            md_output_printf(page, "<td class=\"failed\">failed</td>");
            md_page_element(page, "td class=\"words\" colspan=\"3\"", device->failure);
        } else {
            md_output_printf(page, "<td>passed</td><td>");
            if (size)
                md_output_printf(page, "%.1f%%", 100 * md_bench_shares_of(device, size).arithmetic);
            md_output_printf(page, "</td><td>%s</td><td>%s</td>",
                             three_digits(device->ceilings.flops / 1e9).text,
                             three_digits(device->ceilings.bandwidth / 1e9).text);
        }
        char day[sizeof "2000-01-01"];
        snprintf(day, sizeof day, "%.10s", device->date);
        md_page_element(page, "td", device->program);
        md_page_element(page, "td", day);
        md_output_printf(page, "</tr>\n");
    }
    md_output_printf(page, "</tbody></table></div>\n");
}

static void write_phases(md_output *page, const report *r)
{
    _Static_assert((int)MD_BENCH_PARTS == (int)MD_PAGE_COLOURS, "a colour for each part");
    md_output_printf(page,
                     "<h2>Where a step's time goes</h2><p>Phases are timed one at a time. The speeds above "
                     "come from the default schedule, which on a GPU overlaps them and takes less.</p>\n"
                     "<div class=\"charts\">\n");
    for (size_t d = 0; d < r->results->count; d++) {
        const md_bench_device *device = &r->results->at[d];
        md_bar bars[MD_BENCH_MAX_SIZES] = {0};
        for (int s = 0; s < device->size_count; s++) {
            const md_bench_size *size = &device->size[s];
            snprintf(bars[s].name, sizeof bars[s].name, "%s atoms", count_of(size->atoms).text);
            for (int part = 0; part < MD_BENCH_PARTS; part++)
                bars[s].part[part] = md_bench_part_time(size, part);
        }
        if (device->size_count)
            md_bars_write(page, &(md_bars){r->entry[d].name, "Time per step, by phase", "\u00b5s",
                                           md_bench_part_names, bars, device->size_count});
    }
    md_output_printf(page, "</div>\n");
}

static void write_timings(md_output *page, const report *r)
{
    md_output_printf(
        page, "<h2>All timings</h2><p>Useful work is the pairs inside the cutoffs, each once, and the "
              "mesh. Padding, the pair list, integration and constraints take time and earn nothing.</p>\n"
              "<div class=\"wide\"><table><thead><tr><th>Device</th><th>Atoms</th><th>ns/day</th>"
              "<th>\u00b5s per step</th><th>Useful GFLOP/s</th><th>Share of arithmetic</th>"
              "<th>Share of bandwidth</th><th>Steps timed</th></tr></thead><tbody>\n");
    for (size_t d = 0; d < r->results->count; d++) {
        const md_bench_device *device = &r->results->at[d];
        for (int s = 0; s < device->size_count; s++) {
            const md_bench_size *size = &device->size[s];
            const md_bench_shares shares = md_bench_shares_of(device, size);
            md_output_printf(page, "<tr>");
            if (s == 0) {
                md_output_printf(page, "<th rowspan=\"%d\">", device->size_count);
                md_page_text(page, r->entry[d].name);
                md_output_printf(page, "</th>");
            }
            md_output_printf(page,
                             "<td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%.1f%%</td><td>%.1f%%</"
                             "td><td>%s</td></tr>\n",
                             count_of(size->atoms).text, three_digits(md_bench_ns_per_day(size)).text,
                             three_digits(size->us_per_step).text,
                             three_digits(size->flops / size->us_per_step / 1e3).text,
                             100 * shares.arithmetic, 100 * shares.bandwidth, count_of(size->steps).text);
        }
    }
    md_output_printf(page, "</tbody></table></div>\n");
}

static md_status write_page(const report *r, const char *path, md_error *err)
{
    const md_chart speed = speed_chart(r);
    md_chart share = speed;
    share.title = "Share of the arithmetic ceiling";
    share.subtitle = "%; useful operations over the device's measured peak";
    share.show_values = false;
    share.y = (md_axis){.from_zero = true};
    share.series = r->share;
    md_output page;
    MD_TRY(md_page_open(&page, path, "anymd benchmark", err));
    write_standings(&page, r);
    md_bench_contest contest = {0};
    while (md_bench_next_contest(r->results, &contest))
        write_contest(&page, &contest);
    md_output_printf(&page, "<div class=\"charts\">\n");
    md_chart_write(&page, &speed);
    md_chart_write(&page, &share);
    md_output_printf(&page, "</div>\n");
    write_score(&page, r);
    write_devices(&page, r);
    write_phases(&page, r);
    write_timings(&page, r);
    return md_page_close(&page, err);
}

/* Standing alone, the chart also says how each build stands. */
static md_status write_picture(report *r, const char *path, md_error *err)
{
    for (size_t d = 0; d < r->results->count; d++) {
        const md_bench_device *device = &r->results->at[d];
        if (!device->size_count)
            continue;
        const md_bench_standing standing = md_bench_standing_of(r->results, device);
        snprintf(r->entry[d].remark, sizeof r->entry[d].remark, "%.12s%% of the best known at %.12s atoms",
                 three_digits(standing.percent).text, count_of(standing.size->atoms).text);
        r->speed[d].remark = r->entry[d].remark;
    }
    const md_chart chart = speed_chart(r);
    return md_chart_write_picture(path, &chart, err);
}

md_status md_bench_report(const md_bench_results *results, const char *page, const char *picture,
                          md_error *err)
{
    report *r = calloc(1, sizeof *r);
    if (!r)
        return md_out_of_memory(err);
    r->results = results;
    r->common = md_bench_common_size(results);
    for (size_t d = 0; d < results->count; d++)
        describe(r, d);
    md_status status = page ? write_page(r, page, err) : MD_OK;
    if (status == MD_OK && picture)
        status = write_picture(r, picture, err);
    free(r);
    return status;
}
