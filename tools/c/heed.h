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

/* The same, for other answers. With HEED_ALL_PROBABILITIES, a classifier or tagger lists every label, as with
 * --top. With HEED_EMBEDDINGS, any model with an encoder answers as `heed embed` does. */
enum { HEED_USUAL_ANSWERS, HEED_ALL_PROBABILITIES, HEED_EMBEDDINGS };
heed_model* heed_load_for(const char* path, int answers);

/* A line of JSON for each of `count` texts, as `heed predict --json` gives; for an encoder without a head, as
 * `heed embed` does. `pairs` is NULL, or has the second text of each. NULL if that fails. */
char* heed_predict(const heed_model* model, const char* const* texts, const char* const* pairs, size_t count);

/* The same for texts of so many bytes each, which need not end with a NUL, and may hold some. */
char* heed_predict_sized(const heed_model* model, const char* const* texts, const size_t* text_sizes,
                         const char* const* pairs, const size_t* pair_sizes, size_t count);

/* How many threads each call uses, in the whole process; 0 is the default. Returns 0, or -1 if that fails. */
int heed_set_threads(int count);

/* Why this thread's last call of those above failed, until its next; "" if it did not. */
const char* heed_last_error(void);

/* These accept NULL. No other thread may still be using the model. */
void heed_free_json(char* json);
void heed_free_model(heed_model* model);

#ifdef __cplusplus
}
#endif

#endif
