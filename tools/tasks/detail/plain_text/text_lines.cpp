#include <heed/tasks/detail/plain_text/text_files.hpp>
#include <heed/tasks/detail/plain_text/text_lines.hpp>
#include <heed/tasks/detail/privacy/rare_words.hpp>

namespace heed::tasks::detail {

bool TextLines::next(std::string& line) {
  while (!reader_ || !reader_->next(line)) {
    if (opened_ == files_.size()) return false;
    refuse_structured(files_[opened_]);
    reader_.emplace(files_[opened_++], encoding_);
  }
  return true;
}

std::string TextLines::name() const {
  if (files_.empty()) return "an empty list of files";
  return files_.size() == 1 ? files_[0] : fmt::format("{} and {} more", files_[0], files_.size() - 1);
}

TextSurvey survey_of(const std::vector<std::string>& files, const std::string& encoding) {
  std::ranges::for_each(files, refuse_pipe);
  TextLines lines(files, encoding);
  TextSurvey survey;
  for (std::string line; lines.next(line);) {
    if (line.find_first_not_of(" \t") != std::string::npos) survey.bytes += std::ssize(line);
    survey.fingerprint = fnv1a("\n", fnv1a(line, survey.fingerprint));
  }
  if (survey.bytes == 0) throw Error("{}: there is no text to learn from", lines.name());
  return survey;
}

std::function<bool(std::string&)> lines_for_vocabulary(const std::function<TextLines()>& read, Index size,
                                                       std::string (*spelled)(std::string_view)) {
  const auto rare = std::make_shared<RareWords>();
  TextLines first = read();
  for (std::string line; first.next(line);) rare->count(spelled(line));
  return [=, again = std::make_shared<TextLines>(read())](std::string& line) {
    if (!again->next(line)) return false;
    line = rare->cut(spelled(line), size);
    return true;
  };
}

}  // namespace heed::tasks::detail
