#include "tosavec/harness/schedule/journal.h"

#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr const char* kFormatKey = "tosavec_journal";
constexpr int kFormat = 1;

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string key_of(const ReportEntry& entry) { return entry.digest + " " + entry.results.string(); }

}  // namespace

Journal::Journal(Path file, const std::string& run, const std::string& options)
    : file_(std::move(file)) {
  const std::string text = std::filesystem::exists(file_) ? read_file(file_) : "";
  if (text.empty()) {
    replace_file(file_, one_line({{kFormatKey, kFormat}, {"options", options}, {"run", run}}));
  } else {
    // A run that was killed may have left half a line.
    const size_t whole = text.rfind('\n') + 1;
    with_place(file_.string(), [&] { read_lines({text.data(), whole}, run, options); });
    std::filesystem::resize_file(file_, whole);
  }
  stream_.open(file_, std::ios::app);
}

void Journal::read_lines(std::string_view text, const std::string& run,
                         const std::string& options) {
  const std::vector<std::string> lines = split(text, '\n');
  const Json header = Json::parse(lines[0], nullptr, false);
  if (!header.is_object() || header.value(kFormatKey, Json()) != kFormat)
    throw Error("this is no journal of a run, and --resume will not overwrite it");
  if (const auto earlier = get_or<std::string>(header, "options"); earlier != options)
    throw Error("it is the journal of `{}`: give those options, or another file", earlier);
  if (get_or<std::string>(header, "run") != run)
    throw Error(
        "the implementation, a file that the options name, or tosavec has changed since it was "
        "written: give another file");
  for (size_t i = 1; i + 1 < lines.size(); ++i) {
    with_place(fmt::format("line {}", i + 1), [&] {
      const Json line = parse_json(lines[i]);
      judged_[get_or<std::string>(line, "test")] = parse_entry(get_or<Json>(line, "entry"));
    });
  }
}

const ReportEntry* Journal::find(const ReportEntry& entry) const {
  const auto found = judged_.find(key_of(entry));
  return found != judged_.end() ? &found->second : nullptr;
}

void Journal::record(const ReportEntry& entry) {
  const std::string line = one_line({{"test", key_of(entry)}, {"entry", to_json(entry)}});
  const std::scoped_lock lock(mutex_);
  if (!(stream_ << line << std::flush))
    throw Error("{}: cannot write: {}", file_.string(), std::generic_category().message(errno));
}

}  // namespace tosavec
