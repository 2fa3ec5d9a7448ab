/* Runs Heed's models from C, and from any language that can call it: pkg-config --cflags --libs heed
 * Text is UTF-8. Any thread may call any function, also with the same model, and so may a child that was
 * forked while no call ran. */
#ifndef HEED_HEED_H
#define HEED_HEED_H

#include <stddef.h> /* NOLINT(modernize-deprecated-headers): this is C */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct heed_model heed_model; /* NOLINT(modernize-use-using) */

/* Loads a model of any task: a MODEL.h5, or a published model by its folder or name. NULL if that fails. */
heed_model* heed_load(const char* path);

/* A line of JSON for each of `count` texts, as `heed predict --json` gives; for an encoder without a head, as
 * `heed embed` does. `pairs` is NULL, or has the second text of each. NULL if that fails. */
char* heed_predict(const heed_model* model, const char* const* texts, const char* const* pairs, size_t count);

/* Why this thread's last heed_load or heed_predict failed, until its next; "" if it did not. */
const char* heed_last_error(void);

/* These accept NULL. No other thread may still be using the model. */
void heed_free_json(char* json);
void heed_free_model(heed_model* model);

#ifdef __cplusplus
}
#endif

#endif
