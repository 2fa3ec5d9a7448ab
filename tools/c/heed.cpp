#include "heed.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/core/threads.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/task.hpp>

struct heed_model {  // NOLINT(readability-identifier-naming): a name of C
  heed::tasks::detail::Predictor predict;
};

namespace {

using heed::Error;

/// It has a fixed size, so that recording an error cannot fail in turn.
thread_local std::array<char, 2048> last_error;

void note_error(const char* message) noexcept {
  std::size_t size = strnlen(message, last_error.size() - 1);
  // Cut between characters.
  while (size > 0 && heed::detail::continues_character(message[size])) --size;
  *std::copy_n(message, size, last_error.begin()) = '\0';
}

/// Null or false if `work` throws.
auto guarded(const auto& work) noexcept -> decltype(work()) {
  note_error("");
  try {
    try {
      return work();
    } catch (const Error& error) {
      note_error(heed::detail::printable(error.what()).c_str());
    }
  } catch (const std::bad_alloc&) {
    note_error("out of memory");
  } catch (const std::exception& error) {
    note_error(error.what());
  } catch (...) {
    note_error("an unknown error");
  }
  return {};
}

/// Without `sizes`, each text ends at its NUL.
std::vector<std::string> checked_texts(const char* name, const char* const* texts, const std::size_t* sizes,
                                       std::size_t count) {
  if (texts == nullptr && count > 0) throw Error("{} is null", name);
  std::vector<std::string> result;
  for (std::size_t i = 0; i < count; ++i) {
    if (texts[i] == nullptr) throw Error("{}[{}] is null", name, i);
    const std::string& text =
        result.emplace_back(texts[i], sizes != nullptr ? sizes[i] : std::strlen(texts[i]));
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    if (utf8proc_decompose(bytes, std::ssize(text), nullptr, 0, UTF8PROC_STABLE) < 0)
      throw Error("{}[{}] is not UTF-8", name, i);
  }
  return result;
}

heed::tasks::detail::Predictor load_predictor(const char* path, int answers) {
  using namespace heed::tasks;
  if (path == nullptr) throw Error("the path is null");
  if (answers < HEED_USUAL_ANSWERS || answers > HEED_EMBEDDINGS)
    throw Error("there are no answers of the kind {}", answers);
  const heed::Archive checkpoint = read_model(path);
  if (answers == HEED_EMBEDDINGS) return detail::embedding_predictor(checkpoint);
  Request request;
  if (answers == HEED_ALL_PROBABILITIES) {
    if (!checkpoint.contains("vocabulary/labels") || checkpoint.text("task") == "regressor")
      throw Error("{}: a {} has no labels with probabilities", path, checkpoint.text("task"));
    request.flags["--top"] = static_cast<double>(checkpoint.texts("vocabulary/labels").size());
  }
  return detail::predictor_for(checkpoint, request);
}

}  // namespace

heed_model* heed_load(const char* path) {
  return heed_load_for(path, HEED_USUAL_ANSWERS);
}

heed_model* heed_load_for(const char* path, int answers) {
  return guarded([&] { return new heed_model{load_predictor(path, answers)}; });
}

char* heed_predict(const heed_model* model, const char* const* texts, const char* const* pairs,
                   size_t count) {
  return heed_predict_sized(model, texts, nullptr, pairs, nullptr, count);
}

char* heed_predict_sized(const heed_model* model, const char* const* texts, const size_t* text_sizes,
                         const char* const* pairs, const size_t* pair_sizes, size_t count) {
  return guarded([&] {
    if (model == nullptr) throw Error("the model is null");
    const std::string lines =
        model->predict(checked_texts("texts", texts, text_sizes, count),
                       checked_texts("pairs", pairs, pair_sizes, pairs != nullptr ? count : 0));
    char* const json = new char[lines.size() + 1];
    std::memcpy(json, lines.c_str(), lines.size() + 1);
    return json;
  });
}

int heed_set_threads(int count) {
  return guarded([&] {
    heed::set_threads(count);
    return true;
  })
             ? 0
             : -1;
}

const char* heed_last_error() {
  return last_error.data();
}

void heed_free_json(char* json) {  // NOLINT(readability-non-const-parameter)
  delete[] json;
}

void heed_free_model(heed_model* model) {
  delete model;
}
