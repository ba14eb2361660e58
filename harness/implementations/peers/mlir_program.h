// The text of the modules that `mlir` gets. Each test of a pack is a function of its own, so that
// a diagnostic's line tells which test is meant.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/testcase/test_case.h"

namespace tosavec::mlir_program {

/// What sets the names of a test's symbols apart. A test that is alone has none.
std::string suffix(size_t test, size_t tests);

/// The contents of a module that serialize_mlir() wrote, with main renamed.
std::string graph_function(const std::string& module, const std::string& suffix);

/// Where the function run reads a large input's elements; empty for one that it holds.
std::string input_file(const TestCase& test, size_t input,
                       const std::vector<std::string>& output_files);

/// mlir-runner takes no arguments and returns no tensors, so the function run holds the inputs and
/// writes the outputs. `shown` is the test's block as main has it.
std::string run_function(const TestCase& test, const Block& shown,
                         const std::vector<std::string>& output_files, const std::string& suffix);

/// What every run function calls.
inline constexpr const char* kLibraryFunctions =
    "llvm.func @creat(!llvm.ptr, i32) -> i32\n"
    "llvm.func @open(!llvm.ptr, i32) -> i32\n"
    "llvm.func @read(i32, i64, i64) -> i64\n"
    "llvm.func @write(i32, i64, i64) -> i64\n"
    "llvm.func @close(i32) -> i32\n";

/// Asks LLVM not to optimise the machine code of any function, which would take most of the time.
std::string with_quick_code(const std::string& functions);

/// For each line of a pack's text, the test in whose function it lies.
std::vector<std::optional<size_t>> owners_of_lines(const std::string& text);

struct Runnable {
  /// Its function run calls that of each test in it.
  std::string module;
  /// The tests that were left out, each with an operation of theirs that was not lowered.
  std::map<size_t, std::string> unlowered;
};

/// Makes a lowered pack ready for mlir-runner, which would stop at the first such operation.
Runnable make_runnable(const std::string& lowered, size_t tests);

}  // namespace tosavec::mlir_program
