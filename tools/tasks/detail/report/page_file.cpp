#include <cerrno>
#include <filesystem>
#include <fstream>
#include <heed/core/detail/atomic_file.hpp>
#include <heed/tasks/detail/report/html.hpp>
#include <heed/tasks/report.hpp>

namespace heed::tasks {
namespace {

/// Whether the file is a page, empty or missing. Every release starts its pages in the same way.
bool holds_page(const std::string& file) {
  const std::string page = detail::html::document("", "", "");
  const std::string_view wanted = std::string_view(page).substr(0, page.find("<meta name"));
  std::string start(wanted.size(), '\0');
  return std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)).gcount() == 0 ||
         start == wanted;
}

void put_page(const std::string& file, std::string_view page, bool is_trial) try {
  if (std::error_code unknown; std::filesystem::is_other(file, unknown)) {
    // A pipe or a device has no old page to lose, and a trial would end a pipe's reader.
    if (is_trial || std::ofstream(file, std::ios::binary) << page << std::flush) return;
    throw Error(std::generic_category().message(errno));
  }
  if (!holds_page(file))
    throw Error("this file is no page of Heed's, so it is not replaced; choose another name");
  heed::detail::AtomicFile output(file);
  output.write(page);
  if (!is_trial) output.commit();
} catch (const Error& error) {
  throw Error("{}: cannot write the page: {}", file, error.what());
}

}  // namespace

void write_page(const std::string& file, std::string_view page) {
  put_page(file, page, false);
}

void detail::check_page(const std::string& file) {
  put_page(file, "x", true);  // a full disk may still have room for an empty file
}

}  // namespace heed::tasks
