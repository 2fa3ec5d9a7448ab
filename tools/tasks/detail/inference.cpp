#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/inference.hpp>

namespace heed::tasks::detail {
namespace {

using datasets::Tokens;

constexpr Index tokens_per_pass = 1'024;

/// One window of a text.
struct Stretch {
  std::size_t text;
  datasets::Window window;
};

/// Some texts as a network reads them: a row for each token or, for a BERT, each piece.
struct Rows {
  std::vector<Index> counts;  // of each text
  /// A sequence for each stretch.
  std::function<datasets::Batch(std::span<const Stretch>)> batch;
};

Tokens tokens_between(const Tokens& text, Index begin, Index end) {
  return {{text.surface.begin() + begin, text.surface.begin() + end},
          {text.forms.begin() + begin, text.forms.begin() + end}};
}

/// Each text must fit the model: row i of the batch is then token i.
datasets::Batch batch_of(const Blueprint& blueprint, const datasets::Lexicon& lexicon,
                         std::span<const Tokens> texts) {
  datasets::Batch batch = datasets::classifying_batch(lexicon, texts, blueprint.recipe.max_length);
  if (blueprint.vector_width == 0) return batch;

  // Many files of word vectors are all in lower case.
  static const datasets::Tokenizer lower = datasets::Tokenizer().lower_cased();
  std::vector<Id> ids;
  for (const Tokens& text : texts) {
    for (const std::string& form : text.forms) {
      const Id id = batch.ids[std::ssize(ids)];
      ids.push_back(id != 0 ? id : lexicon.words.id(lower.form(form)));
    }
  }
  batch.ids = std::move(ids);
  return batch;
}

Rows rows_of_tokens(const Blueprint& blueprint, const datasets::Lexicon& lexicon,
                    std::span<const Tokens> texts) {
  Rows rows;
  for (const Tokens& text : texts) rows.counts.push_back(std::ssize(text.forms));
  rows.batch = [&blueprint, &lexicon, texts](std::span<const Stretch> stretches) {
    std::vector<Tokens> tokens;
    for (const auto& [text, window] : stretches) {
      tokens.push_back(tokens_between(texts[text], window.begin, window.end));
    }
    return batch_of(blueprint, lexicon, tokens);
  };
  return rows;
}

Rows rows_of_pieces(std::vector<std::vector<Id>> texts) {
  Rows rows;
  for (const auto& text : texts) rows.counts.push_back(std::ssize(text));
  rows.batch = [texts = std::move(texts)](std::span<const Stretch> stretches) {
    std::vector<Id> ids;
    std::vector<Index> lengths;
    for (const auto& [text, window] : stretches) {
      ids.insert(ids.end(), texts[text].begin() + window.begin, texts[text].begin() + window.end);
      lengths.push_back(window.end - window.begin);
    }
    datasets::Batch batch;
    batch.ids = std::move(ids);
    batch.lengths = batch.example_lengths = lengths;
    return batch;
  };
  return rows;
}

/// Cuts the texts into windows, and calls `visit` with a few of them at a time and their batch.
void for_each_pass(const Rows& rows, Index max_length, Index context,
                   const std::function<void(const datasets::Batch&, std::span<const Stretch>)>& visit) {
  std::vector<Stretch> stretches;
  Index pending = 0;
  const auto run = [&] {
    visit(rows.batch(stretches), stretches);
    stretches.clear();
    pending = 0;
  };
  for (std::size_t text = 0; text < rows.counts.size(); ++text) {
    for (const auto& window : datasets::windows(rows.counts[text], max_length, context)) {
      stretches.push_back({text, window});
      pending += std::max<Index>(1, window.end - window.begin);
      if (pending >= tokens_per_pass) run();
    }
  }
  if (!stretches.empty()) run();
}

/// For each text, `[rows, labels]`.
std::vector<Logits> logits_of_each_row(const Rows& rows, Index max_length, const Forward& forward) {
  std::vector<Logits> result(rows.counts.size());
  for_each_pass(rows, max_length, max_length / 4, [&](const auto& batch, const auto& stretches) {
    const Tensor logits = forward(batch);
    const Index labels = logits.shape()[1];
    Index sequence = 0;
    for (const auto& [text, window] : stretches) {
      const float* first = logits.data() + batch.lengths.start(sequence++) * labels;
      result[text].insert(result[text].end(), first + (window.own_begin - window.begin) * labels,
                          first + (window.own_end - window.begin) * labels);
    }
  });
  return result;
}

/// For each text, `[labels]`.
std::vector<Logits> logits_of_each_text(const Rows& rows, const Blueprint& blueprint,
                                        const Forward& forward) {
  std::vector<Logits> result(rows.counts.size(), Logits(blueprint.lexicon.labels.entries().size()));
  for_each_pass(rows, blueprint.recipe.max_length, 0, [&](const auto& batch, const auto& stretches) {
    const Tensor logits = forward(batch);
    const float* next = logits.data();
    for (const auto& [text, window] : stretches) {
      const auto length = static_cast<float>(rows.counts[text]);
      const float share = length == 0 ? 1 : static_cast<float>(window.end - window.begin) / length;
      for (float& logit : result[text]) logit += share * *next++;
    }
  });
  return result;
}

/// `[pieces, labels] → [words, labels]`
Logits at_first_pieces(const Logits& logits, const Lengths& words, Index labels) {
  Logits result;
  for (Index word = 0; word < words.size(); ++word) {
    const auto row = logits.begin() + words.start(word) * labels;
    result.insert(result.end(), row, row + labels);
  }
  return result;
}

}  // namespace

std::vector<Tokens> tokenize(const Blueprint& blueprint, std::span<const std::string> texts, Input input) {
  const datasets::Tokenizer& rules = blueprint.lexicon.tokenizer;
  const datasets::Tokenizer split = input == Input::pretokenized ? rules.pretokenized() : rules;
  const bool as_bert = blueprint.bert && !blueprint.bert->knows_words && input == Input::raw;
  std::vector<Tokens> tokens;
  tokens.reserve(texts.size());
  for (const std::string& text : texts) {
    tokens.push_back(as_bert ? split.from_words(blueprint.bert->pieces.words(text)) : split(text));
  }
  return tokens;
}

std::vector<Logits> token_logits(const Blueprint& blueprint, const datasets::Lexicon& lexicon,
                                 std::span<const Tokens> texts, const Forward& forward) {
  const Index max_length = blueprint.recipe.max_length;
  if (!blueprint.bert)
    return logits_of_each_row(rows_of_tokens(blueprint, lexicon, texts), max_length, forward);

  std::vector<std::vector<Id>> ids;
  std::vector<Lengths> words;
  for (const Tokens& text : texts) {
    datasets::WordPieces pieces = blueprint.bert->pieces.encode_words(text.surface);
    ids.push_back(std::move(pieces.ids));
    words.push_back(pieces.words);
  }
  std::vector<Logits> result = logits_of_each_row(rows_of_pieces(std::move(ids)), max_length, forward);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = at_first_pieces(result[i], words[i], lexicon.labels.size());
  }
  return result;
}

std::vector<Logits> text_logits(const Blueprint& blueprint, std::span<const std::string> texts, Input input,
                                const Forward& forward) {
  if (!blueprint.bert) {
    const std::vector<Tokens> tokens = tokenize(blueprint, texts, input);
    return logits_of_each_text(rows_of_tokens(blueprint, blueprint.lexicon, tokens), blueprint, forward);
  }
  std::vector<std::vector<Id>> ids;
  for (const std::string& text : texts) ids.push_back(blueprint.bert->pieces.encode(text));
  return logits_of_each_text(rows_of_pieces(std::move(ids)), blueprint, forward);
}

std::vector<double> probabilities(std::span<const float> logits, double temperature) {
  const double highest = *std::ranges::max_element(logits);
  std::vector<double> result;
  result.reserve(logits.size());
  double total = 0;
  for (const float logit : logits) total += result.emplace_back(std::exp((logit - highest) / temperature));
  if (!std::isfinite(total)) throw Error("the model's output is not finite: its weights have diverged");
  for (double& value : result) value /= total;
  return result;
}

Explanation look_inside(const Blueprint& blueprint, const Network& network, const Tokens& text) {
  if (text.forms.empty()) throw Error("the text has no tokens");
  Rows rows = rows_of_tokens(blueprint, blueprint.lexicon, {&text, 1});
  Lengths words(std::vector<Index>(text.forms.size(), 1));  // the rows of each
  if (blueprint.bert) {
    const datasets::WordPieces pieces = blueprint.bert->pieces.encode_words(text.surface);
    rows = rows_of_pieces({pieces.ids});
    words = pieces.words;
  }
  const Stretch shown{0, {.end = std::min<Index>(words.total(), blueprint.recipe.max_length)}};
  Explanation result = network.look_inside(rows.batch({&shown, 1}));
  result.task = blueprint.task;
  result.cut = words.total() - shown.window.end;
  result.tokens.clear();
  for (Index word = 0; words.start(word) < shown.window.end; ++word) {
    result.tokens.push_back(text.surface[static_cast<std::size_t>(word)]);
  }
  return result;
}

}  // namespace heed::tasks::detail
