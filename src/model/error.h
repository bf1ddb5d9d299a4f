/* error.h: how every layer reports failure. The library never exits; only bugs assert. */
#ifndef ANYMD_MODEL_ERROR_H
#define ANYMD_MODEL_ERROR_H

/* The values are also the program's exit statuses. */
typedef enum { MD_OK = 0, MD_FAILED = 1, MD_BAD_INPUT = 2 } md_status;

typedef struct {
    char message[1024];
} md_error;

__attribute__((format(printf, 2, 3))) void md_error_set(md_error *err, const char *format, ...);
/* Puts text before the message. */
__attribute__((format(printf, 2, 3))) void md_error_prefix(md_error *err, const char *format, ...);

/* Sets the message and yields the status. A macro, so that static analysis sees the value. */
#define md_fail(err, status, ...) (md_error_set(err, __VA_ARGS__), (md_status)(status))
/* Bad input. `locate` is a call that puts the place, such as "file:line: ", before the message. */
#define md_fail_at(locate, err, ...) (md_error_set(err, __VA_ARGS__), locate, MD_BAD_INPUT)
#define md_out_of_memory(err) md_fail(err, MD_FAILED, "out of memory")

#define MD_TRY(call)                                                                                         \
    do {                                                                                                     \
        const md_status tried_ = (call);                                                                     \
        if (tried_ != MD_OK)                                                                                 \
            return tried_;                                                                                   \
    } while (0)

#endif
