#include "session/sources/source_health.h"

#include "base/limits.h"
#include "base/ranges.h"
#include "ingest/sources/source.h"

namespace ingot::session {
namespace {

using SourceKind = sql::LiveSource::Kind;

constexpr Duration kUsualMaxLag = std::chrono::minutes(5);

std::string megabytes(int64_t bytes) {
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / limits::kMebibyte);
}

std::optional<Duration> max_lag_of(const catalog::PipeDetails& pipe, Following following) {
  if (pipe.max_lag || following == Following::OnDemand) return pipe.max_lag;
  return kUsualMaxLag + (pipe.live_source == SourceKind::Query ? pipe.interval : Duration());
}

Time last_change(const catalog::Catalog& catalog, const catalog::Object& pipe) {
  Time last = pipe.created;
  for (const auto& table : ingest::tables_filled_by(catalog, pipe.id))
    last = std::max(last, catalog.state(table->id).time);
  return last;
}

}  // namespace

std::vector<catalog::ObjectPtr> live_pipes(const catalog::Catalog& catalog) {
  return filtered(catalog.live(catalog::Kind::Pipe), [](const catalog::ObjectPtr& pipe) {
    return pipe->pipe().live_source.has_value();
  });
}

// A paused pipe still makes PostgreSQL keep its log.
std::vector<Problem> problems_of_source(const catalog::Catalog& catalog,
                                        const catalog::Object& pipe,
                                        const catalog::SourceState& state, Following following,
                                        Time now) {
  const catalog::PipeDetails& details = pipe.pipe();
  std::vector<Problem> problems;
  if (state.retained_bytes > details.max_retained_bytes)
    problems.push_back({pipe.id, "retained_wal",
                        fmt::format("retained WAL: PostgreSQL keeps more than {} of log for it",
                                    megabytes(details.max_retained_bytes))});
  if (details.is_paused) return problems;
  if (!state.fault.empty())
    problems.insert(problems.begin(), {pipe.id, "failed", "failed: " + state.fault});
  const std::optional<Duration> max_lag = max_lag_of(details, following);
  if (max_lag && now - state.complete_until.value_or(pipe.created) > *max_lag)
    problems.push_back({pipe.id, "lagging",
                        "lagging: more than " + format_duration(*max_lag) + " behind its source"});
  if (details.max_silence > Duration::zero() &&
      now - last_change(catalog, pipe) > details.max_silence)
    problems.push_back(
        {pipe.id, "silent",
         "silent: no change has come for more than " + format_duration(details.max_silence)});
  return problems;
}

std::string backlog_text(const catalog::Object& pipe, const catalog::SourceState& state) {
  Strings parts;
  if (state.backlog)
    parts.push_back((pipe.pipe().live_source == SourceKind::Topic
                         ? counted(*state.backlog, "offset")
                         : megabytes(*state.backlog)) +
                    " behind");
  if (state.retained_bytes) parts.push_back(megabytes(*state.retained_bytes) + " of WAL retained");
  return join(parts, ", ");
}

}  // namespace ingot::session
