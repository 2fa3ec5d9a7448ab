#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/formats/rows.hpp>
#include <heed/datasets/records.hpp>

namespace heed::datasets::detail {

class RecordStream::State {
 public:
  State(const std::string& path, const ReadOptions& options) {
    try {
      if (!files::is_folder(path)) open(std::make_unique<files::ByteSource>(path), options);
    } catch (const files::SeveralFiles& archive) {
      open_folder(path, options, archive.members.get());
    }
    if (!reader) open_folder(path, options, nullptr);
  }

  void open(std::unique_ptr<files::ByteSource> source, const ReadOptions& options) {
    const std::string name = files::fold(source->name());
    file = std::make_unique<files::OpenFile>(std::move(source), options, files::Goal::records);
    Format format = options.format == Format::automatic ? files::format_by_extension(name) : options.format;
    if (name.ends_with(".zip") || name.ends_with(".tgz") ||
        name.substr(name.rfind('/') + 1).find(".tar") != std::string::npos) {
      file->peek();
      if (options.format == Format::automatic)
        format = std::max(format, files::format_by_extension(file->decoder().member()));
    } else if (format == Format::text) {
      file->keep_line_numbers();
    }
    reader = files::make_reader(*file, format);
  }

  void open_folder(const std::string& path, const ReadOptions& options, files::Members* archive) {
    const Dataset<TextExample> texts = files::read_every_file(path, options, archive);
    std::string csv = "file,text\n";
    for (const TextExample& example : texts)
      csv += files::added_cell(example.labels[0], {}) + ',' + files::added_cell(example.text, {}) + '\n';
    open(std::make_unique<files::ByteSource>(path, std::move(csv)),
         {.format = Format::csv, .text_column = "text"});
    file->summary.skipped = texts.summary.skipped;
  }

  /// Parses the next record into `ahead`, unless it is there already. False if that would mean waiting.
  bool fetch(bool may_wait) {
    if (ahead || failure) return true;
    file->may_wait = may_wait;
    try {
      ahead = reader->next();
      if (file->is_workbook() && file->summary.format == Format::text)
        file->fail("is a workbook; say so with --format xlsx");
    } catch (const files::WouldWait&) {
      return false;
    } catch (const Error&) {
      failure = std::current_exception();  // kept for next(), so that the records before it get their answers
    }
    return true;
  }

  std::unique_ptr<files::OpenFile> file;
  std::unique_ptr<files::FormatReader> reader;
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
  state_->file->check_text(record.text, record.line);
  if (record.text.empty()) record.text = files::join(record.tokens, " ");
  if (!record.text.empty()) ++state_->file->summary.examples;
  state_->file->summary.tokens += record.tokens.size();
  return std::move(record);
}

bool RecordStream::ready() {
  return state_->fetch(false);
}

ReadSummary RecordStream::summary() const {
  return state_->file->report();
}

Format RecordStream::format() const {
  return state_->file->summary.format;
}

bool RecordStream::takes_tags() const {
  return state_->reader->takes_tags();
}

std::string RecordStream::with_tags(const SourceRecord& record, const std::vector<std::string>& tags) const {
  return state_->reader->with_tags(record, tags);
}

std::string RecordStream::header(const std::vector<std::string>& names) const {
  const bool comes_back = takes_tags() || format() == Format::csv || format() == Format::tsv;
  if (format() == Format::conllu) state_->fetch(true);
  const bool writes_mark =
      comes_back && format() != Format::jsonl && state_->file->decoder().has_byte_order_mark();
  return std::string(writes_mark ? files::byte_order_mark : "") + state_->reader->header(names);
}

std::string RecordStream::with_fields(const SourceRecord& record, const std::vector<Field>& fields) const {
  return state_->reader->with_fields(record, fields);
}

}  // namespace heed::datasets::detail
