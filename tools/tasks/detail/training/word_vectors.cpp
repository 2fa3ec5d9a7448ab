#include <cmath>
#include <heed/datasets/word_vectors.hpp>
#include <heed/tasks/detail/training/word_vectors.hpp>
#include <numeric>

namespace heed::tasks::detail {

Tensor add_word_vectors(datasets::Vocabulary& words, const datasets::Corpus& corpus,
                        const datasets::Vocabulary& storable, const ScratchConfig& config, TrainingRun& run) {
  const std::string& path = run.options().vectors;
  const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();
  datasets::Vocabulary wanted = storable;
  for (const auto& form : storable.entries()) wanted.add(lower.form(form));
  const auto keep = [&](std::string_view word, Index row) {
    return row < config.extra_vectors || wanted.contains(corpus.tokenizer.form(word));
  };
  const datasets::WordVectors file =
      datasets::read_word_vectors(path, {.encoding = run.options().vectors_encoding, .keep = keep});

  datasets::Vocabulary known;  // as the model spells them
  std::vector<Index> rows;
  for (std::size_t row = 0; row < file.words.size(); ++row) {
    known.add(corpus.tokenizer.form(file.words[row]));
    if (known.size() > std::ssize(rows)) rows.push_back(static_cast<Index>(row));
  }
  const auto find = [&](const std::string& word) {
    return known.contains(word) ? known.id(word) : known.id(lower.form(word));
  };

  // Rare words of the corpus teach the model to read a word by its vector alone.
  Index covered = 0;
  for (Id id = 1; id < corpus.words.size(); ++id) {
    if (find(corpus.words[id]) == no_label) continue;
    ++covered;
    if (storable.contains(corpus.words[id])) words.add(corpus.words[id]);
  }
  if (covered == 0) throw Error("{}: none of the training words has a vector here", path);
  for (const auto& word : known.entries()) words.add(word);

  const Index width = file.values.shape()[1];
  Tensor vectors = Tensor::zeros({words.size(), width});
  float* table = vectors.mutable_data();
  for (Id id = 1; id < words.size(); ++id) {
    const Id found = find(words[id]);
    if (found == no_label) continue;
    const float* vector = file.values.data() + rows[static_cast<std::size_t>(found)] * width;
    const double squares = std::inner_product(vector, vector + width, vector, 0.0);
    const double scale =
        squares > 0 ? config.vector_scale * std::sqrt(static_cast<double>(width) / squares) : 0;
    for (Index i = 0; i < width; ++i) table[id * width + i] = static_cast<float>(vector[i] * scale);
  }
  Archive read;  // unscaled, since the scaling may round differently in another build
  read.set("vectors", file.values);
  run.starts_from(read);
  run.note(fmt::format("{}: kept {} vectors of width {}, which cover {} of the {} training words", path,
                       known.size(), width, covered, corpus.words.size() - 1));
  return vectors;
}

}  // namespace heed::tasks::detail
