#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {
namespace {

using Slots = std::vector<PostProcessor::Slot>;

Id checked_special_id(const JsonFile& step, const Json& id, Id pieces) {
  if (id.is_number_integer() && id >= 0 && id < pieces) return id.get<Id>();
  throw Error("{}: one of its marks has no id, or one outside the vocabulary", step.name);
}

Slots template_in(const JsonFile& step, const std::string& name, Id pieces) {
  Slots slots;
  for (const JsonFile& item : step.list(name)) {
    const bool is_text = !item.at("Sequence").is_null();
    const std::string kind = is_text ? "Sequence" : "SpecialToken";
    const std::string key = item.needed_text(kind + "/id");
    const auto segment =
        static_cast<Id>(std::clamp<std::int64_t>(item.integer(kind + "/type_id", 0), 0, 1 << 20));
    if (is_text) {
      slots.push_back({key == "A" ? PostProcessor::first_text : PostProcessor::second_text, segment});
      continue;
    }
    const Json& special_tokens = step.at("special_tokens");
    if (!special_tokens.contains(key) || !special_tokens[key].contains("ids")) {
      throw Error(R"({}: "special_tokens" lacks "{}")", step.name, heed::detail::shown(key));
    }
    for (const Json& id : special_tokens[key]["ids"])
      slots.push_back({checked_special_id(step, id, pieces), segment});
  }
  const auto count = [&](Id id) { return std::ranges::count(slots, id, &PostProcessor::Slot::id); };
  if (count(PostProcessor::first_text) != 1 ||
      count(PostProcessor::second_text) != (name == "pair" ? 1 : 0)) {
    throw Error(R"({}: "{}" does not have each text once)", step.name, name);
  }
  return slots;
}

}  // namespace

PostProcessor PostProcessor::of(const JsonFile& whole, Id pieces) {
  PostProcessor result;
  for_each_step(whole, "processors", [&](const JsonFile& step) {
    const std::string type = step.text("type");
    if (type == "ByteLevel" || type == "RobertaProcessing")
      result.trims_offsets = step.flag("trim_offsets", true);
    if (type == "TemplateProcessing") {
      result.single = template_in(step, "single", pieces);
      result.pair = template_in(step, "pair", pieces);
    } else if (type == "BertProcessing" || type == "RobertaProcessing") {
      const auto special_id = [&](const char* name) {
        const Json& both = step.at(name);
        return checked_special_id(step, both.is_array() && both.size() == 2 ? both[1] : Json(), pieces);
      };
      const Id sep = special_id("sep");
      result.pair = result.single = {{special_id("cls"), 0}, {first_text, 0}, {sep, 0}};
      const Slots rest = type == "BertProcessing" ? Slots{{second_text, 1}, {sep, 1}}
                                                  : Slots{{sep, 0}, {second_text, 0}, {sep, 0}};
      result.pair.insert(result.pair.end(), rest.begin(), rest.end());
    } else if (type != "ByteLevel") {
      refuse_type(step, "BertProcessing, ByteLevel, RobertaProcessing, Sequence and TemplateProcessing");
    }
  });
  return result;
}

}  // namespace heed::datasets::detail
