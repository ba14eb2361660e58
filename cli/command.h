#pragma once

#include <string>
#include <vector>

#include "tosavec/harness/options/request.h"
#include "tosavec/harness/reports/report.h"

// Each subcommand prints what its job gives, and returns the exit status.

namespace tosavec::cli {

using Strings = std::vector<std::string>;

/// For `refmodel`, whose 1 and 2 are verdicts.
inline constexpr int kModelCannotRun = 3;

/// run, verify, diff, sweep and merge.
int report_command(const Request& request);
int gen_command(const Request& request);
int reduce_command(const Request& request);
int export_command(const Request& request);
int convert_command(const Request& request);
int fuzz_command(const Request& request);
int coverage_command(const Request& request);
int inspect_command(const Request& request);
int list_command(const Request& request);
int refmodel_command(const Request& request);

/// Prints the JSON if the request has --json, and else the text.
void print_either(const Request& request, const Json& json, const std::string& text);
/// On standard error, each with `prefix` in front.
void print_notes(const Strings& notes, std::string_view prefix = "");

/// A counter and the time left on standard error. Into a file or a pipe, a line each minute.
void show_progress(size_t done, size_t total);
/// Takes its place on a terminal while no test ends.
void show_operator_progress(size_t done, size_t total);
void clear_progress();

}  // namespace tosavec::cli
