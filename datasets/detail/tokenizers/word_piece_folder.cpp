#include <algorithm>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/tokenizers/bert_words.hpp>

// The tokeniser's files in a Hugging Face folder.

namespace heed::datasets {
namespace {

using heed::detail::file_exists;
using heed::detail::file_in;
using heed::detail::Json;
using heed::detail::JsonFile;

JsonFile json_if_there(const std::string& file) {
  return file_exists(file) ? JsonFile::read(file) : JsonFile{file};
}

/// A token is written as its text, or as an object with that "content".
void check_not_added(const JsonFile& file, const Json& token) {
  const Json& content = token.contains("content") ? token["content"] : token;
  if (!content.is_string()) return;
  const std::string text = content.get<std::string>();
  if (std::ranges::count(detail::special_pieces, text) != 0) return;
  throw Error(R"({}: it adds the token "{}", and only BERT's five special tokens are supported)", file.name,
              heed::detail::shown(text));
}

/// Refuses whatever would make Hugging Face give other ids than ours.
void check_is_word_piece(const std::string& folder, const JsonFile& settings, const JsonFile& whole) {
  const std::string name = settings.text("tokenizer_class", "BertTokenizer");
  const auto is_named = [&](std::string_view start) { return name.starts_with(start); };
  if (std::ranges::none_of(std::array{"BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer",
                                      "PreTrainedTokenizer", "TokenizersBackend"},
                           is_named)) {
    throw Error(R"({}: the tokeniser is a "{}", and only BERT's WordPiece is supported)", settings.name,
                heed::detail::shown(name));
  }
  for (const auto& [path, wanted] : {std::pair("model/type", "WordPiece"),
                                     {"model/continuing_subword_prefix", "##"},
                                     {"normalizer/type", "BertNormalizer"},
                                     {"pre_tokenizer/type", "BertPreTokenizer"}}) {
    if (whole.text(path, wanted) == wanted) continue;
    throw Error(R"({}: its {} is "{}", and only "{}" is supported)", whole.name, path,
                heed::detail::shown(whole.text(path)), wanted);
  }
  for (const char* role : {"pad_token", "unk_token", "cls_token", "sep_token", "mask_token"}) {
    check_not_added(settings, settings.at(role));
  }
  for (const Json& token : settings.at("added_tokens_decoder")) check_not_added(settings, token);
  for (const Json& token : whole.at("added_tokens")) check_not_added(whole, token);
  const JsonFile added = json_if_there(file_in(folder, "added_tokens.json"));
  for (auto token = added.root.begin(); token != added.root.end(); ++token)
    check_not_added(added, token.key());
}

/// Only LF and CRLF end a line, and no encoding is guessed: a piece's id is the number of its line.
std::vector<std::string> pieces_in_lines(std::string_view text) {
  std::vector<std::string> pieces;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    pieces.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return pieces;
}

std::vector<std::string> pieces_in_json(const JsonFile& whole) {
  const Json& ids = whole.at("model/vocab");
  if (!ids.is_object()) throw Error("{}: it is damaged: it has no vocabulary", whole.name);
  std::vector<std::string> pieces(ids.size());
  for (auto entry = ids.begin(); entry != ids.end(); ++entry) {
    const std::size_t id = entry->is_number_unsigned() ? entry->get<std::size_t>() : pieces.size();
    if (id >= pieces.size() || !pieces[id].empty()) {
      throw Error("{}: it is damaged: its pieces are not numbered from 0 without gaps", whole.name);
    }
    pieces[id] = entry.key();
  }
  return pieces;
}

bool is_capitalised_piece(const std::string& piece) {
  return !piece.empty() && piece[0] >= 'A' && piece[0] <= 'Z';
}

}  // namespace

WordPiece WordPiece::read(const std::string& folder) {
  const std::string lines = file_in(folder, "vocab.txt");
  const JsonFile settings = json_if_there(file_in(folder, "tokenizer_config.json"));
  const JsonFile whole = json_if_there(file_in(folder, "tokenizer.json"));
  check_is_word_piece(folder, settings, whole);
  const bool has_lines = file_exists(lines) || !file_exists(whole.name);
  std::vector<std::string> pieces =
      has_lines ? pieces_in_lines(heed::detail::read_small_file(lines)) : pieces_in_json(whole);
  // The default is to lower-case, which would ruin a cased model without a word of warning.
  if (!file_exists(settings.name) && !file_exists(whole.name) &&
      std::ranges::any_of(pieces, is_capitalised_piece)) {
    throw Error(R"({}: the file is missing; for a cased vocabulary it holds {{"do_lower_case": false}})",
                settings.name);
  }

  WordPieceOptions options;
  options.lower_case = settings.flag("do_lower_case", whole.flag("normalizer/lowercase", true));
  options.strip_accents =
      settings.flag("strip_accents", whole.flag("normalizer/strip_accents", options.lower_case));
  options.split_chinese =
      settings.flag("tokenize_chinese_chars", whole.flag("normalizer/handle_chinese_chars", true));
  try {
    return WordPiece(std::move(pieces), options);
  } catch (const Error& error) {
    throw Error("{}: {}", has_lines ? lines : whole.name, error.what());
  }
}

void WordPiece::write(const std::string& folder, Index max_length) const {
  const std::string file = file_in(folder, "vocab.txt");
  std::string lines;
  for (Id id = 0; id < size(); ++id) {
    if ((*this)[id].find_first_of("\r\n") != std::string::npos) {
      throw Error("{}: cannot be written: piece {} holds a line break", file, id);
    }
    lines += (*this)[id] + '\n';
  }
  Json settings = Json::object();
  settings["tokenizer_class"] = "BertTokenizer";
  settings["do_lower_case"] = options().lower_case;
  settings["strip_accents"] = options().strip_accents;
  settings["tokenize_chinese_chars"] = options().split_chinese;
  settings["model_max_length"] = max_length;

  heed::detail::create_folder(folder);
  // `transformers` would prefer this file, and it may be another model's.
  if (const std::string whole = file_in(folder, "tokenizer.json"); file_exists(whole)) {
    const JsonFile old = JsonFile::read(whole);
    if (pieces_in_json(old) != pieces_in_lines(lines)) {
      throw Error("{}: it holds another vocabulary, and would hide the new one: remove it first", whole);
    }
  }
  heed::detail::replace_file(file, lines);
  heed::detail::replace_file(file_in(folder, "tokenizer_config.json"),
                             heed::detail::json_text(settings, 2) + "\n");
}

}  // namespace heed::datasets
