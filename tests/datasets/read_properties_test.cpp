#include <heed/core/random.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(reading_what_was_written)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

using Pieces = std::vector<std::string>;

/// Makes up data, and writes it in a style chosen at random.
class Writer {
 public:
  explicit Writer(std::uint64_t seed) : random_(seed) {}

  bool chance() { return random_.below(2) == 0; }
  Index between(Index low, Index high) { return low + random_.below(high - low + 1); }
  std::string pick(const Pieces& pieces) { return pieces[random_.below(std::ssize(pieces))]; }

  /// Made of what some format gives a meaning to.
  std::string word() {
    std::string word;
    for (Index n = between(1, 3); n > 0; --n) {
      word +=
          pick({"film", "text", "7", "é", "好吃", "😀", "\"", ",", ";", "#", "/", "\\", "_", "'", "{", "="});
    }
    return word;
  }

  std::string text(const Pieces& spaces) {
    std::string text = word();
    for (Index n = between(2, 8); n > 0; --n) text += pick(spaces) + word();
    return text;
  }

  /// `lines` as some system would store them.
  std::string stored(const Pieces& lines) {
    const std::string line_end = pick({"\n", "\r\n", "\r"});
    const std::string encoding = pick({"UTF-8", "UTF-8", "UTF-16LE", "UTF-16BE", "GB18030"});
    std::string text = encoding != "UTF-8" || chance() ? "\uFEFF" : "";
    for (const std::string& line : lines) text += line + line_end;
    if (chance()) text.resize(text.size() - line_end.size());
    const std::string bytes = encoded(text, encoding.c_str());
    return chance() ? gzipped(bytes) : bytes;
  }

 private:
  Random random_;
};

std::string csv_cell(const std::string& text, const std::string& delimiter, bool always_quoted) {
  if (!always_quoted && text.find_first_of(delimiter + "\"\n") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell += c == '"' ? std::string("\"\"") : std::string(1, c);
  return cell + '"';
}

BOOST_AUTO_TEST_CASE(tables) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Writer writer(seed);
    const std::string delimiter = writer.pick({",", ";", "\t"});
    const bool label_first = writer.chance();
    const bool always_quoted = writer.chance();
    const bool raw = delimiter == "\t" && writer.chance();
    const Pieces labels = writer.chance() ? Pieces{"0", "1"} : Pieces{"good", "not good"};
    const auto row = [&](const std::string& label, const std::string& text) {
      const std::string cell = raw ? text : csv_cell(text, delimiter, always_quoted);
      return fmt::format("{}{}{}", label_first ? label : cell, delimiter, label_first ? cell : label);
    };
    Pieces lines;
    if (writer.chance()) lines = {"Some reviews", ""};
    if (writer.chance()) lines.push_back(row("Label", "Text"));
    std::vector<TextExample> examples;
    for (Index n = writer.between(8, 30); n > 0; --n) {
      examples.push_back(
          {.text = writer.text(raw ? Pieces{" "} : Pieces{" ", " ", "\n"}), .labels = {labels[n % 2]}});
      lines.push_back(row(examples.back().labels[0], examples.back().text));
      if (writer.between(0, 9) == 0) lines.emplace_back();
    }
    BOOST_TEST_INFO("seed " << seed);
    BOOST_TEST(texts_in(writer.stored(lines)) == listed(examples));
  }
}

BOOST_AUTO_TEST_CASE(labelled_lines) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Writer writer(seed);
    Pieces lines;
    std::vector<TextExample> examples;
    for (Index n = writer.between(8, 30); n > 0; --n) {
      const std::string text = writer.text({" "});
      const std::string label = writer.pick({"pos", "neg"});
      examples.push_back({.text = text, .labels = {label}});
      std::string json;
      for (const char c : text) json += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
      const Pieces forms{fmt::format("{} {}", label, text), fmt::format("__label__{} {}", label, text),
                         fmt::format(R"({{"y": "{}", "x": "{}"}})", label, json)};
      lines.push_back(forms[seed % 3]);
    }
    BOOST_TEST_INFO("seed " << seed);
    BOOST_TEST(texts_in(writer.stored(lines)) == listed(examples));
  }
}

BOOST_AUTO_TEST_CASE(tagged_sentences) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Writer writer(seed);
    Pieces lines;
    std::vector<TaggedSentence> sentences(writer.between(3, 10));
    for (TaggedSentence& sentence : sentences) {
      std::string word_tag_line;
      for (Index id = 1, length = writer.between(1, 8); id <= length; ++id) {
        const std::string& token = sentence.tokens.emplace_back(writer.word());
        const std::string& tag = sentence.tags.emplace_back(writer.pick({"O", "B-place", "I-place", "NOUN"}));
        word_tag_line += fmt::format("{}/{} ", token, tag);
        const Pieces forms{fmt::format("{}\t{}\t_\t{}\t_\t_\t0\troot\t_\t_", id, token, tag),
                           fmt::format("{}\t{}", token, tag), fmt::format("{} NN {}", token, tag)};
        if (seed % 4 < 3) lines.push_back(forms[seed % 4]);
      }
      lines.push_back(seed % 4 < 3 ? writer.pick({"", "\t", " "}) : word_tag_line);
    }
    BOOST_TEST_INFO("seed " << seed);
    BOOST_TEST(sentences_in(writer.stored(lines)) == listed(sentences));
  }
}

BOOST_AUTO_TEST_SUITE_END()
