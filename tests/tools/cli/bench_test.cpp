#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(bench_command)

heed::test::Outcome bench(const std::string& words) {
  return heed::test::run("HEED_DATA= " + heed::test::build_path("heed") + " bench " + words);
}

BOOST_AUTO_TEST_CASE(counts_tokens_parameters_and_useful_arithmetic) {
  const auto report =
      nlohmann::json::parse(bench("tagger --length 10 --batch 3 --steps 2 --profile --json").out);
  const int layer = (4 * 128 * 128) + (4 * 128) + (2 * 128 * 512) + 512 + 128 + (4 * 128);
  BOOST_TEST(report["parameters"] == ((20'000 + 512) * 128) + (2 * layer) + (2 * 128) + (129 * 17));
  BOOST_TEST(report["tokens"] == 60);
  const double flops = 6.0 * 2 * 60 * ((4 * 128 * 128) + (2 * 128 * 512) + (2 * 10 * 128));
  BOOST_TEST(report["gflops"].get<double>() * report["seconds"].get<double>() * 1e9 == flops,
             boost::test_tools::tolerance(1e-9));
  int linear_calls = 0;
  for (const auto& op : report["profile"]) linear_calls += op["op"] == "linear" ? op["calls"].get<int>() : 0;
  BOOST_TEST(linear_calls == 2 * ((2 * 4) + 1));
}

BOOST_AUTO_TEST_CASE(a_simulation_finds_both_serial_and_parallel_work) {
  const auto report =
      nlohmann::json::parse(bench("tagger --length 10 --steps 2 --threads 8 --simulate --json").out);
  BOOST_TEST((report["serial_share"] > 0 && report["serial_share"] < 1), report.dump());
}

BOOST_AUTO_TEST_CASE(says_when_the_lengths_are_drawn) {
  const auto outcome = bench("tagger --predict bulk --steps 1");
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(heed::test::contains(outcome.err, "lengths are drawn"));
  BOOST_TEST(heed::test::contains(outcome.out, "tokens/s"));
}

BOOST_AUTO_TEST_SUITE_END()
