#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/core/detail/pool.hpp>
#include <heed/core/lengths.hpp>
#include <heed/core/random.hpp>
#include <numeric>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(tensor)

using heed::Index;
using heed::Tensor;
using heed::test::error_of;

BOOST_AUTO_TEST_CASE(handles_share_values_and_clones_do_not) {
  Tensor original({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor handle = original;
  const Tensor copy = original.clone();
  original.mutable_data()[5] = 60;
  original = {};
  BOOST_TEST(handle.at({1, 2}) == 60);
  BOOST_TEST(copy.at({1, 2}) == 6);
}

BOOST_AUTO_TEST_CASE(misuse_is_named) {
  BOOST_TEST(error_of([] { Tensor({2, 2}, {1}); }) == "tensor: 1 values do not fill shape [2, 2]");
  BOOST_TEST(error_of([] { Tensor::zeros({2}).item(); }) == "item: [2] is not a single value");
  BOOST_TEST(error_of([] { Tensor::zeros({2}).at({2}); }) == "at: index 2 is outside axis 0 of [2]");
  BOOST_TEST(error_of([] { Tensor::zeros({2, -1}); }) == "shape: [2, -1] has a negative size");
  BOOST_TEST(error_of([] { Tensor::zeros({1 << 30, 1 << 30}); }).ends_with("has too many elements"));
  BOOST_TEST(error_of([] { heed::Lengths({3, -1}); }) == "lengths: sequence 1 cannot have length -1");
}

BOOST_AUTO_TEST_CASE(a_warm_pool_allocates_nothing_and_its_cache_is_capped) {
  const auto step = [](Index rows) {
    return std::vector{Tensor::empty({rows, 128}), Tensor::empty({rows, 512})};
  };
  heed::detail::trim_pool();
  step(600);
  const Index allocations = heed::detail::pool_statistics().system_allocations;
  for (Index rows = 400; rows <= 600; ++rows) step(rows);
  BOOST_TEST(heed::detail::pool_statistics().system_allocations == allocations);

  for (Index rows = 600; rows < 40'000; rows += rows / 10) step(rows);
  const auto statistics = heed::detail::pool_statistics();
  BOOST_TEST(statistics.cached_bytes <= (statistics.peak_live_bytes * 5 / 4) + (16 << 20));
}

BOOST_AUTO_TEST_CASE(random_numbers_follow_the_published_generators) {
  heed::Random random(0);
  BOOST_TEST(random.next() == 0xE220A8397B1DCDAFU);
  BOOST_TEST(random.next() == 0x6E789E6AA1B965F4U);
  BOOST_TEST(heed::fnv1a("foobar") == 0x85944171F73967E8U);
}

BOOST_AUTO_TEST_CASE(random_tensors_and_shuffles_have_the_right_distribution) {
  heed::Random random(5);
  const Tensor normal = random.normal({40'000}, 2);
  const auto values = normal.values();
  BOOST_TEST(std::abs(std::accumulate(values.begin(), values.end(), 0.0) / 40'000) < 0.04);
  BOOST_TEST(std::abs((std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / 40'000) - 4) <
             0.12);

  std::vector<int> first_places(3);
  for (int round = 0; round < 3000; ++round) {
    std::vector<int> items{0, 1, 2};
    random.shuffle(items);
    ++first_places[items[0]];
  }
  for (const int count : first_places) BOOST_TEST(std::abs(count - 1000) < 100);
}

BOOST_AUTO_TEST_SUITE_END()
