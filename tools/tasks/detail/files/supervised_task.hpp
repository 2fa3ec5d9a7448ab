#pragma once

#include <chrono>
#include <heed/tasks/detail/files/reading.hpp>
#include <heed/tasks/detail/training/dev_split.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks::detail {

/// Reads a file in any format of `predict`; or nothing, if none is named.
std::vector<datasets::TextExample> read_bare_texts(const Request& request, const std::string& file,
                                                   const datasets::ReadOptions& reading);
/// Reads `request.unlabelled` so, and drops the texts whose hashes are in `test`.
std::vector<datasets::TextExample> read_unlabelled(const Request& request,
                                                   const std::vector<std::uint64_t>& test,
                                                   const datasets::ReadOptions& reading);

/// Replaces the labels 0, 1, 2 and so on by a published model's `labels`, which are in that order.
void name_numbered_labels(const Request& request, datasets::Dataset<datasets::TextExample>& data,
                          const Names& labels);

/// Gives the user the report's warnings about `data`.
Report with_warnings(Report report, const Request& request, std::string_view data);

// These are for a task that reads any format, one whose answer is a cell of a table, and one with a backbone.
std::vector<TaskFlag> format_flags(const std::string& commands = "");
std::vector<TaskFlag> answer_column_flags();
std::vector<TaskFlag> backbone_flags();

/// For a task that can find the words of a text.
inline TaskFlag raw_flag() {
  return {"--raw", "eval", "Start from the text, not from its words and sentences"};
}

/// Returns what `train()` does, and times it.
auto timed(Task::Training& training, const auto& train) {
  const auto start = std::chrono::steady_clock::now();
  auto model = train();
  training.statistics.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  training.history = model.history();
  return model;
}

/// A task whose class `Own` learns from examples with answers. `Data` has their `examples` and `summary`.
template <class Own, class Data>
class SupervisedTask : public BuiltInTask {
 public:
  Training train(const Request& request) const override {
    TrainOptions options = training_options(request);
    if (!options.from.empty() && !options.replace_labels)
      options.from_files.parent = std::make_shared<Archive>(read_model(options.from));
    const Archive none;
    const Archive& parent = options.from_files.parent ? *options.from_files.parent : none;
    datasets::ReadOptions reading = request.reading;
    reading.usual_columns = restored<ReadingMemory>(parent).columns;
    Names labels = takes("--exact-labels", "train") ? list_in(parent, "labels") : Names();
    const Names published = is_published(parent) ? labels : Names();

    const Data data = training_data(request, reading, labels, published);
    for (const auto& [label, count] : data.summary.labels) labels.push_back(label);
    reading.usual_columns = data.summary.column_names;
    reading.label_separator = data.summary.label_separator;
    reading.all_phrases = false;  // scores are of whole sentences
    const auto if_given = [&](const Request::Files& files) {
      return files.file.empty() ? Examples() : checked(request, files, reading, labels, published).examples;
    };
    const Examples dev = if_given(request.dev);
    const Examples test = if_given(request.test);

    const std::vector<std::uint64_t> test_hashes = datasets::detail::text_hashes(test);
    warn_of_overlap(options, "test", test.size(), datasets::count_overlap(data.examples, test),
                    SeenTexts(parent).count_among(test_hashes));

    store(ReadingMemory::of(request.reading, data.summary).fields(), options.from_files.memory);
    const auto unlabelled = read_unlabelled(request, test_hashes, reading);
    if (!unlabelled.empty()) options.unlabelled = unlabelled;

    Training training;
    const Own model = timed(training, [&] { return learn(data.examples, dev, options, request); });
    training.statistics.examples = TaskModel::of(model).examples;
    if (this_rank() != 0) return training;
    if (const auto& report = model.dev_report())
      training.dev =
          with_warnings(for_page(*report, model, request), request,
                        dev.empty() ? "the held-out part of " + request.data.file : request.dev.file);
    if (!test.empty())
      training.test =
          with_warnings(for_page(score(model, test, request), model, request), request, request.test.file);
    return training;
  }

  Report evaluate(Archive checkpoint, Request request) const override {
    read_as_in_training(request.reading, checkpoint);
    const Names labels = list_in(checkpoint, "labels");
    const Names published = is_published(checkpoint) ? labels : Names();
    const Own model(std::exchange(checkpoint, {}));
    const Data data = checked(request, request.data, request.reading, labels, published);
    return with_warnings(for_page(score(model, data.examples, request), model, request), request,
                         request.data.file);
  }

  Explanation explain(Archive checkpoint, std::string_view text, const Request& request) const override {
    return static_cast<const Model&>(Own(std::exchange(checkpoint, {})))
        .explain(text, request.training.input);
  }

 protected:
  using Examples = decltype(Data::examples);

  /// Reads the examples, with their labels spelled as in `labels`.
  virtual Data read_files(const Request::Files& files, const datasets::ReadOptions& options,
                          const Names& labels) const = 0;
  virtual Report score(const Own& model, const Examples& examples, const Request& request) const = 0;

  virtual Data training_data(const Request& request, const datasets::ReadOptions& options,
                             const Names& labels, const Names& published) const {
    return checked(request, request.data, options, labels, published);
  }
  virtual Own learn(const Examples& examples, const Examples& dev, const TrainOptions& options,
                    const Request& /*request*/) const {
    return Own::train(examples, dev, options);
  }

  /// Adds to a report what is slow to compute and only its page shows.
  virtual Report for_page(const Report& report, const Own& /*model*/, const Request& /*request*/) const {
    return report;
  }

  /// Reads `request.data`, and says what was read.
  Examples announced(const Request& request) const {
    Data data = read_files(request.data, request.reading, {});
    announce(request, data.summary);
    return std::move(data.examples);
  }

 private:
  Data checked(const Request& request, const Request::Files& files, const datasets::ReadOptions& options,
               const Names& labels, const Names& published) const {
    Data data = read_files(files, options, labels);
    announce(request, data.summary);
    if (data.examples.empty()) throw Error("{}: it has no examples", files.file);
    if constexpr (requires { name_numbered_labels(request, data, published); }) {
      if (!published.empty()) name_numbered_labels(request, data, published);
    }
    return data;
  }
};

}  // namespace heed::tasks::detail
