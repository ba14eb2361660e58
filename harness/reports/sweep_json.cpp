#include <cmath>

#include "tosavec/core/text.h"
#include "tosavec/harness/judge/sweep/sweep_check.h"
#include "tosavec/harness/reports/sweep_report.h"

namespace tosavec {
namespace {

/// JSON has no infinity and no NaN, so those are words.
Json number_or_word(double number) {
  return std::isfinite(number) ? Json(number) : Json(fmt::format("{}", number));
}

double number_in(const Json& json, const char* key) {
  const Json value = get_or<Json>(json, key);
  return value.is_string() ? std::strtod(value.get<std::string>().c_str(), nullptr)
                           : get_or<double>(json, key);
}

/// The bits say exactly which input it is, and the values are for reading.
Json describe_input(const SweepResult& sweep, const std::array<int64_t, 2>& ranks) {
  Json json;
  for (size_t i = 0; i < sweep.operands; ++i) {
    const Tensor element = element_at_rank(sweep.input, ranks[i]);
    json["values"].push_back(is_float(sweep.input) ? number_or_word(element.number(0))
                                                   : Json(element.integer(0)));
    json["bits"].push_back(fmt::format("0x{:0{}x}", element.bits(0), 2 * element.element_bytes()));
  }
  return json;
}

std::array<int64_t, 2> ranks_in(const SweepResult& sweep, const Json& json, const char* key) {
  const auto bits =
      get_or<std::vector<std::string>>(get_or<Json>(json, key, Json::object()), "bits");
  if (bits.size() != sweep.operands)
    throw Error("'{}' should have the bits of {} operands", key, sweep.operands);
  std::array<int64_t, 2> ranks{};
  for (size_t i = 0; i < bits.size(); ++i)
    ranks[i] = rank_of(sweep.input, std::strtoull(bits[i].c_str(), nullptr, 16));
  return ranks;
}

Json describe_point(const SweepResult& sweep, const SweptPoint& point) {
  return {{"input", describe_input(sweep, point.input)},
          {"result", number_or_word(point.result)},
          {"reference", number_or_word(point.reference)},
          {"ulps", number_or_word(point.ulps)},
          {"bound_ulps", number_or_word(point.bound)}};
}

SweptPoint point_in(const SweepResult& sweep, const Json& json) {
  return {ranks_in(sweep, json, "input"), number_in(json, "result"), number_in(json, "reference"),
          number_in(json, "ulps"), number_in(json, "bound_ulps")};
}

}  // namespace

Json to_json(const SweepResult& sweep) {
  Json json{{"type", info(sweep.input).name},
            {"operands", sweep.operands},
            {"inputs_log2", sweep.domain_bits},
            {"tried", sweep.tried},
            {"left_out", sweep.left_out},
            {"wrong", sweep.wrong},
            {"digest", fmt::format("{:016x}", sweep.digest)},
            {"spacing", sweep.spacing}};
  for (const auto& [key, point] : {std::pair{"largest_error", sweep.largest_error()},
                                   {"nearest_to_bound", sweep.nearest_to_bound},
                                   {"worst_failure", sweep.worst_failure}}) {
    if (point) json[key] = describe_point(sweep, *point);
  }
  json["failing"] = Json::array();
  for (const FailingInterval& own : sweep.intervals)
    json["failing"].push_back({{"from", describe_input(sweep, own.least)},
                               {"to", describe_input(sweep, own.most)},
                               {"wrong", own.wrong}});
  // Hundreds of these would take thousands of lines, so each is one text.
  json["plot"] = Json::array();
  for (const auto& [range, point] : sweep.largest_by_range)
    json["plot"].push_back(fmt::format("{} {} {} {} {} {}", point.input[0], point.input[1],
                                       point.result, point.reference, point.ulps, point.bound));
  return json;
}

SweepResult parse_sweep(const Json& json) {
  SweepResult sweep{find_dtype(get_or<std::string>(json, "type")).value_or(DType::Unknown),
                    get_or<size_t>(json, "operands"),
                    get_or<int>(json, "inputs_log2"),
                    get_or<int64_t>(json, "spacing"),
                    get_or<uint64_t>(json, "tried"),
                    get_or<uint64_t>(json, "left_out"),
                    get_or<uint64_t>(json, "wrong"),
                    std::strtoull(get_or<std::string>(json, "digest").c_str(), nullptr, 16)};
  if (sweep.input == DType::Unknown || sweep.operands < 1 || sweep.operands > 2)
    throw Error("'sweep' should have a type, and 1 or 2 operands");
  for (const std::string& line : get_or<std::vector<std::string>>(json, "plot")) {
    std::vector<std::string> words = split(line, ' ');
    words.resize(6);
    const auto real = [&](size_t i) { return std::strtod(words[i].c_str(), nullptr); };
    const auto rank = [&](size_t i) -> int64_t {
      return std::strtoll(words[i].c_str(), nullptr, 10);
    };
    sweep.add_error({{rank(0), rank(1)}, real(2), real(3), real(4), real(5)});
  }
  if (json.contains("nearest_to_bound"))
    sweep.nearest_to_bound = point_in(sweep, json["nearest_to_bound"]);
  if (json.contains("worst_failure")) sweep.worst_failure = point_in(sweep, json["worst_failure"]);
  for (const Json& own : get_or<std::vector<Json>>(json, "failing"))
    sweep.intervals.push_back(
        {ranks_in(sweep, own, "from"), ranks_in(sweep, own, "to"), get_or<uint64_t>(own, "wrong")});
  return sweep;
}

}  // namespace tosavec
