#include <heed/datasets/detail/tokenizers/pipeline/pipeline.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>

namespace heed::datasets {
namespace {

using heed::detail::file_in;
using heed::detail::Json;
using heed::detail::JsonFile;

/// Writes vocab.txt, and returns the settings that go with it.
Json write_list_of_pieces(const std::string& folder, const std::vector<std::string>& pieces,
                          const detail::WordPieceOptions& options) {
  const std::string file = file_in(folder, "vocab.txt");
  std::string lines;
  for (std::size_t id = 0; id < pieces.size(); ++id) {
    if (pieces[id].find_first_of("\r\n") != std::string::npos)
      throw Error("{}: cannot be written: piece {} holds a line break", file, id);
    lines += pieces[id] + '\n';
  }
  // `transformers` would prefer this file, and it may be another model's.
  const std::string whole = file_in(folder, "tokenizer.json");
  if (heed::detail::file_exists(whole) && detail::TokenizerSpec::of(JsonFile::read(whole)).pieces != pieces) {
    throw Error("{}: it holds another vocabulary, and would hide the new one: remove it first", whole);
  }
  heed::detail::replace_file(file, lines);
  return {{"tokenizer_class", "BertTokenizer"},
          {"do_lower_case", options.lower_case},
          {"strip_accents", options.strip_accents},
          {"tokenize_chinese_chars", options.split_chinese}};
}

/// Writes tokenizer.json, and returns the settings that go with it.
Json write_whole_tokenizer(const std::string& folder, const detail::Pipeline& pipeline, bool reads_words) {
  Json whole = pipeline.spec().whole();
  Json settings = pipeline.spec().rules.at("settings");
  Json& added = whole["added_tokens"] = Json::array();
  for (const detail::AddedToken& token : pipeline.added_tokens()) {
    added.push_back(token.entry());
    (settings["added_tokens_decoder"][std::to_string(token.id)] = token.entry()).erase("id");
  }
  if (const JsonFile& rules = pipeline.spec().rules; rules.text("pre_tokenizer/type") == "ByteLevel") {
    settings["add_prefix_space"] = whole["pre_tokenizer"]["add_prefix_space"] =
        reads_words || rules.flag("pre_tokenizer/add_prefix_space", true);
  }
  // Only this class is in every version of `transformers`, and follows the file in all.
  settings["tokenizer_class"] = "PreTrainedTokenizerFast";
  settings["clean_up_tokenization_spaces"] = false;
  heed::detail::replace_file(file_in(folder, "tokenizer.json"), heed::detail::json_text(whole) + "\n");
  return settings;
}

}  // namespace

void PretrainedTokenizer::write(const std::string& folder,
                                const detail::TokenizerFolderOptions& options) const {
  heed::detail::create_folder(folder);
  const auto of_bert = pipeline_->bert_options();
  Json settings = of_bert ? write_list_of_pieces(folder, pipeline_->spec().pieces, *of_bert)
                          : write_whole_tokenizer(folder, *pipeline_, options.reads_words);
  if (of_bert && of_bert->normalise) {  // BertTokenizer would replace this normaliser with its own
    settings = write_whole_tokenizer(folder, *pipeline_, false);
    settings.update(
        {{"unk_token", "[UNK]"}, {"cls_token", "[CLS]"}, {"sep_token", "[SEP]"}, {"pad_token", "[PAD]"}});
  }
  if (options.padding != no_label) settings["pad_token"] = (*this)[options.padding];
  settings["model_max_length"] = options.max_length;
  settings["model_input_names"] = options.has_segments && pipeline_->passes_segments()
                                      ? Json{"input_ids", "token_type_ids", "attention_mask"}
                                      : Json::array({"input_ids", "attention_mask"});
  heed::detail::replace_file(file_in(folder, "tokenizer_config.json"),
                             heed::detail::json_text(settings, 2) + "\n");
}

}  // namespace heed::datasets
