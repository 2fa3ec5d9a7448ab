// Heed's half of compare_sequence_parts.py.
//   sequence_parts RECORD.h5  writes down what some ops and layers compute, with their inputs and gradients
//   sequence_parts --speed    prints the milliseconds of some training steps, as JSON
#include <chrono>
#include <heed/heed.hpp>
#include <nlohmann/json.hpp>

using namespace heed;

namespace {

/// `part(scope, x, y)` gets two `[12, 8]`, as sequences of 5 and 7 tokens.
void note_part(Archive& records, const std::string& name,
               const std::function<Tensor(const Scope&, const Tensor&, const Tensor&)>& part) {
  Parameters parameters;
  Tape tape(parameters);
  const Tensor x = parameters.root().parameter("x", {12, 8}, init::normal(1));
  const Tensor y = parameters.root().parameter("y", {12, 8}, init::normal(1));
  const Tensor result = part(parameters.root(), x, y);
  const Tensor probe = Random(1).normal(result.shape());
  tape.backward(sum(result * probe));
  records.set(name + "/result", result);
  records.set(name + "/probe", probe);
  records.merge(weights_of(parameters), name + "/inputs");
  for (const Parameter& parameter : parameters.all())
    records.set(name + "/gradients/" + parameter.path(), parameter.gradient());
}

#define PART(name, ...)                                                                                  \
  note_part(records, name,                                                                               \
            []([[maybe_unused]] const Scope& scope, const Tensor& x, [[maybe_unused]] const Tensor& y) { \
              return __VA_ARGS__;                                                                        \
            })

Archive all_parts() {
  Archive records;
  PART("rms_norm", rms_norm(x, mean(y, 0)));
  PART("silu", silu(x));
  PART("logsumexp", logsumexp(x, 0));
  PART("normalize", normalize(x));
  PART("where", where(relu(x), x, y));
  PART("abs", abs(x));
  PART("clamp", clamp(x, -0.5F, 1));
  PART("topk", topk(x, 3).values);
  PART("soft_cross_entropy", soft_cross_entropy(x, softmax(y)));
  PART("reshape", reshape(x, {-1, 2, 3}));
  PART("comparisons", x * ((x < y) + 2 * (x > 0.5F) + 4 * (sign(x) == sign(y)) + 8 * (sign(x) != 1) +
                           16 * (sign(x) <= sign(y)) + 32 * (sign(x) >= 1)));
  PART("maximum", maximum(relu(x), relu(y) * y) + maximum(x, x));
  PART("minimum", minimum(x, mean(y, 0)));
  PART("sign", sign(relu(x) - relu(y)) * (x + y));
  PART("softplus", softplus(10 * x));
  PART("sin", sin(x));
  PART("cos", cos(x));
  PART("min", min(x, 0));
  PART("cumsum", cumsum(x, 0));
  PART("take_along", take_along(x, 1, topk(y, 3).positions));
  PART("index_add", index_add(x, 0, argmax(y), y));
  PART("permute", permute(reshape(x, {3, 4, 2, 4}), {2, 0, 3, 1}));
  PART("stack", stack({x, y, x}, 1));
  PART("softmax in sequences", softmax(x, {5, 7}));
  PART("cross_entropy of items",
       cross_entropy(x, argmax(y), {.smoothing = 0.1F, .reduction = Reduction::none}));
  PART("soft_cross_entropy of items", soft_cross_entropy(x, softmax(y), Reduction::none));
  PART("binary_cross_entropy of items", binary_cross_entropy(x, sigmoid(y), Reduction::none));
  PART("squared_error of items", squared_error(x, y, Reduction::none));
  PART("gated", nn::FeedForward(scope, {.width = 8, .activation = Activation::silu, .gated = true})(x));
  PART("bias",
       attention(x, y, y, {5, 7}, {.heads = 2, .bias = scope.parameter("bias", {2, 7, 7}, init::normal(1))}));
  PART("window", attention(x, y, y, {5, 7}, {.heads = 2, .causal = true, .window = 2}));
  PART("grouped", attention(x, slice(y, 1, 0, 4), slice(y, 1, 4, 8), {5, 7}, {.heads = 4, .key_heads = 2}));
  PART("conv1d", nn::Conv1d(scope, 8, 6, {.kernel = 3, .dilation = 2})(x, {5, 7}));
  PART("lstm", nn::Lstm(scope, 8, 6, {.bidirectional = true})(x, {5, 7}));
  PART("crf",
       nn::Crf(slice(y, 0, 0, 8)).loss(slice(x, 1, 0, 7), {0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4}, {5, 7}));
  return records;
}

#undef PART

/// The median, after some steps to warm up.
double step_milliseconds(Parameters& parameters, const std::function<Tensor()>& loss) {
  optim::AdamW adam(parameters);
  std::vector<double> times;
  for (int step = -5; step < 31; ++step) {
    const auto start = std::chrono::steady_clock::now();
    Tape tape(parameters);
    tape.backward(loss());
    adam.step();
    if (step >= 0)
      times.push_back(
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double time_lstm(const std::vector<Index>& lengths) {
  Parameters parameters;
  const nn::Lstm lstm(parameters.root(), 128, 128, {.bidirectional = true});
  const Tensor x = parameters.root().parameter("x", {Lengths(lengths).total(), 128}, init::normal(1));
  return step_milliseconds(parameters, [&] { return mean(lstm(x, lengths)); });
}

/// The model of examples/language_model.cpp.
double time_gpt() {
  Parameters parameters;
  const nn::Embedding characters(parameters.root() / "characters", 65, 128);
  const nn::Encoder blocks(parameters.root() / "blocks",
                           {.layers = 4, .dropout = 0, .causal = true, .window = 63, .rotary = true});
  const nn::Linear head(parameters.root() / "head", 128, 65);
  const Ids ids = argmax(Random(1).normal({768, 65}));
  return step_milliseconds(parameters, [&] {
    return cross_entropy(head(blocks(characters(ids), std::vector<Index>(12, 64))), ids);
  });
}

double time_attention(const AttentionOptions& options) {
  Parameters parameters;
  const Tensor qkv = parameters.root().parameter("qkv", {1024, 768}, init::normal(1));
  return step_milliseconds(parameters, [&] { return mean(attention(qkv, {1024}, options)); });
}

nlohmann::json all_times() {
  std::vector<Index> mixed(32);
  for (Index i = 0; i < 32; ++i) mixed[i] = 3 + i;
  return {{"gpt", time_gpt()},
          {"lstm, mixed lengths", time_lstm(mixed)},
          {"lstm, equal lengths", time_lstm(std::vector<Index>(32, 64))},
          {"attention", time_attention({.heads = 4})},
          {"attention with a bias", time_attention({.heads = 4, .bias = Random(1).normal({1024, 1024})})},
          {"attention in a window", time_attention({.heads = 4, .window = 64})}};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("usage: sequence_parts RECORD.h5|--speed");
  if (std::string_view(argv[1]) == "--speed") {
    fmt::print("{}\n", all_times().dump());
  } else {
    write_archive(argv[1], all_parts());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
