#include "project/deploys/renames.h"

#include "contract/materialize/tables.h"
#include "project/definitions.h"
#include "query/prepare.h"
#include "sql/parse.h"

namespace ingot::project {
namespace {

using catalog::ObjectPtr;

struct DeclaredColumn {
  std::string name;
  std::string former_name;
};
using DeclaredColumns = std::vector<DeclaredColumn>;

DeclaredColumns columns_of(const Step& step) {
  if (step.is_contract())
    return mapped(step.contract->fields, [](const contract::ModelField& field) {
      return DeclaredColumn{field.name, field.former_name()};
    });
  const auto* create = step.role == Role::Definition ? step.as<sql::Create>() : nullptr;
  return mapped(
      create ? create->columns : std::vector<sql::ColumnDefinition>(),
      [](const auto& column) { return DeclaredColumn{column.name, column.renamed_from}; });
}

/// A dynamic table without a list of columns has its query's, unless that does not bind yet.
DeclaredColumns columns_of_query(storage::Transaction& transaction, const Step& step) try {
  const ObjectPtr table = subject_of(step, transaction.catalog());
  if (step.kind != Kind::DynamicTable || step.contract || !table || !step.as<sql::Create>() ||
      table->deployed.renames.former_columns.empty())
    return {};
  const query::Prepared prepared = query::prepare(
      transaction, sql::parse_query(step.as<sql::Create>()->body, table->definition.dialect),
      query::Environment::of(table->definition));
  return mapped(transaction.connection().describe(prepared.query),
                [](const Field& field) { return DeclaredColumn{field.name}; });
} catch (const Error& error) {
  if (error.kind() == ErrorKind::Cancelled) throw;
  return {};
}

/// The tables that have the step's columns, its own first.
std::vector<ObjectPtr> tables_with_columns(const catalog::Catalog& catalog, const Step& step) {
  std::vector<ObjectPtr> tables{subject_of(step, catalog)};
  if (step.is_contract())
    append(tables, {step.find(catalog, contract::kept_table_of(*step.contract)),
                    step.find(catalog, contract::stored_keys_table_of(*step.contract))});
  return filtered(tables, [](const ObjectPtr& table) { return table && table->has_rows(); });
}

void save(storage::Transaction& transaction, const catalog::Object& object) {
  transaction.lock(object.id);
  transaction.edit({object.id, object});
}

Strings whole_name(const catalog::Catalog& catalog, const catalog::Object& object) {
  return sql::is_top_level(object.kind) || object.kind == Kind::Schema
             ? Strings()
             : Strings{catalog.database_of(object.id).name, catalog.schema_of(object.id).name,
                       object.name};
}

// The object may be in a clone of the database where it was renamed.
std::string key_within_database(const Strings& whole) {
  return key_of({{"", whole.at(1), whole.at(2)}}, Kind::Table);
}

bool rename(storage::Transaction& transaction, const Step& step, Kind kind, const Strings& from,
            const Strings& to) {
  const catalog::Catalog& catalog = transaction.catalog();
  const ObjectPtr found = step.find(catalog, from, kind);
  const ObjectPtr taken = step.find(catalog, to, kind);
  if (!found || found == taken) return false;
  if (taken)
    throw invalid(
        fmt::format("{} cannot take the name {}, which exists", join(from, "."), join(to, ".")),
        "Drop that, or choose another name.");
  catalog::Object object = *found;
  if (const Strings name = whole_name(catalog, object); !name.empty())
    object.deployed.renames.former_names[key_within_database(name)] = object.deployed.signature;
  const catalog::ObjectId parent =
      catalog.parent_for(step.qualified({to}, kind), kind, catalog::kDefaultSchema);
  if (object.definition.schema == object.parent) object.definition.schema = parent;
  std::tie(object.parent, object.name) = std::pair(parent, to.back());
  save(transaction, object);
  if (object.kind == Kind::Table)
    transaction.journal().rename_in_logs(transaction.catalog(), object.id);
  return true;
}

/// The object that had the step's name, and that no step of the run defines.
ObjectPtr renamed_away(const catalog::Catalog& catalog, const Step& step, const Steps& steps) {
  for (const ObjectPtr& object : catalog.live(step.kind)) {
    if (!object->deployed.renames.former_names.contains(key_within_database(step.subject.parts)) ||
        !same_name(catalog.database_of(object->id).name, step.subject.parts[0]))
      continue;
    const auto defines_it = [&](const Step& other) {
      return contains(objects_of(other, catalog), object);
    };
    if (std::ranges::none_of(steps, defines_it)) return object;
  }
  return nullptr;
}

Strings undo_rename(storage::Transaction& transaction, const Step& step, const Steps& steps) {
  const ObjectPtr object =
      step.subject.parts.size() == 3 ? renamed_away(transaction.catalog(), step, steps) : nullptr;
  if (!object) return {};
  const std::string name = transaction.catalog().display_name(object->id);
  if (object->deployed.renames.former_names.at(key_within_database(step.subject.parts)) ==
      signature_of(step.parsed.text, step)) {
    rename(transaction, step, step.kind, whole_name(transaction.catalog(), *object),
           step.subject.parts);
    return {"it was " + name};
  }
  if (!has_own_rows(*object)) return {};
  const std::string own = step.as<sql::Create>()->name.text();
  throw invalid(fmt::format("{} was renamed to {}, which has its rows", own, name),
                fmt::format("To take them back, write RENAMED_FROM = {}. For a new table, add "
                            "--rebuild {}.",
                            name, own),
                step.subject.offset);
}

Strings rename_object(storage::Transaction& transaction, const Step& step, const Steps& steps,
                      RowPolicy policy) {
  const auto* create = step.role == Role::Definition ? step.as<sql::Create>() : nullptr;
  if (!create || step.is_implied || subject_of(step, transaction.catalog())) return {};
  // A former name without a schema is in the object's own.
  Strings former = create->renamed_from.parts;
  if (former.size() == 1)
    former.insert(former.begin(), step.subject.parts.begin(), step.subject.parts.end() - 1);
  if (!former.empty() && rename(transaction, step, step.kind, former, step.subject.parts))
    return {"it was " + create->renamed_from.text()};
  return policy == RowPolicy::KeepRows ? undo_rename(transaction, step, steps) : Strings();
}

Strings rename_contract(storage::Transaction& transaction, const Step& step) {
  Strings done;
  for (const auto& [to, from] : step.renames) {
    const bool is_own = step.is_contract() || key_of(step.qualified({to}, Kind::Pipe),
                                                     Kind::Pipe) == key_of(step.subject, step.kind);
    if (!is_own) continue;
    if (step.kind == Kind::Pipe) rename(transaction, step, Kind::Pipe, from, to);
    if (rename(transaction, step, Kind::Table, from, to) && to == step.contract->table())
      done.push_back("it was " + join(from, "."));
  }
  return done;
}

/// The name that `table` has for a declared column, if that is another one: the declared former
/// name, or else the name that a later project gave it and this one does not know.
std::string stored_name(const catalog::Object& table, const DeclaredColumn& column,
                        const DeclaredColumns& columns) {
  const auto& former_columns = table.deployed.renames.former_columns;
  const auto applied = former_columns.find(lower(column.name));
  if (applied != former_columns.end() && same_name(applied->second, column.former_name)) return "";
  if (table.find_column(column.former_name) && !same_name(column.name, column.former_name))
    return column.former_name;
  const Strings declared = mapped(columns, std::mem_fn(&DeclaredColumn::name));
  for (const auto& [present, former] : former_columns) {
    if (same_name(former, column.name) && table.find_column(present) &&
        !table.find_column(former) && !find_name(declared, present))
      return table.find_column(present)->name;
  }
  return "";
}

// A contract's tables may have both names, as they pass on the columns that it does not declare.
// The field then takes its values from either.
void rename_column(storage::Transaction& transaction, const Step& step, catalog::Object table,
                   const std::string& from, const std::string& to) {
  if (!table.find_column(to)) {
    table.columns[table.find_column(from) - table.columns.data()].name = to;
    table.rename_attached_columns({{lower(from), to}});
  } else if (!step.is_contract()) {
    throw invalid(fmt::format("the column {} of {} cannot take the name {}, which exists", from,
                              table.name, to),
                  "Give that column another name in an earlier run.", step.subject.offset);
  }
  table.deployed.renames.former_columns[lower(to)] = from;
  save(transaction, table);
}

Strings rename_columns(storage::Transaction& transaction, const Step& step) {
  Strings done;
  DeclaredColumns columns = columns_of(step);
  if (columns.empty()) columns = columns_of_query(transaction, step);
  for (const DeclaredColumn& column : columns) {
    for (const ObjectPtr& table : tables_with_columns(transaction.catalog(), step)) {
      const std::string from = stored_name(*table, column, columns);
      if (from.empty()) continue;
      rename_column(transaction, step, *table, from, column.name);
      if (table->id == subject_of(step, transaction.catalog())->id)
        done.push_back(fmt::format("its column {} was {}", column.name, from));
    }
  }
  return done;
}

}  // namespace

Strings apply_renames(storage::Transaction& transaction, const Step& step, const Steps& steps,
                      RowPolicy policy) {
  Strings done = step.contract ? rename_contract(transaction, step)
                               : rename_object(transaction, step, steps, policy);
  if (policy == RowPolicy::KeepRows) append(done, rename_columns(transaction, step));
  return done;
}

void record_renames(storage::Transaction& transaction, const Step& step) {
  for (const ObjectPtr& table : tables_with_columns(transaction.catalog(), step)) {
    catalog::Object object = *table;
    auto& former_columns = object.deployed.renames.former_columns;
    std::erase_if(former_columns,
                  [&](const auto& entry) { return !object.find_column(entry.first); });
    for (const auto& [name, former_name] : columns_of(step)) {
      if (!former_name.empty() && object.find_column(name))
        former_columns[lower(name)] = former_name;
    }
    if (former_columns != table->deployed.renames.former_columns) save(transaction, object);
  }
}

}  // namespace ingot::project
