// libFuzzer targets for the readers; tests/fuzz/run builds and runs them. HEED_FUZZ_TARGET names the target:
// a format, "auto" for detection, or one of `other_targets`. Any input may be refused with a
// heed::Error. None may crash, hang, or be accepted and break a promise that the headers make.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/datasets/detail/formats/value.hpp>
#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>
#include <heed/datasets/idx.hpp>
#include <heed/datasets/numeric_table.hpp>
#include <heed/datasets/pairs.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <heed/datasets/records.hpp>
#include <heed/datasets/word_vectors.hpp>

#include "../../tools/cli/arguments/parser.hpp"

namespace {

using namespace heed::datasets;

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

void require_text(std::string_view text) {
  require(!text.empty(), "tokens, texts and labels are not empty");
  require(files::find_invalid_utf8(text) == std::string_view::npos, "what is read is valid UTF-8");
}

/// A path at which `bytes` can be read, until the next call with the same `slot`.
std::string in_memory_file(std::string_view bytes, std::size_t slot = 0) {
  static const std::array slots{memfd_create("input", 0), memfd_create("sources", 0),
                                memfd_create("targets", 0)};
  const int file = slots.at(slot);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input is stored");
  return "/proc/self/fd/" + std::to_string(file);
}

ReadOptions options_from(unsigned bits, Format format) {
  const auto bit = [&](unsigned n) { return ((bits >> n) & 1U) != 0; };
  const std::array<const char*, 4> columns{"", "1", "2", "text"};
  ReadOptions options{
      .format = format, .skip_invalid = bit(0), .tree_classes = bit(1) ? 2 : 5, .all_phrases = bit(2)};
  options.keep_words = bit(2);
  if (bit(3)) return options;
  options.text_column = columns[(bits >> 4U) & 3U];
  options.label_column = options.tag_column = columns[(bits >> 6U) & 3U];
  if (bit(1)) options.header = bit(2);
  return options;
}

void fuzz_lines(const std::string& path, unsigned bits) {
  const std::array<const char*, 8> encodings{"", "", "", "", "utf-8", "utf-16", "gb18030", "cp1252"};
  heed::datasets::detail::LineStream reader(path, encodings[bits & 7U]);
  for (std::string line;;) {
    require(reader.ready(), "a file is always ready");
    try {
      if (!reader.next(line)) return;
      require(line.find_first_of("\r\n") == std::string::npos, "a line holds no line end");
      require_text(line + '\n');
    } catch (const heed::datasets::detail::EncodingError&) {
      continue;
    }
  }
}

void fuzz_tagged(const std::string& path, const ReadOptions& options) {
  const auto data = read_tagged(path, options);
  std::size_t tokens = 0;
  for (const TaggedSentence& sentence : data.examples) {
    require(!sentence.tokens.empty() && sentence.tags.size() == sentence.tokens.size(),
            "a token has one tag");
    require(sentence.fine_tags.empty() || sentence.fine_tags.size() == sentence.tokens.size(),
            "and one fine tag");
    for (const std::string& token : sentence.tokens) require_text(token);
    for (const std::string& tag : sentence.tags) require_text(tag);
    tokens += sentence.tokens.size();
  }
  require(data.summary.tokens == tokens, "the summary counts every token");
  require_text(to_string(data.summary));
}

void fuzz_labelled(const std::string& path, const ReadOptions& options) {
  const auto data = read_labelled(path, options);
  std::map<std::string, std::size_t> labels;
  for (const TextExample& example : data.examples) {
    require_text(example.text);
    require_text(example.labels.at(0));
    ++labels[example.labels.at(0)];
  }
  require(data.summary.labels == labels, "the summary counts every label");
  require_text(to_string(data.summary));
}

void fuzz_records(const std::string& path, const ReadOptions& options) {
  heed::datasets::detail::RecordStream reader(path, options);
  const Format format = reader.format();
  require_text(reader.header({"label"}) + '\n');
  while (const auto record = reader.next()) {
    std::string written = record->source;
    try {
      if (reader.takes_tags()) {
        written = reader.with_tags(*record, std::vector<std::string>(record->tokens.size(), "TAG"));
      } else if (format == Format::csv || format == Format::tsv || format == Format::jsonl) {
        written = reader.with_fields(*record, {{"label", "a, \"b\""}});
      }
    } catch (const heed::Error& error) {
      require(false, error.what());
    }
    require_text(written);
    require(written.ends_with('\n'), "records are written as whole lines");
  }
}

void require_pairs(const Dataset<TextPair>& data) {
  for (const auto& [source, target] : data.examples) {
    require_text(source);
    require_text(target);
  }
  require(data.summary.examples == data.examples.size(), "the summary counts every pair");
  require_text(to_string(data.summary));
}

void fuzz_pairs(const std::string& path, unsigned bits) {
  require_pairs(read_pairs(path, options_from(bits, (bits & 4U) != 0 ? Format::csv : Format::automatic)));
}

/// The two files are the halves of the input, or twice the whole.
void fuzz_aligned(const std::string& path, unsigned bits) {
  const std::string text = heed::detail::read_small_file(path);
  const std::size_t half = text.size() / 2;
  const bool halves = (bits & 2U) != 0;
  require_pairs(read_aligned(in_memory_file(halves ? text.substr(0, half) : text, 1),
                             in_memory_file(halves ? text.substr(half) : text, 2),
                             {.skip_invalid = (bits & 1U) != 0}));
}

void fuzz_word_vectors(const std::string& path, unsigned bits) {
  const auto keep = [&](std::string_view /*word*/, heed::Index row) {
    return ((bits >> (row % 8)) & 1U) == 0;
  };
  const WordVectors vectors = read_word_vectors(path, {.keep = keep});
  require(vectors.values.rank() == 2 && vectors.values.shape()[0] == std::ssize(vectors.words),
          "a word has a row");
  for (const std::string& word : vectors.words) require_text(word);
  for (const float value : vectors.values.values()) require(std::isfinite(value), "numbers are finite");
}

void fuzz_numeric_table(const std::string& path, unsigned bits) {
  NumericTableOptions options{.missing = static_cast<MissingCells>(bits & 3U),
                              .drop_duplicates = (bits & 4U) != 0,
                              .delimiter = std::array{'\0', '\0', ';', ' '}[(bits >> 3U) & 3U],
                              .decimal_mark = (bits & 32U) != 0 ? ',' : '\0'};
  if ((bits & 64U) != 0) options.columns = {"2", "1"};
  if ((bits & 128U) != 0) options.header = false;
  const NumericTable table = read_numeric_table(path, options);
  require(table.values.rank() == 2 && table.values.shape()[1] == std::ssize(table.names),
          "a column has a name");
  for (const float value : table.values.values()) {
    require(std::isfinite(value) || options.missing == MissingCells::nan, "numbers are finite");
  }
}

void fuzz_idx(const std::string& path, unsigned /*bits*/) {
  require(read_idx(path).clone().defined(), "there is a tensor");
}

void fuzz_archive(const std::string& path, unsigned /*bits*/) {
  for (const auto& [name, bytes] : files::unpack(path))
    require(!name.starts_with('/'), "a member's path is relative");
}

/// The input is the parts of a workbook, with form feeds between: zip's checksums would stop every mutation.
void fuzz_workbook(const std::string& path, unsigned bits) {
  files::ByteSource source(path);
  const std::string bytes = source.read_all();
  files::Views parts = files::split_at(bytes, '\f');
  parts.resize(5);
  const files::Members members{{"xl/workbook.xml", std::string(parts[0])},
                               {"xl/_rels/workbook.xml.rels", std::string(parts[1])},
                               {"xl/strings.xml", std::string(parts[2])},
                               {"xl/styles.xml", std::string(parts[4])},
                               {"xl/sheet.xml", std::string(parts[3])}};
  require_text(files::read_sheet(members, std::array{"", "1", "", "Data"}[bits & 3U], source).csv);
}

void require_texts(const files::Value& value) {
  require_text(value.name + value.text + '\n');
  for (const files::Value& item : value.items) require_texts(item);
}

void fuzz_value(const std::string& path, unsigned /*bits*/) {
  const files::ParsedValue parsed = files::parse_value(heed::detail::read_small_file(path));
  if (parsed.fault.empty()) require_texts(parsed.value);
}

void fuzz_safetensors(const std::string& path, unsigned /*bits*/) {
  std::size_t values = 0;
  for (const auto& [name, tensor] : heed::read_safetensors(path).tensors)
    values += tensor.clone().values().size();
  require(2 * values <= std::filesystem::file_size(path), "every value has bytes of its own in the file");
}

void fuzz_word_piece(const std::string& path, unsigned bits) {
  const std::string text = heed::detail::read_small_file(path);
  const heed::datasets::detail::WordPieceOptions options{(bits & 1U) != 0, (bits & 2U) != 0,
                                                         (bits & 4U) != 0};
  for (const std::string& word :
       PretrainedTokenizer({"[UNK]", "[CLS]", "[SEP]", "[MASK]"}, options).encode_and_group(text).words) {
    require(!word.empty() && text.find(word) != std::string::npos, "a word is part of the text");
  }
}

void fuzz_normalisation(const std::string& path, unsigned bits) {
  const std::string text = heed::detail::read_small_file(path);
  const auto normal =
      detail::normalised(text, (bits & 1U) != 0 ? detail::Markup::stripped : detail::Markup::kept);
  if (!normal) return;
  require(normal->origins.size() == normal->text.size(), "each byte has an origin");
  require(std::ranges::is_sorted(normal->origins), "the origins are in order");
  require(normal->origins.empty() || normal->origins.back().second <= text.size(),
          "the origins are in the text");
}

void fuzz_config(const std::string& path, unsigned /*bits*/) {
  const heed::cli::Command command{
      .name = "train",
      .summary = "",
      .examples = {},
      .flags = {{.name = "--epochs", .target = {}, .help = ""}, {.name = "--out", .target = {}, .help = ""}},
      .run = {}};
  heed::cli::Command other = command;
  other.name = "eval";
  other.flags.front().name = "--top";
  const heed::cli::Arguments arguments = heed::cli::read_config(path, command, {command, other});
  require(arguments.size() <= command.flags.size(), "no flag is set twice");
  for (const heed::cli::Argument& argument : arguments) require_text(argument.text + '\n');
}

const std::map<std::string_view, void (*)(const std::string&, unsigned)> other_targets{
    {"lines", fuzz_lines},
    {"numeric-table", fuzz_numeric_table},
    {"idx", fuzz_idx},
    {"archive", fuzz_archive},
    {"workbook", fuzz_workbook},
    {"value", fuzz_value},
    {"safetensors", fuzz_safetensors},
    {"word-piece", fuzz_word_piece},
    {"normalisation", fuzz_normalisation},
    {"pairs", fuzz_pairs},
    {"aligned", fuzz_aligned},
    {"word-vectors", fuzz_word_vectors},
    {"config", fuzz_config}};

}  // namespace

/// The last byte chooses the options, so that a seed is an ordinary file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* target = std::getenv("HEED_FUZZ_TARGET");
  require(target != nullptr, "HEED_FUZZ_TARGET is set");
  if (size == 0) return 0;
  const std::string path = in_memory_file({reinterpret_cast<const char*>(data), size - 1});
  const unsigned bits = data[size - 1];
  const auto attempt = [&](auto fuzz, const auto& setting) {
    try {
      fuzz(path, setting);
    } catch (const heed::Error& error) {
      require(std::string_view(error.what()).find('\n') == std::string_view::npos, "a message is one line");
    }
  };
  if (other_targets.contains(target)) {
    attempt(other_targets.at(target), bits);
    return 0;
  }
  const ReadOptions options = options_from(bits, heed::datasets::detail::format_named(target));
  attempt(fuzz_tagged, options);
  attempt(fuzz_labelled, options);
  attempt(fuzz_records, options);
  return 0;
}
