#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/generator/suite/device_description.h"

namespace tosavec::cli {

/// The flags that describe a device, which are the same in every subcommand.
struct DeviceFlags {
  std::string config;
  Strings profiles;
  Strings extensions;
  Strings dtypes;

  void define(Command& command);

  [[nodiscard]] DeviceOptions options() const { return {config, profiles, extensions, dtypes}; }
  /// Throws Error.
  [[nodiscard]] DeviceDescription description() const { return describe_device(options()); }
};

}  // namespace tosavec::cli
