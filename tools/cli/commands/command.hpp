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

struct Request;
Command train_command(Request& request);
Command eval_command(Request& request);
Command predict_command(Request& request);
Command embed_command(Request& request);
Command audit_command(Request& request);
Command data_command(Request& request);
Command inspect_command(Request& request);
Command attention_command(Request& request);
Command export_command(Request& request);
Command quantize_command(Request& request);
Command bench_command();

}  // namespace heed::cli
