#pragma once

#include <functional>
#include <heed/tasks/detail/backbones/backbone.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <span>

// Runs a network over texts of any length, a few windows at a time, so that memory stays bounded. Progress
// counts texts.
namespace heed::tasks::detail {

using Forward = std::function<Tensor(const datasets::Batch&)>;
/// Gets each text's place and logits, in order. They last until it returns.
using VisitLogits = std::function<void(std::size_t text, std::span<float> logits)>;

struct WindowSize {
  Index rows = 0;  // 0, or more than the backbone reads, is as many as it reads
  Index context = 0;
};

/// `[words, labels]` for each text, from a `forward` that answers for each row. Windows overlap, so that
/// every word has context on both sides; its first row answers for it.
void predict_words(const Backbone& backbone, Unit unit, std::span<const Encoding> texts,
                   const Forward& forward, const VisitLogits& visit, const OnProgress& progress = unobserved,
                   WindowSize size = {});
/// `[labels]` for each text, from a `forward` that answers for each window: their mean, weighted by length.
void predict_texts(const Backbone& backbone, std::span<const Encoding> texts, const Forward& forward,
                   const VisitLogits& visit, const OnProgress& progress = unobserved);

/// All of an explanation but its task and predictions, for the first window. Throws if there is no word.
Explanation attention_maps(const Backbone& backbone, const Encoding& text);

}  // namespace heed::tasks::detail
