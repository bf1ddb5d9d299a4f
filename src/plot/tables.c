#include "plot/tables.h"

#include "format/text.h"
#include "model/list.h"
#include "page/chart.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 256, MOST_CURVES = 4096, TITLE = 96 };

/* One column of one file. Those of the same two titles share a chart. */
typedef struct {
    int file;
    char title[TITLE], x_title[TITLE];
    MD_LIST(md_point) points;
} curve;
typedef MD_LIST(curve) curves;

/* What the comments so far say of the rows. A name stands for a number, or for several in parentheses. */
typedef struct {
    char name[MOST_COLUMNS][TITLE], y_title[TITLE];
    size_t curve[MOST_COLUMNS]; /* 1 + its place; zero until a row has come */
} heading;

bool md_is_table(const char *path)
{
    return md_ends_with(path, ".colvars.traj") || md_ends_with(path, ".pmf") || md_ends_with(path, ".xvg");
}

static void read_comment(heading *h, const char *line)
{
    md_word word[MOST_COLUMNS + 1];
    const size_t count = md_words_split(line, word, MOST_COLUMNS + 1);
    const char *quote = strchr(line, '"');
    const md_word quoted = quote ? (md_word){quote + 1, strcspn(quote + 1, "\"")} : md_word_of("");
    int64_t set = -1;
    if (count < 3)
        return;
    if (*line == '#' && md_word_is(word[1], "step")) {
        memset(h, 0, sizeof *h);
        for (size_t c = 1; c < count && c <= MOST_COLUMNS; c++)
            md_word_copy(word[c], h->name[c - 1], TITLE);
    } else if (*line != '@') {
        return;
    } else if (md_word_is(word[2], "label")) {
        md_word_copy(quoted, md_word_is(word[1], "xaxis") ? h->name[0] : h->y_title, TITLE);
    } else if (md_word_is(word[2], "legend") &&
               md_word_integer((md_word){word[1].at + 1, word[1].length - 1}, &set) && set >= 0 &&
               set < MOST_COLUMNS - 1) {
        md_word_copy(quoted, h->name[set + 1], TITLE);
    }
}

static bool is_taken(const heading *h, size_t place)
{
    for (int column = 0; column < MOST_COLUMNS; column++)
        if (h->curve[column] == place)
            return true;
    return false;
}

/* `part` counts from one within parentheses. Columns of one name, as two biases on a variable have, each get
 * a curve. */
static md_status find_curve(curves *all, const heading *h, int file, int name, int part, size_t *place,
                            md_error *err)
{
    curve wanted = {.file = file};
    char number[16] = "";
    if (part || (!*h->name[name] && name > 1))
        snprintf(number, sizeof number, " %d", part ? part : name);
    snprintf(wanted.title, TITLE, "%.36s%s%.36s%s", h->y_title, *h->y_title && *h->name[name] ? ": " : "",
             h->name[name], number);
    memcpy(wanted.x_title, h->name[0], TITLE);
    size_t found = 0;
    while (found < all->count && (all->at[found].file != file ||
                                  strcmp(all->at[found].title, wanted.title) != 0 || is_taken(h, found + 1)))
        found++;
    *place = found + 1;
    if (found < all->count)
        return MD_OK;
    if (all->count == MOST_CURVES)
        return md_fail(err, MD_BAD_INPUT, "the files have more than %d columns in all", MOST_CURVES);
    return md_list_push(all, err, wanted);
}

static md_status read_row(curves *all, heading *h, const md_text *text, int file, bool profile, md_error *err)
{
    const char *rest = text->line;
    int column = 0, name = 0, part = 0;
    double x = 0, y;
    for (md_word word; (word = md_word_next(&rest)).length;) {
        if (word.length == 1 && strchr("(,)", *word.at)) {
            name += *word.at == ')';
            part = *word.at == ')' ? 0 : part + 1;
            continue;
        }
        if (column >= (profile ? 2 : MOST_COLUMNS) || name >= MOST_COLUMNS)
            return md_text_fail(text, err, "%s",
                                profile ? "only a free energy along one variable can be drawn"
                                        : "has too many columns");
        if (!column)
            MD_TRY(md_text_real(text, word, "a number", &x, err));
        if (column && !h->curve[column])
            MD_TRY(find_curve(all, h, file, name, part, &h->curve[column], err));
        if (column && fabs(x) < 1e30)
            MD_TRY(md_list_push(&all->at[h->curve[column] - 1].points, err,
                                (md_point){x, md_word_real(word, &y) && fabs(y) < 1e30 ? y : NAN}));
        column++, name += !part;
    }
    return MD_OK;
}

static md_status read_table(curves *all, const char *path, int file, md_error *err)
{
    const bool profile = md_ends_with(path, ".pmf");
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    heading *h = calloc(1, sizeof *h);
    md_status status = h ? MD_OK : md_out_of_memory(err);
    if (h && profile)
        strcpy(h->name[0], "Variable"), strcpy(h->y_title, "Free energy");
    while (status == MD_OK && md_text_next_filled(&text)) {
        const char *line = md_word_of(text.line).at;
        if (strchr("#@&", *line))
            read_comment(h, line);
        else
            status = read_row(all, h, &text, file, profile, err);
    }
    free(h);
    md_text_close(&text);
    return status;
}

static bool share_a_chart(const curve *a, const curve *b)
{
    return strcmp(a->title, b->title) == 0 && strcmp(a->x_title, b->x_title) == 0;
}

static md_status write_page(const curves *all, const md_plot_request *request, const char *path,
                            md_error *err)
{
    md_output page;
    md_series *series = calloc(all->count + 1, sizeof *series);
    const md_status status =
        series ? md_page_open(&page, path,
                              request->log_count == 1 ? request->logs[0] : "Collective variables", err)
               : md_out_of_memory(err);
    if (status != MD_OK) {
        free(series);
        return status;
    }
    md_output_printf(&page, "<div class=\"charts\">\n");
    for (const curve *first = all->at; first && first < all->at + all->count; first++) {
        md_chart chart = {.title = first->title,
                          .subtitle = "in the file's units",
                          .x_title = first->x_title,
                          .series = series};
        bool drawn = false;
        for (const curve *c = all->at; !drawn && c < all->at + all->count; c++) {
            if (!share_a_chart(c, first))
                continue;
            bool has_numbers = false;
            for (size_t i = 0; i < c->points.count && !has_numbers; i++)
                has_numbers = !isnan(c->points.at[i].y);
            drawn = c < first;
            if (has_numbers && !drawn)
                series[chart.count++] =
                    (md_series){request->logs[c->file], NULL, c->file, c->points.at, c->points.count};
        }
        if (chart.count)
            md_chart_write(&page, &chart);
    }
    md_output_printf(&page, "</div>\n");
    free(series);
    return md_page_close(&page, err);
}

static md_status read_tables(curves *all, const md_plot_request *request, md_error *err)
{
    for (int i = 0; i < request->log_count; i++) {
        const size_t before = all->count;
        if (!md_is_table(request->logs[i]))
            return md_fail(err, MD_BAD_INPUT, "%s: logs and tables need a page each", request->logs[i]);
        MD_TRY(read_table(all, request->logs[i], i, err));
        if (all->count == before)
            return md_fail(err, MD_BAD_INPUT, "%s: no row has two numbers", request->logs[i]);
    }
    return MD_OK;
}

md_status md_plot_tables(const md_plot_request *request, const char *page, FILE *out, md_error *err)
{
    curves all = {0};
    md_status status = request->join ? md_fail(err, MD_BAD_INPUT, "--join is only for logs")
                                     : read_tables(&all, request, err);
    if (status == MD_OK)
        status = write_page(&all, request, page, err);
    if (status == MD_OK)
        fprintf(out, "Wrote %s\n", page);
    for (size_t c = 0; c < all.count; c++)
        md_list_free(&all.at[c].points);
    md_list_free(&all);
    return status;
}
