#include <heed/datasets/read.hpp>
#include <memory>

#include "command.hpp"
#include "output.hpp"
#include "reading.hpp"

namespace heed::cli {
namespace {

struct DataRequest {
  std::string task;
  std::string file;
  ReadingFlags reading;
};

void print_examples(const DataRequest& request) {
  if (request.task == "tagger") {
    const auto data = datasets::read_tagged(request.file, request.reading.options());
    announce(data.summary);
    for (const auto& sentence : data.examples) {
      print(fmt::format("{{\"tokens\":{},\"tags\":{}}}\n", json_strings(sentence.tokens),
                        json_strings(sentence.tags)));
    }
  } else {
    const auto data = datasets::read_labelled(request.file, request.reading.options());
    announce(data.summary);
    for (const auto& example : data.examples) {
      print(fmt::format("{{\"text\":{},\"label\":{}}}\n", json_string(example.text),
                        json_string(example.label)));
    }
  }
}

}  // namespace

Command data_command() {
  const auto request = std::make_shared<DataRequest>();
  return {.name = "data",
          .summary = "Show how a data file is read: a summary, and each example as a line of JSON",
          .examples = {"heed data classifier reviews.csv | head"},
          .flags = request->reading.after({{.name = "task",
                                            .target = &request->task,
                                            .help = "What the file is for",
                                            .required = true,
                                            .choices = {"tagger", "classifier"}},
                                           {.name = "file",
                                            .target = &request->file,
                                            .help = "A file, a folder of classes, or - for standard input",
.value = "FILE",
                                            .required = true}}),
          .run = [request](const Arguments&) {
            print_examples(*request);
          }};
}

}  // namespace heed::cli
