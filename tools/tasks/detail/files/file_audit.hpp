#pragma once

#include <heed/tasks/audit.hpp>
#include <heed/tasks/detail/files/reading.hpp>

namespace heed::tasks::detail {

/// An audit whose suspects and conflicts have line numbers; or for a folder, indices into `files` from 1.
struct FileAudit : Audit {
  datasets::ReadSummary summary;
  Names files;

  std::string location(std::size_t line) const;
};

int folds_of(const Request& request);
void write_audit(const Request& request, const FileAudit& audit);

/// Writes the `tasks::audit` of the examples, for a `target` if they are texts. Texts that have a file each
/// are numbered first.
template <class Example>
void audit_file(const Request& request, datasets::Dataset<Example> data, auto... target) {
  announce(request, data.summary);
  Names files;
  if constexpr (requires { data.examples[0].file; }) {
    for (Example& example : data.examples) {
      if (example.file.empty()) continue;
      files.push_back(example.file);
      example.line = files.size();
    }
  }
  FileAudit audit{tasks::audit(data.examples, target..., folds_of(request), training_options(request)),
                  std::move(data.summary), std::move(files)};
  for (auto& group : audit.conflicts) {
    for (std::size_t& index : group) index = data.examples[index].line;
  }
  write_audit(request, audit);
}

}  // namespace heed::tasks::detail
