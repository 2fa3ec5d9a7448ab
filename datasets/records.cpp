#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/records.hpp>
#include <utility>

namespace heed::datasets::detail {

class RecordStream::State {
 public:
  State(const std::string& path, const ReadOptions& options) {
    try {
      if (!files::is_folder(path)) open(std::make_unique<files::ByteSource>(path), options);
    } catch (const files::SeveralFiles& archive) {
      open_folder(path, options, archive.members.get());
    }
    if (!parser) open_folder(path, options, nullptr);
  }

  void open(std::unique_ptr<files::ByteSource> source, const ReadOptions& options) {
    const std::string name = files::fold(source->name());
    input = std::make_unique<files::OpenFile>(std::move(source), options, files::Goal::records);
    Format format = options.format == Format::automatic ? files::format_by_extension(name) : options.format;
    if (name.ends_with(".zip") || name.ends_with(".tgz") ||
        name.substr(name.rfind('/') + 1).find(".tar") != std::string::npos) {
      input->peek();
      if (options.format == Format::automatic)
        format = std::max(format, files::format_by_extension(input->decoder().member()));
    } else if (format == Format::text) {
      input->keep_line_numbers();
    }
    parser = files::make_parser(*input, format);
  }

  void open_folder(const std::string& path, const ReadOptions& options, files::Members* archive) {
    const Dataset<TextExample> texts = files::read_every_file(path, options, archive);
    std::string csv = "file,text\n";
    for (const TextExample& file : texts)
      csv += files::added_cell(file.labels[0], {}) + ',' + files::added_cell(file.text, {}) + '\n';
    open(std::make_unique<files::ByteSource>(path, std::move(csv)),
         {.format = Format::csv, .text_column = "text"});
    input->summary.skipped = texts.summary.skipped;
  }

  /// Parses the next record into `ahead`, unless it is there already. False if that would mean waiting.
  bool fetch(bool may_wait) {
    if (ahead || failure) return true;
    input->may_wait = may_wait;
    try {
      ahead = parser->next();
      if (input->is_workbook() && input->summary.format == Format::text)
        input->fail("is a workbook; say so with --format xlsx");
    } catch (const files::WouldWait&) {
      return false;
    } catch (const Error&) {
      failure = std::current_exception();  // kept for next(), so that the records before it get their answers
    }
    return true;
  }

  std::unique_ptr<files::OpenFile> input;
  std::unique_ptr<files::FormatReader> parser;
  std::optional<files::Entry> ahead;
  std::exception_ptr failure;
};

RecordStream::RecordStream(const std::string& path, const ReadOptions& options)
    : state_(std::make_unique<State>(path, options)) {}
RecordStream::RecordStream(RecordStream&&) noexcept = default;
RecordStream& RecordStream::operator=(RecordStream&&) noexcept = default;
RecordStream::~RecordStream() = default;

std::optional<SourceRecord> RecordStream::next() {
  state_->fetch(true);
  if (state_->failure) std::rethrow_exception(std::exchange(state_->failure, nullptr));
  std::optional<files::Entry> entry = std::exchange(state_->ahead, std::nullopt);
  if (!entry) return std::nullopt;
  SourceRecord& record = *entry;
  state_->input->check_text(record.text, record.line);
  if (record.text.empty()) record.text = files::join(record.tokens, " ");
  if (!record.text.empty()) ++state_->input->summary.examples;
  state_->input->summary.tokens += record.tokens.size();
  return std::move(record);
}

bool RecordStream::ready() {
  return state_->fetch(false);
}

ReadSummary RecordStream::summary() const {
  return state_->input->report();
}

Format RecordStream::format() const {
  return state_->input->summary.format;
}

bool RecordStream::takes_tags() const {
  return state_->parser->takes_tags();
}

std::string RecordStream::with_tags(const SourceRecord& record, const std::vector<std::string>& tags) const {
  return state_->parser->with_tags(record, tags);
}

std::string RecordStream::header(const std::vector<std::string>& names) const {
  const bool comes_back = takes_tags() || format() == Format::csv || format() == Format::tsv;
  if (format() == Format::conllu) state_->fetch(true);
  const bool is_marked = comes_back && format() != Format::jsonl && state_->input->decoder().marked();
  return std::string(is_marked ? files::byte_order_mark : "") + state_->parser->header(names);
}

std::string RecordStream::with_fields(const SourceRecord& record, const std::vector<Field>& fields) const {
  return state_->parser->with_fields(record, fields);
}

}  // namespace heed::datasets::detail
