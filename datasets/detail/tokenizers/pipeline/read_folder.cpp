#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/pipeline/spec.hpp>

// tokenizer.json is not the whole tokeniser: `transformers` picks a class by the folder's other files, and
// that class overrides some settings and special tokens.
namespace heed::datasets::detail {
namespace {

using heed::detail::file_exists;
using heed::detail::file_in;

enum class Family : std::uint8_t { bert, byte_level, other };

constexpr std::array special_roles{"bos_token", "eos_token", "unk_token", "sep_token",
                                   "pad_token", "cls_token", "mask_token"};
using SpecialTokens = std::array<std::string_view, special_roles.size()>;
constexpr SpecialTokens bert_tokens{"", "", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"};
constexpr SpecialTokens roberta_tokens{"<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"};

struct TokenizerClass {
  std::string_view name;
  std::string_view model_type;  // whose default tokeniser this is
  Family family;
  SpecialTokens special_tokens;
};

constexpr std::array<TokenizerClass, 11> tokenizer_classes{{
    {"BertTokenizer", "bert", Family::bert, bert_tokens},
    {"DistilBertTokenizer", "distilbert", Family::bert, bert_tokens},
    {"ElectraTokenizer", "electra", Family::bert, bert_tokens},
    {"MPNetTokenizer", "mpnet", Family::bert, {"<s>", "</s>", "[UNK]", "</s>", "<pad>", "<s>", "<mask>"}},
    {"RobertaTokenizer", "roberta", Family::byte_level, roberta_tokens},
    {"GPT2Tokenizer", "gpt2", Family::byte_level, {"<|endoftext|>", "<|endoftext|>", "<|endoftext|>"}},
    {"LlamaTokenizer", "llama", Family::other, {"<s>", "</s>", "<unk>"}},
    {"XLMRobertaTokenizer", "xlm-roberta", Family::other, roberta_tokens},
    {"CamembertTokenizer", "camembert", Family::other, roberta_tokens},
    {"PreTrainedTokenizerFast", "", Family::other, {}},
    {"TokenizersBackend", "", Family::other, {}},
}};

/// Only LF and CRLF end a line, and no encoding is guessed: a piece's id is the number of its line.
std::vector<std::string> lines_of_vocabulary(const std::string& file) {
  const std::string bytes = heed::detail::read_small_file(file);
  std::string_view text = bytes;
  std::vector<std::string> lines;
  if (text.starts_with(files::byte_order_mark)) text.remove_prefix(files::byte_order_mark.size());
  for (const std::string_view line : files::split_lines(text))
    lines.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
  return lines;
}

class TokenizerFolder {
 public:
  explicit TokenizerFolder(std::string folder)
      : folder_(std::move(folder)),
        settings_(if_there("tokenizer_config.json")),
        roles_(if_there("special_tokens_map.json")),
        class_(find_class()) {}

  TokenizerSpec read() const {
    const std::string whole = file_in(folder_, "tokenizer.json");
    TokenizerSpec spec = file_exists(whole) ? TokenizerSpec::of(JsonFile::read(whole)) : from_older_files();
    complete_word_piece(spec);
    apply_settings(spec.rules);
    add_tokens(spec);
    return spec;
  }

 private:
  JsonFile if_there(const char* name) const { return JsonFile::read_if_there(file_in(folder_, name)); }

  const TokenizerClass& find_class() const {
    const JsonFile config = if_there("config.json");
    const JsonFile& source = settings_.text("tokenizer_class").empty() ? config : settings_;
    const std::string name = source.text("tokenizer_class");
    const bool stands_alone = file_exists(file_in(folder_, "tokenizer.json")) && !file_exists(config.name) &&
                              !file_exists(settings_.name);
    const std::string type = config.text("model_type", stands_alone ? "" : "bert");
    for (const TokenizerClass& known : tokenizer_classes) {
      if (name.empty() ? type == known.model_type
                       : name == known.name || name == std::string(known.name) + "Fast")
        return known;
    }
    if (name.empty()) return tokenizer_classes.back();
    throw Error(
        R"({}: the "tokenizer_class" is "{}", whose rules are in Python code and not in tokenizer.json, so it is not supported)",
        source.name, heed::detail::shown(name));
  }

  /// A special token as an entry of "added_tokens", whose content is empty if there is none.
  JsonFile special_token(std::string_view role) const {
    const JsonFile& source =
        settings_.at("added_tokens_decoder").is_null() && !roles_.at(role).is_null() ? roles_ : settings_;
    if (source.at(role).is_object()) return source.part(role);
    const std::string_view default_token =
        class_.special_tokens[std::ranges::find(special_roles, role) - special_roles.begin()];
    const bool strips = role == "mask_token" && default_token == "<mask>";
    return {source.name, {{"content", source.text(role, default_token)}, {"lstrip", strips}}};
  }

  TokenizerSpec from_older_files() const {
    if (class_.family == Family::other) {
      throw Error(
          R"py({0}: the file is missing; this writes it to the folder 'converted': python -c "import transformers as t; t.AutoTokenizer.from_pretrained('{1}').save_pretrained('converted')")py",
          file_in(folder_, "tokenizer.json"), folder_);
    }
    TokenizerSpec spec = class_.family == Family::bert ? from_list_of_pieces() : from_merges();
    if (special_token("cls_token").text("content").empty()) return spec;
    Json& post_processor = spec.rules.root["post_processor"];
    if (class_.special_tokens[0] == "<s>")
      post_processor = {{"type", "RobertaProcessing"}, {"trim_offsets", true}, {"add_prefix_space", false}};
    for (const std::string name : {"cls", "sep"}) {
      const std::string piece = special_token(name + "_token").text("content");
      const auto last = std::find(spec.pieces.rbegin(), spec.pieces.rend(), piece);
      if (last == spec.pieces.rend())
        throw Error("{}: the vocabulary lacks {}", spec.rules.name, heed::detail::shown(piece));
      post_processor[name] = Json::array({piece, spec.pieces.rend() - last - 1});
    }
    return spec;
  }

  TokenizerSpec from_list_of_pieces() const {
    const std::string file = file_in(folder_, "vocab.txt");
    TokenizerSpec spec{{file, TokenizerSpec::bert_rules({}, 0, 0)}, lines_of_vocabulary(file)};
    // The default is to lower-case, which would ruin a cased model without a word of warning.
    const auto is_capitalised = [](const std::string& piece) {
      return !piece.empty() && piece[0] >= 'A' && piece[0] <= 'Z';
    };
    if (!file_exists(settings_.name) && std::ranges::any_of(spec.pieces, is_capitalised)) {
      throw Error(R"({}: the file is missing; for a cased vocabulary it holds {{"do_lower_case": false}})",
                  settings_.name);
    }
    spec.rules.root["model"]["unk_token"] = special_token("unk_token").text("content");
    return spec;
  }

  TokenizerSpec from_merges() const {
    const JsonFile vocabulary = JsonFile::read(file_in(folder_, "vocab.json"));
    std::vector<std::string> merges = lines_of_vocabulary(file_in(folder_, "merges.txt"));
    std::erase(merges, "");
    const Json bytes{{"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}};
    const Json model{{"type", "BPE"}, {"vocab", vocabulary.root}, {"merges", merges}};
    return TokenizerSpec::of(
        {vocabulary.name + " and merges.txt",
         {{"version", "1.0"}, {"pre_tokenizer", bytes}, {"decoder", bytes}, {"model", model}}});
  }

  /// A tokenizer.json that has little but a WordPiece vocabulary stands for BERT's tokeniser.
  static void complete_word_piece(TokenizerSpec& spec) {
    const JsonFile& rules = spec.rules;
    if (rules.text("model/type") != "WordPiece" || rules.root.contains("pre_tokenizer")) return;
    const bool lowers = rules.flag("normalizer/lowercase", true);
    const WordPieceOptions options{lowers, rules.flag("normalizer/strip_accents", lowers),
                                   rules.flag("normalizer/handle_chinese_chars", true)};
    try {
      spec.rules.root = TokenizerSpec::of_bert(spec.pieces, options).rules.root;
    } catch (const Error& error) {
      throw Error("{}: {}", rules.name, error.what());
    }
  }

  void apply_settings(JsonFile& rules) const {
    Json kept{{"tokenizer_class", class_.name}};
    if (!rules.at("settings/mask_token").is_null()) kept["mask_token"] = rules.text("settings/mask_token");
    if (class_.family == Family::bert && rules.text("normalizer/type") == "BertNormalizer") {
      if (!settings_.flag("do_basic_tokenize", true) || !settings_.at("never_split").empty()) {
        throw Error(R"({}: "never_split", and "do_basic_tokenize" other than true, are not supported)",
                    settings_.name);
      }
      Json& normalizer = rules.root["normalizer"];
      const bool lowers = settings_.flag("do_lower_case", true);
      kept["do_lower_case"] = normalizer["lowercase"] = lowers;
      kept["strip_accents"] = normalizer["strip_accents"] = settings_.flag("strip_accents", lowers);
      kept["tokenize_chinese_chars"] = normalizer["handle_chinese_chars"] =
          settings_.flag("tokenize_chinese_chars", true);
    }
    if (class_.family == Family::byte_level && rules.text("pre_tokenizer/type") == "ByteLevel") {
      kept["add_prefix_space"] = rules.root["pre_tokenizer"]["add_prefix_space"] =
          settings_.flag("add_prefix_space", false);
    }
    if (settings_.flag("split_special_tokens", false))
      throw Error(R"({}: "split_special_tokens" is not supported)", settings_.name);
    for (const char* role : special_roles) {
      if (const std::string piece = special_token(role).text("content"); !piece.empty()) kept[role] = piece;
    }
    if (withholds_segments()) kept["model_input_names"] = Json::array({"input_ids", "attention_mask"});
    rules.root["settings"] = std::move(kept);
  }

  /// Whether the model has segments, but gets none from its tokeniser.
  bool withholds_segments() const {
    const JsonFile config = if_there("config.json");
    const auto has_segments = [](std::string_view type) { return type == "bert" || type == "electra"; };
    if (config.integer("type_vocab_size", has_segments(config.text("model_type")) ? 2 : 0) < 2) return false;
    const Json& names = settings_.at("model_input_names");
    if (names.is_null()) return !has_segments(class_.model_type);
    return std::find(names.begin(), names.end(), "token_type_ids") == names.end();
  }

  /// Those that tokenizer.json lacks, in the order in which they get their ids.
  void add_tokens(TokenizerSpec& spec) const {
    Json all = Json::array();
    std::map<std::string, std::size_t> positions;
    const auto add = [&](const JsonFile& token, bool is_special) {
      Json entry = token.root.is_string() ? Json{{"content", token.root}} : token.root;
      const std::string content = JsonFile{token.name, entry}.needed_text("content");
      if (content.empty()) return;
      const auto [position, is_new] = positions.emplace(content, all.size());
      if (is_new) all.push_back(std::move(entry));
      if (is_special) all[position->second]["special"] = true;
    };
    for (const JsonFile& token : spec.rules.list("added_tokens")) add(token, false);
    for (const auto& [id, token] : numbered_tokens()) add(token, false);
    for (const char* role : special_roles) {
      const JsonFile token = special_token(role);
      // `transformers` would give it an id that the model has no row for.
      if (token.text("content") != "[PAD]" || std::ranges::count(spec.pieces, "[PAD]") > 0) add(token, true);
    }
    for (const JsonFile* file : {&settings_, &roles_}) {
      for (const char* name : {"additional_special_tokens", "extra_special_tokens"}) {
        for (const Json& token : file->at(name)) add({fmt::format("{}: {}", file->name, name), token}, true);
      }
    }
    spec.rules.root["added_tokens"] = std::move(all);
  }

  std::multimap<std::int64_t, JsonFile> numbered_tokens() const {
    std::multimap<std::int64_t, JsonFile> tokens;
    const JsonFile listed = settings_.part("added_tokens_decoder");
    for (const auto& entry : listed.root.items())
      tokens.emplace(std::strtoll(entry.key().c_str(), nullptr, 10), JsonFile{listed.name, entry.value()});
    const JsonFile older = if_there("added_tokens.json");
    for (const auto& entry : older.root.items()) {
      if (!entry.value().is_number_integer())
        throw Error(R"({}: "{}" has no id)", older.name, heed::detail::shown(entry.key()));
      tokens.emplace(entry.value().get<std::int64_t>(), JsonFile{older.name, entry.key()});
    }
    return tokens;
  }

  std::string folder_;
  JsonFile settings_;
  JsonFile roles_;
  const TokenizerClass& class_;
};

}  // namespace

TokenizerSpec read_tokenizer_folder(const std::string& folder) {
  return TokenizerFolder(folder).read();
}

}  // namespace heed::datasets::detail
