#include "ingest/kafka/topic_source.h"

#include "base/ranges.h"
#include "ingest/kafka/message_loads.h"

namespace ingot::ingest {
namespace {

using kafka::Offsets;
using Messages = std::span<const kafka::Message>;

/// Messages that arrive within this time share a commit.
constexpr double kGatherMs = 100;
constexpr size_t kMessagesPerBatch = 250'000;
constexpr size_t kBytesPerBatch = 64 * limits::kMebibyte;
/// After this long without a message, the reader queries the brokers, which throws if they are
/// unreachable.
constexpr double kStallMs = 3'000;

/// Loads a topic. Its offsets are stored with the table, and commit with the rows.
class TopicSource final : public Source {
 public:
  explicit TopicSource(SourceJob definition)
      : Source(std::move(definition)), options_(job.statement), documents_(job.settings) {}

  void shape(Transaction& transaction) override {
    if (!job.statement.select.empty()) return;
    start_partitions(transaction.catalog());
    const Offsets ends = end_offsets();
    std::vector<kafka::Message> messages;
    gather(messages, &ends, 10'000);
    const Job staging = staging_job(connection(), transaction.catalog(), job, options_);
    if (messages.empty() &&
        (staging.table(transaction.catalog()) || staging.options().text_columns.empty()))
      return;
    Target target(transaction, staging);
    MessageLoad load{transaction, staging, options_, target, messages};
    load_values(load, documents_, Depth::Columns);
  }

  void read(Goal goal) override {
    if (table_id(*latest()) != table_) consumer_.reset();
    const Time time = now();
    if (!consumer_ || goal == Goal::Present) start_partitions(*latest());
    const Offsets ends = goal == Goal::Present ? end_offsets() : Offsets();
    do {
      std::vector<kafka::Message> messages;
      gather(messages, goal == Goal::Present ? &ends : nullptr, kMessagesPerBatch);
      if (!messages.empty() || (table_ != 0 && consumer().positions() != committed_) ||
          !is_start_stored_)
        load(messages, consumer().positions());
    } while (!has_reached(ends));
    if (goal == Goal::Present) lag_probe_ = {time, ends};
    if (goal == Goal::Present) note_backlog(ends);
    pass_lag_probe();
  }

  void measure() override {
    const Time time = now();
    if (consumer_ && !consumer_->positions().empty()) start_partitions(*latest());
    const Offsets ends = end_offsets();
    note_backlog(ends);
    if (!lag_probe_) lag_probe_ = {time, ends};
    pass_lag_probe();
  }

 private:
  kafka::Consumer& consumer() {
    return consumer_ ? *consumer_
                     : consumer_.emplace(job.settings, options_.topic, options_.group, interrupt());
  }
  Offsets end_offsets() {
    return consumer().client().offsets_at(consumer().client().partitions(), RD_KAFKA_OFFSET_END);
  }

  /// The options that identify a row: whether there is an envelope, and KEY. They are stored with
  /// the offsets.
  nlohmann::json row_identity() const {
    return nlohmann::json::array(
        {options_.envelope != Envelope::None, lower(join(options_.key, ","))});
  }

  ObjectId table_id(const catalog::Catalog& catalog) const {
    const catalog::ObjectPtr table = job.table(catalog, job.statement.target);
    return table ? table->id : 0;
  }

  /// A pipe that replaces a dropped one resumes at that one's offsets, unless
  /// RESET_KAFKA_GROUP_OFFSETS says where to begin.
  Offsets stored_offsets(const catalog::Catalog& catalog) {
    const std::string& told = job.pipe->pipe().first_offsets;
    auto position = job.position_in(catalog, table_id(catalog));
    if (!position && (told.empty() || told == "valid"))
      position = SourceJob::position_left_in(catalog, table_id(catalog), options_.topic);
    if (!position || position->source != options_.topic) return {};
    const auto cursor = nlohmann::json::parse(position->cursor);
    if (cursor["cluster"] != consumer().client().cluster_id() && told != "valid")
      throw invalid(
          fmt::format("the offsets of {} are those of another Kafka cluster", options_.topic),
          "Drop the pipe, and create it with RESET_KAFKA_GROUP_OFFSETS = 'earliest'. If this "
          "cluster has the same offsets, set 'valid'.");
    if (cursor["identity"] != row_identity() && catalog.state(table_id(catalog)).rows() > 0)
      throw invalid(
          fmt::format("{} was filled with another ENVELOPE or KEY, so its rows would not be found",
                      job.statement.target.text()),
          "Write them as they were, or drop the table, and the pipe fills it again.");
    return cursor["offsets"];
  }

  Offsets first_offsets(const std::vector<int>& partitions) {
    kafka::Client& client = consumer().client();
    const std::string& told = job.pipe->pipe().first_offsets;
    if (const auto time = parse_integer(told)) return client.offsets_at(partitions, *time);
    const bool is_told = told == "earliest" || told == "latest";
    Offsets offsets =
        client.offsets_at(partitions, (is_told ? told == "latest" : options_.starts_at_end)
                                          ? RD_KAFKA_OFFSET_END
                                          : RD_KAFKA_OFFSET_BEGINNING);
    if (is_told || options_.group.empty()) return offsets;
    for (const auto& [partition, stored] : client.group_offsets(partitions))
      offsets[partition] = stored.offset;
    return offsets;
  }

  // A partition that is added later is read from its beginning.
  void start_partitions(const catalog::Catalog& catalog) {
    kafka::Client& client = consumer().client();
    const bool is_first = consumer().positions().empty();
    const std::vector<int> fresh = filtered(client.partitions(), [&](int partition) {
      return !consumer().positions().contains(partition);
    });
    if (fresh.empty()) return;
    if (is_first)
      std::tie(table_, committed_) = std::pair(table_id(catalog), stored_offsets(catalog));
    const Offsets beginnings = client.offsets_at(fresh, RD_KAFKA_OFFSET_BEGINNING);
    const Offsets ends = client.offsets_at(fresh, RD_KAFKA_OFFSET_END);
    const Offsets wanted = is_first && committed_.empty() ? first_offsets(fresh) : committed_;
    if (is_first && committed_.empty() && wanted != ends && table_ != 0 &&
        catalog.state(table_).rows() > 0)
      caller.notice(fmt::format(
          "{} has rows but no offsets of {}, so messages that it already holds are loaded again",
          job.statement.target.text(), options_.topic));
    const bool depends_on_time =
        options_.starts_at_end || job.pipe->pipe().first_offsets == "latest";
    if (is_first)
      is_start_stored_ = !committed_.empty() || (wanted == beginnings && !depends_on_time);
    for (const auto& [partition, beginning] : beginnings) {
      const int64_t offset = wanted.contains(partition) ? wanted.at(partition) : beginning;
      const bool is_valid = offset >= beginning && offset <= ends.at(partition);
      if (!is_valid) report_gap(partition, offset, beginning);
      consumer().start(partition, starts_[partition] = is_valid ? offset : beginning);
    }
  }

  void report_gap(int partition, int64_t offset, int64_t beginning) const {
    const std::string gap =
        offset < beginning
            ? fmt::format("Kafka has removed the offsets {} to {} of {}/{} before they were read",
                          offset, beginning - 1, options_.topic, partition)
            : fmt::format("{}/{} ends before the offset {}, so it has been cut or made again",
                          options_.topic, partition, offset);
    if (job.pipe->pipe().first_offsets != "valid")
      throw invalid(gap, fmt::format("To go on from its first message, run ALTER PIPE {} SET "
                                     "RESET_KAFKA_GROUP_OFFSETS = 'valid'.",
                                     job.pipe->name));
    caller.notice(gap);
  }

  bool has_reached(const Offsets& ends) {
    const Offsets& positions = consumer().positions();
    return std::ranges::all_of(ends, [&](const auto& end) {
      return !positions.contains(end.first) || positions.at(end.first) >= end.second;
    });
  }

  /// Polls until `ends` are reached or the batch is full. With null `ends`, polls for kGatherMs.
  void gather(std::vector<kafka::Message>& messages, const Offsets* ends, size_t most) {
    const Stopwatch watch;
    Stopwatch silence;
    for (size_t bytes = 0; messages.size() < most && bytes < kBytesPerBatch &&
                           (ends ? !has_reached(*ends) : watch.milliseconds() < kGatherMs);) {
      const size_t before = messages.size();
      bytes += consumer().poll(messages, std::chrono::milliseconds(10));
      if (messages.size() == before && silence.milliseconds() < kStallMs) continue;
      if (messages.size() == before) end_offsets();
      silence = {};
    }
  }

  void note_backlog(const Offsets& ends) {
    const Offsets positions =
        consumer().positions().empty() ? stored_offsets(*latest()) : consumer().positions();
    int64_t backlog = 0;
    for (const auto& [partition, end] : ends)
      backlog +=
          std::max<int64_t>(0, end - (positions.contains(partition) ? positions.at(partition) : 0));
    state.backlog = backlog;
  }

  void pass_lag_probe() {
    if (!lag_probe_) return;
    const auto [time, ends] = *lag_probe_;
    if (consumer().positions().empty() ? state.backlog != 0 : !has_reached(ends)) return;
    state.complete_until = time;
    lag_probe_.reset();
  }

  // An error from DuckDB names no message, so the batch is halved until it has only the bad one.
  void load(Messages messages, const Offsets& after) {
    try {
      return commit(messages, after, std::nullopt);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Data || messages.empty()) throw;
      const kafka::Message& bad = messages[0];
      if (messages.size() == 1)
        return commit({}, after,
                      BadMessage{bad.partition(), bad.offset(), error.message(),
                                 as_readable(bad.value().value_or(""))});
    }
    const Messages first = messages.first(messages.size() / 2);
    Offsets middle = starts_;
    for (const kafka::Message& message : first) middle[message.partition()] = message.offset() + 1;
    load(first, middle);
    load(messages.subspan(first.size()), after);
  }

  // Equal keys of two topics would collide, and one topic's TRUNCATE would take the other's rows.
  void require_only_writer(const catalog::Catalog& catalog) const {
    for (const auto& [pipe, position] : catalog.progress(table_).positions) {
      if (pipe != job.pipe->id && catalog.is_live(pipe))
        throw invalid(
            fmt::format("the pipe {} also fills {}, and an ENVELOPE needs a table to itself",
                        catalog.get(pipe).name, job.statement.target.text()),
            "Give each pipe a table, and join them with UNION ALL.");
    }
  }

  void commit(Messages messages, const Offsets& after, const std::optional<BadMessage>& bad) {
    Transaction transaction(connection());
    const Job staging = staging_job(connection(), *latest(), job, options_);
    Target target(transaction, staging);
    if (table_id(transaction.catalog()) != table_)
      throw Error(ErrorKind::Conflict, "the pipe's table has been replaced meanwhile",
                  "Try again.");
    if (!target.table() && !job.statement.select.empty())
      transaction.catalog().get(job.statement.target, catalog::Kind::Table, job.environment.path());
    if (options_.envelope != Envelope::None) require_only_writer(transaction.catalog());
    MessageLoad batch{transaction, staging, options_, target, messages, after.size()};
    if (job.statement.select.empty()) {
      if (!messages.empty() || !target.table()) load_values(batch, documents_, Depth::Rows);
    } else if (!bad && (!messages.empty() || !is_start_stored_)) {
      load_selection(batch, job.statement.select);
    }
    if (bad) batch.bad_messages.push_back(*bad);
    record_bad_messages(batch);
    const nlohmann::json cursor{{"cluster", consumer().client().cluster_id()},
                                {"identity", row_identity()},
                                {"offsets", after}};
    job.set_position(transaction, target.table()->id, {options_.topic, cursor.dump()});
    caller.interrupt();
    transaction.commit();
    std::tie(table_, committed_, starts_, is_start_stored_) =
        std::tuple(target.table()->id, after, after, true);
    report(batch);
    if (!options_.group.empty()) consumer().store_in_group(after);
  }

  void report(const MessageLoad& batch) {
    for (const auto& notice : batch.notices) caller.notice(notice);
    if (batch.bad_messages.empty()) return;
    const BadMessage& first = batch.bad_messages[0];
    rejected += std::ssize(batch.bad_messages);
    caller.notice(fmt::format("{} kept in sys.load_errors, the first at {}/{}, offset {}: {}",
                              counted(std::ssize(batch.bad_messages), "bad message"),
                              options_.topic, first.partition, first.offset, first.reason));
  }

  TopicOptions options_;
  DocumentReader documents_;
  std::optional<kafka::Consumer> consumer_;
  /// The table that the offsets belong to; zero while there is none.
  ObjectId table_ = 0;
  /// The offsets that the table has.
  Offsets committed_;
  /// Where the uncommitted messages of each partition start, new partitions included.
  Offsets starts_;
  /// False while starting offsets that depend on the time, such as the topic's end, have not been
  /// committed.
  bool is_start_stored_ = true;
  /// A time, and the topic's end offsets at that time. Once they are reached, the table is complete
  /// up to that time.
  std::optional<std::pair<Time, Offsets>> lag_probe_;
};

}  // namespace

std::unique_ptr<Source> topic_source_of(SourceJob job) {
  return std::make_unique<TopicSource>(std::move(job));
}

void check_topic_load(storage::Connection& connection, const catalog::Catalog& catalog,
                      const SourceJob& job) {
  const catalog::ObjectPtr table =
      staging_job(connection, catalog, job, TopicOptions(job.statement)).table(catalog);
  if (!job.statement.select.empty())
    catalog.get(job.statement.target, catalog::Kind::Table, job.environment.path());
  for (const sql::Name& column : job.statement.columns) table->column(column);
}

}  // namespace ingot::ingest
