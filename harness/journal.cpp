#include "tosavec/harness/journal.h"

#include <algorithm>

#include "tosavec/core/formats/json.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormatKey = "tosavec_journal";
constexpr int kFormat = 1;

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// gen replaces a test's folder as a whole, so a test that it has changed has a newer file.
std::string identity_of(const Path& test_file) {
  std::error_code missing;
  return fmt::format("{} {}", fs::absolute(test_file).lexically_normal().string(),
                     fs::last_write_time(test_file, missing).time_since_epoch().count());
}

}  // namespace

Journal::Journal(Path file, const std::string& options) : file_(std::move(file)) {
  const std::string text = fs::exists(file_) ? read_file(file_) : "";
  if (text.empty()) {
    replace_file(file_, one_line({{kFormatKey, kFormat}, {"options", options}}) + "\n");
  } else {
    // A run that was killed may have left half a line.
    const size_t whole = text.rfind('\n') + 1;
    with_place(file_.string(), [&] { read_lines({text.data(), whole}, options); });
    fs::resize_file(file_, whole);
  }
  stream_.open(file_, std::ios::app);
}

void Journal::read_lines(std::string_view text, const std::string& options) {
  const std::vector<std::string> lines = split(text, '\n');
  const Json header = Json::parse(lines[0], nullptr, false);
  if (!header.is_object() || header.value(kFormatKey, Json()) != kFormat)
    throw Error("this is no journal of a run, and --resume will not overwrite it");
  if (const auto earlier = get_or<std::string>(header, "options"); earlier != options)
    throw Error("it is the journal of `{}`: give those options, or another file", earlier);
  for (size_t i = 1; i + 1 < lines.size(); ++i) {
    with_place(fmt::format("line {}", i + 1), [&] {
      const Json line = parse_json(lines[i]);
      for (const ReportEntry& entry : parse_report(get_or<Json>(line, "report").dump()).tests)
        judged_[get_or<std::string>(line, "test")] = entry;
    });
  }
}

bool Journal::recall(const Path& test_file, ReportEntry& entry) const {
  const auto found = judged_.find(identity_of(test_file));
  if (found == judged_.end()) return false;
  ReportEntry earlier = found->second;
  earlier.path = entry.path;
  earlier.results = entry.results;
  entry = std::move(earlier);
  return true;
}

void Journal::record(const Path& test_file, const ReportEntry& entry) {
  // It has not been judged, and may be next time.
  if (entry.unreadable) return;
  const Json report = parse_json(to_json_text({.tests = {entry}}));
  write_line(one_line({{"test", identity_of(test_file)}, {"report", report}}));
}

void Journal::write_line(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (!(stream_ << line << '\n' << std::flush))
    throw Error("{}: cannot write: {}", file_.string(), std::generic_category().message(errno));
}

}  // namespace tosavec
