#include <csignal>
#include <heed/core/runtime.hpp>
#include <heed/optim/train.hpp>
#include <new>

#include "output.hpp"
#include "parser.hpp"

namespace heed::cli {
namespace {

void print_version() {
  const Runtime in_use = runtime();
  print(fmt::format("heed {}\nBLIS {}, {} kernels\nvector target: {}\nthreads: {}\n", in_use.version,
                    in_use.blis_version, in_use.blis_kernels, in_use.vector_target, in_use.threads));
  if (in_use.blis_kernels == "generic" && in_use.vector_target.starts_with("AVX")) {
    warn("BLIS does not know this CPU and runs its slow generic kernels; install a newer BLIS");
  }
}

void run_command_line(int count, const char* const* words) {
  const std::vector<Command> commands{train_command(), eval_command(), predict_command(), data_command(),
                                      inspect_command(), attention_command(), bench_command()};
  const Invocation invocation = parse(commands, count, words);
  if (invocation.command != nullptr) invocation.command->run(invocation.arguments);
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
    note(fmt::format("heed: {} (see --help)", error.what()));
    return 2;
  } catch (const std::bad_alloc&) {
    std::fputs("heed: out of memory\n", stderr);
    return 1;
  } catch (const std::exception& error) {
    note(fmt::format("heed: {}", error.what()));
    return 1;
  }
}
