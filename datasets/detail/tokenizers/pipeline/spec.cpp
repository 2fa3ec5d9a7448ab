#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/models.hpp>

namespace heed::datasets::detail {
namespace {

/// Older files do not name it.
std::string model_type(const JsonFile& file) {
  const bool has_merges = !file.at("model/merges").is_null();
  const char* likely = file.at("model/vocab").is_array() ? "Unigram" : has_merges ? "BPE" : "WordPiece";
  return file.text("model/type", likely);
}

void take_numbered_pieces(const Json& ids, TokenizerSpec& spec) {
  for (const auto& entry : ids.items()) {
    const std::size_t limit = (2 * ids.size()) + 1024;  // a few ids may have no piece
    const std::size_t id = entry.value().is_number_unsigned() ? entry.value().get<std::size_t>() : limit;
    if (id < limit) spec.pieces.resize(std::max(spec.pieces.size(), id + 1));
    if (id >= limit || !spec.pieces[id].empty()) {
      throw Error(R"({}: in "model/vocab", the id of "{}" is taken, far too large or no id)", spec.rules.name,
                  heed::detail::shown(entry.key()));
    }
    spec.pieces[id] = entry.key();
  }
}

void take_scored_pieces(const Json& list, TokenizerSpec& spec) {
  for (const Json& entry : list) {
    if (!entry.is_array() || entry.size() != 2 || !entry[0].is_string() || !entry[1].is_number()) {
      throw Error(R"({}: entry {} of "model/vocab" is not a piece and its score)", spec.rules.name,
                  spec.pieces.size());
    }
    spec.pieces.push_back(entry[0].get<std::string>());
    spec.scores.push_back(entry[1].get<double>());
  }
}

void take_merges(const Json& list, TokenizerSpec& spec) {
  const PieceIndex index(spec.pieces);
  for (const Json& merge : list) {
    std::array<Id, 2> ids{no_label, no_label};
    if (merge.is_string()) {
      const std::string_view both = merge.get_ref<const std::string&>();
      if (both.starts_with("#version")) continue;
      if (const std::size_t gap = both.find(' '); gap != std::string_view::npos)
        ids = {index[both.substr(0, gap)], index[both.substr(gap + 1)]};
    } else if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string()) {
      ids = {index[merge[0].get_ref<const std::string&>()], index[merge[1].get_ref<const std::string&>()]};
    }
    if (ids[0] == no_label || ids[1] == no_label) {
      throw Error(R"({}: entry {} of "model/merges" is not two pieces of the vocabulary)", spec.rules.name,
                  spec.merges.size() / 2);
    }
    spec.merges.insert(spec.merges.end(), ids.begin(), ids.end());
  }
}

}  // namespace

TokenizerSpec TokenizerSpec::of(JsonFile file) {
  const std::string type = model_type(file);
  if (type != "WordPiece" && type != "BPE" && type != "Unigram") {
    refuse_type({file.name + ": model", {{"type", type}}}, "BPE, Unigram and WordPiece");
  }
  const Json& vocabulary = file.at("model/vocab");
  if (vocabulary.empty() || (type == "Unigram" ? !vocabulary.is_array() : !vocabulary.is_object())) {
    throw Error(R"({}: "model/vocab" is missing, or not that of a {} model)", file.name, type);
  }
  TokenizerSpec spec{.rules = {file.name}, .pieces = {}};
  (type == "Unigram" ? take_scored_pieces : take_numbered_pieces)(vocabulary, spec);
  if (type == "BPE") take_merges(file.at("model/merges"), spec);
  Json& model = file.root["model"];
  model.erase("vocab");
  model.erase("merges");
  model["type"] = type;
  file.root["truncation"] = file.root["padding"] = nullptr;  // the model does these itself
  spec.rules = std::move(file);
  return spec;
}

Json TokenizerSpec::whole() const {
  Json file = rules.root;
  file.erase("settings");
  Json& model = file["model"];
  for (std::size_t id = 0; id < pieces.size(); ++id) {
    if (!scores.empty()) {
      model["vocab"].push_back(Json::array({pieces[id], scores[id]}));
    } else if (!pieces[id].empty()) {
      model["vocab"][pieces[id]] = id;
    }
  }
  if (model["type"] == "BPE") model["merges"] = Json::array();
  const bool has_spaces =
      std::ranges::any_of(merges, [&](std::int64_t id) { return pieces[id].find(' ') != std::string::npos; });
  for (std::size_t i = 0; i < merges.size(); i += 2) {
    const std::string& left = pieces[merges[i]];
    const std::string& right = pieces[merges[i + 1]];
    // `transformers` reads pairs only since 4.45, so they are kept for pieces that hold a space.
    model["merges"].push_back(has_spaces ? Json::array({left, right})
                                         : Json(fmt::format("{} {}", left, right)));
  }
  return file;
}

Json TokenizerSpec::bert_rules(const WordPieceOptions& options, Id cls, Id sep) {
  Json rules = Json::parse(R"({
    "version": "1.0", "added_tokens": [], "normalizer": {"type": "BertNormalizer", "clean_text": true},
    "pre_tokenizer": {"type": "BertPreTokenizer"}, "post_processor": {"type": "BertProcessing"},
    "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
    "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
    "settings": {"mask_token": "[MASK]"}})");
  rules["normalizer"]["lowercase"] = options.lower_case;
  rules["normalizer"]["strip_accents"] = options.strip_accents;
  rules["normalizer"]["handle_chinese_chars"] = options.split_chinese;
  if (options.normalise) {  // in the steps of Hugging Face, so that an export keeps it
    Json steps = Json::array();
    for (const auto& [ascii, twins] : ascii_twins)
      steps.push_back(
          {{"type", "Replace"}, {"pattern", {{"Regex", fmt::format("[{}]", twins)}}}, {"content", ascii}});
    steps.insert(steps.end(), {{{"type", "NFKC"}}, rules["normalizer"]});
    rules["normalizer"] = {{"type", "Sequence"}, {"normalizers", std::move(steps)}};
  }
  rules["post_processor"]["cls"] = Json::array({"[CLS]", cls});
  rules["post_processor"]["sep"] = Json::array({"[SEP]", sep});
  return rules;
}

TokenizerSpec TokenizerSpec::of_bert(std::vector<std::string> pieces, const WordPieceOptions& options) {
  std::array<Id, bert_special_tokens.size()> ids{};
  Json added = Json::array();
  for (std::size_t i = 0; i < ids.size(); ++i) {  // of equal pieces, the last counts
    ids[i] =
        static_cast<Id>(pieces.rend() - std::find(pieces.rbegin(), pieces.rend(), bert_special_tokens[i])) -
        1;
    if (ids[i] != no_label) {
      added.push_back({{"content", bert_special_tokens[i]}, {"special", true}});
    } else if (bert_special_tokens[i] != "[PAD]") {
      throw Error("WordPiece: the vocabulary lacks {}", bert_special_tokens[i]);
    }
  }
  TokenizerSpec spec{.rules = {"WordPiece", bert_rules(options, ids[2], ids[3])},
                     .pieces = std::move(pieces)};
  spec.rules.root["added_tokens"] = std::move(added);
  return spec;
}

void for_each_step(const JsonFile& step, const char* list,
                   const std::function<void(const JsonFile&)>& visit) {
  if (step.root.is_null()) return;
  if (step.needed_text("type") != "Sequence") return visit(step);
  for (const JsonFile& inner : step.list(list)) for_each_step(inner, list, visit);
}

void refuse_type(const JsonFile& step, std::string_view known) {
  throw Error(R"({}: the type "{}" is not supported, only {})", step.name,
              heed::detail::shown(step.text("type")), known);
}

}  // namespace heed::datasets::detail
