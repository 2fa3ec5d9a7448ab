#include <heed/tasks/embedder.hpp>

#include "../output/predictions.hpp"
#include "../tasks/answers.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void run_embed(Request& request) {
  if (request.data.file.empty()) request.data.file = "-";
  request.json = true;
  set_threads(request.threads);
  const tasks::Embedder embedder(read_model(request));
  Index cut = 0;
  Answers(request).stream({}, [&](const Records& records) {
    const tasks::Embeddings embeddings = embedder.embed_all(texts_of(records), request.input());
    cut += embeddings.cut;
    return embedding_lines(embeddings.vectors);
  });
  if (cut > 0) warn(fmt::format("texts cut to the length limit that the model declares: {}", cut));
}

}  // namespace

Command embed_command(Request& request) {
  Flags reading = request.reading.flags(/*formats_suit_all=*/true);
  std::erase_if(reading, [](const Flag& flag) { return !flag.tasks.empty(); });
  return {.name = "embed",
          .summary = "Turn each text into a vector, as a line of JSON",
          .examples = {"echo 'A quiet marvel.' | heed embed sentence-transformers/all-MiniLM-L6-v2"},
          .flags = Flags{model_flag(request),
                         {"file", &request.data.file,
                          "Plain text, unless --format or the extension says otherwise", "FILE|-"},
                         {"--json", &request.json, "Print JSON, as it always does"},
                         predicting_precision_flag(request),
                         threads_flag(request.threads)} +
                   reading,
          .run = [&](const Arguments&) { run_embed(request); }};
}

}  // namespace heed::cli
