#include <heed/tasks/detail/bert_networks.hpp>
#include <heed/tasks/detail/classifier_network.hpp>
#include <heed/tasks/detail/network.hpp>
#include <heed/tasks/detail/tagger_network.hpp>

namespace heed::tasks::detail {

std::unique_ptr<const Network> make_network(Parameters& parameters, const Blueprint& blueprint) {
  const bool tags = blueprint.task == "tagger";
  if (blueprint.bert) {
    if (tags) return std::make_unique<BertTagger>(parameters, *blueprint.bert, blueprint.lexicon);
    return std::make_unique<BertClassifier>(parameters, *blueprint.bert, blueprint.lexicon);
  }
  if (tags) return std::make_unique<TaggerNetwork>(parameters.root(), blueprint);
  return std::make_unique<ClassifierNetwork>(parameters.root(), blueprint);
}

void load_network(const Archive& checkpoint, Parameters& parameters) {
  Archive used = checkpoint;
  used.erase("parameters/masked_lm");
  if (checkpoint.text("task") == "tagger") used.erase("parameters/pooler");
  load(used, parameters);
}

}  // namespace heed::tasks::detail
