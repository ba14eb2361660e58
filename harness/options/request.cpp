#include "tosavec/harness/options/request.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

template <typename T>
std::optional<T> parse_whole_text(const std::string& text) {
  T value{};
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc() && stop == text.data() + text.size() ? std::optional(value)
                                                                     : std::nullopt;
}

}  // namespace

Request::Request(Job job, const std::map<std::string, Strings>& given, Spelling spelling)
    : job_(job), spelling_(spelling) {
  for (const auto& [key, values] : given) set(key, values);
}

const Option* Request::find(std::string_view key) const {
  const auto found = std::ranges::find(options_of(job_), key, &Option::key);
  return found != options_of(job_).end() ? *found : nullptr;
}

std::string Request::spelled(std::string_view key) const {
  const Option* option = find(key);
  return option != nullptr && spelling_ == Spelling::Flags ? option->flag() : std::string(key);
}

void Request::check(const Option& option, const std::string& value) const {
  const auto refuse = [&](const std::string& wanted) {
    throw Error("{} should be {}, not '{:.60}'", spelled(option.key()), wanted, value);
  };
  if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0)
    refuse("one of " + join(option.choices, ", "));
  if (option.kind == Option::Kind::Integer) {
    const std::optional<uint64_t> number = parse_whole_text<uint64_t>(value);
    if (!number || *number < option.least || *number > option.most)
      refuse(fmt::format("from {} to {}", option.least, option.most));
  }
  if (option.kind == Option::Kind::Real) {
    const double number = parse_whole_text<double>(value).value_or(-1);
    if (!std::isfinite(number) || number < 0) refuse("a number of 0 or more, such as 1e-4");
  }
}

Request& Request::set(std::string_view key, const Strings& values) {
  const Option* option = find(key);
  if (option == nullptr) throw Error("{} has no option '{}'", info(job_).name, key);
  given_.erase(std::string(key));
  if (values.empty() || (!option->takes_many() && !option->is_positional() && !option->required &&
                         values.back().empty()))
    return *this;
  Strings& kept = given_[std::string(key)];
  for (const std::string& value : values) {
    check(*option, value);
    if (!option->takes_many()) kept.clear();
    std::ranges::move(option->kind == Option::Kind::List ? split(value, ',') : Strings{value},
                      std::back_inserter(kept));
  }
  return *this;
}

std::string Request::text(std::string_view key) const {
  if (has(key)) return list(key).back();
  const Option* option = find(key);
  return option != nullptr ? option->fallback : "";
}

uint64_t Request::number(std::string_view key) const {
  return parse_whole_text<uint64_t>(text(key)).value_or(0);
}

double Request::real(std::string_view key) const {
  return parse_whole_text<double>(text(key)).value_or(0);
}

Request::Strings Request::list(std::string_view key) const {
  return has(key) ? given_.find(key)->second : Strings();
}

std::optional<std::chrono::seconds> Request::seconds(std::string_view key) const {
  return text(key).empty() ? std::nullopt : std::optional(std::chrono::seconds(number(key)));
}

Request Request::for_job(Job other, Option::Effect least) const {
  Request part(other, {}, spelling_);
  for (const Option* option : options_of(job_)) {
    if (option->belongs_to(other) && option->effect >= least)
      part.set(option->key(), list(option->key()));
  }
  return part;
}

Request::Strings Request::words() const {
  Strings words;
  for (const Option* option : options_of(job_)) {
    const Strings values = list(option->key());
    for (const std::string& value : option->kind == Option::Kind::List && !values.empty()
                                        ? Strings{join(values, ",")}
                                        : values) {
      // An implementation is named even if it is the usual one.
      if (value == option->fallback && option->flag() != "--impl" && option->flag().size() > 3)
        continue;
      if (!option->is_positional()) words.push_back(option->flag());
      if (option->kind != Option::Kind::Flag) words.push_back(value);
    }
  }
  return words;
}

Request::Strings Request::environment(std::string_view prefix) const {
  Strings entries;
  for (const Option* option : options_of(job_))
    entries.push_back(
        fmt::format("{}_{}={}", prefix, to_upper(option->key()), join(list(option->key()), ",")));
  return entries;
}

Request Request::from_environment(Job job, std::string_view prefix) {
  Request request(job);
  for (const Option* option : options_of(job)) {
    const char* value = std::getenv(fmt::format("{}_{}", prefix, to_upper(option->key())).c_str());
    if (value != nullptr && *value != '\0') request.set(option->key(), {value});
  }
  return request;
}

}  // namespace tosavec
