#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/prediction/windows.hpp>

namespace heed::tasks::detail {
namespace {

constexpr Index rows_per_thread = 512;  // between two reports of progress

struct TextWindow : datasets::detail::Window {
  std::size_t text = 0;
};

/// A sequence for each window.
datasets::Batch batch_of(std::span<const Encoding> texts, std::span<const TextWindow> windows,
                         const datasets::FeatureOptions& features) {
  std::vector<datasets::detail::TokenRow> rows;
  std::vector<Index> lengths;
  for (const TextWindow& window : windows) {
    const Encoding& text = texts[window.text];
    for (Index i = window.begin; i < window.end; ++i)
      rows.push_back({.form = text.forms[i],
                      .word = text.ids[i],
                      .segment = text.segments.empty() ? 0 : text.segments[i],
                      .hint = text.hints.empty() ? 0 : text.hints[i]});
    lengths.push_back(window.end - window.begin);
  }
  return datasets::detail::unlabelled_batch(rows, lengths, features);
}

std::vector<datasets::detail::Window> windows_of(const Encoding& text, Index limit, Index context) {
  if (text.window_ends.empty()) return datasets::detail::windows(std::ssize(text.ids), limit, context);
  std::vector<datasets::detail::Window> given;
  for (Index begin = 0; const Index end : text.window_ends) {
    given.push_back({begin, end, begin, end});
    begin = end;
  }
  return given;
}

Index rows_in(const TextWindow& window) {
  return std::max<Index>(1, window.end - window.begin);
}

/// Two parts of about equal rows for each thread, which then takes them through the whole network without
/// waiting for the others. Too few windows stay one part, and the threads share each op instead.
std::vector<std::span<const TextWindow>> parts_of(std::span<const TextWindow> windows, Index rows) {
  const Index count = 2 * Index{threads()};
  const auto is_short = [&](const TextWindow& window) { return 2 * count * rows_in(window) <= rows; };
  if (threads() == 1 || rows < 64 * count || !std::ranges::all_of(windows, is_short)) return {windows};
  std::vector<std::span<const TextWindow>> parts;
  Index done = 0;
  for (auto first = windows.begin(), next = first; next != windows.end();) {
    done += rows_in(*next++);
    if (done * count >= rows * (std::ssize(parts) + 1)) parts.emplace_back(std::exchange(first, next), next);
  }
  return parts;
}

/// Cuts the texts into windows, and calls `visit(window, batch, logits, sequence)` for each, in order.
template <class Visit>
void for_each_window(const Backbone& backbone, Unit unit, std::span<const Encoding> texts, WindowSize size,
                     const Forward& forward, const OnProgress& progress, const Visit& visit) {
  const NoTape predicting;  // in case the caller is training another model
  std::vector<TextWindow> pending;
  Index rows = 0;
  const auto run = [&] {
    const auto parts = parts_of(pending, rows);
    std::vector<datasets::Batch> batches(parts.size());
    std::vector<Tensor> logits(parts.size());
    parallel_for(std::ssize(parts), 1, [&](Index i, Index /*end*/) {
      batches[i] = batch_of(texts, parts[i], backbone.features(unit));
      logits[i] = forward(batches[i]);
    });
    Index finished = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      for (Index sequence = 0; const TextWindow& window : parts[i]) {
        visit(window, batches[i], logits[i], sequence++);
        finished += window.end == std::ssize(texts[window.text].ids) ? 1 : 0;
      }
    }
    progress(finished);
    pending.clear();
    rows = 0;
  };
  for (std::size_t text = 0; text < texts.size(); ++text) {
    for (const auto& window : windows_of(texts[text], size.rows, size.context)) {
      pending.push_back({window, text});
      rows += rows_in(pending.back());
      if (rows >= rows_per_thread * std::max(threads(), 2)) run();
    }
  }
  if (!pending.empty()) run();
}

}  // namespace

void predict_words(const Backbone& backbone, Unit unit, std::span<const Encoding> texts,
                   const Forward& forward, const VisitLogits& visit, const OnProgress& progress,
                   WindowSize size) {
  if (size.rows == 0 || size.rows > backbone.window()) size = {backbone.window(), backbone.window() / 4};
  std::vector<float> of_words;
  const auto add = [&](const TextWindow& window, const datasets::Batch& batch, const Tensor& logits,
                       Index i) {
    const Encoding& text = texts[window.text];
    const Index labels = logits.shape()[1];
    for (auto row = std::ranges::lower_bound(text.word_rows, window.own_begin);
         row != text.word_rows.end() && *row < window.own_end; ++row) {
      const float* first = logits.data() + ((batch.lengths.start(i) + *row - window.begin) * labels);
      of_words.insert(of_words.end(), first, first + labels);
    }
    if (window.end < std::ssize(text.ids)) return;
    visit(window.text, of_words);
    of_words.clear();
  };
  for_each_window(backbone, unit, texts, size, forward, progress, add);
}

void predict_texts(const Backbone& backbone, std::span<const Encoding> texts, const Forward& forward,
                   const VisitLogits& visit, const OnProgress& progress) {
  std::vector<float> mean;
  const auto add = [&](const TextWindow& window, const datasets::Batch& /*batch*/, const Tensor& logits,
                       Index i) {
    const Index length = std::ssize(texts[window.text].ids);
    const Index labels = logits.shape()[1];
    const float share =
        length == 0 ? 1 : static_cast<float>(window.end - window.begin) / static_cast<float>(length);
    if (window.begin == 0) mean.assign(labels, 0);
    const float* own = logits.data() + (i * labels);
    for (float& logit : mean) logit += share * *own++;
    if (window.end == length) visit(window.text, mean);
  };
  for_each_window(backbone, Unit::words, texts, {backbone.window()}, forward, progress, add);
}

Explanation attention_maps(const Backbone& backbone, const Encoding& text) {
  if (text.words.empty()) throw Error("the text has no tokens");
  const Index first_window = text.window_ends.empty() ? backbone.window() : text.window_ends.front();
  const TextWindow shown{{.end = std::min({std::ssize(text.ids), first_window, most_tokens_shown})}};
  Explanation result =
      backbone.attention_maps(batch_of({&text, 1}, {&shown, 1}, backbone.features(Unit::words)));
  result.details.cut = std::ssize(text.ids) - shown.end;
  const Index words = std::ranges::lower_bound(text.word_rows, shown.end) - text.word_rows.begin();
  result.tokens.assign(text.words.begin(), text.words.begin() + words);
  return result;
}

}  // namespace heed::tasks::detail
