#include <heed/tasks/read_model.hpp>

namespace heed::tasks {

Archive read_model(const std::string& path) {
  return read_archive(path);
}

}  // namespace heed::tasks
