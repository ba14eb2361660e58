#pragma once

#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/testcase/identity.h"
#include "tosavec/testcase/test_files.h"

// What tosavec records of a test that it writes.

namespace tosavec {

inline constexpr const char* kManifestName = "manifest.json";
inline constexpr const char* kChecksumsKey = "xxh64";
/// The checksums of files outside the test's folder, which other tests read too.
inline constexpr const char* kSharedKey = "shared";

Json manifest_header();

/// Empty if there is none. Throws Error if the file is not ours.
Json read_manifest(const Path& folder, const std::string& name = kManifestName);

/// Empty unless the folder has a manifest of ours.
Json find_manifest(const Path& folder);

/// write_owned_files() for a test, with a manifest that holds `origin`.
bool write_test_folder(const Path& folder, const Files& files, const Json& origin);

/// Tells the test what the manifest in its folder vouches for, and brings what an earlier release
/// expected up to date.
void apply_manifest(TestCase& test, const Path& folder);

}  // namespace tosavec
