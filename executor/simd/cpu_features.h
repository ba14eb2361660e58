#pragma once

namespace tosavec {

/// Instructions that a CPU may have beyond those of its Highway target.
struct CpuFeatures {
  bool avx512_vnni = false;
  bool avx_vnni = false;
  /// NEON's SDOT.
  bool dot_product = false;
};

const CpuFeatures& cpu_features();

}  // namespace tosavec
