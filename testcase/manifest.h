#pragma once

#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/json.h"

// What tosavec records of the folders that it writes.
namespace tosavec {

inline constexpr const char* kManifestName = "manifest.json";

Json manifest_header();
/// Empty if there is none. Throws Error if the file is not ours.
Json read_manifest(const Path& folder);
std::string checksum(std::string_view bytes);

/// True if tosavec computed this test's results, and none of its files has changed since.
bool is_as_written(const Path& folder);

/// Adds `run` to the manifest at the root of a suite. Throws Error if that file is not ours.
void record_run(const Path& root, const Json& run);

/// Marks a suite as unfinished until finish_run() is called with the same `job`, which says what
/// is being written.
void begin_run(const Path& root, const Json& job);
void finish_run(const Path& root, const Json& job);

/// Throws Error if a run in this folder has begun and not finished.
void check_finished(const Path& root);

}  // namespace tosavec
