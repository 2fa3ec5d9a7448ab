#include <algorithm>
#include <cmath>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/embedder/sentence_folder.hpp>
#include <heed/tasks/detail/tokenizers/pieces.hpp>
#include <heed/tasks/detail/training/corpus.hpp>

namespace heed::tasks::detail {
namespace {

/// The word table is half of a small BERT, and a step reads a few hundred of its rows.
struct WordTableSettings {
  bool lazy = true;

  Fields fields() { return {{"lazy_words", &lazy, ConfigField::zero}}; }
  void apply(const TrainOptions& /*options*/) {}
};

/// Whether a piece opens with a Chinese or Japanese character, which WordPiece would take for a word.
bool is_unspaced(std::string_view piece) {
  return piece >= "\u3040" && piece < "\uA000";
}

std::string pooling_of(const Archive& base) {
  return base.contains("config/pooling") ? base.text("config/pooling") : SentenceSettings::of(base).pooling;
}

class PretrainedStart final : public StartingPoint {
 public:
  PretrainedStart(const Archive& base, TrainingRun& run)
      : run_(run),
        config_(BertConfig::read(base)),
        pooling_(is_sentence_encoder(base) ? pooling_of(base) : ""),
        keeps_pooling_(run.updates() && base.contains("config/pooling")) {
    config_.window = static_cast<int>(config_.options.max_length);
    config_ = run.settle(config_);
    word_table_ = run.settle(word_table_);
  }

  datasets::Corpus index(std::span<const datasets::TextExample> texts) override {
    return index_tokens(texts, WordPieces(config_.pieces, std::nullopt));
  }

  datasets::Corpus index(const datasets::PackedSentences& sentences) override {
    rules_ = word_rules(run_, [&](int least) {
      const bool has_rules = run_.updates() && run_.parent()->contains("vocabulary/tokenizer");
      return has_rules ? datasets::Tokenizer(run_.parent()->texts("vocabulary/tokenizer"))
                       : datasets::Tokenizer::learn(sentences.sample(), least);
    });
    return index_tokens(sentences, WordPieces(config_.pieces, rules_));
  }

  /// As Devlin et al. fine-tune, scaled to the sizes of the model and the corpus.
  SupervisedHyperparameters defaults(const datasets::Corpus& corpus) const override {
    double words = 1;
    for (Id form = 0; form < corpus.forms.size(); ++form) {
      if (config_.pieces.text_of(corpus.word_of_form[form]).starts_with(' ') ||
          is_unspaced(corpus.forms[form]))
        words += static_cast<double>(corpus.forms.count(form));
    }
    // 1 for bert-base. A smaller model bears a higher rate; and a tiny one knows less, so needs more epochs.
    const nn::BertOptions& bert = config_.options;
    const double smallness =
        768 / static_cast<double>(bert.width) * std::sqrt(12.0 / std::max(bert.layers, 1));
    // A long text has one label for all its windows. A step needs several labels, and one pass over many
    // such texts shows each label often enough.
    const double words_per_label = corpus.tagged ? 1 : words / static_cast<double>(corpus.lengths.size());
    const double window_words = std::min(words_per_label, 0.75 * config_.window);
    const double least_passes = std::clamp(200 / words_per_label, 0.5, 1.0);
    const double passes = corpus.segments.empty() ? 2 : 3;  // how two texts relate is new to an encoder
    const double epochs = passes * std::clamp(std::pow(200'000 / words, 0.35), least_passes, 5.0) *
                          std::clamp(smallness / 4, 1.0, 3.0);

    SupervisedHyperparameters learning;
    learning.epochs = static_cast<int>(std::lround(epochs));
    learning.batch_tokens = static_cast<int>(std::clamp(words / 50, 64.0, std::max(640.0, 6 * window_words)));
    learning.learning_rate = static_cast<float>(std::min((corpus.tagged ? 7e-5 : 3e-5) * smallness, 2e-3));
    learning.warmup = 0.1F;
    learning.beta2 = 0.999F;
    const Index texts = corpus.lengths.size();
    const bool has_one_label =
        !corpus.tagged && corpus.segments.empty() && corpus.targets.front() != no_label;
    if (has_one_label && !pooling_.empty() && are_few(texts, corpus.labels.size(), run_)) {
      learning.few_examples = true;
      learning.epochs =
          static_cast<int>(std::clamp(20 * std::pow(16 / static_cast<double>(texts), 0.25), 4.0, 20.0));
      learning.batch_tokens = std::max(learning.batch_tokens, 640);
    }
    if (!corpus.tagged && corpus.targets.front() == no_label && corpus.labels.size() > 1) {
      // Of several labels, a rare one is in too few steps to be learned at the encoder's pace.
      learning.head_rate_factor = 15;
      learning.rare_label_power = 0.5F;
    }
    // At the encoder's pace, a head of many classes is still far from its best when the run ends.
    if (has_one_label && !learning.few_examples && corpus.labels.size() > 5)
      learning.head_rate_factor = std::min(static_cast<float>(corpus.labels.size()), 50.0F);
    if (needs == Needs::trees) {
      learning.epochs *= 3;
      learning.head_rate_factor = 5;
      learning.segment_share = rules_ && rules_->needs_segmenter() ? 0.5F : 0.12F;
      learning.windows_apart = false;
    }
    // A tagger would lose 0.4 points by it.
    if (words > 50'000 && has_one_label && !learning.few_examples && bert.layers >= 12 &&
        !run_.options().frozen_layers)
      learning.frozen_by_end = 0.9F;
    if (run_.is_small_update()) {
      const bool adds_labels = needs == Needs::labels && corpus.labels.size() > run_.old_labels();
      learning.make_gentle();
      learning.learning_rate *= 0.3F;
      learning.head_rate_factor = adds_labels ? 60 : 0;
    }
    return learning;
  }

  Archive describe(datasets::Corpus& corpus, const SupervisedHyperparameters& hyperparameters) override {
    const auto is_unknown = [&](Id form) { return corpus.word_of_form[form] == config_.pieces.unknown_id(); };
    config_.note_misfits(run_, std::ranges::count_if(corpus.tokens, is_unknown), corpus.lengths.total());
    config_.options.dropout = hyperparameters.dropout;
    head_rate_factor_ = hyperparameters.head_rate_factor;
    Archive description = config_.describe();
    store(word_table_.fields(), description);
    if (hyperparameters.few_examples || keeps_pooling_) {
      description.set("config/pooling", pooling_);
      description.set("config/unit_length", Index{1});
    }
    if (rules_) description.set("vocabulary/tokenizer", rules_->rules());
    if (const auto layers = run_.options().frozen_layers)
      description.set("config/frozen_layers", Index{*layers});
    return description;
  }

  std::vector<optim::Group> prepare(Parameters& /*parameters*/) override {
    std::vector<optim::Group> groups;
    if (head_rate_factor_ > 0)
      groups = {{.scope = "", .learning_rate_factor = head_rate_factor_}, {.scope = "bert"}};
    if (word_table_.lazy) groups.push_back({.scope = "bert/embeddings/words", .lazy = true});
    return groups;
  }

 private:
  TrainingRun& run_;
  BertConfig config_;
  std::string pooling_;  // if it is a sentence encoder
  bool keeps_pooling_;   // since the parent's head reads it
  WordTableSettings word_table_;
  float head_rate_factor_ = 0;
  std::optional<datasets::Tokenizer> rules_;  // if the examples come as words
};

}  // namespace

bool is_sentence_encoder(const Archive& base) {
  return base.contains("config/pooling") ||
         (SentenceSettings::are_in(base) && !base.contains("parameters/head"));
}

bool are_few(Index texts, Id labels, const TrainingRun& run) {
  return texts <= 64 * Index{labels} && run.options().teacher.empty() && !run.options().class_weights &&
         !run.updates();
}

std::unique_ptr<StartingPoint> make_pretrained_start(const Archive& base, TrainingRun& run) {
  return std::make_unique<PretrainedStart>(base, run);
}

}  // namespace heed::tasks::detail
