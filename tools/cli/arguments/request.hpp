#pragma once

#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/options.hpp>
#include <heed/tasks/translator.hpp>

#include "reading.hpp"

namespace heed::cli {

struct DataFiles {
  std::string file;
  std::string target;  // if the labels or translations are in a file of their own
};

/// What the user asks for. Each command has flags for the part that it uses.
struct Request {
  std::string task;
  std::string model;
  std::string text;
  std::string out;
  std::string report;
  std::string unlabelled;
  DataFiles data;  // to learn from, score, predict for or show
  DataFiles dev;
  DataFiles test;
  ReadingFlags reading;
  tasks::TrainOptions training;
  tasks::TranslateOptions search;
  tasks::MaskedLmOptions masking;
  std::string flag_of_a_format;  // one that was typed and means nothing for plain text
  std::string positions;
  std::string precision;
  std::optional<int> top;
  int seed = 1;
  int threads = 0;
  int folds = 5;
  bool multi_label = false;
  bool explain = false;
  bool raw = false;
  bool pretokenized = false;
  bool no_attention = false;
  bool vocabulary = false;
  bool json = false;

  tasks::Input input() const { return pretokenized ? tasks::Input::pretokenized : tasks::Input::raw; }
};

// The flags that several commands have.
Flag task_flag(Request& request);
Flag model_flag(Request& request);
Flag target_flag(Request& request);
Flag multi_label_flag(Request& request);
Flag report_flag(Request& request);
Flag pretokenized_flag(Request& request, Trait trait = Trait::reads_words);
Flags search_flags(Request& request);
Flag training_precision_flag(std::string& name);
Flag predicting_precision_flag(Request& request);

/// None for "auto", or no name at all.
std::optional<Precision> chosen_precision(const std::string& name);
/// The request's model, in its precision.
Archive read_model(const Request& request);

}  // namespace heed::cli
