#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {

/// What a user says of a device: --config, --profile, --extension and --dtype. Each only narrows.
struct DeviceOptions {
  Path config;
  std::vector<std::string> profiles;
  std::vector<std::string> extensions;
  std::vector<std::string> dtypes;
};

/// The sizes of a device's tiles and buffers, around which it wants tests.
struct Boundaries {
  Ints rows;
  Ints columns;
  Ints channels;
  Ints terms;
  Ints bytes;
};

/// What a device claims to run. An empty set or map leaves nothing out.
struct DeviceDescription {
  Features features = feature::kAll;
  /// A test is for the device if one of its operator's types is among these.
  std::set<DType> dtypes;

  Level level = kLevelNone;
  int64_t max_dimension = INT64_MAX;
  int64_t max_elements = INT64_MAX;

  std::set<Op> ops;
  /// For some operators, the only type rows.
  std::map<Op, std::set<const TypeRow*>> rows;
  /// Operators' inputs, by position, that a CONST must make.
  std::set<std::pair<Op, size_t>> constant_inputs;
  Boundaries boundaries{};
  /// With a config file a suite is planned anew for the device. Flags alone only leave tests out.
  bool has_config = false;
};

/// Why the device does not claim a graph, in words that like cases share. Nothing if it does.
using Lack = std::optional<std::string>;

/// Throws Error, naming the file and the key.
DeviceDescription describe_device(const DeviceOptions& options);

/// By `features`, `dtypes`, `ops` and `rows`.
bool claims_row(const DeviceDescription& device, Op op, const TypeRow& row);

/// By `ops`, `rows` and `constant_inputs`. An operator whose types fit no row is the device's to
/// refuse, and so is claimed.
Lack lacking_operator(const DeviceDescription& device, const Graph& graph);
/// By `level`, `max_dimension` and `max_elements`.
Lack lacking_size(const DeviceDescription& device, const Graph& graph);
/// By `features`.
Lack lacking_feature(const DeviceDescription& device, const Graph& graph);

/// The types of the operator's row, or of its operands where no row gives them.
std::vector<DType> types_of(const OpView& view);

/// What a fuzzer keeps to, so that no finding can be put down to something unclaimed: each
/// operator is claimed and has one of `dtypes`, and each tensor has a type that the device knows.
bool is_wholly_within(const DeviceDescription& device, const OpView& view);
bool is_wholly_within(const DeviceDescription& device, const Graph& graph);

}  // namespace tosavec
