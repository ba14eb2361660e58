#include "tosavec/testcase/mlir_files.h"

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir.h"

namespace tosavec {

Files mlir_files(const TestCase& test) {
  try {
    return {{"test.mlir", serialize_mlir(test.graph)}};
  } catch (const Unsupported&) {
    return {};
  }
}

}  // namespace tosavec
