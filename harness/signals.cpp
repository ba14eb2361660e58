#include "tosavec/harness/signals.h"

#include <atomic>
#include <csignal>

namespace tosavec {
namespace {

std::atomic<bool> requested = false;

}  // namespace

void stop_gently_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { requested = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool signal_received() { return requested; }

}  // namespace tosavec
