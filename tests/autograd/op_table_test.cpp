// Puts every row of op_cases.cpp through the same checks.
#include <boost/test/unit_test.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/kernels/targets.hpp>
#include <heed/core/threads.hpp>
#include <limits>
#include <sstream>

#include "op_cases.hpp"
#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(op_table)

using reference::Array;
using Tensors = std::vector<Tensor>;

constexpr double tolerance = 2e-5;

template <class Value>
Value evaluate(Expression<Value> expression, std::vector<Value> inputs) {
  inputs.resize(4);
  return expression(inputs[0], inputs[1], inputs[2], inputs[3]);
}

double dot(const Array& a, const Array& b) {
  const double* left = a.values.data();
  const double* right = b.values.data();
  double total = 0;
  for (Index i = 0, size = a.size(); i < size; ++i) total += left[i] * right[i];
  return total;
}

/// Errors are relative to each element, or to the typical one where terms have cancelled.
Verdict agrees(const Tensor& actual, const Array& expected) {
  if (!actual.defined() || actual.shape() != expected.shape) return close(actual, expected.rounded());
  const double typical = std::sqrt(dot(expected, expected) / static_cast<double>(expected.size()));
  const float* got = actual.data();
  const double* wanted = expected.values.data();
  for (Index i = 0, size = actual.size(); i < size; ++i) {
    if (std::abs(got[i] - wanted[i]) <= (tolerance * (std::abs(wanted[i]) + typical)) + 1e-12) continue;
    return failure(fmt::format("element {} is {}, not {}", i, got[i], wanted[i]));
  }
  return true;
}

/// A loss whose gradient for each of `tensors` is the matching one of `gradients`. It relies on no op.
Tensor inject(const Tensors& tensors, const Tensors& gradients) {
  const auto rule = [gradients](Backward& backward) {
    for (int i = 0; i < std::ssize(gradients); ++i) backward.add(i, gradients[i]);
  };
  return with_loss_weight(record("inject", Tensor::scalar(0), tensors, rule), 1);
}

struct Computed {
  Tensor value;
  Tensors gradients;
};

/// One row with its inputs drawn. Gradients are those of `probe · result`.
struct Trial {
  const OpCase& row;
  std::string name;
  Tensors inputs;
  Tensor probe;

  explicit Trial(const OpCase& op_case) : row(op_case), name(fmt::format("{} on", row.text)) {
    Random random(fnv1a(row.text));
    for (const Shape& shape : row.shapes) {
      name += " " + shape.str();
      inputs.push_back(random.uniform(shape, row.range.low, row.range.high));
    }
    probe = random.uniform(evaluate(row.expected, exact_inputs()).shape, -1, 1);
  }

  std::vector<Array> exact_inputs() const { return {inputs.begin(), inputs.end()}; }

  /// Every first tape of a seed draws the same dropout masks.
  Array expected_in_training(const std::vector<Array>& at) const {
    Parameters parameters;
    const Tape tape(parameters);
    return evaluate(row.expected, at);
  }

  /// With gradients for all inputs, or for one while the others are constants.
  Computed train(std::optional<std::size_t> only = {}) const {
    Parameters parameters;
    Tape tape(parameters);
    Tensors watched = inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (only.value_or(i) == i) watched[i] = tape.watch(inputs[i]);
    }
    Computed computed{.value = evaluate(row.actual, watched)};
    tape.backward(inject({computed.value, tape.watch(Tensor::scalar(0))}, {probe}));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (only.value_or(i) == i) computed.gradients.push_back(tape.gradient(watched[i]));
    }
    return computed;
  }
};

/// How fast `probe · result` changes as one input moves in one direction.
struct Slope {
  std::size_t input;
  Array direction;
  double rate;
};

/// Every axis of a small input's space; two random directions in a large one's.
std::vector<Array> directions_for(const Shape& shape, bool cheap, Random& random) {
  if (!cheap) return {Array(random.uniform(shape, -1, 1)), Array(random.uniform(shape, -1, 1))};
  std::vector<Array> axes(shape.size(), Array::zeros(shape));
  for (Index i = 0; i < shape.size(); ++i) axes[i].values[i] = 1;
  return axes;
}

std::vector<Slope> central_differences(const Trial& trial) {
  constexpr double step = 1e-7;  // so small that no kink of relu or max lies within it
  Random random(1);
  const Array probe(trial.probe);
  const auto centre = trial.exact_inputs();
  std::vector<Slope> slopes;
  for (std::size_t input = 0; input < centre.size(); ++input) {
    const bool cheap = centre[input].size() <= 32 && probe.size() <= 64;
    for (const Array& direction : directions_for(centre[input].shape, cheap, random)) {
      const auto moved_by = [&](double distance) {
        auto moved = centre;
        moved[input] = moved[input] + direction * distance;
        return trial.expected_in_training(moved);
      };
      slopes.push_back({input, direction, dot(probe, moved_by(step) - moved_by(-step)) / (2 * step)});
    }
  }
  return slopes;
}

/// The bound scales with the gradient's norm, so one wrong element in a million still shows.
Verdict has_slope(const Tensor& gradient, const Slope& slope) {
  if (gradient.shape() != slope.direction.shape) return failure("its shape is " + gradient.shape().str());
  const Array exact(gradient);
  const double norm = std::sqrt(dot(exact, exact));
  const double rate = dot(exact, slope.direction);
  if (std::isfinite(norm) && std::abs(rate - slope.rate) <= (tolerance * norm) + 2e-6) return true;
  return failure(fmt::format("input {} has slope {}, not {}", slope.input, rate, slope.rate));
}

/// No tolerance may be so wide that a small gradient passes whatever it is. One of mere rounding is exempt.
Verdict would_show_a_wrong_sign(const Tensors& gradients, const std::vector<Slope>& slopes) {
  for (std::size_t input = 0; input < gradients.size(); ++input) {
    const Tensor negated = -gradients[input];
    const auto shows = [&](const Slope& slope) { return slope.input == input && !has_slope(negated, slope); };
    const auto is_zero = [&](const Slope& slope) {
      return slope.input != input || std::abs(slope.rate) < 1e-7;
    };
    if (std::ranges::none_of(slopes, shows) && !std::ranges::all_of(slopes, is_zero))
      return failure(fmt::format("input {} would pass with either sign", input));
  }
  return true;
}

/// Runs `check` on every row. An exception fails that row alone.
void for_each_trial(const std::function<void(const Trial&)>& check) {
  static const std::vector<Trial> trials(op_cases().begin(), op_cases().end());
  for (const Trial& trial : trials) {
    BOOST_TEST_CONTEXT(trial.name) {
      BOOST_TEST(error_of([&] { check(trial); }) == "(no error)");
    }
  }
}

void for_each_target(const std::function<void()>& check) {
  for (const std::string& target : kernels::vector_targets()) {
    kernels::use_vector_target(target);
    BOOST_TEST_CONTEXT("vector target " << target) check();
  }
  kernels::use_vector_target("");
}

BOOST_AUTO_TEST_CASE(every_op_has_a_row) {
  std::string table;
  for (const OpCase& row : op_cases()) table += fmt::format("\n{}", row.text);
  std::istringstream header(read_file(source_path("autograd/ops.hpp")));
  int ops = 0;
  for (std::string line; std::getline(header, line);) {
    const std::string_view result = "Tensor ";
    if (!line.starts_with(result) || contains(line, "operator")) continue;
    const auto call = line.substr(result.size(), line.find('(') + 1 - result.size());
    BOOST_TEST(contains(table, "\n" + call), "no row starts with " << call);
    ++ops;
  }
  BOOST_TEST(ops > 30);
}

BOOST_AUTO_TEST_CASE(values_and_gradients_match_double_precision_on_every_vector_target) {
  BOOST_TEST(!kernels::vector_targets().empty());
  for_each_trial([](const Trial& trial) {
    const Array predicted = evaluate(trial.row.expected, trial.exact_inputs());
    const Array trained = trial.expected_in_training(trial.exact_inputs());
    const auto slopes = central_differences(trial);
    BOOST_TEST(would_show_a_wrong_sign(trial.train().gradients, slopes));
    for_each_target([&] {
      BOOST_TEST(agrees(evaluate(trial.row.actual, trial.inputs), predicted));
      const Computed computed = trial.train();
      BOOST_TEST(agrees(computed.value, trained));
      for (const Slope& slope : slopes) BOOST_TEST(has_slope(computed.gradients[slope.input], slope));
    });
  });
}

BOOST_AUTO_TEST_CASE(results_are_the_same_bits_on_any_number_of_threads) {
  for_each_trial([](const Trial& trial) {
    set_threads(1);
    const Tensor predicted = evaluate(trial.row.actual, trial.inputs);
    const Computed alone = trial.train();
    for (const int count : {2, 3, 8}) {
      BOOST_TEST_INFO_SCOPE(count << " threads");
      set_threads(count);
      const Computed shared = trial.train();
      BOOST_TEST(identical(evaluate(trial.row.actual, trial.inputs), predicted));
      BOOST_TEST(identical(shared.value, alone.value));
      BOOST_TEST(std::ranges::equal(shared.gradients, alone.gradients, identical));
    }
  });
  set_threads(0);
}

BOOST_AUTO_TEST_CASE(a_gradient_is_the_same_when_the_other_inputs_are_constants) {
  for_each_trial([](const Trial& trial) {
    const Computed all = trial.train();
    for (std::size_t i = 0; i < trial.inputs.size(); ++i) {
      BOOST_TEST_INFO("input " << i);
      BOOST_TEST(agrees(trial.train(i).gradients[0], Array(all.gradients[i])));
    }
  });
}

BOOST_AUTO_TEST_CASE(a_gradient_adds_to_the_one_that_a_parameter_already_has) {
  for_each_trial([](const Trial& trial) {
    Parameters parameters;
    Random random(2);
    Tensors weights;
    Tensors earlier;
    for (const Tensor& input : trial.inputs) {
      const auto name = std::to_string(weights.size());
      weights.push_back(parameters.root().parameter(name, input.shape(), init::from(input)));
      earlier.push_back(random.uniform(input.shape(), -1, 1));
    }
    const std::vector<Array> earlier_values(earlier.begin(), earlier.end());
    Tape tape(parameters);
    const Tensor result = evaluate(trial.row.actual, weights);
    tape.backward(inject({inject(weights, earlier), result}, {Tensor::scalar(1), trial.probe}));

    const Computed fresh = trial.train();
    for (std::size_t i = 0; i < weights.size(); ++i) {
      BOOST_TEST_INFO_SCOPE("input " << i);
      const Array total = earlier_values[i] + Array(fresh.gradients[i]);
      BOOST_TEST(close(parameters.all()[i].gradient(), total.rounded()));
      BOOST_TEST(identical(earlier[i], earlier_values[i].rounded()));
    }
  });
}

BOOST_AUTO_TEST_CASE(no_op_writes_to_its_inputs_or_to_the_gradient_it_is_given) {
  for_each_trial([](const Trial& trial) {
    const Trial untouched(trial.row);
    trial.train();
    BOOST_TEST(std::ranges::equal(trial.inputs, untouched.inputs, identical));
    BOOST_TEST(identical(trial.probe, untouched.probe));
  });
}

BOOST_AUTO_TEST_CASE(a_nan_in_any_input_shows_in_the_result_on_every_vector_target) {
  for_each_trial([](const Trial& trial) {
    for (std::size_t input = 0; input < trial.inputs.size(); ++input) {
      if (trial.inputs[input].size() == 0) continue;
      Trial spoilt = trial;
      Tensor& x = spoilt.inputs[input] = trial.inputs[input].clone();
      x.mutable_data()[x.size() / 2] = std::numeric_limits<float>::quiet_NaN();
      const Array expected = evaluate(trial.row.expected, spoilt.exact_inputs());
      std::vector<Index> places;
      for (Index i = 0; i < expected.size(); ++i) {
        if (std::isnan(expected.values[i])) places.push_back(i);
      }
      for_each_target([&] {
        Tensor result;
        const auto refusal = error_of([&] { result = evaluate(trial.row.actual, spoilt.inputs); });
        if (contains(refusal, "nan")) return;  // to refuse it by name hides nothing
        BOOST_TEST_REQUIRE(result.defined(), refusal);
        const auto is_nan = [&](Index i) { return std::isnan(result.data()[i]); };
        BOOST_TEST(std::ranges::all_of(places, is_nan), "the NaN in input " << input << " is hidden");
      });
    }
  });
}

BOOST_AUTO_TEST_CASE(functions_of_one_element_meet_extreme_values_as_the_standard_library_does) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const Tensor x({13}, {-infinity, -1e30F, -110, -1, -1e-30F, 0, 1e-30F, 1, 88, 89, 1e30F, 3e38F, infinity});
  const Array exact(x);
  const auto check = [&](const char* op, const Tensor& actual, const Array& expected) {
    for (Index i = 0; i < x.size(); ++i) {
      const float got = actual.data()[i];
      const auto wanted = static_cast<float>(expected.values[i]);
      const bool same = std::isfinite(wanted) ? std::abs(got - wanted) <= (1e-5 * std::abs(wanted)) + 1e-7
                                              : got == wanted || (std::isnan(got) && std::isnan(wanted));
      BOOST_TEST(same, op << "(" << x.data()[i] << ") is " << got << ", not " << wanted);
    }
  };
  for_each_target([&] {
    check("exp", exp(x), exp(exact));
    check("log", log(x), log(exact));
    check("sqrt", sqrt(x), sqrt(exact));
    check("sin", sin(x), sin(exact));
    check("cos", cos(x), cos(exact));
    check("tanh", tanh(x), tanh(exact));
    check("sigmoid", sigmoid(x), sigmoid(exact));
    check("relu", relu(x), relu(exact));
    check("gelu", gelu(x), gelu(exact));
    check("reciprocal", 1 / x, 1 / exact);
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
