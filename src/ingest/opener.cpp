#include "ingest/opener.h"

#include "ingest/errands.h"

namespace ingot::ingest {

Opener::Opener(Transaction& transaction, const Job& job, std::vector<files::Listed> batch,
               Pace pace, files::Format format)
    : transaction_(transaction),
      job_(job),
      batch_(std::move(batch)),
      pace_(pace),
      format_(std::move(format)),
      side_(transaction.warehouse(), transaction.connection().activity()) {}

Opening Opener::opening_of(const files::Listed& file) const {
  return {job_.location.address(),       file, job_.location.name_of(file), format_, expected_,
          job_.options().keeps_bad_lines};
}

void Opener::turn_to(size_t index, const Strings& expected) {
  side_.activity().throw_if_cancelled();
  index_ = index;
  if (expected != expected_) surveys_.clear();
  expected_ = expected;
  // The first file may name the columns that the others are expected to have.
  if (pace_ == Pace::Scattered && !surveys_.contains(index))
    survey(index == 0 && expected.empty() ? 1 : batch_.size() - index);
}

void Opener::survey(size_t count) {
  engine::Errands errands;
  for (size_t i = index_; i < index_ + count; ++i) {
    errands.list.push_back(survey_errand(opening_of(batch_[i])));
    errands.bytes += batch_[i].size;
  }
  size_t index = index_;
  for (auto& answer : transaction_.connection().engine().executors()->run(std::move(errands))) {
    if (answer.contains("fault")) throw worker::error_in(answer["fault"]);
    surveys_[index++] = std::move(answer);
  }
}

OpenFile Opener::fetch() const {
  return pace_ == Pace::Scattered ? fetched_by(surveys_.at(index_), opening_of(batch_[index_]))
                                  : ingest::fetch(job_.location, batch_[index_]);
}

void Opener::open(OpenFile& file) {
  constexpr int64_t kRowsSurveyedInHaste = 20'000;
  if (pace_ == Pace::Scattered) return open_by(surveys_.at(index_), file);
  ingest::open(file, side_, format_, expected_,
               pace_ == Pace::Hasty ? kRowsSurveyedInHaste : files::kAllRows);
  if (job_.options().keeps_bad_lines) list_columns(file);
}

}  // namespace ingot::ingest
