#include <heed/tasks/detail/piece_corpus.hpp>

namespace heed::tasks::detail {
namespace {

/// `add(example, targets)` appends the targets of an example, and returns its pieces.
template <class Example, class Add>
datasets::Corpus index_pieces(std::span<const Example> examples, const datasets::WordPiece& pieces,
                              const datasets::Vocabulary& labels, const Add& add) {
  datasets::Corpus corpus;
  corpus.tagged = std::is_same_v<Example, datasets::TaggedSentence>;
  corpus.labels = labels;
  corpus.known_labels = labels.size();
  std::vector<Index> lengths;
  for (const Example& example : examples) {
    const std::vector<Id> ids = add(example, corpus.targets);
    for (const Id id : ids) {
      corpus.tokens.push_back(corpus.forms.add(pieces[id]));
      if (corpus.forms.size() > std::ssize(corpus.word_of_form)) corpus.word_of_form.push_back(id);
    }
    lengths.push_back(std::ssize(ids));
  }
  corpus.lengths = lengths;
  return corpus;
}

}  // namespace

datasets::Corpus piece_corpus(std::span<const datasets::TaggedSentence> sentences,
                              const datasets::WordPiece& pieces, const datasets::Vocabulary& labels) {
  return index_pieces(sentences, pieces, labels, [&](const auto& sentence, std::vector<Id>& targets) {
    datasets::WordPieces split = pieces.encode_words(sentence.tokens);
    for (Index word = 0; word < split.words.size(); ++word) {
      const std::string& tag = sentence.tags.at(static_cast<std::size_t>(word));
      targets.push_back(tag == "_" ? no_label : labels.id(tag));
      targets.insert(targets.end(), split.words[word] - 1, no_label);
    }
    return std::move(split.ids);
  });
}

datasets::Corpus piece_corpus(std::span<const datasets::LabelledText> texts,
                              const datasets::WordPiece& pieces, const datasets::Vocabulary& labels) {
  return index_pieces(texts, pieces, labels, [&](const auto& example, std::vector<Id>& targets) {
    targets.push_back(labels.id(example.label));
    return pieces.encode(example.text);
  });
}

}  // namespace heed::tasks::detail
