#include <algorithm>
#include <heed/datasets/detail/tokenizers/pipeline/steps.hpp>

namespace heed::datasets::detail {
namespace {

using Places = std::vector<PostProcessor::Place>;

Id checked_mark(const JsonFile& step, const Json& id, Id pieces) {
  if (id.is_number_integer() && id >= 0 && id < pieces) return id.get<Id>();
  throw Error("{}: one of its marks has no id, or one outside the vocabulary", step.name);
}

Places places_in(const JsonFile& step, const std::string& name, Id pieces) {
  Places places;
  for (const JsonFile& item : step.list(name)) {
    const bool is_text = !item.at("Sequence").is_null();
    const std::string kind = is_text ? "Sequence" : "SpecialToken";
    const std::string key = item.needed_text(kind + "/id");
    const auto segment =
        static_cast<Id>(std::clamp<std::int64_t>(item.integer(kind + "/type_id", 0), 0, 1 << 20));
    if (is_text) {
      places.push_back({key == "A" ? PostProcessor::first_text : PostProcessor::second_text, segment});
      continue;
    }
    const Json& marks = step.at("special_tokens");
    if (!marks.contains(key) || !marks[key].contains("ids")) {
      throw Error(R"({}: "special_tokens" lacks "{}")", step.name, heed::detail::shown(key));
    }
    for (const Json& id : marks[key]["ids"]) places.push_back({checked_mark(step, id, pieces), segment});
  }
  const auto count = [&](Id id) { return std::ranges::count(places, id, &PostProcessor::Place::id); };
  if (count(PostProcessor::first_text) != 1 ||
      count(PostProcessor::second_text) != (name == "pair" ? 1 : 0)) {
    throw Error(R"({}: "{}" does not have each text once)", step.name, name);
  }
  return places;
}

}  // namespace

PostProcessor PostProcessor::of(const JsonFile& whole, Id pieces) {
  PostProcessor result;
  for_each_step(whole, "processors", [&](const JsonFile& step) {
    const std::string type = step.text("type");
    if (type == "ByteLevel" || type == "RobertaProcessing")
      result.trims_offsets = step.flag("trim_offsets", true);
    if (type == "TemplateProcessing") {
      result.single = places_in(step, "single", pieces);
      result.pair = places_in(step, "pair", pieces);
    } else if (type == "BertProcessing" || type == "RobertaProcessing") {
      const auto mark = [&](const char* name) {
        const Json& both = step.at(name);
        return checked_mark(step, both.is_array() && both.size() == 2 ? both[1] : Json(), pieces);
      };
      const Id sep = mark("sep");
      result.pair = result.single = {{mark("cls"), 0}, {first_text, 0}, {sep, 0}};
      const Places rest = type == "BertProcessing" ? Places{{second_text, 1}, {sep, 1}}
                                                   : Places{{sep, 0}, {second_text, 0}, {sep, 0}};
      result.pair.insert(result.pair.end(), rest.begin(), rest.end());
    } else if (type != "ByteLevel") {
      refuse_type(step, "BertProcessing, ByteLevel, RobertaProcessing, Sequence and TemplateProcessing");
    }
  });
  return result;
}

}  // namespace heed::datasets::detail
