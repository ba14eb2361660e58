#include "tosavec/harness/implementations/process/crash_site.h"

#include <fmt/core.h>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/text.h"
#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

using Lines = std::vector<std::string>;

/// As "kernel.cc:12" of the word "/src/kernel.cc:12:".
std::string place_in(const std::string& word) {
  const size_t colon = word.find(':');
  if (colon == std::string::npos) return "";
  const size_t end = word.find_first_not_of("0123456789", colon + 1);
  const std::string line = word.substr(colon + 1, end - colon - 1);
  const Path file = Path(word.substr(0, colon)).filename();
  return file.has_extension() && !line.empty() ? file.string() + ":" + line : "";
}

std::string failed_assertion(const Lines& lines) {
  for (const std::string& line : lines) {
    const std::string lower = to_lower(line);
    if (lower.find("assert") == std::string::npos && lower.find("unreachable") == std::string::npos)
      continue;
    for (const std::string& word : split(line, ' ')) {
      if (std::string place = place_in(word); !place.empty()) return place;
    }
  }
  return "";
}

/// A frame is `  File "/lib/tool.py", line 12, in main`.
std::string last_python_frame(const Lines& lines) {
  std::string place;
  for (const std::string& line : lines) {
    const Lines parts = split(line, '"');
    if (parts.size() < 3 || parts[0] != "  File " || !parts[2].starts_with(", line ")) continue;
    const std::string number = split(split(parts[2], ',')[1], ' ').back();
    place = Path(parts[1]).filename().string() + ":" + number;
  }
  return place;
}

/// A frame is "3  libMLIR.so 0x00007f31c2a4b1d0". Libraries move by whole pages from run to run, so
/// the last three digits stay.
std::string llvm_stack(const Lines& lines) {
  // The first three or four are the handler of the signal.
  constexpr int kFrames = 7;
  constexpr std::string_view kAddress = " 0x0000";
  constexpr size_t kPageDigits = 3;
  std::string frames;
  int count = 0;
  for (const std::string& line : lines) {
    const size_t address = line.find(kAddress);
    if (count == kFrames || address == std::string::npos ||
        !line.starts_with(fmt::format("{} ", count)))
      continue;
    const size_t end = std::min(line.find(' ', address + 1), line.size());
    frames += line.substr(end - kPageDigits, kPageDigits);
    ++count;
  }
  return count < kFrames ? "" : "stack " + checksum(frames).substr(0, 8);
}

}  // namespace

std::string crash_site(const std::string& output) {
  const Lines lines = split(output, '\n');
  for (const auto find : {failed_assertion, last_python_frame, llvm_stack}) {
    if (std::string site = find(lines); !site.empty()) return site;
  }
  return "";
}

}  // namespace tosavec
