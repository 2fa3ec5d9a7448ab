#include <boost/test/unit_test.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/autograd/parameters.hpp>

#include "support/support.hpp"
#include "support/tensors.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(named_parameters)

BOOST_AUTO_TEST_CASE(scopes_make_paths) {
  Parameters parameters;
  const Tensor weight = (parameters.root() / "layers" / 1).parameter("weight", {2, 3}, init::constant(4));
  (parameters.root() / "layers" / 10).parameter("bias", {5}, init::constant(0));
  BOOST_TEST(parameters.count() == 11);
  BOOST_TEST(parameters.all().at(1).path() == "layers/10/bias");
  BOOST_TEST(parameters.at("layers/1/weight").value().data() == weight.data());
  parameters.freeze("layers/1");
  BOOST_TEST(parameters.at("layers/1/weight").frozen());
  BOOST_TEST(!parameters.at("layers/10/bias").frozen());
  BOOST_TEST(parameters.all()[0].is_under(""));
}

BOOST_AUTO_TEST_CASE(bad_paths_and_initial_values_are_refused) {
  Parameters parameters;
  const Scope scope = parameters.root() / "head";
  scope.parameter("weight", {2}, init::constant(0));
  for (const char* name : {"weight", "", ".", "a//b"}) {
    BOOST_TEST(contains(error_of([&] { scope.parameter(name, {2}, init::constant(0)); }), "head"), name);
  }
  BOOST_TEST(
      contains(error_of([&] { scope.parameter("bias", {2}, init::from(Tensor::zeros({3}))); }), "[3]"));
  BOOST_TEST(contains(error_of([&] { parameters.at("head/bias"); }), "head/bias"));
  BOOST_TEST(contains(error_of([&] { parameters.freeze("hea"); }), "hea"));
  BOOST_TEST(parameters.all().size() == 1U);
}

BOOST_AUTO_TEST_CASE(first_values_depend_on_the_seed_and_the_path_alone) {
  const auto last_of = [](const ParametersOptions& options, std::initializer_list<const char*> names) {
    Parameters parameters(options);
    for (const char* name : names) parameters.root().parameter(name, {9}, init::normal(1));
    return parameters.all().back().value();
  };
  const Tensor a = last_of({.seed = 1}, {"a"});
  BOOST_TEST(identical(a, last_of({.seed = 1}, {"b", "a"})));
  BOOST_TEST(!identical(a, last_of({.seed = 1}, {"b"})));
  BOOST_TEST(!identical(a, last_of({.seed = 2}, {"a"})));
  BOOST_TEST(all_zero(last_of({.initialize = false}, {"a"})));
}

BOOST_AUTO_TEST_CASE(initialisers_give_what_they_are_named_for) {
  Parameters parameters;
  const Tensor normal = parameters.root().parameter("normal", {20'000}, init::normal(3));
  BOOST_TEST(std::abs(mean(normal).item()) < 0.1F);
  BOOST_TEST(std::abs(mean(normal * normal).item() - 9) < 0.5F);
  const Tensor uniform = parameters.root().parameter("uniform", {20'000}, init::uniform(3));
  BOOST_TEST(close(max(uniform), Tensor::scalar(3), 1e-3F));
  BOOST_TEST(close(max(-uniform), Tensor::scalar(3), 1e-3F));
  const Tensor copy = parameters.root().parameter("copy", {20'000}, init::from(normal));
  BOOST_TEST(identical(copy, normal));
  BOOST_TEST(copy.data() != normal.data());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
