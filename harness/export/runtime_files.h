#pragma once

#include "tosavec/testcase/test_files.h"

namespace tosavec {

/// The runner and its headers, which go with every C suite. The build embeds them.
const Files& runtime_files();

}  // namespace tosavec
