#include "project/access.h"

#include "access/editor.h"
#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "contract/steps/masking.h"
#include "project/contracts.h"

namespace ingot::project {
namespace {

std::set<catalog::ObjectId> objects_defined(const Steps& steps, const catalog::Catalog& catalog) {
  std::set<catalog::ObjectId> ids;
  for (const Step& step : steps) {
    for (const auto& object : objects_of(step, catalog)) ids.insert({object->id, object->parent});
  }
  ids.erase(0);
  return ids;
}

void declare(access::Editor& editor, const Step& step, const catalog::Catalog& catalog,
             const catalog::SearchPath& path) {
  if (const auto* grant = step.as<sql::Grant>()) editor.apply(*grant, path);
  if (const auto* attach = step.as<sql::Attach>()) editor.apply(*attach, path);
  const auto* create = step.role == Role::Definition ? step.as<sql::Create>() : nullptr;
  if (const catalog::ObjectPtr object = create ? subject_of(step, catalog) : nullptr)
    editor.attach(object->id, create->all_attachments(), path);
}

bool declares_access(const Step& step) {
  const auto* create = step.as<sql::Create>();
  return step.role == Role::Access || (create && !create->all_attachments().empty());
}

}  // namespace

void apply_access(StepSession& session, const Steps& steps, bool is_whole, Summary& summary) {
  storage::Transaction& transaction = *session.session().transaction();
  for (const Step& step : steps) {
    const catalog::ObjectPtr table =
        step.is_contract() ? subject_of(step, transaction.catalog()) : nullptr;
    if (!table || !apply_contract_masks(transaction, step)) continue;
    const std::string name = transaction.catalog().display_name(table->id);
    if (std::ranges::count(summary.actions, name, &RunAction::name) == 0)
      summary.actions.push_back({"apply", name, "ALTERED", {}, {}, "masks"});
  }
  const catalog::Catalog& catalog = transaction.catalog();
  const access::Rights rights(transaction, {});
  const auto listener = [&](const sql::Diagnostic& said) {
    if (is_whole) session.say(said);
  };
  access::Editor editor(rights, catalog, listener, session.session().options().project);
  if (is_whole) editor.forget_project(objects_defined(steps, catalog));
  for (const Step& step : filtered(steps, declares_access)) {
    try {
      session.within(step,
                     [&] { declare(editor, step, catalog, session.session().state().path()); });
    } catch (const Faults&) {
      if (is_whole) throw;
    }
  }
  for (const catalog::Object& object : editor.changed())
    summary.actions.push_back(
        {"apply", catalog.display_name(object.id), "ALTERED", {}, {}, "grants, policies or tags"});
  editor.save(transaction);
}

bool apply_contract_masks(storage::Transaction& transaction, const Step& written) {
  const Step step = with_masks_placed(transaction.catalog(), written);
  const contract::Contract& own = *step.contract;
  const std::vector<Strings> outputs{contract::tables_of(own).at(0),
                                     contract::tables_of(own).at(1)};
  const auto bronze =
      mapped(contract::pipe_specs_of(own, step.folder), std::mem_fn(&contract::PipeSpec::table));
  bool has_changed = false;
  for (const Strings& name : concatenated(contract::tables_of(own), bronze)) {
    const catalog::ObjectPtr table = step.find(transaction.catalog(), name);
    const bool is_link =
        contains(bronze, name) && name != contract::table_behind(own, own["source"]);
    if (!table || is_link) continue;
    catalog::Object masked = *table;
    masked.access.contract_masks = contract::masks_on_reading(
        own, table->visible_fields(),
        contains(outputs, name) ? contract::Rows::Output : contract::Rows::Raw);
    if (masked.access == table->access) continue;
    transaction.lock(masked.id);
    transaction.edit({masked.id, masked});
    has_changed = true;
  }
  return has_changed;
}

Step with_masks_placed(const catalog::Catalog& catalog, const Step& step) {
  using contract::StoredMasks;
  const auto placed = [&](StoredMasks stored, const contract::Contract& contract) {
    Step result = step;
    result.contract =
        std::make_shared<const contract::Contract>(contract::storing(contract, stored));
    return result;
  };
  const catalog::ObjectPtr kept = step.find(catalog, contract::kept_table_of(*step.contract));
  const catalog::ObjectPtr table = subject_of(step, catalog);
  // A published copy is read without Ingot, so all its masks must be stored.
  const bool is_published = contract::is_published(*step.contract);
  // Stored observations cannot be masked again, so the placement that wrote them is kept.
  contract::Contract copies_alone = *step.contract;
  copies_alone.masks_computed_values = false;
  for (const contract::Contract& contract : {*step.contract, copies_alone}) {
    for (const StoredMasks stored :
         {StoredMasks::WithoutGroups, StoredMasks::All, StoredMasks::None}) {
      if (kept && table && (!is_published || stored == StoredMasks::All) &&
          has_masks_of(*table, placed(stored, contract)))
        return placed(stored, contract);
    }
  }
  return is_published ? step : placed(StoredMasks::WithoutGroups, *step.contract);
}

}  // namespace ingot::project
