#include "checks/checks.h"

#include "base/ranges.h"
#include "sql/parse.h"

namespace ingot::checks {
namespace {

using catalog::Catalog;
using catalog::Timing;

/// A source's retention should be at least this many times the lag of a table that reads it.
constexpr int kLagsPerRetention = 3;

enum class Layer { None, Bronze, Silver, Gold };

Layer layer_of(const Catalog& catalog, ObjectId table) {
  const Strings words = split(lower(catalog.schema_of(table).name), '_');
  if (contains(words, "gold")) return Layer::Gold;
  if (contains(words, "silver")) return Layer::Silver;
  return contains(words, "bronze") || catalog.get(table).kind == Kind::Table ? Layer::Bronze
                                                                             : Layer::None;
}

bool is_timed(const Object& table) { return table.dynamic().schedule.period > Duration::zero(); }

/// Runs the checks of check_definition on one dynamic table.
class Checker {
 public:
  Checker(const Catalog& catalog, const refresh::Graph& graph, ObjectId table)
      : catalog_(catalog),
        graph_(graph),
        table_(catalog.get(table)),
        name_(catalog.display_name(table)) {}

  Findings run() {
    // A contract's tables are generated, so they are not checked.
    if (!table_.dynamic().contract.empty()) return {};
    check_schedule();
    for (const ObjectId source : graph_.sources(table_.id)) {
      check_retention(catalog_.get(source));
      check_lag(catalog_.get(source));
      check_layers(source);
    }
    const std::string reason = catalog_.progress(table_.id).full_reason;
    // An external table has no query to change, and follows its source's files.
    if (!reason.empty() && table_.dynamic().mode != catalog::RefreshMode::Full &&
        table_.dynamic().task.empty()) {
      add("full-refresh", "is refreshed in full, because " + reason,
          "Change the query, or write REFRESH_MODE = FULL to say that this is meant.");
    }
    if (table_.dynamic().mode != catalog::RefreshMode::Custom) {
      append(findings_, check_left_joins(name_, sql::parse_query({table_.definition.text},
                                                                 table_.definition.dialect)));
    }
    return findings_;
  }

 private:
  void add(std::string code, const std::string& problem, std::string remedy,
           Finding::Severity severity = Finding::Severity::Warning) {
    findings_.push_back({std::move(code), name_ + " " + problem, std::move(remedy), severity});
  }

  // A chain of DOWNSTREAM tables with no lag at its end is reported once, for its last table.
  void check_schedule() {
    const auto reads_it = [&](ObjectId other) {
      return graph_.upstream(other).contains(table_.id);
    };
    if (table_.dynamic().schedule.timing != Timing::Downstream ||
        std::ranges::any_of(graph_.order(), reads_it))
      return;
    add("no-schedule",
        "has TARGET_LAG = DOWNSTREAM, and nothing downstream has a lag, so it is never refreshed "
        "by itself",
        "Give the last table of the pipeline a lag, such as TARGET_LAG = '30 minutes'.");
  }

  void check_retention(const Object& source) {
    if (!is_timed(table_) || table_.dynamic().schedule.timing != Timing::Lag ||
        table_.dynamic().schedule.period * kLagsPerRetention <= source.retention)
      return;
    add("lag-near-retention",
        "has a lag of " + format_duration(table_.dynamic().schedule.period) + ", and " +
            catalog_.display_name(source.id) + " keeps its history for " +
            format_duration(source.retention),
        "Keep the lag under a third of the retention: shorten it, or raise "
        "DATA_RETENTION_TIME_IN_DAYS.");
  }

  // A DOWNSTREAM table passes the lags of its own sources on.
  void check_lag(const Object& source) {
    if (source.kind != Kind::DynamicTable || !is_timed(table_)) return;
    if (source.dynamic().schedule.timing == Timing::Downstream) {
      for (const ObjectId next : graph_.upstream(source.id)) check_lag(catalog_.get(next));
    } else if (source.dynamic().schedule.period > table_.dynamic().schedule.period) {
      add("lag-below-upstream",
          "has a lag of " + format_duration(table_.dynamic().schedule.period) + ", below the " +
              format_duration(source.dynamic().schedule.period) + " of its source " +
              catalog_.display_name(source.id),
          "Give the source TARGET_LAG = DOWNSTREAM, or a lag that is no longer.");
    }
  }

  void check_layers(ObjectId source) {
    const Layer own = layer_of(catalog_, table_.id);
    const Layer other = layer_of(catalog_, source);
    const std::string reads = "reads " + catalog_.display_name(source);
    if (own == Layer::None || other == Layer::None) return;
    if (own < other) {
      add("layer-order", reads + ", which is in a higher layer",
          "Lower layers must not depend on higher ones: move one of the two tables.",
          Finding::Severity::Error);
    } else if (own == Layer::Gold && other == Layer::Bronze) {
      add("layer-order", "is Gold and " + reads + ", which is Bronze",
          "Read it through a Silver table that cleans it.");
    } else if (own == Layer::Gold && other == Layer::Gold) {
      add("layer-order", "is Gold and " + reads + ", which is Gold too",
          "Keep this for aggregates of aggregates; otherwise read Silver.");
    }
  }

  const Catalog& catalog_;
  const refresh::Graph& graph_;
  const Object& table_;
  std::string name_;
  Findings findings_;
};

}  // namespace

Findings check_definition(storage::Transaction& transaction, refresh::Refresher& refresher,
                          ObjectId table) {
  return Checker(transaction.catalog(), *refresher.graph(transaction.catalog()), table).run();
}

}  // namespace ingot::checks
