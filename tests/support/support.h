#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {

using Numbers = std::vector<double>;

inline constexpr Version kDraftVersion{1, 1, 0, true};

Tensor tensor(DType type, const Shape& shape, const Numbers& values);
Tensor list(DType type, const Numbers& values);
Tensor filled(DType type, const Shape& shape, double value);
Numbers numbers(const Tensor& tensor);

/// A graph of one operator. Compile-time constants and shapes are constants; the rest are inputs.
TestCase one_operator(Op op, const Tensors& inputs, DType output_type, const Attributes& attrs = {},
                      Version version = {});

/// The oracle first, then the executor on each target.
const std::vector<std::unique_ptr<Implementation>>& built_ins();

/// Each built-in implementation gives exactly these values, the sign of zero included.
void expect_result(const TestCase& test, const Numbers& expected, size_t output = 0);
void expect_verdict(const TestCase& test, Verdict::Kind kind, std::string_view rule);

/// The best target is judged by the oracle, and the others must give its very bits.
/// Both must give the verdict `kind`.
void expect_agreement(const TestCase& test, Verdict::Kind kind = Verdict::Kind::Valid);

/// Runs the test, and judges that as `run` does.
Assessment assess(const TestCase& test, const Implementation& implementation,
                  const Device& device = {}, const JudgeOptions& options = {});
/// Runs it on both, and judges that as `diff` does.
Assessment diff(const TestCase& test, const Implementation& a, const Implementation& b,
                const Device& device = {}, const JudgeOptions& options = {});

/// The message of the Error that `action` throws; a test failure if it throws none.
std::string error_of(const std::function<void()>& action);
::testing::AssertionResult contains(const std::string& text, const std::string& part);

}  // namespace tosavec::testing
