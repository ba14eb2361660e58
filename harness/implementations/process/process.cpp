#include "tosavec/harness/implementations/process/process.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

bool is_regular(const Path& file) {
  std::error_code missing;
  return std::filesystem::is_regular_file(file, missing);
}

/// A wrapper names the simulator as ./sim, build/sim or "$(dirname "$0")/sim".
void add_programs_named_in(const Path& script, std::set<Path>& files) {
  constexpr size_t kLongestScript = 1 << 16;
  std::string text(kLongestScript, '\0');
  text.resize(std::ifstream(script, std::ios::binary).read(text.data(), kLongestScript).gcount());
  if (text.find('\0') != std::string::npos) return;
  std::ranges::replace_if(
      text,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 &&
               std::string_view("_-+./").find(static_cast<char>(letter)) == std::string_view::npos;
      },
      ' ');
  for (const std::string& word : split(text, ' ')) {
    if (word.find('/') == std::string::npos) continue;
    for (const Path& file : {Path(word), script.parent_path() / Path(word).relative_path()}) {
      if (is_regular(file) && access(file.c_str(), X_OK) == 0 &&
          files.insert(std::filesystem::canonical(file)).second)
        add_programs_named_in(file, files);
    }
  }
}

}  // namespace

std::string shell_word(const std::string& word) {
  if (!word.empty() && word.find_first_not_of(
                           "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:") ==
                           std::string::npos)
    return word;
  std::string text = "'";
  for (const char letter : word)
    text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

std::string shell_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += " " + shell_word(word);
  return text;
}

std::optional<Path> find_program(const std::string& name) {
  const char* search_path = std::getenv("PATH");
  const bool has_slash = name.find('/') != std::string::npos;
  for (const std::string& folder :
       split(has_slash || search_path == nullptr ? "" : search_path, ':')) {
    Path candidate = Path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && !std::filesystem::is_directory(candidate))
      return candidate;
  }
  return std::nullopt;
}

std::vector<std::string> split_command(const std::string& command) {
  std::vector<std::string> words;
  char quote = 0;
  bool in_word = false;
  for (const char letter : command) {
    const bool separates = letter == ' ' && quote == 0;
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else if (in_word) {
      words.back() += letter;
    }
  }
  if (quote != 0) throw Error("the command has an unclosed quotation mark: {}", command);
  return words;
}

void substitute(std::string& text, std::string_view placeholder, const std::string& value) {
  for (size_t at = text.find(placeholder); at != std::string::npos;
       at = text.find(placeholder, at + value.size()))
    text.replace(at, placeholder.size(), value);
}

Path require_program(const std::string& name) {
  if (std::optional<Path> program = find_program(name)) return *program;
  throw Error("the program '{}' was not found", name);
}

std::optional<Path> find_pip_program(const std::string& name, const Path& place) {
  std::optional<Path> launcher = find_program(name);
  if (!launcher) return std::nullopt;
  std::error_code no_folder;
  const Path libraries = std::filesystem::canonical(*launcher).parent_path().parent_path() / "lib";
  for (const auto& python : std::filesystem::directory_iterator(libraries, no_folder)) {
    if (std::optional<Path> program =
            find_program((python.path() / "site-packages" / place / name).string()))
      return program;
  }
  return launcher;
}

std::vector<Path> files_of_command(const std::vector<std::string>& arguments) {
  static const std::set<Path> kWritten{".log", ".vcd", ".fst", ".fsdb", ".wlf"};
  std::vector<Path> named{require_program(arguments.at(0))};
  for (const std::string& argument : std::span(arguments).subspan(1)) {
    named.emplace_back(argument);
    // The value of a flag, or the words of `sh -c`.
    for (const std::string& word : split(argument, ' '))
      named.emplace_back(word.substr(word.find('=') + 1));
  }
  std::set<Path> files;
  for (const Path& file : named) {
    if (is_regular(file) && !kWritten.contains(file.extension()) &&
        files.insert(std::filesystem::canonical(file)).second)
      add_programs_named_in(file, files);
  }
  return {files.begin(), files.end()};
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "tosavec-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr)
    throw Error("{}: {}", pattern, std::generic_category().message(errno));
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tosavec
