#include "files/formats/signature.h"

#include <algorithm>
#include <array>

#include "files/formats/records.h"

namespace ingot::files {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kZip = "PK\x03\x04";
constexpr const char* kUnpack = "Unpack it first; of packed files, only gzip and zip are read.";
constexpr const char* kConvert =
    "Save it as CSV, JSON, Parquet or xlsx, or leave it out with PATTERN.";

struct Signature {
  std::string_view bytes;
  const char* format;
  const char* remedy;
  size_t offset = 0;
};

constexpr std::array kSignatures{
    Signature{"PK\x05\x06"sv, "an empty zip archive", kConvert},
    Signature{"PK\x07\x08"sv, "part of a zip archive", kUnpack},
    Signature{"7z\xBC\xAF\x27\x1C"sv, "a 7z archive", kUnpack},
    Signature{"Rar!\x1A\x07"sv, "a RAR archive", kUnpack},
    Signature{"ustar\0"sv, "a tar archive", kUnpack, 257},
    Signature{"ustar  \0"sv, "a tar archive", kUnpack, 257},
    Signature{"1AY&SY"sv, "compressed with bzip2", kUnpack, 4},
    Signature{"\xFD\x37zXZ\0"sv, "compressed with xz", kUnpack},
    Signature{"\x28\xB5\x2F\xFD"sv, "compressed with zstd", kUnpack},
    Signature{"\x04\x22\x4D\x18"sv, "compressed with LZ4", kUnpack},
    Signature{"\xFF\x06\0\0sNaPpY"sv, "compressed with Snappy", kUnpack},
    Signature{"\x78\x9C"sv, "compressed with zlib", kUnpack},
    Signature{"\x1F\x9D"sv, "compressed with LZW", kUnpack},
    Signature{"\x1F\x8B"sv, "compressed with gzip twice", "Unpack it once."},
    Signature{"%PDF-"sv, "a PDF document", kConvert},
    Signature{"ARROW1\0"sv, "an Arrow file", kConvert},
    Signature{"SQLite format 3\0"sv, "an SQLite database", kConvert},
    Signature{"\x89PNG"sv, "a PNG image", kConvert},
    Signature{"\xFF\xD8\xFF"sv, "a JPEG image", kConvert},
};

constexpr std::pair<std::string_view, FileType> kExtensions[] = {
    {"csv tsv tab psv", FileType::Csv},
    {"json jsonl ndjson", FileType::Json},
    {"parquet pq", FileType::Parquet},
    {"xlsx xlsm", FileType::Xlsx},
    {"xml", FileType::Xml},
    {"avro", FileType::Avro},
    {"orc", FileType::Orc},
    {"xls", FileType::Xls}};

std::string extension_of(const std::string& name) {
  std::string stem = lower(name);
  if (stem.ends_with(".gz")) stem.resize(stem.size() - 3);
  return stem.substr(stem.rfind('.') + 1);
}

bool is_parquet(std::string_view content) {
  return content.starts_with("PAR1") && content.size() > 4 && content[4] < ' ' &&
         content[4] != '\t' && content[4] != '\n' && content[4] != '\r';
}

// An ORC file also ends with its mark, and then the length of its postscript.
bool is_orc(std::string_view content) {
  return content.starts_with("ORC") && content.substr(0, content.size() - 1).ends_with("\x03ORC");
}

struct BinaryType {
  FileType type = FileType::Auto;
  const char* name = "";
};

BinaryType binary_type_of(std::string_view content) {
  if (is_parquet(content)) return {FileType::Parquet, "a Parquet file"};
  if (is_orc(content)) return {FileType::Orc, "an ORC file"};
  if (content.starts_with("Obj\x01")) return {FileType::Avro, "an Avro file"};
  if (content.starts_with("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"))
    return {FileType::Xls, "an .xls workbook, or an Office file that is old or has a password"};
  if (content.starts_with(kZip)) return {FileType::Xlsx, "an Excel workbook"};
  return {};
}

bool is_workbook(FileType type) { return type == FileType::Xlsx || type == FileType::Xls; }

FileType text_type_of(std::string_view content, const std::string& name) {
  if (const FileType named = type_by_name(name); named != FileType::Auto) return named;
  if (const std::string extension = extension_of(name);
      is_one_of(extension, "ods html htm md pdf doc docx zst bz2 xz tar sql yaml yml"))
    throw bad_file(fmt::format(".{} files cannot be read", extension), kConvert);
  const std::string_view start = trim(without_bom(content.substr(0, 256)));
  if (start.starts_with("<?xml")) return FileType::Xml;
  return start.starts_with('{') || start.starts_with('[') ? FileType::Json : FileType::Csv;
}

// A file that lacks the signature of its binary type is refused before the worker starts.
FileType as_text_type(FileType type, std::string_view content) {
  const bool is_converted =
      type == FileType::Avro || type == FileType::Orc || type == FileType::Xls;
  if (!is_converted) return type;
  if (content.empty()) return FileType::Csv;
  throw bad_file(
      fmt::format("it is not {}, or is cut short", type == FileType::Avro  ? "an Avro file"
                                                   : type == FileType::Orc ? "an ORC file"
                                                                           : "an .xls workbook"),
      "Correct its name or TYPE, or copy it again.");
}

}  // namespace

FileType type_by_name(const std::string& name) {
  for (const auto& [extensions, type] : kExtensions) {
    if (is_one_of(extension_of(name), extensions)) return type;
  }
  return FileType::Auto;
}

FileType type_of(std::string_view content, const std::string& name, FileType given) {
  for (const auto& [bytes, format, remedy, offset] : kSignatures) {
    if (content.substr(std::min(offset, content.size())).starts_with(bytes))
      throw bad_file(std::string("it is ") + format, remedy);
  }
  const BinaryType shown = binary_type_of(content);
  if (shown.type == FileType::Auto)
    return as_text_type(given == FileType::Auto ? text_type_of(content, name) : given, content);
  if (given == FileType::Auto || given == shown.type ||
      (is_workbook(given) && is_workbook(shown.type)))
    return shown.type;
  if (shown.type == FileType::Xlsx && content.find("xl/workbook.xml") == std::string_view::npos)
    throw zip_archive();
  throw bad_file(fmt::format("it is {}, and the options name another type", shown.name),
                 "Correct TYPE or the contract's source.format, or leave it out.");
}

Error zip_archive() {
  return bad_file(
      "it is a zip archive, and no Excel workbook",
      "Its members are read if its name ends with .zip, and it is in no other archive.");
}

}  // namespace ingot::files
