#include <fmt/format.h>

#include <utility>

#include "access/visibility.h"
#include "base/ranges.h"
#include "query/access.h"
#include "query/history/history.h"
#include "query/resolver.h"
#include "sql/build.h"
#include "sql/parse.h"

// The members of Resolver for privileges and policies.

namespace ingot::query {
namespace {

constexpr const char* kProtected = "_protected";
constexpr const char* kRowId = "METADATA$ROW_ID";

bool can_leave_rows_out(const sql::Query& query) {
  const bool reads_one_table = !query.from || query.from->kind == sql::TableKind::Stored;
  return query.kind != sql::QueryKind::Select || !reads_one_table || query.where || query.having ||
         query.qualify || !query.distinct_on.empty();
}

bool has_masked_key(const catalog::Object& table, const Strings& masked) {
  return std::ranges::any_of(table.columns, [&](const catalog::Column& column) {
    return contains(table.table().primary_key, column.id) && find_name(masked, column.name);
  });
}

}  // namespace

const access::Rights& Resolver::rights() {
  return rights_ ? *rights_ : rights_.emplace(transaction_, environment_.actor);
}

const access::Rights& Resolver::reader() {
  return reader_ ? *reader_ : reader_.emplace(transaction_, environment_.reader);
}

catalog::ObjectPtr Resolver::usable(const sql::Name& name, catalog::Kind kind,
                                    std::string_view privileges) {
  const catalog::Catalog& names = catalog();
  catalog::ObjectPtr object = rights().get(names, name, kind, path_);
  rights().require(*object, privileges, name.offset);
  return object;
}

sql::TableRef Resolver::as_read(const catalog::Object& table, sql::TableRef rows) {
  return with_virtual_columns(table, with_policies(table, std::move(rows)));
}

sql::QueryPtr Resolver::with_policy(
    const access::AppliedPolicy& applied, const catalog::Object& relation,
    const std::function<sql::QueryPtr(const sql::ExprPtr&)>& query_with) try {
  const catalog::Object& policy = *applied.policy;
  Resolver inner = inside(policy, kNoOffset);
  inner.protected_ = &relation;
  inner.protected_column_ = policy.kind == catalog::Kind::MaskingPolicy ? applied.arguments[0] : "";
  inner.reads_json_ = reads_json_;
  prepared_.expansions.push_back(join(applied.arguments, ", "));
  const sql::Exprs values = mapped(
      applied.arguments, [](const std::string& column) { return sql::name(kProtected, column); });
  const sql::ExprPtr body = with_parameters(
      policy, values, sql::parse_expr({policy.definition.text}, policy.definition.dialect));
  const size_t tables = prepared_.tables.size();
  sql::QueryPtr result = inner.resolve_and_translate(query_with(body));
  if (prepared_.tables.size() > tables)
    untracked("a policy of " + relation.name + " reads another table");
  return result;
} catch (const Error& error) {
  const std::string place = fmt::format("the {} of {} cannot be evaluated",
                                        to_string(applied.policy->kind), relation.name);
  throw reader().acts_for(applied.policy->definition) ? error.within(place)
                                                      : invalid(place, "Its owner gets the cause.");
}

// Row policies come first, and every policy sees the stored values.
sql::TableRef Resolver::with_policies(const catalog::Object& relation, sql::TableRef rows) {
  if (relation.id == environment_.self) return rows;
  const access::Protection protection =
      access::protection_of(protected_ ? rights() : reader(), relation);
  if (protection.is_empty()) return rows;
  if (!protection.filters.empty() && !transaction_.warehouse().capabilities().runs_own_functions)
    throw unsupported(relation.name + " has a row access policy, which this engine cannot enforce",
                      "Give readers a dynamic table that holds only their rows.");
  prepared_.hides_data = rows.translated = true;
  note_columns(relation);
  const std::string alias = std::exchange(rows.alias, kProtected);
  for (const auto& filter : protection.filters) {
    rows = translated_table(behind_barrier(with_policy(filter, relation,
                                                       [&](const sql::ExprPtr& body) {
                                                         return sql::select({sql::star()},
                                                                            sql::share(rows), body);
                                                       })),
                            kProtected);
  }
  sql::StarOptions options;
  sql::Exprs replaced;
  for (const auto& mask : protection.masks) {
    const std::string name = fmt::format("_masked_{}", replaced.size());
    rows = translated_table(
        with_policy(
            mask, relation,
            [&](const sql::ExprPtr& body) {
              return sql::select(
                  {sql::star(),
                   sql::aliased(sql::cast(body, relation.find_column(mask.arguments[0])->type),
                                name)},
                  sql::share(rows));
            }),
        kProtected);
    options.exclude.push_back({name});
    replaced.push_back(
        sql::aliased(sql::name(name), relation.find_column(mask.arguments[0])->name));
  }
  for (const auto& mask : protection.contract_masks) {
    prepared_.expansions.push_back(mask.column + mask.expression);
    replaced.push_back(sql::aliased(
        mask.expression.empty() ? sql::cast(sql::null(), relation.find_column(mask.column)->type)
                                : sql::parse_expr({mask.expression}, sql::Dialect::DuckDB),
        mask.column));
  }
  // A row's id in a change feed is a hash of its key.
  if (has_masked_key(relation, protection.masked_columns()) &&
      find_name(
          mapped(transaction_.connection().describe(sql::select({sql::star()}, sql::share(rows))),
                 std::mem_fn(&Field::name)),
          kRowId))
    replaced.push_back(sql::aliased(sql::cast(sql::null(), Type("VARCHAR")), kRowId));
  const sql::Expr all{.kind = sql::ExprKind::Star,
                      .args = replaced,
                      .star = std::make_shared<const sql::StarOptions>(options)};
  return translated_table(sql::select({sql::share(all)}, sql::share(std::move(rows))), alias);
}

sql::QueryPtr Resolver::with_owners_rights(const catalog::Object& object,
                                           const std::function<sql::QueryPtr()>& resolve) {
  if (rights().acts_for(object.definition)) return resolve();
  std::set<ObjectId> outer = std::exchange(prepared_.tables, {});
  const sql::QueryPtr rows = resolve();
  const auto is_readable = [&](ObjectId id) { return rights().has(catalog().get(id), "SELECT"); };
  const bool hides = prepared_.tables.empty() || !prepared_.untracked.empty() ||
                     !prepared_.streams.empty() ||
                     !std::ranges::all_of(prepared_.tables, is_readable);
  prepared_.tables.merge(outer);
  prepared_.hides_data = prepared_.hides_data || hides;
  const bool has_barriers = transaction_.warehouse().capabilities().runs_own_functions;
  return hides && has_barriers && can_leave_rows_out(*rows) ? behind_barrier(rows) : rows;
}

sql::ExprPtr Resolver::tag_value(const sql::Expr& call) {
  const bool is_current = !sql::is_call(call, "system$get_tag");
  if (call.args.size() != (is_current ? 1 : 3) || (is_current && !protected_))
    throw invalid(upper(call.text) + (is_current ? " takes a tag's name, and works only in a policy"
                                                 : " takes a tag, an object and its kind"),
                  {}, call.offset);
  const catalog::ObjectPtr tag =
      rights().get(catalog(), name_in_string(*call.args[0]), catalog::Kind::Tag, path_);
  const catalog::Object* object = protected_;
  std::string column =
      sql::is_call(call, "system$get_tag_on_current_column") ? protected_column_ : "";
  if (!is_current) {
    sql::Name name = name_in_string(*call.args[1]);
    const std::string& domain = call.args[2]->text;
    if (same_name(domain, "column") && name.parts.size() > 1) {
      column = name.parts.back();
      name.parts.pop_back();
    }
    object = rights()
                 .get(catalog(), name,
                      same_name(domain, "schema")     ? catalog::Kind::Schema
                      : same_name(domain, "database") ? catalog::Kind::Database
                                                      : catalog::Kind::Table,
                      path_)
                 .get();
  }
  const auto tags = access::tags_of(reader().catalog(), reader().current(*object), column);
  const auto found = std::ranges::find(tags, tag->id, &catalog::Attachment::object);
  prepared_.expansions.push_back(found == tags.end() ? "" : found->value);
  return sql::cast(found == tags.end() ? sql::null() : sql::string(found->value), Type("VARCHAR"));
}

// A definition is compiled for one reader, so each answer goes into its fingerprint.
sql::ExprPtr Resolver::access_function(const sql::Expr& call) {
  if (sql::is_call(
          call, "system$get_tag system$get_tag_on_current_column system$get_tag_on_current_table"))
    return tag_value(call);
  if (sql::is_call(call, "current_user _current_user current_role") && call.args.empty()) {
    const std::string name =
        sql::is_call(call, "current_role") ? reader().role_name() : reader().user_name();
    if (environment_.reader.user == 0) prepared_.expansions.push_back(name);
    return sql::string(name);
  }
  if (!sql::is_call(call, "is_role_in_session") || call.args.size() != 1) return nullptr;
  const Strings roles = reader().role_names();
  const sql::ExprPtr role = expr(call.args[0]);
  if (role->kind != sql::ExprKind::String) {
    prepared_.expansions.push_back(join(roles, " "));
    return sql::in_list(sql::call("lower", {role}), mapped(roles, sql::string));
  }
  const bool is_active = contains(roles, lower(role->text));
  prepared_.expansions.emplace_back(is_active ? "true" : "false");
  return sql::boolean(is_active);
}

}  // namespace ingot::query
