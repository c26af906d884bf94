#include "base/ranges.h"
#include "sql/dialects/postgres.h"
#include "sql/dialects/postgres/syntax.h"
#include "sql/dialects/postgres/types.h"

namespace ingot::sql::dialects {
namespace postgres {
namespace {

/// DuckDB has functions with these names, but they mean something else.
constexpr std::string_view kRefusedFunctions =
    "bit_count current_query get_bit json_object json_strip_nulls pg_conf_load_time "
    "pg_postmaster_start_time pg_typeof set_bit setseed txid_current";

ExprPtr refuse_operator(Site& site) {
  Strings types;
  for (size_t i = 0; i < site.arity(); ++i) types.push_back(site.type(i).name());
  if (site.wants_only_type()) return site.node();
  throw unsupported(fmt::format("the operator {} does not take ({}) in the postgres dialect",
                                written_operator(site.original().text), join(types, ", ")),
                    "Cast the operands to the types that it takes.", site.original().offset);
}

// clang-format off
constexpr Rule kGeneralRules[] = {
    handled(kCast, 1, translate_cast),
    handled("+ - * / % ^ @ & | ~ << >> || && @> <@ ^@ |/ ||/ ~~ !~~ ~~* !~~* ->> ~> ~~> ~~>> ~@ # ~^ !~^ ~^* !~^*", kAnyArity, refuse_operator),
};
// clang-format on

// Every function that has rules is reserved, so arguments that no rule accepts are refused.
std::string reserved_names() {
  Strings names{std::string(kRefusedFunctions)};
  for (const auto table : {collection_rules(), number_rules(), time_rules(), text_rules()}) {
    for (const Rule& rule : table) {
      if (rule.names != "quantile_cont") names.emplace_back(rule.names);
    }
  }
  return join(names, " ");
}

}  // namespace
}  // namespace postgres

const RuleBook& postgres_rules() {
  using namespace postgres;
  static const RuleBook book({padding_rules(), number_rules(), time_rules(), collection_rules(),
                              text_rules(), comparison_rules(), kGeneralRules},
                             reserved_names(), convert_argument);
  return book;
}

}  // namespace ingot::sql::dialects
