#pragma once

#include <variant>

#include "connectors/postgres/client.h"

namespace ingot::connectors::postgres {

/// A place in the write-ahead log.
using Lsn = uint64_t;
/// Reads the form 16/B374D848. Empty text is zero.
Lsn lsn_in(const std::string& text);

/// A column's value in a change.
struct Value {
  /// PostgreSQL leaves out a large value that an update has not changed.
  enum class Kind { Null, Unchanged, Text } kind = Kind::Null;
  std::string_view text;
};
using Tuple = std::vector<Value>;

/// The messages of the pgoutput plugin, in version 1 of its protocol.
namespace message {
struct Begin {
  /// Where the transaction's commit record starts.
  Lsn commit = 0;
};
struct Commit {
  Lsn end = 0;
};
/// Comes before a table's first change, and again after its definition may have changed.
struct Relation {
  int64_t table = 0;
  std::vector<ResultColumn> columns;
};
struct Change {
  enum class Kind { Insert, Update, Delete } kind = Kind::Insert;
  int64_t table = 0;
  /// The old row, or only its key. Empty for an update that keeps the key.
  Tuple before;
  Tuple after;
};
struct Truncate {
  std::vector<int64_t> tables;
};
/// Outside a transaction, says that every commit up to `position` has been sent.
struct Keepalive {
  Lsn position = 0;
  bool wants_reply = false;
};
struct Other {};
}  // namespace message

using Message = std::variant<message::Other, message::Begin, message::Commit, message::Relation,
                             message::Change, message::Truncate, message::Keepalive>;

/// Decodes one message of the replication protocol. The values point into `bytes`.
Message decode(std::string_view bytes);

/// The committed changes of a publication's tables, from a replication slot.
class ChangeStream {
 public:
  /// Starts with the transactions that commit at `start` or later.
  ChangeStream(const Settings& settings, const Interrupt& interrupt, const std::string& slot,
               const std::string& publication, Lsn start);

  /// Unset if nothing comes within `wait`. A message's values are valid until the next call.
  std::optional<Message> next(Duration wait);
  /// Lets the server discard its log before `position`, and asks it for a Keepalive.
  void confirm(Lsn position);

 private:
  Client client_;
};

/// Runs a statement about a slot, and waits a little if an earlier reader still has the slot.
void when_slot_is_free(const Interrupt& interrupt, const std::function<void()>& statement);

}  // namespace ingot::connectors::postgres
