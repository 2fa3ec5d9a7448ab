// Teaches a published GPT-2 to write like Shakespeare, or like the file that you name, in a few steps. It
// prints what the model writes before and after.
#include <heed/heed.hpp>
using namespace heed;

constexpr Index context = 128;
constexpr int steps = 30;

std::vector<Id> read_tokens(const std::string& file, const datasets::PretrainedTokenizer& tokenizer) {
  std::vector<Id> tokens;
  datasets::LineReader reader(file);
  for (std::string line; reader.next(line);)
    std::ranges::copy(tokenizer.encode(line + '\n'), std::back_inserter(tokens));
  if (std::ssize(tokens) <= context) throw Error("{}: it has no more than {} tokens", file, context);
  return tokens;
}

int main(int argc, char** argv) try {
  const std::string folder = datasets::model_path(argc > 2 ? argv[2] : "distilbert/distilgpt2");
  const auto tokenizer = datasets::PretrainedTokenizer::read(folder);
  const auto text =
      read_tokens(argc > 1 ? argv[1] : datasets::data_path("tinyshakespeare", "input.txt"), tokenizer);

  const Archive published = nn::read_bert(folder);
  Parameters parameters({.initialize = false, .precision = fastest_precision()});
  const nn::CausalLm gpt(parameters.root(), nn::bert_options(published));
  load(published, parameters);
  const auto write = [&] {
    const auto tokens =
        nn::generate(gpt, {tokenizer.encode("ROMEO:")}, {.sampling = {.temperature = 0.8F, .top_k = 40}});
    fmt::print("ROMEO:{}\n\n", tokenizer.decode(tokens[0]));
  };
  write();

  optim::AdamW adam(parameters, {.learning_rate = 1e-4F, .clip_norm = 1});
  Random random(1);
  for (int step = 1; step <= steps; ++step) {
    std::vector<Id> read;
    std::vector<Id> next;
    for (int passage = 0; passage < 4; ++passage) {
      const auto start = text.begin() + random.below(std::ssize(text) - context);
      read.insert(read.end(), start, start + context);
      next.insert(next.end(), start + 1, start + context + 1);
    }
    Tape tape(parameters);
    const Tensor loss = cross_entropy(gpt(read, {context, context, context, context}), next);
    tape.backward(loss);
    adam.step();
    fmt::print("step {}: loss {:.3f}\n", step, loss.item());
  }
  write();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
