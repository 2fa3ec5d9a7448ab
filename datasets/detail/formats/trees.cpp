// The Stanford Sentiment Treebank's trees: (3 (2 a) (3 (3 fine) (2 film))), one a line.
#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/io/limits.hpp>

namespace heed::datasets::files {
namespace {

class TreeReader : public FormatReader {
 public:
  explicit TreeReader(OpenFile& file) : FormatReader(file) {
    const int classes = file.options.tree_classes.value_or(5);
    if (classes != 2 && classes != 5) file.fail(fmt::format("trees have 2 or 5 classes, not {}", classes));
    file.summary.columns = fmt::format("{}, {}", file.options.all_phrases ? "all phrases" : "whole sentences",
                                       classes == 2 ? "two classes" : "labels as written");
  }

 private:
  /// A phrase is a stretch of the sentence's text.
  struct Node {
    std::string_view label;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  Entry parse() override {
    Entry entry = take_line();
    if (entry.text.empty()) return entry;
    const std::string tree = std::move(entry.text);
    entry.text.clear();
    const std::vector<Node> nodes = read_nodes(tree, entry);
    if (file_.goal == Goal::records) return entry;

    entry.label = class_of(nodes.front(), entry.line);
    if (entry.label.empty()) entry.skip = neutral;
    std::size_t bytes = 0;
    for (std::size_t i = 1; file_.options.all_phrases && i < nodes.size(); ++i) {
      const std::size_t length = nodes[i].end - nodes[i].begin;
      file_.check_bytes(bytes += length, entry.line, "the text of the tree's phrases");
      if (std::string label = class_of(nodes[i], entry.line); label.empty()) {
        count_skipped(file_.summary, neutral, entry.line);
      } else {
        entry.phrases.emplace_back(entry.text.substr(nodes[i].begin, length), std::move(label));
      }
    }
    return entry;
  }

  /// Returns the nodes, the root first, and puts the words in `entry.text`.
  std::vector<Node> read_nodes(std::string_view rest, Entry& entry) const {
    const auto require = [&](bool holds, std::string_view cause) {
      if (!holds) file_.reject(entry.line, "not a well-formed tree", cause);
    };
    std::vector<Node> nodes;
    std::vector<std::size_t> open;
    for (; !rest.empty(); rest = trim(rest)) {
      require(!open.empty() || (nodes.empty() && rest.front() == '('),
              "there is text outside the tree's brackets");
      if (rest.front() == '(') {
        const std::string_view label = rest.substr(1, rest.find_first_of(" \t()", 1) - 1);
        require(!label.empty(), "a bracket has no label");
        open.push_back(nodes.size());
        nodes.push_back({.label = label, .begin = entry.text.empty() ? 0 : entry.text.size() + 1});
        rest.remove_prefix(1 + label.size());
        file_.check_tokens(nodes.size() / 2, entry.line);
        if (open.size() > limits::depth) {
          file_.fail(entry.line,
                     fmt::format("the tree is nested past the limit of {} levels", limits::depth));
        }
      } else if (rest.front() == ')') {
        Node& node = nodes[open.back()];
        node.end = entry.text.size();
        require(node.end > node.begin, "a bracket holds no word");
        open.pop_back();
        rest.remove_prefix(1);
      } else {
        const std::string_view word = rest.substr(0, rest.find_first_of("()"));
        if (!entry.text.empty()) entry.text += ' ';
        entry.text += trim(word);
        rest.remove_prefix(word.size());
      }
    }
    require(open.empty(), "a bracket is never closed");
    return nodes;
  }

  /// Empty for a neutral node among two classes.
  std::string class_of(const Node& node, std::size_t line) const {
    if (file_.options.tree_classes != 2) return std::string(node.label);
    const auto grade = whole_number(node.label);
    if (!grade || *grade > 4) {
      file_.reject(line, "a label is not 0 to 4",
                   fmt::format("the label {} is not 0 to 4, as two classes need", shown(node.label)));
    }
    if (*grade == 2) return {};
    return *grade < 2 ? "0" : "1";
  }

  static constexpr const char* neutral = "neutral, and two classes were asked for";
};

}  // namespace

std::unique_ptr<FormatReader> tree_reader(OpenFile& file) {
  return std::make_unique<TreeReader>(file);
}

}  // namespace heed::datasets::files
