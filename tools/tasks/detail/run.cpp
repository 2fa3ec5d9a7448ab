#include <filesystem>
#include <heed/core/detail/printable.hpp>
#include <heed/core/random.hpp>
#include <heed/core/ranks.hpp>
#include <heed/tasks/detail/run.hpp>

namespace heed::tasks::detail {
namespace {

std::string fingerprint_text(std::uint64_t fingerprint) {
  return fmt::format("{:016x}", fingerprint);
}

std::uint64_t fingerprint_of_tensors(const Archive& weights) {
  std::uint64_t hash = fnv1a("");
  for (const auto& [path, value] : weights.entries()) {
    const auto values = weights.tensor(path).values();
    hash = fnv1a({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, fnv1a(path, hash));
  }
  return hash;
}

}  // namespace

Run::Run(std::string_view task, const TrainOptions& options) : options_(options) {
  optim::check_output({.out = options.out, .resume = options.resume, .overwrite = options.overwrite});
  const std::string path = optim::resume_file(options.out);
  std::error_code missing;
  if (!options.resume || options.out.empty() || !std::filesystem::exists(path, missing)) return;

  Archive file = read_archive(path);
  if (!file.contains("training") || file.text("task") != task) return;  // the loop refuses it
  for (const char* large : {"parameters", "training/best", "training/optimizer"}) file.erase(large);
  stopped_ = std::move(file);
}

void Run::starts_from(const Archive& weights) {
  // A model that is fine-tuned in place has been replaced by the run itself.
  std::error_code missing;
  if (stopped_ && std::filesystem::equivalent(options_.from, options_.out, missing)) {
    starting_weights_ = stopped_->text("training/settings/run/starting_weights");
  } else {
    starting_weights_ = fingerprint_text(fingerprint_of_tensors(weights));
  }
}

void Run::note(const std::string& line) const {
  if (options_.verbose && this_rank() == 0) fmt::print(stderr, "{}\n", heed::detail::printable(line));
}

void Run::note_unknown_pieces(Index unknown, Index all) const {
  if (options_.from.empty() || 20 * unknown <= all) return;
  note(fmt::format("{}: {}% of the training text's pieces are unknown to it; is it for another language?",
                   options_.from, 100 * unknown / all));
}

void Run::note_spare_rows(Index pieces, Index rows) const {
  if (rows - pieces < 128) return;
  note(fmt::format(
      "{}: the vocabulary has {} pieces, but the model {}; is vocab.txt cut short, or another model's?",
      options_.from, pieces, rows));
}

optim::TrainOptions Run::completed(optim::TrainOptions loop, std::uint64_t dev_fingerprint,
                                   Archive& best) const {
  loop.out = options_.out;
  loop.resume = options_.resume;
  loop.overwrite = options_.overwrite;
  loop.checkpoint_every = options_.checkpoint_every;
  loop.progress = options_.verbose ? optim::Progress::automatic : optim::Progress::quiet;
  loop.run_settings["dev_data"] = fingerprint_text(dev_fingerprint);
  loop.run_settings["starting_weights"] = starting_weights_;
  const Archive annotations = describe_model({}, options_.annotations).group("config");
  for (const auto& [name, value] : annotations.entries()) {
    if (loop.model.contains("config/" + name))
      throw Error("the annotation '{}' is a setting of the model", name);
    loop.model.set("config/" + name, value);
  }
  loop.amend = [&best, amend = std::move(loop.amend)](Archive& model) {
    if (amend) amend(model);
    best = model;
  };
  return loop;
}

}  // namespace heed::tasks::detail
