#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <heed/datasets/records.hpp>
#include <support/needs.hpp>
#include <support/support.hpp>

// What the tests of the readers share. Examples are compared as one string, which reads well when it fails.
namespace heed::test {

/// A file that goes away with the object. Its default name says nothing of its format.
class DataFile {
 public:
  explicit DataFile(std::string_view bytes, std::string_view name = "data")
      : path_(folder_.write(name, bytes)) {}
  operator const std::string&() const { return path_; }  // NOLINT(google-explicit-constructor)

 private:
  TemporaryFolder folder_;
  std::string path_;
};

class Pipe {
 public:
  Pipe() { BOOST_REQUIRE(pipe(ends_.data()) == 0); }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    finish();
    close(ends_[0]);
  }

  std::string path() const { return fmt::format("/dev/fd/{}", ends_[0]); }
  void send(std::string_view bytes) const {
    BOOST_REQUIRE(write(ends_[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  }
  void finish() {
    if (ends_[1] >= 0) close(ends_[1]);
    ends_[1] = -1;
  }

 private:
  std::array<int, 2> ends_{};
};

/// "label:text|label:text|"
inline std::string listed(const std::vector<datasets::TextExample>& examples) {
  std::string list;
  for (const auto& example : examples) list += example.labels.at(0) + ':' + example.text + '|';
  return list;
}

/// "word/TAG word/TAG |word/TAG |"
inline std::string listed(const std::vector<datasets::TaggedSentence>& sentences) {
  std::string list;
  for (const auto& sentence : sentences) {
    for (std::size_t i = 0; i < sentence.tokens.size(); ++i)
      list += sentence.tokens[i] + '/' + sentence.tags.at(i) + ' ';
    list += '|';
  }
  return list;
}

/// The examples in `bytes`, listed; or the message with which they are refused.
inline std::string texts_in(std::string_view bytes, const datasets::ReadOptions& options = {}) {
  try {
    return listed(datasets::read_labelled(DataFile(bytes), options).examples);
  } catch (const Error& error) {
    return error.what();
  }
}

inline std::string sentences_in(std::string_view bytes, const datasets::ReadOptions& options = {}) {
  try {
    return listed(datasets::read_tagged(DataFile(bytes), options).examples);
  } catch (const Error& error) {
    return error.what();
  }
}

inline std::string repeated(std::string_view piece, std::size_t times) {
  std::string text(piece);
  while (text.size() < piece.size() * times) text += text;
  text.resize(piece.size() * times);
  return text;
}

inline std::string gzipped(std::string text) {
  z_stream stream{};
  BOOST_REQUIRE(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  BOOST_REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

/// `format` and `filter` are libarchive's names.
inline std::string archived(const std::map<std::string, std::string>& files, const char* format = "zip",
                            const char* filter = nullptr) {
  std::string bytes(1U << 20U, '\0');
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  BOOST_REQUIRE(archive_write_free(writer) == ARCHIVE_OK);
  return bytes.substr(0, size);
}

/// A workbook whose second sheet, "Data", holds `cells`: the XML of its rows. The first is hidden.
inline std::string workbook_of(const std::string& cells, const std::string& shared_strings = {}) {
  return archived(
      {{"xl/workbook.xml",
        R"(<workbook><sheets><sheet name="Old" state="hidden" r:id="a"/><sheet name="Data" r:id="b"/></sheets></workbook>)"},
       {"xl/_rels/workbook.xml.rels",
        R"(<Relationships><Relationship Id="a" Target="old.xml"/><Relationship Id="b" Target="/xl/new.xml"/>
                                         <Relationship Id="c" Type="x/sharedStrings" Target="strings.xml"/></Relationships>)"},
       {"xl/old.xml", "<worksheet><row><c><v>7</v></c><c t='str'><v>an old text</v></c></row></worksheet>"},
       {"xl/new.xml", "<x:worksheet>" + cells + "</x:worksheet>"},
       {"xl/strings.xml", "<sst>" + shared_strings + "</sst>"}});
}

inline std::string workbook(const std::vector<std::vector<std::string>>& rows) {
  std::string xml;
  for (const auto& row : rows) {
    xml += "<x:row>";
    for (const std::string& cell : row)
      xml += "<x:c t='inlineStr'><x:is><x:t>" + cell + "</x:t></x:is></x:c>";
    xml += "</x:row>";
  }
  return workbook_of(xml);
}

inline std::string encoded(std::string text, const char* encoding) {
  std::string bytes(4 * text.size() + 4, '\0');
  char* from = text.data();
  char* to = bytes.data();
  std::size_t left = text.size();
  std::size_t room = bytes.size();
  iconv_t converter = iconv_open(encoding, "UTF-8");
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  BOOST_REQUIRE(left == 0);
  bytes.resize(bytes.size() - room);
  return bytes;
}

/// A row of CoNLL-U.
inline std::string conllu_row(std::string_view id, std::string_view word, std::string_view upos = "_",
                              std::string_view xpos = "_", std::string_view feats = "_") {
  return fmt::format("{}\t{}\t_\t{}\t{}\t{}\t_\t_\t_\t_\n", id, word, upos, xpos, feats);
}

inline void check_says(const std::string& message, std::string_view part) {
  BOOST_CHECK_MESSAGE(contains(message, part), '"' << message.substr(0, 400) << "\" lacks \"" << part << '"');
}

}  // namespace heed::test
