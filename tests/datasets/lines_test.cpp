#include <heed/datasets/detail/io/limits.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(decoding)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

std::string lines_of(datasets::detail::LineStream& reader) {
  std::string list;
  for (std::string line; reader.next(line);) list += line + '|';
  return list;
}

std::string lines_in(std::string_view bytes, const std::string& encoding = {}) {
  std::string list;
  const std::string message = error_of([&] {
    datasets::detail::LineStream reader(DataFile(bytes), encoding);
    list = lines_of(reader);
  });
  return message == "(no error)" ? list : message;
}

BOOST_AUTO_TEST_CASE(byte_order_marks_and_line_ends_make_no_difference) {
  for (const char* bytes : {"a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\n\r\nb", "a\r\r\n\r\r\nb\r\r\n",
                            "\uFEFFa\n\n\uFEFFb\n"}) {
    BOOST_TEST(lines_in(bytes) == "a||b|");
  }
  BOOST_TEST(lines_in("").empty());
  BOOST_TEST(lines_in(std::string("a\0b\nc\0", 6), "utf-8") == std::string("a\0b|c\0|", 7));
}

BOOST_AUTO_TEST_CASE(a_byte_order_mark_says_the_encoding) {
  for (const char* encoding : {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE", "GB18030"}) {
    datasets::detail::LineStream reader(DataFile(encoded("\uFEFFcafé 😀\r\n", encoding)), "Windows-1252");
    BOOST_TEST(lines_of(reader) == "café 😀|");
    BOOST_TEST(reader.encoding() == encoding);
  }
}

BOOST_AUTO_TEST_CASE(any_other_encoding_must_be_named) {
  for (const auto& [text, encoding] :
       std::vector<std::pair<std::string, const char*>>{{"słaby", "ISO-8859-2"},
                                                        {"it’s 5 €", "Windows-1252"},
                                                        {"очень хороший", "CP1251"},
                                                        {"才五€", "CP936"},
                                                        {"a fine film", "UTF-16LE"},
                                                        {"a fine film", "UTF-16BE"},
                                                        {"很快，好吃", "UTF-16LE"}}) {
    const std::string bytes = encoded(text + '\n', encoding);
    check_says(lines_in(bytes), "--encoding");
    BOOST_TEST(lines_in(bytes, encoding) == text + '|');
  }
  check_says(lines_in(repeated("plain words\n", 20000) + "caf\xE9\n"),
             "data:20001: the line is not valid UTF-8; save");
  check_says(lines_in("a", "klingon"), "the encoding \"klingon\" is unknown");
}

BOOST_AUTO_TEST_CASE(the_last_letter_is_not_held_back) {
  BOOST_TEST(lines_in("\xF8\xF2\n\xE8\xE5\xE1", "CP1255") == "רע|טוב|");
  BOOST_TEST(lines_in("hay", "CP1258") == "hay|");
}

BOOST_AUTO_TEST_CASE(damage_is_reported_with_its_line_and_can_be_skipped) {
  const std::string bytes = "1 é é é\n0 cut \xE4\xB8\n0 dull\n";
  check_says(lines_in(bytes), "data:2: the line is not valid UTF-8");
  for (const char* damaged : {"\xE4\xB8x", "\xE4x\xB8", "\xE0\x80\x80", "\xED\xA0\x80"})
    check_says(lines_in(damaged, "utf-8"), "data:1: the line is not valid UTF-8");
  BOOST_TEST(texts_in(bytes, {.skip_invalid = true}) == "1:é é é|0:dull|");
  check_says(lines_in(encoded("\uFEFFa\nb", "UTF-16LE") + 'c'), "data:2: the line is not valid UTF-16LE");
}

BOOST_AUTO_TEST_CASE(gzip_is_undone_and_checked) {
  const std::string bytes = gzipped("a\nb\n");
  BOOST_TEST(lines_in(bytes + gzipped("c") + std::string(9, '\0')) == "a|b|c|");
  BOOST_TEST(lines_in(gzipped(encoded("\uFEFFé\n", "UTF-16BE"))) == "é|");
  check_says(lines_in(bytes.substr(0, bytes.size() - 3)), "cut short");
  std::string damaged = bytes;
  ++damaged[damaged.size() - 6];
  check_says(lines_in(damaged), "damaged");
}

BOOST_AUTO_TEST_CASE(an_archive_of_one_file_is_that_file) {
  BOOST_TEST(lines_in(archived({{"a.txt", "café au lait\nb\n"}, {"__MACOSX/._a.txt", "\1"}})) ==
             "café au lait|b|");
  for (const char* filter : {"gzip", "xz", "bzip2", "zstd"}) {
    BOOST_TEST(lines_in(archived({{"a.txt", "a\nb"}}, "raw", filter)) == "a|b|");
    BOOST_TEST(lines_in(archived({{"a.txt", "a\nb"}}, "ustar", filter)) == "a|b|");
  }
  check_says(lines_in(archived({{"a.txt", "a"}, {"b.txt", "b"}})), "is an archive of 2 files");
  check_says(lines_in(archived({{"a.zip", archived({{"a.txt", "a"}})}})), "an archive within");
  check_says(lines_in(archived({{"a", std::string(limits::unpacked_bytes + 1, '\n')}}, "raw", "zstd")),
             "decompresses past the limit");
}

BOOST_AUTO_TEST_CASE(what_is_not_text_is_named) {
  check_says(lines_in("PK\x03\x04 and so on"), "damaged or cut short");
  check_says(lines_in("PAR1\x15"), "a Parquet file");
  check_says(error_of([] { datasets::detail::LineStream("no/such/file"); }), "no/such/file: cannot open");
  check_says(error_of([] { read_tagged(TemporaryFolder().path()); }), "is a folder");
}

BOOST_AUTO_TEST_CASE(a_pipe_gives_each_line_as_it_arrives) {
  Pipe pipe;
  datasets::detail::LineStream reader(pipe.path());
  std::string line;
  BOOST_TEST(!reader.ready());
  pipe.send("a\nb\xC3");
  BOOST_TEST((reader.ready() && reader.next(line) && line == "a"));
  BOOST_TEST(!reader.ready());
  pipe.send("\xA9\r");
  BOOST_TEST((reader.ready() && reader.next(line) && line == "bé"));
  pipe.send("\n");
  BOOST_TEST(!reader.ready());
  pipe.finish();
  BOOST_TEST((reader.ready() && !reader.next(line)));
}

BOOST_AUTO_TEST_CASE(a_pipe_may_trickle_bytes) {
  const std::string text = "\uFEFF上 é\r\n😀\r\n";
  for (const std::string& bytes : {text, encoded(text, "UTF-16LE"), gzipped(encoded(text, "GB18030"))}) {
    Pipe pipe;
    datasets::detail::LineStream reader(pipe.path());
    std::string list;
    for (const char byte : bytes) {
      pipe.send({&byte, 1});
      for (std::string line; reader.ready() && reader.next(line);) list += line + '|';
    }
    BOOST_TEST(list == "上 é|😀|");
  }
}

BOOST_AUTO_TEST_CASE(limits_are_enforced) {
  check_says(lines_in("a\n" + std::string(limits::line_bytes + 1, 'x')),
             "data:2: the line is longer than the limit");
  const std::string mebibyte = gzipped(std::string((1U << 20U) - 1, 'x') + '\n');
  check_says(lines_in(repeated(mebibyte, 1000)), "decompresses past the limit");
  check_says(texts_in("1 " + repeated("a ", limits::tokens + 1), {.format = Format::label_text}),
             "1000000 tokens");
  check_says(texts_in("{\"text\":" + std::string(limits::depth, '[')), "nested past the limit");
  check_says(texts_in(repeated("(2 ", limits::depth + 1) + "a)"), "nested past the limit");
  check_says(texts_in("text,label\na,1\n" + std::string(limits::columns, ','), {.format = Format::csv}),
             "data:3: the row is past the limit");
}

BOOST_AUTO_TEST_SUITE_END()
