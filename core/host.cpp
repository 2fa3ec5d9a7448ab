#include <cstdio>
#include <heed/core/host.hpp>
#include <utility>

namespace heed::detail {
namespace {

thread_local Host* current_host = nullptr;

}  // namespace

Host::Host() : outer_(std::exchange(current_host, this)) {}

Host::~Host() {
  current_host = outer_;
}

Host* Host::current() {
  return current_host;
}

void write_progress(std::string_view text) {
  if (current_host != nullptr) return current_host->say(text);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace heed::detail
