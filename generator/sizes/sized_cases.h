#pragma once

#include <vector>

#include "tosavec/generator/sizes/size_search.h"

namespace tosavec {

using TypeRows = std::vector<const TypeRow*>;

/// The cases of given sizes that an operator's plan has so far, and the search for more.
class SizedCases {
 public:
  struct Case {
    CaseRequest request;
    Workload load;
  };

  explicit SizedCases(SizeSearch own_search) : search(std::move(own_search)) {}

  SizeSearch search;
  std::vector<Case> cases;

  [[nodiscard]] const OperatorInfo& entry() const { return info(search.request.op); }
  /// Adds a case in the search's row, if it is allowed.
  void add(const CaseSizes& sizes);
  /// The same, but in the most precise of `rows` if the bound would otherwise hide a lost term.
  void add_telling(const CaseSizes& sizes, const TypeRows& rows);
  /// Positions, among the inputs and then the outputs, of the tensors that have several axes.
  [[nodiscard]] std::vector<size_t> data_operands() const;
  /// The extents, and the batch.
  [[nodiscard]] SizeSet axes() const;
};

/// Whether a sum's bound is so tight that one lost term shows.
bool shows_a_lost_term(const Workload& load);

/// The integer rows and the floating-point rows. Each family has only those that need the fewest
/// extensions, so that a device without extensions loses no size; and no booleans if it has other
/// rows, as a wrong boolean is right half of the time.
std::vector<TypeRows> type_families(const TypeRows& rows);

}  // namespace tosavec
