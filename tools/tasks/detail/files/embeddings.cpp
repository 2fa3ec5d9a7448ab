#include <fmt/ranges.h>
#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/embedder.hpp>

namespace heed::tasks::detail {
namespace {

std::string embedding_of(const Tensor& vectors, Index row) {
  const Index width = vectors.shape()[1];
  return fmt::format("[{}]", fmt::join(vectors.values().subspan(row * width, width), ","));
}

/// An empty text has no vector.
std::string embedding_lines(const Tensor& vectors, std::span<const std::string> texts) {
  std::string lines;
  for (Index i = 0; i < std::ssize(texts); ++i)
    lines += fmt::format("{{\"embedding\":{}}}\n", texts[i].empty() ? "null" : embedding_of(vectors, i));
  return lines;
}

}  // namespace

Predictor embedding_predictor(const Archive& checkpoint) {
  return predictor_of(checkpoint, false, [model = Embedder(checkpoint)](const Records& records) {
    const Names texts = texts_of(records);
    return embedding_lines(model.embed_all(texts).vectors, texts);
  });
}

void embed(const Archive& checkpoint, const Request& request) {
  const Embedder embedder(checkpoint);
  Index cut = 0;
  Answers answers(request);
  answers.stream({"embedding"}, [&](const Records& records) {
    const Names texts = texts_of(records);
    const Embeddings embeddings = embedder.embed_all(texts, request.training.input);
    cut += embeddings.cut;
    if (request.json || answers.is_plain()) return embedding_lines(embeddings.vectors, texts);
    std::string lines;
    for (Index i = 0; const auto& record : records)
      lines += answers.with_fields(record, {{"embedding", embedding_of(embeddings.vectors, i++), true}});
    return lines;
  });
  if (cut > 0) warn(request, fmt::format("texts cut to the length limit that the model declares: {}", cut));
}

}  // namespace heed::tasks::detail
