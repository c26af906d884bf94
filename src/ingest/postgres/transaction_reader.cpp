#include "ingest/postgres/transaction_reader.h"

#include <thread>

namespace ingot::ingest {

namespace message = pg::message;
using std::chrono::milliseconds;

TransactionReader::TransactionReader(const connectors::Settings& settings,
                                     const connectors::Interrupt& interrupt,
                                     const catalog::Slot& slot, const std::string& publication)
    : stream_(settings, interrupt, slot.name, publication, slot.position),
      position_(slot.position),
      confirmed_(slot.position) {}

void TransactionReader::note(const message::Keepalive& keepalive) {
  position_ = std::max(position_, keepalive.position);
  is_confirmation_wanted_ = is_confirmation_wanted_ || keepalive.wants_reply;
}

void TransactionReader::read(ReplicationBatch& batch, const Replicas& replicas, Duration wait,
                             pg::Lsn limit) {
  if (const auto next = begun_ ? std::nullopt : stream_.next(wait)) {
    if (const auto* keepalive = std::get_if<message::Keepalive>(&*next)) note(*keepalive);
    if (const auto* begin = std::get_if<message::Begin>(&*next)) begun_ = *begin;
  }
  if (!begun_) return;
  // Transactions come in the order of their commits.
  position_ = std::max(position_, begun_->commit);
  if (begun_->commit >= limit) return;
  read_changes(batch, replicas);
  begun_.reset();
}

void TransactionReader::read_toward(ReplicationBatch& batch, const Replicas& replicas,
                                    pg::Lsn limit) {
  const pg::Lsn before = position_;
  read(batch, replicas, milliseconds(20), limit);
  if (position_ != before) return;
  stream_.confirm(confirmed_);
  read(batch, replicas, milliseconds(20), limit);
  if (position_ == before) std::this_thread::sleep_for(milliseconds(2));
}

void TransactionReader::read_changes(ReplicationBatch& batch, const Replicas& replicas) {
  while (true) {
    const pg::Message next = stream_.next(milliseconds(50)).value_or(message::Other());
    if (const auto* change = std::get_if<message::Change>(&next)) {
      if (batch.follows(change->table)) require_known_columns(replicas.at(change->table));
      batch.add(*change);
    } else if (const auto* commit = std::get_if<message::Commit>(&next)) {
      position_ = std::max(position_, commit->end);
      return;
    } else if (const auto* relation = std::get_if<message::Relation>(&next)) {
      unchecked_[relation->table] = relation->columns;
      announced_.insert(relation->table);
    } else if (const auto* truncate = std::get_if<message::Truncate>(&next)) {
      batch.add(*truncate);
    }
  }
}

void TransactionReader::require_known_columns(const Replica& replica) {
  const auto announced = unchecked_.extract(replica.source().oid);
  const auto is_same = [](const pg::ResultColumn& a, const pg::ResultColumn& b) {
    return a.name == b.name && a.type == b.type && a.modifier == b.modifier;
  };
  if (announced && !std::ranges::equal(announced.mapped(), replica.source().columns, is_same))
    throw Diverged(replica.source().oid, "its definition in PostgreSQL has changed");
}

void TransactionReader::confirm(pg::Lsn position) {
  confirmed_ = position;
  is_confirmation_wanted_ = false;
  stream_.confirm(position);
}

void TransactionReader::await_reply() {
  const auto next = begun_ ? std::nullopt : stream_.next(milliseconds(200));
  if (const auto* begin = next ? std::get_if<message::Begin>(&*next) : nullptr) begun_ = *begin;
}

}  // namespace ingot::ingest
