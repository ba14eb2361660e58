#include "tosavec/harness/implementations/python_function.h"

#include <cstdlib>

#include "tosavec/core/error.h"
#include "tosavec/harness/implementations/served.h"

namespace tosavec {

std::unique_ptr<Implementation> make_python_function(std::string name, const std::string& function,
                                                     ImplementationOptions options) {
  if (function.find(':') == std::string::npos)
    throw Error("python: needs a module and a function, as in python:my_kernels:run");
  // It reads and writes no other format.
  options.tensor_format = TensorFormat::Npy;
  const char* python = std::getenv("TOSAVEC_PYTHON");
  return make_served(std::move(name),
                     {python != nullptr ? python : "python3", "-m", "tosavec.serve", function},
                     options);
}

}  // namespace tosavec
