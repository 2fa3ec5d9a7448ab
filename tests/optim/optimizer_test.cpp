#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/optimizer.hpp>
#include <limits>
#include <support/support.hpp>

#include "toy.hpp"

BOOST_AUTO_TEST_SUITE(optimizers)
using namespace heed;
using namespace heed::optim;
using test::contains;
using test::error_of;

enum class Method { adam, adamw, sgd };

/// One parameter under the textbook formulas, in double precision, with a dense gradient and a dense average.
struct Reference {
  std::vector<double> w, m, v, average, gradient;
  std::vector<bool> moves;
  int updates = 0;

  explicit Reference(const Tensor& start)
      : w(start.values().begin(), start.values().end()),
        m(w.size()),
        v(m),
        average(w),
        gradient(m),
        moves(w.size(), true) {}

  void update(Method method, const AdamOptions& o, double rate, double decay, double scale) {
    ++updates;
    const double bias1 = 1 - std::pow(o.beta1, updates);
    const double bias2 = 1 - std::pow(o.beta2, updates);
    for (std::size_t i = 0; i < w.size(); ++i) {
      if (!moves[i]) continue;
      const double g = (scale * gradient[i]) + (method == Method::adamw ? 0 : decay * w[i]);
      if (method == Method::sgd) {
        m[i] = (o.beta1 * m[i]) + g;
        w[i] -= rate * m[i];
        continue;
      }
      if (method == Method::adamw) w[i] *= 1 - (rate * decay);
      m[i] = (o.beta1 * m[i]) + ((1.0 - o.beta1) * g);
      v[i] = (o.beta2 * v[i]) + ((1.0 - o.beta2) * g * g);
      w[i] -= rate * (m[i] / bias1) / (std::sqrt(v[i] / bias2) + o.epsilon);
    }
  }
};

template <class Values>
double distance(const Tensor& actual, const Values& expected) {
  double worst = 0;
  for (Index i = 0; i < actual.size(); ++i) {
    const double gap = std::abs(static_cast<double>(actual.data()[i]) - expected[i]);
    if (std::isnan(gap)) return gap;
    worst = std::max(worst, gap);
  }
  return worst;
}

std::unique_ptr<Optimizer> make(Method method, Parameters& parameters, const AdamOptions& o) {
  if (method == Method::adam) return std::make_unique<Adam>(parameters, o);
  if (method == Method::adamw) return std::make_unique<AdamW>(parameters, o);
  return std::make_unique<Sgd>(
      parameters, SgdOptions{o.learning_rate, o.beta1, o.weight_decay, o.decay_vectors, o.clip_norm,
                             o.average_decay, o.groups});
}

/// A table and a matrix of several pieces each, and a vector. The loss is linear, so its gradient is known.
struct Linear {
  static constexpr Index width = 67;
  Parameters parameters;
  Tensor table = parameters.root().parameter("table", {150, width}, init::normal(1));
  Tensor matrix = (parameters.root() / "layer").parameter("weight", {3, 2801}, init::normal(1));
  Tensor vector = (parameters.root() / "layer").parameter("bias", {5}, init::normal(1));

  struct Slopes {
    Ids ids;
    Tensor table, matrix, vector;  // no vector at every third step
  };

  Slopes backward(int step) {
    Random random(step);
    std::vector<Id> ids(step == 2 ? 400 : 12);
    for (Id& id : ids) id = static_cast<Id>(random.below(step % 2 == 0 ? 150 : 20));
    Slopes slopes{ids, random.normal({std::ssize(ids), width}), random.normal(matrix.shape()), {}};
    Tape tape(parameters);
    Tensor loss = sum(embedding(table, slopes.ids) * slopes.table) + sum(matrix * slopes.matrix);
    if (step % 3 != 0) {
      slopes.vector = random.normal(vector.shape());
      loss = loss + sum(vector * slopes.vector);
    }
    tape.backward(with_loss_weight(loss, step));
    return slopes;
  }

  void train(Optimizer& optimizer, int first, int last) {
    for (int step = first; step <= last; ++step) {
      backward(step);
      optimizer.step();
    }
  }
};

/// What the options should come to for the table, the matrix and the vector.
struct Expected {
  std::array<double, 3> rate;
  std::array<double, 3> decay{};
  bool lazy = false;
};

void compare(Method method, const AdamOptions& options, const Expected& expected) {
  Linear model;
  const auto optimizer = make(method, model.parameters, options);
  const std::array tensors = {model.table, model.matrix, model.vector};
  std::array references = {Reference(model.table), Reference(model.matrix), Reference(model.vector)};
  for (int step = 1; step <= 10; ++step) {
    const auto slopes = model.backward(step);
    optimizer->step();

    auto& [table, matrix, vector] = references;
    std::ranges::fill(table.gradient, 0);
    table.moves.assign(table.w.size(), !expected.lazy);
    for (Index i = 0; i < slopes.table.size(); ++i) {
      const Index place = (slopes.ids[i / Linear::width] * Linear::width) + (i % Linear::width);
      table.gradient[place] += slopes.table.data()[i];
      table.moves[place] = true;
    }
    std::ranges::copy(slopes.matrix.values(), matrix.gradient.begin());
    vector.gradient.assign(slopes.vector.values().begin(), slopes.vector.values().end());

    double squares = 0;
    for (const Reference& reference : references) {
      for (const double g : reference.gradient) squares += g * g;
    }
    const double scale = options.clip_norm > 0 ? std::min(1.0, options.clip_norm / std::sqrt(squares)) : 1;
    const double d = std::min<double>(options.average_decay, (1.0 + step) / (10 + step));
    for (int p = 0; p < 3; ++p) {
      Reference& r = references[p];
      if (!r.gradient.empty()) r.update(method, options, expected.rate[p], expected.decay[p], scale);
      for (std::size_t i = 0; i < r.w.size(); ++i) r.average[i] = (d * r.average[i]) + ((1 - d) * r.w[i]);
    }
  }
  for (int p = 0; p < 3; ++p) BOOST_TEST(distance(tensors[p], references[p].w) < 2e-5, "weights " << p);
  const AveragedWeights averaged(*optimizer);
  for (int p = 0; p < 3; ++p) BOOST_TEST(distance(tensors[p], references[p].average) < 2e-5, "average " << p);
}

BOOST_AUTO_TEST_CASE(each_method_follows_its_formula) {
  for (const Method method : {Method::adam, Method::adamw, Method::sgd}) {
    BOOST_TEST_CONTEXT("method " << static_cast<int>(method)) {
      compare(method, {.learning_rate = 0.01F}, {.rate = {0.01, 0.01, 0.01}});
      // The limit lies between the norms of steps with few ids and with many. Adam sees the scale by epsilon.
      compare(method,
              {.learning_rate = 0.02F,
               .beta1 = 0.7F,
               .beta2 = 0.8F,
               .epsilon = 0.1F,
               .weight_decay = 0.3F,
               .clip_norm = 120,
               .average_decay = 0.4F},
              {.rate = {0.02, 0.02, 0.02}, .decay = {0.3, 0.3, 0.3}});
    }
  }
}

BOOST_AUTO_TEST_CASE(a_large_lazy_table_has_moments_only_for_its_touched_rows) {
  // The small table keeps all its moments, and must move as the large one's first rows do.
  const auto trained = [](Index rows) {
    Parameters parameters;
    const Tensor table = parameters.root().parameter("table", {rows, 1024}, init::constant(0.5F));
    const AdamOptions options{.learning_rate = 0.1F, .groups = {{.scope = "table", .lazy = true}}};
    Archive state;
    for (const Ids& ids : {Ids{7}, Ids{2, 7, 2}, Ids{5, 1, 0, 2}, Ids{}, Ids{7}}) {
      Adam adam(parameters, options);
      if (state.contains("steps")) adam.restore(state);
      Tape tape(parameters);
      tape.backward(sum(pow(ids.size() > 0 ? embedding(table, ids) : table, 2)));
      adam.step();
      state = adam.state();
      if (ids.size() == 4) BOOST_TEST(state.tensor("first_moment/table").shape()[0] == (rows > 8 ? 5 : 8));
    }
    return slice(table, 0, 0, 8);
  };
  BOOST_TEST(heed::test::identical(trained(8192), trained(8)));
}

BOOST_AUTO_TEST_CASE(plain_sgd_needs_no_momentum) {
  compare(Method::sgd, {.learning_rate = 0.05F, .beta1 = 0, .weight_decay = 0.2F, .decay_vectors = false},
          {.rate = {0.05, 0.05, 0.05}, .decay = {0.2, 0.2, 0}});
}

BOOST_AUTO_TEST_CASE(a_later_group_changes_only_what_it_names) {
  compare(Method::adamw,
          {.learning_rate = 0.01F,
           .weight_decay = 0.5F,
           .decay_vectors = false,
           .groups = {{.scope = "layer", .learning_rate_factor = 3},
                      {.scope = "layer/bias", .weight_decay = 0.25F},
                      {.scope = "layer/weight", .learning_rate_factor = 1}}},
          {.rate = {0.01, 0.01, 0.03}, .decay = {0.5, 0.5, 0.25}});
}

BOOST_AUTO_TEST_CASE(lazy_tables_move_touched_rows_only_and_keep_the_dense_average) {
  for (const Method method : {Method::adamw, Method::sgd}) {
    compare(method,
            {.learning_rate = 0.02F,
             .weight_decay = 0.1F,
             .clip_norm = 50,
             .average_decay = 0.45F,
             .groups = {{.scope = "", .lazy = true}}},
            {.rate = {0.02, 0.02, 0.02}, .decay = {0.1, 0.1, 0.1}, .lazy = true});
  }
}

AdamOptions everything() {
  return {.weight_decay = 0.1F,
          .clip_norm = 1,
          .average_decay = 0.9F,
          .groups = {{.scope = "table", .lazy = true}}};
}

BOOST_AUTO_TEST_CASE(the_bits_depend_neither_on_threads_nor_on_looking_at_the_average) {
  Linear plain;
  AdamW plain_adam(plain.parameters, everything());
  plain.train(plain_adam, 1, 5);
  for (const int count : {1, 2, 3, 8}) {
    set_threads(count);
    Linear model;
    AdamW adam(model.parameters, everything());
    for (int step = 1; step <= 5; ++step) {
      model.train(adam, step, step);
      const AveragedWeights outer(adam);
      const AveragedWeights inner(adam);
      BOOST_TEST(contains(error_of([&] { adam.step(); }), "AveragedWeights"));
    }
    BOOST_TEST(test::first_difference(weights_of(model.parameters), weights_of(plain.parameters)) == "");
    BOOST_TEST(test::first_difference(adam.state(), plain_adam.state()) == "");
  }
  set_threads(0);
}

BOOST_AUTO_TEST_CASE(a_restored_state_goes_on_as_the_original) {
  Linear first;
  AdamW original(first.parameters, everything());
  first.train(original, 1, 3);
  Linear second;
  AdamW restored(second.parameters, everything());
  Archive checkpoint;
  checkpoint.merge(weights_of(first.parameters), "parameters");
  load(checkpoint, second.parameters);
  restored.restore(original.state());

  Archive misshapen = original.state();
  misshapen.set("second_moment/layer/bias", Tensor::zeros({6}));
  BOOST_TEST(contains(error_of([&] { restored.restore(misshapen); }), "second_moment/layer/bias"));
  BOOST_TEST(contains(error_of([&] { Adam(second.parameters).restore(original.state()); }), "average/"));

  first.train(original, 4, 6);
  second.train(restored, 4, 6);
  BOOST_TEST(test::first_difference(weights_of(first.parameters), weights_of(second.parameters)) == "");
  BOOST_TEST(test::first_difference(original.state(), restored.state()) == "");
}

BOOST_AUTO_TEST_CASE(frozen_parameters_are_left_alone) {
  Linear model;
  AdamW adam(model.parameters, everything());
  const Tensor table = model.table.clone();
  const Tensor matrix = model.matrix.clone();
  model.backward(1);
  model.parameters.freeze("table");  // after it got a gradient
  adam.step();
  model.train(adam, 2, 3);
  const AveragedWeights averaged(adam);
  BOOST_TEST(distance(model.table, table.values()) == 0);
  BOOST_TEST(distance(model.matrix, matrix.values()) > 0);
  BOOST_TEST(!adam.state().contains("first_moment/table"));
}

BOOST_AUTO_TEST_CASE(a_parameter_made_after_the_optimiser_is_trained) {
  Parameters parameters;
  Sgd sgd(parameters, {.learning_rate = 1});
  const Tensor late = parameters.root().parameter("late", {}, init::constant(3));
  sgd.set_learning_rate(0.25F);
  Tape tape(parameters);
  tape.backward(late * late);
  sgd.step();
  BOOST_TEST(late.item() == 1.5F);
  BOOST_TEST(parameters.at("late").gradient().item() == 0);
}

BOOST_AUTO_TEST_CASE(batches_of_3_and_30_tokens_equal_one_of_33) {
  std::vector<Id> ids(33);
  for (Id i = 0; i < 33; ++i) ids[i] = (i * 7) % 11;
  const auto table_after = [&](const std::vector<std::pair<int, int>>& parts) {
    Parameters parameters;
    const Tensor table = parameters.root().parameter("table", {11, 11}, init::normal(1));
    Sgd sgd(parameters, {.learning_rate = 1, .clip_norm = 0.5F});  // above the mean's norm, below the sum's
    for (const auto& [begin, end] : parts) {
      const Ids part = std::vector<Id>(ids.begin() + begin, ids.begin() + end);
      Tape tape(parameters);
      tape.backward(cross_entropy(embedding(table, part), part));
    }
    sgd.step();
    return table;
  };
  const Tensor whole = table_after({{0, 33}});
  BOOST_TEST(distance(table_after({{0, 3}, {3, 33}}), whole.values()) < 1e-6);
  BOOST_TEST(distance(table_after({{0, 3}}), whole.values()) > 1e-2);
}

BOOST_AUTO_TEST_CASE(a_weightless_or_non_finite_gradient_changes_nothing) {
  Linear model;
  AdamW adam(model.parameters, everything());
  Linear twin;
  AdamW twin_adam(twin.parameters, everything());
  model.train(adam, 1, 2);
  {
    Tape tape(model.parameters);
    tape.backward(cross_entropy(embedding(model.table, {1, 2}), {no_label, no_label}));
  }
  adam.step();
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
    Tape tape(model.parameters);
    tape.backward(sum(model.vector) + sum(embedding(model.table, {4}) * bad));
    BOOST_TEST(error_of([&] { adam.step(); }) == "adamw: the gradient of table is not finite");
  }
  model.train(adam, 3, 4);
  twin.train(twin_adam, 1, 4);
  BOOST_TEST(test::first_difference(weights_of(model.parameters), weights_of(twin.parameters)) == "");
  Archive state = adam.state();
  state.merge(twin_adam.state().group("noise"), "noise");  // the twin has opened fewer tapes
  BOOST_TEST(test::first_difference(state, twin_adam.state()) == "");
}

BOOST_AUTO_TEST_CASE(moments_never_become_denormal_and_the_callers_mode_stays) {
  Parameters parameters;
  const Tensor table = parameters.root().parameter("table", {2, 19}, init::normal(1));
  Adam adam(parameters, {.beta2 = 0.9F, .average_decay = 0.5F});
  Index denormals = 0;
  for (int step = 0; step <= 2000; ++step) {
    Tape tape(parameters);
    tape.backward(sum(embedding(table, {step == 0 ? 0 : 1})));
    adam.step();
    if (step % 20 != 0) continue;  // a moment takes 150 steps to cross the denormal range
    const Archive state = adam.state();
    for (const char* moment : {"first_moment/table", "second_moment/table"}) {
      for (const float x : state.tensor(moment).values()) denormals += std::fpclassify(x) == FP_SUBNORMAL;
    }
  }
  BOOST_TEST(denormals == 0);
  BOOST_TEST(adam.state().tensor("first_moment/table").at({0, 18}) == 0);
  const volatile float smallest = std::numeric_limits<float>::min();
  BOOST_TEST(smallest / 4 > 0);
}

BOOST_AUTO_TEST_CASE(bad_options_are_named) {
  Linear model;
  const auto refusal = [&](const AdamOptions& options) {
    return error_of([&] { const Adam adam(model.parameters, options); });
  };
  BOOST_TEST(contains(refusal({.learning_rate = -1}), "adam: learning_rate"));
  BOOST_TEST(contains(refusal({.beta1 = 1}), "beta1"));
  BOOST_TEST(contains(refusal({.beta2 = std::nanf("")}), "beta2"));
  BOOST_TEST(contains(refusal({.epsilon = 0}), "epsilon"));
  BOOST_TEST(contains(refusal({.weight_decay = -1}), "weight_decay"));
  BOOST_TEST(contains(refusal({.clip_norm = -1}), "clip_norm"));
  BOOST_TEST(contains(refusal({.average_decay = 1}), "average_decay"));
  BOOST_TEST(contains(refusal({.groups = {{.scope = "lay"}}}), "'lay' holds no parameter"));
  BOOST_TEST(contains(refusal({.groups = {{.scope = "layer", .learning_rate_factor = -1}}}),
                      "learning_rate_factor"));
  BOOST_TEST(contains(error_of([&] { const Sgd sgd(model.parameters, {.momentum = 2}); }), "sgd: momentum"));
  BOOST_TEST(contains(error_of([&] { Adam(model.parameters).set_learning_rate(-1); }), "learning_rate"));
}

BOOST_AUTO_TEST_SUITE_END()
