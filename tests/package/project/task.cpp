// Trains the ready-made tagger on the file given, and scores the saved model.
#include <heed/heed.hpp>
#include <heed/tasks/tagger.hpp>

using namespace heed;

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto sentences = datasets::read_tagged(argv[1]).examples;
  tasks::Tagger::train(sentences, {},
                       {.out = "task.h5",
                        .verbose = false,
                        .epochs = 5,
                        .batch_tokens = 100,
                        .learning_rate = 1e-2F,
                        .width = 32,
                        .layers = 1});
  const auto scores = tasks::Tagger("task.h5").evaluate(sentences);
  fmt::print("task: accuracy {:.2f}, where always guessing one tag gives {:.2f}\n", scores.accuracy,
             scores["majority_baseline"]);
  return scores.accuracy > 2 * scores["majority_baseline"] ? 0 : 1;
}
