#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/detect.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/records.hpp>
#include <utility>

namespace heed::datasets {

class RecordReader::State {
 public:
  State(const std::string& path, const ReadOptions& options)
      : input(path, options, files::Goal::records),
        parser(files::make_parser(
            input, options.format == Format::automatic ? files::format_by_extension(path) : options.format)) {
  }

  /// Parses the next record into `ahead`, unless it is there already. False if that would mean waiting.
  bool fetch(bool may_wait) {
    if (ahead || failure) return true;
    input.may_wait = may_wait;
    try {
      ahead = parser->next();
    } catch (const files::WouldWait&) {
      return false;
    } catch (const Error&) {
      failure = std::current_exception();  // kept for next(), so that the records before it get their answers
    }
    return true;
  }

  files::Input input;
  std::unique_ptr<files::Parser> parser;
  std::optional<files::Entry> ahead;
  std::exception_ptr failure;
};

RecordReader::RecordReader(const std::string& path, const ReadOptions& options)
    : state_(std::make_unique<State>(path, options)) {}
RecordReader::RecordReader(RecordReader&&) noexcept = default;
RecordReader& RecordReader::operator=(RecordReader&&) noexcept = default;
RecordReader::~RecordReader() = default;

std::optional<Record> RecordReader::next() {
  state_->fetch(true);
  if (state_->failure) std::rethrow_exception(std::exchange(state_->failure, nullptr));
  std::optional<files::Entry> entry = std::exchange(state_->ahead, std::nullopt);
  if (!entry) return std::nullopt;
  Record& record = *entry;
  if (record.text.size() > limits::tokens) {
    state_->input.check_tokens(files::split_words(record.text).size(), record.line);
  }
  if (record.text.empty()) record.text = files::join(record.tokens, " ");
  if (!record.text.empty()) ++state_->input.summary.examples;
  state_->input.summary.tokens += record.tokens.size();
  return std::move(record);
}

bool RecordReader::ready() {
  return state_->fetch(false);
}

ReadSummary RecordReader::summary() const {
  return state_->input.report();
}

Format RecordReader::format() const {
  return state_->input.summary.format;
}

std::string RecordReader::with_tags(const Record& record, const std::vector<std::string>& tags) const {
  return state_->parser->with_tags(record, tags);
}

std::string RecordReader::header(const std::vector<std::string>& names) const {
  return state_->parser->header(names);
}

std::string RecordReader::with_fields(const Record& record, const std::vector<Field>& fields) const {
  return state_->parser->with_fields(record, fields);
}

}  // namespace heed::datasets
