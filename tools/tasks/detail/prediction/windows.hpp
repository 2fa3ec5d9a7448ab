#pragma once

#include <functional>
#include <heed/tasks/detail/backbones/backbone.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <span>

// Runs a network over texts of any length, a few windows at a time to bound memory. Progress counts texts.
namespace heed::tasks::detail {

using Forward = std::function<Tensor(const datasets::Batch&)>;
/// Gets each text's index and logits, in order. The logits are valid until it returns.
using VisitLogits = std::function<void(std::size_t text, std::span<float> logits)>;

struct WindowSize {
  Index rows = 0;  // 0, or more than the backbone reads, is as many as it reads
  Index context = 0;
};

/// `[words, labels]` for each text, from a `forward` that answers for each row. Windows overlap, so that
/// every word has context on both sides; one of its rows answers for it.
void predict_words(const Backbone& backbone, Unit unit, std::span<const Encoding> texts,
                   const Forward& forward, const VisitLogits& visit, const OnProgress& progress = no_progress,
                   WindowSize size = {});
/// `[labels]` for each text, from a `forward` that answers for each window: their mean, weighted by length.
void predict_texts(const Backbone& backbone, std::span<const Encoding> texts, const Forward& forward,
                   const VisitLogits& visit, const OnProgress& progress = no_progress);

/// An explanation of the first window, without the model's answer. Throws if there is no word.
Explanation attention_maps(const Backbone& backbone, const Encoding& text);

}  // namespace heed::tasks::detail
