#pragma once

#include <heed/datasets/read.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/report.hpp>

namespace heed::tasks {
namespace detail {

/// What only the command knows of a request.
struct CommandContext {
  std::string page{};  // where the report will go, if anywhere
  std::string
      format_flag{};  // one that was typed and means nothing for plain text, which `predict` then refuses
  bool to_terminal = false;  // control characters are spelled out, and explanations are in colour
};

struct RunStatistics {
  std::optional<Index> examples;  // unknown if the text is streamed
  double seconds = 0;
};

}  // namespace detail

/// The files to work on, and the flags of the command as fields. Each function reads those that it needs.
struct Request {
  struct Files {
    std::string file{};     // "-" is standard input
    std::string answers{};  // if the labels or translations have a file of their own
  };

  Files data{};  // to learn from, score or predict for
  Files dev{};
  Files test{};
  std::string unlabelled{};  // a file of texts for `training.teacher` or `labels`
  datasets::ReadOptions reading{};
  TrainOptions training{};  // its `input`, `verbose` and `warn` hold for every function
  /// The values of a task's own flags by their names, like {"--top", 3}. A switch is on unless it is 0. With
  /// "--explain", the page of a report also shades the words behind each mistake.
  std::map<std::string, double, std::less<>> flags{};
  /// Takes the output of `predict`, in whole lines. If it is empty, that goes to standard output.
  std::function<void(std::string_view)> write{};
  bool json = false;
  /// Whether a model of whole texts gives an empty one its answer, as for any other, and not null.
  bool answers_empty_texts = false;
  // These are for a classifier.
  std::string labels{};   // a file of their names, to start from in place of `data`
  std::string unknown{};  // a file of texts that it should turn away
  std::string against{};  // a model to compare it with
  detail::CommandContext command{};
};

/// One kind of model, from files to answers. A checkpoint that it takes is freed once the model is built.
class Task {
 public:
  struct Training {
    optim::History history;
    std::optional<Report> dev;  // these two on rank 0
    std::optional<Report> test;
    detail::RunStatistics statistics;
  };

  std::string name;  // as in a checkpoint

  virtual ~Task() = default;
  virtual Training train(const Request& request) const = 0;
  /// These two read the data as the model's training file was read, but for what the request says.
  virtual Report evaluate(Archive checkpoint, Request request) const = 0;
  virtual void predict(Archive checkpoint, Request request) const = 0;
};

/// Null if there is none.
const Task* find_task(std::string_view name);
/// Throws, saying what the file holds instead, unless it is a model of one of the tasks.
const Task& task_of(const Archive& checkpoint);

// The rest is all else that the command and the C library know of the tasks. It may change in any release.
namespace detail {

/// A request that contradicts itself or its task. The command gives exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A flag that applies to a task. It is refused for the tasks that do not list it.
struct TaskFlag {
  std::string name;
  std::string commands{};  // between spaces; empty for all
  // The rest describes a flag of the task's own, which goes into `Request::flags`.
  std::string help{};
  std::string value{};  // "N" for a whole number, "X" for any; empty for a switch
  double least = 0;
  double most = 1e9;
};

/// Gives a line of JSON for each text, as `predict` does. `pairs` may be empty. Any thread may call it.
using Predictor =
    std::function<std::string(const std::vector<std::string>& texts, const std::vector<std::string>& pairs)>;

class BuiltInTask : public Task {
 public:
  std::string example;  // of the arguments of `heed train NAME`
  std::vector<TaskFlag> flags;

  bool takes(std::string_view flag, std::string_view command) const;
  /// This task, or a related one that the request's flags call for.
  virtual const BuiltInTask& chosen_by(const Request& /*request*/) const { return *this; }
  /// Writes each example as a line of JSON.
  virtual void read(const Request& request) const = 0;
  virtual Explanation explain(Archive checkpoint, std::string_view text, const Request& request) const = 0;
  /// Cross-validates, and writes the labels that are most likely wrong. Throws for a task without labels.
  virtual void audit(const Request& request) const;
  /// It follows the request's `flags`, and keeps a copy of what it needs.
  virtual Predictor predictor(const Archive& checkpoint, const Request& request) const = 0;
};

const std::vector<const BuiltInTask*>& all_tasks();
/// As `find_task`.
const BuiltInTask* built_in_task(std::string_view name);
/// For a model of any task. An encoder without a head gives embeddings.
Predictor predictor_for(const Archive& checkpoint, Request request = {});
Predictor embedding_predictor(const Archive& checkpoint);
/// As `Task::predict`, with a vector for each text as the answer.
void embed(const Archive& checkpoint, const Request& request);

}  // namespace detail
}  // namespace heed::tasks
