// For speed_decoders.py. Prints seconds, as the median of three runs after a first.
//   decoder_speed step MODEL THREADS               a training step on 4 × 256 tokens
//   decoder_speed generate MODEL THREADS PROMPTS   128 tokens after each of so many prompts of 8
#include <chrono>
#include <heed/heed.hpp>
#include <heed/tasks/model_files.hpp>

using namespace heed;

double median_seconds(const std::function<void()>& work) {
  std::array<double, 4> seconds{};
  for (double& taken : seconds) {
    const auto start = std::chrono::steady_clock::now();
    work();
    taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[2];
}

std::vector<Id> random_ids(Index count, Index vocabulary_size, Random& random) {
  std::vector<Id> ids(count);
  for (Id& id : ids) id = static_cast<Id>(random.below(vocabulary_size));
  return ids;
}

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool trains = arguments.size() == 3 && arguments[0] == "step";
  if (!trains && (arguments.size() != 4 || arguments[0] != "generate"))
    throw Error("usage: decoder_speed step|generate MODEL THREADS [PROMPTS]");
  set_threads(std::stoi(arguments[2]));
  const Archive checkpoint = tasks::read_model(arguments[1]);
  nn::BertOptions options = nn::bert_options(checkpoint);
  options.end_ids.clear();
  Parameters parameters(
      {.initialize = false, .precision = trains ? fastest_precision() : Precision::float32});
  const nn::CausalLm model(parameters.root(), options);
  load(checkpoint, parameters);
  Random random(1);

  if (trains) {
    optim::AdamW adam(parameters, {.learning_rate = 1e-5F});
    fmt::print("{}\n", median_seconds([&] {
                 const Ids ids = random_ids(1024, options.vocabulary_size, random);
                 const Ids next = random_ids(1024, options.vocabulary_size, random);
                 Tape tape(parameters);
                 tape.backward(cross_entropy(model(ids, {256, 256, 256, 256}), next));
                 adam.step();
               }));
    return 0;
  }
  std::vector<std::vector<Id>> prompts(std::stoi(arguments[3]));
  for (std::vector<Id>& prompt : prompts) prompt = random_ids(8, options.vocabulary_size, random);
  fmt::print("{}\n", median_seconds([&] { nn::generate(model, prompts, {.max_tokens = 128}); }));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
