// docs/flags.md is made from the table of options. TOSAVEC_RENEW_PINS=1 writes it anew.

#include <regex>
#include <set>
#include "program.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/options/option_table.h"

namespace tosavec::testing {
namespace {

std::string flag_row(const Option& option) {
  std::vector<std::string> jobs;
  for (const Job job : option.jobs) jobs.emplace_back(info(job).name);
  const std::string choices = option.choices.empty() ? "" : ": " + join(option.choices, ", ");
  return fmt::format("| `{}` | {} | {}{}{} |\n", option.flags,
                     jobs.size() == all_jobs().size() ? "all" : join(jobs, ", "),
                     std::regex_replace(std::string(option.help), std::regex(R"(\|)"), R"(\|)"),
                     choices, option.fallback.empty() ? "" : " (default: " + option.fallback + ")");
}

TEST(Manual, TheReferenceOfFlagsIsTheTable) {
  // The table is one array, so addresses give its order.
  std::set<const Option*> options;
  for (const JobInfo& job : all_jobs()) {
    if (job.job != Job::Refmodel)
      options.insert(options_of(job.job).begin(), options_of(job.job).end());
  }
  std::string page =
      "# Flags\n\nThis page is generated. `refmodel` takes [Arm's "
      "flags](implementations.md#in-the-place-of-the-reference-model).\n";
  std::string_view group;
  for (const Option* option : options) {
    if (option->is_positional()) continue;
    if (std::exchange(group, option->group) != option->group)
      page += fmt::format("\n## {}\n\n| flag | of | meaning |\n|---|---|---|\n", group);
    page += flag_row(*option);
  }
  if (std::getenv("TOSAVEC_RENEW_PINS") != nullptr)
    replace_file(SOURCE_FOLDER "/docs/flags.md", page);
  EXPECT_EQ(read_file(SOURCE_FOLDER "/docs/flags.md"), page);
}

}  // namespace
}  // namespace tosavec::testing
