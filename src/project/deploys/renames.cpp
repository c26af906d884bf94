#include "project/deploys/renames.h"

#include "contract/materialize/tables.h"
#include "project/definitions.h"

namespace ingot::project {
namespace {

bool rename(storage::Transaction& transaction, const Step& step, Kind kind, const Strings& from,
            const Strings& to) {
  const catalog::Catalog& catalog = transaction.catalog();
  const catalog::ObjectPtr found = step.find(catalog, from, kind);
  const catalog::ObjectPtr taken = step.find(catalog, to, kind);
  if (!found || found == taken) return false;
  if (taken)
    throw invalid(
        fmt::format("{} cannot take the name {}, which exists", join(from, "."), join(to, ".")),
        "Drop that, or choose another name.");
  catalog::Object object = *found;
  const catalog::ObjectId parent =
      catalog.parent_for(step.qualified({to}, kind), kind, catalog::kDefaultSchema);
  if (object.definition.schema == object.parent) object.definition.schema = parent;
  std::tie(object.parent, object.name) = std::pair(parent, to.back());
  transaction.lock(object.id);
  transaction.edit({object.id, object});
  if (object.kind == Kind::Table)
    transaction.journal().rename_in_logs(transaction.catalog(), object.id);
  return true;
}

bool rename_column(storage::Transaction& transaction, const catalog::ObjectPtr& table,
                   const std::string& from, const std::string& to) {
  if (!table || !table->has_rows() || from.empty() || !table->find_column(from) ||
      table->find_column(to))
    return false;
  catalog::Object object = *table;
  object.columns[table->find_column(from) - table->columns.data()].name = to;
  object.rename_attached_columns({{lower(from), to}});
  transaction.lock(object.id);
  transaction.edit({object.id, object});
  return true;
}

Strings rename_contract(storage::Transaction& transaction, const Step& step) {
  const contract::Contract& contract = *step.contract;
  Strings done;
  for (const auto& [to, from] : step.renames) {
    const bool is_own = step.is_contract() || key_of(step.qualified({to}, Kind::Pipe),
                                                     Kind::Pipe) == key_of(step.subject, step.kind);
    if (!is_own) continue;
    if (step.kind == Kind::Pipe) rename(transaction, step, Kind::Pipe, from, to);
    if (rename(transaction, step, Kind::Table, from, to) && to == contract.table())
      done.push_back("it was " + join(from, "."));
  }
  for (const auto& field :
       step.is_contract() ? contract.fields : std::vector<contract::ModelField>()) {
    const auto rename_in = [&](const Strings& table) {
      return rename_column(transaction, step.find(transaction.catalog(), table),
                           field.former_name(), field.name);
    };
    rename_in(contract::kept_table_of(contract));
    rename_in(contract::stored_keys_table_of(contract));
    if (rename_in(contract.table()))
      done.push_back(fmt::format("its column {} was {}", field.name, field.former_name()));
  }
  return done;
}

}  // namespace

Strings apply_renames(storage::Transaction& transaction, const Step& step) {
  if (step.contract) return rename_contract(transaction, step);
  const auto* create = step.role == Role::Definition ? step.as<sql::Create>() : nullptr;
  if (!create) return {};
  Strings done;
  // A former name without a schema is in the object's own.
  Strings former = create->renamed_from.parts;
  if (former.size() == 1)
    former.insert(former.begin(), step.subject.parts.begin(), step.subject.parts.end() - 1);
  if (!former.empty() && !subject_of(step, transaction.catalog()) &&
      rename(transaction, step, step.kind, former, step.subject.parts))
    done.push_back("it was " + create->renamed_from.text());
  for (const auto& column : create->columns) {
    if (rename_column(transaction, subject_of(step, transaction.catalog()), column.renamed_from,
                      column.name))
      done.push_back(fmt::format("its column {} was {}", column.name, column.renamed_from));
  }
  return done;
}

}  // namespace ingot::project
