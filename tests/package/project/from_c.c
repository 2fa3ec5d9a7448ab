/* Prints a model's answer for a text. */
#include <heed/heed.h>
#include <stdio.h>

int main(int argc, char** argv) {
  heed_model* model = argc == 3 ? heed_load(argv[1]) : NULL;
  const char* texts[] = {argv[argc - 1]};
  char* json = model != NULL ? heed_predict(model, texts, NULL, 1) : NULL;
  const int failed = json == NULL;
  fputs(failed ? heed_last_error() : json, failed ? stderr : stdout);
  heed_free_json(json);
  heed_free_model(model);
  return failed;
}
