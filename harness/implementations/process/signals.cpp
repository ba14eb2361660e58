#include "tosavec/harness/implementations/process/signals.h"

#include <atomic>
#include <csignal>
#include <ctime>

namespace tosavec {
namespace {

/// Longer than a child's notice. `timeout` and Slurm send their signal twice at once.
constexpr time_t kSecondsToStop = 7;

std::atomic<time_t> first_signal = 0;

void note_signal(int signal) {
  time_t first = 0;
  const time_t now = time(nullptr);
  if (first_signal.compare_exchange_strong(first, now) || now - first < kSecondsToStop) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void stop_gently_on_signals() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  for (const int signal : {SIGHUP, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
                           SIGVTALRM, SIGPROF, SIGPWR}) {
    // nohup ignores some of these, and profilers handle others.
    struct sigaction before {};
    if (sigaction(signal, nullptr, &before) == 0 && before.sa_handler == SIG_DFL)
      sigaction(signal, &action, nullptr);
  }
}

bool signal_received() { return first_signal != 0; }

}  // namespace tosavec
