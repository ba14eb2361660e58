#pragma once

#include "tosavec/testcase/test_files.h"

namespace tosavec {

/// The runner and its headers, which go with every C suite. runtime_files.cmake compiles them in.
const Files& runtime_files();

}  // namespace tosavec
