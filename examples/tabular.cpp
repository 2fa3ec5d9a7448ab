// One vector to a class and to a number: the grade that tasters gave a white wine, from 11 measurements.
// A row of a table is a sequence of length one, so it needs no attention.
#include <heed/heed.hpp>
using namespace heed;

constexpr Index measurements = 11;
constexpr Index grades = 11;  // 0 to 10
constexpr Index width = 128;

/// Gives each column mean 0 and variance 1. Its numbers are frozen parameters, so that checkpoints hold them.
struct Standardise {
  Tensor centre, scale;

  Standardise(Parameters& parameters, const Tensor& rows) {
    const Scope scope = parameters.root() / "standardise";
    centre = scope.parameter("centre", {measurements}, init::from(mean(rows, 0)));
    scale = scope.parameter("scale", {measurements}, init::from(sqrt(mean(pow(rows - centre, 2), 0))));
    parameters.freeze(scope.path());
  }
  Tensor operator()(const Tensor& rows) const { return (rows - centre) / scale; }
};

std::vector<datasets::Sequence> read_wines() {
  // A fifth of the rows are repeats, which would leak from training into the test.
  const auto table = datasets::read_numeric_table(
      datasets::data_path("wine-quality", "winequality-white.csv"), {.drop_duplicates = true});
  fmt::print(stderr, "{}", to_string(table.summary));
  std::vector<datasets::Sequence> wines(table.values.shape()[0]);
  for (Index i = 0; i < std::ssize(wines); ++i) {
    const float grade = table.values.at({i, measurements});
    wines[i] = {.values = slice(slice(table.values, 0, i, i + 1), 1, 0, measurements),
                .label = static_cast<Id>(grade),
                .target = Tensor({1}, {grade})};
  }
  return wines;
}

float rmse(const Tensor& guesses, const datasets::SequenceBatch& wines) {
  return sqrt(squared_error(guesses, wines.targets)).item();
}

/// The baseline: least squares, by gradient descent on all rows at once.
float linear_rmse(const std::vector<datasets::Sequence>& train, const datasets::SequenceBatch& test) {
  Parameters parameters;
  const Standardise standardise(parameters, datasets::sequence_batch(train).values);
  const nn::Linear line(parameters.root() / "line", measurements, 1);
  optim::Sgd sgd(parameters, {.learning_rate = 0.1F, .momentum = 0.9F});
  optim::train(
      sgd, datasets::batches(train, {.tokens = std::ssize(train)}),
      [&](const auto& batch) { return squared_error(line(standardise(batch.values)), batch.targets); },
      {.epochs = 200, .progress = optim::Progress::quiet});
  return rmse(line(standardise(test.values)), test);
}

int main() try {
  const auto outer = datasets::hold_out(read_wines(), {.share = 0.2});
  const auto inner = datasets::hold_out(outer.train);
  const auto dev = datasets::sequence_batch(inner.held_out);
  const auto test = datasets::sequence_batch(outer.held_out);

  Parameters parameters({.seed = 1});
  const Standardise standardise(parameters, datasets::sequence_batch(inner.train).values);
  const nn::Linear first(parameters.root() / "first", measurements, width);
  const nn::Linear second(parameters.root() / "second", width, width);
  const nn::Linear to_class(parameters.root() / "class", width, grades);
  const nn::Linear to_number(parameters.root() / "number", width, 1);
  const auto hidden = [&](const Tensor& rows) {
    const LinearOptions options{.activation = Activation::relu, .dropout = 0.2F};
    return second(first(standardise(rows), options), options);
  };
  const auto number = [&](const Tensor& h) { return to_number(h) + 5; };  // from the middle of the scale

  const auto loss = [&](const datasets::SequenceBatch& batch) {
    const Tensor h = hidden(batch.values);
    const Tensor class_loss = cross_entropy(to_class(h), batch.labels);
    return with_loss_weight(class_loss + squared_error(number(h), batch.targets), loss_weight(class_loss));
  };
  optim::Adam adam(parameters, {.learning_rate = 2e-3F, .average_decay = 0.99F});
  optim::train(adam, datasets::batches(inner.train, {.tokens = 64}), loss,
               {.epochs = 40,
                .dev_score = [&] { return -rmse(number(hidden(dev.values)), dev); },
                .out = "example-tabular.h5",
                .overwrite = true});

  datasets::Confusion confusion;
  confusion.add(test.labels, argmax(to_class(hidden(test.values))));
  fmt::print("as a class: test accuracy {:.4f}, against {:.4f} for the commonest grade\n",
             confusion.accuracy(), confusion.majority_baseline());
  const float network = rmse(number(hidden(test.values)), test);
  const float linear = linear_rmse(outer.train, test);
  fmt::print("as a number: test RMSE {:.4f}, against {:.4f} for a linear model\n", network, linear);
  fmt::print("example-tabular.h5: RMSE below the linear model's by {:.4f}\n", linear - network);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
