#pragma once

#include "tosavec/core/formats/json.h"
#include "tosavec/testcase/manifest.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {

/// Puts `files` in `folder`, with a manifest that holds `origin` and their checksums. The folder
/// appears whole or not at all. An earlier test of ours is replaced, and other files beside it are
/// kept; throws Error rather than replace a file that we did not write or that has been changed.
/// Processes that write one folder take turns. Returns false if the folder held these very files
/// already.
bool write_test_folder(const Path& folder, const Files& files, const Json& origin);

}  // namespace tosavec
