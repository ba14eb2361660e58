#pragma once

#include "tosavec/harness/reports/markup.h"

namespace tosavec {

/// Plots of a test's layers along the network, and their table.
void add_layers(pugi::xml_node body, const ReportEntry& entry);

}  // namespace tosavec
