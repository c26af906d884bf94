#include "duck/vectors/compression.h"

#include "duck/vectors/internals.h"

#include <duckdb/common/vector/vector_iterator.hpp>
#include <duckdb/function/compression_function.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/storage/segment/uncompressed.hpp>

namespace ingot::duck {
namespace {

using duckdb::AnalyzeState;
using duckdb::CompressionType;

// Checks that a compression method can store every value, which a sample cannot show.
struct AnyValues {
  static bool fit(const duckdb::Vector& /*values*/, const AnalyzeState& /*state*/) { return true; }
};

struct ShortTexts {
  static bool fit(const duckdb::Vector& values, const AnalyzeState& state) {
    const idx_t limit = duckdb::StringUncompressed::GetStringBlockLimit(state.info.GetBlockSize());
    bool are_short = true;
    for (const auto text : values.Values<duckdb::string_t>())
      are_short = are_short && (!text.IsValid() || text.GetValue().GetSize() < limit);
    return are_short;
  }
};

/// Bit packing stores each value's distance from the least.
template <typename T>
struct NearIntegers {
  bool fit(const duckdb::Vector& values, const AnalyzeState& /*state*/) {
    for (const auto value : values.Values<T>()) {
      if (!value.IsValid()) continue;
      least = std::min(least, value.GetValue());
      greatest = std::max(greatest, value.GetValue());
    }
    T distance = 0;
    return least > greatest || !__builtin_sub_overflow(greatest, least, &distance);
  }

  T least = std::numeric_limits<T>::max();
  T greatest = std::numeric_limits<T>::min();
};

Column spare_texts() {
  constexpr size_t kTexts = 256;
  const Indexes numbers = first_indexes(kTexts);
  return Column::of_numbers(std::vector<int64_t>(numbers.begin(), numbers.end()))
      .cast(Type("VARCHAR"));
}

/// The analysis of one method for one type, which passes only some vectors on to DuckDB's own.
template <CompressionType Method, duckdb::PhysicalType Physical, typename Values>
class SampledAnalysis final : public AnalyzeState {
 public:
  static void install(duckdb::DBConfig& config) {
    auto& function = const_cast<duckdb::CompressionFunction&>(
        config.GetCompressionFunction(Method, Physical).get());
    own(&function);
    function.init_analyze = start;
    function.analyze = analyze;
    function.final_analyze = estimate;
    function.init_compression = start_compression;
  }

  explicit SampledAnalysis(duckdb::unique_ptr<AnalyzeState> sample)
      : AnalyzeState(sample->block_manager), sample_(std::move(sample)) {}

 private:
  // DuckDB's own functions, which are the same in every database. The first call gives them.
  static const duckdb::CompressionFunction& own(
      const duckdb::CompressionFunction* first = nullptr) {
    static const duckdb::CompressionFunction function = *first;
    return function;
  }

  static duckdb::unique_ptr<AnalyzeState> start(duckdb::ColumnData& column,
                                                duckdb::PhysicalType type) {
    duckdb::unique_ptr<AnalyzeState> sample = own().init_analyze(column, type);
    if (!sample) return nullptr;
    return duckdb::make_uniq<SampledAnalysis>(std::move(sample));
  }

  // Samples whole groups of bit packing, so that their deltas are as in the full column.
  static bool analyze(AnalyzeState& state, const duckdb::Vector& values) {
    constexpr idx_t kRun = 2048;
    constexpr idx_t kPeriod = 10 * kRun;
    auto& self = state.Cast<SampledAnalysis>();
    const idx_t place = self.rows_ % kPeriod;
    const idx_t first = place < kRun ? 0 : kPeriod - place;
    const idx_t end = std::min<idx_t>(values.size(), place < kRun ? kRun - place : first + kRun);
    self.rows_ += values.size();
    if (!self.values_.fit(values, state)) return false;
    if (first >= end) return true;
    self.sampled_rows_ += end - first;
    return own().analyze(*self.sample_, duckdb::Vector(values, first, end));
  }

  static idx_t estimate(AnalyzeState& state) {
    auto& self = state.Cast<SampledAnalysis>();
    const idx_t bytes = own().final_analyze(*self.sample_);
    if (bytes == duckdb::DConstants::INVALID_INDEX || self.sampled_rows_ == 0) return bytes;
    return bytes * self.rows_ / self.sampled_rows_;
  }

  static duckdb::unique_ptr<duckdb::CompressionState> start_compression(
      duckdb::ColumnDataCheckpointData& checkpoint, duckdb::unique_ptr<AnalyzeState> state) {
    auto& self = state->Cast<SampledAnalysis>();
    // The analysis sizes the dictionary's hash table, and a text that finds no room there is stored
    // again at each use. So it is shown some more texts than the sample had.
    if (Method == CompressionType::COMPRESSION_DICTIONARY && self.sampled_rows_ < self.rows_) {
      own().analyze(*self.sample_, spare_texts().vector());
      own().final_analyze(*self.sample_);
    }
    return own().init_compression(checkpoint, std::move(self.sample_));
  }

  duckdb::unique_ptr<AnalyzeState> sample_;
  Values values_;
  idx_t rows_ = 0;
  idx_t sampled_rows_ = 0;
};

template <duckdb::PhysicalType Physical, typename Packable>
void sample_integers(duckdb::DBConfig& config) {
  SampledAnalysis<CompressionType::COMPRESSION_BITPACKING, Physical, Packable>::install(config);
  SampledAnalysis<CompressionType::COMPRESSION_RLE, Physical, AnyValues>::install(config);
}

}  // namespace

void choose_compression_by_sample(Connection& connection) {
  duckdb::DBConfig& config = duckdb::DBConfig::GetConfig(context_of(connection));
  sample_integers<duckdb::PhysicalType::BOOL, AnyValues>(config);
  sample_integers<duckdb::PhysicalType::INT32, NearIntegers<int32_t>>(config);
  sample_integers<duckdb::PhysicalType::INT64, NearIntegers<int64_t>>(config);
  SampledAnalysis<CompressionType::COMPRESSION_DICTIONARY, duckdb::PhysicalType::VARCHAR,
                  ShortTexts>::install(config);
}

}  // namespace ingot::duck
