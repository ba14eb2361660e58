// Changes to a link that its operator's space would make too seldom, or never.

#pragma once

#include "tosavec/generator/graphs/graph_name.h"
#include "tosavec/generator/graphs/link.h"

namespace tosavec::graphs {

/// True for an operator that aim_at() can give a shape.
bool can_be_aimed(Op op);

/// Sets the link's parameters so that its result has this shape, if any can. A TRANSPOSE takes
/// `order` if that is not empty. The link may be left illegal.
void aim_at(Link& link, const Shape& shape, const Ints& order, Random& structure);

/// Makes a PAD one that a convolution or pool could take over: zeros on each side of the inner
/// axes.
void pad_like_a_window(Link& link, Random& structure);

/// False for a pool that would be illegal with a PAD's `padding` added to its own.
bool could_take_padding(const Operator& node, const Ints& padding);

/// Gives a RESCALE the scale, and some CLAMPs the bounds, that suit the data which they get.
void fit_to_input(Link& link, Random& structure, Random& data);

/// True for an operator with a zero point, a scale or a shift among its operands.
bool has_quantisation(Op op);

/// Sets those to what leaves a value as it is.
void make_neutral(Link& link);

/// The first link of a pair gets a scale of a power of two. The second, after the block that holds
/// the first, takes the first's output zero point, gives back its input's, and undoes its scale.
void match_parameters(Link& link, const Block* before);

/// Returns false if the operator has no such operand, or its type no such value. For CLAMP it sets
/// the bounds to minus and plus the value.
bool set_constant(Link& link, const ConstantOperand& constant);

/// Fills a tensor with its own first element.
void make_all_equal(Value& value);

/// How far data is held back, so that a later operator's REQUIRE holds.
enum class Taming : uint8_t { None, NoNanOrOverflow, Small, SmallAndPositive };

void tame(Link& link, Taming taming);

}  // namespace tosavec::graphs
