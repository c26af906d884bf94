#include "connectors/kafka/schema_registry.h"

#include <curl/curl.h>

#include <memory>
#include <nlohmann/json.hpp>

namespace ingot::connectors::kafka {
namespace {

constexpr const char* kAdvice = "Check the connection's SCHEMA_REGISTRY, and its login.";

struct Response {
  long status = 0;  // NOLINT(google-runtime-int): curl's type.
  std::string body;
};

Response get(const Settings& settings, const std::string& path) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  std::string url = settings.value("SCHEMA_REGISTRY");
  url.erase(url.find_last_not_of('/') + 1);
  Response response;
  set(CURLOPT_URL, (url + path).c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_TIMEOUT, 10L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEDATA, &response.body);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* data, size_t /*one*/, size_t size, std::string* body) {
        body->append(data, size);
        return size;
      });
  if (settings.has("SCHEMA_REGISTRY_USER")) {
    set(CURLOPT_USERNAME, settings.value("SCHEMA_REGISTRY_USER").c_str());
    set(CURLOPT_PASSWORD, settings.value("SCHEMA_REGISTRY_PASSWORD").c_str());
  }
  std::string authority = settings.value("SSL_CA");
  curl_blob blob{authority.data(), authority.size(), CURL_BLOB_COPY};
  if (!authority.empty()) set(CURLOPT_CAINFO_BLOB, &blob);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK)
    throw invalid(std::string("the schema registry cannot be reached: ") + curl_easy_strerror(code),
                  kAdvice);
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

}  // namespace

// A wrong address gives 404 too, which must not make every message a bad one. So the registry has
// to list its subjects.
std::optional<std::string> fetch_schema(const Settings& settings, int64_t id) {
  const Response response = get(settings, "/schemas/ids/" + std::to_string(id));
  const auto answer = nlohmann::json::parse(response.body, nullptr, false);
  if (response.status == 200 && answer.contains("schema") && answer["schema"].is_string())
    return answer["schema"];
  if (response.status == 404 &&
      nlohmann::json::parse(get(settings, "/subjects").body, nullptr, false).is_array())
    return std::nullopt;
  throw invalid(fmt::format("the schema registry answers with HTTP status {} for the schema {}",
                            response.status, id),
                kAdvice);
}

}  // namespace ingot::connectors::kafka
