#include "catalog/objects.h"

#include <functional>

#include "base/ranges.h"

namespace ingot::catalog {

std::string SearchPath::text() const {
  std::string text = fmt::format("{} {}", session, schema);
  for (const ObjectId other : others) text += " " + std::to_string(other);
  return text;
}

SearchPath Definition::path() const {
  SearchPath path(schema, other_schemas, session);
  if (session_schema != 0 && session_schema != schema)
    path.others.insert(path.others.begin(), session_schema);
  return path;
}

std::string to_string(RefreshMode mode) {
  switch (mode) {
    case RefreshMode::Adaptive: return "ADAPTIVE";
    case RefreshMode::Incremental: return "INCREMENTAL";
    case RefreshMode::Full: return "FULL";
    case RefreshMode::Custom: return "CUSTOM_INCREMENTAL";
    case RefreshMode::Auto: break;
  }
  return "AUTO";
}

std::vector<Column> Object::visible_columns() const {
  return filtered(columns, [](const Column& column) { return !column.is_hidden(); });
}

std::vector<Column> Object::written_columns() const {
  return concatenated(visible_columns(), filtered(columns, std::mem_fn(&Column::is_file_metadata)));
}

std::vector<Column> Object::shown_columns() const {
  std::vector<Column> shown;
  const auto add_virtual_after = [&](int id) {
    for (const auto& column : table().virtual_columns) {
      if (column.follows == id)
        shown.push_back({.name = column.name,
                         .type = column.type,
                         .default_value = column.expression,
                         .comment = column.comment});
    }
  };
  add_virtual_after(0);
  for (const auto& column : visible_columns()) {
    shown.push_back(column);
    add_virtual_after(column.id);
  }
  return shown;
}

Fields Object::visible_fields() const {
  return mapped(visible_columns(),
                [](const Column& column) { return Field{column.name, column.type}; });
}

const Column* Object::find_column(std::string_view column) const {
  const auto found = std::ranges::find_if(
      columns, [&](const Column& candidate) { return same_name(candidate.name, column); });
  return found == columns.end() ? nullptr : &*found;
}

const Column& Object::column(const sql::Name& column) const {
  const Column* found = find_column(column.parts.back());
  if (found && !found->is_hidden()) return *found;
  if (find_name(mapped(table().virtual_columns, std::mem_fn(&VirtualColumn::name)),
                column.parts.back()))
    throw invalid(fmt::format("{} is a virtual column of {}", column.parts.back(), name),
                  "It has no stored value. Name the columns that it is computed from.",
                  column.offset);
  const Strings names =
      mapped(visible_columns(), [](const Column& candidate) { return candidate.name; });
  throw invalid(fmt::format("{} has no column {}", name, column.parts.back()),
                did_you_mean(column.parts.back(), names), column.offset)
      .with(Condition::UndefinedColumn);
}

std::map<std::string, std::string> Object::connection_settings() const {
  std::map<std::string, std::string> values;
  for (const auto& [key, list] : settings) values[key] = join(list, ",");
  return values;
}

void Object::rename_attached_columns(const std::map<std::string, std::string>& new_names) {
  const auto rename = [&](std::string& column) {
    if (new_names.contains(lower(column))) column = new_names.at(lower(column));
  };
  for (auto& attachment : access.attachments) {
    rename(attachment.column);
    std::ranges::for_each(attachment.arguments, rename);
  }
}

std::vector<Object> built_in_objects() {
  const auto object = [](ObjectId id, Kind kind, const char* name, std::vector<Grant> grants) {
    return Object{.id = id,
                  .kind = kind,
                  .name = name,
                  .retention = std::chrono::days(30),
                  .access = {.grants = std::move(grants)}};
  };
  return {object(kAccount, Kind::Account, "account",
                 {{kSysAdmin, "CREATE_DATABASE"},
                  {kUserAdmin, "CREATE_ROLE"},
                  {kUserAdmin, "CREATE_USER"},
                  {kSecurityAdmin, "MANAGE_GRANTS"}}),
          object(kOwnerUser, Kind::User, "ingot", {}),
          object(kAccountAdmin, Kind::Role, "ACCOUNTADMIN", {{kOwnerUser, "USAGE"}}),
          object(kSecurityAdmin, Kind::Role, "SECURITYADMIN", {{kAccountAdmin, "USAGE"}}),
          object(kUserAdmin, Kind::Role, "USERADMIN", {{kSecurityAdmin, "USAGE"}}),
          object(kSysAdmin, Kind::Role, "SYSADMIN", {{kAccountAdmin, "USAGE"}}),
          object(kPublicRole, Kind::Role, "PUBLIC", {})};
}

}  // namespace ingot::catalog
