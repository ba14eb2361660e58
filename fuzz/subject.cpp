#include "tosavec/fuzz/subject.h"

#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/graph_edits.h"

namespace tosavec {

std::string subject_of(const OpView& view) {
  const TypeRow* row = find_type_row(view);
  return std::string(info(view.node.op).name) + (row != nullptr ? " " + to_string(*row) : "");
}

std::vector<std::string> subjects_of(const Graph& graph) {
  std::vector<std::string> subjects;
  for (const bool constants : {false, true}) {
    for_each_operator(graph, {}, [&](const OpView& view) {
      if (is_constant(view.node) == constants) subjects.push_back(subject_of(view));
    });
    if (!subjects.empty()) break;
  }
  return subjects;
}

std::string subject_of(const Graph& graph, const std::string& test_name) {
  const std::vector<std::string> subjects = subjects_of(graph);
  if (subjects.size() == 1) return subjects.front();
  const std::string name = to_upper(test_name);
  std::string named;
  for (const std::string& subject : subjects) {
    if (name.starts_with(operator_in(subject) + "_") &&
        operator_in(subject).size() > operator_in(named).size())
      named = subject;
  }
  return named;
}

}  // namespace tosavec
