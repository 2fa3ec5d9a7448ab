// An encoder of our own under Heed's tagger, which brings the embeddings, the head, the training loop and the
// scores. Stop it and start it again, and it resumes. It also runs under mpirun.

#include <heed/heed.hpp>
#include <heed/tasks/backbone.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/tagger.hpp>

using namespace heed;

/// A gated convolution (Dauphin et al., 2017) reads the neighbours, and attention what lies further off.
struct GatedEncoder {
  nn::LayerNorm first_norm, second_norm, final_norm;
  nn::Conv1d values, gates;
  nn::MultiHeadAttention attention;
  float rate;

  GatedEncoder(const Scope& scope, const nn::EncoderOptions& options)
      : first_norm(scope / "first_norm", options.width),
        second_norm(scope / "second_norm", options.width),
        final_norm(scope / "final_norm", options.width),
        values(scope / "values", options.width, options.width, {.kernel = 3}),
        gates(scope / "gates", options.width, options.width, {.kernel = 3}),
        attention(scope / "attention",
                  {.width = options.width, .dropout = options.dropout, .relative_reach = 8}),
        rate(options.dropout) {}

  Tensor convolved(const Tensor& x, const Lengths& lengths) const {
    const Tensor normal = first_norm(x);
    const Tensor gate = sigmoid(gates(normal, lengths));
    return x + dropout(gate * values(normal, lengths), rate);
  }

  Tensor operator()(const Tensor& x, const Lengths& lengths) const {  // [tokens, width] → [tokens, width]
    const Tensor y = convolved(x, lengths);
    return final_norm(attention(second_norm(y), lengths, /*residual=*/y));
  }

  /// Only the attention page needs this.
  nn::AttentionWeights weights(const Tensor& x, const Lengths& lengths) const {
    return attention.weights(second_norm(convolved(x, lengths)), lengths);
  }
};

int main() try {
  tasks::register_backbone<GatedEncoder>("gated");

  const auto read = [](const std::string& part) {
    return datasets::read_tagged(datasets::data_path("ud-ewt", "en_ewt-ud-" + part + ".conllu"));
  };
  const auto dev = read("dev");
  const std::string file = "example-own_backbone.h5";
  tasks::Tagger::train(read("train"), dev, {.out = file, .resume = true, .epochs = 3, .backbone = "gated"});
  if (this_rank() != 0) return 0;

  const tasks::Tagger tagger(file);
  const tasks::Evaluation scores = tagger.evaluate(dev);
  tasks::write_page("example-own_backbone-report.html", scores.html(file, "the dev set"));
  tasks::write_page("example-own_backbone-attention.html",
                    tasks::attention_page(file, tagger.explain("I saw a saw.")));

  const tasks::Tagger small(tasks::quantize_model(read_archive(file)));
  fmt::print("in int8 {:.4f}\ndev accuracy {:.4f}\n", small.evaluate(dev).accuracy, scores.accuracy);
} catch (const optim::Interrupted& stop) {
  fmt::print(stderr, "{}\n", stop.what());
  return 128 + stop.signal();
} catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
