#include "tosavec/cli/device_flags.h"

namespace tosavec::cli {

void DeviceFlags::define(Command& command) {
  command.option("--config", config, "A JSON file of the device's operators, types and limits");
  command.list("--profile", profiles, "The device's profiles: int, fp (default: both)");
  command.list("--extension", extensions, "The device's extensions, or none (default: all)");
  command.list("--dtype", dtypes, "Only type rows that have one of these types");
}

}  // namespace tosavec::cli
