#pragma once

// Comes before any Highway header. Kernels keep vectors in arrays, which targets of unknown width forbid, and
// the CPUs whose best target is SSSE3 are too few to pay for another copy of every kernel. The bits below
// HWY_AVX3 are its later variants, which add nothing for floats.
#define HWY_DISABLED_TARGETS \
  ((HWY_AVX3 - 1) | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <hwy/detect_targets.h>
