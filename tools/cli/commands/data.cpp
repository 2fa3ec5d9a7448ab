#include "../tasks/task.hpp"
#include "command.hpp"

namespace heed::cli {

Command data_command(Request& request) {
  return {
      .name = "data",
      .summary = "Show how a data file is read: a summary, and each example as a line of JSON",
      .examples = {"heed data classifier reviews.csv | head"},
      .flags = Flags{task_flag(request),
                     {"file", &request.data.file, "A file, a folder, or - for standard input", "FILE", true},
                     target_flag(request),
                     multi_label_flag(request)} +
               request.reading.flags(),
      .run = [&](const Arguments& arguments) { task_asked_for(request, arguments).data(request); }};
}

}  // namespace heed::cli
