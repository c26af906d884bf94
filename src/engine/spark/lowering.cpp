#include "engine/spark/lowering.h"

#include "base/ranges.h"
#include "engine/query_plans.h"
#include "engine/spark/table_registry.h"
#include "engine/spark/translate/print_plan.h"
#include "engine/spark/types.h"
#include "engine/stored_names.h"
#include "plan/build.h"
#include "plan/passes.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/print.h"
#include "sql/rewrite.h"

namespace ingot::engine::spark {
namespace {

using plan::PlanPtr;
using sql::QueryPtr;

// A plan may carry a user's query as its source. That must be bound, to find the tables that it
// reads.
bool holds_query(const PlanPtr& root) {
  const auto is_query = [](const sql::Expr& node) { return node.query != nullptr; };
  return plan::any_node(root, [&](const plan::Plan& node) {
    const auto* generate = node.as<plan::Generate>();
    return (generate && generate->source && generate->source->query) ||
           std::ranges::any_of(plan::expressions(node), [&](const sql::ExprPtr& value) {
             return sql::mentions(value, is_query);
           });
  });
}

PlanPtr as_plan(LocalConnection& connection, const Source& source) {
  const auto* given = std::get_if<PlanPtr>(&source);
  return given && !holds_query(*given) ? *given : plan_of(connection, as_query(source), "Spark");
}

Json with_columns(Json place, const Fields& fields) {
  place.erase("bounds");
  place["columns"] = mapped(
      fields, [](const Field& field) { return Strings{field.name, spark_type(field.type)}; });
  return place;
}

/// Defines a Spark view for each stored table of a plan, and for each subplan that DuckDB can run
/// alone.
class ViewBuilder {
 public:
  ViewBuilder(LocalConnection& connection, RowLocator& places, const plan::ColumnTypes& types)
      : connection_(connection), places_(places), types_(types) {}

  /// A query that reads the node's rows from a view; empty for a node that Spark must compute.
  std::string rows_of(const PlanPtr& node) {
    if (!known_.contains(node))
      known_[node] = is_local(node)               ? shipped(plan::to_query(node), fields_of(*node))
                     : node->as<plan::Relation>() ? read(node)
                                                  : "";
    return known_.at(node);
  }

  std::string shipped(const QueryPtr& rows, const Fields& fields) {
    return "SELECT * FROM " + view(places_.ship(for_files(rows, fields)), fields);
  }

  Json views = Json::object();

 private:
  Fields fields_of(const plan::Plan& node) const {
    return mapped(node.columns, [&](plan::ColumnId column) {
      return Field{plan::column_name(column), types_.at(column)};
    });
  }

  bool is_local(const PlanPtr& node) {
    return !node->is_correlated() && reads_.of(node) == RemoteNeed::Nothing;
  }

  // rows = (Delta's rows - tombstones) + the recent rows that DuckDB has
  std::string read(const PlanPtr& node) {
    const Strings& table = node->as<plan::Relation>()->name;
    const Json place = places_.location_of(table);
    if (place.is_null()) return shipped(plan::to_query(node), fields_of(*node));
    if (!holds_rows(table)) return read_remote(*node, place, "");
    const Fields address{{"tombstone", Type("BIGINT")}};
    const Json tombstones = places_.ship(for_files(TableRegistry::tombstones(table), address));
    const Json recent = places_.ship(for_files(plan::to_query(node), fields_of(*node)));
    std::string rows =
        read_remote(*node, place, tombstones["rows"] == 0 ? "" : view(tombstones, address));
    if (recent["rows"] == 0) return rows;
    return rows + " UNION ALL SELECT " + (node->columns.empty() ? "true" : "*") + " FROM " +
           view(recent, fields_of(*node));
  }

  std::string read_remote(const plan::Plan& node, const Json& place,
                          const std::string& tombstones) {
    const plan::Relation& relation = *node.as<plan::Relation>();
    const Strings order =
        mapped(connection_.describe(sql::select({sql::star()}, sql::table(relation.name))),
               std::mem_fn(&Field::name));
    const std::string address = stored_name(stored::kAddress);
    Fields stored = tombstones.empty() ? Fields() : Fields{{address, Type("BIGINT")}};
    Strings items;
    for (const auto& [name, type] : fields_of(node)) {
      const std::string& own = relation.names[items.size()];
      const std::string kept = relation.name[0] == "temp"
                                   ? "v" + std::to_string(find_name(order, own).value_or(0))
                                   : own;
      if (!contains(stored, Field{kept, type})) stored.push_back({kept, type});
      items.push_back(join({kept, name}, " AS "));
    }
    return "SELECT " + (items.empty() ? "true" : join(items, ", ")) + " FROM " +
           view(place, stored) +
           (tombstones.empty()
                ? ""
                : fmt::format(" LEFT ANTI JOIN {} ON {} = tombstone", tombstones, address));
  }

  std::string view(const Json& place, const Fields& fields) {
    const std::string name = "ingot_" + std::to_string(views.size());
    views[name] = with_columns(place, fields);
    return name;
  }

  LocalConnection& connection_;
  RowLocator& places_;
  const plan::ColumnTypes& types_;
  RemoteReads reads_{places_};
  std::map<PlanPtr, std::string> known_;
};

/// Pretends that every stored table is on Spark, for check_query.
class AllRemote final : public RowLocator {
 public:
  Json location_of(const Strings& table) override {
    return holds_rows(table) ? Json::object() : Json();
  }
  Json ship(const QueryPtr& /*rows*/) override { return {{"rows", 0}}; }
};

}  // namespace

Strings plain_names(size_t count) {
  Strings names;
  while (names.size() < count) names.push_back("v" + std::to_string(names.size()));
  return names;
}

Fields with_plain_names(Fields fields) {
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = "v" + std::to_string(i);
  return fields;
}

QueryPtr for_files(const QueryPtr& rows, const Fields& fields) {
  const Strings names = mapped(fields, std::mem_fn(&Field::name));
  const sql::Exprs items = mapped(fields, [](const Field& field) {
    const sql::ExprPtr value = sql::name(field.name);
    return sql::aliased(sql::cast(is_map(field.type) ? sql::call("map_entries", {value}) : value,
                                  carrier_of(field.type)),
                        field.name);
  });
  return sql::select(items.empty() ? sql::Exprs{sql::boolean(true)} : items,
                     sql::subquery(rows, "_rows", names));
}

RemoteNeed remote_need(LocalConnection& connection, RowLocator& places, const Source& source) {
  if (!names_remote_table(places, as_query(source))) return RemoteNeed::Nothing;
  return RemoteReads(places).of(as_plan(connection, source));
}

Statement reading_files(const Json& place, const Fields& fields) {
  const Fields stored = with_plain_names(fields);
  Strings items;
  for (const Field& field : fields)
    items.push_back(stored[items.size()].name + " AS " + field.name);
  return {"SELECT " + join(items, ", ") + " FROM ingot_0",
          {{"ingot_0", with_columns(place, stored)}}};
}

Statement lower_query(LocalConnection& connection, RowLocator& places, const Source& source,
                      const Strings& names) {
  const QueryPtr query = as_query(source);
  Fields fields = connection.describe(query);
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = names.at(i);
  plan::ColumnTypes types;
  ViewBuilder view_builder(connection, places, types);
  if (!names_remote_table(places, query)) {
    std::string text = view_builder.shipped(query, fields);
    return {text, view_builder.views};
  }
  PlanPtr root = as_plan(connection, source);
  if (root->columns.size() != fields.size())
    throw refusal("an item that expands to several columns");
  types = plan::column_types(root, connection);
  root = without_renamings(plan::align_unions(root, types));
  Strings items;
  for (const auto& [name, type] : fields)
    items.push_back("CAST(" + plan::column_name(root->columns[items.size()]) + " AS " +
                    spark_type(type) + ") AS " + name);
  const std::string rows = print_plan(
      connection, root, types, [&](const PlanPtr& node) { return view_builder.rows_of(node); });
  return {"SELECT " + join(items, ", ") + " FROM (" + rows + ")", view_builder.views};
}

void check_query(LocalConnection& connection, const QueryPtr& query) {
  AllRemote places;
  lower_query(connection, places, query, Strings(connection.describe(query).size(), "v"));
}

}  // namespace ingot::engine::spark
