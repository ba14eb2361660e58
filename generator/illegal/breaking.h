#pragma once

#include <string_view>

#include "tosavec/core/device.h"
#include "tosavec/core/graph.h"
#include "tosavec/core/verdict.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Whether a graph breaks the wanted rule, from worst to best.
enum class Broken : uint8_t { No, WithOthers, Alone };

/// Changes operator `subject` of a legal graph, whose inputs hold their data, so that it gets the
/// `wanted` verdict, even once written and read again. Breaks no other rule if that can be done.
/// `variation` selects among the ways.
Broken break_rule(Graph& graph, size_t subject, const Verdict& wanted, const Level& level,
                  uint64_t variation);

}  // namespace tosavec
