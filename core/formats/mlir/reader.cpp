#include "tosavec/core/formats/mlir.h"

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/function_reader.h"
#include "tosavec/core/text.h"

namespace tosavec {

struct MlirFile::Contents {
  Contents(std::string name, std::string text)
      : source(std::move(name), std::move(text)), outline(source) {
    for (const mlir::Function& function : outline.functions()) by_name[function.name] = &function;
  }

  mlir::Source source;
  mlir::Outline outline;
  std::map<std::string, const mlir::Function*> by_name;
};

bool is_mlir(const Path& path) { return to_lower(path.extension().string()) == ".mlir"; }

MlirFile::MlirFile(std::string name, std::string text)
    : contents_(std::make_shared<Contents>(std::move(name), std::move(text))) {}

MlirFile::MlirFile(const Path& path) : MlirFile(path.string(), read_text(path)) {}

std::vector<std::string> MlirFile::functions() const {
  std::vector<std::string> names;
  for (const mlir::Function& function : contents_->outline.functions())
    names.push_back(function.name);
  return names;
}

bool MlirFile::is_private(const std::string& function) const {
  const mlir::Text text = contents_->by_name.at(function)->text;
  return text.substr(0, text.find_first_of("@(")).find("private") != mlir::Text::npos ||
         text.find(R"(sym_visibility = "private")") != mlir::Text::npos;
}

Graph MlirFile::read(const std::string& function, const std::optional<Version>& assumed) const {
  const Release least = assumed ? assumed->release() : kRelease1;
  const std::vector<mlir::Function>& all = contents_->outline.functions();
  if (function.empty() && all.size() == 1) return mlir::read_function(all.front(), least);
  const auto found = contents_->by_name.find(function.empty() ? "main" : function);
  if (found != contents_->by_name.end()) return mlir::read_function(*found->second, least);
  // The function may lie past a fault.
  for (const mlir::Function& other : all) {
    if (other.fault) std::rethrow_exception(other.fault);
  }
  throw Error(
      "{}: {}; its functions are {}", contents_->source.name(),
      function.empty() ? "choose one with --function" : "there is no function '" + function + "'",
      join(functions(), ", "));
}

}  // namespace tosavec
