#pragma once

#include <functional>

#include "../arguments/flags.hpp"

// A command is plain data, so that only parser.cpp has to compile CLI11. To add one, write a function that
// returns a Command, declare it at the end of this file and list it in main.cpp.
namespace heed::cli {

struct Command {
  std::string name;
  std::string summary;
  Names examples;
  Flags flags;
  /// The arguments are stored in their flags' targets by now. An exception gives status 1.
  std::function<void(const Arguments&)> run;
  /// Under a launcher such as mpirun, the other commands run on rank 0 alone.
  bool on_every_rank = false;
};

inline Names names_of(const std::vector<Command>& commands) {
  Names names;
  for (const Command& command : commands) names.push_back(command.name);
  return names;
}

struct Options;
Command train_command(Options& given);
Command eval_command(Options& given);
Command predict_command(Options& given);
Command embed_command(Options& given);
Command audit_command(Options& given);
Command data_command(Options& given);
Command inspect_command(Options& given);
Command attention_command(Options& given);
Command export_command(Options& given);
Command quantize_command(Options& given);
Command bench_command();

}  // namespace heed::cli
