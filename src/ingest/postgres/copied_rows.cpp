#include "ingest/postgres/copied_rows.h"

#include <atomic>
#include <charconv>

#include "base/ranges.h"
#include "duck/feed.h"
#include "sql/build.h"

namespace ingot::ingest {
namespace {

constexpr size_t kBytesPerPart = size_t{256} << 10;

/// Reads COPY's text format: a line for each row, with tabs between its values.
class CopiedPart final : public duck::Feed::Part {
 public:
  CopiedPart(std::string lines, const ColumnTypes& types, std::vector<std::atomic<bool>>& misfits)
      : lines_(std::move(lines)),
        rest_(lines_),
        types_(types),
        misfits_(misfits),
        are_integers_(mapped(
            types, [](const ColumnType& type) { return type.type().is_integer() ? 1 : 0; })) {}

  void fill(duck::Batch& batch) override {
    for (; !batch.is_full() && !rest_.empty(); batch.finish_row()) {
      for (size_t i = 0; i < types_.size(); ++i) {
        const size_t end = rest_.find(i + 1 < types_.size() ? '\t' : '\n');
        set_value(batch, i, rest_.substr(0, end));
        rest_.remove_prefix(end + 1);
      }
    }
  }

 private:
  void set_value(duck::Batch& batch, size_t column, std::string_view text) {
    if (text == "\\N") return batch.set_null(column);
    if (are_integers_[column] != 0) {
      int64_t number = 0;
      std::from_chars(text.begin(), text.end(), number);
      return batch.set_number(column, number);
    }
    if (text.find('\\') != std::string_view::npos) text = unescaped(text);
    if (types_[column].is_plain() || types_[column].respell(text, respelled_))
      return batch.copy_text(column, text);
    misfits_[column] = true;
    batch.set_null(column);
  }

  std::string_view unescaped(std::string_view text) {
    constexpr std::string_view kLetters = "bfnrtv";
    constexpr std::string_view kControls = "\b\f\n\r\t\v";
    unescaped_.clear();
    for (size_t at = 0; at < text.size(); ++at) {
      const size_t letter = text[at] == '\\' ? kLetters.find(text[++at]) : std::string_view::npos;
      unescaped_ += letter == std::string_view::npos ? text[at] : kControls[letter];
    }
    return unescaped_;
  }

  std::string lines_;
  std::string_view rest_;
  const ColumnTypes& types_;
  std::vector<std::atomic<bool>>& misfits_;
  std::vector<int> are_integers_;
  std::string unescaped_;
  std::string respelled_;
};

class CopiedFeed final : public duck::Feed {
 public:
  CopiedFeed(pg::Client& client, const ColumnTypes& types)
      : misfits(types.size()), client_(client), types_(types) {}

  Fields fields() const override {
    Fields fields;
    for (const ColumnType& type : types_)
      fields.push_back({"c" + std::to_string(fields.size()),
                        Type(type.type().is_integer() ? "BIGINT" : "VARCHAR")});
    return fields;
  }
  bool is_parallel() const override { return true; }

  std::unique_ptr<Part> next_part() override try {
    std::string lines;
    lines.reserve(2 * kBytesPerPart);
    while (!has_ended_ && lines.size() < kBytesPerPart) {
      const auto line = client_.read_copy(std::chrono::milliseconds(50));
      has_ended_ = !line;
      lines += line.value_or("");
    }
    return lines.empty() ? nullptr
                         : std::make_unique<CopiedPart>(std::move(lines), types_, misfits);
  } catch (const Error& error) {
    has_ended_ = true;
    failure = error;
    throw;
  }

  std::vector<std::atomic<bool>> misfits;
  /// DuckDB passes on only an error's message.
  std::optional<Error> failure;

 private:
  pg::Client& client_;
  const ColumnTypes& types_;
  bool has_ended_ = false;
};

}  // namespace

bool copy_rows(pg::Client& client, const std::string& statement, ColumnTypes& types,
               const std::function<void(const sql::QueryPtr&)>& use) {
  client.start_copy(statement);
  const auto feed = std::make_shared<CopiedFeed>(client, types);
  const duck::OpenFeed open(feed);
  sql::Exprs items;
  for (const Field& field : feed->fields())
    items.push_back(sql::aliased(types[items.size()].cast(sql::name(field.name)), field.name));
  try {
    use(sql::select(items, sql::share(sql::TableRef{
                               .kind = sql::TableKind::Function,
                               .function = sql::call(duck::kFeed, {sql::integer(open.id())})})));
  } catch (const Error&) {
    if (feed->failure) throw Error(*feed->failure);
    throw;
  }
  for (size_t i = 0; i < types.size(); ++i) {
    if (feed->misfits[i]) types[i] = types[i].widened();
  }
  return !contains(feed->misfits, true);
}

}  // namespace ingot::ingest
