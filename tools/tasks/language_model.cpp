#include <bit>
#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/language_model/model.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <heed/tasks/language_model.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks {

using detail::CausalModel;

namespace {

/// Joins tokens into valid UTF-8. A token may hold a part of a character, which then waits for the rest.
class TextOfTokens {
 public:
  explicit TextOfTokens(const datasets::PretrainedTokenizer& pieces) : pieces_(&pieces) {}

  /// Returns the characters that are now whole.
  std::string add(Id id) {
    // A table may have more rows than there are pieces.
    if (id < pieces_->size() && !pieces_->is_special(id)) bytes_ += pieces_->text_of(id);
    return take(false);
  }
  std::string finish() { return take(true); }

 private:
  std::string take(bool is_end) {
    std::string text;
    std::size_t at = 0;
    while (at < bytes_.size()) {
      const auto character = detail::character_at(bytes_, at);
      std::size_t end = at + character.size;
      // The bytes of an unfinished character become one U+FFFD.
      const auto lead = static_cast<unsigned char>(bytes_[at]);
      const std::size_t whole = at + (lead >= 0xC2 && lead <= 0xF4 ? std::countl_one(lead) : 1);
      while (end < std::min(whole, bytes_.size()) && detail::continues_character(bytes_[end])) ++end;
      if (end == bytes_.size() && end < whole && !is_end) break;
      datasets::detail::append_utf8(text, character.code);
      at = end;
    }
    bytes_.erase(0, at);
    return text;
  }

  const datasets::PretrainedTokenizer* pieces_;
  std::string bytes_;
};

std::vector<Continuation> continue_batch(const CausalModel& model,
                                         const std::vector<std::vector<Id>>& prompts,
                                         nn::GenerationOptions options,
                                         const std::function<void(std::string_view)>& on_text) {
  std::vector<Continuation> results(prompts.size());
  std::vector<TextOfTokens> texts(prompts.size(), TextOfTokens(model.config.pieces));
  const auto append = [&](std::size_t i, const std::string& text) {
    results[i].text += text;
    if (on_text && !text.empty()) on_text(text);
  };
  options.opening_tokens = model.config.special_tokens_before();
  options.on_token = [&, callers = std::move(options.on_token)](std::size_t i, Id token) {
    if (callers) callers(i, token);
    append(i, texts[i].add(token));
  };
  nn::generate(model.network, prompts, options);
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    append(i, texts[i].finish());
    results[i].prompt_is_cut = std::ssize(prompts[i]) > model.config.options.max_length;
  }
  return results;
}

}  // namespace

LanguageModel::LanguageModel(const std::string& path) : LanguageModel(read_model(path)) {}

LanguageModel::LanguageModel(const Archive& checkpoint)
    : Model(detail::load_model<CausalModel>(checkpoint)) {}

LanguageModel LanguageModel::train(const std::vector<std::string>& files, const std::vector<std::string>& dev,
                                   const TrainOptions& options, const std::string& encoding) {
  return LanguageModel(detail::train_language_model(files, dev, options, encoding));
}

Continuation LanguageModel::generate(std::string_view prompt, const nn::GenerationOptions& options,
                                     const std::function<void(std::string_view)>& on_text) const {
  const auto& model = as<CausalModel>();
  return continue_batch(model, {model.prompt_ids(prompt)}, options, on_text).front();
}

std::vector<Continuation> LanguageModel::generate_all(std::span<const std::string> prompts,
                                                      const nn::GenerationOptions& options) const {
  // The cache has as much room for each text as the longest needs, so these bound its memory.
  constexpr Index most_prompts = 32;
  constexpr Index most_cached_tokens = 8192;
  const auto& model = as<CausalModel>();
  std::vector<Continuation> results;
  std::vector<std::vector<Id>> batch;
  Index longest = 0;
  const auto flush = [&] {
    nn::GenerationOptions own = options;
    own.first_prompt += std::ssize(results);
    if (options.on_token)
      own.on_token = [&, first = results.size()](std::size_t i, Id token) {
        options.on_token(first + i, token);
      };
    std::ranges::move(continue_batch(model, std::exchange(batch, {}), own, {}), std::back_inserter(results));
    longest = 0;
  };
  for (const std::string& prompt : prompts) {
    std::vector<Id> ids = model.prompt_ids(prompt);
    const Index length = std::min(std::ssize(ids) + options.max_tokens, model.config.options.max_length);
    if (std::ssize(batch) == most_prompts ||
        (std::ssize(batch) + 1) * std::max(longest, length) > most_cached_tokens)
      flush();
    longest = std::max(longest, length);
    batch.push_back(std::move(ids));
  }
  flush();
  return results;
}

Report LanguageModel::evaluate(const std::vector<std::string>& files, const std::string& encoding) const {
  const NoTape predicting;
  const auto& model = as<CausalModel>();
  return model.evaluate(
      detail::spool_passages(files, encoding, model.config, {.length = model.config.window}).kept);
}

}  // namespace heed::tasks
