// Data that is not text: tables of numbers, IDX files, and batches of real-valued sequences.
#include <cmath>
#include <heed/core/random.hpp>
#include <heed/datasets/idx.hpp>
#include <heed/datasets/numeric_table.hpp>
#include <heed/datasets/sequences.hpp>
#include <set>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(numeric_data)

using namespace heed;
using namespace heed::datasets;
using namespace heed::test;
using namespace std::string_literals;

/// "[2, 1] 7 8"
std::string shape_and_values(const Tensor& tensor) {
  std::string text = tensor.shape().str();
  for (const float value : tensor.values()) text += fmt::format(" {}", value);
  return text;
}

/// "name|name|[rows, columns] values", or the message with which the table is refused.
std::string table_in(std::string_view bytes, const NumericTableOptions& options = {}) try {
  const NumericTable table = read_numeric_table(DataFile(bytes), options);
  std::string names;
  for (const std::string& name : table.names) names += name + '|';
  return names + shape_and_values(table.values);
} catch (const Error& error) {
  return error.what();
}

BOOST_AUTO_TEST_CASE(ordinary_variants_of_a_table_read_alike) {
  const std::string clean = "mass,pH\n1234.5,-2\n0.25,3\n";
  for (const std::string& variant : {
           clean,
           gzipped(clean),
           encoded(clean, "UTF-16"),
           "\xEF\xBB\xBF\"mass\";\"pH\"\r\n1234.5;-2\r\n.25;+3"s,
           "mass;pH\n1234,5;-2\n0,25;3\n"s,
           "mass;pH\n1.234,5;\u22122\n0,25;3,0\n"s,
           "mass,pH\n\"1,234.5\",-2\n2.5E-01,3\n"s,
           "mass,pH\n\"1234,5\",-2\n\"0,25\",3\n"s,
           "mass\tpH\n1 234,5\t-2\n0,25\t3\n"s,
           "  mass   pH\n1234.5   -2\n  0.25    3\n"s,
           "Samples;\n;\nmass;pH;\n1234,5;-2;\n;;\nmass;pH;\n0,25;3;\nTotal;1;\n\n"s,
       }) {
    BOOST_TEST(table_in(variant) == "mass|pH|[2, 2] 1234.5 -2 0.25 3",
               variant << " gave " << table_in(variant));
  }
  BOOST_TEST(table_in("1,2\n3,4\n") == "1|2|[2, 2] 1 2 3 4");
  BOOST_TEST(table_in("x\n1,5\n2,5\n", {.decimal_mark = ','}) == "x|[2, 1] 1.5 2.5");
  BOOST_TEST(table_in("name,a,b\nAda,1,2\nBo,3,4\n", {.columns = {"B", "2"}}) == "b|a|[2, 2] 2 1 4 3");
}

BOOST_AUTO_TEST_CASE(a_written_table_reads_back) {
  const Tensor values = Random(1).normal({40, 5}, 100);
  for (const auto& [delimiter, mark] : {std::pair{',', '.'}, {';', ','}, {'\t', ','}, {' ', '.'}}) {
    std::string text;
    for (Index i = 0; i < values.size(); ++i) {
      std::string cell = fmt::format("{}", values.data()[i]);
      std::ranges::replace(cell, '.', mark);
      text += cell + (i % 5 == 4 ? '\n' : delimiter);
    }
    BOOST_TEST(shape_and_values(read_numeric_table(DataFile(text)).values) == shape_and_values(values));
  }
}

BOOST_AUTO_TEST_CASE(missing_cells_are_named_or_handled) {
  const std::string text = "a;b\n1;2\nNA;4\n5;\n";
  check_says(table_in(text), R"(:3: column 1 "a": "NA" is a missing value)");
  BOOST_TEST(table_in(text, {.missing = MissingCells::skip_row}) == "a|b|[1, 2] 1 2");
  BOOST_TEST(table_in(text, {.missing = MissingCells::mean}) == "a|b|[3, 2] 1 2 3 4 5 3");
  BOOST_TEST(table_in(text, {.missing = MissingCells::nan}) == "a|b|[3, 2] 1 2 nan 4 5 nan");
  check_says(to_string(read_numeric_table(DataFile(text), {.missing = MissingCells::mean}).summary),
             R"(column 2 "b": 1 missing cell given the mean, 3)");
  check_says(table_in("a;b\n1;?\n", {.missing = MissingCells::mean}), "no mean");
}

BOOST_AUTO_TEST_CASE(repeated_rows_are_dropped_on_request_and_counted) {
  const DataFile file("a,b\n1,0\n2,0\n1.0,-0\n");
  BOOST_TEST(read_numeric_table(file).summary.examples == 3);
  const NumericTable table = read_numeric_table(file, {.drop_duplicates = true});
  BOOST_TEST(shape_and_values(table.values) == "[2, 2] 1 0 2 0");
  check_says(to_string(table.summary), "skipped 1: a repeat of an earlier row (line 4)");
}

BOOST_AUTO_TEST_CASE(a_bad_or_ambiguous_table_is_refused_with_its_cause) {
  check_says(table_in(""), "holds no table");
  check_says(table_in("a,b\n1,2\n3\n"), ":3: the row has 1 column, but the header has 2");
  check_says(table_in("a,b\n1,2\n3,red\n"), R"(:3: column 2 "b": "red" is not a number)");
  check_says(table_in("a;b\n1,5;2.5\n"), "another decimal mark");
  check_says(table_in("a;b\n1,234;2\n"), "`decimal_mark`");
  check_says(table_in("a,b\n1,5,2,5\n"), "the row has 4 columns");
  check_says(table_in("a,2020\n1,2\n"), "`header`");
  check_says(table_in("a,b\n1,1e39\n"), "too large");
  check_says(table_in("a,b\n1,\"2\n"), "never closed");
  check_says(table_in("a,b\n1,2\n", {.columns = {"c"}}), "one of: a, b");
}

BOOST_AUTO_TEST_CASE(the_white_wines_have_their_published_counts, *needs_real_data()) {
  const std::string path = test::data_path("wine-quality/winequality-white.csv");
  BOOST_TEST(read_numeric_table(path).values.shape().str() == "[4898, 12]");
  const NumericTable table = read_numeric_table(path, {.drop_duplicates = true});
  BOOST_TEST(table.summary.examples == 4898 - 937);
  BOOST_TEST(table.names.back() == "quality");
}

std::string idx_in(std::string_view bytes) try {
  return shape_and_values(read_idx(DataFile(bytes)));
} catch (const Error& error) {
  return error.what();
}

BOOST_AUTO_TEST_CASE(idx_files_of_every_type) {
  const std::string image = "\0\0\x08\x02\0\0\0\x02\0\0\0\x03\0\x01\x02\x7F\x80\xFF"s;
  BOOST_TEST(idx_in(image) == "[2, 3] 0 1 2 127 128 255");
  BOOST_TEST(idx_in(gzipped(image)) == idx_in(image));
  const auto one = [](char type, const std::string& value) {
    return idx_in("\0\0"s + type + "\x01\0\0\0\x01"s + value);
  };
  BOOST_TEST(one(0x09, "\xFE") == "[1] -2");
  BOOST_TEST(one(0x0B, "\xFE\xFF") == "[1] -257");
  BOOST_TEST(one(0x0C, "\0\x01\0\x02"s) == "[1] 65538");
  BOOST_TEST(one(0x0D, "\x3F\xC0\0\0"s) == "[1] 1.5");
  BOOST_TEST(one(0x0E, "\xC0\x04\0\0\0\0\0\0"s) == "[1] -2.5");
  check_says(one(0x0A, "x"), "no type 0x0A");

  for (std::size_t cut = 0; cut < image.size(); ++cut) check_says(idx_in(image.substr(0, cut)), "data: ");
  check_says(idx_in(image + 'x'), "promises 6 bytes of values, but 7 follow");
  check_says(idx_in("\0\0\x08\x03"s + repeated("\xFF", 12)), "but 0 follow");
  check_says(idx_in("\0\0\x08\x04"s + repeated("\xFF", 12) + "\0\0\0\0"s), "data: ");
  check_says(idx_in("a,b\n1,2\n"), "not an IDX file");
}

/// Sequence i has i % 4 rows of two columns, all holding i; so does its label, and its target holds −i.
std::vector<Sequence> numbered_sequences() {
  std::vector<Sequence> sequences(23);
  for (Id i = 0; i < 23; ++i) {
    const auto number = static_cast<float>(i);
    sequences[i] = {.values = Tensor::full({i % 4, 2}, number), .label = i, .target = Tensor({1}, {-number})};
  }
  return sequences;
}

BOOST_AUTO_TEST_CASE(an_epoch_holds_each_sequence_once_with_its_label_and_target) {
  const datasets::detail::SequenceBatches source = batches(numbered_sequences(), {.tokens = 7});
  std::multiset<Index> seen;
  Index i = 0;
  for (const SequenceBatch& batch : source) {
    BOOST_TEST(batch.tokens() <= 7);
    for (Index k = 0; k < batch.lengths.size(); ++k) {
      const Index example = batch.examples[k];
      seen.insert(example);
      BOOST_TEST(batch.labels[k] == example);
      BOOST_TEST(batch.lengths[k] == example % 4);
      BOOST_TEST(batch.targets.at({k, 0}) == -example);
      for (Index row = batch.lengths.start(k); row < batch.lengths.start(k + 1); ++row) {
        BOOST_TEST(batch.values.at({row, 1}) == example);
      }
    }
    std::vector<Index> shares;  // more ranks than examples, so that some get none
    for (int rank = 0; rank < 8; ++rank) {
      const SequenceBatch share = source.batch(0, i, rank, 8);
      BOOST_TEST(share.values.shape()[1] == 2);
      shares.insert(shares.end(), share.examples.begin(), share.examples.end());
    }
    BOOST_TEST(shares == batch.examples);
    ++i;
  }
  BOOST_TEST(seen.size() == 23);
  BOOST_TEST(std::ranges::distance(batches(numbered_sequences(), {.tokens = 7, .epochs = 2})) ==
             source.count(0) + source.count(1));
  BOOST_TEST(std::set(seen.begin(), seen.end()).size() == 23);
  BOOST_TEST(source.batch(0, 0).examples != source.batch(1, 0).examples);
  BOOST_TEST(
      shape_and_values(sequence_batch(std::span<const Sequence>(numbered_sequences()).first(3)).values) ==
      "[3, 2] 1 1 2 2 2 2");
}

BOOST_AUTO_TEST_CASE(sequences_are_fingerprinted_and_checked) {
  const auto with = [](const Sequence& fifth) {
    auto sequences = numbered_sequences();
    sequences[5] = fifth;
    return batches(sequences).fingerprint();
  };
  const auto [values, label, target] = numbered_sequences()[5];
  const auto original = batches(numbered_sequences()).fingerprint();
  BOOST_TEST(with({values, label, target}) == original);
  BOOST_TEST(with({Tensor::zeros({1, 2}), label, target}) != original);
  BOOST_TEST(with({values, 0, target}) != original);
  BOOST_TEST(with({values, label, Tensor::zeros({1})}) != original);
  BOOST_TEST(batches(numbered_sequences(), {.seed = 2}).fingerprint() != original);

  const auto refusal = [&](const Sequence& fifth) { return error_of([&] { with(fifth); }); };
  check_says(refusal({Tensor::zeros({1, 3}), label, target}), "the widths differ");
  check_says(refusal({Tensor::zeros({2}), label, target}), "not [length, width]");
  check_says(refusal({values, label}), "the target of sequence 5 is absent");
  check_says(refusal({Tensor::full({1, 2}, NAN), label, target}), "sequence 5 holds NaN");
  check_says(error_of([] { batches(numbered_sequences()).batch(0, 1); }), "no batch 1");
  check_says(error_of([] { sequence_batch({}); }), "no sequences");
}

BOOST_AUTO_TEST_SUITE_END()
