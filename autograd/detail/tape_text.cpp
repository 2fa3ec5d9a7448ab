#include <heed/autograd/detail/tape_state.hpp>
#include <map>

namespace heed {

std::string Tape::str() const {
  std::map<const detail::Variable*, std::size_t> step_of;
  const auto name_of = [&](const detail::Variable& input) {
    if (input.is_parameter()) return input.path;
    return step_of.contains(&input) ? fmt::format("#{}", step_of[&input]) : "watched " + input.shape.str();
  };
  std::string text;
  for (std::size_t number = 1; const detail::TapeStep& step : state_->steps) {
    text += fmt::format("#{} {} {}", number, step.op, step.result.variable->shape.str());
    const char* separator = " from ";
    for (const detail::TapeOperand& input : step.inputs) {
      if (input.variable != nullptr)
        text.append(std::exchange(separator, ", ")).append(name_of(*input.variable));
    }
    text += '\n';
    step_of[step.result.variable.get()] = number++;
  }
  return text;
}

}  // namespace heed
