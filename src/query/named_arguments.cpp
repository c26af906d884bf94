#include "query/named_arguments.h"

#include <fmt/format.h>

namespace ingot::query {

NamedArguments::NamedArguments(Transaction& transaction, const sql::Expr& call,
                               Environment environment, std::string_view names)
    : transaction_(transaction), call_(call), environment_(std::move(environment)) {
  const Strings known = split(names, ' ');
  for (size_t i = 0; i < call.args.size(); ++i) {
    const sql::ExprPtr& value = call.args[i];
    const size_t place =
        value->alias.empty() ? i : find_name(known, value->alias).value_or(known.size());
    if (place >= known.size() || names.empty())
      throw invalid(upper(call.text) + " has no such argument",
                    names.empty() ? "" : fmt::format("Its arguments are {}.", join(known, ", ")),
                    value->offset);
    values_[known[place]] = value;
  }
}

duck::Cell NamedArguments::text(std::string_view name, const char* type) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt
                                : evaluate(transaction_, found->second, Type(type), environment_);
}

std::string NamedArguments::required_text(std::string_view name) const {
  if (const duck::Cell value = text(name)) return *value;
  throw invalid(fmt::format("{} needs its {}", upper(call_.text), name), {}, call_.offset);
}

std::optional<Time> NamedArguments::time(std::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  return evaluate_time(transaction_, found->second, environment_);
}

}  // namespace ingot::query
