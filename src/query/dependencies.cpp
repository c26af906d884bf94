#include "query/dependencies.h"

#include "base/ranges.h"
#include "query/resolver.h"
#include "query/write_query.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/token_pass.h"

namespace ingot::query {
namespace {

using catalog::Kind;

sql::QueryPtr body_of(const catalog::Object& object) {
  const catalog::Definition& definition = object.definition;
  if (object.kind == Kind::Function)
    return sql::select({sql::parse_expr({definition.text}, definition.dialect)});
  if (object.dynamic.mode != catalog::RefreshMode::Custom)
    return sql::parse_query({definition.text}, definition.dialect);
  return everything_read_by(parse_write({definition.text}, definition.dialect), definition.dialect);
}

class Collector final : public ScopedRewriter {
 public:
  Collector(const catalog::Catalog& catalog, const catalog::Object& object, Dependencies& found,
            std::vector<ObjectId> path)
      : catalog_(catalog), object_(object), found_(found), path_(std::move(path)) {}

  void collect() { query(body_of(object_)); }

  sql::ExprPtr expr(const sql::ExprPtr& node) override {
    if (node->kind == sql::ExprKind::Call)
      visit(concatenated(node->path, {node->text}), Kind::Function, found_);
    return Rewriter::expr(node);
  }

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->kind == sql::TableKind::Named && !is_cte(node->name))
      visit(node->name, Kind::Table, found_);
    const bool names_table =
        node->function && !node->function->args.empty() && !node->function->args[0]->path.empty();
    if (names_table && sql::is_call(*node->function, sql::marker::kVersioned))
      visit(node->function->args[0]->path, Kind::Table, found_);
    if (names_table && sql::is_call(*node->function, kBoundary)) {
      Dependencies beyond;
      visit(node->function->args[0]->path, Kind::Table, beyond);
      found_.bounded.merge(beyond.tables);
      found_.bounded.merge(beyond.bounded);
    }
    return Rewriter::table(node);
  }

 private:
  void visit(const Strings& name, Kind like, Dependencies& into) {
    const catalog::Definition& definition = object_.definition;
    const catalog::ObjectPtr used = catalog_.find(
        {name}, like,
        catalog_.starting_schema({name}, like, definition.schema, definition.session_schema));
    if (!used || used->kind == Kind::Stream) return;
    if (used->has_rows()) {
      into.tables.insert(used->id);
    } else if (!contains(path_, used->id)) {
      Collector(catalog_, *used, into, concatenated(path_, {used->id})).collect();
    }
  }

  const catalog::Catalog& catalog_;
  const catalog::Object& object_;
  Dependencies& found_;
  std::vector<ObjectId> path_;
};

}  // namespace

Dependencies dependencies_of(const catalog::Catalog& catalog, const catalog::Object& object) {
  Dependencies found;
  Collector(catalog, object, found, {object.id}).collect();
  std::erase_if(found.bounded, [&](ObjectId id) { return found.tables.contains(id); });
  return found;
}

}  // namespace ingot::query
