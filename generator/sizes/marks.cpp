#include "tosavec/generator/sizes/marks.h"

namespace tosavec {
namespace {

class ArrayMarks {
 public:
  ArrayMarks(const Workload::Array& array, std::vector<Mark>& marks)
      : array_(array), lengths_(array.shape.rbegin(), array.shape.rend()), marks_(marks) {}

  void add_all(const MarkSteps& steps) {
    using enum Mark::Kind;
    const Ints none(lengths_.size());
    add_axes(Axis, steps.axis, 1, none);
    add_axes(LongAxis, {16}, 1, none);
    add_axes(Pair, steps.pair, 2, none);
    add_axes(Triple, steps.triple, 3, none);
    int64_t bits = array_.element_bits;
    for (size_t axis = 0; axis < lengths_.size(); bits *= lengths_[axis++]) {
      if (lengths_[axis] > 1 << 19) marks_.push_back({LongAxis, array_.place, {19}});
      for (const int power : {12, 16}) {
        // No real layer has 2^16 bytes along its last axis.
        if (lengths_[axis] == 1 || bits < 8 << power || (power == 16 && axis == 1)) continue;
        marks_.emplace_back(Mark{Pitch, array_.place, none}).bits[axis] = power;
      }
    }
    for (const int64_t power : steps.bytes) {
      if (bits > int64_t{8} << power) marks_.push_back({Bytes, array_.place, {power}});
    }
  }

 private:
  /// Each way for `count` more axes, from `first` on, to pass one of the powers.
  void add_axes(Mark::Kind kind, const Ints& powers, int count, const Ints& bits,
                size_t first = 0) {
    if (count == 0) return marks_.push_back({kind, array_.place, bits});
    for (size_t axis = first; axis < lengths_.size(); ++axis) {
      for (const int64_t power : powers) {
        if (lengths_[axis] <= int64_t{1} << power) break;
        Ints more = bits;
        more[axis] = power;
        add_axes(kind, powers, count - 1, more, axis + 1);
      }
    }
  }

  const Workload::Array& array_;
  Ints lengths_;
  std::vector<Mark>& marks_;
};

}  // namespace

std::vector<Mark> marks_of(const Workload& load, const MarkSteps& steps) {
  std::vector<Mark> marks;
  for (const Workload::Array& array : load.arrays) ArrayMarks(array, marks).add_all(steps);
  return marks;
}

}  // namespace tosavec
