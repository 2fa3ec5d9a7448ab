#pragma once

#include <filesystem>
#include <string>

namespace heed::tasks::detail {

/// Replaces the model in a folder whole. The new files are written to a hidden folder inside it, so a full
/// disk leaves the old model as it was. Other files, such as a README, stay.
class StagedFolder {
 public:
  /// Creates the folder if need be.
  explicit StagedFolder(const std::string& folder);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  /// Where to write.
  std::string path() const { return work_ / "new"; }
  /// The old weights go first and the new ones come last, so that no mixture can ever be loaded.
  void commit();

 private:
  std::filesystem::path folder_;
  std::filesystem::path work_;
};

}  // namespace heed::tasks::detail
