#include "tosavec/harness/implementations/process/transcript.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;

std::string within(const Path& folder, std::string text) {
  substitute(text, folder.string(), ".");
  return text;
}

/// Whatever no earlier program has left is ours.
void add_new_files(Transcript& transcript, const Path& folder) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (transcript.known.contains(entry.path())) continue;
    const std::string name = entry.path().lexically_relative(folder).string();
    if (entry.is_directory()) {
      transcript.commands.push_back("mkdir -p " + shell_word(name));
    } else {
      transcript.files[name] = within(folder, read_file(entry.path()));
    }
  }
}

std::string command_line(const Path& folder, const std::vector<std::string>& arguments) {
  // The program is taken from the reader's PATH.
  std::string line = shell_word(Path(arguments[0]).filename().string());
  for (size_t i = 1; i < arguments.size(); ++i)
    line += " " + shell_word(within(folder, arguments[i]));
  return line;
}

}  // namespace

ProcessResult run_on_files(const Path& folder, const std::vector<std::string>& arguments,
                           const ImplementationSpec& spec,
                           const std::vector<std::string>& environment) {
  if (spec.transcript == nullptr) return run_process(arguments, spec.timeout(), environment);
  Transcript& transcript = *spec.transcript;
  add_new_files(transcript, folder);
  transcript.commands.push_back(command_line(folder, arguments));
  if (transcript.first_program.empty()) transcript.first_program = arguments[0];

  ProcessResult result = run_process(arguments, spec.timeout(), environment);
  transcript.output = within(folder, result.output);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    transcript.known.insert(entry.path());
  return result;
}

}  // namespace tosavec
