#include "format/output.h"
#include "format/text.h"
#include "support/testing.h"

#include <glob.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static md_error err;

static void line_ends_and_byte_order_marks_do_not_matter(void **unused)
{
    (void)unused;
    const char *const saved[] = {"a b\n\nc\n", "a b\r\n\r\nc\r\n", "a b\r\rc\r", "\357\273\277a b\n\nc"};
    for (size_t i = 0; i < 4; i++) {
        md_text text;
        assert_ok(md_text_open(&text, scratch_file("lines", saved[i]), &err));
        assert_true(md_text_next(&text));
        md_text_unread(&text);
        assert_true(md_text_next(&text));
        assert_string_equal(text.line, "a b");
        assert_true(md_text_next_filled(&text));
        assert_string_equal(text.line, "c");
        assert_fails(md_text_need_line(&text, "the box", &err), MD_BAD_INPUT,
                     "lines:3: the file ends before the box");
        md_text_unread(&text);
        assert_false(md_text_next(&text));
        md_text_close(&text);
    }
}

static void what_is_not_text_is_refused(void **unused)
{
    (void)unused;
    md_text text;
    assert_fails(md_text_open(&text, scratch_path("absent"), &err), MD_BAD_INPUT, "absent");
    assert_fails(md_text_open(&text, scratch_path("."), &err), MD_BAD_INPUT, "directory");
    assert_fails(md_text_open(&text, scratch_bytes("binary", "a\nb\0c", 5), &err), MD_BAD_INPUT, "binary:2:");
    static char endless[MD_TEXT_MAX_LINE + 3];
    memset(endless, 'x', sizeof endless - 1);
    endless[0] = '\n';
    assert_fails(md_text_open(&text, scratch_file("long", endless), &err), MD_BAD_INPUT, "long:2: the line");
}

static void words_and_columns(void **unused)
{
    (void)unused;
    md_text text;
    assert_ok(md_text_open(&text, scratch_file("words", " Atom\t12-3.5-4.25 ****\n"), &err));
    assert_true(md_text_next(&text));
    md_word word[4];
    assert_int_equal(md_words_split(text.line, word, 2), 3);
    assert_int_equal(md_words_split(text.line, word, 4), 3);
    assert_true(md_word_is(word[0], "ATOM") && !md_word_is(word[0], "ATOMS") && word[3].length == 0);
    double real;
    int32_t whole;
    assert_ok(md_text_real(&text, md_text_columns(&text, 12, 6), "y", &real, &err));
    assert_near(real, -4.25, 0);
    assert_fails(md_text_real(&text, word[2], "z", &real, &err), MD_BAD_INPUT, "words:1: expected z");
    assert_fails(md_text_real(&text, md_text_columns(&text, 90, 8), "z", &real, &err), MD_BAD_INPUT,
                 "nothing");
    assert_fails(md_text_int(&text, md_text_columns(&text, 6, 2), "n", 1, 9, &whole, &err), MD_BAD_INPUT,
                 "from 1 to 9, not 12");
    md_text_close(&text);
}

static void numbers_are_strict_and_correctly_rounded(void **unused)
{
    (void)unused;
    double value;
    int64_t whole;
    const char *const bad[] = {"",    "-",     ".",    "nan", "inf",   "1e",
                               "1e+", "1.2.3", "0x10", "1,5", "1e999", "1 2"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(md_word_real(md_word_of(bad[i]), &value) || md_word_integer(md_word_of(bad[i]), &whole));
    assert_false(md_word_integer(md_word_of("9223372036854775808"), &whole));
    assert_true(md_word_real(md_word_of("-.15D+02"), &value) && value == -15);
    for (int i = 0; i < 20000; i++) {
        char written[64];
        snprintf(written, sizeof written, "%.*e", i % 19, sin(i) * pow(10, i % 61 - 30));
        assert_true(md_word_real(md_word_of(written), &value));
        assert_near(value, strtod(written, NULL), 0);
    }
}

static void assert_holds(const char *path, const char *contents)
{
    md_text text;
    assert_ok(md_text_open(&text, path, &err));
    assert_string_equal(text.contents, contents);
    md_text_close(&text);
}

static void a_replacement_appears_only_when_complete(void **unused)
{
    (void)unused;
    const char *path = scratch_file("restart", "old"), *link = scratch_path("link");
    assert_int_equal(symlink(path, link), 0);
    md_output output;
    assert_ok(md_output_open(&output, path, MD_OUTPUT_REPLACE, &err));
    md_output_printf(&output, "lost");
    md_output_abandon(&output);
    assert_ok(md_output_open(&output, link, MD_OUTPUT_REPLACE, &err));
    output.backup_suffix = ".old";
    md_output_printf(&output, "new");
    assert_ok(md_output_flush(&output, &err));
    assert_holds(path, "old");
    assert_ok(md_output_close(&output, &err));
    assert_holds(path, "new");
    assert_holds(scratch_path("restart.old"), "old");
    glob_t leftovers;
    assert_int_equal(glob(scratch_path("*.part"), 0, NULL, &leftovers), GLOB_NOMATCH);
}

static void a_stream_is_trimmed_patched_and_continued(void **unused)
{
    (void)unused;
    const char *path = scratch_file("frames", "3abc");
    md_output output;
    assert_ok(md_output_open(&output, path, MD_OUTPUT_APPEND, &err));
    assert_fails(md_output_trim(&output, 5, &err), MD_BAD_INPUT, "at least 5");
    assert_ok(md_output_trim(&output, 2, &err));
    md_output_patch(&output, 0, "2", 1);
    md_output_write(&output, "z", 1);
    assert_int_equal(md_output_size(&output), 3);
    assert_ok(md_output_close(&output, &err));
    assert_holds(path, "2az");
}

static void failed_writes_are_reported(void **unused)
{
    (void)unused;
    md_output output;
    assert_fails(md_output_check(scratch_path("absent/log"), &err), MD_BAD_INPUT, "absent/log");
    assert_ok(md_output_check(scratch_path("log"), &err));
    assert_ok(md_output_open(&output, "/dev/full", MD_OUTPUT_STREAM, &err));
    md_output_printf(&output, "data");
    assert_fails(md_output_close(&output, &err), MD_FAILED, "No space left");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_ends_and_byte_order_marks_do_not_matter),
        cmocka_unit_test(what_is_not_text_is_refused),
        cmocka_unit_test(words_and_columns),
        cmocka_unit_test(numbers_are_strict_and_correctly_rounded),
        cmocka_unit_test(a_replacement_appears_only_when_complete),
        cmocka_unit_test(a_stream_is_trimmed_patched_and_continued),
        cmocka_unit_test(failed_writes_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
