#include <algorithm>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/detail/printable.hpp>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/folders/sentence_folder.hpp>

namespace heed::tasks::detail {
namespace {

using heed::detail::create_folder;
using heed::detail::file_exists;
using heed::detail::file_in;
using heed::detail::JsonFile;
using heed::detail::shown;

/// Each pooling, and the switch that older folders name it by. Heed lacks the last.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> sentence_poolings{{
    {"mean", "pooling_mode_mean_tokens"},
    {"cls", "pooling_mode_cls_token"},
    {"max", "pooling_mode_max_tokens"},
    {"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"},
    {"lasttoken", "pooling_mode_lasttoken"},
    {"weightedmean", "pooling_mode_weightedmean_tokens"},
}};

void read_pooling(const JsonFile& file, SentenceSettings& settings) {
  std::string modes =
      file.at("pooling_mode").is_array() ? file.at("pooling_mode").dump() : file.text("pooling_mode");
  for (const auto& [name, flag] : sentence_poolings) {
    if (file.at("pooling_mode").is_null() && file.flag(flag, name == "mean"))
      modes += fmt::format("{}{}", modes.empty() ? "" : " and ", name);
  }
  const auto is_asked = [&](const auto& pooling) { return pooling.first == modes; };
  if (std::any_of(sentence_poolings.begin(), sentence_poolings.end() - 1, is_asked)) {
    settings.pooling = modes;
  } else {
    settings.unsupported = fmt::format(R"(its pooling is "{}")", shown(modes));
  }
  if (!file.flag("include_prompt", true) && !settings.prompt.empty())
    settings.unsupported = "its pooling leaves the prompt out";
}

/// The settings of the first module, whose file was once named after the family.
JsonFile encoder_settings(const std::string& folder) {
  for (const char* family :
       {"bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet"}) {
    JsonFile file = JsonFile::read_if_there(file_in(folder, fmt::format("sentence_{}_config.json", family)));
    if (!file.root.empty()) return file;
  }
  return {file_in(folder, "sentence_bert_config.json")};
}

/// Each of these places overrides those before it.
void read_truncation(const JsonFile& encoder, const JsonFile& tokenizer, SentenceSettings& settings) {
  double length = encoder.real("max_seq_length", tokenizer.real("model_max_length", 1e9));
  std::string side = tokenizer.text("truncation_side");
  for (const char* group : {"tokenizer_args/", "processor_kwargs/"}) {
    length = encoder.real(fmt::format("{}model_max_length", group), length);
    side = encoder.text(fmt::format("{}truncation_side", group), side);
  }
  length = encoder.real("processing_kwargs/text/max_length",
                        encoder.real("processing_kwargs/common/max_length", length));
  settings.max_length = static_cast<Index>(std::clamp(length, 0.0, 1e9));
  settings.cuts_start = side == "left";
  if (settings.max_length < 3)
    throw Error(R"({}: "max_seq_length" is {}, which leaves no room for text)", encoder.name, length);
}

Archive classifier_in(const std::string& module, const SentenceSettings& settings) {
  const std::string file = file_in(module, "model.safetensors");
  const auto tensors = read_safetensors(file).tensors;
  Archive head;
  for (const std::string part : {"weight", "bias"}) {
    if (!tensors.contains("linear." + part)) throw Error("{}: the tensor linear.{} is missing", file, part);
    head.set("parameters/head/" + part, tensors.at("linear." + part));
  }
  std::vector<std::string> labels;
  for (const JsonFile& label : JsonFile::read(file_in(module, "labels.json")).list("labels"))
    labels.push_back(label.needed_text(""));
  head.set("vocabulary/labels", std::move(labels));
  head.set("task", "classifier");
  head.set("config/pooling", settings.pooling);
  if (settings.normalizes) head.set("config/unit_length", Index{1});
  return head;
}

}  // namespace

SentenceSettings SentenceSettings::of(const Archive& checkpoint) {
  if (!are_in(checkpoint)) return {};
  SentenceSettings settings{
      checkpoint.text("embedding/pooling"),       checkpoint.integer("embedding/normalizes") != 0,
      checkpoint.integer("embedding/max_length"), checkpoint.integer("embedding/lower_case") != 0,
      checkpoint.text("embedding/prompt"),        checkpoint.text("embedding/unsupported")};
  if (checkpoint.contains("embedding/width")) settings.width = checkpoint.integer("embedding/width");
  if (checkpoint.contains("embedding/prompts")) settings.prompts = checkpoint.text("embedding/prompts");
  settings.cuts_start = checkpoint.contains("embedding/cuts_start");
  return settings;
}

Archive read_sentence_folder(const std::string& folder) {
  const std::string list = file_in(folder, "modules.json");
  if (!file_exists(list)) return {};
  const JsonFile modules =
      JsonFile::parse(list, R"({"modules": )" + heed::detail::read_small_file(list) + "}");
  const JsonFile encoder = encoder_settings(folder);
  const JsonFile whole = JsonFile::read_if_there(file_in(folder, "config_sentence_transformers.json"));
  SentenceSettings settings{.lower_case = encoder.flag("do_lower_case", false),
                            .width = whole.integer("truncate_dim", 0)};
  read_truncation(encoder, JsonFile::read_if_there(file_in(folder, "tokenizer_config.json")), settings);
  for (const char* overrides : {"config_args", "config_kwargs"}) {
    if (!encoder.at(overrides).empty()) settings.unsupported = fmt::format(R"(it has "{}")", overrides);
  }
  if (!whole.at("prompts").empty()) {
    settings.prompts = heed::detail::json_text(nlohmann::json{
        {"prompts", whole.at("prompts")}, {"default_prompt_name", whole.at("default_prompt_name")}});
  }
  bool has_pooling = false;
  if (const std::string name = whole.text("default_prompt_name"); !name.empty())
    settings.prompt = whole.needed_text("prompts/" + name);
  for (const JsonFile& module : modules.list("modules")) {
    const std::string type = module.needed_text("type");
    if (type.ends_with(".Pooling")) {
      has_pooling = true;
      read_pooling(JsonFile::read(file_in(file_in(folder, module.needed_text("path")), "config.json")),
                   settings);
    } else if (type.ends_with(".Normalize")) {
      settings.normalizes = true;
    } else if (const std::string subfolder = file_in(folder, module.text("path"));
               file_exists(file_in(subfolder, "labels.json"))) {
      return classifier_in(subfolder, settings);
    } else if (!type.ends_with(".Transformer")) {
      settings.unsupported = fmt::format("modules.json lists a {}", shown(type));
    }
  }
  if (!has_pooling && settings.unsupported.empty()) settings.unsupported = "modules.json lists no Pooling";
  Archive checkpoint;
  if (settings.width > 0) checkpoint.set("embedding/width", settings.width);
  if (settings.cuts_start) checkpoint.set("embedding/cuts_start", Index{1});
  if (!settings.prompts.empty()) checkpoint.set("embedding/prompts", settings.prompts);
  checkpoint.set("embedding/pooling", settings.pooling);
  checkpoint.set("embedding/normalizes", Index{settings.normalizes});
  checkpoint.set("embedding/max_length", settings.max_length);
  checkpoint.set("embedding/lower_case", Index{settings.lower_case});
  checkpoint.set("embedding/prompt", settings.prompt);
  checkpoint.set("embedding/unsupported", settings.unsupported);
  return checkpoint;
}

void write_sentence_folder(const std::string& folder, const SentenceSettings& settings,
                           const Archive& model) {
  const Index width = model.integer("config/width");
  const auto write = [&](std::string_view name, const nlohmann::json& contents) {
    heed::detail::replace_file(file_in(folder, name), heed::detail::json_text(contents, 2) + "\n");
  };
  nlohmann::json modules = nlohmann::json::array();
  const auto add = [&](const std::string& type) {
    const std::size_t number = modules.size();
    modules.push_back({{"idx", number},
                       {"name", std::to_string(number)},
                       {"path", number == 0 ? "" : fmt::format("{}_{}", number, type)},
                       {"type", "sentence_transformers.models." + type}});
  };
  add("Transformer");
  add("Pooling");
  if (settings.normalizes) add("Normalize");
  if (model.contains("parameters/head")) {
    add("Dense");
    const std::string subfolder = modules.back()["path"];
    create_folder(file_in(folder, subfolder));
    const Tensor& weight = model.tensor("parameters/head/weight");
    write(subfolder + "/config.json", {{"in_features", width},
                                       {"out_features", weight.shape()[0]},
                                       {"bias", true},
                                       {"activation_function", "torch.nn.modules.linear.Identity"}});
    write(subfolder + "/labels.json", {{"labels", model.texts("vocabulary/labels")}});
    write_safetensors(file_in(folder, subfolder + "/model.safetensors"),
                      {{{"linear.weight", weight}, {"linear.bias", model.tensor("parameters/head/bias")}},
                       {{"format", "pt"}}});
  }
  write("modules.json", modules);
  nlohmann::json pooling{{"word_embedding_dimension", width}};
  for (const auto& [name, flag] : sentence_poolings) pooling[std::string(flag)] = name == settings.pooling;
  create_folder(file_in(folder, "1_Pooling"));
  write("1_Pooling/config.json", pooling);
  nlohmann::json encoder{
      {"max_seq_length", std::min(settings.max_length, model.integer("config/max_length"))},
      {"do_lower_case", settings.lower_case}};
  if (settings.cuts_start) encoder["tokenizer_args"]["truncation_side"] = "left";
  write("sentence_bert_config.json", encoder);
  nlohmann::json whole = nlohmann::json::object();
  if (!settings.prompt.empty())
    whole = {{"prompts", {{"default", settings.prompt}}}, {"default_prompt_name", "default"}};
  if (!settings.prompts.empty()) whole = JsonFile::parse(model.source(), settings.prompts).root;
  if (settings.width > 0) whole["truncate_dim"] = settings.width;
  if (!whole.empty()) write("config_sentence_transformers.json", whole);
}

bool is_sentence_encoder(const Archive& checkpoint) {
  return !restored<PretrainedConfig>(checkpoint).pooling.empty() ||
         (SentenceSettings::are_in(checkpoint) && !checkpoint.contains("parameters/head") &&
          !checkpoint.contains("parameters/own_head"));
}

}  // namespace heed::tasks::detail
