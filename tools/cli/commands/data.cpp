#include "../arguments/options.hpp"

namespace heed::cli {

Command data_command(Options& given) {
  return {.name = "data",
          .summary = "Show how a data file is read: a summary, and each example as a line of JSON",
          .examples = {"heed data TASK reviews.csv | head"},
          .flags = Flags{task_flag(given),
                         {"file", &given.request.data.file, "A file, a folder, or - for standard input",
                          "FILE", true},
                         target_flag(given)} +
                   reading_flags(given),
          .run = [&](const Arguments& arguments) {
            const tasks::Request request = request_of(given);
            named_task(given, request, arguments).read(request);
          }};
}

}  // namespace heed::cli
