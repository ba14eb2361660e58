#pragma once

#include "tosavec/core/formats/json.h"
#include "tosavec/testcase/test_files.h"

// The one place that writes the files of tests and results. A record in each folder holds the
// checksums of what tosavec wrote there, and only those files are ever replaced or deleted.

namespace tosavec {

/// Puts `files` in `folder` in the place of those that the file `record_name` lists there, and
/// writes `record` with their checksums. A new folder appears whole or not at all, and one that
/// exists is only added to. Throws Error, before it changes anything, rather than replace an input
/// or a file that tosavec did not write as it is now. Processes that write one folder take turns.
/// Returns false if all of it was there already.
bool write_owned_files(const Path& folder, const Files& files, const std::string& record_name,
                       Json record);

/// Deletes the record and the unchanged files that it lists.
void remove_owned_files(const Path& folder, const std::string& record_name);

}  // namespace tosavec
