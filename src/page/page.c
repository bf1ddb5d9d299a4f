#include "page/page.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* A file that begins with one of these is ours to replace. */
#define PAGE_START "<!DOCTYPE html>\n<!-- Made by anymd -->\n"
#define PICTURE_START "<!-- Made by anymd -->\n<svg"

/* The colours are Okabe and Ito's, with grey in place of their black and yellow. */
static const char chart_style[] =
    ":root{--paper:#fff;--ink:#1f2328;--faint:#59636e;--rule:#d9dee3;--blue:#0072b2;--grey:#6e7781}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#0d1117;--ink:#e6edf3;--faint:#9ea7b1;--rule:#30363d;"
    "--blue:#2e8fd6;--grey:#aab2bb}}\n"
    ":root{font:15px/1.45 system-ui,-apple-system,'Segoe UI',Helvetica,Arial,sans-serif}\n"
    ".c0{color:var(--blue)}.c1{color:#d55e00}.c2{color:#009e73}.c3{color:#cc79a7}.c4{color:#e69f00}"
    ".c5{color:#56b4e9}.c6{color:var(--grey)}\n"
    ".d1{stroke-dasharray:6 3}.d2{stroke-dasharray:2 3}\n"
    "svg svg,figure svg{overflow:visible}text{font-size:12px;fill:var(--faint)}\n"
    ".paper{fill:var(--paper);stroke:var(--rule)}.grid{stroke:var(--rule)}.axis{stroke:var(--faint)}\n"
    ".line{fill:none;stroke:currentColor;stroke-width:1.5;stroke-linejoin:round;stroke-linecap:round;"
    "vector-effect:non-scaling-stroke}\n"
    ".band{opacity:.35;stroke-dasharray:none}\n"
    ".mark{fill:currentColor;stroke:var(--paper)}.title{font-size:17px;font-weight:600;fill:var(--ink)}\n"
    ".name{font-size:13px;fill:var(--ink)}\n"
    ".value{fill:var(--ink);stroke:var(--paper);stroke-width:3;paint-order:stroke}\n";

static const char page_style[] =
    "body{max-width:1120px;margin:0 auto;padding:16px 16px 40px;background:var(--paper);color:var(--ink)}\n"
    "h1{font-size:26px;margin:12px 0 4px}h2{font-size:19px;margin:32px 0 8px}\n"
    "p{max-width:46em;margin:6px 0 12px}p,small,footer{color:var(--faint)}small{font-size:13px}\n"
    "p,li,figcaption,th{overflow-wrap:anywhere}footer{margin-top:32px;font-size:13px}\n"
    ".failed{color:#d55e00;font-weight:600}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,420px),1fr));gap:16px;"
    "margin:16px 0}\n"
    "figure{margin:0;padding:12px 14px;border:1px solid var(--rule);border-radius:8px;min-width:0}\n"
    "figcaption{font-weight:600}figcaption small{display:block;font-weight:400}figure svg{display:block}\n"
    "ul{display:flex;flex-wrap:wrap;gap:2px 18px;list-style:none;margin:6px 0 0;padding:0;font-size:13px}\n"
    "li{display:flex;gap:6px}li svg{flex:none;margin-top:4px}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px;"
    "font-variant-numeric:tabular-nums}\n"
    "th,td{padding:5px 10px;border-bottom:1px solid var(--rule);text-align:right;vertical-align:top}\n"
    "td{white-space:nowrap}th{font-weight:400}thead th{color:var(--faint);overflow-wrap:normal;"
    "vertical-align:bottom}\n"
    "th:first-child{text-align:left;padding-left:0;min-width:11em}td.words{white-space:normal;text-align:"
    "left}\n";

static bool is_ours(const char *path)
{
    char start[sizeof PAGE_START] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    return strcmp(start, PAGE_START) == 0 || strncmp(start, PICTURE_START, strlen(PICTURE_START)) == 0;
}

md_status md_page_check_path(const char *path, char *const *inputs, int input_count, bool force,
                             md_error *err)
{
    struct stat old;
    MD_TRY(md_output_check(path, err));
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode))
        return MD_OK;
    for (int i = 0; i < input_count; i++)
        if (md_same_file(inputs[i], path))
            return md_fail(err, MD_BAD_INPUT, "%s is an input; choose another name for the output", path);
    if (!force && old.st_size > 0 && !is_ours(path))
        return md_fail(err, MD_BAD_INPUT,
                       "%s exists and is not a page that anymd made; choose another name, or give --force",
                       path);
    return MD_OK;
}

md_status md_page_open(md_output *page, const char *path, const char *title, md_error *err)
{
    MD_TRY(md_output_open(page, path, MD_OUTPUT_REPLACE, err));
    md_output_printf(page,
                     PAGE_START "<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                                "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                                "<meta name=\"color-scheme\" content=\"light dark\">\n");
    md_page_element(page, "title", title);
    md_output_printf(page, "\n<style>\n%s%s</style></head><body>\n", chart_style, page_style);
    md_page_element(page, "h1", title);
    return MD_OK;
}

md_status md_page_close(md_output *page, md_error *err)
{
    md_output_printf(page, "<footer>Made by anymd " ANYMD_VERSION "</footer></body></html>\n");
    return md_output_close(page, err);
}

/* The picture brings its own paper, since a site's theme need not be the browser's. */
md_status md_picture_open(md_output *picture, const char *path, int width, int height, md_error *err)
{
    MD_TRY(md_output_open(picture, path, MD_OUTPUT_REPLACE, err));
    md_output_printf(picture,
                     PICTURE_START
                     " xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                     "viewBox=\"0 0 %d %d\" role=\"img\">\n<style>\n%s</style>\n"
                     "<rect class=\"paper\" x=\".5\" y=\".5\" width=\"%d\" height=\"%d\" rx=\"8\"/>\n",
                     width, height, width, height, chart_style, width - 1, height - 1);
    return MD_OK;
}

md_status md_picture_close(md_output *picture, md_error *err)
{
    md_output_printf(picture, "</svg>\n");
    return md_output_close(picture, err);
}

/* The bytes of the character at `text`; zero unless it is printable and well-formed UTF-8, as XML demands. */
static int character_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0x20, 0xA0, 0x800, 0x10000};
    const int length = *text < 0x7F ? 1 : *text < 0xC0 ? 0 : *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    uint32_t code = length == 1 ? *text : *text & 0xFF >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    const bool reserved = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF;
    return code >= least[length] && code <= 0x10FFFF && !reserved ? length : 0;
}

void md_page_text(md_output *page, const char *text)
{
    while (*text) {
        const int length = character_length((const unsigned char *)text);
        if (length == 0)
            md_output_printf(page, "\uFFFD");
        else if (strchr("<>&\"'", *text))
            md_output_printf(page, "&#%d;", *text);
        else
            md_output_write(page, text, length);
        text += length ? length : 1;
    }
}

void md_page_element(md_output *page, const char *tag, const char *text)
{
    md_output_printf(page, "<%s>", tag);
    md_page_text(page, text);
    md_output_printf(page, "</%.*s>", (int)strcspn(tag, " "), tag);
}

md_numeral md_numeral_of(double value, int decimals)
{
    enum { MOST_DECIMALS = 9 };
    char plain[32];
    if (fabs(value) >= 1e12 || decimals > MOST_DECIMALS)
        snprintf(plain, sizeof plain, "%.6g", fabs(value));
    else
        snprintf(plain, sizeof plain, "%.*f", decimals, fabs(value));
    md_numeral numeral = {0};
    char *end = stpcpy(numeral.text, value < 0 && strpbrk(plain, "123456789") ? "\u2212" : "");
    const size_t whole = strspn(plain, "0123456789");
    for (size_t i = 0; plain[i]; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *end++ = ',';
        *end++ = plain[i];
    }
    return numeral;
}

int md_decimals_for(double size, int digits)
{
    return size == 0 ? 0 : (int)fmax(0, digits - 1 - floor(log10(fabs(size)) + 1e-9));
}
