#include "contract/rules/outputs.h"

#include <pwd.h>
#include <unistd.h>

#include <filesystem>

#include "base/ranges.h"
#include "contract/steps/masking.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;
using sql::string;

/// The name of one lineage column; empty if it is switched off.
std::string lineage_column(const Contract& contract, const std::string& capture,
                           const std::string& key, const std::string& usual) {
  const Value& lineage = contract["lineage"];
  return lineage["enabled"].flag(false) && lineage["capture_" + capture].flag(true)
             ? lineage[key + "_column_name"].text("_lakelogic_" + usual)
             : "";
}

ExprPtr source_of_row(const Contract& contract) {
  return sql::call(
      "coalesce",
      {sql::name(kFile),
       sql::cast(sql::text_or_null(contract["source"]["path table"].scalar), Type("VARCHAR"))});
}

std::string user_name() {
  const passwd* user = getpwuid(geteuid());
  return user ? user->pw_name : "unknown";
}

Assignments stamps_of(const Contract& contract) {
  const ExprPtr time = formula("strftime(timezone('UTC', now()), '%Y-%m-%dT%H:%M:%S+00:00')", {});
  const Value& version = contract["info"]["version"];
  Assignments stamps;
  const auto add = [&](const std::string& name, const ExprPtr& value) {
    if (!name.empty()) stamps.emplace_back(name, value);
  };
  add(lineage_column(contract, "timestamp", "timestamp", "processed_at"), time);
  add(lineage_column(contract, "run_id", "run_id", "run_id"), run_id());
  add(lineage_column(contract, "contract_name", "contract_name", "contract_name"),
      string(std::filesystem::path(contract.file).filename().string() +
             (contract["info"] ? " (v" + version.text("1.0.0") + ")" : "")));
  for (const std::string key : {"domain", "system"}) {
    if (const std::string value = contract["metadata"][key].text(contract["info"][key].text());
        !value.empty())
      add(lineage_column(contract, key, key, key), string(value));
  }
  add(lineage_column(contract, "created_at", "created_at", "created_at"), time);
  add(lineage_column(contract, "created_by", "created_by", "created_by"),
      string(contract["lineage"]["created_by_override"].text(user_name())));
  return stamps;
}

// A malformed line cannot be masked by column, so a contract with masks shows none of it.
Exprs reason_items(const Contract& contract, const Validated& validated) {
  const bool hides = has_masks(contract);
  const ExprPtr reasons =
      hides ? formula("CASE WHEN #1 IS NOT NULL THEN 'Malformed line' ELSE #2 END",
                      {sql::name(kText), sql::name(kReasons)})
            : sql::name(kReasons);
  Exprs messages{string(kSeparator), reasons};
  Exprs categories{string(kSeparator),
                   formula("regexp_replace(#1, #2, 'schema', 'g')",
                           {reasons, string(fmt::format("[^{}]+", kSeparator))})};
  for (const bool is_schema : {false, true}) {
    for (size_t i = 0; i < validated.checks.size(); ++i) {
      const Check& check = validated.checks[i];
      if (check.message.empty() || check.severity != "error" ||
          (check.category == "schema") != is_schema)
        continue;
      messages.push_back(sql::case_when({has_failed(i), string(check.message), sql::null()}));
      categories.push_back(sql::case_when({has_failed(i), string(check.category), sql::null()}));
    }
  }
  const auto listed = [](const Exprs& parts) {
    return sql::call("string_split", {sql::call("concat_ws", parts), string(kSeparator)});
  };
  return {aliased(listed(messages), "_lakelogic_errors"),
          aliased(listed(categories), "_lakelogic_categories")};
}

}  // namespace

ExprPtr run_id() {
  return formula(
      "regexp_replace(md5(CAST(epoch_us(now()) AS VARCHAR)), '^(.{8})(.{4}).(.{3}).(.{3})', "
      "'\\1-\\2-4\\3-a\\4-')",
      {});
}

std::string source_column(const Contract& contract) {
  return lineage_column(contract, "source_path", "source", "source");
}

Strings lineage_columns(const Contract& contract) {
  const Strings stamps = mapped(stamps_of(contract), [](const auto& stamp) { return stamp.first; });
  return source_column(contract).empty() ? stamps : concatenated({source_column(contract)}, stamps);
}

Exprs good_items(const Contract& contract, const Validated& validated) {
  Exprs items = mapped(validated.columns, [&](const Field& column) {
    return aliased(masked(contract, column, sql::name(column.name)), column.name);
  });
  if (!source_column(contract).empty())
    items.push_back(aliased(source_of_row(contract), source_column(contract)));
  return items;
}

QueryPtr quarantined_rows(const Contract& contract, const Validated& validated,
                          const sql::TablePtr& rows) {
  const Strings added =
      concatenated(lineage_columns(contract),
                   split("_lakelogic_errors _lakelogic_categories quarantine_state "
                         "quarantine_reprocessed _lakelogic_source _source_line _source_text",
                         ' '));
  Exprs items;
  for (const auto& column : validated.originals) {
    if (!find_name(added, column.name))
      items.push_back(
          aliased(masked(contract, column, sql::name(kWas + column.name)), column.name));
  }
  if (contract["quarantine"]["include_error_reason"].flag(true))
    append(items, reason_items(contract, validated));
  const ExprPtr text =
      has_masks(contract) ? sql::cast(sql::null(), Type("VARCHAR")) : sql::name(kText);
  append(items, {aliased(string("active"), "quarantine_state"),
                 aliased(sql::boolean(false), "quarantine_reprocessed"),
                 aliased(formula("CASE WHEN #1 IS NOT NULL THEN #2 END",
                                 {sql::name(kFile), sql::name(kLine)}),
                         "_source_line"),
                 aliased(text, "_source_text"),
                 aliased(source_of_row(contract), source_column(contract).empty()
                                                      ? "_lakelogic_source"
                                                      : source_column(contract))});
  return with_stamps(contract, sql::select(items, rows, has_status(RowStatus::Quarantined)));
}

QueryPtr with_stamps(const Contract& contract, const QueryPtr& rows) {
  const Exprs stamps = mapped(stamps_of(contract),
                              [](const auto& stamp) { return aliased(stamp.second, stamp.first); });
  return stamps.empty()
             ? rows
             : sql::select(concatenated({sql::star()}, stamps), sql::subquery(rows, "_rows"));
}

}  // namespace ingot::contract
