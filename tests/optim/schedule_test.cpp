#include <boost/test/unit_test.hpp>
#include <heed/optim/schedule.hpp>
#include <support/support.hpp>
#include <vector>

BOOST_AUTO_TEST_SUITE(schedules)
using namespace heed;
using namespace heed::optim;

void expect(const Schedule& schedule, const std::vector<double>& factors) {
  for (Index step = 0; step < std::ssize(factors); ++step) {
    BOOST_TEST(schedule.factor(step, std::ssize(factors)) == factors[step],
               boost::test_tools::tolerance(1e-4));
  }
}

BOOST_AUTO_TEST_CASE(each_decay_follows_the_warm_up) {
  expect({}, {1, 1, 1});
  expect({.warmup_steps = 4}, {0.25, 0.5, 0.75, 1, 1});
  expect({.decay = Decay::linear}, {1, 0.75, 0.5, 0.25});
  expect({.decay = Decay::linear, .warmup = 1.0 / 3}, {0.5, 1, 1, 0.75, 0.5, 0.25});
  expect({.decay = Decay::cosine, .warmup = 0.1, .warmup_steps = 2}, {0.5, 1, 1, 0.75, 0.25});
  expect({.decay = Decay::inverse_sqrt, .warmup_steps = 2}, {0.5, 1, 0.81650, 0.70711, 0.63246});
  expect({.decay = Decay::inverse_sqrt}, {1, 0.70711, 0.57735, 0.5});
}

BOOST_AUTO_TEST_CASE(the_shortest_runs_still_move) {
  expect({.decay = Decay::linear, .warmup = 0.1}, {1});
  expect({.decay = Decay::cosine, .warmup = 1}, {0.5, 1});
  expect({.decay = Decay::linear, .warmup_steps = 10}, {0.1, 0.2});
}

BOOST_AUTO_TEST_CASE(misuse_is_named) {
  BOOST_TEST(test::contains(test::error_of([] { Schedule{}.factor(5, 5); }), "step 5"));
  BOOST_TEST(test::contains(test::error_of([] { Schedule{.warmup = 100}.factor(0, 5); }), "share"));
  BOOST_TEST(
      test::contains(test::error_of([] { Schedule{.warmup_steps = -1}.factor(0, 5); }), "warmup_steps"));
}

BOOST_AUTO_TEST_CASE(a_function_and_plateaus_multiply_the_decay) {
  const Schedule schedule{
      .decay = Decay::linear,
      .function = [](Index step, Index steps) { return static_cast<double>(steps - (2 * step)); },
      .plateau_patience = 2};
  BOOST_TEST(schedule.factor(1, 4) == 1.5F);
  BOOST_TEST(schedule.factor(1, 4, {-3, -4, -2, -2}) == 1.5F);
  BOOST_TEST(schedule.factor(1, 4, {-3, -4, -2, -2, -3, -3}) == 0.75F);
  BOOST_TEST(schedule.factor(1, 4, {1, 1, 1, 1, 1, 9}) == 0.375F);
  BOOST_TEST(
      heed::test::contains(heed::test::error_of([&] { schedule.factor(3, 4); }), "gives -2 for step 3"));
}

BOOST_AUTO_TEST_SUITE_END()
