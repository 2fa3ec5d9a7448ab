// The values were chosen on dev data.

#include <heed/tasks/detail/classifier/label_names.hpp>
#include <heed/tasks/detail/folders/sentence_folder.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/texts/training_texts.hpp>
#include <heed/tasks/embedder.hpp>
#include <unordered_set>

namespace heed::tasks::detail {
namespace {

using datasets::TextExample;

/// "card_arrival" and "cardArrival" both give "card arrival".
std::string words_in_name(std::string_view name) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  std::string words;
  for (char last = ' '; const char letter : name) {
    if (is_small(last) && letter >= 'A' && letter <= 'Z') words += ' ';
    words += last = letter == '_' ? ' ' : letter;
  }
  return words == name ? words : to_lower_case(words);
}

bool has_letters(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += character_at(text, at).size) {
    const CharacterKind kind = character_at(text, at).kind;
    if (kind == CharacterKind::letter || kind == CharacterKind::unspaced) return true;
  }
  return false;
}

/// The distinct texts that are not empty; of more than `most`, an even sample.
std::vector<std::string> sample_of(Examples examples, std::size_t most) {
  std::unordered_set<std::string_view> distinct;
  std::vector<std::string_view> all;
  for (const TextExample& example : examples) {
    if (!example.pair.empty())
      throw Error("the names of labels classify single texts, and the unlabelled ones are pairs");
    if (!example.text.empty() && distinct.insert(example.text).second) all.emplace_back(example.text);
  }
  std::vector<std::string> sample(std::min(most, all.size()));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = all[i * all.size() / sample.size()];
  return sample;
}

/// → `[texts, width]`, of length 1
Tensor unit_vectors(const Embedder& encoder, std::span<const std::string> texts, const OnProgress& progress) {
  std::vector<Tensor> parts;
  for (std::size_t first = 0; first < texts.size(); first += 128) {
    parts.push_back(
        encoder.embed_all(texts.subspan(first, std::min<std::size_t>(128, texts.size() - first))).vectors);
    progress(parts.back().shape()[0]);
  }
  return normalize(concatenate(parts, 0));
}

/// What a cosine is multiplied by to give a logit. Some encoders put even unrelated texts close together.
float cosine_scale_of(const Embedder& encoder) {
  const std::vector<std::string> unrelated{"river",  "tax",     "violin", "sleep",
                                           "engine", "grammar", "soup",   "election"};
  const auto count = static_cast<float>(unrelated.size());
  const Tensor centre = mean(unit_vectors(encoder, unrelated, no_progress), 0);
  const float mean_cosine = ((count * sum(centre * centre).item()) - 1) / (count - 1);
  return 11.5F / std::max(1 - mean_cosine, 0.01F);  // about 15 for MiniLM
}

/// For each vector in turn, the `count` others that are nearest to it.
std::vector<Id> nearest_neighbours(const Tensor& vectors, Index count, const OnProgress& progress) {
  const Index all = vectors.shape()[0];
  std::vector<Id> neighbours;
  for (Index first = 0; first < all && count > 0; first += 256) {
    const Tensor cosines = linear(slice(vectors, 0, first, std::min(all, first + 256)), vectors, {});
    for (Index row = 0; row < cosines.shape()[0]; ++row) {
      const std::vector<Answer> nearest = top_answers(cosines.values().subspan(row * all, all), count + 1);
      for (const Answer& other : std::span(nearest).subspan(1)) neighbours.push_back(other.label);
    }
    progress(0);
  }
  return neighbours;
}

/// `[texts, labels]`: how much each text belongs to each centre.
Tensor memberships(const Tensor& vectors, const Tensor& centres, const std::vector<Id>& neighbours) {
  const Index texts = vectors.shape()[0];
  const Tensor logits =
      linear(vectors, centres, {}) * 2.7F;  // sharper than is true, or the centres would merge
  // A class with a vague name would take too many texts. The classes are balanced only in part, as they may
  // really differ in size (unbalanced Sinkhorn iterations).
  Tensor offsets = Tensor::zeros({centres.shape()[0]});
  for (int round = 0; round < 5; ++round)
    offsets = (offsets - log(mean(softmax(logits + offsets), 0) + 1e-9F)) * 0.3F;
  Tensor own = softmax(logits + offsets);
  if (neighbours.empty()) return own;
  // A text tends to have the class of its neighbours.
  const Lengths groups(std::vector<Index>(texts, std::ssize(neighbours) / texts));
  const Tensor agreed = own * (pool(gather(own, 0, neighbours), groups) + 1e-3F);
  return agreed / sum(agreed, 1, KeepAxis::yes);
}

}  // namespace

std::vector<TextExample> described(std::span<const LabelName> names) {
  std::vector<TextExample> examples;
  std::map<std::string, std::string> label_of_text;
  for (const auto& [label, description] : names) {
    if (label.empty()) throw Error("the description '{:.60}' has no label", description);
    examples.push_back({.text = description.empty() ? words_in_name(label) : description, .labels = {label}});
    if (!has_letters(examples.back().text))
      throw Error("the label '{:.60}' says nothing of its class; give it a description", label);
    if (const std::string& other =
            label_of_text.try_emplace(to_lower_case(examples.back().text), label).first->second;
        other != label)
      throw Error("the labels '{:.60}' and '{:.60}' read the same, so nothing tells their texts apart", other,
                  label);
  }
  if (const Id count = labels_of(examples).size(); count < 2)
    throw Error("a classifier needs the names of two labels or more, not {}", count);
  return examples;
}

Tensor find_centres(const TrainingRun& run, Examples descriptions, Examples unlabelled) {
  if (run.parent() == nullptr || !is_sentence_encoder(*run.parent()) || run.updates()) {
    throw Error(
        "{}the names of labels need a sentence encoder to start --from, such as "
        "sentence-transformers/all-MiniLM-L6-v2",
        run.parent() == nullptr ? "" : run.options().from + ": ");
  }
  const datasets::Vocabulary labels = labels_of(descriptions);
  // Finding neighbours takes the square of the texts, and a few hundred a class fix its centre.
  const std::vector<std::string> texts =
      sample_of(unlabelled, std::clamp(100 * labels.size(), 3'000, 20'000));
  const Embedder encoder(*run.parent());
  const OnProgress progress =
      run.progress("finding the classes", std::ssize(descriptions) + std::ssize(texts));
  std::vector<std::string> names;
  std::vector<Id> ids;
  for (const TextExample& example : descriptions) {
    names.push_back(example.text);
    ids.push_back(labels.id(example.labels[0]));
  }
  const Tensor of_names = unit_vectors(encoder, names, progress);
  const Tensor anchors =
      normalize(index_add(Tensor::zeros({labels.size(), of_names.shape()[1]}), 0, ids, of_names));
  const float scale = cosine_scale_of(encoder);
  if (texts.empty()) return anchors * scale;

  const Tensor vectors = unit_vectors(encoder, texts, progress);
  const std::vector<Id> neighbours =
      nearest_neighbours(vectors, std::min<Index>(10, std::ssize(texts) / labels.size() / 4), progress);
  Tensor centres = anchors;
  for (int round = 0; round < 5; ++round) {  // of soft k-means
    const Tensor shares = memberships(vectors, centres * scale, neighbours);
    const Tensor sizes = reshape(sum(shares, 0), {labels.size(), 1});
    // The name holds a centre in place, the more so the fewer texts it has.
    centres = normalize((matmul(transpose(shares), vectors) / (sizes + 5)) + (anchors * 0.4F));
    progress(0);
  }
  return centres * scale;
}

}  // namespace heed::tasks::detail
