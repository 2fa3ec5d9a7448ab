// The examples that need no data. Each exits non-zero if its point fails.
#include <boost/test/unit_test.hpp>

#include "support/support.hpp"

namespace heed::test {

BOOST_AUTO_TEST_SUITE(small_examples)

void check_example(const std::string& name, std::string_view expected) {
  const TemporaryFolder folder;  // for the model that it may write
  const Outcome outcome =
      run("cd '" + folder.path().string() + "' && '" + build_path("examples/" + name) + "'");
  BOOST_TEST(outcome.status == 0, name << " failed:\n" << outcome.out << outcome.err);
  BOOST_TEST(contains(outcome.out, expected), name << " printed:\n" << outcome.out);
}

BOOST_AUTO_TEST_CASE(two_layers_learn_exclusive_or) {
  check_example("xor", "0 xor 0 = 0\n0 xor 1 = 1\n1 xor 0 = 1\n1 xor 1 = 0\n");
}

BOOST_AUTO_TEST_CASE(a_custom_op_is_checked_and_trained_through) {
  check_example("custom_op", "at x = 2.9489");
}

BOOST_AUTO_TEST_CASE(attention_with_positions_tells_the_saws_apart) {
  check_example("i_saw_a_saw", "attention and positions  I/PRON saw/VERB a/DET  saw/NOUN");
}

BOOST_AUTO_TEST_CASE(attention_by_hand_equals_the_modules) {
  check_example("attention_by_hand", "nn::MultiHeadAttention");
}

BOOST_AUTO_TEST_CASE(lion_learns_a_wave) {
  check_example("own_optimizer", "mean squared error 0.00");
}

BOOST_AUTO_TEST_CASE(plain_loops_tell_the_saws_apart_and_have_heeds_gradients) {
  check_example("tape_from_scratch", "I/PRON saw/VERB a/DET saw/NOUN\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace heed::test
