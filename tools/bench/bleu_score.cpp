// For compare_sacrebleu.py. Reads a JSON list of corpora, each a list of references and a list of
// translations, and prints the BLEU and the tokeniser of each.
#include <fstream>
#include <heed/core/error.hpp>
#include <heed/datasets/bleu.hpp>
#include <nlohmann/json.hpp>

int main(int argc, char** argv) try {
  std::ifstream file(argc == 2 ? argv[1] : "");
  if (!file) throw heed::Error("usage: bleu_score FILE");
  for (const auto& corpus : nlohmann::json::parse(file)) {
    const auto sides = corpus.get<std::array<std::vector<std::string>, 2>>();
    const heed::datasets::Bleu bleu = heed::datasets::bleu(sides[0], sides[1]);
    fmt::print("{} {}\n", bleu.score, bleu.tokenizer);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
