#include <heed/tasks/embedder.hpp>

#include "../tasks/answers.hpp"
#include "command.hpp"

namespace heed::cli {
namespace {

void run_embed(Request& request) {
  if (request.data.file.empty()) request.data.file = "-";
  set_threads(request.threads);
  const tasks::Embedder embedder(read_model(request));
  Index cut = 0;
  Answers answers(request);
  answers.stream({"embedding"}, [&](const Records& records) {
    const tasks::Embeddings embeddings = embedder.embed_all(texts_of(records), request.input());
    cut += embeddings.cut;
    if (request.json || answers.is_plain()) return embedding_lines(embeddings.vectors, texts_of(records));
    std::string lines;
    for (Index i = 0; const auto& record : records)
      lines += answers.with_fields(record, {{"embedding", embedding_of(embeddings.vectors, i++), true}});
    return lines;
  });
  if (cut > 0) warn(fmt::format("texts cut to the length limit that the model declares: {}", cut));
}

}  // namespace

Command embed_command(Request& request) {
  Flags reading = request.reading.flags(/*formats_suit_all=*/true);
  std::erase_if(reading, [](const Flag& flag) { return !flag.tasks.empty(); });
  return {.name = "embed",
          .summary = "Turn each text into a vector, as a line of JSON or a new column",
          .examples = {"echo 'A quiet marvel.' | heed embed sentence-transformers/all-MiniLM-L6-v2"},
          .flags = Flags{model_flag(request),
                         {"file", &request.data.file,
                          "Plain text, unless --format or the extension says otherwise", "FILE|-"},
                         {"--json", &request.json, "Print a line of JSON for each row of a table too"},
                         predicting_precision_flag(request),
                         threads_flag(request.threads)} +
                   reading,
          .run = [&](const Arguments&) { run_embed(request); }};
}

}  // namespace heed::cli
