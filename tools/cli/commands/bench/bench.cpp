#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <heed/autograd/tape.hpp>
#include <heed/core/profile.hpp>
#include <heed/core/runtime.hpp>
#include <heed/core/threads.hpp>
#include <heed/optim/optimizer.hpp>
#include <memory>

#include "../../arguments/options.hpp"
#include "../../output.hpp"
#include "../command.hpp"
#include "simulated_cores.hpp"
#include "workload.hpp"

namespace heed::cli {
namespace {

struct BenchFlags {
  std::string workload;
  std::string predict;
  std::string precision;
  std::optional<float> seconds;
  std::optional<int> steps;
  std::optional<int> length;
  std::optional<int> batch;
  int threads = 0;
  bool simulate = false;
  bool profile = false;
  bool json = false;
};

struct Timing {
  Index steps = 0;
  Index tokens = 0;
  double flops = 0;
  double seconds = 0;
  std::vector<heed::detail::OpTime> ops;
  std::string op_table;
  SimulatedCores simulated{threads()};
};

Workload chosen_workload(const BenchFlags& flags) {
  Workload workload = *std::ranges::find(workloads(), flags.workload, &Workload::name);
  if (flags.predict == "one") {
    workload.length = 20;
    workload.batch = 1;
  }
  workload.length = flags.length.value_or(workload.length);
  workload.batch = flags.batch.value_or(workload.batch);
  return workload;
}

Timing time_steps(const BenchFlags& flags, const Workload& workload, Parameters& parameters) {
  const std::vector<WorkloadBatch> batches = workload_batches(workload);
  const WorkloadModel model(parameters.root(), workload);
  std::optional<optim::AdamW> adam;
  if (flags.predict.empty())
    adam.emplace(parameters, optim::AdamOptions{.learning_rate = 1e-4F, .weight_decay = 0.01F});

  const auto step = [&](const WorkloadBatch& batch) {
    if (adam) {
      Tape tape(parameters);
      tape.backward(cross_entropy(model(batch.ids, batch.lengths), batch.labels));
      adam->step();
    } else {
      argmax(model(batch.ids, batch.lengths));
    }
  };
  std::size_t next = 0;
  const auto run_for = [&](double seconds, Index steps) {
    const auto start = std::chrono::steady_clock::now();
    Timing timing;
    while (timing.seconds < seconds || timing.steps < steps) {
      const WorkloadBatch& batch = batches[next++ % batches.size()];
      if (flags.simulate) {
        timing.simulated.add([&] { step(batch); });
      } else {
        step(batch);
      }
      ++timing.steps;
      timing.tokens += batch.lengths.total();
      timing.flops += (adam ? 3 : 1) * workload.forward_flops(batch.lengths);
      timing.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return timing;
  };

  const double seconds = flags.steps ? 0 : flags.seconds.value_or(3);
  if (!flags.steps || flags.simulate) run_for(seconds / 5, 2);  // fills the buffer pool and the caches
  std::optional<Profile> profile;
  if (flags.profile) profile.emplace();
  Timing timing = run_for(seconds, flags.steps.value_or(1));
  if (profile) {
    timing.ops = heed::detail::op_times(*profile);
    timing.op_table = profile->table(timing.steps);
  }
  return timing;
}

void print_estimate(const BenchFlags& flags, const SimulatedCores& cores) {
  if (flags.json)
    return print(
        json_line({{"gain", cores.gain()}, {"serial_share", cores.serial_share()}, {"threads", threads()}}));
  print(fmt::format(
      "{}: {:.1f} times one core's speed expected on {} core{}; {:.1f}% of the work is serial\n",
      flags.workload, cores.gain(), threads(), threads() == 1 ? "" : "s", 100 * cores.serial_share()));
}

void run_bench(const BenchFlags& flags) {
  set_threads(flags.threads);
  const Precision precision = chosen_precision(flags.precision).value_or(fastest_precision());
  Parameters parameters({.precision = precision});
  const Timing timing = time_steps(flags, chosen_workload(flags), parameters);
  if (flags.simulate) return print_estimate(flags, timing.simulated);
  const double speed = static_cast<double>(timing.tokens) / timing.seconds;
  const double gflops = timing.flops / timing.seconds / 1e9;
  const double peak = heed::detail::measure_peak_gflops();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double mebibytes = static_cast<double>(usage.ru_maxrss) / 1024;

  if (flags.json) {
    Json result{{"tokens_per_s", speed},
                {"gflops", gflops},
                {"parameters", parameters.count()},
                {"tokens", timing.tokens},
                {"seconds", timing.seconds},
                {"threads", threads()},
                {"precision", heed::detail::name_of(precision)},
                {"peak_gflops", peak},
                {"peak_memory_mib", mebibytes}};
    for (const auto& op : timing.ops) {
      result["profile"].push_back({{"op", op.op},
                                   {"calls", op.calls},
                                   {"forward_seconds", op.forward_seconds},
                                   {"backward_seconds", op.backward_seconds}});
    }
    print(json_line(result));
    return;
  }
  print(fmt::format("{}: {:.0f} tokens/s, {:.1f} GFLOP/s ({:.0f}% of the float32 peak of {:.0f})\n",
                    flags.workload, speed, gflops, 100 * gflops / peak, peak));
  print(fmt::format("{}, threads {}, parameters {}, steps {}, seconds {:.1f}, peak memory {:.0f} MiB\n",
                    heed::detail::name_of(precision), threads(), parameters.count(), timing.steps,
                    timing.seconds, mebibytes));
  if (flags.profile) print('\n' + timing.op_table);
}

}  // namespace

Command bench_command() {
  const auto flags = std::make_shared<BenchFlags>();
  std::vector<std::string> names;
  for (const Workload& workload : workloads()) names.push_back(workload.name);
  return {.name = "bench",
          .summary = "Time whole training steps, or prediction, on a standard workload",
          .examples = {"heed bench sentiment --threads 2 --profile"},
          .flags = {choice_flag("workload", &flags->workload, "What to time", names, true),
                    choice_flag("--predict", &flags->predict,
                                "Time prediction: one 20-word sentence a call, or batches", {"one", "bulk"}),
                    number_flag("--seconds", &flags->seconds,
                                "How long to time, after a warm-up (default: 3)", 0),
                    opposing("--seconds", number_flag("--steps", &flags->steps,
                                                      "Time this many steps instead, with no warm-up", 1)),
                    number_flag("--length", &flags->length, "Give every sequence this length", 1, 65'536),
                    number_flag("--batch", &flags->batch, "Sequences in a batch", 1, 4096),
                    training_precision_flag(flags->precision),
                    {"--profile", &flags->profile, "Show the time of each op"},
                    opposing("--profile",
                             {"--simulate", &flags->simulate,
                              "Estimate the gain from a core for each thread, by timing all work on one"}),
                    threads_flag(flags->threads),
                    json_flag(flags->json)},
          .run = [flags](const Arguments&) { run_bench(*flags); }};
}

}  // namespace heed::cli
