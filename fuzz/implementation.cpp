#include "tosavec/fuzz/implementation.h"

#include "tosavec/core/error.h"
#include "tosavec/executor/executor.h"
#include "tosavec/fuzz/external.h"
#include "tosavec/fuzz/process.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

constexpr const char* kHowToGetReferenceModel = "`pip install tosa-tools` puts it on the PATH";

class BuiltIn : public Implementation {
 public:
  using Run = std::function<RunResult(const Graph&, const Tensors&, const RunOptions&)>;

  BuiltIn(std::string name, Run run) : name_(std::move(name)), run_(std::move(run)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] bool is_built_in() const override { return true; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    try {
      return {run_(test.graph, test.inputs, options)};
    } catch (const Unsupported& reason) {
      return {{}, Outcome::Status::Unsupported, reason.what()};
    }
  }

 private:
  std::string name_;
  Run run_;
};

}  // namespace

std::unique_ptr<Implementation> make_implementation(const std::string& name,
                                                    const ImplementationOptions& options) {
  const size_t colon = name.find(':');
  const std::string kind = name.substr(0, colon);
  const std::string argument = colon == std::string::npos ? "" : name.substr(colon + 1);
  if (name == "oracle") return std::make_unique<BuiltIn>(name, oracle::run);
  if (kind == "executor") {
    return std::make_unique<BuiltIn>(name,
                                     [executor = Executor(argument)](const auto&... arguments) {
                                       return executor.run(arguments...);
                                     });
  }
  if (kind == "cmd") return make_command(name, split_command(argument), options);
  if (name == "refmodel") {
    if (!find_program(kReferenceModel))
      throw Error("{} is not installed: {}", kReferenceModel, kHowToGetReferenceModel);
    return make_command(name,
                        {kReferenceModel, "--test_desc", "{desc}", "--output_dir", "{out}",
                         "--tosa_level", "{level}"},
                        options);
  }
  throw Error("unknown implementation '{}': `tosavec list impls` prints them", name);
}

std::vector<ImplementationInfo> list_implementations() {
  std::vector<ImplementationInfo> all{{"executor", true, "SIMD kernels, on the best target"}};
  for (const std::string& target : Executor::targets())
    all.push_back({"executor:" + target, true, "SIMD kernels, on that target"});
  all.push_back({"oracle", true, "the specification, one element at a time"});
  const bool has_model = find_program(kReferenceModel).has_value();
  all.push_back({"refmodel", has_model,
                 fmt::format("Arm's {}{}", kReferenceModel,
                             has_model ? "" : std::string("; ") + kHowToGetReferenceModel)});
  all.push_back({"cmd:'PROGRAM {desc} {out}'", true, "any program that runs a test folder"});
  return all;
}

}  // namespace tosavec
