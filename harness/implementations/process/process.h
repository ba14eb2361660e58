#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/harness/implementations/process/subprocess.h"

// Finding programs, and the words and folders that they are given.

namespace tosavec {

/// As one word of a POSIX shell, for a command that is shown to the user.
std::string shell_word(const std::string& word);
/// Each of them so, with a space in front.
std::string shell_words(const std::vector<std::string>& words);

/// Splits at spaces, but not within quotation marks. Nothing is expanded.
std::vector<std::string> split_command(const std::string& command);

/// Replaces each `placeholder`, but not within what replaces it.
void substitute(std::string& text, std::string_view placeholder, const std::string& value);

/// On the PATH, unless the name has a slash.
std::optional<Path> find_program(const std::string& name);
/// The same, but throws Error if there is none.
Path require_program(const std::string& name);

/// The program that pip installed as `name`, at `place` within site-packages. Its launcher on the
/// PATH would start Python for every test. Any other program of that name is taken as it is.
std::optional<Path> find_pip_program(const std::string& name, const Path& place);

/// The command's program, the files that its arguments name, and the programs that its scripts name
/// by a path. Logs and waveforms, which it writes, are left out.
std::vector<Path> files_of_command(const std::vector<std::string>& arguments);

/// A new folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace tosavec
