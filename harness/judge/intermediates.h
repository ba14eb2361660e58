#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/verify.h"

// An implementation that cannot be observed is run again, with intermediates among its outputs. No
// run exposes more of them than fit in a fixed amount of memory.
namespace tosavec {

struct Rerun {
  const TestCase& test;
  const Implementation& implementation;
  const Device& device;
  const JudgeOptions& options;
};

/// Given what `outputs` alone showed, which was no pass: names the first operator that goes wrong,
/// by bisecting, or decides what was undecided.
Assessment look_inside(const Rerun& rerun, const Tensors& outputs, Assessment from_outputs);

/// What look_inside() has a small test run as: every intermediate is an output too.
TestCase with_intermediates_exposed(const TestCase& test);

std::vector<Layer> measure_layers(const Rerun& rerun);

}  // namespace tosavec
