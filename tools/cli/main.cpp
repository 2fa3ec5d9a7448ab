#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <heed/core/ranks.hpp>
#include <heed/core/runtime.hpp>
#include <heed/datasets/data_path.hpp>
#include <heed/optim/train.hpp>
#include <new>

#include "arguments/options.hpp"
#include "arguments/parser.hpp"
#include "output.hpp"

namespace heed::cli {
namespace {

/// An error mostly occurs on all ranks, and rank 0 reports it. Another rank reports its own only if it is
/// still alive after MPI has ended and the launcher has had time to stop it: no other rank has that error.
struct DelayedError {
  std::string line;

  ~DelayedError() {
    if (line.empty()) return;
    sleep(3);
    std::fputs(line.c_str(), stderr);
  }
} delayed_error;

int fail(int status, std::string_view message) {
  note(fmt::format("heed: {}", message), "error");
  if (this_rank() != 0)
    delayed_error.line = note_line(fmt::format("heed: rank {}: {}", this_rank(), message), "error");
  return status;
}

void print_version() {
  print(describe_runtime());
  const auto part = [](std::string_view name, int built) {
    print(fmt::format("{}: {}\n", name, built != 0 ? "yes" : "no"));
  };
  part("SentencePiece (translation)", HEED_WITH_SENTENCEPIECE);
  part("libsndfile and KISS FFT (audio)", HEED_WITH_AUDIO);
  part("MPI (distributed training)", HEED_WITH_MPI);
  if (heed::detail::blis_is_slow()) {
    warn("BLIS does not know this CPU and runs its slow generic kernels; install a newer BLIS");
  }
}

/// A name without its owner may fit a stranger's model.
void say_which_models(const Options& given) {
  for (const std::string& name :
       {given.model, given.request.training.from, given.request.training.teacher, given.request.against}) {
    if (name.find('/') != std::string::npos) continue;
    if (const std::string found = datasets::model_path(name); found != name)
      note(fmt::format("{}: taking {}", name, found));
  }
}

void run_command_line(int count, const char* const* words) {
  // An error in the command line goes to the same log.
  if (std::count(words, words + count, std::string_view("--json-progress")) > 0) note_as_json();
  Options given;
  const auto for_tasks = [&](Command (*make)(Options&)) { return with_task_flags(make(given), given); };
  const std::vector<Command> commands{for_tasks(train_command),
                                      for_tasks(eval_command),
                                      for_tasks(predict_command),
                                      embed_command(given),
                                      for_tasks(data_command),
                                      for_tasks(audit_command),
                                      inspect_command(given),
                                      for_tasks(attention_command),
                                      export_command(given),
                                      for_tasks(quantize_command),
                                      bench_command()};
  const Invocation invocation = parse(commands, count, words);
  if (this_rank() != 0 && (invocation.command == nullptr || !invocation.command->on_every_rank)) return;
  if (invocation.command != nullptr) {
    check_output_is_elsewhere(given.request.data.file.empty() ? "-" : given.request.data.file);
    say_which_models(given);
    invocation.command->run(invocation.arguments);
  }
  if (invocation.version) print_version();
  print(invocation.help);
  flush();
}

}  // namespace
}  // namespace heed::cli

int main(int count, char** arguments) {
  using namespace heed::cli;
  // A closed pipe or a file-size limit then shows as a failed write, which is handled.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    run_command_line(count, arguments);
    return 0;
  } catch (const heed::optim::Interrupted& stop) {
    note(fmt::format("heed: {}", stop.what()));
    return 128 + stop.signal();
  } catch (const OutputClosed&) {
    return 0;
  } catch (const UsageError& error) {
    return fail(2, fmt::format("{} (see --help)", error.what()));
  } catch (const std::bad_alloc&) {
    return fail(1, "out of memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}
