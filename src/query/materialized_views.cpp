#include "query/materialized_views.h"

#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

/// Each view's signature, with the epoch of the catalog that it was computed from.
struct Signatures {
  std::mutex mutex;
  std::map<ObjectId, std::pair<int64_t, std::string>> known;
};

std::string computed_signature(Transaction& transaction, const catalog::Object& view) {
  const catalog::Definition& definition = view.definition;
  const Prepared prepared =
      prepare(transaction, sql::parse_query({definition.text}, definition.dialect),
              Environment::of(definition));
  if (!prepared.untracked.empty() || sql::mentions(prepared.query, sql::is_clock)) return "";
  Strings parts = prepared.expansions;
  parts.push_back(definition.text);
  for (const ObjectId id : prepared.tables) {
    const catalog::Object& table = transaction.catalog().get(id);
    parts.push_back(fmt::format("{} {} {}", id, table.parent, table.name));
    for (const auto& column : table.columns)
      parts.push_back(fmt::format("{} {} {}", column.id, column.name, column.type.name()));
    if (!table.dynamic().is_materialized_view) continue;
    if (parts.emplace_back(signature_of_inputs(transaction, table)).empty()) return "";
  }
  return stable_hash(join(parts, "\n"));
}

}  // namespace

std::string signature_of_inputs(Transaction& transaction, const catalog::Object& view) {
  auto& signatures = transaction.warehouse().shared<Signatures>();
  const int64_t epoch = transaction.catalog().epoch();
  std::unique_lock lock(signatures.mutex);
  if (signatures.known[view.id].first == epoch) return signatures.known[view.id].second;
  lock.unlock();
  std::string signature = computed_signature(transaction, view);
  lock.lock();
  signatures.known[view.id] = {epoch, signature};
  return signature;
}

bool is_current(Transaction& transaction, const catalog::Object& view) {
  const std::string stored = transaction.catalog().progress(view.id).inputs;
  return !stored.empty() && !has_changed_inputs(transaction.catalog(), view.id) &&
         stored == signature_of_inputs(transaction, view);
}

bool has_changed_inputs(const catalog::Catalog& catalog, ObjectId view) {
  const catalog::Progress progress = catalog.progress(view);
  const auto has_changed = [&](const auto& input) {
    const auto& [id, state] = input;
    return !catalog.is_live(id) || catalog.state(id).version != state.version ||
           (catalog.get(id).dynamic().is_materialized_view && has_changed_inputs(catalog, id));
  };
  return !progress.data_timestamp || progress.fingerprint == catalog::kNeedsRebuild ||
         std::ranges::any_of(progress.frontier, has_changed);
}

}  // namespace ingot::query
