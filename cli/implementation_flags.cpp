#include "tosavec/cli/implementation_flags.h"

#include "tosavec/core/error.h"

namespace tosavec::cli {

void ImplementationFlags::define(Command& command) {
  command.option("--timeout", timeout_, "Seconds that an implementation has for one test");
  command.option("--start-timeout", start_timeout_,
                 "Seconds that a served program has to read its first test");
  command.option("--copies", copies_,
                 "How many of a program run at once (0: one if it is served, else -j)");
  command.option("--pack", pack_,
                 "Tests that a program gets in one launch (0: what suits a peer, else 1)");
  command.flag("--compile-only", compile_only_,
               "Judge verdicts and crashes, and ask for no outputs");
  command.choice("--tensor-format", tensor_format_, tensor_format_names(),
                 "How cmd: and serve: get and give tensors");
}

ImplementationOptions ImplementationFlags::options() const {
  constexpr uint64_t kMostCopies = 4096;
  if (copies_ > kMostCopies) throw Error("--copies should be at most {}", kMostCopies);
  constexpr uint64_t kMostPacked = 1024;
  if (pack_ > kMostPacked) throw Error("--pack should be at most {}", kMostPacked);
  return {.timeout = seconds_option("--timeout", timeout_),
          .start_timeout = seconds_option("--start-timeout", start_timeout_),
          .copies = static_cast<int>(copies_),
          .compile_only = compile_only_,
          .tensor_format = parse_tensor_format(tensor_format_),
          .pack = pack_};
}

}  // namespace tosavec::cli
