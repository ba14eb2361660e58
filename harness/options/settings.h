#pragma once

#include "tosavec/core/context.h"
#include "tosavec/generator/suite/device_description.h"
#include "tosavec/generator/suite/shard.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/options/request.h"
#include "tosavec/testcase/test_reader.h"

// A request's options, in the forms that the other layers take. Each throws Error.

namespace tosavec {

/// Its threads and limits.
Context context_of(const Request& request);
ImplementationOptions implementation_options(const Request& request);
JudgeOptions judge_options(const Request& request);
DeviceDescription claim_of(const Request& request);
ReadOptions read_options(const Request& request);
Shard shard_of(const Request& request);
/// The request's level, or else the test's own, or else 8K.
Device device_for(const StoredTest& test, const Request& request, const DeviceDescription& claim);
/// Nothing if the option has no value.
std::optional<Version> version_option(const Request& request, std::string_view key = "spec");

}  // namespace tosavec
