#include "options.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <filesystem>
#include <heed/tasks/model_files.hpp>

namespace heed::cli {

void check_output_is_elsewhere(const std::string& input) {
  struct stat from{};
  struct stat to{};
  const bool is_known = (input == "-" ? fstat(STDIN_FILENO, &from) : stat(input.c_str(), &from)) == 0 &&
                        fstat(STDOUT_FILENO, &to) == 0;
  if (is_known && S_ISREG(to.st_mode) && from.st_dev == to.st_dev && from.st_ino == to.st_ino)
    throw UsageError("the output goes into the input file{}; send it to another",
                     input == "-" ? "" : ' ' + input);
}

void check_not_an_input(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    Names files = tasks::detail::model_files_in(input);  // if it is a model's folder
    files.push_back(input);
    for (const auto& file : files) {
      if (std::error_code missing; std::filesystem::equivalent(output, file, missing))
        throw UsageError("writing {} would replace the input {}", output, file);
    }
  }
}

void check_is_new(const std::string& file, bool overwrite) {
  if (std::error_code unknown; !overwrite && std::filesystem::exists(file, unknown))
    throw Error("{}: it exists already; --overwrite replaces it", file);
}

}  // namespace heed::cli
