#include "../arguments/options.hpp"
#include "../output.hpp"

namespace heed::cli {

Command embed_command(Options& given) {
  Flags reading = reading_flags(given);
  // Only those that every task takes to find its texts.
  std::erase_if(reading, [](const Flag& flag) {
    const std::size_t takers = tasks_taking(flag.name, "predict").size();
    return takers > 0 && takers < all_tasks().size();
  });
  return {.name = "embed",
          .summary = "Turn each text into a vector, as a line of JSON or a new column",
          .examples = {"echo 'A quiet marvel.' | heed embed sentence-transformers/all-MiniLM-L6-v2"},
          .flags = Flags{model_flag(given),
                         {"file", &given.request.data.file,
                          "Plain text, unless --format or the extension says otherwise", "FILE|-"},
                         {"--json", &given.request.json, "Print a line of JSON for each row of a table too"},
                         predicting_precision_flag(given),
                         threads_flag(given.threads)} +
                   reading,
          .run = [&](const Arguments&) {
            tasks::Request request = request_of(given);
            request.write = print_now;
            tasks::detail::embed(read_model(given), request);
          }};
}

}  // namespace heed::cli
