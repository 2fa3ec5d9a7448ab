#pragma once

#include <heed/core/error.hpp>

namespace heed::datasets {

[[noreturn]] inline void refuse_audio(const std::string& where) {
  throw Error(
      "{}: this build has no audio; install libsndfile1-dev and libkissfft-dev, and configure with "
      "-DHEED_AUDIO=ON",
      where);
}

}  // namespace heed::datasets
