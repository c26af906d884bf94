#include "refresh/nodes/cloning.h"

#include "refresh/compile/evolution.h"
#include "refresh/compile/reuse.h"

namespace ingot::refresh {

catalog::Frontier cloned_frontier(const catalog::Frontier& frontier,
                                  const std::set<ObjectId>& inputs, const Clones& clones) {
  catalog::Frontier result;
  for (const auto& [input, state] : frontier) {
    const bool is_cloned = clones.contains(input) && inputs.contains(clones.at(input));
    if (is_cloned) result[clones.at(input)] = state;
    if (!is_cloned || inputs.contains(input)) result[input] = state;
  }
  return result;
}

void continue_in_clone(Transaction& transaction, ObjectId source, ObjectId clone,
                       const Clones& clones) {
  const catalog::Catalog& catalog = transaction.catalog();
  catalog::Progress progress = catalog.progress(source);
  catalog::Storage storage = catalog.storage(clone);
  storage.signature = catalog.storage(source).signature;
  storage.originals = catalog.storage(source).originals;
  storage.originals.push_back(source);
  if (storage.signature && !has_refreshed_rows(catalog, source)) storage.signature->rows.clear();
  progress.frontier =
      cloned_frontier(progress.frontier, tables_read_by(catalog, catalog.get(clone)), clones);
  if (storage.signature) {
    for (auto& input : storage.signature->inputs) {
      if (!progress.frontier.contains(input.table) && clones.contains(input.table))
        input.table = clones.at(input.table);
    }
  }
  if (storage.signature && !storage.signature->rows.empty() && !is_from_earlier_release(progress))
    progress.fingerprint = catalog::kCloned;
  progress.stage_rows.clear();
  progress.measured = {};
  progress.published = {};
  progress.resting_since = 0;
  if (progress.suspension != catalog::Suspension::ByUser)
    progress.suspension = catalog::Suspension::AsClone;
  progress.suspended_on = transaction.time();
  transaction.edit({clone, storage});
  transaction.edit({clone, progress});
}

void require_rebuild(Transaction& transaction, ObjectId table) {
  catalog::Progress progress = transaction.catalog().progress(table);
  progress.fingerprint = catalog::kNeedsRebuild;
  transaction.edit({table, progress});
  save_signature(transaction, transaction.catalog().get(table), nullptr);
}

}  // namespace ingot::refresh
