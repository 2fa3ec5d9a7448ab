#include <algorithm>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/tasks/detail/backbones/hashed/word_vectors.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>

namespace heed::tasks::detail {
namespace {

class HashedStart final : public StartingPoint {
 public:
  HashedStart(const Archive* base, TrainingRun& run) : base_(base), run_(run) {
    if (run.options().frozen_layers) {
      throw Error("only the layers of a BERT can be frozen, and this run does not start from one");
    }
    if (base != nullptr) base_config_ = naming_source(*base, [&] { return HashedConfig::read(*base); });
  }

  datasets::Corpus index(std::span<const datasets::TextExample> texts) override {
    return datasets::index(
        texts, with_rules([&](int least) { return datasets::Tokenizer::learn(texts, least).lower_cased(); }));
  }

  datasets::Corpus index(const datasets::PackedSentences& sentences) override {
    return datasets::index(sentences, with_rules([&](int least) {
                             return datasets::Tokenizer::learn(sentences.sample(), least);
                           }));
  }

  SupervisedHyperparameters defaults(const datasets::Corpus& corpus) const override {
    auto [config, hyperparameters] =
        hashed_defaults(corpus, run_.options(), needs, static_cast<Index>(counts.taught));
    if (base_ != nullptr) hyperparameters.learning_rate *= config.fine_tuning_rate_factor;
    if (run_.is_small_update()) {
      hyperparameters.make_gentle();
      if (needs == Needs::trees) {
        hyperparameters.learning_rate /= 6;  // nothing is rehearsed
      } else if (corpus.tagged && corpus.labels.size() > run_.old_labels()) {
        // The encoder has learned to pass a new tag's words by, and unlearning that fast costs the old tags.
        hyperparameters.epochs = 8;
        hyperparameters.learning_rate /= 3;
      }
    }
    return hyperparameters;
  }

  Archive describe(datasets::Corpus& corpus, const SupervisedHyperparameters& /*hyperparameters*/) override {
    config_ = hashed_defaults(corpus, run_.options(), needs, static_cast<Index>(counts.taught)).config;
    if (base_ != nullptr) {
      static_cast<HashedArchitecture&>(config_) = base_config_;
      config_.segment_features.buckets = config_.features.buckets;  // a classifier has not set them
    }
    if (run_.is_small_update()) config_.input_dropout = 0;
    config_ = run_.settle(config_);

    corpus.words = choose_words(corpus);
    corpus.features = config_.features;
    corpus.word_of_form.clear();
    for (const auto& form : corpus.forms.entries()) corpus.word_of_form.push_back(corpus.words.id(form));

    const std::vector<std::string> rules = corpus.tokenizer.rules();
    Archive description =
        describe_model({{"tokenizer", rules}, {"words", corpus.words}}, {{"tokenizer", rules.front()}});
    store(config_.fields(), description);
    return description;
  }

  std::vector<optim::Group> prepare(Parameters& parameters) override {
    if (config_.vector_width > 0) parameters.freeze("vectors");
    if (vectors_.defined()) parameters.at("vectors/weight").value().assign(std::exchange(vectors_, {}));
    const auto table = [&](const char* scope) {
      return optim::Group{.scope = scope,
                          .learning_rate_factor = config_.table_rate_factor,
                          .weight_decay = 0.0F,
                          .lazy = true};
    };
    return {table("words"), table("features")};
  }

 private:
  /// The words of a model that is fine-tuned depend on its rules.
  datasets::IndexOptions with_rules(const std::function<datasets::Tokenizer(int)>& learn) const {
    const auto of_base = [&] { return datasets::Tokenizer(base_->texts("vocabulary/tokenizer")); };
    return {.tokenizer = word_rules(
                run_, [&](int least) { return base_ ? naming_source(*base_, of_base) : learn(least); })};
  }

  /// The words of the corpus that a model may hold as text. Throws if hardly any text is left to learn from.
  datasets::Vocabulary storable_words(const datasets::Corpus& corpus) const {
    if (!corpus.tokenizer.masks_private_data()) return corpus.forms;
    std::vector<FirstTexts> texts(corpus.forms.size());
    const Index real = static_cast<Index>(counts.real()) * (corpus.tagged || corpus.segments.empty() ? 1 : 2);
    for (Index i = 0; i < real; ++i) {
      const auto text = std::span(corpus.tokens).subspan(corpus.lengths.start(i), corpus.lengths[i]);
      const std::uint64_t hash = fnv1a({reinterpret_cast<const char*>(text.data()), text.size_bytes()});
      for (const Id form : text) note_text(texts[form], hash);
    }
    datasets::Vocabulary allowed;
    Index hidden = 0;
    for (Id form = 0; form < corpus.forms.size(); ++form) {
      const bool is_private = datasets::detail::is_private(corpus.forms[form]);
      if (is_private || corpus.forms[form].find_first_not_of('0') == std::string::npos)
        hidden += corpus.forms.count(form);
      if (!is_private && texts[form].back() != 0) allowed.add(corpus.forms[form]);
    }
    if (4 * hidden > 3 * corpus.lengths.total()) {
      throw Error(
          "nearly all of the training text is addresses or long numbers, which a model does not learn; if "
          "the job is about them, give --keep-private-data");
    }
    return allowed;
  }

  /// Those that get a learned row, and then those that have only a word vector.
  datasets::Vocabulary choose_words(const datasets::Corpus& corpus) {
    const auto old = base_ != nullptr ? base_->texts("vocabulary/words") : std::vector<std::string>();
    datasets::Vocabulary words(datasets::Vocabulary::Unknown::yes);
    for (Id id = 1; id < base_config_.learned_words; ++id) words.add(old[id]);
    const datasets::Vocabulary allowed = storable_words(corpus);
    for (Id id = 1; id < std::min(corpus.words.size(), config_.max_words); ++id) {
      if (allowed.contains(corpus.words[id]) && corpus.words.count(id) >= config_.min_count)
        words.add(corpus.words[id]);
    }
    config_.learned_words = words.size();

    for (const auto& word : old) words.add(word);
    if (!run_.options().vectors.empty()) vectors_ = add_word_vectors(words, corpus, allowed, config_, run_);
    config_.vector_width =
        vectors_.defined() ? static_cast<int>(vectors_.shape()[1]) : base_config_.vector_width;
    return words;
  }

  const Archive* base_;
  TrainingRun& run_;
  HashedConfig base_config_;
  HashedConfig config_;
  Tensor vectors_;  // a row for each of the model's words
};

}  // namespace

std::unique_ptr<StartingPoint> make_hashed_start(const Archive* base, TrainingRun& run) {
  return std::make_unique<HashedStart>(base, run);
}

}  // namespace heed::tasks::detail
