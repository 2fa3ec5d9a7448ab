// For compare_bert.py. Reads a text a line.
//   bert_outputs ids FOLDER TEXTS              prints the ids of each text's pieces
//   bert_outputs speed FOLDER TEXTS            prints the seconds to load the tokeniser, and to encode
//   bert_outputs hidden FOLDER TEXTS OUT       writes the last hidden states to the safetensors file OUT
//   bert_outputs gradients FOLDER TEXTS OUT    writes a folder OUT whose weights are a loss's gradients
#include <ctime>
#include <fstream>
#include <heed/autograd/checkpoint.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/nn/bert.hpp>
#include <heed/nn/bert_folder.hpp>

using namespace heed;

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 3 ||
      arguments.size() != (arguments[0] == "ids" || arguments[0] == "speed" ? 3U : 4U)) {
    throw Error("usage: bert_outputs ids|speed|hidden|gradients FOLDER TEXTS [OUT]");
  }
  const auto seconds = [start = std::clock()] {  // of CPU time
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  const auto pieces = datasets::PretrainedTokenizer::read(arguments[1]);
  const double loading = seconds();
  std::vector<Id> ids;
  std::vector<Index> lengths;
  std::ifstream texts(arguments[2]);
  for (std::string text; std::getline(texts, text);) {
    const std::vector<Id> own = pieces.with_marks(pieces.encode(text)).ids;
    ids.insert(ids.end(), own.begin(), own.end());
    lengths.push_back(std::ssize(own));
  }
  if (arguments[0] == "speed") {
    fmt::print("{} {}\n", loading, seconds() - loading);
    return 0;
  }
  if (arguments[0] == "ids") {
    for (const Id* id = ids.data(); const Index length : lengths) {
      for (Index i = 0; i < length; ++i) fmt::print("{} ", *id++);
      fmt::print("\n");
    }
    return 0;
  }

  Archive checkpoint = nn::read_bert(arguments[1]);
  Parameters parameters({.initialize = false});
  const nn::Bert bert(parameters.root() / "bert", nn::bert_options(checkpoint));
  load(checkpoint, parameters, {.only = {"bert"}});
  if (arguments[0] == "hidden") {
    write_safetensors(arguments[3], {.tensors = {{"hidden", bert(ids, lengths)}}});
    return 0;
  }

  // The columns serve as classes, and each token's id chooses its label.
  std::vector<Id> labels = ids;
  for (Id& label : labels) label %= static_cast<Id>(bert.options.width);
  Tape tape(parameters, {.dropout = false});
  tape.backward(cross_entropy(bert(ids, lengths), labels));
  checkpoint.set("task", "encoder");
  checkpoint.erase("parameters");
  for (const Parameter& each : parameters.all()) checkpoint.set("parameters/" + each.path(), each.gradient());
  nn::write_bert(arguments[3], checkpoint);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
