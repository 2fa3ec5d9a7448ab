// Where the training loop meets the batches of heed::datasets, which neither layer's own tests can see.
#include <boost/test/unit_test.hpp>
#include <heed/autograd/ops.hpp>
#include <heed/datasets/batches.hpp>
#include <heed/optim/train.hpp>

#include "support/support.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(script_loop)

using namespace heed;
using namespace heed::test;

BOOST_AUTO_TEST_CASE(the_epochs_of_the_batches_must_agree_with_those_of_the_loop) {
  const auto corpus = datasets::index(toy_sentences(5, 1));
  Parameters parameters;
  const Tensor table =
      parameters.root().parameter("table", {corpus.words.size(), corpus.labels.size()}, init::normal(1));
  optim::Adam adam(parameters, {});
  const auto loss = [&](const datasets::Batch& batch) {
    return cross_entropy(embedding(table, batch.ids), batch.labels);
  };
  const auto train_for = [&](Index epochs) {
    return optim::train(adam, datasets::batches(corpus, {.epochs = 3}), loss,
                        {.epochs = epochs, .progress = optim::Progress::quiet});
  };
  BOOST_TEST(contains(error_of([&] { train_for(1); }), "the batches were given 3 epochs"));
  BOOST_TEST(train_for(3).step.size() == 3U);
}

BOOST_AUTO_TEST_SUITE_END()
