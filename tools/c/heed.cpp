#include "heed.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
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

/// Null if `work` throws.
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
  return nullptr;
}

std::vector<std::string> checked_texts(const char* name, const char* const* texts, std::size_t count) {
  if (texts == nullptr && count > 0) throw Error("{} is null", name);
  std::vector<std::string> result;
  for (std::size_t i = 0; i < count; ++i) {
    if (texts[i] == nullptr) throw Error("{}[{}] is null", name, i);
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(texts[i]);
    if (utf8proc_decompose(bytes, 0, nullptr, 0, UTF8PROC_NULLTERM) < 0)
      throw Error("{}[{}] is not UTF-8", name, i);
    result.emplace_back(texts[i]);
  }
  return result;
}

}  // namespace

heed_model* heed_load(const char* path) {
  return guarded([&] {
    if (path == nullptr) throw Error("the path is null");
    return new heed_model{heed::tasks::detail::load_predictor(path)};
  });
}

char* heed_predict(const heed_model* model, const char* const* texts, const char* const* pairs,
                   size_t count) {
  return guarded([&] {
    if (model == nullptr) throw Error("the model is null");
    const std::string lines = model->predict(checked_texts("texts", texts, count),
                                             checked_texts("pairs", pairs, pairs != nullptr ? count : 0));
    char* const json = new char[lines.size() + 1];
    std::memcpy(json, lines.c_str(), lines.size() + 1);
    return json;
  });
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
