#include "catalog/routines.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "sql/types/type_names.h"

namespace ingot::catalog {
namespace {

bool is_variant_family(const std::string& family) {
  return is_one_of(family, "VARIANT OBJECT ARRAY");
}

/// Ranks an argument's conversion for overload resolution: zero within a type family, low if it
/// loses nothing, and high if it may fail.
int conversion_cost(const Type& argument, const std::string& wanted) {
  const std::string given = sql::type_family(argument.name());
  if (!argument.is_known() || argument.is_null() || given == wanted) return 0;
  const bool widens =
      (given == "NUMBER" && wanted == "FLOAT") ||
      (is_variant_family(given) && is_variant_family(wanted)) ||
      (is_one_of(given, "DATE TIMESTAMP TIMESTAMP_LTZ") && wanted.starts_with("TIMESTAMP"));
  if (widens) return 1;
  if ((given == "FLOAT" && wanted == "NUMBER") || (argument.is_timestamp() && wanted == "DATE"))
    return 2;
  if (wanted == "VARIANT") return 3;
  return wanted == "VARCHAR" || given == "VARCHAR" || given == "VARIANT" ? 4 : 100;
}

int cost_of_call(const Object& routine, const Arguments& arguments) {
  const std::string text = signature_of(routine);
  const Strings signature = split(replace_all(text.substr(1, text.size() - 2), ", ", ","), ',');
  const auto places = argument_places(routine, arguments, kNoOffset);
  int cost = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    // A default that is needed decides only between overloads that are otherwise equal.
    cost +=
        places[i] ? 10 * conversion_cost(arguments[places[i].value_or(0)].type, signature[i]) : 1;
  }
  return cost;
}

}  // namespace

std::string signature_of(const Object& routine) {
  if (!routine.routine().signature.empty()) return routine.routine().signature;
  return "(" +
         join(mapped(
                  routine.columns,
                  [](const Column& parameter) { return sql::type_family(parameter.type.name()); }),
              ", ") +
         ")";
}

bool has_signature(const Object& routine, const std::string& signature) {
  // Earlier releases did not record which kind of variant a parameter is.
  return signature_of(routine) == signature ||
         (routine.routine().signature.empty() &&
          signature_of(routine) ==
              replace_all(replace_all(signature, "OBJECT", "VARIANT"), "ARRAY", "VARIANT"));
}

std::string with_signature(const ObjectPtr& routine) {
  return routine->name + signature_of(*routine);
}

std::vector<std::optional<size_t>> argument_places(const Object& routine,
                                                   const Arguments& arguments, Offset offset) {
  std::vector<std::optional<size_t>> places(routine.columns.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = arguments[i].name;
    const size_t slot =
        name.empty() ? i : &routine.column({{name}, offset}) - routine.columns.data();
    if (slot >= places.size() || places[slot])
      throw invalid(fmt::format("{} takes {}, each once", routine.name,
                                counted(std::ssize(places), "argument")),
                    {}, offset);
    places[slot] = i;
  }
  for (size_t i = 0; i < places.size(); ++i) {
    if (!places[i] && routine.columns[i].default_value.text.empty())
      throw invalid(fmt::format("{} needs a value for {}", routine.name, routine.columns[i].name),
                    {}, offset);
  }
  return places;
}

std::vector<ObjectPtr> callable_with(const std::vector<ObjectPtr>& overloads,
                                     const Arguments& arguments, Offset offset) {
  std::vector<ObjectPtr> callable = filtered(overloads, [&](const ObjectPtr& routine) {
    try {
      argument_places(*routine, arguments, offset);
      return true;
    } catch (const Error&) {
      if (overloads.size() == 1) throw;
      return false;
    }
  });
  if (callable.empty())
    throw invalid(fmt::format("no {} takes these arguments", overloads.at(0)->name),
                  "There are " + join(mapped(overloads, with_signature), " and ") + ".", offset)
        .with(Condition::UndefinedFunction);
  return callable;
}

ObjectPtr best_overload(const std::vector<ObjectPtr>& callable, const Arguments& arguments,
                        Offset offset) {
  const auto cost = [&](const ObjectPtr& routine) { return cost_of_call(*routine, arguments); };
  const int least = std::ranges::min(mapped(callable, cost));
  const auto best =
      filtered(callable, [&](const ObjectPtr& other) { return cost(other) == least; });
  if (best.size() > 1)
    throw invalid("this call may mean " + join(mapped(best, with_signature), " or "),
                  "Cast its arguments.", offset);
  return best[0];
}

}  // namespace ingot::catalog
