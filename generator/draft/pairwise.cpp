#include "tosavec/generator/draft/pairwise.h"

#include <string>
#include <vector>

namespace tosavec {
namespace {

/// A decision may be reached only after certain others, and a case may be refused, so the pairs
/// that can be covered are not known beforehand. The search ends after this many fruitless draws.
constexpr int kPatience = 60;

/// Chooses greedily: the option that makes the most new pairs with the choices before it.
class Greedy : public Choices {
 public:
  explicit Greedy(Random random) : random_(random) {}

  size_t choose(std::string_view label, size_t count) override {
    const size_t first = first_option(label, count);
    size_t best = 0;
    int64_t best_score = INT64_MIN;
    for (size_t option = first; option < first + count; ++option) {
      const int64_t score = score_of(option);
      if (score <= best_score) continue;
      best = option;
      best_score = score;
    }
    chosen_.push_back(best);
    return best - first;
  }

  [[nodiscard]] bool brings_new_pair() const {
    for (const size_t a : chosen_) {
      for (const size_t b : chosen_) {
        if (!covered_[a][b]) return true;
      }
    }
    return false;
  }

  /// Returns whether to go on.
  bool end_case(bool accepted, bool refused) {
    if (accepted) cover_chosen_pairs();
    chosen_.clear();
    refused_ = refused;
    idle_ = accepted ? 0 : idle_ + 1;
    return idle_ < kPatience;
  }

 private:
  struct Decision {
    std::string label;
    size_t count;
    size_t first;
  };

  int64_t score_of(size_t option) {
    constexpr int64_t kNewPair = 4096;
    int64_t new_pairs = accepted_[option] ? 0 : 1;
    for (const size_t earlier : chosen_) new_pairs += covered_[option][earlier] ? 0 : 1;
    // Ties go to the option that is in the fewest pairs so far. Once that stops helping, to chance.
    const int64_t penalty = idle_ < 2 ? partners_[option] * 4 : 0;
    const int64_t score = new_pairs * kNewPair - penalty + random_.between(0, 3);
    // After a refused case, half of the options are scored only by whether they ever worked.
    if (!refused_ || !random_.one_in(2)) return score;
    return accepted_[option] ? random_.between(0, kNewPair - 1) : -1;
  }

  void cover_chosen_pairs() {
    for (const size_t a : chosen_) {
      accepted_[a] = true;
      for (const size_t b : chosen_) {
        if (covered_[a][b]) continue;
        covered_[a][b] = true;
        ++partners_[a];
      }
    }
  }

  /// The options of all decisions are numbered in one sequence. Returns this decision's first.
  size_t first_option(std::string_view label, size_t count) {
    for (const Decision& decision : decisions_) {
      if (decision.count == count && decision.label == label) return decision.first;
    }
    decisions_.push_back({std::string(label), count, accepted_.size()});
    const size_t options = accepted_.size() + count;
    accepted_.resize(options);
    partners_.resize(options);
    covered_.resize(options);
    for (std::vector<bool>& row : covered_) row.resize(options);
    return decisions_.back().first;
  }

  Random random_;
  std::vector<Decision> decisions_;
  std::vector<std::vector<bool>> covered_;
  std::vector<bool> accepted_;
  std::vector<int64_t> partners_;
  std::vector<size_t> chosen_;
  /// The draws since the last accepted case.
  int idle_ = 0;
  bool refused_ = false;
};

}  // namespace

void cover_pairs(Random random, const std::function<bool(Choices&)>& draw,
                 const std::function<bool()>& accept) {
  Greedy greedy(random);
  for (bool more = true; more;) {
    const bool drawn = draw(greedy);
    const bool wanted = drawn && greedy.brings_new_pair();
    more = greedy.end_case(wanted && accept(), !drawn);
  }
}

}  // namespace tosavec
