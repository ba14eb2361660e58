// The JSON files that tell the ML SDK's scenario-runner what to run.

#pragma once

#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/json.h"

namespace tosavec {

/// The file of the graph's input or output of that number.
std::string scenario_input(size_t index);
std::string scenario_output(size_t index);

/// The template that vgf_dump wrote, with those files. Throws if it has another form.
Json filled_scenario(Json scenario);

/// Adds a scenario whose files lie in `folder`, so that it shares nothing with the others.
void add_scenario(Json& joined, Json scenario, const Path& folder);

}  // namespace tosavec
