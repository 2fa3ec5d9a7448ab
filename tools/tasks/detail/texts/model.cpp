#include <heed/autograd/tape.hpp>
#include <heed/optim/across_ranks.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/texts/model.hpp>

namespace heed::tasks::detail {

std::vector<TextView> views_of(Examples examples) {
  std::vector<TextView> views;
  views.reserve(examples.size());
  for (const datasets::TextExample& example : examples) views.push_back({example.text, example.pair});
  return views;
}

std::vector<TextView> views_of(std::span<const std::string> texts, std::span<const std::string> pairs) {
  if (!pairs.empty() && pairs.size() != texts.size())
    throw Error("there are {} texts, but {} to pair them with", texts.size(), pairs.size());
  std::vector<TextView> views;
  views.reserve(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i)
    views.push_back({texts[i], pairs.empty() ? std::string_view() : pairs[i]});
  return views;
}

TextModel::TextModel(const Archive& description, const ParametersOptions& options)
    : BackboneModel(description, options, Level::texts),
      reads_pairs(restored<TextConfig>(description).pairs),
      labels(list_in(description, "labels")),
      output(parameters, "head", backbone->width(), labels.size(), restored<HeadConfig>(description)) {
  if (output.linear.bias.defined() && !backbone->allows_head_bias()) parameters.freeze("head/bias");
  // The scale is a parameter, so a release without linear models refuses the file and cannot misread it.
  if (description.contains("parameters/linear")) {
    linear.emplace(description, labels.size());
    linear_scale = (parameters.root() / "linear").parameter("scale", {}, init::constant(0));
  }
}

Tensor TextModel::loss(const TrainingBatch& batch, float token_weight, const Loss& of_logits) {
  const Tensor encoded = encode_with_noise(batch, [&](const Tensor& clean) {
    return of_logits(output.logits(backbone->text_vectors(clean, batch)), batch.labels, batch.target_rows,
                     {});
  });
  Tensor of_texts = optim::across_ranks(of_logits(output.logits(backbone->text_vectors(encoded, batch)),
                                                  batch.labels, batch.target_rows, batch.scoring));
  if (token_weight == 0) return of_texts;
  // Max pooling gives few tokens a gradient, so an auxiliary loss has each token predict its text's answer.
  const auto for_each_token = [&](const Ids& of_texts) {
    std::vector<Id> ids;
    for (Index i = 0; i < of_texts.size(); ++i) ids.insert(ids.end(), batch.example_lengths[i], of_texts[i]);
    return ids;
  };
  const Tensor of_rows = optim::across_ranks(
      of_logits(output.logits(backbone->row_vectors(encoded, batch)), for_each_token(batch.labels),
                for_each_token(batch.target_rows), {.class_weights = batch.scoring.class_weights}));
  return with_loss_weight(of_texts + (token_weight * of_rows), loss_weight(of_texts));
}

Encoding TextModel::encoding_of(TextView text, Input input) const {
  Encoding first = backbone->tokenizer().tokens(text.text, input);
  if (text.pair.empty()) return first;
  return joined_pair(first, backbone->tokenizer().tokens(text.pair, input), backbone->pair_window());
}

void TextModel::predict_parts(std::span<const TextView> texts, Input input, const VisitParts& visit,
                              const OnProgress& progress) const {
  const auto forward = [&](const datasets::Batch& batch) { return output.predict(text_vectors(batch)); };
  std::size_t first = 0;
  const auto encode_text = [&](TextView text) { return encoding_of(text, input); };
  encode_in_chunks(texts, encode_text, [&](const std::vector<Encoding>& chunk) {
    std::vector<std::vector<float>> scores(chunk.size());
    parallel_for(linear ? std::ssize(chunk) : 0, 4, [&](Index begin, Index end) {
      const WordTokenizer& tokenizer = backbone->tokenizer();
      for (Index i = begin; i < end; ++i) {
        scores[i] = tokenizer.has_whole_words()
                        ? linear->scores(chunk[i].forms)
                        : linear->scores(tokenizer.word_forms(texts[first + i].text, input));
      }
    });
    const auto visit_text = [&](std::size_t i, std::span<float> logits) {
      visit(first + i, logits, scores[i], chunk[i]);
    };
    predict_texts(*backbone, chunk, forward, visit_text, progress);
    first += chunk.size();
  });
}

void TextModel::add_linear_scores(std::span<float> logits, std::span<const float> scores) const {
  const float scale = linear ? linear_scale.item() : 0;
  for (std::size_t label = 0; label < scores.size(); ++label) logits[label] += scale * scores[label];
}

void TextModel::predict_logits(std::span<const TextView> texts, Input input, const VisitLogits& visit,
                               const OnProgress& progress) const {
  const auto add_up = [&](std::size_t text, std::span<float> logits, std::span<const float> scores,
                          const Encoding& /*tokens*/) {
    add_linear_scores(logits, scores);
    std::ranges::for_each(logits, check_finite);
    visit(text, logits);
  };
  predict_parts(texts, input, add_up, progress);
}

std::vector<float> TextModel::logits_of(TextView text, Input input) const {
  std::vector<float> result;
  predict_logits({&text, 1}, input, [&](std::size_t /*text*/, std::span<float> logits) {
    result.assign(logits.begin(), logits.end());
  });
  return result;
}

Explanation TextModel::explain(std::string_view line, Input input) const {
  const std::size_t tab = reads_pairs ? line.find('\t') : line.size();
  if (tab == std::string_view::npos) throw Error("this model reads a pair of texts, with a tab between them");
  const TextView text{line.substr(0, tab), reads_pairs ? line.substr(tab + 1) : ""};
  Encoding tokens = text.pair.empty() ? backbone->tokenizer().split(within_limits(text.text), input)
                                      : encoding_of(text, input);
  if (!text.pair.empty()) {  // each token is shown as a word
    tokens.words = tokens.forms;
    tokens.word_rows = indices<Index>(tokens.forms.size());
  }
  Explanation page = attention_maps(*backbone, tokens);
  show_answer(text, input, page);
  return page;
}

}  // namespace heed::tasks::detail
