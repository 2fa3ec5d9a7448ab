#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/training/corpus.hpp>

namespace heed::tasks::detail {
namespace {

/// Appends the tokens of an example, and returns their number.
Index append_tokens(datasets::Corpus& corpus, const Encoding& example) {
  for (std::size_t row = 0; row < example.ids.size(); ++row) {
    corpus.tokens.push_back(corpus.forms.add(example.forms[row]));
    if (corpus.forms.size() > std::ssize(corpus.word_of_form))
      corpus.word_of_form.push_back(example.ids[row]);
  }
  return std::ssize(example.ids);
}

void split_texts(datasets::Corpus& corpus, Index window) {
  std::vector<Index> lengths;
  std::vector<Id> targets;
  std::vector<Id> rows;
  for (Index text = 0; text < corpus.lengths.size(); ++text) {
    const Index length = corpus.lengths[text];
    const Index parts = std::max<Index>(1, (length + window - 1) / window);
    for (Index i = 0; i < parts; ++i) lengths.push_back(((i + 1) * length / parts) - (i * length / parts));
    targets.insert(targets.end(), parts, corpus.targets[text]);
    if (!corpus.target_rows.empty()) rows.insert(rows.end(), parts, corpus.target_rows[text]);
  }
  corpus.lengths = lengths;
  corpus.targets = std::move(targets);
  corpus.target_rows = std::move(rows);
}

void split_sentences(datasets::Corpus& corpus, Index window) {
  std::vector<Index> lengths;
  const auto rearrange = [&](std::vector<Id>& column, bool keeps_context) {
    if (column.empty()) return;
    std::vector<Id> rows;
    lengths.clear();
    for (Index sentence = 0; sentence < corpus.lengths.size(); ++sentence) {
      for (const datasets::detail::Window& part :
           datasets::detail::windows(corpus.lengths[sentence], window, window / 4)) {
        for (Index i = part.begin; i < part.end; ++i) {
          const bool is_kept = keeps_context || (i >= part.own_begin && i < part.own_end);
          rows.push_back(is_kept ? column[corpus.lengths.start(sentence) + i] : no_label);
        }
        lengths.push_back(part.end - part.begin);
      }
    }
    column = std::move(rows);
  };
  rearrange(corpus.tokens, /*keeps_context=*/true);
  rearrange(corpus.targets, /*keeps_context=*/false);
  rearrange(corpus.target_rows, /*keeps_context=*/false);
  rearrange(corpus.fine_targets, /*keeps_context=*/false);
  corpus.lengths = lengths;
}

}  // namespace

datasets::Corpus index_tokens(std::span<const datasets::TextExample> texts, const WordTokenizer& tokenizer) {
  datasets::Corpus corpus;
  std::vector<Index> lengths;
  const auto encode = [&](const auto& example) { return tokenizer.tokens(example.text, Input::raw); };
  encode_in_chunks(texts, encode, [&](const auto& encodings) {
    for (const Encoding& encoding : encodings) lengths.push_back(append_tokens(corpus, encoding));
  });
  for (const auto& text : texts)
    corpus.targets.push_back(text.labels.empty() ? no_label : corpus.labels.add(text.labels[0]));
  corpus.lengths = lengths;
  return corpus;
}

datasets::Corpus index_tokens(const datasets::PackedSentences& sentences, const WordTokenizer& tokenizer) {
  datasets::Corpus corpus;
  std::vector<Index> lengths(sentences.size());
  corpus.tagged = true;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    datasets::TaggedSentence sentence = sentences[i];
    const Encoding encoding = tokenizer.encode_words(std::move(sentence.tokens));
    const std::size_t first = corpus.tokens.size();
    lengths[i] = append_tokens(corpus, encoding);
    corpus.targets.resize(corpus.tokens.size(), no_label);
    for (std::size_t word = 0; word < sentence.tags.size(); ++word) {
      if (sentence.tags[word] == "_") continue;
      corpus.targets[first + encoding.word_rows[word]] = corpus.labels.add(sentence.tags[word]);
    }
  }
  corpus.lengths = lengths;
  return corpus;
}

void relabel(datasets::Corpus& corpus, datasets::Vocabulary labels) {
  std::vector<Id> new_id;
  for (const std::string& label : corpus.labels.entries()) new_id.push_back(labels.id(label));
  for (Id& target : corpus.targets) {
    if (target != no_label) target = new_id[target];
  }
  corpus.known_labels = labels.size();
  corpus.labels = std::move(labels);
}

void split_into_windows(datasets::Corpus& corpus, Index window) {
  if (corpus.lengths.longest() > window) (corpus.tagged ? split_sentences : split_texts)(corpus, window);
}

}  // namespace heed::tasks::detail
