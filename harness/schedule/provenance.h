#pragma once

#include "tosavec/core/formats/json.h"
#include "tosavec/harness/options/request.h"
#include "tosavec/harness/schedule/scheduler.h"

namespace tosavec {

/// What a run tests and how, for Report::run. Its "digest" covers our version, the options that
/// decide results, and the content of the files that they name, the implementations' too.
Json describe_run(const Request& request, const Implementations& implementations);

}  // namespace tosavec
