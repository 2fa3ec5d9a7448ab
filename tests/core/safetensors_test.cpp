#include <boost/test/unit_test.hpp>
#include <heed/core/safetensors.hpp>
#include <limits>

#include "support/support.hpp"
#include "support/tensors.hpp"

BOOST_AUTO_TEST_SUITE(safetensors)

using namespace heed;
using namespace heed::test;
using namespace std::string_literals;

std::string file_with(const std::string& header, const std::string& data) {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size() % 256);
  length[1] = static_cast<char>(header.size() / 256);
  return length + header + data;
}

std::string entry(const char* name, const char* type, const char* shape, const char* offsets) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}})", name, type, shape, offsets);
}

BOOST_AUTO_TEST_CASE(three_kinds_of_float_are_read_wherever_they_lie) {
  const TemporaryFolder folder;
  const std::string header =
      fmt::format(R"({{{},{},{},{},{},"__metadata__":{{"format":"pt"}}}})", entry("a", "F32", "", "17,21"),
                  entry("half", "F16", "2,3", "1,13"), entry("brain", "BF16", "2", "13,17"),
                  entry("flag", "BOOL", "1", "0,1"), entry("none", "F32", "0,4", "21,21"));
  const std::string halves = "\x00\x3C\x00\xC1\xFF\x7B\x01\x00\x00\x80\x00\x7C"s;
  const auto read =
      read_safetensors(folder.write("m", file_with(header, "\1" + halves + "\x80\x3F\x49\xC0\0\0\x20\x41"s)));

  const float infinity = std::numeric_limits<float>::infinity();
  BOOST_TEST(
      identical(read.tensors.at("half"), Tensor({2, 3}, {1, -2.5F, 65504, 0x1p-24F, -0.0F, infinity})));
  BOOST_TEST(identical(read.tensors.at("brain"), Tensor({2}, {1, -3.140625F})));
  BOOST_TEST(identical(read.tensors.at("a"), Tensor::scalar(10)));
  BOOST_TEST(read.tensors.at("none").shape().str() == "[0, 4]");
  BOOST_TEST(!read.tensors.contains("flag"));
  BOOST_TEST(read.metadata.at("format") == "pt");
}

BOOST_AUTO_TEST_CASE(a_written_file_has_the_formats_layout) {
  const TemporaryFolder folder;
  write_safetensors(folder / "m",
                    {.tensors = {{"w", Tensor({1, 2}, {1, 10})}}, .metadata = {{"k", "\"é\""}}});
  std::string header =
      R"({"__metadata__":{"k":"\"é\""},"w":{"data_offsets":[0,8],"dtype":"F32","shape":[1,2]}})";
  header.resize(88, ' ');
  BOOST_TEST(read_file(folder / "m") == file_with(header, "\0\0\x80\x3F\0\0\x20\x41"s));
  BOOST_TEST(contains(error_of([&] { write_safetensors(folder / "no/m", {}); }), "no/m: cannot be written"));
  BOOST_TEST(
      contains(error_of([&] { write_safetensors(folder / "m", {.tensors = {{"w", {}}}}); }), "absent"));
}

BOOST_AUTO_TEST_CASE(damage_is_refused_with_its_cause) {
  const TemporaryFolder folder;
  const auto with = [](const std::string& entries) { return file_with("{" + entries + "}", "12345678"); };
  const std::string whole = with(entry("w", "F32", "2", "0,8"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "too short"},
      {"version https://git-lfs", "Git LFS"},
      {std::string(20, '\xFF'), "header is damaged"},
      {file_with("[1]", ""), "not a JSON object"},
      {file_with(std::string(60'000, '['), ""), "not a JSON object"},
      {with(R"("w":3)"), "dtype"},
      {with(R"("__metadata__":[""])"), "metadata"},
      {with(entry("w", "F64", "1", "0,8")), "F64"},
      {with(entry("w", "F32", "3", "0,8")), "do not fit its 8 bytes"},
      {with(entry("w", "F32", "-2", "0,8")), "shape"},
      {with(entry("w", "F32", "4294967296,4294967296", "0,0")), "tensor w"},
      {with(entry("w", "F32", "1000000000000", "0,4000000000000")), "cut short"},
      {with(entry("w", "F32", "2", "8,0")), "data_offsets"},
      {with(entry("w", "F32", "2", "0,18446744073709551615")), "data_offsets"},
      {with(entry("v", "F32", "2", "0,8") + "," + entry("w", "F32", "1", "4,8")), "starts at byte 4"},
      {whole + "9", "belong to no tensor"},
  };
  for (const auto& [bytes, cause] : cases) {
    const std::string file = folder.write("m", bytes);
    const std::string message = error_of([&] { read_safetensors(file); });
    BOOST_TEST((message.starts_with(file + ": ") && contains(message, cause)), message << " lacks " << cause);
  }
  for (std::size_t size = 0; size < whole.size(); ++size) {
    BOOST_TEST(error_of([&] { read_safetensors(folder.write("m", whole.substr(0, size))); }) != "(no error)");
  }
  BOOST_TEST(contains(error_of([&] { read_safetensors(folder / "absent"); }), "absent: the file is missing"));
  BOOST_TEST(contains(error_of([&] { read_safetensors(folder.path()); }), "not a regular file"));
}

BOOST_AUTO_TEST_SUITE_END()
