// For speed_prediction.py. Times a classifier on the lines of a file, tokenising included, and prints JSON.
//   classify_speed MODEL TEXTS one|bulk THREADS SECONDS
#include <chrono>
#include <fstream>
#include <heed/core/error.hpp>
#include <heed/core/threads.hpp>
#include <heed/tasks/classifier.hpp>

int main(int argc, char** argv) try {
  if (argc != 6) throw heed::Error("usage: classify_speed MODEL TEXTS one|bulk THREADS SECONDS");
  heed::set_threads(std::stoi(argv[4]));
  const heed::tasks::Classifier model(argv[1]);
  std::vector<std::string> texts;
  std::ifstream file(argv[2]);
  for (std::string text; std::getline(file, text);) texts.push_back(text);
  if (texts.empty()) throw heed::Error("{}: no texts", argv[2]);

  const bool in_bulk = std::string_view(argv[3]) == "bulk";
  const auto texts_per_second = [&](std::span<const std::string> some, double seconds) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t done = some.size();; done += some.size()) {
      if (in_bulk) model.classify_all(some);
      for (std::size_t i = 0; !in_bulk && i < some.size(); ++i) model.classify(some[i]);
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      if (elapsed.count() >= seconds) return static_cast<double>(done) / elapsed.count();
    }
  };
  texts_per_second(std::span(texts).first(std::min<std::size_t>(texts.size(), 64)), 0);  // packs the weights
  fmt::print("{{\"texts_per_s\": {}}}\n", texts_per_second(texts, std::stod(argv[5])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
