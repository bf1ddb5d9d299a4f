#include "format/json.h"

#include "format/output.h"

static int write_piece(const char *bytes, size_t size, void *output)
{
    md_output_write(output, bytes, size);
    return 0;
}

md_status md_json_write(const char *path, json_t *document, md_error *err)
{
    if (!document)
        return md_fail(err, MD_FAILED, "%s: a result is not finite, or memory ran out", path);
    md_output output;
    md_status status = md_output_open(&output, path, MD_OUTPUT_REPLACE, err);
    if (status == MD_OK && json_dump_callback(document, write_piece, &output, JSON_INDENT(1)) != 0) {
        md_output_abandon(&output);
        status = md_out_of_memory(err);
    } else if (status == MD_OK) {
        md_output_printf(&output, "\n");
        status = md_output_close(&output, err);
    }
    json_decref(document);
    return status;
}

json_t *md_json_with_member(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *md_json_with_item(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}
