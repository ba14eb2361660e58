#pragma once

#include <pugixml.hpp>

#include "tosavec/harness/reports/report.h"

namespace tosavec {

/// Makes one entry of each row's parts. It leaves any other report as it is.
void join_sweep_parts(Report& report);

Json to_json(const SweepResult& sweep);
/// Throws Error.
SweepResult parse_sweep(const Json& json);

/// A line for each row, and one for each interval of failing inputs. Empty for any other report.
std::string sweep_table(const Report& report);

/// The same on a page, with a plot of each row that has errors.
void add_sweeps(pugi::xml_node body, const Report& report);

}  // namespace tosavec
