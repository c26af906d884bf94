#include <fmt/format.h>

#include "access/protection.h"
#include "base/ranges.h"
#include "query/resolver.h"
#include "session/access/access.h"
#include "session/ddl/options.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

Strings strings_in(const sql::Option& option, sql::Dialect dialect) {
  Strings values;
  for (sql::Cursor in(option.value.value_or(sql::Fragment()), dialect); !in.at_end();
       in.accept(","))
    values.push_back(in.string());
  return values;
}

// A body that does not bind gets only a warning, as it may name a table that the script creates
// later. Until then, what the policy protects cannot be read.
void try_body(Context& context, const Object& policy) try {
  const sql::Exprs nulls = mapped(policy.columns, [](const catalog::Column& parameter) {
    return sql::cast(sql::null(), parameter.type);
  });
  const sql::ExprPtr body = query::with_parameters(
      policy, nulls, sql::parse_expr({policy.definition.text}, policy.definition.dialect));
  const auto reads_tag = [](const sql::Expr& node) {
    return sql::is_call(node, "system$get_tag_on_current_column system$get_tag_on_current_table");
  };
  if (!sql::mentions(sql::select({body}), reads_tag))
    context.connection.describe(query::prepare(context.transaction, sql::select({body}),
                                               query::Environment::of(policy.definition))
                                    .query);
} catch (const Error& error) {
  context.say({sql::Diagnostic::Level::Warning,
               fmt::format("what {} protects cannot be read until its body works: {}", policy.name,
                           error.message()),
               kNoOffset, "", error.hint()});
}

}  // namespace

// A replaced policy keeps its id, so that what it protects stays protected.
void create_policy(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  Object& policy = creation.object;
  if (statement.columns.empty() || statement.lifetime != sql::Lifetime::Permanent)
    throw invalid("a policy needs a parameter, and cannot be temporary", {}, statement.name.offset);
  policy.columns = mapped(statement.columns, [&](const auto& parameter) {
    return column_from(context, policy.id, parameter);
  });
  catalog::Column result;
  set_type(context, result, statement.returns.value_or(sql::WrittenType()), statement.name.offset);
  if (policy.kind == Kind::MaskingPolicy ? !access::fits(policy.columns[0], result)
                                         : result.type.name() != "BOOLEAN")
    throw invalid(policy.kind == Kind::MaskingPolicy
                      ? "a masking policy returns the type of its first parameter"
                      : "a row access policy returns BOOLEAN",
                  {}, statement.name.offset);
  if (const ObjectPtr& before = creation.existing) {
    // Another signature would not fit the columns that it is on.
    if (!std::ranges::equal(before->columns, policy.columns, access::fits))
      prepare_drop(context, *before);
    policy.id = before->id;
  }
  apply_options(context, policy, statement.options, Occasion::Create);
  set_policy_body(context, policy, statement.body);
  creation.commit_name(context);
}

void set_policy_body(Context& context, Object& policy, const sql::Fragment& body) {
  sql::parse_expr(body, context.dialect);
  policy.definition = context.definition(body.text, policy.parent);
  try_body(context, policy);
}

void create_tag(Context& context, Creation& creation) {
  if (creation.statement.lifetime != sql::Lifetime::Permanent)
    throw invalid("a tag cannot be temporary");
  if (creation.existing) creation.object.id = creation.existing->id;
  apply_tag_options(context, creation.object, creation.statement.options);
  creation.commit_name(context);
}

void apply_tag_options(Context& context, Object& tag, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (!option.key.ends_with("ALLOWED_VALUES")) {
      apply_options(context, tag, {option}, Occasion::Create);
      continue;
    }
    const Strings given = strings_in(option, context.dialect);
    Strings& allowed = tag.settings["ALLOWED_VALUES"];
    std::erase_if(allowed, [&](const std::string& value) {
      return option.key == "ALLOWED_VALUES" || contains(given, value);
    });
    if (!option.key.starts_with("DROP")) append(allowed, given);
    if (allowed.empty()) tag.settings.erase("ALLOWED_VALUES");
  }
}

void detach_column(Context& context, Object& table, const std::string& column) {
  std::erase_if(table.access.attachments, [&](const catalog::Attachment& attachment) {
    return same_name(attachment.column, column);
  });
  for (const auto& attachment : table.access.attachments) {
    if (find_name(attachment.arguments, column) && context.catalog().is_live(attachment.object))
      throw invalid(fmt::format("a {} reads the column {}", to_string(attachment.kind), column),
                    "Take the policy off first.");
  }
}

}  // namespace ingot::session
