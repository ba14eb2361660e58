#include "tosavec/harness/judge/subject.h"

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"

namespace tosavec {

std::string_view Subject::operator_name(std::string_view otherwise) const {
  return op ? info(*op).name : otherwise;
}

std::string to_string(const Subject& subject) {
  const std::string name(subject.operator_name());
  return subject.has_row ? name + " " + to_string(TypeRow{subject.types}) : name;
}

Subject parse_subject(std::string_view text) {
  if (text.empty()) return {};
  const std::vector<std::string> words = split(text, ' ');
  Subject subject{.op = find_operator(words[0]), .has_row = words.size() > 1};
  if (!subject.op) throw Error("'{}' is not an operator", words[0]);
  if (!subject.has_row || words[1] == to_string(TypeRow{})) return subject;
  for (const std::string& name : split(words[1], ',')) {
    const std::optional<DType> type = find_dtype(name);
    if (!type) throw Error("'{}' is not a type", name);
    subject.types.push_back(*type);
  }
  return subject;
}

Subject subject_of(const OpView& view) {
  const TypeRow* row = find_type_row(view);
  return row != nullptr ? Subject{view.node.op, row->types, true} : Subject{view.node.op};
}

std::vector<Subject> subjects_of(const Graph& graph) {
  std::vector<Subject> subjects;
  for (const bool constants : {false, true}) {
    for_each_operator(graph, {}, [&](const OpView& view) {
      if (is_constant(view.node) == constants) subjects.push_back(subject_of(view));
    });
    if (!subjects.empty()) break;
  }
  return subjects;
}

Subject subject_of(const Graph& graph, const std::string& test_name) {
  const std::vector<Subject> subjects = subjects_of(graph);
  if (subjects.size() == 1) return subjects.front();
  const std::string name = to_upper(test_name);
  Subject named;
  for (const Subject& subject : subjects) {
    const std::string own(subject.operator_name());
    if (name.starts_with(own + "_") && own.size() > named.operator_name().size()) named = subject;
  }
  return named;
}

}  // namespace tosavec
