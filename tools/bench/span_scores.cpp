// For compare_seqeval.py. Reads a line of true tags and a line of predicted tags for each sentence, and
// prints the precision, recall and F1 of the spans of each type, and of all.
#include <fstream>
#include <heed/core/error.hpp>
#include <heed/datasets/spans.hpp>
#include <heed/datasets/tokenizer.hpp>

int main(int argc, char** argv) try {
  std::ifstream file(argc == 2 ? argv[1] : "");
  if (!file) throw heed::Error("usage: span_scores FILE");
  const auto split = heed::datasets::Tokenizer().pretokenized();
  heed::datasets::SpanScores scores;
  for (std::string truth, predicted; std::getline(file, truth) && std::getline(file, predicted);) {
    scores.add(split(truth).surface, split(predicted).surface);
  }
  scores.by_type["micro avg"] = scores.total;
  for (const auto& [type, matches] : scores.by_type) {
    fmt::print("{}\t{}\t{}\t{}\n", type, matches.precision(), matches.recall(), matches.f1());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
